"""Camera and motion on one host and the other nodes on a second: two network namespaces, joined only to each other."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from harness import PATIENCE, wait_for

from nextview_ros.launcher import Launcher, rig_path

WATCH_PAN = """
import rclpy
from sensor_msgs.msg import JointState
rclpy.init()
node = rclpy.create_node("watcher")
node.create_subscription(JointState, "joint_states", lambda state: print(state.position[0], flush=True), 1)
rclpy.spin(node)
"""


class Host:
    def __init__(self, role):
        self.name = f"nextview-{os.getpid()}-{role}"
        self.prefix = ["ip", "netns", "exec", self.name, "env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET"]

    def run(self, command):
        return subprocess.run([*self.prefix, *command.split()], check=True, capture_output=True, text=True).stdout

    def lose(self, percent):
        self.run(f"tc qdisc replace dev link0 root netem loss {percent}%")

    def sent(self):
        return json.loads(self.run("ip -json -stats link show link0"))[0]["stats64"]["tx"]["bytes"]


@pytest.fixture
def hosts():
    robot, desk = Host("robot"), Host("desk")
    if not (shutil.which("ip") and shutil.which("tc")):
        pytest.skip("needs iproute2")
    try:
        try:
            for host in (robot, desk):
                subprocess.run(["ip", "netns", "add", host.name], check=True, capture_output=True, text=True)
            robot.run(f"ip link add link0 type veth peer name link0 netns {desk.name}")
            for number, host in enumerate((robot, desk), 1):
                for command in (f"address add 192.0.2.{number}/24 dev link0", "link set link0 up", "link set lo up"):
                    host.run(f"ip {command}")
                host.lose(0)
        except subprocess.CalledProcessError as error:
            pytest.skip(f"cannot make a lossy link between network namespaces: {error.stderr.strip()}")
        yield robot, desk
    finally:
        for host in (robot, desk):
            subprocess.run(["ip", "netns", "delete", host.name], capture_output=True)


def test_episodes_survive_packet_loss_and_a_cut_link_stops_the_rig(hosts, model_file, tmp_path):
    (robot, desk), rig, track = hosts, tmp_path / "rig.yaml", tmp_path / "pan.txt"
    rig.write_text(rig_path("loopback").read_text().replace("speed_deg: 540", "speed_deg: 90"))

    def pans():
        return [float(line) for line in track.read_text().split("\n")[:-1]]

    def send_goal():
        label = f"goal-{len(nodes.processes)}"
        process = nodes.start("recognize", label=label, prefix=desk.prefix, arguments=["--json"])
        return lambda: (process.wait(2 * PATIENCE), nodes.log(label))

    def assert_recognises():
        status, said = send_goal()()
        assert status == 0 and json.loads(said)["name"] == "lamp", said
        return json.loads(said)["views"]

    def still():
        count = len(pans())
        recent = wait_for(lambda: len(pans()) > count + 25 and pans()[count:])
        return max(recent) - min(recent) < 0.01

    with Launcher() as nodes, track.open("w") as file:
        nodes.start("loopback", {"rig": rig, "object": "lamp"}, prefix=robot.prefix)
        nodes.start("camera", {"lag": 0, "peer_timeout": 5}, prefix=robot.prefix)
        nodes.start("motion", {"rig": rig, "peer_timeout": 5}, prefix=robot.prefix)
        nodes.start("features", {"model": model_file}, prefix=desk.prefix)
        nodes.start("fusion", {"model": model_file}, prefix=desk.prefix)
        nodes.start("planner", {"model": model_file, "peer_timeout": 5}, prefix=desk.prefix)
        watcher = subprocess.Popen([*robot.prefix, sys.executable, "-c", WATCH_PAN], stdout=file)
        try:
            assert_recognises()
            start, began = robot.sent(), time.monotonic()
            views = assert_recognises()
            crossed, seconds = robot.sent() - start, time.monotonic() - began
            print(f"the robot sent {crossed / views / 1e3:.0f} kB a view, over {views} views and {seconds:.1f} s")
            assert 192 * 192 * 3 < crossed / views < 400_000  # Each view's window crosses, and no camera stream does.

            for host in hosts:
                host.lose(2)
            assert_recognises()

            start, ending = pans()[-1], send_goal()
            wait_for(lambda: abs(pans()[-1] - start) > 0.05, "the rig to move")
            for host in hosts:
                host.lose(100)
            status, said = ending()
            assert status == 2 and "was lost" in said, said
            wait_for(lambda: "no heartbeat from the planner" in nodes.log("motion"), "the motion node to give up")
            assert still()

            for host in hosts:
                host.lose(0)
            assert_recognises()
        finally:
            watcher.kill()
            watcher.wait()
