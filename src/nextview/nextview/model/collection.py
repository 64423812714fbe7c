"""A model's 3-D objects: the keyframes that were taught, with what is derived from them once that is at hand."""

from collections.abc import Collection
from dataclasses import dataclass, field

from nextview.model.objects import Appearance
from nextview.model.packing import Geometry, Keyframes


@dataclass(frozen=True, eq=False)
class Objects:
    keyframes: Keyframes = field(default_factory=dict)
    geometry: Geometry | None = None
    known: dict[str, Appearance] = field(default_factory=dict)
    """Appearances that outlived a change."""

    def changed(self, added: Keyframes, removed: Collection[str] = ()) -> "Objects":
        """An added object takes the place of one of its name. The others keep their appearances."""
        if not added and self.keyframes.keys().isdisjoint(removed):
            return self
        kept = {name: own for name, own in self.keyframes.items() if name not in added and name not in removed}
        known = self.geometry.appearances if self.geometry else self.known
        return Objects(dict(sorted((kept | added).items())), None, {name: known[name] for name in kept.keys() & known})

    def holds_all_of(self, other: "Objects") -> bool:
        def pictures(objects: Objects) -> set[tuple[str, bytes, bytes, bytes]]:
            frames = ((name, frame) for name, own in objects.keyframes.items() for frame in own)
            return {(name, frame.pose.tobytes(), frame.image_jpeg, frame.depth_png) for name, frame in frames}

        return pictures(other) <= pictures(self)
