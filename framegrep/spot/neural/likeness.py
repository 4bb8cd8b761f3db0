"""Matches below the threshold: how much the closest part of a line resembles the query."""

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from framegrep.spot.neural.folding import BREAK, FREE, Folded

PARTIAL_WEIGHT = 0.6


def likeness(query: Folded, line: Folded, word: bool) -> tuple[float, int, int]:
    """From 0 to 1, with the first position of the closest words and the one after their last."""
    asked, read = _letters(query.plain), line.plain
    edges = [position for position, gap in enumerate(line.gaps) if gap in (BREAK, FREE)]
    most_words = query.gaps.count(BREAK) + query.gaps.count(FREE)
    whole, first, last = max(
        (fuzz.ratio(asked, _letters(read[first:last])), first, last)
        for index, first in enumerate(edges)
        for last in edges[index + 1 : index + 1 + most_words]
    )
    # Words are often read without their spaces. RapidFuzz would swap the two if the line were the shorter.
    letters = _letters(read)
    partial = whole if word or len(letters) <= len(asked) else max(whole, fuzz.partial_ratio(asked, letters))
    # The ratio likes a word with a letter missing; the edit distance, one with a letter changed.
    whole = (whole + 100 * Levenshtein.normalized_similarity(asked, _letters(read[first:last]))) / 2
    return (PARTIAL_WEIGHT * partial + (1 - PARTIAL_WEIGHT) * whole) / 100, first, last


def _letters(plain: str) -> str:
    """An m counts once here."""
    return plain.replace("M", "")
