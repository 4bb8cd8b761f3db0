"""The heavy half of the characters engine."""

from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from framegrep.geometry import Box, Quad
from framegrep.sighting import Evidence
from framegrep.spot import arrays, bands
from framegrep.spot.arrays import Floats
from framegrep.spot.characters import graph, hog
from framegrep.spot.characters.detections import RECORD, SPACE, WIDTHS
from framegrep.spot.characters.windows import Classifiers
from framegrep.spot.engine import Reading
from framegrep.spot.imaging import Image, padded, resize
from framegrep.spot.ink import Ink, strip_with_sides
from framegrep.spot.spotting import HEIGHT

# For each preset: the step between scales; and for a still image, its pixels at the first and the strips kept.
EFFORTS = {"fast": (1.4, 1_000_000, 25), "balanced": (1.26, 2_400_000, 60), "thorough": (1.19, 4_000_000, 150)}
NARROW = 1.45  # every other scale is stretched by this much, for condensed letters
TRACKED = 0.8  # the least support of a strip that is tracked
PAD = 3 * hog.CELL  # around a picture, so that windows reach its edges
ABOVE = 2 * hog.CELL  # rows over and under a strip
KEPT = 0.04  # the least likelihood of a detection
LEAST_FIT = 0.5
_HALF_WIDTHS = np.array([*WIDTHS.values(), 0]) // 2


class _Fit(NamedTuple):
    """One way of bringing a region to the size and the spacing that the classifiers know."""

    worth: float
    quad: Quad
    stretch: float
    strip: Image
    left: int
    right: int
    likelihoods: Floats  # for each place along it, and each letter


class CharacterSpotter:
    scout = None

    def __init__(self, weights: Path, preset: str) -> None:
        self._svms = arrays.load(weights, "svms", Classifiers)
        self._step, self._pixels, self._most = EFFORTS[preset]

    def survey(self, image: Image) -> list[Quad]:
        strips, support = self._scan(image, min((self._pixels / image[..., 0].size) ** 0.5, 2.2))
        kept = strips[bands.best(strips, support, self._most, 0.55, nested=True)]
        # The windows often miss a word's first and last letters.
        kept[:, :2] += (kept[:, 3:4] - kept[:, 2:3]) * np.array([-1.5, 1.5], np.float32)
        return list(map(bands.quad, kept))

    def propose(self, image: Image) -> list[Quad]:
        strips, support = self._scan(image, 1.6)
        return list(map(bands.quad, bands.lines(strips[support > TRACKED], support[support > TRACKED])))

    def _scan(self, image: Image, scale: float) -> tuple[Floats, Floats]:
        gray = cast(Image, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        found, stretch = [(np.zeros((0, 5), np.float32), np.zeros(0, np.float32))], 1.0
        while min(gray.shape) * scale >= HEIGHT / 2:
            width, height = round(gray.shape[1] * scale * stretch), round(len(gray) * scale)
            cells = hog.cells(padded(resize(gray, width, height), PAD), hog.CELL)
            strips, support = graph.strips(self._svms.scan(cells))
            strips[:, :4] -= PAD
            found.append((bands.scaled(strips, gray.shape[1] / width, len(gray) / height), support))
            scale, stretch = scale / self._step, NARROW / stretch
        strips, support = map(np.concatenate, zip(*found, strict=True))
        return strips, support

    def describe(self, image: Image, quad: Quad) -> Reading | None:
        best = max((self._fit(image, quad, stretch) for stretch in (0.95, 1.35)), key=lambda fit: fit.worth)
        if best.worth < LEAST_FIT:
            return None
        for ways in (((0.86, 1), (1.16, 1)), ((1, 0.8), (1, 1.22))):
            others = (self._fit(image, _higher(best.quad, a), best.stretch * b) for a, b in ways)
            best = max(best, *others, key=lambda fit: fit.worth)
        best = self._fit(image, best.quad, best.stretch, hog.CELL // 2)
        ink = Ink(best.strip[ABOVE:-ABOVE], best.left, best.right)
        places, letters = np.nonzero(_peaks(best.likelihoods, 4) > KEPT)
        likeliest = _peaks(best.likelihoods.max(axis=1, keepdims=True), 4)
        if not (likeliest > 0.5).any():
            return None
        spaces = [(gap.left + gap.right) // 2 for gap in ink.gaps()[1:-1] if gap.sure]
        centres = np.concatenate([places * (hog.CELL // 2), spaces]).astype(int)
        records = np.zeros(len(centres), RECORD)
        records["letter"] = [*letters, *[SPACE] * len(spaces)]
        records["likelihood"][: len(places)] = 255 * best.likelihoods[places, letters]
        half = np.minimum(_HALF_WIDTHS[records["letter"]], np.minimum(centres, best.right - best.left - centres))
        records["left"], records["right"] = centres - half, centres + half
        quality = min(float((likeliest**3).sum() / (likeliest**2).sum()) * 1.05, 1)
        content = records[np.argsort(centres, kind="stable")].tobytes()
        return Reading(best.quad, Evidence(content, ink.layout(), round(quality, 3)))

    def _fit(self, image: Image, quad: Quad, stretch: float, stride: int = hog.CELL) -> _Fit:
        strip, left, right = strip_with_sides(image, quad, stretch, ABOVE)
        half, rows = hog.COLUMNS * hog.CELL // 2, slice(hog.CELL // stride, -(hog.CELL // stride))
        features = hog.cells(strip, stride)
        windows = hog.windows(features, stride)[rows, (left - half) // stride : (right - half) // stride]
        likelihoods = self._svms.likelihoods(windows).reshape(*windows.shape[:2], -1).max(axis=0)
        worth = float((_peaks(likelihoods.max(axis=1, keepdims=True), 8 // stride) ** 2).sum())
        return _Fit(worth, quad, stretch, strip, left, right, likelihoods)


def _higher(quad: Quad, factor: float) -> Quad:
    return quad.part(Box(0, (1 - factor) / 2, 1, (1 + factor) / 2))


def _peaks(likelihoods: Floats, reach: int) -> Floats:
    """Suppression for each letter by itself: zero where it is likelier within that many places."""
    best = cv2.dilate(likelihoods, np.ones((2 * reach - 1, 1), np.uint8))
    return np.asarray(likelihoods * (likelihoods >= best))
