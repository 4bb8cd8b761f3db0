"""A word's attributes: which characters (PHOC) and which n-grams (PHON) are in which part of it."""

import string
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from framegrep.spot.arrays import Floats
from framegrep.spot.letters import ALPHABET

BIGRAMS, TRIGRAMS, PHOC_BIGRAMS = 150, 50, 50
PHOC, PHON = 604, 450


class Pyramid:
    """For each level, the word is cut into that many equal parts. A symbol is in a part that holds half of it."""

    def __init__(self, symbols: Sequence[str], levels: tuple[int, ...]) -> None:
        self._index, self._levels = {symbol: number for number, symbol in enumerate(symbols)}, levels
        self._sizes = sorted({len(symbol) for symbol in symbols})

    def __call__(self, word: str) -> Floats:
        count = len(self._index)
        histograms = np.zeros(sum(self._levels) * count, np.float32)
        ones = [
            part * count + symbol
            for size in self._sizes
            for start, parts in enumerate(_parts(self._levels, len(word), size))
            if (symbol := self._index.get(word[start : start + size])) is not None
            for part in parts
        ]
        histograms[ones] = 1
        return histograms


@cache
def _parts(levels: tuple[int, ...], length: int, size: int) -> list[list[int]]:
    """For each place of a symbol of that size in a word, the parts that it is in, counted through all the levels."""
    parts = [(level, part) for level in levels for part in range(level)]
    return [
        [
            number
            for number, (level, part) in enumerate(parts)
            if 2 * (min((start + size) * level, (part + 1) * length) - max(start * level, part * length))
            >= min(size * level, length)
        ]
        for start in range(length - size + 1)
    ]


class Ngrams(NamedTuple):
    commonest: np.ndarray  # bigrams, and then trigrams


class Labels:
    def __init__(self, ngrams: Sequence[str]) -> None:
        """`ngrams` are the commonest bigrams, and then the commonest trigrams."""
        self.grams = [*ngrams, *string.digits]
        self._phoc = Pyramid(ALPHABET, (2, 3, 4, 5)), Pyramid(ngrams[:PHOC_BIGRAMS], (2,))
        self._phon = Pyramid(ngrams, (2,)), Pyramid(string.digits, (2, 3))

    def phoc(self, word: str) -> Floats:
        return np.concatenate([pyramid(word) for pyramid in self._phoc])

    def phon(self, word: str) -> Floats:
        return np.concatenate([pyramid(word) for pyramid in self._phon])


def by_gram(phon: Floats) -> Floats:
    """For each row of PHON scores, that of each of `Labels.grams` wherever it is."""
    split = 2 * (BIGRAMS + TRIGRAMS)
    ngrams, digits = phon[:, :split].reshape(len(phon), 2, -1), phon[:, split:].reshape(len(phon), 5, -1)
    return np.hstack([ngrams.max(axis=1), digits.max(axis=1)])
