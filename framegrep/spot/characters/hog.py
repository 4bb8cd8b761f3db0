"""HOG-13 (Felzenszwalb and others, 2010), through an explicit map for the χ² kernel (Vedaldi and Zisserman, 2012)."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from framegrep.spot.arrays import Floats
from framegrep.spot.gradients import orientations
from framegrep.spot.imaging import Image, padded

CELL, DIRECTIONS, DEPTH = 4, 9, 39
# A window is laid out by the line, not by the letter in it: capitals reach from TOP down to the baseline.
ROWS, COLUMNS, TOP = 8, 6, 5
CLIP = 0.25
QUIET = 80.0  # edge strength in a block that is only noise

_PERIOD, _VALUES = 0.6, np.maximum(np.arange(256) / 255, 1e-9)
_WAVE = np.sqrt(2 * _VALUES * _PERIOD / np.cosh(np.pi * _PERIOD)) * np.exp(1j * _PERIOD * np.log(_VALUES))
_MAP = np.column_stack([np.sqrt(_VALUES * _PERIOD), _WAVE.real, _WAVE.imag]).astype(np.float32)
_SPREAD = np.array([1, 3, 3, 1], np.float32) / 4  # a pixel also counts in the cells beside its own


def cells(gray: Image, stride: int) -> Floats:
    """(rows, columns, DEPTH), for a cell at every `stride` pixels, which is CELL or half that."""
    fine = cv2.sepFilter2D(orientations(gray, CELL // 2, DIRECTIONS), -1, _SPREAD, _SPREAD, anchor=(1, 1))
    skip, apart = 2 * stride // CELL, CELL // stride
    histograms = np.ascontiguousarray(fine[::skip, ::skip].transpose(2, 0, 1))
    energy = padded(np.einsum("kij,kij->ij", histograms, histograms), apart)
    energy = energy[apart:] + energy[:-apart]
    blocks = (energy[:, apart:] + energy[:, :-apart] + np.float32(QUIET**2)) ** -0.5
    rows, columns = histograms.shape[1:]
    features = np.zeros((DIRECTIONS + 4, rows, columns), np.float32)
    for number, (y, x) in enumerate([(0, 0), (0, apart), (apart, 0), (apart, apart)]):
        normalised = np.minimum(histograms * blocks[y : y + rows, x : x + columns], CLIP)
        features[:DIRECTIONS] += normalised
        features[DIRECTIONS + number] = normalised.sum(axis=0) * (4 / DIRECTIONS)
    levels = (features * np.float32(255 / (4 * CLIP))).astype(np.uint8)
    return np.take(_MAP, levels.transpose(1, 2, 0), axis=0).reshape(rows, columns, DEPTH)


def windows(features: Floats, stride: int) -> Floats:
    """A view of every whole window: (rows, columns, ROWS, COLUMNS, DEPTH)."""
    apart = CELL // stride
    size = (ROWS - 1) * apart + 1, (COLUMNS - 1) * apart + 1
    return sliding_window_view(features, size, axis=(0, 1))[..., ::apart, ::apart].transpose(0, 1, 3, 4, 2)
