"""What the launch files share: their arguments, and the nodes that those arguments describe."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from ament_index_python import get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from nextview.errors import InputError
from nextview_ros import sandbox
from nextview_ros.launcher import NODES, node_parameters, rig_path
from nextview_ros.share import config_path

Arguments = dict[str, str]
Declared = dict[str, tuple[str | None, str]]
"""Each argument's default (None if it must be given) and description. A default of true or false makes it a switch."""

COMMON: Declared = {
    "namespace": ("", "The namespace of the nodes and their topics"),
    "params": ("", "A ROS parameter file, such as config/nextview.yaml"),
    "use_sim_time": ("false", "Follow /clock"),
    "record": ("false", "Record the episodes to a rosbag2"),
    "bag": ("", "The new folder to record to; giving it implies record"),
    "rviz": ("false", "Open RViz"),
}
ROBOT: Declared = COMMON | {
    "model": (None, "The model file; teaching makes it if it is missing"),
    "rig": (None, "The rig's file, or the name of one in config/rigs"),
    "camera": ("", "The image topic (image_raw by default)"),
    "video": ("", "A video device or file to read in place of the topic"),
    "video_size": ("", "The size that the video device must give, such as 1920x1080"),
    "lag": ("", "Seconds by which a picture may be older than its stamp (0.4 by default)"),
    "loopback": ("false", "Simulate the rig and its camera, in the sandbox, where no real robot is reached"),
}


def describe(
    build: Callable[[Arguments], Iterable[Any]], declared: Declared, simulated: bool = False, **defaults: str
) -> LaunchDescription:
    """Declare the arguments, and call `build` with their values. A switch that is off has the value "".

    If the launch is `simulated`, or has `loopback` on, it gets one more switch: `sandbox`.
    """
    switches = {name for name, (default, _) in declared.items() if default in ("true", "false")}
    declarations = [
        DeclareLaunchArgument(
            name,
            default_value=defaults.get(name, default),
            description=text,
            choices=["true", "false", "True", "False"] if name in switches else None,
        )
        for name, (default, text) in declared.items()
    ]

    def actions(context: Any) -> list[Any]:
        given = {name: context.launch_configurations[name] for name in declared}
        given |= {name: "" for name in switches if given[name].lower() == "false"}
        if not (simulated or given.get("loopback")):
            return list(build(given))
        advice = "This runs apart from real robots. To reach it: ros2 run nextview_ros sandbox COMMAND"
        return [LogInfo(msg=advice), *build(given | {"sandbox": "true"})]

    return LaunchDescription([*declarations, OpaqueFunction(function=actions)])


def process(args: Arguments, package: str, executable: str, **options: Any) -> Node:
    """Any package's executable, in the launch's namespace and sandbox. A parent launch's environment stays its own."""
    inside = sandbox.environment() if args.get("sandbox") else None
    return Node(package=package, executable=executable, namespace=args["namespace"] or None, env=inside, **options)


def node(args: Arguments, executable: str, arguments: Sequence[str] = (), last: bool = False, **given: Any) -> Node:
    """One of our executables, with those of the `given` parameters that are not empty.

    The launch ends when the `last` one does, or when any refuses its input. One of the five nodes that dies otherwise
    is started again, so that the next goal works.
    """
    values = {
        name: ParameterValue(str(value), value_type=str) if isinstance(value, str | Path) else value
        for name, value in given.items()
        if value != ""
    }
    return process(
        args,
        "nextview_ros",
        executable,
        arguments=list(arguments),
        parameters=[*filter(None, [path(args["params"])]), {"use_sim_time": bool(args["use_sim_time"]), **values}],
        output="screen",
        respawn=executable in NODES,
        respawn_delay=1.0,
        on_exit=lambda event, _: Shutdown(reason=f"{executable} ended") if last or event.returncode == 2 else None,
    )


def path(text: str) -> str:
    """An absolute path, which no YAML reader can take for a number; empty stays empty."""
    return text and str(Path(text).expanduser().absolute())


def watchers(args: Arguments) -> list[Node]:
    """The display node, and the recorder and RViz if they are asked for."""
    if args["params"] and not Path(path(args["params"])).is_file():  # launch_ros would only warn.
        raise FileNotFoundError(f"there is no parameter file {path(args['params'])}")
    nodes = [node(args, "display")]
    if args["record"] or args["bag"]:
        nodes.append(node(args, "recorder", bag=path(args["bag"])))
    if args["rviz"]:
        if "rviz2" not in get_packages_with_prefixes():
            raise InputError(f"rviz:=true needs RViz: sudo apt install ros-{os.getenv('ROS_DISTRO', 'jazzy')}-rviz2")
        config = ["-d", str(config_path("nextview.rviz"))]
        nodes.append(process(args, "rviz2", "rviz2", arguments=config))
    return nodes


def robot(args: Arguments, roles: Sequence[str] = NODES, **scene: Any) -> list[Node]:
    """The nodes for the arguments in ROBOT. `scene` holds more parameters of the loopback rig."""
    rig = rig_path(args["rig"])
    lag = args.get("lag") or ("0" if args["loopback"] else "")
    camera = {"topic": args["camera"], "video": path(args["video"]), "lag": lag and float(lag)}
    camera["video_size"] = args.get("video_size", "")
    parameters = node_parameters(path(args["model"]), rig, camera=camera)
    twin = [node(args, "loopback", rig=rig, **scene)] if args["loopback"] else []
    return [*watchers(args), *twin, *(node(args, role, **parameters[role]) for role in roles)]
