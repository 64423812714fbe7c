"""Where a camera's intrinsics come from: ROS's calibration file, or failing that a photograph's own tags."""

import warnings
from pathlib import Path

import numpy as np
import yaml
from PIL import ExifTags, Image

from nextview.errors import InputError
from nextview.geometry.camera import Camera, pinhole

LENSES = ("plumb_bob", "rational_polynomial")
USUAL_LENS, FILM_DIAGONAL = 30.0, 43.27
"""Millimetres on 35 mm film: a focal length between a phone's and a webcam's, and the film's diagonal."""
MOST_BYTES = 2**20


def read_calibration(path: Path) -> Camera:
    """The YAML that ROS's camera_calibration writes, for the pictures as they come from the camera."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over 1 MB, too large for a camera's calibration")
    try:
        contents = yaml.safe_load(path.read_bytes())
        if not isinstance(contents, dict):
            raise KeyError("camera_matrix")
        matrix = np.array(contents["camera_matrix"]["data"], float).reshape(3, 3)
        distortion = np.array(contents.get("distortion_coefficients", {}).get("data", ()), float)
        size, lens = (contents["image_width"], contents["image_height"]), contents.get("distortion_model")
    except KeyError as error:
        raise InputError(f"{path} is not a ROS camera calibration: it has no {error}") from None
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a ROS camera calibration: {' '.join(str(error).split())}") from None
    if lens and lens not in LENSES:
        raise InputError(f"{path} has the distortion model {lens!r}; only {' and '.join(LENSES)} are supported")
    try:
        return Camera(matrix, distortion, size)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def rough_camera(path: Path, width: int, height: int) -> Camera:
    """A camera for a photograph of this upright size, from its EXIF focal length, or else a usual one."""
    with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
        lens = picture.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
    millimetres = lens if isinstance(lens, int) and lens > 0 else USUAL_LENS
    return Camera(pinhole(millimetres / FILM_DIAGONAL * np.hypot(width, height), ((width - 1) / 2, (height - 1) / 2)))
