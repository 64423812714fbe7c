"""A track is one thing in the world: weighted particles over (object, pose), and the chance that it is none of them."""

from dataclasses import dataclass

from nextview.geometry import Array


@dataclass(frozen=True, eq=False)
class Track:
    id: int
    objects: Array
    """(particles,): indices into the library. The first is the heaviest particle of the likeliest object."""
    poses: Array
    """(particles, 4, 4): from each object's centred frame to the world."""
    weights: Array
    """(particles,), summing to 1."""
    present: float
    """The probability that something is there now."""
    taught: float
    """The probability that, if so, it is a taught object."""
    covariance: Array
    """(6, 6) of the first pose: a turn about its centre in radians, then a shift in metres, in the world's axes."""
    seen: Array
    """(frames,): the probability that each kept frame shows it."""

    @property
    def any_taught(self) -> float:
        """The probability that it is there, and is one of the taught objects."""
        return self.present * self.taught

    @property
    def probability(self) -> float:
        """That it is there, and is the first particle's object."""
        return float(self.any_taught * self.weights[self.objects == self.objects[0]].sum())
