"""The bridge's file, the robots and their rig files agree. None of this needs Gazebo."""

import re
import xml.etree.ElementTree as xml

import pytest
from pytest import approx

from nextview.errors import InputError
from nextview.render import toy_figures
from nextview.rigs.config import load_rig
from nextview.rigs.joints import described
from nextview.sim.render.raster import DISTANCE
from nextview_gazebo.bridge import read_topics
from nextview_gazebo.world import STARTS, TOY_RADIUS, robot_description, toys, write_world
from nextview_ros.launcher import rig_path
from nextview_ros.share import config_path

BRIDGE = config_path("bridge.yaml")
TYPES = "ros_type_name: geometry_msgs/msg/Twist, gz_type_name: gz.msgs.Twist"


@pytest.mark.parametrize("robot", STARTS)
def test_each_robot_has_the_joints_and_topics_of_its_rig(robot):
    rig, urdf = load_rig(rig_path(f"gazebo_{robot}")), robot_description(robot)
    assert described(rig.joints, urdf) == rig.joints, "the robot's own limits and speeds are the wider"
    topics = read_topics(BRIDGE)
    commands = {*(each.topic for each in rig.controllers), *([rig.base.velocity_topic] if rig.base else [])}
    feedback = {rig.joint_states_topic, "image_raw", *([rig.base.odometry_topic] if rig.base else [])}
    assert commands <= {topic.ros_name for topic in topics if not topic.to_ros}
    assert feedback <= {topic.ros_name for topic in topics if topic.to_ros}
    assert set(re.findall(r"<(?:odom_)?topic>(\w+)", urdf)) == commands | feedback


def test_the_cameras_are_where_the_meshes_and_the_motion_node_take_them_to_be():
    def numbers(robot, path, attribute=None):
        element = xml.fromstring(robot_description(robot)).find(path)
        return [float(word) for word in (element.get(attribute) if attribute else element.text).split()]

    rig, centre = load_rig(rig_path("gazebo_base")), -TOY_RADIUS * toy_figures()["plain"].vertices[:, 2].min()
    assert numbers("gantry", ".//sensor/pose")[0] == approx(DISTANCE * TOY_RADIUS)
    assert numbers("gantry", "joint[@name='mounting']/origin", "xyz") == approx((0, 0, centre), abs=0.005)
    assert numbers("base", "joint[@name='lift']/origin", "xyz") == approx(rig.base.head)
    assert rig.centre == approx((0, 0, centre), abs=0.005)
    assert float(STARTS["base"].split()[0]) == rig.base.radius[0]


def test_a_world_shows_one_toy_and_names_only_its_own_files(tmp_path):
    world = xml.parse(write_world(tmp_path, "base", "lamp")).getroot()
    assert all((tmp_path / uri.text).is_file() for uri in world.iter("uri"))
    heights = {toy: float(world.find(f".//model[@name='{toy}']/pose").text.split()[2]) for toy in toys()}
    assert heights.pop("lamp") == 0 and max(heights.values()) < -1


def test_a_topic_may_have_another_name_on_each_side(tmp_path):
    (path := tmp_path / "b.yaml").write_text(
        f"- {{ros_topic_name: a, gz_topic_name: b, {TYPES}, direction: ROS_TO_GZ}}"
    )
    ((ros_name, gazebo_name, _, to_ros),) = read_topics(path)
    assert (ros_name, gazebo_name, to_ros) == ("a", "b", False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("topic_name: a", "must be a list"),
        (f"- {{topic_name: a, {TYPES}}}", "line 1: direction is missing"),
        (f"- {{topic_name: a, {TYPES}, direction: BIDIRECTIONAL}}", "choose from"),
        (f"- {{topic_name: a, {TYPES}, direction: GZ_TO_ROS}}", "carries only"),
        (f"- {{topic_name: a, gz_topic_name: b, {TYPES}, direction: ROS_TO_GZ}}", "either topic_name"),
        (f"- {{topic_name: a b, {TYPES}, direction: ROS_TO_GZ}}", "not a topic name"),
        (f"- {{topic_nmae: a, {TYPES}, direction: ROS_TO_GZ}}", "did you mean topic_name"),
    ],
)
def test_the_relay_refuses_what_it_cannot_carry(tmp_path, text, message):
    (path := tmp_path / "b.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_topics(path)
