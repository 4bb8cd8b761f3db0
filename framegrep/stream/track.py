"""One line of text, followed through frames without being read again."""

import itertools
import math
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from framegrep.geometry import UNIT, Box, Point, Quad
from framegrep.sighting import Motion, Sighting, share_in_view
from framegrep.spot.engine import Reading
from framegrep.stream.patch import Patch
from framegrep.stream.picture import Picture

CHANGED = 0.13  # in its worst window; a 3 that becomes an 8 is the least that must count
CHANGED_MOVING = 0.3  # motion blurs and resamples
ABSENT = 0.25  # of its edges left
INKED = 0.1  # of as many edges
FOUND = 0.55  # the least fit that is still the same line
ALIKE = 0.3  # the least fit at which it is worth reading the same place again
CLEAR = 0.9  # two readings of this quality that differ are of different text
CLEARER = 0.01  # by less, readings are equally good, and the first is kept
FASTEST = 1.0  # picture widths a second
LONGEST_EXIT = 1.5  # seconds that a line is given to leave the view, once too little of it is left to follow
STILL = (0.0, 0.0)

_numbers = itertools.count()


class State(Enum):
    KEPT = "it looks as it did"
    CHANGED = "something like it is there, which must be read"
    GONE = "it has left"


class Step(NamedTuple):
    """Where the line was in one frame, as an offset from its patch, and its speed in pixels a second."""

    picture: Picture
    offset: Point
    velocity: Point | None  # None until it has been seen in two frames

    def guess(self, time: float) -> Point:
        (x, y), (vx, vy), elapsed = self.offset, self.velocity or STILL, time - self.picture.time
        return x + vx * elapsed, y + vy * elapsed


