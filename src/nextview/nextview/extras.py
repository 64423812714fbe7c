"""The libraries that rosdep does not install, and the command that adds them beside a ROS installation."""

import shlex
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from nextview.errors import InputError

EXTRAS = {
    "bags": ("mcap>=1.6.0", "rosbags>=0.11.9", "zstandard>=0.22.0"),
    "meshes": ("trimesh>=5.2.6",),
    # PyTorch would bring the newest setuptools, which colcon refuses.
    "dinov2 features": ("torch>=2.13.0,<2.15", "transformers>=5.27.1", "setuptools<80"),
    "Dask clusters": ("dask[distributed]>=2026.11.0",),
}


@contextmanager
def importing(extra: str) -> Iterator[None]:
    """Turn a failed import of one of the EXTRAS into one line that says what to install."""
    try:
        yield
    except ImportError as error:
        raise InputError(f"{extra} need more libraries: run {install_command(extra)}") from error


def install_command(extra: str) -> str:
    """It holds NumPy at its present version: ROS's compiled modules and the system's OpenCV are built against that."""
    managed = sys.prefix == sys.base_prefix and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    flags = ["--user", "--break-system-packages"] if managed else []
    return shlex.join([sys.executable, "-m", "pip", "install", *flags, *EXTRAS[extra], f"numpy=={np.__version__}"])
