"""Text reduced to what matching compares: letters and digits, and the kind of gap before each."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

# The gap before a position.
INSIDE = "_"  # none: one character folded to several, as ß to ss
JOINED = "+"
BREAK = " "  # a space, punctuation or a line's end
FREE = "|"  # beside an ideograph, where words need no space
DECIMAL = "."
THOUSANDS = ","

LOOK_ALIKES = str.maketrans("oilsbmM", "01158rn")
# Letters whose accent Unicode does not split off. An m takes two positions, so that rn can stand for it.
_SPELLED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "m": "mM"})
IDEOGRAPHS = "\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # and kana
_IDEOGRAPH = re.compile(f"[{IDEOGRAPHS}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f]")
_NUMBER = re.compile(r"\d+(?:[.,．]\d+)+")
_PIECE = re.compile("([0-9A-LN-Za-ln-z]+)|(.)", re.DOTALL)  # a run of characters that fold to one each, or another
_MINUS = str.maketrans("−–—－＋", "----+")
_VOICING = "\u3099\u309a"  # part of the kana before them


class Folded(NamedTuple):
    text: str
    plain: str  # without case, accents, width, spaces or punctuation
    key: str  # the same, with look-alikes made equal
    gaps: str  # before each position, and after the last
    origin: Sequence[int]  # the index in `text` of each position
    unsure: Collection[int]  # positions


def is_ideographic(char: str) -> bool:
    return not char.isascii() and _IDEOGRAPH.match(char) is not None


@cache
def _fold_character(char: str) -> str:
    if unicodedata.category(char)[0] not in "LNM":  # else ™ would add letters to the word before it
        return ""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold()))
    return "".join(part for part in bare if unicodedata.category(part)[0] in "LNM").translate(_SPELLED)


def _separators(text: str) -> dict[int, str]:
    """What each point or comma between digits means. In dates, versions and lists it is only punctuation."""
    kinds = {}
    for number in _NUMBER.finditer(text):
        marks = [index for index in range(*number.span()) if not text[index].isdigit()]
        lengths = [end - mark - 1 for mark, end in zip(marks, [*marks[1:], number.end()], strict=True)]
        if all(length == 3 for length in lengths[:-1]):
            kinds.update(dict.fromkeys(marks, THOUSANDS))
            last, before = text[marks[-1]], text[marks[-2]] if len(marks) > 1 else ","
            if last != before or (len(marks) == 1 and lengths[-1] != 3):
                kinds[marks[-1]] = DECIMAL
            elif lengths[-1] != 3:
                kinds.update(dict.fromkeys(marks, BREAK))
    return kinds


def fold(text: str, unsure: Collection[int] = ()) -> Folded:
    plain, gaps, origin = "", "", list[int]()
    separators, gap = _separators(text), BREAK
    for piece in _PIECE.finditer(text):
        index, (run, char) = piece.start(), piece.groups()
        if not (letters := run.lower() if run else _fold_character(char)):
            if unicodedata.category(char) not in ("Mn", "Cf"):  # a loose accent or a soft hyphen parts no words
                gap = separators.get(index, BREAK)
            continue
        if letters[0] in _VOICING:
            gap = INSIDE
        elif gap == JOINED and (is_ideographic(letters[0]) or is_ideographic(plain[-1])):
            gap = FREE
        plain += letters
        gaps += gap + (JOINED if run else INSIDE) * (len(letters) - 1)
        origin += range(index, piece.end()) if run else [index] * len(letters)
        gap = JOINED
    doubted = frozenset(position for position, index in enumerate(origin) if index in unsure) if unsure else ()
    return Folded(text, plain, plain.translate(LOOK_ALIKES), gaps + BREAK, origin, doubted)


def same_figures(a: Folded, b: Folded) -> bool:
    """For two texts with one key. A mark that one reading lacks may have been missed, unless it is a decimal point."""
    if [gap == DECIMAL for gap in a.gaps] != [gap == DECIMAL for gap in b.gaps]:
        return False
    (signs, parts), (other_signs, other_parts) = map(_marks, (a, b))
    moved = len(parts) == len(other_parts) and parts != other_parts  # 10-9 and 1-09
    return not moved and all(other_signs.get(at, sign) == sign for at, sign in signs.items())


def _marks(text: Folded) -> tuple[dict[int, str], list[int]]:
    """The signs and currencies before its numbers, by position, and the positions where digits are parted."""
    firsts = [at for at, char in enumerate(text.plain) if char.isdigit() and text.gaps[at] == BREAK]
    before = {at: text.text[: text.origin[at]][-1:].translate(_MINUS) for at in firsts}
    signs = {at: char for at, char in before.items() if char and (char in "+-" or unicodedata.category(char) == "Sc")}
    return signs, [at for at in firsts if at and text.plain[at - 1].isdigit()]


def join(lines: Sequence[Folded]) -> Folded:
    """Adjacent lines as one text, with a line break between them."""
    text, plain, key, gaps, origin, unsure = lines[0]
    for line in lines[1:]:
        origin = [*origin, *(index + len(text) + 1 for index in line.origin)]
        unsure = {*unsure, *(position + len(plain) for position in line.unsure)}
        text, plain, key, gaps = f"{text}\n{line.text}", plain + line.plain, key + line.key, gaps[:-1] + line.gaps
    return Folded(text, plain, key, gaps, origin, unsure)
