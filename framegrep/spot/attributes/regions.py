"""Maximally stable extremal regions, which may be letters, and the features by which they are grouped."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from framegrep.spot.arrays import Floats
from framegrep.spot.imaging import Image

LEAST_AREA, LEAST_HEIGHT = 10, 5
TALLEST = 120  # a taller letter is found in a smaller copy of the picture
SAMPLES = 96  # pixels of a region that are looked at
MOST = 2500  # grouping takes the square of their number, so only those of the highest contrast are kept


class Regions(NamedTuple):
    boxes: Floats  # x0, y0, x1, y1
    size: Floats  # the longer side
    inside: Floats  # mean intensity
    outside: Floats  # of the outer boundary
    stroke: Floats  # width
    gradient: Floats  # mean, on the border
    fill: Floats  # share of the box

    @property
    def features(self) -> Floats:
        """The paper's five, and the centre."""
        return np.column_stack([*self[1:6], (self.boxes[:, :2] + self.boxes[:, 2:]) / 2])


def extract(channel: Image, deltas: Iterable[int]) -> Iterator[Regions]:
    """For each delta, the regions that are darker than their surroundings, and then the lighter ones."""
    if min(channel.shape) < LEAST_HEIGHT:
        return
    square = np.ones((3, 3), np.uint8)
    lightest, darkest = cv2.dilate(channel, square), cv2.erode(channel, square)
    span = lightest - darkest
    for dark, around in ((channel, lightest), (255 - channel, 255 - darkest)):
        planes = np.stack([dark, around, span], axis=2).reshape(-1, 3)
        for delta in deltas:
            finder = cv2.MSER.create(delta, LEAST_AREA, TALLEST**2 // 2, max_variation=0.9, min_diversity=0)
            finder.setPass2Only(True)
            pixels, boxes = finder.detectRegions(255 - dark)
            if chosen := _distinct(np.reshape(boxes, (-1, 4))):
                yield _measured(
                    [np.asarray(pixels[at]) for at in chosen], np.asarray(boxes)[chosen], planes, dark.shape[1]
                )


def _distinct(boxes: np.ndarray) -> list[int]:
    """Of nested regions that have much the same box, one."""
    x, y, width, height = boxes.T
    shaped = np.flatnonzero((height >= LEAST_HEIGHT) & (height <= TALLEST) & (width < 9 * height))
    grain = 2 ** np.round(np.log2(np.maximum(height, 8) / 4))
    rough = (np.array([x, y, x + width, y + height]) // grain).astype(np.int64)
    keys = (rough << np.array([[0], [14], [28], [42]])).sum(axis=0) + (grain.astype(np.int64) << 56)
    return list(shaped[np.unique(keys[shaped], return_index=True)[1]])


def _measured(pixels: list[np.ndarray], boxes: np.ndarray, planes: np.ndarray, columns: int) -> Regions:
    areas = np.array([len(each) for each in pixels])
    sampled = [each[:: len(each) // SAMPLES + 1] for each in pixels]
    counts = np.array([len(each) for each in sampled])
    starts, points = np.cumsum(counts) - counts, np.concatenate(sampled)
    level, around, span = planes[points[:, 1] * columns + points[:, 0]].T.astype(np.float32)
    # A pixel is on the border if it has a neighbour that is lighter than the whole region.
    border = around > np.repeat(np.maximum.reduceat(level, starts), counts)
    total, edge, outside, gradient = np.add.reduceat([level, border, around * border, span * border], starts, axis=1)
    edge = np.maximum(edge, 1)
    corners, sides = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]), boxes[:, 2:]
    found = (
        corners,
        sides.max(1),
        total / counts,
        outside / edge,
        2 * counts / edge,
        gradient / edge,
        areas / sides.prod(1),
    )
    kept = np.argsort(-gradient / edge)[:MOST]
    return Regions(*(np.asarray(each[kept], np.float32) for each in found))
