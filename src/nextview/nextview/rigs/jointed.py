"""What all rigs with joints share: hearing them, driving them, and judging their arrival."""

from collections.abc import Sequence

import numpy as np

from nextview.geometry import Array
from nextview.rigs.arrival import Progress, Settling
from nextview.rigs.config import Rig
from nextview.rigs.driver import STALE, Command, Driver, RigError
from nextview.rigs.joints import Readings, Servo

LINK_ERROR = -1.0
"""The position that flir_ptu, the driver that takes JointState commands, reports when it cannot read one."""
OVERRUN = 5
"""A joint found more than this many tolerances outside its limits has the wrong limits, and is not moved."""


class JointedDriver(Driver):
    """A driver whose joints are in `readings`."""

    def __init__(self, rig: Rig, centre: Sequence[float] | None = None) -> None:
        super().__init__(rig, centre)
        self.readings = Readings(rig.joints, LINK_ERROR if rig.command == "joint_state" else None)
        self._servo: Servo
        self._driven = False

    def silence(self, now: float) -> RigError | None:
        for joint, time in zip(self.rig.joints, self.readings.times, strict=True):
            if now - time > STALE:
                others = ", ".join(sorted(self.readings.other_names)[:12]) if time == -np.inf else ""
                message = f"no position of joint {joint.name!r} arrives on {self.rig.joint_states_topic}"
                return RigError(message + (f", which names {others}" if others else ""), self.rig.joint_states_topic)
        return None

    def begin(self) -> None:
        for joint, position in zip(self.rig.joints, self.readings.positions, strict=True):
            if joint.limits is None:
                raise RigError(f"neither the rig's file nor robot_description gives limits for joint {joint.name!r}")
            low, high = joint.limits
            if max(low - position, position - high) > OVERRUN * joint.tolerance:
                limits = f"{joint.show(low)} to {joint.show(high)}"
                raise RigError(f"joint {joint.name!r} is at {joint.show(position)}, outside its limits of {limits}")

    def halt(self, now: float) -> Command:
        """Hold the joints where they are or, if that is no longer known, at their last setpoints."""
        if not self._driven:
            return Command()
        fresh = now - self.readings.times <= STALE
        held = np.where(fresh, self.readings.positions, self._servo.setpoints)
        self._servo, self._driven = Servo(self.rig.joints, held), False
        return Command(joints=self._servo.setpoints)

    def _set_out(self, still: Sequence[float] = ()) -> None:
        """Start a move. `still` bounds the wander of whatever else `_settled` is given."""
        self._servo = Servo(self.rig.joints, self.readings.positions)
        self._settling = Settling(self.rig.settle, [*self._servo.tolerances / 2, *still])
        self._progress = Progress(self.rig.timeout)

    def _targets(self, angles: Sequence[float]) -> Array:
        """The positions, within the limits, that come closest to some angles."""
        pairs = zip(self.rig.joints, angles, strict=False)
        return self._servo.clamp(np.array([joint.position(angle) for joint, angle in pairs]))

    def _drive(self, targets: Array, dt: float) -> Array | None:
        """The next setpoints, or None if there is nothing new to send."""
        if not self._driven and self._near(targets):
            return None
        before = self._servo.setpoints
        after = self._servo.step(targets, self.readings.positions, dt)
        repeated, self._driven = self._driven and np.abs(after - before).max() < 1e-9, True
        return None if repeated else after

    def _near(self, targets: Array) -> bool:
        return bool(np.all(np.abs(targets - self.readings.positions) <= self._servo.tolerances))

    def _settled(self, targets: Array, time: float = np.inf, others: Sequence[float] = ()) -> bool:
        """Whether the joints rest at their targets, and `others`, read at `time`, rest too."""
        still = self._settling.update(min(time, self.readings.times.min()), [*self.readings.positions, *others])
        return still and self._near(targets)

    def _watch(self, targets: Array, dt: float) -> None:
        """Raise if the joints are getting nowhere."""
        remaining = np.abs(targets - self.readings.positions) / self._servo.speeds
        if not self._progress.stalled(remaining.max(), dt):
            return
        if self._near(targets):
            raise RigError("the rig reached its target but does not come to rest: damp it, or raise tolerance_deg")
        worst = np.argmax(np.abs(targets - self.readings.positions) / self._servo.tolerances)
        joint = self.rig.joints[worst]
        raise RigError(
            f"joint {joint.name!r} is stuck at {joint.show(self.readings.positions[worst])} on its way to "
            f"{joint.show(targets[worst])}: check that it is free, and that its controller is active and takes "
            f"{self.rig.command} commands for {', '.join(joint.name for joint in self.rig.joints)}"
        )
