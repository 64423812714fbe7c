"""A node's process ends on a signal, whenever that comes."""

import subprocess
import sys

from harness import PATIENCE


def node_process(script):
    start = "import signal, sys, threading; from rclpy.node import Node; from nextview_ros import process\n"
    return subprocess.run([sys.executable, "-c", start + script], capture_output=True, text=True, timeout=PATIENCE)


def test_a_signal_that_comes_while_the_stop_events_lock_is_held_ends_the_process():
    done = node_process("""
def interrupt(frame, event, _):
    if event == "call" and frame.f_code is threading.Condition.wait.__code__ and frame.f_locals["timeout"]:
        sys.setprofile(None)
        signal.raise_signal(signal.SIGINT)
sys.setprofile(interrupt)
sys.exit(process.run(lambda: Node("idle")))
""")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_process_that_hangs_in_leaving_ros_ends_and_says_where():
    done = node_process("""
class Hanging(Node):
    done = True
    def destroy_node(self):
        threading.Event().wait()
process.LEAVING = 1
process.run(lambda: Hanging("hanging"))
""")
    assert done.returncode == 1 and "in destroy_node" in done.stderr
