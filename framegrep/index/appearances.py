"""From matches in sightings to appearances. Words stay one appearance while the line around them changes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from framegrep.geometry import Quad
from framegrep.sighting import Motion, Sighting

# Fast-changing lines are read only at each look, and moving ones are lost and found, so short gaps are closed.
STILL_BLINK, MOVING_BLINK = 0.3, 1.0


class Find(NamedTuple):
    """One match in one sighting, or in adjacent ones."""

    score: float
    keys: tuple[bytes, ...]  # of those sightings
    contents: tuple[bytes, ...]
    words: Sighting  # the matched words alone
    variant: str

    def meets(self, other: Find) -> bool:
        gap = MOVING_BLINK if self.words.motion or other.words.motion else STILL_BLINK
        return self.variant == other.variant and self.words.meets(other.words, gap)


class Appearance(NamedTuple):
    start: float
    end: float
    best: Find

    @classmethod
    def of(cls, group: Sequence[Find]) -> Appearance:
        best = max(group, key=lambda each: (each.score, each.words.evidence.quality))
        return cls(min(each.words.start for each in group), max(each.words.end for each in group), best)


def together(parts: Sequence[Sighting]) -> Sighting | None:
    """Words from adjacent lines as one sighting, or None if they are never all on screen at once."""
    first = parts[0]
    if len(parts) == 1:
        return first
    start, end = max(part.start for part in parts), min(part.end for part in parts)
    if start > end or (start == end and first.start != first.end):
        return None
    # Each part was read at its own time. The latest of those is when a scrolling phrase has come in whole.
    time = max((part.time for part in parts if start <= part.time < end), default=start)
    base = first.quad_at(time)
    quad: Quad = base.part(base.fractions(corner for part in parts for corner in part.quad_at(time)))
    if not (first.motion and all(part.motion for part in parts)):
        return first._replace(start=start, end=end, time=time, quad=quad, motion=None)
    # Like a word, a moving phrase is on screen from its first pixel to its last.
    start, end = min(part.start for part in parts), max(part.end for part in parts)
    (x, y), (x0, y0), (x1, y1) = first.offset(time), first.offset(start), first.offset(end)
    motion = Motion((x0 - x, y0 - y), (x1 - x, y1 - y), first.motion.view)
    return first._replace(start=start, end=end, time=time, quad=quad, motion=motion)


def appearances(finds: Iterable[Find]) -> Iterator[Appearance]:
    return map(Appearance.of, grouped(finds))


def grouped(finds: Iterable[Find]) -> list[list[Find]]:
    """The finds of one source that touch in time and place."""
    groups: list[list[Find]] = []
    recent: list[tuple[Find, list[Find]]] = []
    for find in sorted(finds, key=lambda each: (each.words.start, each.keys[0])):
        recent = [(other, group) for other, group in recent if other.words.end >= find.words.start - MOVING_BLINK]
        group = next((group for other, group in reversed(recent) if find.meets(other)), None)
        if group is None:
            groups.append(group := [])
        group.append(find)
        recent.append((find, group))
    return groups
