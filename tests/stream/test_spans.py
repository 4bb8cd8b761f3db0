"""Properties of the tracker, on plain values: arrays for pictures, and an engine that knows its few lines by sight."""

from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from footage.render import Text, picture, plain
from framegrep.geometry import Box
from framegrep.index.stitch import stitch
from framegrep.settings import PRESETS
from framegrep.spot import models
from framegrep.spot.engine import Reading
from framegrep.stream.tracker import Tracker
from tests.stored import evidence

RATE, FRAMES, VIEW = 12, 72, Box(0, 0, 160, 128)
LINES = [[Text(words, 16, y, size=20, plate=(0, 0, 0)) for words in ("Gate 13", "Gate 18", "Exit")] for y in (12, 76)]
BACKGROUND = plain(160, 128, (0, 0, 0))


@dataclass
class Still:
    time: float
    end: float
    colour: np.ndarray
    view, size = VIEW, 0

    @property
    def luma(self):
        return np.ascontiguousarray(self.colour[..., 0])


class BySight:
    scout = survey = None

    def propose(self, image):
        ink = image[..., 0] > 60
        rows = np.flatnonzero(np.diff(ink.any(axis=1), prepend=False, append=False)).reshape(-1, 2)
        columns = (np.flatnonzero(ink[top:bottom].any(axis=0)) for top, bottom in rows)
        return [
            Box(x[0], y[0], x[-1] + 1, y[1]).grow(3, 3).quad
            for y, x in zip(rows.tolist(), map(np.ndarray.tolist, columns), strict=True)
        ]

    def describe(self, image, quad):
        row = int(quad.centre[1] > 64)
        half = slice(64 * row, 64 * row + 64)
        known = (text for text in LINES[row] if np.array_equal(picture([text], BACKGROUND)[half], image[half]))
        return next((Reading(quad, evidence(text.words)) for text in known), None)


@st.composite
def programmes(draw):
    """In each row, lines and pauses of half a second or more."""
    texts = []
    for row in LINES:
        first, last = 0, None
        while first + 7 <= FRAMES:
            end, line = min(first + draw(st.integers(7, 30)), FRAMES), draw(st.sampled_from([*row, None]))
            if line and line is not last:
                texts.append(replace(line, start=first / RATE, end=end / RATE))
            first, last = end, line if line is not last else None
    return texts


def tracked(texts, cuts):
    matcher, found = models.load_matcher("lines"), []
    for first, end in pairwise([0, *sorted(cuts), FRAMES]):
        tracker = Tracker(BySight(), matcher, PRESETS["balanced"])
        for number in range(first, end):
            tracker.feed(Still(number / RATE, (number + 1) / RATE, picture(texts, BACKGROUND, number / RATE)))
        found = stitch([*found, *tracker.finish()], matcher, len(found))
    return found, sorted((matcher.text(each.evidence.content), each.start, each.end) for each in found)


@settings(max_examples=25)
@given(programmes(), st.sets(st.integers(1, FRAMES - 1), max_size=4))
def test_cuts_change_nothing_and_nothing_overlaps(texts, cuts):
    for found, told in (tracked(texts, cuts), tracked(texts, ())):
        assert told == sorted((text.words, text.start, text.end) for text in texts)
        for a, b in combinations(found, 2):
            assert a.quad.overlap(b.quad) < 0.1 or a.end <= b.start or b.end <= a.start
