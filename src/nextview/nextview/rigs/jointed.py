"""What all rigs with joints share: hearing them, driving them, and judging their arrival."""

from collections.abc import Sequence

import numpy as np

from nextview.geometry import Array
from nextview.rigs.arrival import Progress, Settling
from nextview.rigs.config import Rig
from nextview.rigs.driver import STALE, Command, Driver, RigError
from nextview.rigs.joints import Readings
from nextview.rigs.servo import Segment, Servo

OVERRUN = 5
"""A joint found more than this many tolerances outside its limits has the wrong limits, and is not moved."""


class JointedDriver(Driver):
    """A driver whose joints are in `readings`."""

    def __init__(self, rig: Rig, centre: Sequence[float] | None = None) -> None:
        super().__init__(rig, centre)
        self.readings = Readings(rig.joints)
        self._servo: Servo
        self._driven, self._stepped = False, 0.0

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
        self._driven = False
        return Command(joints=self._servo.hold(now - self.readings.times <= STALE, max(now - self._stepped, 0.0)))

    def _set_out(self, still: Sequence[float] = ()) -> None:
        """Start a move. `still` bounds the wander of whatever else `_settled` is given."""
        self._servo = Servo(self.readings)
        self._settling = Settling(self.rig.settle, [*self._servo.tolerances / 2, *still])
        self._progress = Progress(self.rig.timeout)

    def _targets(self, angles: Sequence[float]) -> Array:
        """The positions, within the limits, that come closest to some angles."""
        pairs = zip(self.rig.joints, angles, strict=False)
        return self._servo.clamp(np.array([joint.position(angle) for joint, angle in pairs]))

    def _drive(self, targets: Array, now: float, dt: float) -> Segment | None:
        """The next setpoints, or None if there is nothing new to send."""
        if not self._driven and self._near(targets):
            return None
        before = self._servo.segment.end
        segment, self._stepped = self._servo.step(targets, dt), now
        repeated, self._driven = self._driven and np.ptp([before, *segment[:2]], axis=0).max() < 1e-9, True
        return None if repeated else segment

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
        names = ", ".join(self.rig.joints[index].name for index in self.rig.controllers[joint.controller])
        raise RigError(
            f"joint {joint.name!r} is stuck at {joint.show(self.readings.positions[worst])} on its way to "
            f"{joint.show(targets[worst])}: check that it is free, and that its controller is active and takes "
            f"{joint.controller.kind} commands for {names}"
        )
