"""From Fisher vectors to attributes, and from attributes to the subspace that pictures share with strings."""

from typing import NamedTuple

import numpy as np

from framegrep.spot.arrays import Floats
from framegrep.spot.attributes.labels import PHOC, PHON


class Classifiers(NamedTuple):
    """A linear SVM for each attribute, and a last one for being a word at all.

    Their weights are the product of two matrices. The first is the same for every part of a word, so what a letter
    looks like is learned once for all its places.
    """

    part_weights: Floats
    attribute_weights: Floats
    attribute_biases: Floats

    def __call__(self, fisher: Floats) -> Floats:
        parts = fisher.reshape(-1, fisher.shape[2]) @ self.part_weights
        return parts.reshape(len(fisher), -1) @ self.attribute_weights + self.attribute_biases


def split(margins: Floats) -> tuple[Floats, Floats, Floats]:
    """PHOC, PHON, and being a word."""
    return margins[:, :PHOC], margins[:, PHOC : PHOC + PHON], margins[:, -1]


def likelihoods(margins: Floats) -> Floats:
    """With the squared hinge loss, a margin from -1 to 1 is a probability from 0 to 1."""
    return np.clip((margins + 1) / 2, 0, 1)


class Projection(NamedTuple):
    """One side of the CCA."""

    mean: Floats
    weights: Floats

    def __call__(self, attributes: Floats) -> Floats:
        """Of unit length, so that a dot product is a cosine."""
        projected = (attributes - self.mean) @ self.weights
        return np.asarray(projected / np.linalg.norm(projected, axis=-1, keepdims=True))
