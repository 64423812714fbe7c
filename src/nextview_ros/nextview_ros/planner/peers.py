"""What the planner knows of the other nodes, from their heartbeats."""

from collections.abc import Iterable, Mapping

from nextview_msgs.msg import Error, Heartbeat

from nextview_ros.node import BEAT, Fault


class Peers:
    """Silence is counted in the planner's ticks, so that a stall of the planner is not taken for a peer's death."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._latest: dict[str, Heartbeat] = {}
        self._quiet: dict[str, float] = {}

    def hear(self, heartbeat: Heartbeat) -> None:
        self._latest[heartbeat.node], self._quiet[heartbeat.node] = heartbeat, 0.0

    def tick(self) -> None:
        self._quiet = {role: quiet + BEAT for role, quiet in self._quiet.items()}

    def present(self, roles: Iterable[str]) -> dict[str, str]:
        """The instance of each of these nodes that has just been heard."""
        return {role: self._latest[role].instance for role in roles if self._quiet.get(role, 1e9) <= 2 * BEAT}

    def fault(self, episode: str, members: Mapping[str, str]) -> Fault | None:
        """What has gone wrong with the instances that take part in an episode, if anything."""
        for role, instance in members.items():
            heartbeat = self._latest[role]
            if heartbeat.instance != instance:
                return Fault(Error.PEER, f"the {role} node restarted, or a second one runs in this namespace")
            if heartbeat.episode == episode and heartbeat.error.code:
                return Fault(heartbeat.error.code, heartbeat.error.message)
            if self._quiet[role] > self.timeout:
                return Fault(Error.PEER, f"the {role} node was lost: no heartbeat for {self.timeout:g} s")
        return None
