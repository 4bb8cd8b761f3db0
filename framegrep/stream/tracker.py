"""From frames to sightings, reading each piece of text once.

Frames are only buffered as they come. A few times a second comes a look: known lines are followed, the gate says what
else has changed, and only that is searched and read. The buffer then gives the exact frame of each start and end.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property

from framegrep.geometry import Box, Quad
from framegrep.settings import Preset
from framegrep.sighting import Sighting
from framegrep.spot.engine import Matcher, Reading, Spotter
from framegrep.spot.imaging import Image
from framegrep.stream import borders
from framegrep.stream.finder import Finder
from framegrep.stream.gate import Gate
from framegrep.stream.picture import Picture
from framegrep.stream.track import State, Track

BUFFER_SECONDS, BUFFER_BYTES = 1.2, 60 << 20
LEAST_LOOKS_BUFFERED = 2.5  # however large the frames
STILL_PIXELS, MOVING_PIXELS = 1280 * 736, 160 * 320  # the most to search at more than the coarse scale
CLEAR = 0.9  # two readings of this quality that differ are of different text


class Tracker:
    def __init__(self, spotter: Spotter, matcher: Matcher, preset: Preset) -> None:
        self.spotter, self.matcher, self.preset = spotter, matcher, preset
        self.tracks: list[Track] = []
        self.ended: list[Sighting] = []
        self.again: list[Quad] = []  # places to search at the next look
        self.coming: list[Quad] = []  # and at the next look at moving edges
        self.origin, self.looks = 0.0, 0
        self._buffer: deque[Picture] = deque()
        self._looked: Picture | None = None
        self._gate: Gate | None = None

    def feed(self, picture: Picture) -> None:
        buffer = self._buffer
        if buffer and picture.view is not buffer[-1].view:  # the picture has changed its size
            self._close()
        buffer.append(picture)
        while len(buffer) > 2:
            kept = picture.time - buffer[1].time
            crowded = len(buffer) * picture.size > BUFFER_BYTES
            if kept < (
                LEAST_LOOKS_BUFFERED * self.preset.look if crowded else max(BUFFER_SECONDS, 3 * self.preset.look)
            ):
                break
            buffer.popleft()
        if self._looked is None or picture.end - self._looked.time > self.preset.look + 0.001:
            self._look(last=False)

    def finish(self) -> list[Sighting]:
        """All the sightings. One whose track broke comes in pieces, which are stitched when they are stored."""
        self._close()
        ended, self.ended = self.ended, []
        return ended

    def _close(self) -> None:
        if self._buffer:
            self._look(last=True)
            end = self._buffer[-1].end
            self.ended += (track.sighting() for track in self.tracks)
            self.ended = [each.until(end) for each in self.ended]
        self.tracks, self.again, self.coming, self._looked, self._gate = [], [], [], None, None
        self._buffer.clear()

    def _look(self, last: bool) -> None:
        now = self._buffer[-1]
        if self._gate is None:
            self._gate, self.origin = Gate(self.preset, now.luma.shape), now.time
        self.looks += 1
        look = _Look(self, list(self._buffer), last)
        if now is not self._looked:
            look.follow()
        held = now.end - now.time > self.preset.look
        known = [track.quad for track in self.tracks]
        for track in [track for track in self.tracks if track.unfinished]:
            rest, enough = borders.behind(track)
            known.append(rest)
            if enough or last:
                track.unfinished = False
                look.finder.add_around(rest, size=track.quad.thickness)
        areas = self._gate.areas(now.luma, now.time, known, held=held, last=last)
        look.finder.add(areas.sweep, 0)
        look.finder.add(areas.moving, MOVING_PIXELS)
        look.finder.add(areas.still, STILL_PIXELS)
        look.search(areas.fresh)
        self._gate.searched(areas, look.text)
        self._looked = now


class _Look:
    """One look at the newest frame."""

    def __init__(self, tracker: Tracker, pictures: list[Picture], last: bool) -> None:
        self._tracker, self._pictures, self._last = tracker, pictures, last
        self._earlier, self._now = pictures[:-1], pictures[-1]
        self._changed: dict[Track, Reading | None] = {}  # with what their place reads as now
        self._fresh = False
        self.text: list[Quad] = []
        self.finder = Finder(tracker.spotter, tracker.preset, self._now.luma.shape, self._now.view)
        self._waited, tracker.again = tracker.again, []
        if tracker.looks % 2:
            self._waited, tracker.coming = self._waited + tracker.coming, []
        for quad in self._waited:
            self.finder.add_around(quad)

    @cached_property
    def _image(self) -> Image:
        return self._now.colour

    def follow(self) -> None:
        tracker = self._tracker
        for track in list(tracker.tracks):
            state = track.follow(self._pictures)
            if state is State.KEPT:
                continue
            reading = tracker.spotter.describe(self._image, track.quad) if state is State.CHANGED else None
            if reading and (track.piece or self._same(track, reading)):
                track.read_as(self._now, reading)
                continue
            tracker.tracks.remove(track)
            self._changed[track] = reading
            if track.quad_at(self._now.time).box.clip(self._now.view).area and track.end <= self._now.time:
                self.finder.add_around(track.quad_at(self._now.time))

    def search(self, fresh: bool) -> None:
        self._fresh = fresh
        if self.finder:
            for quad in self.finder.find(self._image, self._untracked):
                self._admit(quad)
        # The detector can miss a short line that the reader has no trouble with.
        for track, reading in list(self._changed.items()):
            if reading and track in self._changed and reading.evidence.quality >= CLEAR:
                for quad in self._untracked(reading.quad, reading.quad.thickness):
                    self._admit(quad)
        self._tracker.ended += (track.sighting() for track in self._changed)

    def _same(self, track: Track, reading: Reading) -> bool:
        return self._tracker.matcher.same(track.best.evidence.content, reading.evidence.content)

    def _on_line(self, quad: Quad, reach: float = 0) -> list[tuple[Box, Track]]:
        """The tracks that lie along a line or within some of its heights of its ends, and their fractions of it."""
        margin = reach * quad.height / quad.width
        places = ((quad.fractions(track.quad), track) for track in self._tracker.tracks)
        return [
            (box, track)
            for box, track in places
            if min(box.y1, 1) - max(box.y0, 0) > 0.5 * min(box.height, 1) and box.height < 2 and box.x0 < 1 + margin and box.x1 > -margin
        ]

    def _untracked(self, quad: Quad, slack: float) -> Iterator[Quad]:
        """Nothing if tracks cover the line; the rest of it if it is a ticker; else all of it, since it has grown."""
        line = quad.turn(1) if quad.height > 2 * quad.width else quad
        # A doubtful reading may come from a wrong box, so it does not keep another box from being read.
        known = sorted(
            (
                (box, track)
                for box, track in self._on_line(line)
                if track.piece or track.best.evidence.quality >= CLEAR or track.quad.share_in(quad) > 0.7
            ),
            key=lambda each: each[0],
        )
        if (
            not known
            or (sum(box.clip(Box(0, 0, 1, 1)).area for box, _ in known) < 0.2
            and not any(t.piece for _, t in known))
        ):
            yield quad
            return
        gaps, reached = [], 0.0
        for x0, x1 in [*((box.x0, box.x1) for box, _ in known), (1.0, 1.0)]:
            at_end = reached == 0 or x0 == 1
            if (x0 - reached) * line.width > (0.3 if at_end else 1) * line.height + slack:
                gaps.append(Box(reached, 0, x0, 1))
            reached = max(reached, x1)
        if any(track.piece for _, track in known):
            yield from (line.part(gap) for gap in gaps if gap.width * line.width > line.height)
        elif gaps:
            yield quad

    def _admit(self, quad: Quad) -> None:
        """Read a line that no track covers, and begin to track it."""
        tracker, now = self._tracker, self._now
        track = Track(now, quad, self._earlier)
        waited = self._last or any(quad.overlap(other) > 0.3 for other in self._waited)
        if track.velocity is None and borders.touches(track) and not waited:
            # It may be a ticker, which only a second frame can tell.
            self.text.append(quad)
            tracker.again.append(quad)
            return
        follows_piece = any(other.piece for _, other in self._on_line(quad, reach=2))
        wait, whole, enters = borders.crossing(track, self._earlier, now, follows_piece, self._last)
        reading = None if wait else self._read(quad)
        if wait or reading:
            self.text.append(quad)
        doubtful = reading.evidence.quality < CLEAR if reading else quad.width > 1.5 * quad.height
        # Around a sign there is often smaller or fainter text.
        if (doubtful and not (wait or whole)) or (reading and self._fresh):
            self.finder.look_closer(quad)
        if reading and whole:
            track.piece = True
            trimmed = tracker.matcher.trim(reading.evidence, *whole)
            reading = Reading(reading.quad.part(trimmed[1]), trimmed[0]) if trimmed else None
            track.unfinished = enters
        if enters and not reading and (wait or whole) and not follows_piece:
            tracker.coming.append(quad.shift(tuple(v * 2 * tracker.preset.look for v in track.velocity or (0, 0))))
        if reading and not self._renews(reading):
            track.read_as(now, reading)
            self._begin(track)

    def _read(self, quad: Quad) -> Reading | None:
        """A changed line has been read already, if its box is as it was."""
        for reading in filter(None, self._changed.values()):
            if all(abs(a - b) < 0.2 * quad.thickness for a, b in zip(quad.box, reading.quad.box, strict=True)):
                return reading
        return self._tracker.spotter.describe(self._image, quad)

    def _renews(self, reading: Reading) -> bool:
        """Whether this is a known line after all, perhaps read better or worse than before."""
        tracker = self._tracker
        for track in [*self._changed, *tracker.tracks]:
            quad = track.quad_at(self._now.time)
            if min(quad.share_in(reading.quad), reading.quad.share_in(quad)) < 0.5:
                continue
            present = track not in self._changed
            blurred = not (present or track.jump) and min(track.best.evidence.quality, reading.evidence.quality) < CLEAR
            # Text that left and came back between two looks is two appearances, or else will be stitched.
            if blurred or (self._same(track, reading) and (present or not track.jump)):
                if not present:
                    del self._changed[track]
                    tracker.tracks.append(track)
                track.read_as(self._now, reading)
                return True
        return False

    def _begin(self, track: Track) -> None:
        tracker, quad = self._tracker, track.quad
        inside = [] if track.piece else [other for other in tracker.tracks if other.quad.share_in(quad) > 0.5]
        if any(track.best.evidence.quality < min(other.best.evidence.quality, CLEAR) - 0.15 for other in inside):
            return
        # It began no earlier than the end of what stood in its place.
        oldest = self._pictures[0].time
        before = [each for each in tracker.ended[-200:] if each.end > oldest] + [
            old.sighting() for old in self._changed
        ]
        ends = (old.end for old in before if old.quad_at(old.end).overlap(track.quad_at(old.end)) > 0.5)
        jump = max((old.jump for old in self._changed if old.quad.overlap(quad) > 0.5), default=0)
        floor = max((end for end in ends if end <= self._now.time), default=tracker.origin)
        track.look_back([picture for picture in self._earlier if picture.time >= floor], floor, jump)
        for other in inside:  # the line has grown
            tracker.tracks.remove(other)
            if other.start < track.start:
                tracker.ended.append(other.sighting().until(track.start))
        tracker.tracks.append(track)
