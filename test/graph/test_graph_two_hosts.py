"""Camera and motion on one host and the other nodes on a second: two network namespaces, joined only to each other."""

import json
import os
import random
import select
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness import PATIENCE, wait_for

from nextview_ros.launcher import Launcher, rig_path
from nextview_ros.transport import profile_variable

WATCH_PAN = """
import rclpy
from sensor_msgs.msg import JointState
rclpy.init()
node = rclpy.create_node("watcher")
node.create_subscription(JointState, "joint_states", lambda state: print(state.position[0], flush=True), 1)
rclpy.spin(node)
"""


OPEN_TAP = """
import fcntl, os, socket, struct
tap = os.open("/dev/net/tun", os.O_RDWR)
fcntl.ioctl(tap, 0x400454CA, struct.pack("16sH22x", b"link0", 0x1002))  # TUNSETIFF, with IFF_TAP and IFF_NO_PI
socket.send_fds(socket.socket(fileno=0), [b"."], [tap])
"""


class Host:
    """A network namespace whose one interface is a TAP device. A thread carries its packets, and drops some."""

    def __init__(self, number, cleanup):
        name, self.loss, self.sent, self.dropped = f"nextview-{os.getpid()}-{number}", 0.0, 0, 0
        subprocess.run(["ip", "netns", "add", name], check=True, capture_output=True)
        cleanup.callback(subprocess.run, ["ip", "netns", "delete", name], check=True)
        as_on_a_robot = ["env", "-u", profile_variable(), "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET"]
        self.prefix = ["ip", "netns", "exec", name, *as_on_a_robot]
        ours, theirs = map(cleanup.enter_context, socket.socketpair())
        subprocess.run([*self.prefix, sys.executable, "-c", OPEN_TAP], stdin=theirs, check=True, capture_output=True)
        self.tap = socket.recv_fds(ours, 1, 1)[1][0]
        cleanup.callback(os.close, self.tap)
        for command in (f"address add 192.0.2.{number}/24 dev link0", "link set link0 up", "link set lo up"):
            subprocess.run(["ip", "-n", name, *command.split()], check=True, capture_output=True)

    def carry(self, other, done):
        rng = random.Random(0)
        while not done.is_set():
            if select.select([self.tap], [], [], 0.1)[0]:
                packet = os.read(self.tap, 2000)
                self.sent += len(packet)
                if rng.random() < self.loss:
                    self.dropped += 1
                else:
                    os.write(other.tap, packet)


@pytest.fixture
def hosts():
    with ExitStack() as cleanup:
        try:
            robot, desk = Host(1, cleanup), Host(2, cleanup)
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"needs iproute2, and the right to make network namespaces: {getattr(error, 'stderr', error)}")
        done, threads = threading.Event(), cleanup.enter_context(ThreadPoolExecutor())
        cleanup.callback(done.set)
        threads.submit(robot.carry, desk, done)
        threads.submit(desk.carry, robot, done)
        yield robot, desk


def test_episodes_survive_packet_loss_and_a_cut_link_stops_the_rig(hosts, model_file, tmp_path):
    (robot, desk), rig, track = hosts, tmp_path / "rig.yaml", tmp_path / "pan.txt"
    rig.write_text(rig_path("loopback").read_text().replace("speed_deg: 540", "speed_deg: 120"))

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
        nodes.start("camera", {"lag": 0, "peer_timeout": 3}, prefix=robot.prefix)
        nodes.start("motion", {"rig": rig, "peer_timeout": 3}, prefix=robot.prefix)
        nodes.start("features", {"model": model_file}, prefix=desk.prefix)
        nodes.start("fusion", {"model": model_file}, prefix=desk.prefix)
        nodes.start("planner", {"model": model_file, "peer_timeout": 3}, prefix=desk.prefix)
        watcher = subprocess.Popen([*robot.prefix, sys.executable, "-c", WATCH_PAN], stdout=file)
        try:
            assert_recognises()
            start, began = robot.sent, time.monotonic()
            views = assert_recognises()
            crossed, seconds = robot.sent - start, time.monotonic() - began
            print(f"the robot sent {crossed / views / 1e3:.0f} kB a view, over {views} views and {seconds:.1f} s")
            assert 192 * 192 * 3 < crossed / views < 1_000_000  # The windows cross; the camera's 3 MB/s must not.

            robot.loss = desk.loss = 0.01
            assert_recognises()
            assert robot.dropped

            start, ending = pans()[-1], send_goal()
            wait_for(lambda: abs(pans()[-1] - start) > 0.05, "the rig to move")
            robot.loss = desk.loss = 1.0
            status, said = ending()
            assert status == 2 and "was lost" in said, said
            wait_for(lambda: "no heartbeat from the planner" in nodes.log("motion"), "the motion node to give up")
            assert still()

            robot.loss = desk.loss = 0.0
            assert_recognises()
        finally:
            watcher.kill()
            watcher.wait()
