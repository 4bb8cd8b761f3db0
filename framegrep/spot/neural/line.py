"""The neural engine's evidence: a line as read, the characters it was unsure of, and where each lies."""

import struct
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import msgpack

from framegrep.geometry import Box
from framegrep.sighting import Evidence
from framegrep.spot.folding import is_ideographic

# A layout is a byte for each step from one character to the next; or, if one is too long, two for each place.
STEPS, FULL_WIDTH = 32, 0xFFFF  # to a character of average width; to the line
LONGEST_WORD = 30  # past this many characters without a space, a ticker is cut between any two


def pack(text: str, unsure: Iterable[int], centres: Sequence[float], quality: float) -> Evidence:
    places = [round(centre * STEPS * len(centres)) for centre in centres]
    steps = [place - before for before, place in pairwise([0, *places])]
    if all(0 <= step < 256 for step in steps):
        layout = bytes(steps)
    else:
        layout = struct.pack(f"<{len(centres)}H", *(round(centre * FULL_WIDTH) for centre in centres))
    return Evidence(msgpack.packb([text, sorted(unsure)]), layout, round(quality, 3))


def retyped(evidence: Evidence, text: str) -> Evidence:
    """With as many other characters in the same places, none of them unsure."""
    return evidence._replace(content=msgpack.packb([text, []]))


def unpack(content: bytes) -> tuple[str, list[int]]:
    text, unsure = msgpack.unpackb(content)
    return text, unsure


def _centres(evidence: Evidence) -> list[float]:
    if len(evidence.layout) == len(unpack(evidence.content)[0]):
        return [place / (STEPS * len(evidence.layout)) for place in accumulate(evidence.layout)]
    return [value / FULL_WIDTH for (value,) in struct.iter_unpack("<H", evidence.layout)]


def locate(evidence: Evidence, first: int, last: int) -> Box:
    """Where the characters from `first` up to `last` lie, in fractions of the line."""
    centres = _centres(evidence)
    reach = 0.75 * (centres[-1] - centres[0]) / max(len(centres) - 1, 1)
    left = max(centres[first] - reach, centres[first - 1]) if first else 0.0
    right = min(centres[last - 1] + reach, centres[last]) if last < len(centres) else 1.0
    return Box(left, 0, right, 1)


def trim(evidence: Evidence, left: float, right: float) -> tuple[Evidence, Box] | None:
    """The words whose characters all lie between two fractions of the line, and the part of it that they fill."""
    (text, unsure), centres = unpack(evidence.content), _centres(evidence)
    words = [(first, last) for first, last in _words(text) if centres[first] >= left and centres[last - 1] <= right]
    if not any(char.isalnum() for first, last in words for char in text[first:last]):
        return None
    first, last = words[0][0], words[-1][1]
    # Cut halfway to the words that are left out, so that a later read of those starts in the gap.
    before, after = len(text[:first].rstrip()) - 1, len(text) - len(text[last:].lstrip())
    x0 = (centres[before] + centres[first]) / 2 if first else 0.0
    x1 = (centres[last - 1] + centres[after]) / 2 if last < len(text) else 1.0
    kept = pack(
        text[first:last],
        [index - first for index in unsure if first <= index < last],
        [(centre - x0) / (x1 - x0) for centre in centres[first:last]],
        evidence.quality,
    )
    return kept, Box(x0, 0, x1, 1)


def _words(text: str) -> list[tuple[int, int]]:
    words: list[tuple[int, int]] = []
    for index, char in enumerate(text):
        if char == " ":
            continue
        first, last = words[-1] if words else (0, -1)
        if last == index and last - first < LONGEST_WORD and not is_ideographic(text[index - 1]):
            words[-1] = first, index + 1
        else:
            words.append((index, index + 1))
    return words
