"""Sliding the 36 classifiers over a picture."""

from typing import NamedTuple

import numpy as np

from framegrep.spot.arrays import Floats
from framegrep.spot.characters import hog

BATCH = 512  # windows; their features then stay in the cache


class Classifiers(NamedTuple):
    weights: Floats  # a column for each letter's SVM, and a last for the background's
    biases: Floats
    # From their margins to likelihoods, through one hidden layer.
    hidden_weights: Floats
    hidden_biases: Floats
    mixing: Floats
    offsets: Floats
    gate: Floats  # above this margin, the background's SVM is believed without asking the others

    def likelihoods(self, windows: Floats) -> Floats:
        """Of each letter, in each window."""
        margins = windows.reshape(-1, len(self.weights)) @ self.weights + self.biases
        logits = np.maximum(margins @ self.hidden_weights + self.hidden_biases, 0) @ self.mixing + self.offsets
        odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
        return np.asarray(odds[:, :-1] / odds.sum(axis=1, keepdims=True))

    def scan(self, features: Floats) -> Floats:
        """For each window of a whole picture's cells, the likelihood of its likeliest letter."""
        windows = hog.windows(features, hog.CELL)
        rows, columns = windows.shape[:2]
        by_cell = self.weights[:, -1].reshape(-1, hog.DEPTH) @ features.reshape(-1, hog.DEPTH).T
        by_cell = by_cell.reshape(hog.ROWS, hog.COLUMNS, *features.shape[:2])
        margins = np.full((rows, columns), self.biases[-1])
        for y, x in np.ndindex(hog.ROWS, hog.COLUMNS):
            margins += by_cell[y, x, y : y + rows, x : x + columns]
        found, passed = np.zeros_like(margins), np.argwhere(margins < self.gate)
        for start in range(0, len(passed), BATCH):
            places = tuple(passed[start : start + BATCH].T)
            found[places] = self.likelihoods(windows[places]).max(axis=1)
        return found
