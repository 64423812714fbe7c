"""Filling messages safely. rclpy corrupts an int or a NumPy scalar that is put in a float field, so all are cast."""

import array
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from nextview_msgs.msg import Tensor
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from nextview.geometry import Array

M = TypeVar("M")


def fill(message: M, values: Mapping[str, Any] | None = None, **more: Any) -> M:
    """Set a new message's fields, each cast to the field's type. A mapping fills a nested message."""
    for name, value in {**(values or {}), **more}.items():
        blank = getattr(message, name)
        if isinstance(blank, array.array):  # Taken whole, where a list would be checked element by element.
            blank.frombytes(np.ascontiguousarray(value, blank.typecode).reshape(-1).view(np.uint8).data)
        elif isinstance(blank, np.ndarray):
            blank[:] = value
        elif isinstance(value, Mapping):
            fill(blank, value)
        elif isinstance(blank, list):
            setattr(message, name, [fill(Tensor(), each) if isinstance(each, dict) else each for each in value])
        else:
            setattr(message, name, type(blank)(value) if isinstance(blank, bool | int | float | str) else value)
    return message


def step_of(message: Any) -> dict[str, Any]:
    """The fields that each stage hands on to the next."""
    return {name: getattr(message, name) for name in ("header", "episode", "step", "motion")}


def image_message(image: Array, header: Header) -> Image:
    """From a BGR uint8 picture."""
    height, width = image.shape[:2]
    return fill(Image(), header=header, height=height, width=width, encoding="bgr8", step=3 * width, data=image)


def seconds(header: Header) -> float:
    return header.stamp.sec + header.stamp.nanosec * 1e-9
