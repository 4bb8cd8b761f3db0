"""Running the detector on parts of a picture, each at a scale that suits its text."""

import math
from collections.abc import Callable, Iterable, Iterator

from framegrep.geometry import Box, Quad
from framegrep.settings import Preset
from framegrep.spot.engine import Spotter
from framegrep.spot.imaging import Image, pixels, resize, standard_side

# Line heights, in pixels as the detector sees them.
WELL_SEEN = 14  # a smaller line has a poor box, and is searched for again at the next scale
LARGE = 150  # a larger one falls apart into letters
HUGE = 20  # the smallest scale is only for lines that fill the frame
SMALLEST = 10  # pixels of the picture: nothing shorter can be read
CALL_PIXELS = 8000  # a call costs as much as this many more pixels would
MOST_GROWTHS = 3


def propose(spotter: Spotter, image: Image, box: Box, scale: float) -> list[Quad]:
    """The regions in one part of an image, in the pixels of the whole."""
    rows, columns = pixels(box)
    crop = image[rows, columns]
    if not crop.size:
        return []
    height, width = crop.shape[:2]
    small = resize(crop, max(round(width * scale), 1), max(round(height * scale), 1))
    factors = width / small.shape[1], height / small.shape[0]
    quads = [quad.scale(*factors).shift((columns.start, rows.start)) for quad in spotter.propose(small)]
    return sorted(quads, key=lambda quad: quad.centre[::-1])


class Finder:
    """Collects the areas to search in one picture, then searches them from the smallest scale to the largest."""

    def __init__(self, spotter: Spotter, preset: Preset, shape: tuple[int, ...], view: Box) -> None:
        self._spotter, self._view = spotter, view
        side = max(shape)
        coarse, self._native = min(preset.coarse / side, 1.0), min(preset.fine / side, 1.0)
        finest = min(preset.fine / side, 2.0)
        doubled = (coarse * 2**power for power in range(1, 4))
        scales = {160 / max(side, 640), coarse, self._native, finest, *(s for s in doubled if s < 0.8 * self._native)}
        self._scales, self._level = sorted(scales), 0
        self._areas: list[list[Box]] = [[] for _ in self._scales]

    def add(self, boxes: list[Box], budget: float) -> None:
        """At the largest scale where they come to no more pixels than the budget, and at least the coarse one."""
        area = sum(box.area for box in boxes)
        fitting = (i for i, scale in enumerate(self._scales) if scale <= self._native and area * scale**2 <= budget)
        level = max(1, max(fitting, default=1))
        self._areas[level] += boxes
        # Tall areas may hold letters too large for that scale.
        self._areas[1] += (box for box in boxes if level > 1 and box.height * self._scales[level] > 200)
        if any(min(box.width, box.height) > self._view.height / 3 for box in boxes):
            self._areas[0] = [self._view]

    def add_around(self, quad: Quad, least: int = 1, size: float | None = None) -> None:
        """Search again where a line of this size was."""
        size = size or quad.thickness
        seen = (i for i, scale in enumerate(self._scales) if i >= least and size * scale >= 1.3 * WELL_SEEN)
        level = next(seen, len(self._scales) - 1)
        margin = 6 / self._scales[level]
        self._areas[level].append(quad.box.grow(size + margin, size / 2 + margin))
        if size * self._scales[0] >= HUGE:
            self._areas[0] = [self._view]

    def look_closer(self, quad: Quad) -> None:
        """Search again at a larger scale than the one that gave this line, unless that would show no more."""
        finer = self._scales[self._level + 1 :]
        if finer and (finer[0] <= self._native or quad.thickness < 2.5 * WELL_SEEN) and quad.thickness * finer[0] < LARGE:
            self.add_around(quad, least=self._level + 1)

    def __bool__(self) -> bool:
        return any(self._areas)

    def find(self, image: Image, untracked: Callable[[Quad, float], Iterable[Quad]]) -> Iterator[Quad]:
        """`untracked` gives the parts of a line that are new, allowing its ends to be that many pixels out."""
        for level, scale in enumerate(self._scales):
            self._level = level
            for box in _merged([box.clip(self._view) for box in self._areas[level]], CALL_PIXELS / scale**2):
                for quad in self._whole_lines(image, box, scale, untracked):
                    if level == 0 and quad.thickness * scale < HUGE:
                        continue
                    if quad.thickness * scale >= WELL_SEEN or level + 1 == len(self._scales):
                        if max(quad.width, quad.height) >= SMALLEST and quad.thickness >= SMALLEST / 2:
                            yield quad
                    elif max(quad.width, quad.height) > 1.5 * quad.thickness:  # a speck is no word
                        self.look_closer(quad)

    def _whole_lines(
        self, image: Image, box: Box, scale: float, untracked: Callable[[Quad, float], Iterable[Quad]]
    ) -> list[Quad]:
        """A line that the area cuts is searched for again in a larger one."""
        whole: list[Quad] = []
        for growths in range(MOST_GROWTHS + 1):
            box = self._filled_out(box, scale)
            quads = [part for quad in propose(self._spotter, image, box, scale) for part in untracked(quad, 3 / scale)]
            grown, thinnest = None, math.inf
            for quad in quads:
                if growths < MOST_GROWTHS and (larger := self._around_cut(quad, box, 4 * 2**growths)):
                    grown, thinnest = larger.union(grown or larger), min(thinnest, quad.thickness)
                elif not any(quad.share_in(other) > 0.7 for other in whole):
                    whole.append(quad)
            if grown is None:
                break
            box, scale = grown, min(scale, 2 * WELL_SEEN / thinnest)
        return whole

    def _filled_out(self, box: Box, scale: float) -> Box:
        """Enlarged to the size that the detector will run at anyway."""
        view = self._view
        width = min(standard_side(box.width * scale) / scale, view.width)
        height = min(standard_side(box.height * scale) / scale, view.height)
        x = round(min(max((box.x0 + box.x1 - width) / 2, view.x0), view.x1 - width))
        y = round(min(max((box.y0 + box.y1 - height) / 2, view.y0), view.y1 - height))
        return Box(x, y, x + int(width), y + int(height))

    def _around_cut(self, quad: Quad, area: Box, heights: float) -> Box | None:
        """A larger area, if the line reaches a side of this one that is not a side of the view."""
        size, box, view = quad.thickness, quad.box, self._view
        along_x = box.width >= box.height
        # A line may be cut in the space between two words, well before the side.
        near = box.grow(size * 0.4 * along_x, size * 0.4 * (not along_x))
        cut = [
            sign * (edge - side) >= 0 and sign * (limit - side) >= 1
            for sign, edge, side, limit in zip((-1, -1, 1, 1), near, area, view, strict=True)
        ]
        if not any(cut):
            return None
        far_x, far_y = (max(heights * size, box.width), size) if along_x else (size, max(heights * size, box.height))
        sides = zip(cut, box.grow(far_x, far_y), box.grow(size / 2 + 4, size / 2 + 4), strict=True)
        return Box(*(far if is_cut else close for is_cut, far, close in sides)).clip(view)


def _merged(boxes: list[Box], overhead: float) -> list[Box]:
    """Two areas are searched as one where that costs no more."""
    merged: list[Box] = []
    for box in sorted((box for box in boxes if box.area), key=lambda box: -box.area):
        while merged:
            extra, index = min((box.union(other).area - other.area, i) for i, other in enumerate(merged))
            if extra > box.area + overhead:
                break
            box = box.union(merged.pop(index))
        merged.append(Box(math.floor(box.x0), math.floor(box.y0), math.ceil(box.x1), math.ceil(box.y1)))
    return merged
