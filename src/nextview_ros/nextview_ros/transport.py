"""Getting large frames through Fast DDS, with no setting on the sender's side."""

import os
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from ament_index_python import PackageNotFoundError, get_package_share_path

from nextview_ros.share import config_path

VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
"""How a user chooses Fast DDS's transports, besides the files in FOUND."""
FOUND = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
"""The profiles that Fast DDS reads from the working folder."""
ROOM = 4 * 2**20
"""A limit on sockets' receive buffers that holds a raw 1080p frame, since Linux doubles it."""


def profile_variable() -> str:
    """The variable that names the installed Fast DDS's profile. Raises PackageNotFoundError if there is none."""
    manifest = ElementTree.parse(get_package_share_path("rmw_fastrtps_cpp") / "package.xml")
    after_jazzy = int(manifest.findtext("version", "").split(".")[0]) > 8
    return VARIABLES[1] if after_jazzy else VARIABLES[0]


def profile() -> dict[str, str]:
    """The environment that gives Fast DDS config/fastdds.xml; empty if the user has chosen its transports."""
    if not any(map(os.environ.get, VARIABLES)) and not any(Path(name).exists() for name in FOUND):
        with suppress(PackageNotFoundError):
            return {profile_variable(): str(config_path("fastdds.xml"))}
    return {}


def bottleneck(limit: Path = Path("/proc/sys/net/core/rmem_max")) -> str:
    """Why large frames may be lost on their way to this process, and the remedy; empty if no cause is known."""
    with suppress(OSError):
        if (size := int(limit.read_text())) < ROOM:
            return (
                f"net.core.rmem_max is {size} bytes, too few for a large frame: "
                f"run `sudo sysctl -w net.core.rmem_max={ROOM}` and restart nextview, or publish compressed"
            )
    ours = ("", str(config_path("fastdds.xml")), str(config_path("sandbox.xml")))
    if any(os.environ.get(name, "") not in ours for name in VARIABLES):
        return "Fast DDS has transports of your own choice: give it those of config/fastdds.xml"
    return ""
