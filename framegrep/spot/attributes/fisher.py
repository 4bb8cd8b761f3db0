"""From a strip of text to the Fisher vectors of its parts: dense SIFT, PCA and a Gaussian mixture.

The statistics are gathered once for each column of the strip, so that many overlapping words cost little more than one.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from framegrep.spot.arrays import Floats
from framegrep.spot.gradients import orientations
from framegrep.spot.imaging import Image

STEP = 2  # pixels between descriptors along a strip
DIRECTIONS = 8
# The side of a SIFT bin, and the rows that descriptors are centred on, both in steps.
SIZES = {2: (4, 6, 8, 10, 12), 3: (6, 8, 10)}
PARTS = 8  # of a word, from left to right; each has its own Fisher vector
FAINT = 0.12  # of the strip's mean edge strength: patches much fainter than this count as empty

_PLACES = np.array([(row / 8 - 1, size - 2.5) for size, rows in SIZES.items() for row in rows], np.float32)


def sift(strip: Image) -> Floats:
    """RootSIFT on a grid: (columns, descriptors in a column, 128)."""
    cells = orientations(strip, STEP, DIRECTIONS)
    cells *= np.float32(1 / (cells.mean() + 1e-3))
    columns, found = cells.shape[1], []
    for size, rows in SIZES.items():
        box = np.full(size, 1 / size, np.float32)
        tent = np.convolve(box, box)
        margin = (3 * size + 1) // 2
        padded = np.zeros((len(cells) + 2 * margin, columns + 2 * margin, DIRECTIONS), np.float32)
        padded[margin:-margin, margin:-margin] = cells
        roots = np.sqrt(np.abs(cv2.sepFilter2D(padded, -1, tent, tent)))
        windows = sliding_window_view(roots, (3 * size + 1,) * 2, axis=(0, 1))[:, :columns, :, ::size, ::size]
        found.append(windows[rows[0] : rows[-1] + 1 : rows[1] - rows[0]].transpose(1, 0, 3, 4, 2))
    descriptors = np.concatenate(found, axis=1).reshape(columns, len(_PLACES), -1)
    energy = np.einsum("ijk,ijk->ij", descriptors, descriptors) + np.float32(FAINT * descriptors.shape[2])
    descriptors *= (energy**-0.5)[..., None]
    return descriptors


def reduced(descriptors: Floats, mean: Floats, components: Floats) -> Floats:
    """After PCA, with each one's height and size added, so that the Gaussians can tell those apart."""
    flat = descriptors.reshape(-1, len(mean)) @ components.T - components @ mean
    places = np.broadcast_to(_PLACES, (len(descriptors), *_PLACES.shape))
    return np.concatenate([flat.reshape(*descriptors.shape[:2], -1), places], axis=2)


class Vocabulary(NamedTuple):
    sift_mean: Floats
    sift_components: Floats
    priors: Floats  # of the Gaussians, whose covariances are diagonal
    means: Floats
    deviations: Floats


class Encoder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._pca, (priors, means, deviations) = vocabulary[:2], vocabulary[2:]
        precisions = deviations**-2
        constant = np.log(priors) - np.log(deviations).sum(axis=1) - (means**2 * precisions).sum(axis=1) / 2
        self._log_density = np.hstack([constant[:, None], means * precisions, -precisions / 2]).T.copy()
        self._means, self._deviations, self._weights = means, deviations, priors[:, None] ** -0.5
        self.size = 2 * means.size

    def __call__(self, strip: Image, spans: Floats) -> Floats:
        """For each (left, right) in pixels of the strip: (spans, PARTS, size)."""
        x = reduced(sift(strip), *self._pca)
        moments = np.concatenate([np.ones_like(x[..., :1]), x, x * x], axis=2)
        shares = moments.reshape(-1, moments.shape[2]) @ self._log_density
        shares -= shares.max(axis=1, keepdims=True)
        shares = np.exp(np.maximum(shares, -20))  # smaller numbers would be slow to multiply
        shares /= shares.sum(axis=1, keepdims=True)
        by_column = shares.reshape(*x.shape[:2], -1).transpose(0, 2, 1) @ moments
        sums = _pooling(spans / np.float32(STEP), len(x)) @ by_column.reshape(len(x), -1)
        vectors = self._gradients(sums.reshape(len(sums), *by_column.shape[1:])).reshape(len(spans), PARTS, -1)
        roots = np.abs(vectors)
        scale = (roots.sum(axis=2, keepdims=True) + np.float32(1e-6)) ** -0.5
        np.copysign(np.sqrt(roots, out=roots), vectors, out=roots)
        roots *= scale
        return np.asarray(roots)

    def _gradients(self, sums: Floats) -> Floats:
        """For each Gaussian's mean and deviation, from its sums of 1, x and x²."""
        size = self._means.shape[1]
        count, first, second = sums[..., :1], sums[..., 1 : 1 + size], sums[..., 1 + size :]
        centred = first - self._means * count
        spread = (second - self._means * (first + centred)) / self._deviations**2 - count
        return np.stack([centred * (self._weights / self._deviations), spread * (self._weights / 2**0.5)], axis=1)


def _pooling(spans: Floats, columns: int) -> Floats:
    """How much each column counts in each part of each span. Neighbouring parts blend."""
    widths = np.maximum(spans[:, 1:] - spans[:, :1], 1) / PARTS
    places = (np.arange(columns, dtype=np.float32) + 0.5 - spans[:, :1]) / widths
    weights = np.maximum(1 - np.abs(places[:, None] - (np.arange(PARTS, dtype=np.float32)[:, None] + 0.5)), 0)
    return np.asarray(weights * ((places > 0) & (places < PARTS))[:, None], np.float32).reshape(-1, columns)
