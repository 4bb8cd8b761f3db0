"""Running the detector on parts of a picture, each at a scale that suits its text."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from framegrep.geometry import Box, Quad
from framegrep.settings import Preset
from framegrep.spot.engine import Spotter
from framegrep.spot.imaging import Image
from framegrep.stream.areas import FEW_SHAPES, Detect, around_cut, filled_out, merged, propose

# Line heights, in pixels as the detector sees them.
WELL_SEEN = 14  # a smaller line has a poor box, and is searched for again at the next scale
LARGE = 150  # a larger one falls apart into letters
HUGE = 20  # the smallest scale is only for lines that fill the frame

TINY_SIDE = 160  # the long side of the picture at that scale
SMALLEST = 10  # pixels of the picture: nothing shorter can be read
CALL_PIXELS, SCOUT_CALL_PIXELS = 8000, 45000  # a call costs as much as this many more pixels would
MOST_GROWTHS = 3

Areas = list[list[Box]]  # for each scale
Untracked = Callable[[Quad, float], Iterable[Quad]]
"""The parts of a line that are new, allowing its ends to be that many pixels out."""


class Finder:
    """Collects the areas to search in one picture, then searches them from the smallest scale to the largest.

    If the engine has a scout, that searches first, and the spotter only where the scout is not sure of what it saw.
    """

    def __init__(self, spotter: Spotter, preset: Preset, shape: tuple[int, ...], view: Box) -> None:
        self._spotter, self._view = spotter, view
        side = max(shape)
        coarse, self._native = min(preset.coarse / side, 1.0), min(preset.fine / side, 1.0)
        doubled = (scale for scale in (2 * coarse, 4 * coarse) if scale < 0.8 * self._native)
        tiny, enlarged = TINY_SIDE / max(side, 4 * TINY_SIDE), min(preset.fine / side, 2.0)
        self._scales, self._level = sorted({tiny, coarse, *doubled, self._native, enlarged}), 0
        self._areas: Areas = [[] for _ in self._scales]
        self._unscouted: Areas = [[] for _ in self._scales] if spotter.scout else self._areas
        self._expected: list[tuple[Quad, float | None]] = []
        self.scouted: list[Quad] = []  # every line that the scout has seen

    def add(self, boxes: list[Box], budget: float, scout: bool = True) -> None:
        """At the largest scale where they come to no more pixels than the budget, and at least the coarse one."""
        area = sum(box.area for box in boxes)
        fitting = (i for i, scale in enumerate(self._scales) if scale <= self._native and area * scale**2 <= budget)
        level = max(1, max(fitting, default=1))
        areas = self._unscouted if scout else self._areas
        areas[level] += boxes
        # Tall areas may hold letters too large for that scale.
        areas[1] += (box for box in boxes if level > 1 and box.height * self._scales[level] > LARGE)
        if any(min(box.width, box.height) > self._view.height / 3 for box in boxes):
            areas[0] = [self._view]

    def add_around(self, quad: Quad, size: float | None = None, *, likely: bool = True) -> None:
        """Search where a line is expected. `size` is its height, if the quad does not show that.

        Unless it is `likely` to be there, the scout is believed if it sees nothing.
        """
        self._around(self._unscouted, quad, 1, size)
        self._expected += [(quad, size)] * likely

    def _around(self, areas: Areas, quad: Quad, least: int, size: float | None = None) -> None:
        size = size or quad.thickness
        seen = (i for i, scale in enumerate(self._scales) if i >= least and size * scale >= 1.3 * WELL_SEEN)
        level = next(seen, len(self._scales) - 1)
        margin = 6 / self._scales[level]
        areas[level].append(quad.box.grow(size + margin, size / 2 + margin))
        if size * self._scales[0] >= HUGE:
            areas[0] = [self._view]

    def look_closer(self, quad: Quad) -> None:
        """Search again at a larger scale than the one that gave this line, unless that would show no more."""
        finer, size = self._scales[self._level + 1 :], quad.thickness
        if finer and (finer[0] <= self._native or size < 2.5 * WELL_SEEN) and size * finer[0] < LARGE:
            self._around(self._areas, quad, self._level + 1)

    def __bool__(self) -> bool:
        return any(self._areas) or any(self._unscouted)

    def scout(self, image: Image, untracked: Untracked) -> Iterator[Quad]:
        """The lines that the scout vouches for. The others that it sees are left for `find`."""
        if not (scout := self._spotter.scout):
            return
        doubted = []
        for level, scale in enumerate(self._scales):
            boxes = self._unscouted[level]
            for box in merged(boxes, self._view, scale, SCOUT_CALL_PIXELS):
                for quad in self._whole_lines(scout.propose, image, box, scale, untracked):
                    if _is_speck(quad, scale) or not any(quad.box.clip(other).area for other in boxes):
                        continue
                    self.scouted.append(quad)
                    if quad.thickness * scale >= WELL_SEEN and scout.vouches(image, quad):
                        self._level = 0
                        yield quad
                    elif quad.thickness * scale < WELL_SEEN and level + 1 < len(self._scales):
                        self._around(self._unscouted, quad, level + 1)
                        doubted.append(quad)
                    else:
                        doubted.append(quad)
        for quad in (part for each in doubted for part in untracked(each, each.thickness / 2)):
            self._around(self._areas, quad, 1, max(quad.thickness, 1.3 * WELL_SEEN / self._native))
        for quad, size in self._expected:
            if not any(quad.overlap(other) > 0.5 for other in self.scouted):
                self._around(self._areas, quad, 1, size)

    def find(self, image: Image, untracked: Untracked) -> Iterator[Quad]:
        """Areas may be added while this runs, at scales that it has not reached."""
        for level, scale in enumerate(self._scales):
            self._level = level
            for box in merged(self._areas[level], self._view, scale, CALL_PIXELS):
                for quad in self._whole_lines(self._spotter.propose, image, box, scale, untracked):
                    size, length = quad.thickness, max(quad.width, quad.height)
                    if level == 0 and size * scale < HUGE:
                        continue
                    if size * scale >= WELL_SEEN or level + 1 == len(self._scales):
                        yield from [quad] if length >= SMALLEST and size >= SMALLEST / 2 else []
                    elif not _is_speck(quad, scale):
                        self.look_closer(quad)

    def _whole_lines(self, detect: Detect, image: Image, box: Box, scale: float, untracked: Untracked) -> list[Quad]:
        """A line that the area cuts is searched for again in a larger one."""
        whole: list[Quad] = []
        search = cache(partial(propose, detect, image))  # an area may have no room to grow
        for growths in range(MOST_GROWTHS + 1):
            box = filled_out(box, self._view, scale, FEW_SHAPES if self._spotter.scout else ())
            found = search(box, scale)
            grown, thinnest = None, math.inf
            for quad in (part for each in found for part in untracked(each, 3 / scale)):
                if growths < MOST_GROWTHS and (larger := around_cut(quad, box, self._view, 4 * 2**growths)):
                    grown, thinnest = larger.union(grown or larger), min(thinnest, quad.thickness)
                elif not any(quad.share_in(other) > 0.7 for other in whole):
                    whole.append(quad)
            if grown is None:
                break
            box, scale = grown, min(scale, 2 * WELL_SEEN / thinnest)
        return whole


def _is_speck(quad: Quad, scale: float) -> bool:
    return quad.thickness * scale < WELL_SEEN and max(quad.width, quad.height) < 1.4 * quad.thickness
