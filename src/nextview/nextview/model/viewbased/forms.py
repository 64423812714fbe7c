"""The type and shape of each derived array in a model file that has no checksums, as the first release wrote them.

The zip's own CRCs find flipped bits there, and this finds an array that another program has converted or cut.
It describes derivation 4, and has no use once `DERIVATION` is raised.
"""

from nextview.features.base import Arrays
from nextview.model.gallery import Gallery

FORMS = {
    "dense/edges_basis": "float32 edges 676",
    "dense/energy_basis": "float32 energies 169",
    "dense/colour_basis": "float32 colours 676",
    "dense/edges": "float32 views edges",
    "dense/energy": "float32 views energies",
    "dense/colour": "float32 views colours",
    "dense/constant": "float32 views 1",
    "dense/points": "uint8 views 256 2",
    "dense/values": "int8 views 11 256",
    "dense/order": "uint8 views 256",
    "dense/silhouette": "uint8 views 24 24",
    "pca/mean": "float32 pixels",
    "pca/basis": "float32 eigenvectors pixels",
    "pca/coefficients": "float32 views eigenvectors",
    "pca/tangents": "float32 views 2 eigenvectors",
    "pca/floor": "float64",
    "isift/vectors": "float16 descriptors 37",
    "isift/starts": "int64 views+1",
    "isift/objects": "int64 views",
    "isift/mean": "float32 128",
    "isift/basis": "float32 32 128",
    "isift/codebook": "float64 words 37",
    "isift/q": "float32 states 11",
    "dinov2/mean": "float32 384",
    "dinov2/basis": "float32 384 192",
    "dinov2/tokens": "int8 views 60 192",
    "dinov2/weights": "float32 views 60",
    "dinov2/gist": "float32 views 192",
    "poses/rows": "int64 rows",
    "poses/corners": "int16 objects corners rows 72",
    "poses/weights": "float32 objects corners rows 72",
    "poses/gaps": "float32 objects rows 72",
    "twins/families": "int64 objects",
    "twins/sizeless": "int64 objects",
    "twins/proxies": "int64 views",
    "twins/holders": "int64 holders 2",
    "twins/frames": "int64 marks",
    "twins/mistaken": "float32 marks",
    "twins/points": "uint8 marks 40 2",
    "twins/colours": "float32 marks 2 40 3",
    "twins/backed": "bool marks 40",
    "twins/size": "float32 marks",
    "twins/added": "bool marks",
    "lookalikes/rivals": "int64 objects rivals",
    "lookalikes/counterparts": "int64 views rivals",
    "lookalikes/contrast": "float32 views rivals",
    "lookalikes/resolving": "float32 objects rivals rows 72",
    "calibration/weights": "float32 cues",
    "calibration/typical": "float32 views",
    "calibration/bulges": "float32 objects rows 72",
    "calibration/rough_slope": "float64",
    "calibration/sharpness": "float64",
    "calibration/identity": "float64 2",
    "calibration/presence": "float64 cues+3",
    "calibration/familiarity": "float64 4",
    "calibration/poorest": "float64 3",
    "calibration/spacing": "float64",
}
"""A type, then the axes. Those of one name are equally long."""


def check_forms(arrays: Arrays, gallery: Gallery) -> None:
    """Raise KeyError or ValueError unless the arrays fit FORMS, each other and the views."""
    lengths = {"objects": len(gallery.names), "views": len(gallery), "views+1": len(gallery) + 1}
    lengths["cues+3"] = len(arrays["calibration/weights"]) + 3
    if "isift/starts" in arrays:
        lengths["descriptors"] = arrays["isift/starts"][-1]
    features = {name.partition("/")[0] for name in arrays}
    for name in (name for name in FORMS if name.partition("/")[0] in features):
        array, (dtype, *axes) = arrays[name], FORMS[name].split()
        pairs = zip(axes, array.shape, strict=True)
        shape = tuple(int(axis) if axis.isdigit() else lengths.setdefault(axis, length) for axis, length in pairs)
        if (array.dtype, array.shape) != (dtype, shape):
            raise ValueError(f"{name} has the wrong type or shape")
