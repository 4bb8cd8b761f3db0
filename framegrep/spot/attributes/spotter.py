"""The heavy half of the attributes engine."""

from pathlib import Path

import numpy as np

from framegrep.geometry import Quad
from framegrep.sighting import Evidence
from framegrep.spot import arrays, bands
from framegrep.spot.attributes import proposals
from framegrep.spot.attributes.embedding import Classifiers, Projection, likelihoods, split
from framegrep.spot.attributes.fisher import Encoder, Vocabulary
from framegrep.spot.attributes.hypotheses import GRAMS, RECORD, UNIT
from framegrep.spot.attributes.labels import by_gram
from framegrep.spot.attributes.proposals import MARGIN, Metrics, TextClassifier
from framegrep.spot.engine import Reading
from framegrep.spot.imaging import Image, resize
from framegrep.spot.ink import Gap, Ink, strip_with_sides
from framegrep.spot.spotting import HEIGHT

# For each preset: the variant; and for a still image, the pixels that it is searched at and the regions that are kept.
EFFORTS = {
    "fast": (proposals.QUICK, 500_000, 40),
    "balanced": (proposals.EFFICIENT, 950_000, 120),
    "thorough": (proposals.FULL, 1_200_000, 200),
}
# Log odds of the text classifier. What is tracked must be likelier than what is only kept.
SURVEYED, TRACKED = -4.5, 0.5
SAME_WINDOW = 0.9  # overlap
LEAST_WORD, LEAST_LINE = -0.4, 0.2  # margins of the SVM for being a word
WIDEST = 14 * HEIGHT  # of a word


class AttributeSpotter:
    scout = None

    def __init__(self, weights: Path, preset: str) -> None:
        self._variant, self._pixels, self._most = EFFORTS[preset]
        self._grouping = arrays.load(weights, "metrics", Metrics).weights, arrays.load(weights, "text", TextClassifier)
        self._encoder = Encoder(arrays.load(weights, "vocabulary", Vocabulary))
        self._svms, self._project = (
            arrays.load(weights, "svms", Classifiers),
            arrays.load(weights, "pictures", Projection),
        )

    def survey(self, image: Image) -> list[Quad]:
        height, width = image.shape[:2]
        scale = min((self._pixels / (width * height)) ** 0.5, 1.5)
        small = resize(image, max(round(width * scale), 1), max(round(height * scale), 1))
        groups, odds = proposals.scored(small, self._variant, *self._grouping)
        groups, odds = groups[odds > SURVEYED], odds[odds > SURVEYED]
        kept = np.vstack([groups[bands.best(groups, odds, self._most, 0.75, nested=True)], self._lines(groups, odds)])
        kept = bands.scaled(kept, width / small.shape[1], height / len(small))
        return list(dict.fromkeys(map(bands.quad, bands.grown(kept, MARGIN))))

    def propose(self, image: Image) -> list[Quad]:
        lines = self._lines(*proposals.scored(image, self._variant, *self._grouping))
        return list(map(bands.quad, bands.grown(lines, MARGIN)))

    def _lines(self, groups: arrays.Floats, odds: arrays.Floats) -> arrays.Floats:
        groups, odds = groups[odds > TRACKED], odds[odds > TRACKED]
        return bands.lines(groups, odds + np.log((groups[:, 1] - groups[:, 0]) / (groups[:, 3] - groups[:, 2])))

    def describe(self, image: Image, quad: Quad) -> Reading | None:
        strip, left, right = strip_with_sides(image, quad)
        ink = Ink(strip, left, right)
        if not (windows := _windows(ink.gaps(), right - left)):
            return None
        spans = np.array([window[:2] for window in windows], np.float32)
        phoc, phon, word = split(self._svms(self._encoder(strip[:, left:right], spans)))
        phoc, grams = likelihoods(phoc), likelihoods(by_gram(phon))
        clarity = (phoc**3).sum(axis=1) / ((phoc**2).sum(axis=1) + 0.05)
        records = np.zeros(len(windows), RECORD)
        records["left"], records["right"] = spans.T
        records["opens"], records["clarity"] = [window[2:] for window in windows], 255 * clarity
        records["grams"] = likeliest = np.argsort(-grams, axis=1, kind="stable")[:, :GRAMS]
        records["weights"] = 255 * np.take_along_axis(grams, likeliest, axis=1)
        records["vector"] = np.clip(np.round(self._project(phoc) * UNIT), -127, 127)
        if word.max() < LEAST_LINE:
            return None
        records = records[word > LEAST_WORD]
        return Reading(quad, Evidence(records.tobytes(), ink.layout(), round(min(float(clarity.max()) * 1.08, 1), 3)))


def _windows(gaps: list[Gap], width: int) -> list[tuple[int, int, bool, bool]]:
    """The stretches between gaps that may be a word or two, and whether each end may be inside a word."""
    found: list[tuple[int, int, bool, bool]] = []
    margin, last = round(MARGIN * HEIGHT * 0.8), len(gaps) - 1
    pairs = [(a, b) for a in range(last) for b in range(a + 1, min(a + 9, last + 1))]
    for a, b in sorted({*pairs, (0, last)}, key=lambda pair: (-gaps[pair[0]].sure - gaps[pair[1]].sure, pair)):
        bounded = (gaps[a].sure or a == 0) + (gaps[b].sure or b == last)
        spaces = sum(gap.sure for gap in gaps[a + 1 : b])
        if (a, b) != (0, last) and spaces > (bounded == 2) - (bounded == 0 and b - a > 1):
            continue
        left, right = max(gaps[a].right - margin, 0), min(gaps[b].left + margin, width)
        alike = (min(right, y) - max(left, x) > SAME_WINDOW * (max(right, y) - min(left, x)) for x, y, *_ in found)
        if HEIGHT / 4 <= right - left <= WIDEST and not any(alike):
            found.append((left, right, not gaps[a].sure, not gaps[b].sure))
    return sorted(found)
