"""Running nodes as a process: one thread each, one line for bad input, and an orderly stop on a signal."""

import _thread
import faulthandler
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from nextview.errors import InputError
from nextview.memory import reuse_pages
from nextview_ros import transport
from nextview_ros.parameters import refuse_unknown

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LINGER = 0.3
"""Seconds for last messages, such as a stop command, to leave before the process does."""
LEAVING = 8.0
"""Seconds for closed nodes to leave ROS. A process that hangs there says where and ends, before a launch kills it."""


def every(node: Node, seconds: float, callback: Callable[[], Any]) -> Timer:
    """A timer on the steady clock, which runs on when a simulation is paused or reset."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Spinner(threading.Thread):
    """Spins one node, and its `companions` if it has any. If a callback raises, `stop` is set, and it spins on."""

    def __init__(self, node: Node, stop: threading.Event | None = None) -> None:
        super().__init__(name=node.get_name(), daemon=True)
        self.node, self.stop, self.status, self.spinning = node, stop or threading.Event(), 0, True
        self.executor = SingleThreadedExecutor(context=node.context)
        self._nodes = [node, *getattr(node, "companions", ())]
        for each in self._nodes:
            self.executor.add_node(each)
        self.start()

    def run(self) -> None:
        while self.spinning:
            try:
                self.executor.spin_once()
            except Exception as error:
                self.status = 2 if isinstance(error, InputError) else 1
                if isinstance(error, InputError):
                    print(f"{self.name}: {error}", file=sys.stderr)
                elif not self.stop.is_set():
                    sys.excepthook(type(error), error, error.__traceback__)
                self.stop.set()

    def finish(self) -> None:
        self.spinning = False
        self.executor.create_task(lambda: None)  # wake() alone does not make spin_once return.
        self.join()
        self.executor.shutdown()
        for each in self._nodes:
            each.destroy_node()


@contextmanager
def ros_process() -> Iterator[threading.Event]:
    """Start ROS, and give an event that SIGINT, SIGTERM and SIGHUP set. Bad input ends the process with status 2.

    rclpy's own handlers would shut ROS down at once, before a rig could be told to stop.
    """
    stop = threading.Event()
    for number in SIGNALS:  # A handler may interrupt the holder of the event's lock, so it must not wait for that.
        signal.signal(number, lambda *_: _thread.start_new_thread(stop.set, ()))
    try:
        _start_ros()
        yield stop
    except InputError as error:
        print(f"nextview: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    finally:
        for number in SIGNALS:  # Python drops its handlers as it ends, and a second signal would then spoil the status.
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()


def _start_ros() -> None:
    os.environ.update(transport.profile())
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # Bad ROS arguments, or a parameter file that is not YAML.
        raise InputError(" ".join(str(error).split()).partition(", at ")[0]) from None


@contextmanager
def abandonable(status: int = 0) -> Iterator[None]:
    """For long work during which nothing moves: a signal ends the process at once."""
    handlers = {number: signal.signal(number, lambda *_: sys.exit(status)) for number in SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def settle_memory() -> None:
    """Keep pauses out of a step: reuse freed memory, and spare the collector all that has been imported.

    rclpy copies a frame three times. By default glibc gives each copy new pages, which costs more than the copying.
    """
    reuse_pages()
    gc.freeze()


def run(*makers: Callable[[], Node]) -> int:
    """Make the nodes, and spin them until a signal comes or one sets its `done` attribute. Returns the exit status.

    A node's `close` method, if it has one, is then called in its own thread, while it can still publish.
    """
    settle_memory()
    with ros_process() as stop:
        with abandonable():
            nodes = [make() for make in makers]
        refuse_unknown(nodes)
        spinners = [Spinner(node, stop) for node in nodes]
        while not stop.wait(0.1) and not any(getattr(node, "done", False) for node in nodes):
            pass
        closings = [each.executor.create_task(each.node.close) for each in spinners if hasattr(each.node, "close")]
        while not all(closing.done() for closing in closings):
            time.sleep(0.01)
        time.sleep(LINGER)
        faulthandler.dump_traceback_later(LEAVING, exit=True)
        for spinner in spinners:
            spinner.finish()
        return max(spinner.status for spinner in spinners)
