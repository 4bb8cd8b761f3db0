"""Histograms of edge directions, from which both SIFT and HOG are made."""

import cv2
import numpy as np

from framegrep.spot.arrays import Floats
from framegrep.spot.imaging import Image


def orientations(gray: Image, cell: int, bins: int) -> Floats:
    """The strength of the edges in each square cell, by direction: (rows, columns, bins).

    Directions span half a turn, so that light text on dark looks the same as dark on light.
    """
    rows, columns = (side // cell for side in gray.shape)
    gray = gray[: rows * cell, : columns * cell]
    dx, dy = (cv2.Sobel(gray, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    strength, angle = cv2.cartToPolar(dx, dy)
    place = angle * np.float32(bins / np.pi)
    lower = place.astype(np.intp)
    upper_share = (place - lower.astype(np.float32)) * strength
    first = (np.arange(rows * cell)[:, None] // cell * columns + np.arange(columns * cell) // cell) * bins
    index = (first + (np.arange(2 * bins + 1) % bins)[lower]).ravel()
    lows, highs = (
        np.bincount(index, weights.ravel(), rows * columns * bins).astype(np.float32).reshape(rows, columns, bins)
        for weights in (strength - upper_share, upper_share)
    )
    lows[..., 1:] += highs[..., :-1]
    lows[..., 0] += highs[..., -1]
    return lows
