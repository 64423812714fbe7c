"""Demos, benchmarks and tests reach no robot. The robot and its discovery server are this test's own, on 127.0.0.1."""

import json
import os
import shutil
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
from nextview_ros.transport import profile_variable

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
CLIENT_PROFILE = """<profiles xmlns="http://www.eprosima.com">
<participant profile_name="robot" is_default_profile="true"><rtps><builtin><discovery_config>
  <discoveryProtocol>CLIENT</discoveryProtocol>
  <discoveryServersList><RemoteServer prefix="44.53.00.5f.45.50.52.4f.53.49.4d.41"><metatrafficUnicastLocatorList>
    <locator><udpv4><address>127.0.0.1</address><port>{port}</port></udpv4></locator>
  </metatrafficUnicastLocatorList></RemoteServer></discoveryServersList>
</discovery_config></builtin></rtps></participant></profiles>"""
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


def discovery_server(start):
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    start([shutil.which("fast-discovery-server"), "-i", "0", "-l", "127.0.0.1", "-p", str(port)])
    return port


@pytest.mark.parametrize(
    "route", ["domain", "static peer", "server", "environment file", "profile", "folder's profile"]
)
def test_the_sandbox_and_a_robot_on_its_very_domain_do_not_hear_each_other(start, tmp_path, route):
    port = discovery_server(start) if route not in ("domain", "static peer") else 0
    if route == "environment file":
        (tmp_path / "environment.json").write_text(json.dumps({"ROS_DISCOVERY_SERVER": f"127.0.0.1:{port}"}))
    for name in {
        "profile": ["mine"],
        "folder's profile": ["DEFAULT_FASTRTPS_PROFILES", "DEFAULT_FASTDDS_PROFILES"],
    }.get(route, []):
        (tmp_path / f"{name}.xml").write_text(CLIENT_PROFILE.format(port=port))
    variables = {
        "static peer": {"ROS_STATIC_PEERS": "127.0.0.1"},
        "server": {"ROS_DISCOVERY_SERVER": f"127.0.0.1:{port}"},
        "environment file": {"FASTDDS_ENVIRONMENT_FILE": str(tmp_path / "environment.json")},
        "profile": {profile_variable(): str(tmp_path / "mine.xml")},
    }.get(route, {})
    command = [sys.executable, "-c", DRIVER, f"/test_{uuid.uuid4().hex[:8]}", os.environ["ROS_DOMAIN_ID"]]
    sandboxed = start([*command, "sandboxed"], **variables)
    wait_for(lambda: "sandboxed" in sandboxed(), "the sandboxed process to send")
    robot = start([*command, "robot"], **variables)
    start([*command, "operator"], **variables)
    wait_for(lambda: robot().count("operator") > 10, "the route to carry a later process's commands")
    assert set(robot()) == {"robot", "operator"} and set(sandboxed()) == {"sandboxed"}


def test_a_robot_whose_many_processes_take_the_sandboxs_ports_is_not_reached_either(start, tmp_path):
    profile = ElementTree.parse(config_path("sandbox.xml")).getroot()
    for partitioned in [each for each in profile if each.find(".//{*}partition") is not None]:
        profile.remove(partitioned)
    ElementTree.register_namespace("", "http://www.eprosima.com")
    ElementTree.ElementTree(profile).write(tmp_path / "crowded.xml")
    command = [sys.executable, "-c", DRIVER, f"/test_{uuid.uuid4().hex[:8]}", os.environ["ROS_DOMAIN_ID"]]
    sandboxed = start([*command, "sandboxed"])
    wait_for(lambda: "sandboxed" in sandboxed(), "the sandboxed process to send")
    robot, _ = (start([*command, name], **{profile_variable(): "crowded.xml"}) for name in ("robot", "operator"))
    wait_for(lambda: robot().count("operator") > 10, "a later process's commands")
    assert set(robot()) == {"robot", "operator"} and set(sandboxed()) == {"sandboxed"}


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
