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
from framegrep.spot.arrays import Floats
from framegrep.spot.imaging import Image, pixels, resize

CELL = 8
LARGEST = 2048  # larger pictures are halved first
NOISE = 24  # gray levels between a pixel's two neighbours
LEAST_FAINT, LEAST_STILL, LEAST_MOVING = 2.0, 4.0, 7.0  # mean strength of the new edges around a cell
BOLD = 16.0  # and of a caption
FAINT_LOOKS = 4  # faint edges must hold still for this many
STEADY = 0.6  # the largest share of a place's new edges that may have moved, for the rest to count as still
LONGEST_SWEEP = 3  # times the preset's interval, while sweeps find nothing
FORGETTING = 0.96  # of how busy a place was, each time it is compared
FADING = 2  # gray levels a look, of searched edges that have gone
CUT_LIKENESS = 0.5
SWEEP_CHANGE = 12  # gray levels, in a thumbnail


class Areas(NamedTuple):
    still: list[Box]
    moving: list[Box]
    sweep: list[Box]
    bold: list[Box]  # the parts of `still` that are as sharp and dense as a caption
    fresh: bool = False  # a new scene


class Gate:
    def __init__(self, preset: Preset, shape: tuple[int, ...]) -> None:
        self._preset = preset
        self._shrink = -(-max(shape) // LARGEST)
        self._step = CELL * self._shrink
        self._size = shape[1] // self._shrink, shape[0] // self._shrink
        rows, columns = (-(-side // CELL) for side in self._size[::-1])
        self._edges: Image | None = None
        self._searched = np.zeros((rows * CELL, columns * CELL), np.uint8)  # the edges that still searches have seen
        self._still, self._moving = _Habit(rows, columns, reach=2), _Habit(rows, columns, reach=6)
        self._thumbnail = self._swept = np.zeros((rows, columns), np.uint8)
        self._faint = np.zeros((rows, columns), np.int32)
        self._bold = np.zeros((rows, columns), np.bool_)
        self._luma: Image | None = None
        self._looks = self._calm = self._idle_sweeps = 0
        self._swept_at = self._cut_at = self._changed_at = -np.inf

    def areas(self, luma: Image, time: float, tracked: Iterable[Quad], *, held: bool, last: bool) -> Areas:
        """`held` says that this frame is shown for a whole look, `last` that there will be no other."""
        luma = resize(luma, *self._size)
        self._looks += 1
        unchanged = self._luma is not None and cv2.norm(luma, self._luma, cv2.NORM_INF) < NOISE / 2
        self._calm = self._calm + 1 if unchanged else 0
        if self._calm > FAINT_LOOKS + 1:  # all that there is to see has been seen
            return Areas([], [], [] if self._swept_at > self._changed_at else self._sweep(time, False, last), [])
        edges = np.zeros_like(self._searched)
        if self._size[0] > 2:
            cv2.absdiff(luma[:, 2:], luma[:, :-2], edges[: self._size[1], 1 : self._size[0] - 1])
        thumbnail = resize(luma, *self._swept.shape[::-1])
        before, cut = self._edges, self._edges is None or _is_cut(self._thumbnail, thumbnail)
        self._luma, self._edges, self._thumbnail, self._changed_at = luma, edges, thumbnail, time
        # In a flurry of cuts, only some get the full search.
        fresh = cut and time - self._cut_at >= self._preset.sweep
        if fresh:
            self._cut_at, self._searched[:] = time, 0
            self._still.forget()
            self._moving.forget()
        corners = list(map(self._corners, tracked))
        # Edges that are hidden for a moment, as by a passing car, are not new when they show again. Text is.
        cv2.max(cv2.min(self._searched, edges), _less(self._searched, FADING), self._searched)
        for quad in corners:
            cv2.fillConvexPoly(self._searched, quad, 0)
        new = self._strength(edges, self._searched, corners)
        # What is new since it was searched, and not since the last look, has held still.
        moved = np.zeros_like(new) if before is None else self._strength(edges, before, corners)
        if fresh or held or last:
            still = new > (LEAST_STILL if fresh or last else LEAST_FAINT)
            self._still.strength = None
            self._bold = (new > BOLD) & (held and not fresh)
        else:
            steady = np.where(moved < STEADY * new, new - moved, 0)
            self._faint = (self._faint + 1) * (steady > LEAST_FAINT)
            least = np.where(self._faint >= FAINT_LOOKS, LEAST_FAINT, LEAST_STILL)
            still = self._still.stirred(steady, least, self._preset.patience)
            self._bold = still & (steady > BOLD)
        self._moving.strength = None
        due = not cut and self._looks % 2
        moving = self._boxes(self._moving.stirred(moved, LEAST_MOVING, self._preset.patience)) if due else []
        return Areas(self._boxes(still), moving, self._sweep(time, cut, last), self._boxes(self._bold), fresh)

    def bold_outside(self, lines: Iterable[Quad]) -> list[Box]:
        """What these lines leave unexplained of the latest `bold` areas."""
        bold = self._bold.copy()
        for quad in lines:  # a cell's strength is that of its neighbours too
            bold[pixels(quad.box.grow(2 * self._step, self._step), self._step)] = False
        return self._boxes(bold)

    def forget(self, quad: Quad) -> None:
        """A line has left this place, so its edges are new if they show again."""
        cv2.fillConvexPoly(self._searched, self._corners(quad), 0)

    def _corners(self, quad: Quad) -> NDArray[np.int32]:
        return np.asarray(np.rint(np.array(quad) / self._shrink), np.int32)

    def _strength(self, edges: Image, known: Image, tracked: list[NDArray[np.int32]]) -> Floats:
        """For each cell, how much stronger the edges around it are than the known ones."""
        new = _less(cast(Image, cv2.subtract(edges, known)), NOISE)
        for corners in tracked:
            cv2.fillConvexPoly(new, corners, 0)
        cells = resize(new, *self._swept.shape[::-1]).astype(np.float32)
        return cast(Floats, cv2.blur(cells, (5, 2)))  # a word fills several cells, a post or a corner only one

    def _sweep(self, time: float, cut: bool, last: bool) -> list[Box]:
        if cut:
            self._idle_sweeps = 0
        elif last or time - self._swept_at < self._preset.sweep * min(1 + self._idle_sweeps / 2, LONGEST_SWEEP):
            return []
        changed = (cv2.absdiff(self._thumbnail, self._swept) > SWEEP_CHANGE) | cut
        self._swept_at, self._swept = time, np.where(changed, self._thumbnail, self._swept)
        return self._boxes(cv2.blur(changed.astype(np.float32), (3, 3)) > 0.3)

    def searched(self, areas: Areas, text: list[Quad]) -> None:
        """Learn from a search of these areas, which found text, read or not, at those places."""
        assert self._edges is not None
        if areas.sweep:
            gated = areas.still + areas.moving
            useful = any(not any(box.holds(quad.centre) for box in gated) for quad in text)
            self._idle_sweeps = 0 if useful else self._idle_sweeps + 1
        for part in (pixels(box, self._shrink) for box in areas.still):
            np.maximum(self._searched[part], self._edges[part], out=self._searched[part])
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
        self.strength: Floats | None = None
        self._reach = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)

    def forget(self) -> None:
        self._level[:] = 0

    def stirred(self, strength: Floats, least: float | Floats, patience: float) -> NDArray[np.bool_]:
        self._level *= FORGETTING
        self.strength = strength
        return np.asarray(strength > np.maximum(least, patience * self._level))

    def learn(self, searched: list[tuple[slice, slice]], text: list[tuple[slice, slice]]) -> None:
        if self.strength is None or not searched:
            return
        busy = np.zeros_like(self.strength)
        for cells in searched:
            busy[cells] = self.strength[cells]
        for cells in text:
            busy[cells] = 0
        np.maximum(self._level, cv2.dilate(busy, self._reach), out=self._level)


def _less(image: Image, levels: int) -> Image:
    """Never below 0."""
    return cast(Image, cv2.subtract(image, cast(Image, levels)))


def _is_cut(before: Image, after: Image) -> bool:
    a, b = (resize(image, 32, 18).astype(np.float32) for image in (before, after))
    if np.abs(a - b).mean() < 10:
        return False
    a, b = a - a.mean(), b - b.mean()
    return bool((a * b).sum() <= CUT_LIKENESS * np.sqrt((a * a).sum() * (b * b).sum()))
