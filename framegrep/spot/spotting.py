"""The light half that the papers' engines share. They do not read: they score each word of a query against a region.

A content is an array of records, each with a `left` and a `right` in pixels of the region's strip, HEIGHT high.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from framegrep.errors import QueryError
from framegrep.geometry import Box
from framegrep.sighting import Evidence
from framegrep.spot import letters
from framegrep.spot.arrays import Floats
from framegrep.spot.engine import LOOSE, SCAN_BELOW, THRESHOLD, Lookup, Match, Outcome, Part, Question, Ranking, ranked

HEIGHT, STEP = 32, 4  # a layout has two bytes for each STEP columns, and a strip's width is a multiple of that
DEPTH = 5000
BATCH = 5000  # contents
OPEN_COST = 0.06  # for each end of a match that is no end of a word
WIDEST_SPACE = 2 * HEIGHT
LONGEST_WORD = 24  # letters; a phrase that is longer is only looked for word by word


class Spots(NamedTuple):
    """Where one word may be, among many records."""

    owner: np.ndarray  # the number of the content
    left: np.ndarray
    right: np.ndarray
    likeness: Floats  # from 0 to 1
    odds: Floats  # above 0 where it is this word, and not just one like it
    opens: np.ndarray  # whether a word goes on before it, and after it


class Calibration(NamedTuple):
    """A logistic regression that tells a word from its look-alikes; a second, stricter one for numbers."""

    weights: Floats

    def odds(self, word: str, signs: Floats) -> Floats:
        weights = self.weights[int(any(map(str.isdigit, word)))]
        return np.asarray(signs @ weights[:-1] + weights[-1])


class Word(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def grams(self) -> Sequence[str]: ...

    def spots(self, records: np.ndarray, owners: np.ndarray) -> Spots: ...


class WordMatcher(ABC):
    record: np.dtype[np.void]

    @abstractmethod
    def word(self, text: str, question: Question) -> Word: ...

    @abstractmethod
    def example(self, question: Question) -> Sequence[Word]:
        """The words of its picture."""

    @abstractmethod
    def grams(self, content: bytes) -> Mapping[str, float]: ...

    @abstractmethod
    def extents(self, content: bytes) -> list[Part]:
        """Of the words that it seems to hold, from left to right."""

    def records(self, content: bytes) -> np.ndarray:
        return np.frombuffer(content, self.record)

    def prepare(self, question: Question) -> Phrase:
        if question.exact or question.regex:
            raise QueryError(
                "--exact and --regex need text, which this database's engine does not read: leave them out"
            )
        if question.example:
            return Phrase(self, question, [list(self.example(question))])
        if not (words := letters.words(question.text)):
            raise QueryError(f"the query {question.text!r} has no letter or digit")
        whole = "".join(words)
        ways = [words, *([[whole]] if len(words) > 1 and len(whole) <= LONGEST_WORD else [])]
        possible = all(letters.known(each) and len(each) <= 2 * LONGEST_WORD for each in words)
        return Phrase(self, question, [[self.word(each, question) for each in way] for way in ways if possible])

    def seam_grams(self, content: bytes, following: bytes) -> dict[str, float]:
        """None, since a phrase is looked up by its first word."""
        return {}

    def text(self, content: bytes) -> None:
        return None

    def locate(self, evidence: Evidence, part: Part) -> Box:
        (left, right), layout = part, evidence.layout
        width, rows = len(layout) // 2 * STEP, layout[left // STEP * 2 : -(-right // STEP) * 2]
        top, bottom = min(rows[::2], default=0), max(rows[1::2], default=0)
        top, bottom = (max(top - 1, 0), min(bottom + 1, HEIGHT)) if bottom - top > HEIGHT / 3 else (0, HEIGHT)
        return Box(left / width, top / HEIGHT, min(right / width, 1), bottom / HEIGHT)

    def trim(self, evidence: Evidence, left: float, right: float) -> tuple[Evidence, Box] | None:
        width, slack = len(evidence.layout) // 2 * STEP, HEIGHT / 4
        extents = self.extents(evidence.content)
        if not (inside := [(a, b) for a, b in extents if a + slack >= left * width and b - slack <= right * width]):
            return None
        first, last = inside[0][0] // STEP * STEP, min(-(-inside[-1][1] // STEP) * STEP, width)
        records = self.records(evidence.content)
        kept = records[(records["left"] >= first) & (records["right"] <= last)]
        kept["left"] -= first
        kept["right"] -= first
        layout = evidence.layout[first // STEP * 2 : last // STEP * 2]
        return Evidence(kept.tobytes(), layout, evidence.quality), Box(first / width, 0, last / width, 1)


class _Chain(NamedTuple):
    """The first words of a phrase, found one after the other."""

    score: float
    parts: tuple[Part, ...]


class Phrase:
    bulk = True

    def __init__(self, matcher: WordMatcher, question: Question, ways: list[list[Word]]) -> None:
        """`ways` to cut it into words: as it was typed, and without its spaces."""
        self._matcher, self._question, self._ways = matcher, question, ways
        self._least = max(min(question.min_score, THRESHOLD), SCAN_BELOW)  # for the words of a chain

    def lookups(self) -> list[Lookup] | None:
        least, depth, firsts = self._question.min_score, self._question.depth, [way[0].grams for way in self._ways]
        if not all(firsts) or (least < SCAN_BELOW and not depth):
            return None
        if least >= THRESHOLD:
            return [Lookup([[gram] for gram in grams], _need(grams)) for grams in firsts]
        return [Lookup([grams], 1, depth or DEPTH) for grams in firsts]

    def may_beat(self, content: bytes, score: float) -> bool:
        return True

    def rank(self, contents: Iterable[tuple[bytes, bytes]]) -> Ranking:
        close, loose, rest = [], [], iter(contents)
        while batch := list(islice(rest, BATCH)):
            keys, each = zip(*batch, strict=True)
            records = self._matcher.records(b"".join(each))
            owners = np.repeat(np.arange(len(each)), np.fromiter(map(len, each), int) // records.itemsize)
            found = [(len(way), *self._scored(way[0], records, owners)) for way in self._ways]
            near = {
                owner
                for count, spots, scores in found
                for owner in spots.owner[scores >= (THRESHOLD if count == 1 else self._least)].tolist()
            }
            close += [(keys[owner], self.match([each[owner]])) for owner in sorted(near)]
            loose += [self._loose(keys, near, spots, scores) for count, spots, scores in found if count == 1]
        ranking = ranked(close)
        return ranking._replace(loose=merge(ranking.loose, *loose, key=lambda each: -each[0].score))

    def _loose(
        self, keys: Sequence[bytes], seen: set[int], spots: Spots, scores: Floats
    ) -> Iterator[tuple[Match, bytes]]:
        """The best in each content that has not been seen to."""
        wanted = np.flatnonzero(scores >= self._question.min_score)
        order = wanted[np.argsort(-scores[wanted], kind="stable")]
        order = order[np.sort(np.unique(spots.owner[order], return_index=True)[1])]
        rows = zip(*(each[order] for each in (spots.owner, scores, spots.left, spots.right)), strict=True)
        return ((Match(float(s), ((int(a), int(b)),)), keys[owner]) for owner, s, a, b in rows if owner not in seen)

    def _scored(self, word: Word, records: np.ndarray, owners: np.ndarray) -> tuple[Spots, Floats]:
        spots = word.spots(records, owners)
        likeness = np.clip(spots.likeness - OPEN_COST * spots.opens.sum(axis=1), 0, 1)
        # A number never matches inside a longer one.
        closed = figures_at_ends(word.text) | self._question.word
        sure = (spots.odds > 0) & ~(spots.opens & closed).any(axis=1)
        above = (1 - THRESHOLD) * likeness / (1 + spots.opens.any(axis=1))  # whole words rank above parts of words
        return spots, np.where(sure, THRESHOLD + above, LOOSE * likeness)

    def match(self, contents: Sequence[bytes]) -> Outcome:
        found: list[_Chain] = []
        runs_on = False
        for way in self._ways:
            chains = self._places(way[0], contents[0], 0 if len(way) == 1 else self._least)
            if any(chain.score >= THRESHOLD for chain in chains):
                # So that the postings lead to all that a scan finds.
                filed = len(self._matcher.grams(contents[0]).keys() & way[0].grams) >= _need(way[0].grams)
                chains = [chain._replace(score=min(chain.score, 1 if filed else LOOSE)) for chain in chains]
            for word in way[1:]:
                runs_on |= any(len(each.parts) == len(contents) and self._ends_line(each, contents) for each in chains)
                chains = [longer for chain in chains for longer in self._longer(chain, word, contents)]
            found += (chain for chain in chains if len(chain.parts) == len(contents))
        matches: list[Match] = []
        for score, parts in sorted(found, reverse=True):
            if all(parts[0][1] <= other[0][0] + STEP or other[0][1] <= parts[0][0] + STEP for _, other, _ in matches):
                matches.append(Match(score, parts))
        return Outcome(matches, runs_on)

    def _places(self, word: Word, content: bytes, least: float) -> list[_Chain]:
        records = self._matcher.records(content)
        spots, scores = self._scored(word, records, np.zeros(len(records), int))
        kept = scores >= min(
            max(least, min(self._question.min_score, THRESHOLD), float(scores.max(initial=0)) - 0.3), THRESHOLD
        )
        rows = zip(*(each[kept].tolist() for each in (scores, spots.left, spots.right)), strict=True)
        return [_Chain(score, ((left, right),)) for score, left, right in rows]

    def _ends_line(self, chain: _Chain, contents: Sequence[bytes]) -> bool:
        extents = self._matcher.extents(contents[len(chain.parts) - 1])
        return chain.score >= THRESHOLD and all(right < chain.parts[-1][1] + HEIGHT / 2 for _, right in extents)

    def _longer(self, chain: _Chain, word: Word, contents: Sequence[bytes]) -> Iterator[_Chain]:
        """With the next word beside its last, or at the start of the next region."""
        *earlier, (start, end) = chain.parts
        for score, ((left, right),) in self._places(word, contents[len(earlier)], self._least):
            between = (a for a, b in self._matcher.extents(contents[len(earlier)]) if end <= a and b <= left)
            if -HEIGHT / 4 <= left - end <= WIDEST_SPACE and next(between, None) is None:
                yield _Chain(min(score, chain.score), (*earlier, (start, right)))
        if len(chain.parts) < len(contents) and self._ends_line(chain, contents):
            following = contents[len(chain.parts)]
            for score, parts in self._places(word, following, self._least):
                if all(left > parts[0][0] - HEIGHT / 2 for left, _ in self._matcher.extents(following)):
                    yield _Chain(min(score, chain.score), chain.parts + parts)


def figures_at_ends(word: str) -> np.ndarray:
    return np.array([word[:1].isdigit(), word[-1:].isdigit()])


def _need(grams: Sequence[str]) -> int:
    return -(-len(grams) // 3)
