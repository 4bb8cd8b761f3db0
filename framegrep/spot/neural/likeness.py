"""Matches below the threshold: how much the closest part of a line resembles the query."""

from rapidfuzz import fuzz

from framegrep.spot.folding import BREAK, FREE, Folded

# In edits: to change a look-alike, to change or drop an unsure character, and to begin or end inside a word.
LOOK_ALIKE, UNSURE, OPEN_END = 0.3, 0.6, 0.3
REMOTE = 0.45  # lines that are less alike than this, at a glance, are not worth aligning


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


def _letters(text: Folded) -> list[tuple[int, str, str]]:
    """Position, letter and key. An m counts once here."""
    pairs = enumerate(zip(text.plain, text.key, strict=True))
    return [(position, letter, letter if letter == "m" else key) for position, (letter, key) in pairs if letter != "M"]
