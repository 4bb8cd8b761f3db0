"""One look at the newest frame: follow what is known, search what has changed, and read what is new."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from framegrep.geometry import Box, Quad
from framegrep.settings import Preset
from framegrep.sighting import Sighting
from framegrep.spot.engine import Matcher, Reading, Spotter
from framegrep.spot.imaging import Image
from framegrep.stream import borders, coverage
from framegrep.stream.areas import OTHER_CUTS
from framegrep.stream.finder import Finder
from framegrep.stream.gate import Gate
from framegrep.stream.picture import Picture
from framegrep.stream.track import CLEAR, State, Track

STILL_PIXELS, MOVING_PIXELS = 1280 * 736, 160 * 320  # the most to search at more than the coarse scale
RETRY_SECONDS = 0.6
ROOMY = 100  # pixels; the box of a taller line has room for other text
RECENT = 200  # of the ended sightings, those that a new line may have replaced


@dataclass
class Scene:
    """What one look leaves for the next."""

    spotter: Spotter
    matcher: Matcher
    preset: Preset
    gate: Gate
    origin: float  # the time of the first frame
    looked: float = -math.inf  # and of the last one looked at
    tracks: list[Track] = field(default_factory=list)
    lost_pieces: list[Track] = field(default_factory=list)  # of tickers; the latest few
    ended: dict[int, Sighting] = field(default_factory=dict)  # by track
    postponed: list[tuple[float, Quad]] = field(default_factory=list)  # places to search, each from a time on


class Look:
    def __init__(self, scene: Scene, pictures: list[Picture], last: bool) -> None:
        self._scene, self._pictures, self._last = scene, pictures, last
        self._earlier, self._now = pictures[:-1], pictures[-1]
        self._finder = Finder(scene.spotter, scene.preset, self._now.luma.shape, self._now.view)
        self._changed: dict[Track, Reading | None] = {}  # with what their place reads as now
        self._replaced: set[Track] = set()  # those of them whose place surely holds other text, not read yet
        self._text: list[Quad] = []  # found in this look, read or not
        self._due = [quad for time, quad in scene.postponed if last or time <= self._now.time]
        self._held = self._now.end - self._now.time > scene.preset.look  # so this may be the only frame with the text
        self._fresh = False
        self._new_edges: list[Box] = []

    @cached_property
    def _image(self) -> Image:
        return self._now.colour

    def run(self) -> None:
        scene, now, finder = self._scene, self._now, self._finder
        if now.time > scene.looked:
            self._follow()
        scene.looked, scene.postponed = now.time, [each for each in scene.postponed if each[1] not in self._due]
        for quad in self._due:
            finder.add_around(quad)
        areas = scene.gate.areas(now.luma, now.time, list(self._known()), held=self._held, last=self._last)
        self._fresh, self._new_edges = areas.fresh, [] if areas.fresh else areas.still + areas.moving
        finder.add(areas.sweep, 0, scout=not areas.fresh)
        finder.add(areas.moving, MOVING_PIXELS)
        finder.add(areas.still, STILL_PIXELS)
        for quad in finder.scout(self._image, self._untracked) if finder else ():
            self._admit(quad)
        if scene.spotter.scout:  # it may not know the script
            ends = [box for box in self._new_edges if coverage.adjoins(box, scene.tracks)]
            unseen = [box for box in ends if not any(box.clip(quad.box).area for quad in finder.scouted)]
            for box in unseen + (scene.gate.bold_outside(finder.scouted + self._text) if areas.bold else []):
                finder.add([box], math.inf, scout=False)
        for quad in finder.find(self._image, self._untracked) if finder else ():
            self._admit(quad)
        # The detector can miss a thin letter added to a line.
        for track in list(scene.tracks) if areas.bold and not areas.fresh else ():
            if track.start < now.time - 2 * scene.preset.look and (longer := coverage.lengthened(track, areas.bold)):
                reading = scene.spotter.describe(self._image, longer)
                if reading and reading.evidence.quality >= CLEAR and not self._same(track, reading):
                    self._admit(longer, reading)
        # The detector can miss a short line that the reader has no trouble with.
        for track, reading in list(self._changed.items()):
            legible = track in self._replaced or (reading and reading.evidence.quality >= CLEAR)
            if legible and track in self._changed:
                place = reading.quad if reading else track.quad
                for quad in self._untracked(place, place.thickness):
                    self._admit(quad)
        scene.ended |= {track.number: track.sighting() for track in self._changed}
        scene.gate.searched(areas, self._text)

    def _follow(self) -> None:
        scene, now, retyped = self._scene, self._now, []
        for track in list(scene.tracks):
            state = track.follow(self._pictures)
            if state is State.KEPT:
                self._retry(track)
                continue
            if state is State.CHANGED and track.piece:  # a ticker's words do not change, but what is behind them does
                track.read_as(now, Reading(track.quad, track.best.evidence))
                continue
            reading, fits = self._reread(track) if state is State.CHANGED else (None, False)
            if reading and self._same(track, reading):
                if track.clear and reading.evidence.quality < CLEAR and track.retries < len(OTHER_CUTS):
                    track.retries += 1
                    self._finder.add_around(track.quad)  # more of it may have come out, across the end of its box
                track.read_as(now, reading)
                continue
            scene.tracks.remove(track)
            scene.gate.forget(track.quad)
            self._changed[track] = reading
            if track.piece:
                scene.lost_pieces = [*scene.lost_pieces[-3:], track]
            if reading and fits:
                retyped.append(reading)
            elif track.end <= now.time:  # else it is leaving the view
                likely = bool(reading) or track.moving or track.is_covered(now)
                self._finder.add_around(track.quad_at(now.time), likely=likely)
        for reading in retyped:
            self._admit(reading.quad, reading)

    def _reread(self, track: Track) -> tuple[Reading | None, bool]:
        """And whether the reading surely fits its box. Other words are not read there, since they hardly will."""
        spotter, scout = self._scene.spotter, self._scene.spotter.scout
        seen = scout.recognise(self._image, track.quad, track.best.evidence, track.proven) if scout else False
        if seen is True:
            self._replaced.add(track)
            return None, False
        return (Reading(track.quad, seen), True) if seen else (spotter.describe(self._image, track.quad), False)

    def _retry(self, track: Track) -> None:
        """A doubtful line gets a few more reads, in later frames and in boxes cut a little differently."""
        quad, due = track.quad, self._now.time - track.start >= RETRY_SECONDS * (track.retries + 1)
        if track.clear or track.retries == len(OTHER_CUTS) or not due or quad.width < 2 * quad.height:
            return
        if not (track.piece or borders.touches(track)):
            if reading := self._scene.spotter.describe(self._image, quad.part(OTHER_CUTS[track.retries])):
                track.consider(self._now, reading._replace(quad=quad))
            track.retries += 1

    def _known(self) -> Iterator[Quad]:
        """What the gate need not look at. Tickers see to their own next words, once there are enough of them."""
        for track in self._scene.tracks:
            if track.quad.thickness < max(ROOMY, self._now.view.height / 6):
                yield track.quad
            if track.unfinished:
                rest, enough = borders.behind(track)
                yield rest
                if enough or self._last:
                    track.unfinished = False
                    self._finder.add_around(rest, size=track.quad.thickness)

    def _untracked(self, quad: Quad, slack: float) -> Iterator[Quad]:
        waiting = [borders.behind(track)[0] for track in self._scene.tracks if track.unfinished]
        parts = coverage.untracked(quad, self._scene.tracks, slack, self._new_edges)
        return (part for part in parts if not any(part.share_in(rest) > 0.5 for rest in waiting))

    def _same(self, track: Track, reading: Reading) -> bool:
        return self._scene.matcher.same(track.best.evidence.content, reading.evidence.content)

    def _postpone(self, track: Track, looks: int) -> None:
        delay = (looks - 0.5) * self._scene.preset.look
        self._scene.postponed.append((self._now.time + delay, track.quad_at(self._now.time + delay)))

    def _admit(self, quad: Quad, read: Reading | None = None) -> None:
        """Read a line that no track covers, unless it is `read` already, and begin to track it."""
        scene, now = self._scene, self._now
        for lost in scene.lost_pieces:
            if now.time - lost.end < 1 and quad.width < lost.quad.width and quad.share_in(lost.quad_at(now.time)) > 0.4:
                return  # the stump of words that are passing behind something
        track = Track(now, quad, self._earlier)
        waited = self._last or self._held or any(quad.overlap(other) > 0.3 for other in self._due)
        if track.velocity is None and borders.touches(track) and not waited:
            self._text.append(quad)
            self._postpone(track, 1)  # it may be a ticker, which only a second frame can tell
            return
        follows_piece = any(other.piece for _, other in coverage.along(quad, scene.tracks, reach=2))
        wait, whole, enters = borders.crossing(track, self._earlier, follows_piece, self._last)
        reading = None if wait else read or self._read(quad)
        if wait or reading:
            self._text.append(quad)
        doubtful = reading.evidence.quality < CLEAR if reading else quad.width > 1.5 * quad.height
        # Around a sign there is often smaller or fainter text.
        sign = reading and self._fresh and track.moving and quad.width > 1.5 * quad.height
        if (doubtful and not (wait or whole)) or sign:
            self._finder.look_closer(quad)
        if reading and whole:
            trimmed = scene.matcher.trim(reading.evidence, *whole)
            reading = Reading(reading.quad.part(trimmed[1]), trimmed[0]) if trimmed else None
            track.piece, track.unfinished = True, enters
        if enters and not reading and (wait or track.piece):
            self._postpone(track, 2)
        if reading and not self._renews(reading):
            track.read_as(now, reading)
            self._begin(track)

    def _read(self, quad: Quad) -> Reading | None:
        """A changed line has been read already, if its box is as it was."""
        for reading in filter(None, self._changed.values()):
            if all(abs(a - b) < 0.15 * quad.thickness for a, b in zip(quad.box, reading.quad.box, strict=True)):
                return reading
        return self._scene.spotter.describe(self._image, quad)

    def _renews(self, reading: Reading) -> bool:
        """Whether this is a known line after all, perhaps read better or worse than before."""
        for track in [*self._changed, *self._scene.tracks]:
            quad, present = track.quad_at(self._now.time), track not in self._changed
            # Text that jumped is new; if it reads the same and never left, it will be stitched.
            if (track.jump and not present) or quad.likeness(reading.quad) < 0.5:
                continue
            blurred = not (present or track.piece) and not (track.clear and reading.evidence.quality >= CLEAR)
            if blurred or self._same(track, reading):
                if not present:
                    del self._changed[track]
                    self._scene.tracks.append(track)
                track.read_as(self._now, reading)
                return True
        return False

    def _begin(self, track: Track) -> None:
        scene, quad = self._scene, track.quad
        inside = [] if track.piece else [other for other in scene.tracks if other.quad.share_in(quad) > 0.5]
        # If a line has become doubtful as more of it came out, the whole need not beat what the part once was.
        rivals = (o.quality if quad.width > o.quad.width + quad.height else o.best.evidence.quality for o in inside)
        if any(track.quality < min(quality, CLEAR) - 0.15 for quality in rivals):
            return
        # It began no earlier than the end of what stood in its place.
        before = [*islice(reversed(scene.ended.values()), RECENT), *(old.sighting() for old in self._changed)]
        before = [old for old in before if self._pictures[0].time < old.end <= self._now.time]
        ends = (old.end for old in before if old.quad_at(old.end).overlap(track.quad_at(old.end)) > 0.5)
        floor = max(ends, default=scene.origin)
        jump = max((old.jump for old in self._changed if old.quad.overlap(quad) > 0.5), default=0)
        track.proven = next((old.proven for old in self._changed if old.quad == quad), track.proven)
        track.look_back([picture for picture in self._earlier if picture.time >= floor], floor, jump)
        for other in inside:  # the line has grown
            scene.tracks.remove(other)
            if other.start < track.start:
                scene.ended[other.number] = other.sighting().until(track.start)
        scene.tracks.append(track)
