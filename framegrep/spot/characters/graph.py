"""The graph of neighbours: windows of one size that stand side by side. Each of its components is a strip of text."""

import cv2
import numpy as np

from framegrep.spot.arrays import Floats
from framegrep.spot.characters import hog

NODE = 0.25  # the least likelihood
REACH = 9  # cells between the centres of two neighbours, at most
ALONE = 0.9  # a node without a neighbour is pruned, unless it is this likely


def strips(found: Floats) -> tuple[Floats, Floats]:
    """From the likelihood in each window: bands, in the pixels of that picture, and how much speaks for each."""
    peaks = (found > NODE) & (found >= cv2.dilate(found, np.ones((5, 3), np.uint8)))
    rows, columns = np.nonzero(peaks)
    count, labels = cv2.connectedComponents(cv2.dilate(peaks.astype(np.uint8), np.ones((1, REACH), np.uint8)))
    owners, weights = labels[rows, columns].astype(int) - 1, found[rows, columns] ** 2
    x, y = (columns + hog.COLUMNS / 2) * hog.CELL, (rows + hog.ROWS / 2) * hog.CELL
    total = np.bincount(owners, weights, count - 1)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(owners, values * weights, count - 1) / total)

    dx = x - mean(x)[owners]
    slope = mean(dx * y) / (mean(dx * dx) + 150)
    left, right = np.full(count - 1, np.inf), np.zeros(count - 1)
    np.minimum.at(left, owners, x - hog.COLUMNS * hog.CELL / 2)
    np.maximum.at(right, owners, x + hog.COLUMNS * hog.CELL / 2)
    middle, half = mean(y) + slope * ((left + right) / 2 - mean(x)), hog.ROWS * hog.CELL / 2
    kept = (np.bincount(owners, minlength=count - 1) > 1) | (total > ALONE**2)
    bands = np.column_stack([left, right, middle - half, middle + half, slope])
    return bands[kept].astype(np.float32), total[kept].astype(np.float32)