class Track:
    def __init__(self, picture: Picture, quad: Quad, earlier: Sequence[Picture]) -> None:
        """`earlier` are the frames before this one, oldest first. The track is followed before it is read."""
        self.number, self.view = next(_numbers), picture.view
        self.piece = False  # of a line that is longer than the view
        self.unfinished = False  # whether that line goes on after this piece, unread so far
        self.retries = 0
        self.quality = 0.0  # of its latest reading
        self.proven: set[str] = set()  # for the scout; it passes to a line that takes its very place
        self.start, self.end = picture.time, picture.end
        self.jump = 0.0  # how much it last changed between two frames; 0 if it faded or blurred
        self._best: Sighting | None = None
        self._first_centre = self._last_centre = quad.centre
        self._patch, self._step, self._anchored = Patch(picture.luma, quad), Step(picture, STILL, None), picture.time
        self._moved = False
        self._noise: float | np.ndarray = 0.0
        if earlier:
            step, _ = self._walk(self._step, earlier[-1:])
            if step.picture is not picture:
                # One frame gives the speed too roughly, and takes a slow line for a still one.
                far, _ = self._walk(step, earlier[-4:-1][::-1])
                # Words that a line shares with the one that it replaces may jump once, which is no motion.
                moves = sorted((math.hypot(*step.offset), math.dist(step.offset, far.offset)))
                jumped = far is not step and moves[0] < 0.2 and moves[1] > 2
                self._step = Step(picture, STILL, STILL if jumped else self._velocity(self._step, far))

    @property
    def quad(self) -> Quad:
        return self._patch.quad.shift(self._step.offset)

    @property
    def picture(self) -> Picture:
        """The last that it was seen in."""
        return self._step.picture

    @property
    def velocity(self) -> Point | None:
        return self._step.velocity

    @property
    def moving(self) -> bool:
        return self.velocity not in (None, STILL)

    @property
    def best(self) -> Sighting:
        assert self._best, "the track has not been read"
        return self._best

    @property
    def clear(self) -> bool:
        return self.best.evidence.quality >= CLEAR

    def quad_at(self, time: float) -> Quad:
        return self._patch.quad.shift(self._step.guess(time))

    def was_in(self, picture: Picture, part: Box) -> bool:
        """Whether that part of it was where its present speed would put it."""
        return self._patch.locate(picture.luma, self._step.guess(picture.time), self.quad.height / 2, part)[1] >= FOUND

    def is_covered(self, picture: Picture) -> bool:
        """Whether something as sharp as text has taken its place."""
        return self._patch.ink(picture.luma, self._step.offset) > INKED

    def consider(self, picture: Picture, reading: Reading) -> None:
        """Of all the readings of this text, the clearest is kept."""
        if self._best is None or reading.evidence.quality > self._best.evidence.quality + CLEARER:
            self._best = Sighting(0, 0, picture.time, reading.quad, reading.evidence)

    def read_as(self, picture: Picture, reading: Reading) -> None:
        """Take a reading of this text, and from now on follow it as it looks there."""
        if self._best is None:
            self._first_centre = reading.quad.centre
        self.consider(picture, reading)
        self.quality = reading.evidence.quality
        if reading.quad != self._patch.quad or picture.time != self._anchored:
            if reading.quad != self.quad:
                self._noise = float(np.max(self._noise))  # its windows are no longer the same
            self._patch, self._anchored = Patch(picture.luma, reading.quad), picture.time
            self._step = Step(picture, STILL, self.velocity)
        self._moved |= self.moving
        self.end, self._last_centre = picture.end, reading.quad.centre

    def look_back(self, earlier: Sequence[Picture], origin: float, jump: float) -> None:
        """Find the first frame with this line among `earlier`. Nothing began before `origin`.

        If it replaces a line, `jump` is how much that one changed: much less is only the background.
        """
        if not earlier or self.velocity is None:
            return
        if not self.moving:
            self.start = self._boundary([self._step.picture, *reversed(earlier)], self._step, max(CHANGED, 0.7 * jump))[
                0
            ].time
            return
        step, hidden = self._walk(self._step, earlier[::-1], stride=4)
        self.start = step.picture.time
        coming_in = step.picture is earlier[0] and (self.piece or self._patch.visible(step.offset, self.view) != UNIT)
        if hidden or coming_in:
            # A ticker's piece began to come in before the oldest frame that is kept.
            longest = math.inf if self.piece else LONGEST_EXIT
            self.start = max(self.start - self._time_to_leave(step, -min(longest, self.start - origin + 1)), origin)
        self._first_centre = self._patch.quad.shift(step.guess(self.start)).centre

    def follow(self, pictures: Sequence[Picture]) -> State:
        """Follow it to the last of the buffered frames. Unless it is kept, `end` is when it changed or left."""
        last, now = self._step, pictures[-1]
        limit = np.maximum(CHANGED_MOVING if self.moving else CHANGED, 1.25 * self._noise)
        self._noise = self._noise * (0.97 if self.moving else 0.8)
        if not self.moving and (self._patch.compare(now.luma, last.offset).change <= limit).all():
            return self._keep(Step(now, last.offset, STILL))
        since = [picture for picture in pictures if picture.time > last.picture.time]
        step, hidden = self._walk(last, since, stride=len(since) if self.moving else 1)
        step = step._replace(velocity=self._velocity(last, step) if step.picture is not last.picture else last.velocity)
        if step.picture is now:
            change = self._patch.compare(now.luma, step.offset).change
            if self._patch.visible(step.offset, self.view) != UNIT and step.velocity != STILL:
                return self._keep(step)
            if (change <= limit).all():
                return self._keep(step)
            self._noise = np.maximum(self._noise, change)  # matters only if it proves to be a false alarm
        elif self.moving or (step.velocity not in (None, STILL) and math.dist(step.offset, last.offset) > 3):
            self.end = step.picture.end + (self._time_to_leave(step, LONGEST_EXIT) if hidden else 0)
            self._last_centre = self._patch.quad.shift(step.guess(self.end)).centre
            self._step, self.jump = step, 0
            return State.GONE
        # A still line may have changed before the last look, while the noise in that place hid it.
        first = last.picture.time if self.moving else self._anchored
        frames = [picture for picture in pictures if picture.time >= first]
        shown, self.jump = self._boundary(frames, last._replace(velocity=step.velocity) if self.moving else last, 0)
        self.end = shown.end
        if step.picture is now:
            self._step = step
            return State.CHANGED
        self._step = Step(now, last.offset, last.velocity)
        return State.CHANGED if self._patch.locate(now.luma, last.offset, 0, UNIT)[1] >= ALIKE else State.GONE

    def _keep(self, step: Step) -> State:
        self._step, self.end = step, step.picture.end
        self._moved |= self.moving
        self._last_centre = self._patch.quad.shift(step.guess(self.end)).centre
        return State.KEPT

    def sighting(self) -> Sighting:
        best = self.best
        x, y = best.quad.centre
        before, after = ((cx - x, cy - y) for cx, cy in (self._first_centre, self._last_centre))
        moved = (self._moved or self.moving) and max(
            math.hypot(*before), math.hypot(*after)
        ) > 0.25 * best.quad.thickness
        motion = Motion(before, after, self.view) if moved else None
        return best._replace(start=self.start, end=max(self.end, math.nextafter(best.time, math.inf)), motion=motion)

    def _velocity(self, a: Step, b: Step) -> Point:
        if math.dist(a.offset, b.offset) < max(0.4, self._patch.quad.thickness / 80):  # as finely as it is located
            return STILL
        elapsed = b.picture.time - a.picture.time
        return (b.offset[0] - a.offset[0]) / elapsed, (b.offset[1] - a.offset[1]) / elapsed

    def _walk(self, step: Step, pictures: Sequence[Picture], stride: int = 1) -> tuple[Step, bool]:
        """Follow it through frames in either direction, skipping some while it is easy to find.

        Returns the last step, and whether it stopped because the line passed out of view.
        """
        done, wide = 0, step.velocity is None
        while done < len(pictures):
            stride = min(stride, len(pictures) - done)
            picture = pictures[done + stride - 1]
            guess, elapsed = step.guess(picture.time), abs(picture.time - step.picture.time)
            part = self._patch.visible(guess, self.view)
            if wide:
                reach = FASTEST * picture.view.width * min(elapsed, 0.1)
            else:
                reach = 3 + 0.15 * self._patch.quad.thickness + 0.15 * math.dist(guess, step.offset)
            offset, fit = self._patch.locate(picture.luma, guess, reach, part) if part else (guess, 0.0)
            if fit >= FOUND:
                found = Step(picture, offset, None)
                step, done, stride = found._replace(velocity=self._velocity(step, found)), done + stride, 2 * stride
                wide = False
            elif stride > 1:
                stride //= 2
            elif part and not wide:
                wide = True
            else:
                return step, part is None
        return step, False

    def _time_to_leave(self, step: Step, most: float) -> float:
        """Until its last pixel is out of view at its present speed, but `most` seconds at most; back if negative."""
        vx, vy = step.velocity or STILL
        return abs(most) * share_in_view(self._patch.quad.shift(step.offset).box, (vx * most, vy * most), self.view)

    def _boundary(self, pictures: Sequence[Picture], step: Step, least: float) -> tuple[Picture, float]:
        """The last of these frames that still shows the line, and the jump after it: 0 for a fade, or for no change.

        A moving background also changes the patch, but little by little: the text's own change is the large jump.
        """
        seen = []
        for picture in pictures:
            seen.append(self._patch.compare(picture.luma, step.guess(picture.time)))
            if absent := seen[-1].left < ABSENT:
                break
        if len(seen) < 2:
            return pictures[0], 0
        # Where the whole line went, all of it tells when. Else only the characters that ended up different do.
        telling = seen[-1].change >= 0.6 * seen[-1].change.max()
        series = np.array([[1 - left] if absent else change[telling] for change, left in seen])
        jumps = np.diff(series, axis=0).max(axis=1)
        if jumps.max() >= max(0.4 * series[-1].max(), 0 if absent else least):
            return pictures[int(np.argmax(jumps >= 0.7 * jumps.max()))], float(jumps.max())
        return pictures[len(seen) - 1 - (absent or not least)], 0
