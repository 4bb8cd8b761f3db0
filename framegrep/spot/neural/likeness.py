"""Matches below the threshold: how much the closest part of a line resembles the query."""

from collections.abc import Callable

from rapidfuzz import fuzz

from framegrep.spot.folding import BREAK, FREE, LOOK_ALIKES, Folded

# In edits: to change a look-alike, to change or drop an unsure character, and to begin or end inside a word.
LOOK_ALIKE, UNSURE, OPEN_END = 0.3, 0.6, 0.3
REMOTE = 0.45  # lines that are less alike than this, at a glance, are not worth aligning
_ASCII = [chr(code).lower() for code in range(128)]
_KEYS = (
    "".join(char if char == "m" else char.translate(LOOK_ALIKES) for char in _ASCII).encode().ljust(256),
    bytes(code for code, char in enumerate(_ASCII) if not char.isalnum()),
)


def likeness(query: Folded, line: Folded, word: bool) -> tuple[float, int, int]:
    """From 0 to 1, with the first position of the closest part and the one after its last."""
    # RapidFuzz would look for the line in the query, if the line were the shorter.
    rough = (fuzz.partial_ratio if len(line.plain) > len(query.plain) else fuzz.ratio)(query.key, line.key) / 100
    if rough < REMOTE:
        return rough / 2, 0, len(line.plain)
    asked, read = _letters(query), _letters(line)
    positions = [position for position, _, _ in read] + [len(line.plain)]
    open_end = 1.0 if word else OPEN_END
    edges = [0 if line.gaps[position] in (BREAK, FREE) else open_end for position in positions]
    doubts = [UNSURE if position in line.unsure else 1.0 for position in positions]
    # An edit distance that may begin and end anywhere in the line. Each cell also holds where it began.
    row = [(edge, index) for index, edge in enumerate(edges)]
    for _, letter, key in asked:
        above, row = row, [(row[0][0] + 1, 0)]
        for index, (_, other, other_key) in enumerate(read):
            change = 0 if letter == other else LOOK_ALIKE if key == other_key else doubts[index]
            (diagonal, a), (up, b), (left, c) = above[index], above[index + 1], row[index]
            row.append(min((diagonal + change, a), (up + 1, b), (left + doubts[index], c)))
    ends = ((cost + edges[end], start, end) for end, (cost, start) in enumerate(row) if end > start)
    edits, first, last = min(ends, default=(len(asked), 0, len(read)))
    return max(1 - edits / (len(asked) + 1), rough / 2), positions[first], positions[last]


def sieve(query: Folded, least: float) -> Callable[[str, list[int]], bool]:
    """A test of a text and its unsure characters. Cheap, and false only if the likeness is under `least`."""
    asked = "".join(key for _, _, key in _letters(query))
    # Each edit costs the part that it has in common with the query one letter at most.
    edits = (1 - least + 0.002) * (len(asked) + 1)
    cutoffs = [max(100 * (1 - int(edits / cost) / len(asked)) - 0.01, 0) for cost in (1, UNSURE)]

    def test(text: str, unsure: list[int]) -> bool:
        if not text.isascii() or not (cutoff := cutoffs[bool(unsure)]):
            return True
        return fuzz.partial_ratio(asked, text.encode().translate(*_KEYS).decode(), score_cutoff=cutoff) > 0

    return test


def _letters(text: Folded) -> list[tuple[int, str, str]]:
    """Position, letter and key. An m counts once here."""
    pairs = enumerate(zip(text.plain, text.key, strict=True))
    return [(position, letter, letter if letter == "m" else key) for position, (letter, key) in pairs if letter != "M"]
