"""This engine's evidence: the letters that were detected along a region, from left to right."""

import numpy as np

from framegrep.spot.letters import ALPHABET

CAPITAL = 20  # pixels of a strip that a capital is high
SPACE = len(ALPHABET)  # in place of a letter, marks a gap between words
SURE = 128  # a likelihood

RECORD = np.dtype([("left", "<u2"), ("right", "<u2"), ("letter", "u1"), ("likelihood", "u1")])

_NARROW, _WIDE = {"i": 0.4, "j": 0.6, "l": 0.6, "1": 0.7, "t": 0.75, "f": 0.75, "r": 0.8}, {"m": 1.25, "w": 1.25}
WIDTHS = {letter: (_NARROW | _WIDE).get(letter, 0.9) * CAPITAL for letter in ALPHABET}  # in either case


def distance(first: str, second: str) -> float:
    """That is expected between the centres of two neighbours."""
    return (WIDTHS[first] + WIDTHS[second]) / 2
