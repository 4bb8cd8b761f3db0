"""Matches at or above the threshold: the query itself, as a reader may have rendered it."""

from collections.abc import Iterator, Sequence

from framegrep.spot.engine import THRESHOLD
from framegrep.spot.folding import BREAK, DECIMAL, FREE, INSIDE, JOINED, THOUSANDS, Folded
from framegrep.spot.neural.grams import SIZE

# What each liberty takes off a score. A whole word, however read, stays above a part of one.
RESPACED, LOOK_ALIKE, UNSURE, MOST_FOR_WHOLE, OPEN_END = 0.01, 0.02, 0.04, 0.09, 0.05
PART = 0.05
LETTERS_PER_UNSURE = 5
LEAST_FORGIVEN_PART = 6  # letters that a query needs before it may both be misread and lie inside a word
LEAST_RUN_TOGETHER = 6  # digits that a number needs before its punctuation may be left out

Path = tuple[int, ...]
"""For each position of the query so far, the position of the line that stands for it."""


def allowance(query: Folded) -> int:
    """How many unsure characters a match may overrule."""
    return min(len(set(query.origin)) // LETTERS_PER_UNSURE, 3)


def paths(query: Folded, line: Folded, starts: int) -> Iterator[Path]:
    """Every way to lay the query on the line from one of its first positions. One that meets its end is short."""
    spare = allowance(query) if line.unsure else 0
    for start in range(starts):
        if line.key[start] == query.key[0] or (spare and start in line.unsure):
            yield from _extend(query, line, (), start, spare, 0)


def _extend(query: Folded, line: Folded, path: Path, position: int, spare: int, calm: int) -> Iterator[Path]:
    """`calm` is the first position of the query where an unsure character may again be overruled."""
    while len(path) < len(query.key) and position < len(line.key):
        index = len(path)
        agrees = line.key[position] == query.key[index]
        if spare and index >= calm and position in line.unsure:
            # A number never matches another, however unsure the reader was.
            digit = line.plain[position].isdigit()
            if not agrees and not (digit and query.plain[index].isdigit()):
                yield from _extend(query, line, (*path, position), position + 1, spare - 1, index + SIZE)
            if path and not digit:
                yield from _extend(query, line, path, position + 1, spare - 1, index + SIZE)
        if not agrees:
            return
        path += (position,)
        position += 1
    yield path


def score(query: Folded, line: Folded, path: Path, word: bool) -> float | None:
    """The score of a whole path, or None if the threshold does not forgive it."""
    first, last = path[0], path[-1] + 1
    if line.gaps[first] == INSIDE or line.gaps[last] == INSIDE or not _numbers_agree(query, line, path):
        return None
    differing = [index for index, position in enumerate(path) if query.plain[index] != line.plain[position]]
    overruled = last - first - len(path)
    for index in differing:
        if query.key[index] != line.key[path[index]]:
            overruled += 1
        elif not _look_alike(query.plain[index], line, path[index]):
            return None
    if len(differing) == len(path):  # SOS is not 505
        return None
    spaces = [(line.gaps[at] == BREAK, query.gaps[index] in (BREAK, FREE)) for index, at in enumerate(path)][1:]
    open_ends = [index for index, at in ((0, first), (len(path) - 1, last)) if line.gaps[at] not in (BREAK, FREE)]
    if open_ends:
        misread = bool(differing or overruled)
        if word or (misread and len(path) < LEAST_FORGIVEN_PART) or set(open_ends) & set(differing):
            return None
        if (True, False) in spaces:  # "ear" is not in "the art"
            return None
    respaced = any(query.gaps[index] != FREE and read != asked for index, (read, asked) in enumerate(spaces, 1))
    cost = min(RESPACED * respaced + LOOK_ALIKE * len(differing) + UNSURE * overruled, MOST_FOR_WHOLE)
    return max(THRESHOLD, 1 - cost - open_cost(len(open_ends)))


def open_cost(ends: int) -> float:
    """What a match loses when that many of its ends lie inside a word."""
    return PART + OPEN_END * ends if ends else 0.0


def _look_alike(asked: str, line: Folded, position: int) -> bool:
    """Both share a key. An I and an l are still told apart where the case shows which it is: mail and mall."""
    if {asked, line.plain[position]} != {"i", "l"} or position in line.unsure:
        return True
    index = line.origin[position]
    before, read, after = line.text[max(index - 1, 0) : index], line.text[index], line.text[index + 1 : index + 3]
    if read == "l":
        return not before.islower()
    return read == "I" and (before + after[:1] != (before + after[:1]).upper() or after[1:].islower())


def _numbers_agree(query: Folded, line: Folded, path: Sequence[int]) -> bool:
    for index, gap, neighbour in ((0, path[0], path[0] - 1), (-1, path[-1] + 1, path[-1] + 1)):
        digit = query.plain[index].isdigit() or line.plain[path[index]].isdigit()
        if digit and line.gaps[gap] in (JOINED, DECIMAL, THOUSANDS) and _may_be_digit(line, neighbour):
            return False
    asked_marks, read_marks, digits = set(), set(), 0
    for index, position in enumerate(path):
        asked, read = query.gaps[index], line.gaps[position]
        if index and (asked == DECIMAL) != (read == DECIMAL) and THOUSANDS not in (asked, read):
            return False
        if not query.plain[index].isdigit():
            continue
        digits += 1
        if _is_fraction(query, index) != _is_fraction(line, position):
            return False
        if index and query.plain[index - 1].isdigit():
            if position - path[index - 1] > 1:
                return False
            asked_marks |= {(index, _is_punctuated(query, index))} if asked == BREAK else set()
            read_marks |= {(index, _is_punctuated(line, position))} if read == BREAK else set()
    # Readers add and lose spaces, and people write a date or a phone number in one piece. But 2-1 is not 21.
    unshared = {i for i, _ in asked_marks} ^ {i for i, _ in read_marks}
    punctuated = any(index in unshared and mark for index, mark in asked_marks | read_marks)
    if asked_marks and read_marks:
        return not punctuated and (not unshared or len(asked_marks) != len(read_marks))
    return not punctuated or digits >= LEAST_RUN_TOGETHER


def _may_be_digit(line: Folded, position: int) -> bool:
    """A digit, or an O, I or l with no letter beside it."""
    beside = [
        line.plain[at]
        for at, gap in ((position - 1, position), (position + 1, position + 1))
        if line.gaps[gap] == JOINED
    ]
    return line.plain[position].isdigit() or (line.plain[position] in "oil" and "".join(beside).isdigit())


def _is_fraction(text: Folded, position: int) -> bool:
    """As in .5, with no digit before the point."""
    index = text.origin[position]
    return text.text[max(index - 2, 0) : index].strip() == "." and text.text[index - 1] == "."


def _is_punctuated(text: Folded, position: int) -> bool:
    return bool(text.text[text.origin[position - 1] + 1 : text.origin[position]].strip())
