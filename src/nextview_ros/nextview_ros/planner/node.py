"""The planner node. It serves one goal at a time, and ends it when another node fails."""

import copy
import itertools
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from nextview_msgs.action import Recognize, Teach
from nextview_msgs.msg import Belief, Episode, Error, Heartbeat, Lease
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from nextview.choices import DEFAULT_FEATURES, feature_names
from nextview.settings import Settings, setting
from nextview_ros import topics
from nextview_ros.messages import seconds
from nextview_ros.models import ModelFile, ModelParameters
from nextview_ros.node import BEAT, Fault, GraphNode, Liveness, as_error
from nextview_ros.parameters import Parameters
from nextview_ros.planner.lease import RENEW, GoalLease
from nextview_ros.planner.peers import Peers
from nextview_ros.planner.recognizing import recognize
from nextview_ros.planner.run import Run
from nextview_ros.planner.teaching import teach
from nextview_ros.process import every, run

Job = Callable[[Run, Any, Any], None]


@dataclass(frozen=True)
class PlannerParameters:
    features: str = setting(DEFAULT_FEATURES, "The features of a model that a Teach goal makes anew")
    step_timeout: float = setting(60.0, "Seconds from the end of a move to its belief", range=(1, 3600))

    def __post_init__(self) -> None:
        feature_names(self.features)


class PlannerNode(GraphNode):
    PARAMETERS = (ModelParameters, Settings, PlannerParameters, Liveness)
    heartbeat_topic = topics.HEARTBEAT

    def __init__(self) -> None:
        super().__init__("planner")
        self.settings = Parameters(self, Settings, live=True)
        self.options = Parameters(self, PlannerParameters).value
        self.peers = Peers(Parameters(self, Liveness).value.peer_timeout)
        self.file = ModelFile(self)
        self.run: Run | None = None
        self._numbers, self._time = itertools.count(1), 0.0
        self._episodes, self.actions = self.publisher(topics.EPISODE), self.publisher(topics.VIEW_ACTION)
        self.subscribe(topics.STATUS, self._on_status)
        self.subscribe(topics.MOTION_RESULT, self._deliver)
        self.subscribe(topics.BELIEF, self._on_belief)
        self._queries = self.publisher(topics.LEASE_QUERY)
        self.subscribe(topics.LEASE_ANSWER, self._on_answer)
        self._renewer = every(self, RENEW, self._renew)
        self._renewer.cancel()
        self._ticked, self._woke = time.monotonic(), -math.inf
        every(self, BEAT, self._tick)
        self._servers = [self._server(Recognize, recognize), self._server(Teach, teach)]
        self.announce(Episode(), Episode.IDLE)

    def announce(self, episode: Episode, state: int) -> None:
        episode.header, episode.state = self.header(), state
        self.episode, self.running = copy.copy(episode), state == Episode.RUNNING
        self._episodes.publish(episode)

    def close(self) -> None:
        self._deliver(Fault(Error.PEER, "the planner node was shut down"))
        super().close()

    def _server(self, action: Any, job: Job) -> ActionServer:
        async def execute(handle: Any) -> Any:
            return await self._execute(job, handle, action.Result())

        callbacks: dict[str, Any] = {
            "goal_callback": self._on_goal,
            "handle_accepted_callback": self._on_accepted,
            "cancel_callback": self._on_cancel,
        }
        return ActionServer(self, action, action.__name__.lower(), execute, result_timeout=10, **callbacks)

    def _on_goal(self, goal: Any) -> GoalResponse:
        if self.run is not None or self._closed.is_set():
            self.get_logger().warning("rejected a goal: another is being served")
            return GoalResponse.REJECT
        self._note_stall()
        if not goal.sender and time.monotonic() - self._woke < self.peers.timeout:
            self.get_logger().warning("rejected a goal that may have waited while the planner stalled: send it again")
            return GoalResponse.REJECT
        self.sim_time.follow()
        return GoalResponse.ACCEPT

    def _note_stall(self) -> None:
        """A goal has no stamp, so with no sender to ask, only the planner's own absence shows that it may be stale."""
        now = time.monotonic()
        if now - self._ticked > self.peers.timeout:
            self._woke = now
        self._ticked = now

    def _on_accepted(self, handle: Any) -> None:
        lease = GoalLease(handle.request.sender, self.peers.timeout)
        self.run, self._time = Run(self, f"{self.instance}-{next(self._numbers)}", lease), seconds(self.header())
        if lease.sender:
            self._renewer.reset()
            self._renew()
        handle.execute()

    def _renew(self) -> None:
        if self.run is not None:
            self._deliver(self.run.lease.fault())
            self._queries.publish(self.run.lease.query())

    def _on_answer(self, answer: Lease) -> None:
        if self.run is not None:
            self._deliver(self.run.lease.hear(answer))

    def _on_cancel(self, _: Any) -> CancelResponse:
        self._deliver(Fault(Error.CANCELED, "the goal was canceled"))
        return CancelResponse.ACCEPT

    async def _execute(self, job: Job, handle: Any, result: Any) -> Any:
        """The job runs on its own thread, so that cancels and heartbeats are heard while it plans or teaches."""
        frames = self.subscribe(topics.FRAME, self._deliver) if job is teach else None
        done: Future = Future(executor=self.executor)
        threading.Thread(target=self._work, args=(job, self.run, handle, result, done), daemon=True).start()
        await done
        if frames is not None:
            self.destroy_subscription(frames)
        self.run = None
        self._renewer.cancel()
        self.sim_time.rest()
        if result.error.code in (Error.NONE, Error.CANCELED):
            self.report("state", "ready")
        else:
            self.report("state", result.error.message, DiagnosticStatus.ERROR)
        if result.error.code == Error.CANCELED and handle.is_cancel_requested:
            handle.canceled()
        else:
            (handle.abort if result.error.code else handle.succeed)()
        return result

    def _work(self, job: Job, run: Run, handle: Any, result: Any, done: Future) -> None:
        try:
            job(run, handle, result)
        except Exception as error:
            result.error = as_error(error, Error.BAD_GOAL)
        run.end(result.error)
        done.set_result(None)
        if self.executor:
            self.executor.wake()

    def _deliver(self, item: Any) -> None:
        if self.run is not None and item is not None:
            self.run.inbox.put(item)

    def _on_belief(self, belief: Belief) -> None:
        if self.run is not None:
            self.run.hurry(belief)

    def _on_status(self, heartbeat: Heartbeat) -> None:
        self.peers.hear(heartbeat)
        if self.run is not None:
            self._deliver(self.peers.fault(self.run.id, self.run.members))

    def _tick(self) -> None:
        self._note_stall()
        self.peers.tick()
        if self.run is not None:
            self._deliver(self.peers.fault(self.run.id, self.run.members))
            before, self._time = self._time, seconds(self.header())
            if self._time < before:
                self._deliver(
                    Fault(Error.CLOCK, f"time jumped back by {before - self._time:.1f} s: a loop, or a reset")
                )


def main() -> int:
    return run(PlannerNode)
