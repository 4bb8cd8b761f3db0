"""The last layer of PP-OCR's reader, which spends a fifth of its time on 18,000 classes that are seldom near.

Every step is scored against the Latin classes and a sample of the rest. Only where none of the first leads by far is
it scored against all.
"""

import re
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import openvino
from numpy.typing import NDArray

from framegrep.spot.arrays import Floats

# For one layer, known by its checksum. The lead was chosen on word crops and on rendered lines of its whole alphabet.
CHECKSUM, SAMPLE, LEAD = 0xB43FE47F, 16, 14.0
LAST_LATIN, LIKE_LATIN = "\u024f", re.compile("[\u0250-\u04ff\uff00-\uffef]")  # Greek, and full-width forms

Best = tuple[Floats, NDArray[np.intp]]  # for each step, the probability of the likeliest class, and that class


def split(model: Any) -> tuple[Any, Floats | None]:
    """The model without that layer, if it has it; and the layer, with its biases as a last row."""
    for node in model.get_ordered_ops():
        if node.get_type_name() == "MatMul" and zlib.crc32(weights := _constant(node)) == CHECKSUM:
            (add,) = node.output(0).get_target_inputs()
            body = openvino.Model([node.input_value(0)], model.get_parameters())
            return body, np.vstack([weights, _constant(add.get_node())])
    return model, None


def _constant(node: Any) -> Any:
    return getattr(node.input_value(1).get_node(), "data", b"")


class Shortlist:
    def __init__(self, layer: Floats, alphabet: Sequence[str]) -> None:
        latin = np.array([char <= LAST_LATIN for char in alphabet])
        self._layer, self._latin = layer, np.flatnonzero(latin)
        alike = np.array([bool(LIKE_LATIN.match(char)) for char in alphabet])
        others = np.union1d(np.flatnonzero(~latin)[::SAMPLE], np.flatnonzero(alike))
        self._short = layer[:, np.append(self._latin, others)]

    def __call__(self, features: Floats) -> Best:
        scores = features @ self._short[:-1] + self._short[-1]
        latin, others = np.split(scores, [len(self._latin)], axis=1)
        near = latin.max(axis=1) - others.max(axis=1) < LEAD
        probabilities, classes = _best(latin)
        classes = self._latin[classes]
        if near.any():
            probabilities[near], classes[near] = _best(features[near] @ self._layer[:-1] + self._layer[-1])
        return probabilities, classes


def _best(scores: Floats) -> Best:
    return 1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1), scores.argmax(axis=1)
