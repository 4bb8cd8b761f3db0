"""The three scores of a word, each computed for many regions at once."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from framegrep.spot import letters
from framegrep.spot.arrays import Floats
from framegrep.spot.characters.detections import CAPITAL, SPACE, SURE, WIDTHS, distance
from framegrep.spot.spotting import figures_at_ends

TRUNCATION = 0.75  # a likelihood above this counts for no more
LOOK_ALIKE = 0.7  # what the detection of a letter's look-alike counts for
SPREAD = 0.3  # of the distance between two neighbours, as a share of the one expected
MOST_MISSED = 2  # letters in a row
NEIGHBOURS = 1.8 * CAPITAL  # the furthest apart
SPACED = 0.15 * CAPITAL  # further apart than usual
APART = 1 << 16  # regions are laid end to end along one axis, this far apart


class Nodes(NamedTuple):
    """The detections of one letter, in order."""

    places: np.ndarray
    worth: Floats  # from 0 to 1


class Found(NamedTuple):
    """A word's first and last place, and how well it fits there."""

    first: np.ndarray
    last: np.ndarray
    score: Floats
    weakest: Floats  # the worth of its least likely letter


class Detections:
    def __init__(self, records: np.ndarray, owners: np.ndarray) -> None:
        self.places = owners * APART + (records["left"].astype(int) + records["right"]) // 2
        self.letters, self.likelihoods = records["letter"].copy(), records["likelihood"] / np.float32(255)

    def nodes(self, word: str) -> list[Nodes]:
        found = {}
        for letter in set(word):
            counts = np.zeros(SPACE + 1, np.float32)
            counts[[letters.INDEX[each] for each in letters.look_alikes(letter)]] = LOOK_ALIKE
            counts[letters.INDEX[letter]] = 1
            chosen = np.flatnonzero(counts.astype(bool)[self.letters])
            worth = np.minimum(self.likelihoods[chosen] / TRUNCATION, 1) ** 0.6 * counts[self.letters[chosen]]
            # Of a letter and its look-alike in one place, only the likelier.
            near = np.diff(self.places[chosen]) < CAPITAL / 4
            beaten = np.zeros(len(worth), bool)
            beaten[:-1] = near & (worth[:-1] < worth[1:])
            beaten[1:] |= near & (worth[1:] <= worth[:-1])
            found[letter] = Nodes(self.places[chosen][~beaten], worth[~beaten])
        return [found[letter] for letter in word]

    def foreign(self, word: str, first: np.ndarray, last: np.ndarray, among: str = letters.ALPHABET) -> Floats:
        """How much was detected between those places of letters that are not the word's."""
        other = np.array([letter in among for letter in f"{letters.ALPHABET} "], np.float32)
        other[[letters.INDEX[each] for letter in word for each in letters.look_alikes(letter)]] = 0
        sums = np.concatenate([[0], np.cumsum(other[self.letters] * self.likelihoods**2, dtype=float)])
        ends = np.searchsorted(self.places, [first - CAPITAL // 4, last + CAPITAL // 4])
        return np.asarray(sums[ends[1]] - sums[ends[0]], np.float32)

    def opens(self, word: str, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Whether a letter comes next, before and after, and no space."""
        marks = (self.likelihoods >= SURE / 255) | (self.letters == SPACE)
        places = np.concatenate([[-APART], self.places[marks], [np.iinfo(np.int64).max // 2]])
        is_letter = np.concatenate([[False], self.letters[marks] != SPACE, [False]])
        before, after = np.searchsorted(places, first - CAPITAL // 4) - 1, np.searchsorted(places, last + CAPITAL // 4)
        # Where no space was seen, a letter that stands well off still ends a word, though not a number.
        widths = np.concatenate([[0], np.array([*WIDTHS.values(), 0])[self.letters[marks]], [0]])
        beside = np.column_stack([before, after])
        apart = np.abs(places[beside] - np.column_stack([first, last]))
        usual = (widths[beside] + [WIDTHS[word[0]], WIDTHS[word[-1]]]) / 2
        return np.asarray(is_letter[beside] & (apart < np.where(figures_at_ends(word), 1.4 * CAPITAL, usual + SPACED)))


def presence(nodes: list[Nodes], word: str) -> Found:
    """Whether each letter is somewhere in the strip."""
    owners = np.unique(np.concatenate([each.places for each in nodes]) // APART)
    best, places = np.zeros((len(nodes), len(owners)), np.float32), np.full((len(nodes), len(owners)), np.nan)
    for number, each in enumerate(nodes):
        order = np.argsort(each.worth, kind="stable")  # of several, the last that is written stays
        columns = np.searchsorted(owners, each.places[order] // APART)
        best[number, columns], places[number, columns] = each.worth[order], each.places[order]
    return Found(
        np.nanmin(places, axis=0).astype(int), np.nanmax(places, axis=0).astype(int), best.mean(0), best.min(0)
    )


def ordering(nodes: list[Nodes], word: str) -> Found:
    """RSO: which of its pairs of letters are neighbours in the strip, in that order. Presence breaks ties."""
    found = presence(nodes, word)
    pairs = np.zeros((max(len(nodes) - 1, 1), len(found.first)), np.float32) + (len(nodes) == 1) * found.score
    for number, (a, b) in enumerate(pairwise(nodes)):
        for which in _nearest(a.places, b.places - CAPITAL):
            apart = b.places - a.places[which]
            worth = np.minimum(a.worth[which], b.worth) * ((apart > CAPITAL / 4) & (apart < NEIGHBOURS))
            np.maximum.at(pairs[number], np.searchsorted(found.first // APART, b.places // APART), worth)
    return found._replace(score=0.9 * pairs.mean(axis=0) + 0.1 * found.score, weakest=pairs.min(axis=0))


def positioning(nodes: list[Nodes], word: str) -> Found:
    """RSP: the likeliest chain of its letters, and of their pairs at the distances expected. Some may be missed."""
    offsets = np.cumsum([0, *(distance(a, b) for a, b in pairwise(word))])
    chains: list[Found] = []  # for each letter, the best that ends in each of its detections
    for index, (places, worth) in enumerate(nodes):
        best = Found(places - round(offsets[index]), places, worth, worth * (index == 0))
        for earlier in range(max(index - 1 - MOST_MISSED, 0), index):
            expected, before, beside = offsets[index] - offsets[earlier], chains[earlier], earlier == index - 1
            for which in _nearest(before.last, places - round(expected)):
                off = (places - before.last[which] - expected) / (SPREAD * (expected + CAPITAL / 2))
                fit = np.exp(-np.minimum(off * off / 2, 30)).astype(np.float32)
                pair = np.sqrt(worth * nodes[earlier].worth[which]) * fit * beside
                score = before.score[which] + worth * np.sqrt(fit) + pair
                weakest = np.minimum(before.weakest[which], worth * np.sqrt(fit)) * beside
                better = (score > best.score) & (fit > 0.01)
                best = Found(
                    *(
                        np.where(better, *two)
                        for two in zip((before.first[which], places, score, weakest), best, strict=True)
                    )
                )
        chains.append(best)
    ends = [
        Found(
            first,
            last + round(offsets[-1] - offset),
            score / np.float32(2 * len(word) - 1),
            weakest * (offset == offsets[-1]),
        )
        for offset, (first, last, score, weakest) in list(zip(offsets, chains, strict=True))[-1 - MOST_MISSED :]
    ]
    return Found(*map(np.concatenate, zip(*ends, strict=True)))


def _nearest(places: np.ndarray, wanted: np.ndarray) -> list[np.ndarray]:
    """The indices of the places on either side of each that is wanted."""
    after = np.searchsorted(places, wanted)
    return [np.maximum(after - 1, 0), np.minimum(after, len(places) - 1)] if len(places) else []
