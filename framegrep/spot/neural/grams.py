"""The n-grams of lines and of queries.

A match at the threshold differs from the query only in look-alikes, which share a key, and in unsure characters, at
most one in any gram. A line is also filed under its grams with an unsure character blanked or skipped, so that each
gram of the query is certain to lead to it.
"""

from collections.abc import Iterator
from functools import partial

from framegrep.spot.engine import Lookup
from framegrep.spot.folding import Folded, is_ideographic, join

SIZE = 3
ANY, END, SEAM = "?", "$", "\n"


def _windows(key: str, line: Folded, start: int) -> Iterator[tuple[str, int]]:
    """The grams that begin at a position, each with the position after its end."""
    if start + 2 <= len(key) and _is_pair(key[start : start + 2]):
        yield key[start : start + 2], start + 2
    end = start + SIZE
    if end > len(key):
        return
    yield key[start:end], end
    for position in range(start, end):
        if position in line.unsure:
            yield key[start:position] + ANY + key[position + 1 : end], end
            if position > start and end < len(key):
                yield key[start:position] + key[position + 1 : end + 1], end + 1


def _is_pair(key: str) -> bool:
    """Two ideographs are a word, and rare enough to look up."""
    return len(key) == 2 and not key.isascii() and any(map(is_ideographic, key))


def of_line(line: Folded) -> set[str]:
    key = line.key
    special = range(len(key) * bool(line.unsure or not key.isascii()))
    plain = {key[start : start + SIZE] for start in range(len(key) - SIZE + 1)}
    return plain.union(gram for start in special for gram, _ in _windows(key, line, start))


def of_seam(line: Folded, following: Folded) -> set[str]:
    both, seam = join([line, following]), len(line.key)
    starts = range(max(seam - SIZE, 0), seam)
    return {SEAM + gram for start in starts for gram, end in _windows(both.key + END, both, start) if end > seam}


def _clause(gram: str, forgiving: bool) -> list[str]:
    return [gram, *(gram[:index] + ANY + gram[index + 1 :] for index in range(SIZE) if forgiving)]


def lookups(key: str, forgiving: bool) -> list[Lookup] | None:
    """One for the whole query on one line, and one for each place where its first line could end."""
    if len(key) < SIZE:
        return [Lookup([[key]]), Lookup([[SEAM + key]])] if _is_pair(key) else None
    clauses = [_clause(key[start : start + SIZE], forgiving) for start in range(len(key) - SIZE + 1)]

    def across(start: int) -> list[str]:
        """After a line that gives a gram one letter, the next may end before the gram does."""
        return [SEAM + gram for gram in clauses[start] + _clause(key[start : start + 2] + END, forgiving)]

    found = [Lookup(clauses), Lookup([across(0)], then=partial(_rest, key[1:], forgiving))]
    for index, clause in enumerate(clauses):
        seam = [[SEAM + gram for gram in clause], *([across(index + 1)] if index + 1 < len(clauses) else [])]
        rest = partial(_rest, key[index + 2 :], forgiving)
        found.append(Lookup([*seam, *clauses[max(index - 4, 0) : index]], then=rest))
    return found


def _rest(key: str, forgiving: bool) -> list[Lookup] | None:
    """For what is left of the query after its first line."""
    return [each._replace(then=None) for each in lookups(key, forgiving) or ()] if len(key) >= SIZE else None


def loose_lookup(key: str, edits: int) -> Lookup:
    """The lines that may be within that many edits of the query: each edit spoils three grams at most."""
    clauses = [_clause(key[start : start + SIZE], True) for start in range(len(key) - SIZE + 1)]
    return Lookup(clauses, need=max(1, len(clauses) - SIZE * edits))
