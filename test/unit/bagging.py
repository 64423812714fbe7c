"""Bags for tests, written by the rosbags library from the real message definitions.

An event is (topic, seconds, message).
"""

from dataclasses import asdict, astuple, replace
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from nextview import Recognizer
from nextview.io import wire
from nextview.io.bags.writer import Recording, message_types
from nextview.render import render, toy_figures
from nextview.sim.stages import RenderedStage, until_decided, walk

TYPES = message_types((Path(__file__).parents[2] / "msg/nextview_msgs/msg").glob("*.msg"))
ROS1_TYPES = get_typestore(Stores.ROS1_NOETIC)
for _kind in "tf2_msgs/msg/TFMessage", "tf/msg/tfMessage":
    ROS1_TYPES.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", _kind))
EPOCH = 1_700_000_000
FIGURES = toy_figures()
NAMES = list(FIGURES)


def make(kind, **fields):
    """A message with these fields and zeros in the rest. A dict fills a nested message."""
    kind = kind if "/msg/" in kind else kind.replace("/", "/msg/")
    return TYPES.types[kind](**{name: _value(form, fields.get(name)) for name, form in TYPES.fielddefs[kind][1]})


def _value(form, given):
    node, detail = form
    if node == Nodetype.NAME:
        return make(detail, **given or {}) if isinstance(given, dict | None) else given
    if node == Nodetype.BASE:
        return {"string": str, "bool": bool}.get(detail[0], float if "float" in detail[0] else int)(
            *[given][: given is not None]
        )
    item, length = detail
    given = [0] * (length if node == Nodetype.ARRAY else 0) if given is None else given
    if item[0] == Nodetype.BASE and item[1][0] != "string":
        return np.asarray(given, item[1][0]).ravel()
    return [_value(item, each) for each in given]


def header(seconds, frame="camera"):
    """`seconds` after the epoch of these bags; None for a stamp that was never set."""
    sec, nanosec = (0, 0) if seconds is None else divmod(round(seconds * 1e9) + EPOCH * 10**9, 10**9)
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame}


def image(pixels, seconds=None, **changes):
    fields = {"height": pixels.shape[0], "width": pixels.shape[1], "encoding": "bgr8", "step": 3 * pixels.shape[1]}
    return make("sensor_msgs/Image", header=header(seconds), **fields | {"data": pixels} | changes)


def joints(seconds, **positions):
    return make("sensor_msgs/JointState", header=header(seconds), name=[*positions], position=[*positions.values()])


def pose(position, rotation: Rotation, keys=("position", "orientation")):
    parts = dict(zip("xyz", position, strict=True)), dict(zip("xyzw", rotation.as_quat(), strict=True))
    return dict(zip(keys, parts, strict=True))


@cache
def picture(name, azimuth, elevation):
    return render(FIGURES[name], azimuth, elevation)[0]


def write(path, events, storage="mcap", compression="none", aliases=None):
    """A rosbag2 folder or, with storage "ros1", a ROS 1 file. `aliases` give types other names in the bag."""
    if storage == "ros1":
        writer, types = rosbag1.Writer(path), ROS1_TYPES
        if compression != "none":
            writer.set_compression(writer.CompressionFormat[compression.upper()])
    else:
        writer, types = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()]), TYPES
        writer.set_compression(rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, seconds, message in events:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, (aliases or {}).get(kind, kind), typestore=types)
            data = TYPES.serialize_cdr(message, kind)
            data = TYPES.cdr_to_ros1(data, kind) if storage == "ros1" else data
            writer.write(connections[topic], EPOCH * 10**9 + round(seconds * 1e9), data)
    return path


def record(path, events, close=True):
    """As the recorder node does, saving after each message."""
    recording = Recording(path, {topic: message.__msgtype__ for topic, _, message in events}, TYPES)
    for topic, seconds, message in events:
        recording.write(topic, EPOCH * 10**9 + round(seconds * 1e9), TYPES.serialize_cdr(message, message.__msgtype__))
        recording.save()
    if close:
        recording.close()
    return path


def episode_events(model, name, began, namespace="", at_least=3, **settings):
    """What the graph says during one episode, which is really run here. Each view takes a second."""
    recognizer, episode = Recognizer(model, elevation_range=model.gallery.band, **settings), f"{name}-{began}"
    steps = until_decided(walk(recognizer, RenderedStage(FIGURES), name, (began, 0.5)), at_least)
    goal = {"id": episode, "settings": wire.settings_text(recognizer.settings), "framing": astuple(model.framing)}
    start = make("nextview_msgs/Episode", header=header(began), state=1, **goal)
    events, path = [("truth", began, make("std_msgs/String", data=name)), ("episode", began, start)], (0, 0)
    for number, step in enumerate(islice(steps, 12)):
        (turn, rise), path, seconds = step.belief.path[-1] - path, step.belief.path[-1], began + number + 1
        motion = {"step": number, "azimuth": turn, "elevation": rise, "measured": True, "band": model.gallery.band}
        shared = {"episode": episode, "step": number, "motion": motion}
        for topic, pixels in ("frame", step.view.image), ("view", model.framing.crop(step.view.image).image):
            events.append((topic, seconds, make("nextview_msgs/View", image=image(pixels), **shared)))
        belief = make("nextview_msgs/Belief", **shared, **wire.belief_fields(step.belief, model.names))
        events.append(("belief", seconds + 0.1, belief))
    end = make("nextview_msgs/Episode", header=header(seconds + 0.2), state=2, estimate=asdict(step.estimate), **goal)
    return [(f"{namespace}/{topic}", *rest) for topic, *rest in [*events, ("episode", seconds + 0.2, end)]]


def changed(events, topic, **fields):
    """The events, with these fields replaced in one topic's messages."""
    return [(name, time, replace(message, **fields) if name == topic else message) for name, time, message in events]
