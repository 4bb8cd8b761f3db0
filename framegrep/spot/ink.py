"""Where the ink is in a strip of text that nobody has read: the gaps between its words, and how high it reaches."""

from typing import NamedTuple

import cv2
import numpy as np

from framegrep.geometry import UNIT, Quad
from framegrep.spot.imaging import Image, gray_strip
from framegrep.spot.spotting import HEIGHT, STEP

CORE = slice(5, 27)  # the rows that the lines above and below do not reach
EDGE = 0.45  # of a typical letter's edge strength
# In pixels of the strip.
SIDE, WIDEST = 32, 8000
LEAST_GAP, LEAST_SPACE, NARROW = 3, 6, (12, 16)
BEFORE_ONE, AFTER_ONE = 2, 5


def strip_with_sides(image: Image, quad: Quad, stretch: float = 1, above: int = 0) -> tuple[Image, int, int]:
    """The region as a gray strip with its surroundings, and the columns that it lies between."""
    width = min(max(round(HEIGHT * stretch * quad.width / quad.height / STEP), 2) * STEP, WIDEST)
    around = quad.part(UNIT.grow(SIDE / width, above / HEIGHT))
    return gray_strip(image, around, width + 2 * SIDE, HEIGHT + 2 * above), SIDE, SIDE + width


class Gap(NamedTuple):
    left: int
    right: int
    sure: bool  # that it parts two words


class Ink:
    """Edges stand for ink, since they are the same for light text, dark text and outlines."""

    def __init__(self, strip: Image, left: int, right: int) -> None:
        """The region lies between those columns. The rest only shows what is beside it."""
        strength = cv2.morphologyEx(strip, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        peaks = np.sort(strength[CORE, left:right].max(axis=0))
        edges = strength > max(EDGE * peaks[len(peaks) * 7 // 10], 4)
        if right - left > 2 * HEIGHT:
            edges[edges[:, left:right].mean(axis=1) > 0.93] = False  # an underline, or the rim of a panel
        edges[:, edges.all(axis=0)] = False
        self._edges, self._left, self._right = edges, left, right

    def gaps(self) -> list[Gap]:
        """From the region's left. Its two ends come first and last, and are sure if nothing stands close by."""
        inked = np.concatenate([[0], self._edges[CORE].any(axis=0), [0]])
        runs = np.flatnonzero(np.diff(inked)).reshape(-1, 2) - self._left
        width = self._right - self._left
        inside = np.flatnonzero((runs[:, 1] > 2) & (runs[:, 0] < width - 2))
        if not len(inside):
            return [Gap(0, 0, False), Gap(width, width, False)]
        first, last = inside[0], inside[-1]
        spaces = np.concatenate([[HEIGHT], runs[1:, 0] - runs[:-1, 1], [HEIGHT]])  # before each run, and after the last
        usual = min(np.sort(spaces[first + 1 : last + 1])[(last - first - 1) // 2], 5) if last - first > 1 else 2
        widths = runs[:, 1] - runs[:, 0]
        narrow = np.concatenate([[False], widths < np.clip(0.75 * np.median(widths[inside]), *NARROW), [False]])
        # A 1 is as wide as any other figure, so the gap beside it can be that between two words.
        sure = spaces >= np.maximum(LEAST_SPACE + AFTER_ONE * narrow[:-1] + BEFORE_ONE * narrow[1:], 2 * usual)
        start, end = int(runs[first, 0]), int(runs[last, 1])
        between = [
            Gap(int(runs[at - 1, 1]), int(runs[at, 0]), bool(sure[at]))
            for at in range(first + 1, last + 1)
            if spaces[at] >= max(LEAST_GAP, 1.5 * usual)
        ]
        before = Gap(0, max(start, 0), bool(sure[first]) and start > -3)
        return [before, *between, Gap(min(end, width), width, bool(sure[last + 1]) and end < width + 3)]

    def layout(self) -> bytes:
        """For each STEP columns of the region, the first row with ink and the one after the last."""
        edges = self._edges[:, self._left : self._right]
        some = np.logical_or.reduceat(edges, np.arange(0, edges.shape[1], STEP), axis=1)
        rows = np.where(some.any(axis=0), [some.argmax(axis=0), HEIGHT - some[::-1].argmax(axis=0)], [[HEIGHT], [0]])
        return bytes(rows.T.astype(np.uint8).tobytes())
