"""A taught object in 3-D: what is derived from its keyframes for recognition.

Derived points are in the centred frame: the object's own axes, with the origin at the middle of its bounding box.
"""

from dataclasses import dataclass

import numpy as np

from nextview.geometry import Array

SAME_SIZE = 0.02
POINT, DIRECTION, COLOUR = slice(0, 3), slice(3, 6), slice(6, 9)
"""The first columns of every table of samples. Colours are log-chroma (features/colour.py)."""
ENCLOSURE, RIGHT, BELOW, SPACING = 0, 1, 2, 3
"""Further columns of surface samples: the share of the sky that the object hides from it; the rows of two neighbours;
and the metres to them. Unused rows have 0 metres."""
CONCAVITY, STRAIGHTNESS = 1, 2
"""Outline samples have ENCLOSURE; how deep they lie in the silhouette's convex hull; and how far they are part of one
long straight edge, such as any background has. Each is from 0 to 1."""
STRENGTH = 0
"""Inner edges have how plainly they should show, from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Appearance:
    """All that is derived from one object's k keyframes. Sample tables are float16 (k, samples, columns)."""

    centre: Array
    """(3,): the middle of the bounding box, in the object's own frame."""
    hull: Array
    """(n, 3): the corners of the convex hull."""
    rests: Array
    """(n, 3): the downward direction of each pose in which it lies still on a level surface."""
    views: Array
    """(k, 4, 4): from the centred frame to each keyframe's optical frame."""
    outline: Array
    """Points on the silhouette, its outward normal, and the colour inside. Every prefix is evenly spread."""
    edges: Array
    """Points on edges inside the silhouette, their normal, and the direction in which the colour changes along it."""
    coarse: Array
    """A grid of surface points, with their normals and colours."""
    fine: Array
    """The same on a finer grid."""
    colours: Array
    """The histogram of its colours under unknown light."""
    basis: Array
    """(window values, d): the subspace of its templates."""
    templates: Array
    """(t, d): unit vectors in that subspace."""
    clusters: Array
    """(c, d): the unit means of groups of like templates."""
    template_patches: Array
    """(t, 6): each template as a patch. A patch is a keyframe, a point, a size in metres, and an angle in the image."""
    template_tilts: Array
    """uint8 (directions of gravity, t): how far each template would be from a resting pose, 255 for very far."""
    descriptors: Array
    """uint8 (n, 128): its keypoints."""
    keypoint_patches: Array
    """(n, 6): each keypoint as a patch."""
    words: Array
    """float16 (w, token length): typical DINOv2 tokens of its surface. There are none unless they were asked for."""


@dataclass(frozen=True, eq=False)
class Alignments:
    """The ways in which one object looks like another, or like itself turned."""

    pairs: Array
    """(n, 2): the indices of the two objects."""
    poses: Array
    """(n, 4, 4): from the second's centred frame to the first's, once the second is shrunk by their `size_ratio`."""


def size_ratio(first: Appearance, second: Appearance) -> float:
    """How many times larger the second is; 1 if the difference is too small to see."""
    ratio = float(np.linalg.norm(second.hull, axis=1).max() / np.linalg.norm(first.hull, axis=1).max())
    return ratio if abs(ratio - 1) > SAME_SIZE else 1.0
