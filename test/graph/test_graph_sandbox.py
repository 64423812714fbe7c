"""Demos, benchmarks and tests reach no robot. The robot and its discovery server are this test's own, on 127.0.0.1."""

import json
import os
import socket
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ament_index_python import get_package_prefix
from harness import PATIENCE, wait_for
from std_msgs.msg import String

from nextview_ros import sandbox
from nextview_ros.share import config_path
from nextview_ros.transport import FOUND, profile_variable

DRIVER = """
import sys
from nextview_ros import launcher
launcher._own_domain = lambda: int(sys.argv[2])
launcher.keep_local() if sys.argv[3] == "sandboxed" else None
import rclpy
from std_msgs.msg import String
rclpy.init()
node = rclpy.create_node(sys.argv[3], namespace=sys.argv[1])
commands = node.create_publisher(String, "cmd_vel", 10)
node.create_timer(0.1, lambda: commands.publish(String(data=sys.argv[3])))
node.create_subscription(String, "cmd_vel", lambda command: print(command.data, flush=True), 10)
rclpy.spin(node)
"""
"""Sends its name on cmd_vel, and prints all that it hears there. Its arguments are a namespace, a domain and a name."""
PROFILE = """<profiles xmlns="http://www.eprosima.com">
<transport_descriptors><transport_descriptor><transport_id>loopback</transport_id><type>UDPv4</type>
  <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList></transport_descriptor></transport_descriptors>
<participant profile_name="robot" is_default_profile="true"><rtps>{}</rtps></participant></profiles>"""
OWN_PORTS = "<port><offsetd1>40</offsetd1><offsetd3>41</offsetd3></port>"
SERVER = """<prefix>44.53.00.5f.45.50.52.4f.53.49.4d.41</prefix><builtin>
<discovery_config><discoveryProtocol>SERVER</discoveryProtocol></discovery_config>
<metatrafficUnicastLocatorList>
  <locator><udpv4><address>127.0.0.1</address><port>{}</port></udpv4></locator>
</metatrafficUnicastLocatorList></builtin>
<userTransports><transport_id>loopback</transport_id></userTransports>
<useBuiltinTransports>false</useBuiltinTransports>"""
SANDBOX = Path(get_package_prefix("nextview_ros")) / "lib/nextview_ros/sandbox"


@pytest.fixture
def start(tmp_path):
    """Starts a process in `tmp_path`, with a robot's environment. Gives a function for the words it has printed."""
    outside = {
        name: value for name, value in os.environ.items() if name not in (profile_variable(), "SKIP_DEFAULT_XML_FILE")
    }
    with ExitStack() as stack:

        def start(command, **variables):
            file = stack.enter_context((path := tmp_path / uuid.uuid4().hex).open("w"))
            process = stack.enter_context(subprocess.Popen(command, stdout=file, env=outside | variables, cwd=tmp_path))
            stack.callback(process.kill)
            return lambda: path.read_text().split()

        yield start


def driver_command():
    """It lacks only the name. The namespace is new, and the domain is this process's own."""
    return [sys.executable, "-c", DRIVER, f"/test_{uuid.uuid4().hex[:8]}", os.environ["ROS_DOMAIN_ID"]]


def discovery_server(start, folder):
    """Start one, and give its address."""
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    (folder / "server.xml").write_text(PROFILE.format(SERVER.format(port)))
    by_profile_alone = {profile_variable(): "server.xml", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT"}
    said = start([*driver_command(), "server"], **by_profile_alone)
    wait_for(lambda: "server" in said(), "the discovery server")
    return f"127.0.0.1:{port}"


def assert_apart(start, users, robots):
    """A process that enters the sandbox from the `users` variables, and a robot with its own, hear only themselves."""
    command = driver_command()
    sandboxed = start([*command, "sandboxed"], **users)
    wait_for(lambda: "sandboxed" in sandboxed(), "the sandboxed process to send")
    robot, _ = (start([*command, name], **robots) for name in ("robot", "operator"))
    wait_for(lambda: robot().count("operator") > 10, "the robot to hear a process that started later")
    assert set(robot()) == {"robot", "operator"} and set(sandboxed()) == {"sandboxed"}


@pytest.mark.parametrize("route", ["domain", "static peer", "server", "environment file", "profile", "working folder"])
def test_the_sandbox_and_a_robot_on_its_very_domain_do_not_hear_each_other(start, tmp_path, route):
    variables = {"ROS_STATIC_PEERS": "127.0.0.1"} if route == "static peer" else {}
    if route in ("server", "environment file"):
        variables = {"ROS_DISCOVERY_SERVER": discovery_server(start, tmp_path)}
    if route == "environment file":
        (tmp_path / "environment.json").write_text(json.dumps(variables))
        variables = {"FASTDDS_ENVIRONMENT_FILE": str(tmp_path / "environment.json")}
    if route == "profile":
        variables = {profile_variable(): "mine.xml"}
    for name in FOUND if route == "working folder" else ["mine.xml"]:
        (tmp_path / name).write_text(PROFILE.format(OWN_PORTS))
    assert_apart(start, variables, variables)


def test_a_robot_whose_many_processes_take_the_sandboxs_ports_is_not_reached_either(start, tmp_path):
    profile = ElementTree.parse(config_path("sandbox.xml")).getroot()
    for partitioned in [each for each in profile if each.find(".//{*}partition") is not None]:
        profile.remove(partitioned)
    ElementTree.register_namespace("", "http://www.eprosima.com")
    ElementTree.ElementTree(profile).write(tmp_path / "crowded.xml")
    assert_apart(start, {}, {profile_variable(): "crowded.xml"})


def test_the_command_joins_the_sandbox_whatever_the_users_middleware(start, graph):
    heard = graph.listen("cmd_vel", String)
    start(
        [SANDBOX, sys.executable, "-c", DRIVER, graph.namespace, "0", "guest"],
        RMW_IMPLEMENTATION="rmw_cyclonedds_cpp",
    )
    assert wait_for(lambda: heard)[0].data == "guest"


@pytest.mark.parametrize(
    ("domain", "command", "words"),
    [("1o", "true", "not '1o'"), ("500", "true", "to 231"), ("20", "./none", "cannot run")],
)
def test_bad_input_to_the_command_is_one_line(domain, command, words):
    ran = subprocess.run(
        [SANDBOX, command],
        env=os.environ | {"NEXTVIEW_DOMAIN": domain},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert ran.returncode == 2 and words in ran.stderr and ran.stderr.count("\n") == 1


def test_the_sandbox_has_every_setting_of_the_profile_that_robots_run():
    def settings(element, path=""):
        path += f"/{element.tag}"
        return {(path, (element.text or "").strip())}.union(*(settings(child, path) for child in element))

    theirs, ours = (settings(ElementTree.parse(config_path(name)).getroot()) for name in ("fastdds.xml", "sandbox.xml"))
    assert theirs < ours and sandbox.environment()[profile_variable()].endswith("sandbox.xml")
