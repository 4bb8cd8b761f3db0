"""The light half of the attributes engine."""

from functools import cached_property
from pathlib import Path

import numpy as np

from framegrep.errors import QueryError
from framegrep.spot import arrays, letters
from framegrep.spot.arrays import Floats
from framegrep.spot.attributes.embedding import Projection
from framegrep.spot.attributes.hypotheses import RECORD, UNIT
from framegrep.spot.attributes.labels import Labels, Ngrams
from framegrep.spot.engine import Part, Question
from framegrep.spot.spotting import HEIGHT, Calibration, Phrase, Spots, WordMatcher, figures_at_ends

HOPELESS = 0.45  # a cosine; below it, no word is compared with its rivals
EXAMPLE, SAME = 0.8, 0.93  # cosines between two pictures of one word, and between two of one showing of it
FILED = 20  # the least weight of a gram, of 255
CLEAR = 110  # the least clarity of a hypothesis that stands for a word of its line


class AttributeMatcher(WordMatcher):
    record = RECORD

    def __init__(self, weights: Path) -> None:
        self._weights = weights
        self.labels = Labels(arrays.load(weights, "ngrams", Ngrams).commonest.tolist())
        self._project = arrays.load(weights, "strings", Projection)

    @cached_property
    def calibration(self) -> Calibration:
        return arrays.load(self._weights, "calibration", Calibration)

    def vectors(self, words: list[str]) -> Floats:
        return self._project(np.array([self.labels.phoc(word) for word in words]))

    def prepare(self, question: Question) -> Phrase:
        if question.rank:
            raise QueryError("--rank is for --model characters; this database holds attributes")
        return super().prepare(question)

    def word(self, text: str, question: Question) -> Typed:
        return Typed(self, text)

    def example(self, question: Question) -> list[Shown]:
        records = self.records(b"".join(question.example))
        clearest = records[[np.argmax((records["right"] - records["left"]) * (records["clarity"] / 255) ** 2)]]
        words = np.concatenate([self._words(content) for content in question.example])
        return [
            Shown(_vectors(word), [gram for gram, weight in self.grams(word.tobytes()).items() if weight >= 0.5])
            for word in (words if len(words) > 1 else clearest)
        ]

    def grams(self, content: bytes) -> dict[str, float]:
        records = self.records(content)
        pairs = sorted(zip(records["weights"].ravel().tolist(), records["grams"].ravel().tolist(), strict=True))
        return {self.labels.grams[gram]: weight / 255 for weight, gram in pairs if weight >= FILED}

    def extents(self, content: bytes) -> list[Part]:
        return [(int(each["left"]), int(each["right"])) for each in self._words(content)]

    def same(self, content: bytes, other: bytes) -> bool:
        """Each word of either has its like in the other."""
        for a, b in ((content, other), (other, content)):
            cosines = _vectors(self._words(a)) @ _vectors(self.records(b)).T
            if not cosines.size or cosines.max(axis=1).min() < SAME:
                return content == other
        return True

    def _words(self, content: bytes) -> np.ndarray:
        """The hypotheses that lie between two spaces and hold no other such."""
        records = self.records(content)
        left, right, (before, after) = records["left"], records["right"], records["opens"].T
        whole = (~before | (left < HEIGHT / 2)) & (~after | (right == right.max(initial=0)))
        records = records[whole & (records["clarity"] >= CLEAR)]
        left, right = records["left"], records["right"]
        return np.asarray(records[((left[:, None] <= left) & (right <= right[:, None])).sum(axis=1) == 1])


class Typed:
    def __init__(self, matcher: AttributeMatcher, text: str) -> None:
        self._matcher, self.text, self._vector = matcher, text, matcher.vectors([text])[0]
        self.grams = [gram for gram in matcher.labels.grams if gram in text]

    @cached_property
    def _rivals(self) -> Floats:
        return self._matcher.vectors(letters.rivals(self.text))

    def signs(self, records: np.ndarray) -> Floats:
        """The cosine, and its lead over that of the likeliest word that is one letter off."""
        vectors, length = _vectors(records), len(self.text)
        cosines = vectors @ self._vector
        lead = cosines - (vectors @ self._rivals.T).max(axis=1)
        return np.column_stack(
            [
                cosines,
                lead,
                lead * length,
                cosines / length,
                np.full(len(records), 1 / length),
                records["clarity"] / 255,
            ]
        )

    def spots(self, records: np.ndarray, owners: np.ndarray) -> Spots:
        cosines, odds = _vectors(records) @ self._vector, np.zeros(len(records), np.float32)
        if (hopeful := cosines > HOPELESS).any():
            odds[hopeful] = self._matcher.calibration.odds(self.text, self.signs(records[hopeful]))
        return _spots(self.text, records, owners, cosines, odds)


class Shown:
    text = ""

    def __init__(self, vector: Floats, grams: list[str]) -> None:
        self._vector, self.grams = vector, grams

    def spots(self, records: np.ndarray, owners: np.ndarray) -> Spots:
        cosines = _vectors(records) @ self._vector
        return _spots(self.text, records, owners, cosines, cosines - EXAMPLE)


def _vectors(records: np.ndarray) -> Floats:
    return np.asarray(np.multiply(records["vector"], 1 / UNIT, dtype=np.float32))


def _spots(word: str, records: np.ndarray, owners: np.ndarray, cosines: Floats, odds: Floats) -> Spots:
    left, right, opens = records["left"], records["right"], records["opens"]
    # A gap that leaves room for the margins of both its windows is too narrow to end a number, but ends a word.
    starts, ends = (owners << 17) + left, (owners << 17) + right
    spaced = np.column_stack([_is_spaced(-starts, -ends), _is_spaced(ends, starts)])
    opens = opens & (figures_at_ends(word) | ~spaced)
    # The power brings a word that is one letter off to about the likeness that it has with the other engines.
    return Spots(owners, left, right, np.clip(cosines, 0, 1) ** 0.75, odds, opens)


def _is_spaced(ends: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Whether the next window starts close after each end, and not before it."""
    starts = np.append(np.sort(starts), np.iinfo(np.int64).max // 2)
    gaps = starts[np.searchsorted(starts, ends - HEIGHT // 4)] - ends
    return np.asarray((gaps >= 0) & (gaps < HEIGHT))
