"""The map that the detector learns to draw: each line shrunk to its core."""

import cv2
import numpy as np

from training.render.pixels import Bytes, Floats
from training.render.scenes import Scene

STRIDE = 4
GROWTH = 2.0
MARGIN = 0.16
SLACK = 1.5  # pixels that thresholding and tracing a contour take off a core, which small lines cannot spare
FULL_WEIGHT = 56


def core(quad: Floats) -> Floats:
    """What gives the line with `MARGIN` of its height around it, once grown by `GROWTH` * area / perimeter."""
    centre, (width, height), angle = cv2.minAreaRect(quad.astype(np.float32))
    margin, half = MARGIN * min(width, height), (width + height) / 2
    # The inset d solves d + margin = GROWTH * (width - 2d) * (height - 2d) / (4 * half - 8d).
    a = 4 * GROWTH + 8
    b = 4 * half * (GROWTH + 1) - 8 * margin
    c = GROWTH * width * height - 4 * half * margin
    inset = (b - max(0, b * b - 4 * a * c) ** 0.5) / (2 * a)
    # A core thinner than a cell of the map would never reach the threshold.
    size = max(width - 2 * inset, STRIDE) + SLACK, max(height - 2 * inset, STRIDE) + SLACK
    return cv2.boxPoints((centre, size, angle))


def target_maps(scene: Scene) -> Bytes:
    """`[H / STRIDE, W / STRIDE, 2]` bytes: how much of each cell a core covers, and how much the cell counts.

    Partial cover is what lets the engine place an edge more finely than a cell.
    """
    height, width = scene.image.shape[:2]
    cover, weight = np.zeros((2 * height, 2 * width), np.uint8), np.full((2 * height, 2 * width), FULL_WEIGHT, np.uint8)
    for quad in scene.unknown:
        _fill(weight, quad, 0)
    for quad in scene.lines:
        _fill(cover, core(quad), 255)
        # A small line covers few cells, yet is worth as much as a large one. So is the gap to the next line.
        centre, (across, down), angle = cv2.minAreaRect(quad.astype(np.float32))
        worth = np.clip((40 / max(1, min(across, down))) ** 1.2, 0.5, 4.5)
        _fill(weight, cv2.boxPoints((centre, (across + 4, down + 4), angle)), int(worth * FULL_WEIGHT))
    for quad in scene.spines:
        _fill(cover, quad, 255)
        _fill(weight, quad, FULL_WEIGHT)
    size = width // STRIDE, height // STRIDE
    return np.dstack([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in (cover, weight)])


def _fill(plane: Bytes, quad: Floats, value: int) -> None:
    """`plane` has twice the picture's resolution, since OpenCV fills every pixel that an edge touches."""
    cv2.fillConvexPoly(plane, (quad * 32 - 8).round().astype(np.int32), (value,), shift=4)
