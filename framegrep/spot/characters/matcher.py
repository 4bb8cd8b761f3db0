"""The light half of the characters engine."""

import string
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from framegrep.errors import OptionError, QueryError
from framegrep.spot import arrays, letters
from framegrep.spot.arrays import Floats
from framegrep.spot.characters import scores
from framegrep.spot.characters.detections import CAPITAL, RECORD, SPACE, SURE, WIDTHS
from framegrep.spot.characters.scores import APART, NEIGHBOURS, Detections, Found
from framegrep.spot.engine import Part, Question
from framegrep.spot.folding import LOOK_ALIKES
from framegrep.spot.spotting import Calibration, Spots, WordMatcher

RANKS = {"presence": scores.presence, "rso": scores.ordering, "rsp": scores.positioning}
FILED = 60  # the least likelihood of both letters of a bigram, of 255
FOREIGN_COST = 0.25  # for each other letter in a word's place, in letters of its own
SAME = 0.8  # the share of their letters that two descriptions of one line have in common
OPEN_ODDS = 2.0  # that a part of a word needs, since the middle of a long word looks like many short ones
STRAY_FIGURE = 0.6
PRESENT = 0.9  # the worth of every letter or pair at which the simpler scores take it for the word


class CharacterMatcher(WordMatcher):
    record = RECORD

    def __init__(self, weights: Path) -> None:
        self._weights = weights

    @cached_property
    def calibration(self) -> Calibration:
        return arrays.load(self._weights, "calibration", Calibration)

    def word(self, text: str, question: Question) -> Spelled:
        if (rank := question.rank or "rsp") not in RANKS:
            raise OptionError(f"unknown rank {rank!r}: choose {', '.join(RANKS)}")
        return Spelled(self, text, rank)

    def example(self, question: Question) -> list[Spelled]:
        if not (words := " ".join(map(self._spelling, question.example)).split()):
            raise QueryError(f"{question.text}: no letter was found in the picture")
        return [self.word(word, question) for word in words]

    def grams(self, content: bytes) -> dict[str, float]:
        """The pairs of neighbours in the graph."""
        records = self.records(content)
        records = records[records["likelihood"] >= FILED]
        centres = (records["left"].astype(int) + records["right"]) // 2
        apart = centres - centres[:, None]
        firsts, seconds = (records[each] for each in np.nonzero((apart > CAPITAL / 4) & (apart < NEIGHBOURS)))
        weights = np.minimum(firsts["likelihood"], seconds["likelihood"])
        pairs = sorted(zip(weights.tolist(), firsts["letter"].tolist(), seconds["letter"].tolist(), strict=True))
        return {(letters.ALPHABET[a] + letters.ALPHABET[b]).translate(LOOK_ALIKES): w / 255 for w, a, b in pairs}

    def extents(self, content: bytes) -> list[Part]:
        found: list[Part] = []
        spaced = True
        for left, right, letter in self._likeliest(content):
            if letter != SPACE:
                if spaced or left - found[-1][1] > CAPITAL:
                    found.append((left, right))
                found[-1] = found[-1][0], right
            spaced = letter == SPACE
        return found

    def same(self, content: bytes, other: bytes) -> bool:
        """A letter comes and goes from frame to frame, so a few may differ; but no number."""
        spelled = [self._spelling(each).translate(LOOK_ALIKES) for each in (content, other)]
        a, b = (text.replace(" ", "") for text in spelled)
        numbers = [[word for word in text.split() if _is_number(word)] for text in spelled]
        return a == b or (numbers[0] == numbers[1] and SequenceMatcher(None, a, b, autojunk=False).ratio() >= SAME)

    def _likeliest(self, content: bytes) -> list[tuple[int, int, int]]:
        return [each[:3] for each in self.records(content).tolist() if each[3] >= SURE or each[2] == SPACE]

    def _spelling(self, content: bytes) -> str:
        return "".join(f"{letters.ALPHABET} "[letter] for *_, letter in self._likeliest(content))


class Spelled:
    def __init__(self, matcher: CharacterMatcher, text: str, rank: str) -> None:
        self._matcher, self.text, self._rank = matcher, text, rank
        self.grams = sorted({a + b for a, b in pairwise(text.translate(LOOK_ALIKES))})

    def found(self, detections: Detections) -> tuple[Found, Floats]:
        """With the signs by which it is told from a word that is one letter off."""
        found, length = RANKS[self._rank](detections.nodes(self.text), self.text), len(self.text)
        foreign = detections.foreign(self.text, found.first, found.last)
        missing = np.minimum((1 - found.score) * length, 4)
        signs = np.column_stack(
            [found.score, missing, found.weakest, np.minimum(foreign, 2), np.full(len(foreign), 1 / length)]
        )
        if self._rank == "rsp":
            found = found._replace(score=found.score - FOREIGN_COST * foreign / length)
        return found, signs

    def spots(self, records: np.ndarray, owners: np.ndarray) -> Spots:
        detections = Detections(records, owners)
        (first, last, score, weakest), signs = self.found(detections)
        odds = self._matcher.calibration.odds(self.text, signs) if self._rank == "rsp" else weakest - PRESENT
        if any(map(str.isdigit, self.text)):  # with another figure in it, it is another number
            odds = np.where(detections.foreign(self.text, first, last, string.digits) < STRAY_FIGURE, odds, -1)
        owner = last // APART
        left = np.maximum(first - owner * APART - int(WIDTHS[self.text[0]] / 2), 0)
        right = last - owner * APART + int(WIDTHS[self.text[-1]] / 2)
        opens = detections.opens(self.text, first, last)
        odds = np.asarray(odds - OPEN_ODDS * opens.any(axis=1) * (self._rank == "rsp"), np.float32)
        return Spots(owner, left, right, score, odds, opens)


def _is_number(word: str) -> bool:
    """Once look-alikes are figures, so are some letters of most words."""
    return word.isdigit() or any(figure in word for figure in "234679")
