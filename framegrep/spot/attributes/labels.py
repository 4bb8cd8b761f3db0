"""A word's attributes: which characters (PHOC) and which n-grams (PHON) are in which part of it."""

import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framegrep.spot.arrays import Floats
from framegrep.spot.letters import ALPHABET

BIGRAMS, TRIGRAMS, PHOC_BIGRAMS = 150, 50, 50
PHOC, PHON = 604, 450


class Pyramid:
    """For each level, the word is cut into that many equal parts. A symbol is in a part that holds half of it."""

    def __init__(self, symbols: Sequence[str], levels: Sequence[int]) -> None:
        self._index, self._levels = {symbol: number for number, symbol in enumerate(symbols)}, levels
        self._sizes = sorted({len(symbol) for symbol in symbols})

    def __call__(self, word: str) -> Floats:
        histograms = np.zeros((sum(self._levels), len(self._index)), np.float32)
        length = len(word)
        for size in self._sizes:
            for start in range(length - size + 1):
                if (symbol := self._index.get(word[start : start + size])) is not None:
                    first = 0
                    for level in self._levels:
                        a, b = start * level, (start + size) * level
                        for part in range(a // length, min(b // length + 1, level)):
                            if 2 * (min(b, (part + 1) * length) - max(a, part * length)) >= min(b - a, length):
                                histograms[first + part, symbol] = 1
                        first += level
        return histograms.ravel()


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
