"""The graph of neighbours: windows of one size that stand side by side. Each of its components is a strip of text."""

import cv2
import numpy as np

from framegrep.spot.arrays import Floats
from framegrep.spot.characters import hog
from framegrep.spot.characters.detections import WIDTHS

NODE = 0.25  # the least likelihood
REACH = 9  # cells between the centres of two neighbours, at most
ALONE = 0.9  # a node without a neighbour is pruned, unless it is this likely
CLOSEST = 0.68  # of the distance expected between two neighbours
BESIDE, ASTRAY = 5, 0.4  # a detection this many pixels from every letter of the chain keeps that share
_WIDTHS = np.array(list(WIDTHS.values()))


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


def chain(likelihoods: Floats, stride: int) -> tuple[list[int], float]:
    """Of the places along a strip, those whose letters fit side by side and cover most of it; and how many pixels."""
    best = likelihoods.max(axis=1)
    places = np.flatnonzero(best > NODE)
    widths = _WIDTHS[likelihoods[places].argmax(axis=1)]
    nodes = zip(places.tolist(), widths.tolist(), (widths * best[places] ** 2).tolist(), strict=True)
    ends: list[tuple[float, int, float, int]] = [(0, -1000, 0, 0)]  # covered, place, width, and the end before
    for place, width, worth in nodes:
        covered, before = 0.0, 0
        for index in range(len(ends) - 1, max(len(ends) - 48 // stride, 0), -1):
            so_far, last, its_width, _ = ends[index]
            if so_far > covered and (place - last) * stride >= CLOSEST * (width + its_width) / 2:
                covered, before = so_far, index
        ends.append((covered + worth, place, width, before))
    found, end = [], max(ends)
    covered = end[0]
    while end is not ends[0]:
        found.append(end[1])
        end = ends[end[3]]
    return found[::-1], covered


def pruned(detections: Floats, places: list[int], stride: int) -> Floats:
    """What lies between two letters of the chain is most likely made of their halves."""
    apart = np.abs(np.arange(len(detections))[:, None] - np.array([-1000, *places])).min(axis=1) * stride
    return np.asarray(detections * np.where((apart >= BESIDE) & (apart < 3 * BESIDE), ASTRAY, 1)[:, None], np.float32)
