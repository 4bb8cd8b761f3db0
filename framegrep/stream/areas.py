"""Shaping the areas that a detector is run on."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise

from framegrep.geometry import Box, Quad
from framegrep.spot.imaging import SIDES, Image, pixels, resize, standard_side

# As the detector sees them. PP-OCR's needs 250 bytes a pixel, so a larger area is searched in overlapping bands.
BAND_PIXELS, LOWEST_BAND, OVERLAP = 640 * 352, 160, 40
# As rows and columns. Each shape of input holds 6 MB of kernels for a large detector and its scout, so they get few.
FEW_SHAPES = [
    *((64, columns) for columns in (96, 160, 256, 480)),
    *((96, columns) for columns in (160, 256, 480, 960)),
    *((160, columns) for columns in (160, 256, 480, 960)),
    *((256, 352), (352, 160), (352, 640)),
]
# A doubtful line may read better in a tighter box, or in a looser one.
OTHER_CUTS = Box(0, 0.1, 1, 0.9), Box(-0.02, -0.1, 1.02, 1.1)

Detect = Callable[[Image], list[Quad]]


def propose(detect: Detect, image: Image, box: Box, scale: float, band: int | None = BAND_PIXELS) -> list[Quad]:
    """The regions in one part of an image, in the pixels of the whole, from top to bottom."""
    rows, columns = pixels(box)
    crop = image[rows, columns]
    if not crop.size:
        return []
    height, width = (max(round(side * scale), 1) for side in crop.shape[:2])
    small, quads = resize(crop, width, height), []
    # Bands are of a standard height, or the detector would enlarge them past the bound.
    tallest = max([LOWEST_BAND, *(side for side in SIDES if side * standard_side(width) <= (band or 0))])
    count = math.ceil((0.96 * height - 2 * OVERLAP) / (tallest - 2 * OVERLAP)) if band else 1
    cuts = [round(OVERLAP + (height - 2 * OVERLAP) * number / count) for number in range(1, count)]
    for top, bottom in pairwise([0, *cuts, height]):
        first = max(top - OVERLAP, 0)
        found = (quad.shift((0, first)) for quad in detect(small[first : bottom + OVERLAP]))
        quads += [quad for quad in found if top <= quad.centre[1] < bottom]
    factors = crop.shape[1] / width, crop.shape[0] / height
    placed = (quad.scale(*factors).shift((columns.start, rows.start)) for quad in quads)
    return sorted(placed, key=lambda quad: quad.centre[::-1])


def merged(boxes: Iterable[Box], view: Box, scale: float, overhead: float) -> list[Box]:
    """Two areas are searched as one where that costs no more. A search costs `overhead` pixels besides its own."""
    kept: list[Box] = []
    for box in sorted((box.clip(view) for box in boxes if box.clip(view).area), key=lambda box: -box.area):
        while kept:
            extra, index = min((box.union(other).area - other.area, i) for i, other in enumerate(kept))
            if extra > box.area + overhead / scale**2 or (
                extra and (kept[index].area + extra) * scale**2 > BAND_PIXELS
            ):
                break
            box = box.union(kept.pop(index))
        kept.append(box)
    return kept


def filled_out(box: Box, view: Box, scale: float, shapes: Iterable[tuple[int, int]]) -> Box:
    """Enlarged to the least of these shapes that holds it, or else to the size that the detector will run at anyway."""
    least = standard_side(box.height * scale), standard_side(box.width * scale)
    rows, columns = min((s for s in shapes if s[0] >= least[0] and s[1] >= least[1]), key=math.prod, default=least)
    width, height = min(columns / scale, view.width), min(rows / scale, view.height)
    x = round(min(max((box.x0 + box.x1 - width) / 2, view.x0), view.x1 - width))
    y = round(min(max((box.y0 + box.y1 - height) / 2, view.y0), view.y1 - height))
    return Box(x, y, x + int(width), y + int(height))


def around_cut(quad: Quad, area: Box, view: Box, heights: float) -> Box | None:
    """A larger area, by some of its heights, if the line reaches a side of this one that is not a side of the view."""
    size, box = quad.thickness, quad.box
    level = box.width >= box.height
    # A line may be cut in the space between two words, well before the side.
    near = box.grow(size * 0.4 * level, size * 0.4 * (not level))
    cut = [
        sign * (edge - side) >= 0 and sign * (limit - side) >= 1
        for sign, edge, side, limit in zip((-1, -1, 1, 1), near, area, view, strict=True)
    ]
    if not any(cut):
        return None
    far_x, far_y = (max(heights * size, box.width), size) if level else (size, max(heights * size, box.height))
    sides = zip(cut, box.grow(far_x, far_y), box.grow(size / 2 + 4, size / 2 + 4), strict=True)
    return Box(*(far if is_cut else close for is_cut, far, close in sides)).clip(view)
