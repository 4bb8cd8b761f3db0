"""Selective search for text: many ways of finding and grouping regions, and a classifier that ranks the groups."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import cv2
import numpy as np

from framegrep.spot import bands
from framegrep.spot.arrays import Floats
from framegrep.spot.attributes import regions
from framegrep.spot.attributes.groups import Groups, cluster
from framegrep.spot.attributes.regions import Regions
from framegrep.spot.imaging import Image, resize

GRAY = 3  # after blue, green and red
MARGIN = 0.12  # around a group, in its heights


class Variant(NamedTuple):
    """How widely the search diversifies."""

    channels: tuple[int, ...]
    deltas: tuple[int, ...]
    metrics: int  # how many of the complementary ones
    shrink: float  # from one size of the picture to the next


QUICK = Variant((GRAY,), (6,), 2, 3)
EFFICIENT = Variant((GRAY, 0, 2), (4,), 2, 2.5)
FULL = Variant((GRAY, 0, 1, 2), (2, 5), 3, 2)


class Metrics(NamedTuple):
    weights: Floats  # a row of them for each way of measuring the distance between two regions


class TextClassifier(NamedTuple):
    """A perceptron with one hidden layer."""

    hidden_weights: Floats
    hidden_biases: Floats
    text_weights: Floats
    text_bias: Floats

    def __call__(self, features: Floats) -> Floats:
        """Log odds."""
        return np.maximum(features @ self.hidden_weights + self.hidden_biases, 0) @ self.text_weights + self.text_bias


def all_regions(image: Image, variant: Variant) -> Iterator[tuple[Regions, tuple[float, float]]]:
    """Each set comes with the factors from its pixels to the image's."""
    small = image
    while True:
        factors = image.shape[1] / small.shape[1], len(image) / len(small)
        planes = [*cv2.split(small), cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)]
        for channel in variant.channels:
            if channel == GRAY or not np.array_equal(planes[channel], planes[GRAY]):
                yield from ((found, factors) for found in regions.extract(cast(Image, planes[channel]), variant.deltas))
        if min(small.shape[:2]) <= regions.TALLEST:
            return
        small = resize(small, *(round(side / variant.shrink) for side in small.shape[1::-1]))


def all_groups(image: Image, variant: Variant, metrics: Floats) -> Iterator[Groups]:
    for found, factors in all_regions(image, variant):
        for weights in metrics[: variant.metrics]:
            groups = cluster(found, weights)
            yield groups._replace(lines=bands.scaled(groups.lines, *factors))


def scored(image: Image, variant: Variant, metrics: Floats, classifier: TextClassifier) -> tuple[Floats, Floats]:
    """Every group as a band, and the log odds that it is whole words."""
    found = [(groups.lines, classifier(groups.features)) for groups in all_groups(image, variant, metrics)]
    lines, scores = zip((np.zeros((0, 5), np.float32), np.zeros(0, np.float32)), *found, strict=True)
    return np.concatenate(lines), np.concatenate(scores)
