"""The plain values that every package shares."""

from typing import Any, NamedTuple

from framegrep.geometry import Box, Point, Quad


class Evidence(NamedTuple):
    """What an engine made of a region. Only that engine's matcher looks into the bytes."""

    content: bytes  # all that a score depends on; equal contents are filed once
    layout: bytes  # where the parts of the content lie in the region
    quality: float  # 0 to 1: of two descriptions of one thing, the better is kept


class Motion(NamedTuple):
    """Where moving text was at its start and at its end, as offsets from where it was read."""

    before: Point
    after: Point
    view: Box  # outside this it is hidden


class Sighting(NamedTuple):
    """One piece of text, for as long as it stays on screen."""

    start: float
    end: float
    time: float
    quad: Quad
    evidence: Evidence
    motion: Motion | None = None

    def offset(self, time: float) -> Point:
        """How far it is from `quad` at that time, taking its speed as even before `self.time`, and after."""
        if self.motion is None:
            return 0.0, 0.0
        (x, y), edge = (self.motion.before, self.start) if time < self.time else (self.motion.after, self.end)
        share = (time - self.time) / (edge - self.time) if edge != self.time else 0.0
        return x * share, y * share

    def quad_at(self, time: float) -> Quad:
        return self.quad.shift(self.offset(time)) if self.motion else self.quad

    def until(self, end: float) -> Sighting:
        """Ended by that time at the latest."""
        if self.end <= end:
            return self
        motion = self.motion and self.motion._replace(after=self.offset(end))
        if self.time < end:
            return self._replace(end=end, motion=motion)
        return self._replace(end=end, time=self.start, quad=self.quad_at(self.start), motion=None)

    def part(self, fractions: Box) -> Sighting:
        """Some of its words. In moving text they enter and leave the view at their own times."""
        quad = self.quad.part(fractions)
        if self.motion is None:
            return self._replace(quad=quad)
        before, after, view = self.motion
        early, late = share_in_view(quad.box, before, view), share_in_view(quad.box, after, view)
        return self._replace(
            start=self.time + (self.start - self.time) * early,
            end=self.time + (self.end - self.time) * late,
            quad=quad,
            motion=Motion((before[0] * early, before[1] * early), (after[0] * late, after[1] * late), view),
        )

    def meets(self, other: Sighting, gap: float) -> bool:
        """Whether the two are in one place at one time, or would be but for a gap of that many seconds."""
        start, end = max(self.start, other.start), min(self.end, other.end)
        if start - end > gap:
            return False
        middle = (start + end) / 2
        return self.quad_at(middle).overlap(other.quad_at(middle)) > 0.4


def share_in_view(box: Box, move: Point, view: Box) -> float:
    """How much of a move the box can make, at most all, before its last pixel has left the view."""
    room_x = view.x1 - box.x0 if move[0] > 0 else view.x0 - box.x1
    room_y = view.y1 - box.y0 if move[1] > 0 else view.y0 - box.y1
    return max(0.0, min([1.0, *(room / step for room, step in ((room_x, move[0]), (room_y, move[1])) if step)]))


class Hit(NamedTuple):
    """One appearance of a query. Times are in seconds, places in pixels of the picture as displayed."""

    query: str
    source: str
    sighting: str
    start: float
    end: float | None  # None in an alert about words that are still on screen
    time: float
    score: float
    text: str | None
    box: Box
    quad: Quad
    date: str | None = None  # of `start`, if the file states when it was recorded
    timecode: str | None = None  # likewise

    def as_dict(self) -> dict[str, Any]:
        return _stated(self._asdict())


class Line(NamedTuple):
    """A stored sighting as users see it: a hit without a query."""

    source: str
    sighting: str
    start: float
    end: float
    time: float
    text: str | None
    box: Box
    quad: Quad
    date: str | None = None  # of `start`, if the file states when it was recorded
    timecode: str | None = None  # likewise

    def as_dict(self) -> dict[str, Any]:
        return _stated(self._asdict())


class Unread(NamedTuple):
    """A period in which a live source was not read, so that words may have been missed."""

    source: str
    start: float
    end: float
    cause: str


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value or name not in ("date", "timecode")}
