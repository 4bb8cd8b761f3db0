"""Deciding where to run the detector: where strong edges have appeared outside the lines that are being tracked.

Upright strokes make horizontal gradients, so only those are used. Edges that hold still between two looks are likely
to be a caption, and are searched at once. Moving ones are searched at every other look. Traffic and foliage have
moving edges for ever, so each place learns how busy it was when a search there found nothing, and must then get
busier than that to be searched again. A slow sweep of all that changed catches what is faint or lost among them.
"""

from collections.abc import Iterable
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from framegrep.geometry import Box, Quad
from framegrep.settings import Preset
from framegrep.spot.imaging import Floats, Image, pixels, resize

CELL = 8
LARGEST = 2048  # larger pictures are halved first
NOISE = 24  # gray levels between a pixel's two neighbours
LEAST_STILL, LEAST_MOVING = 3.0, 6.0  # mean new edge strength in a cell
FORGETTING = 0.96  # of how busy a place was, at each look
CUT_LIKENESS = 0.5
SWEEP_CHANGE = 12  # gray levels, in a thumbnail


class Areas(NamedTuple):
    still: list[Box]
    moving: list[Box]
    sweep: list[Box]


class Gate:
    def __init__(self, preset: Preset, shape: tuple[int, ...]) -> None:
        self._preset = preset
        self._shrink = -(-max(shape) // LARGEST)
        self._step = CELL * self._shrink
        self._size = shape[1] // self._shrink, shape[0] // self._shrink
        rows, columns = (-(-side // CELL) for side in self._size[::-1])
        self._edges: Image | None = None
        self._searched = np.zeros((rows * CELL, columns * CELL), np.uint8)  # the edges that still searches have seen
        self._still, self._moving = _Habit(rows, columns, reach=1), _Habit(rows, columns, reach=5)
        self._thumbnail = self._swept = np.zeros((rows, columns), np.uint8)
        self._looks = 0
        self._swept_at = self._cut_at = -np.inf

    def areas(self, luma: Image, time: float, tracked: Iterable[Quad], *, held: bool, last: bool) -> Areas:
        """`held` says that this frame is shown for a whole look, `last` that there will be no other."""
        luma = resize(luma, *self._size)
        edges = np.zeros_like(self._searched)
        if self._size[0] > 2:
            cv2.absdiff(luma[:, 2:], luma[:, :-2], edges[: self._size[1], 1 : self._size[0] - 1])
        thumbnail = resize(luma, *self._swept.shape[::-1])
        before, cut = self._edges, self._edges is None or _is_cut(self._thumbnail, thumbnail)
        self._edges, self._thumbnail = edges, thumbnail
        self._looks += 1
        # In a flurry of cuts, only some get the full search.
        fresh = cut and time - self._cut_at >= self._preset.sweep
        if fresh:
            self._cut_at, self._searched[:] = time, 0
            self._still.forget()
            self._moving.forget()
        steady = edges
        if before is not None and not (fresh or held or last):
            steady = cast(Image, cv2.subtract(cv2.min(edges, before), cv2.absdiff(edges, before)))
        cv2.min(self._searched, cv2.add(edges, NOISE // 2), self._searched)  # text that left may come back
        new_still = cast(Image, cv2.subtract(steady, cv2.add(self._searched, NOISE)))
        new_moving = None
        if before is not None and not cut and self._looks % 2:
            new_moving = cast(Image, cv2.subtract(edges, cv2.add(before, NOISE)))
        for quad in tracked:
            for new in (new_still, new_moving):
                if new is not None:
                    cv2.fillConvexPoly(new, np.rint(np.array(quad) / self._shrink).astype(np.int32), 0)
        patience = self._preset.patience
        still = self._boxes(self._still.stirred(new_still, LEAST_STILL, patience))
        moving = self._boxes(self._moving.stirred(new_moving, LEAST_MOVING, patience))
        if fresh:
            self._still.stirred(None, 0, 0)  # a busy picture is not a restless one
        return Areas(still, moving, self._sweep(time, cut, last))

    def _sweep(self, time: float, cut: bool, last: bool) -> list[Box]:
        if not cut and (last or time - self._swept_at < self._preset.sweep):
            return []
        changed = cv2.absdiff(self._thumbnail, self._swept) > SWEEP_CHANGE
        self._swept_at, self._swept = time, np.where(changed | cut, self._thumbnail, self._swept)
        return self._boxes(cv2.blur((changed | cut).astype(np.float32), (3, 3)) > 0.3)

    def searched(self, areas: Areas, text: Iterable[Quad]) -> None:
        """Learn from a search of these areas, which found text, read or not, at those places."""
        assert self._edges is not None
        for box in areas.still:
            self._searched[pixels(box, self._shrink)] = self._edges[pixels(box, self._shrink)]
        cells = [pixels(quad.box.grow(quad.thickness / 2, quad.thickness / 2), self._step) for quad in text]
        self._still.learn([pixels(box, self._step) for box in areas.still], cells)
        self._moving.learn([pixels(box, self._step) for box in areas.moving + areas.sweep], cells)

    def _boxes(self, cells: NDArray[np.bool_]) -> list[Box]:
        if not cells.any():
            return []
        grown = cv2.dilate(cells.view(np.uint8), np.ones((3, 7), np.uint8))
        outlines = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        corners = ((x, y, x + w, y + h) for x, y, w, h in map(cv2.boundingRect, outlines))
        return [Box(*(edge * self._step for edge in box)) for box in corners]


class _Habit:
    """How busy each cell has been without holding text."""

    def __init__(self, rows: int, columns: int, reach: int) -> None:
        self._level = np.zeros((rows, columns), np.float32)
        self._now: Floats | None = None
        self._reach = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)

    def forget(self) -> None:
        self._level[:] = 0

    def stirred(self, new_edges: Image | None, least: float, patience: float) -> NDArray[np.bool_]:
        self._level *= FORGETTING
        if new_edges is None:
            self._now = None
            return np.zeros(self._level.shape, bool)
        cells = resize(new_edges, *self._level.shape[::-1]).astype(np.float32)
        self._now = cast(Floats, cv2.blur(cells, (3, 2)))  # a word fills several cells, a corner only one
        return self._now > np.maximum(least, patience * self._level)

    def learn(self, searched: list[tuple[slice, slice]], text: list[tuple[slice, slice]]) -> None:
        if self._now is None or not searched:
            return
        busy = np.zeros_like(self._now)
        for cells in searched:
            busy[cells] = self._now[cells]
        for cells in text:
            busy[cells] = 0
        np.maximum(self._level, cv2.dilate(busy, self._reach), out=self._level)


def _is_cut(before: Image, after: Image) -> bool:
    a, b = (resize(image, 32, 18).astype(np.float32) for image in (before, after))
    if np.abs(a - b).mean() < 10:
        return False
    a, b = a - a.mean(), b - b.mean()
    return bool((a * b).sum() <= CUT_LIKENESS * np.sqrt((a * a).sum() * (b * b).sum()))
