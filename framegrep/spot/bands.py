"""Candidate lines in bulk. Each row is a parallelogram with upright sides: left, right, top, bottom and slope.

Top and bottom are taken at the middle. Signs seen from the side have this shape.
"""

import numpy as np

from framegrep.geometry import Quad
from framegrep.spot.arrays import Floats

SPACE = 1.0  # the widest within a line, in its heights
TALLER = 1.3  # than its best band, at most


def quad(band: Floats) -> Quad:
    left, right, top, bottom, slope = band.tolist()
    rise = slope * (right - left) / 2
    return Quad((left, top - rise), (right, top + rise), (right, bottom + rise), (left, bottom - rise))


def scaled(bands: Floats, x_factor: float, y_factor: float) -> Floats:
    return bands * np.array([x_factor, x_factor, y_factor, y_factor, y_factor / x_factor], np.float32)


def grown(bands: Floats, margin: float) -> Floats:
    """By that many of their heights on every side."""
    steps = np.array([-margin, margin, -margin, margin, 0], np.float32)
    return np.asarray(bands + (bands[:, 3:4] - bands[:, 2:3]) * steps)


def shared(bands: Floats, band: Floats) -> tuple[Floats, Floats]:
    """The width and the height that each has in common with that one."""
    left, right = np.maximum(bands[:, 0], band[0]), np.minimum(bands[:, 1], band[1])
    own, other = ((left + right - each[..., 0] - each[..., 1]) / 2 * each[..., 4] for each in (bands, band))
    height = np.minimum(bands[:, 3] + own, band[3] + other) - np.maximum(bands[:, 2] + own, band[2] + other)
    return np.maximum(right - left, 0), np.maximum(height, 0)


def best(bands: Floats, scores: Floats, most: int, overlap: float, *, nested: bool) -> np.ndarray:
    """Non-maximum suppression: the indices of the best that overlap no better one by more than that.

    If one may be `nested` in another, overlap is a share of their union; else of the smaller.
    """
    order = np.argsort(-scores, kind="stable")[: 40 * most]
    sizes = areas(bands)
    kept: list[int] = []
    while len(order) and len(kept) < most:
        kept.append(first := order[0])
        order = order[1:]
        both = np.multiply(*shared(bands[order], bands[first]))
        whole = sizes[order] + sizes[first] - both if nested else np.minimum(sizes[order], sizes[first])
        order = order[both <= overlap * whole]
    return np.array(kept, int)


def lines(bands: Floats, scores: Floats) -> Floats:
    """Lines that do not overlap. The best band takes in those that continue it, and the rest there are dropped."""
    bands = bands[np.argsort(-scores, kind="stable")]
    found: list[Floats] = []
    while len(bands):
        line, bands = bands[0].copy(), bands[1:]
        size, heights = line[3] - line[2], bands[:, 3] - bands[:, 2]
        alike = (heights > 0.55 * size) & (heights < 1.6 * size)
        while True:
            width, height = shared(bands, line + np.array([-SPACE * size, SPACE * size, 0, 0, 0], np.float32))
            beyond = np.maximum(line[0] - bands[:, 0], bands[:, 1] - line[1]) > 0.3 * size
            joins = alike & beyond & (width > 0) & (height > 0.7 * np.minimum(heights, size))
            longer = (_around(line, each) for each in bands[joins][:8])
            if (both := next((each for each in longer if each[3] - each[2] < TALLER * size), None)) is None:
                break
            line = both
        inside = np.multiply(*shared(bands, line)) / np.minimum(areas(bands), areas(line))
        bands = bands[inside < 0.3]
        if not found or (np.multiply(*shared(np.array(found), line)) < 0.5 * areas(line)).all():
            found.append(line)
    return np.array(found, np.float32).reshape(-1, 5)


def areas(bands: Floats) -> Floats:
    return (bands[..., 1] - bands[..., 0]) * (bands[..., 3] - bands[..., 2])


def _around(a: Floats, b: Floats) -> Floats:
    """Both, at the slope of the longer."""
    both = np.array([a, b])
    left, right, slope = both[:, 0].min(), both[:, 1].max(), both[np.argmax(both[:, 1] - both[:, 0]), 4]
    rises = slope * (left + right - both[:, 0] - both[:, 1]) / 2
    return np.array([left, right, (both[:, 2] + rises).min(), (both[:, 3] + rises).max(), slope], np.float32)
