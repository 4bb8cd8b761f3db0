"""The light half of the neural engine."""

from difflib import SequenceMatcher

from framegrep.errors import QueryError
from framegrep.geometry import Box
from framegrep.sighting import Evidence
from framegrep.spot.engine import Part, Query, Question
from framegrep.spot.folding import same_figures
from framegrep.spot.neural import grams, line
from framegrep.spot.neural.queries import Exact, Pattern, Phrase, folded

# Two readings of a long line that each doubt a quarter of it agree no better than this.
BLUR_LETTERS, BLUR_LIKENESS = 12, 0.6


class LineMatcher:
    def prepare(self, question: Question) -> Query:
        if question.rank or question.depth:
            raise QueryError("--rank and --depth are for --model characters or attributes; this database holds lines")
        if question.regex:
            return Pattern(question)
        return Exact(question) if question.exact else Phrase(question)

    def grams(self, content: bytes) -> dict[str, float]:
        return dict.fromkeys(grams.of_line(folded(content)), 1.0)

    def seam_grams(self, content: bytes, following: bytes) -> dict[str, float]:
        return dict.fromkeys(grams.of_seam(folded(content), folded(following)), 1.0)

    def text(self, content: bytes) -> str:
        return line.unpack(content)[0]

    def locate(self, evidence: Evidence, part: Part) -> Box:
        return line.locate(evidence, *part)

    def trim(self, evidence: Evidence, left: float, right: float) -> tuple[Evidence, Box] | None:
        return line.trim(evidence, left, right)

    def same(self, content: bytes, other: bytes) -> bool:
        """They may differ in a few characters that either reading doubts, but not in a number unless both are blurs."""
        a, b = folded(content), folded(other)
        if a.key == b.key:
            return same_figures(a, b)
        if not (a.unsure or b.unsure):
            return False
        if all(len(each.key) >= BLUR_LETTERS and 4 * len(each.unsure) > len(each.key) for each in (a, b)):
            return SequenceMatcher(None, a.key, b.key, autojunk=False).ratio() >= BLUR_LIKENESS
        differing = 0
        for kind, a0, a1, b0, b1 in SequenceMatcher(None, a.key, b.key, autojunk=False).get_opcodes():
            if kind == "equal":
                continue
            doubted = any(at in a.unsure for at in range(a0, a1)) or any(at in b.unsure for at in range(b0, b1))
            if not doubted or any(char.isdigit() for char in a.plain[a0:a1] + b.plain[b0:b1]):
                return False
            differing += max(a1 - a0, b1 - b0)
        return 4 * differing <= max(len(a.key), len(b.key))
