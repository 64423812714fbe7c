"""Where the installed configuration is."""

from pathlib import Path

from ament_index_python import get_package_share_path


def config_path(name: str) -> Path:
    """An installed file of config/, such as "rigs/gantry.yaml"."""
    return get_package_share_path("nextview_bringup") / "config" / name
