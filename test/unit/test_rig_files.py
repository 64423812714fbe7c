"""Rig files, as shipped, as people save them, and with mistakes."""

import math
import re
from pathlib import Path

import pytest

from nextview.errors import InputError
from nextview.rigs.config import BASE_KEYS, KEYS, load_rig

ROOT = Path(__file__).parents[2]
BASE = (ROOT / "config/rigs/base.yaml").read_text()
MANUAL = (ROOT / "docs/rigs.md").read_text()


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "rig.yaml").write_bytes(text.encode(encoding))
        return load_rig(tmp_path / "rig.yaml")

    return read


def test_shipped_files_load_in_radians_and_metres(read):
    assert {load_rig(path).kind for path in (ROOT / "config/rigs").glob("*.yaml")} == set(KEYS)
    rig = read(BASE)
    assert rig.joints[1].limits == pytest.approx((-math.pi / 9, math.pi / 3)) and rig.joints[2].limits == (0, 1)
    assert rig.base.turn_speed == pytest.approx(math.pi / 6) and rig.base.radius == (1, 1)


def test_the_manuals_examples_load_and_it_names_every_key(read):
    examples = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
    assert examples and all(read(example).kind in KEYS for example in examples)
    assert not [key for keys in [*KEYS.values(), BASE_KEYS] for key in keys if f"`{key}`" not in MANUAL]


def test_an_axis_may_have_a_controller_of_its_own(read):
    assert read(BASE).controllers == {("trajectory", "joint_trajectory"): [0, 1, 2]}
    split = read(BASE.replace("{joint: lift,", "{joint: lift, command: array, command_topic: torso/commands,"))
    assert split.controllers == {("trajectory", "joint_trajectory"): [0, 1], ("array", "torso/commands"): [2]}


@pytest.mark.parametrize(
    ("old", "new", "encoding"),
    [
        ("\n", "\r\n", "utf-8-sig"),
        ("", "", "utf-16"),
        ("kind: base", 'Kind: " Base"', "utf-8"),
        ("speed: 0.2", "speed: 2e-1", "utf-8"),
        ("turn_speed_deg: 30", "turn_speed_deg: 030", "utf-8"),
        ("stamped: false", "stamped: No", "utf-8"),
    ],
)
def test_other_spellings_give_the_same_rig(read, old, new, encoding):
    assert read(BASE.replace(old, new), encoding) == read(BASE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kind: base", "kind: drone", "line 2: kind cannot be 'drone': choose from gantry, turntable, base, external"),
        ("scan_topic", "scan_topc", "did you mean scan_topic"),
        ("  scan_topic: scan\n", "", "need a scan_topic"),
        ("  safety_distance: 0.7\n", "", "safety_distance is missing"),
        ("  speed: 0.2", "  speed: 0.2\n  speed: 2", "speed is given twice"),
        ("speed: 0.2", "speed: 0,2", "plain numbers.*not '0,2'"),
        ("speed: 0.1}", "speed: 0,1}", "unknown key '1'"),
        ("[0.0, 1.0]", "[0,0, 1,0]", "limits needs 2 numbers, not 4"),
        ("speed: 0.2", "speed: nan", "plain numbers"),
        ("speed: 0.2", "speed: -1", "above 0"),
        ("[-20, 60]", "[60, -20]", "lower value first"),
        ("limits_deg: [-20", "limits: [-20", "did you mean limits_deg"),
        ("head_pan,", "head_pan, continuous: true,", "continuous joint has no limits"),
        ("{joint: lift,", "{joint: lift, command: array,", "needs a command_topic of its own"),
        ("command_topic: joint_trajectory\n", "", "command_topic is missing"),
        ("head_tilt", "head_pan", "same joint"),
        ("radius: 1.0", "radius: 0.75", "must exceed safety_distance"),
        ("radius: 1.0", "radius: [1, 2]", "keeps one radius"),
        ("cmd_vel", "cmd vel", "not a topic name"),
        ("  stamped", "\tstamped", "not valid YAML.*line 11"),
        ("kind: base", "/**:\n  ros__parameters: {}", "unknown key '/"),
        (BASE, "", "is empty"),
        (BASE, "- 1", "expected `key: value`"),
        (BASE, "#" * 70_000, "larger than 64 kB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_one_line_that_names_it(read, old, new, message):
    with pytest.raises(InputError, match=message) as caught:
        read(BASE.replace(old, new))
    assert "\n" not in str(caught.value) and "rig.yaml" in str(caught.value)
