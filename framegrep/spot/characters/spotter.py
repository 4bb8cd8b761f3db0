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
STRIDE = hog.CELL // 2  # along a strip
STRETCH, STEPS = 1.15, ((0.88, 1), (1, 1.2))  # where a fit begins, and its steps in height and in width
KEPT = 0.04  # the least likelihood of a detection
LEAST_FIT, PROMISING = 0.15, 0.6  # heights
STEADY = 96  # pixels
BIAS = 0.6  # at 1, a squeezed strip would win although it loses its narrow letters
_HALF_WIDTHS = np.array([*WIDTHS.values(), 0]) // 2


class _Fit(NamedTuple):
    """One way of bringing a region to the size and the spacing that the classifiers know."""

    worth: float  # the length of the region that letters explain
    quad: Quad
    stretch: float
    strip: tuple[Image, int, int]  # and the columns that the region lies between
    likelihoods: Floats  # for each place along it, and each letter
    chain: list[int]  # the places of the likeliest row of letters


class CharacterSpotter:
    scout = None

    def __init__(self, weights: Path, preset: str) -> None:
        self._svms = arrays.load(weights, "svms", Classifiers)
        self._step, self._pixels, self._most = EFFORTS[preset]

    def survey(self, image: Image) -> list[Quad]:
        strips, support = self._scan(image, min((self._pixels / image[..., 0].size) ** 0.5, 2.2))
        kept = bands.best(strips, support, self._most, 0.55, nested=True)
        words, lines = _lengthened(strips[kept], 1.5), _lines(strips, support)
        phrases = [line for line in lines if (np.multiply(*bands.shared(words, line)) < 0.85 * bands.areas(line)).all()]
        return list(map(bands.quad, [*words, *phrases]))

    def propose(self, image: Image) -> list[Quad]:
        return list(map(bands.quad, _lines(*self._scan(image, 1.6))))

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
        best = self._fit(image, quad, STRETCH, 4)
        if best.worth < LEAST_FIT * quad.height:
            return None
        for step in STEPS if best.worth > PROMISING * quad.height else ():
            best = self._climbed(image, best, *step)
        ink = Ink(*best.strip)
        likelihoods = graph.pruned(_peaks(best.likelihoods, 4), best.chain, STRIDE)
        places, letters = np.nonzero(likelihoods > KEPT)
        likeliest = best.likelihoods[best.chain].max(axis=1)
        if not (likeliest > 0.5).any():
            return None
        spaces = [(gap.left + gap.right) // 2 for gap in ink.gaps()[1:-1] if gap.sure]
        centres = np.concatenate([places * STRIDE, spaces]).astype(int)
        records = np.zeros(len(centres), RECORD)
        records["letter"] = [*letters, *[SPACE] * len(spaces)]
        records["likelihood"][: len(places)] = 255 * likelihoods[places, letters]
        width = len(likelihoods) * STRIDE
        half = np.minimum(_HALF_WIDTHS[records["letter"]], np.minimum(centres, width - centres))
        records["left"], records["right"] = centres - half, centres + half
        quality = min(float((likeliest**3).sum() / (likeliest**2).sum()) * 1.05, 1)
        content = records[np.argsort(centres, kind="stable")].tobytes()
        return Reading(best.quad, Evidence(content, ink.layout(), round(quality, 3)))

    def _climbed(self, image: Image, start: _Fit, higher: float, wider: float) -> _Fit:
        """Up to two steps that way, for as long as it gets better; or else the other way."""
        for power in (1, -1):
            best, factor = start, higher**power
            for _ in range(2):
                quad = best.quad.part(Box(0, (1 - factor) / 2, 1, (1 + factor) / 2))
                if (fit := self._fit(image, quad, best.stretch * factor * wider**power, 2)).worth <= best.worth:
                    break
                best = fit
            if best is not start:
                return best
        return start

    def _fit(self, image: Image, quad: Quad, stretch: float, reach: int) -> _Fit:
        """The windows are tried up to `reach` pixels above and below the region, which then moves to the best."""
        above = reach + hog.CELL
        strip, left, right = strip_with_sides(image, quad, stretch, above)
        half, rows = hog.COLUMNS * hog.CELL // 2, slice(hog.CELL // STRIDE, -(hog.CELL // STRIDE))
        windows = hog.windows(hog.cells(strip, STRIDE), STRIDE)[
            rows, (left - half) // STRIDE : (right - half) // STRIDE
        ]
        by_row = self._svms.likelihoods(windows).reshape(*windows.shape[:2], -1)
        # The line may wander, but not from one letter to the next.
        strength = by_row.max(axis=2) ** 2
        row = cv2.blur(strength, (STEADY // STRIDE, 1)).argmax(axis=0)
        likelihoods = by_row[row, np.arange(len(row))]
        chain, covered = graph.chain(likelihoods, STRIDE)
        down = int(strength.sum(axis=1).argmax()) * STRIDE - reach
        moved, shown = quad.part(Box(0, down / HEIGHT, 1, 1 + down / HEIGHT)), strip[above + down :][:HEIGHT]
        return _Fit(
            covered / HEIGHT * quad.height / stretch**BIAS, moved, stretch, (shown, left, right), likelihoods, chain
        )


def _lines(strips: Floats, support: Floats) -> Floats:
    return bands.lines(_lengthened(strips[support > TRACKED], 0.6), support[support > TRACKED])


def _lengthened(strips: Floats, heights: float) -> Floats:
    """The windows often miss a word's first and last letters, and are a little large for the others."""
    change = np.array([-heights, heights, 0.05, -0.05, 0], np.float32)
    return np.asarray(strips + (strips[:, 3:4] - strips[:, 2:3]) * change)


def _peaks(likelihoods: Floats, reach: int) -> Floats:
    """Suppression for each letter by itself: zero where it is likelier within that many places."""
    best = cv2.dilate(likelihoods, np.ones((2 * reach - 1, 1), np.uint8))
    return np.asarray(likelihoods * (likelihoods >= best))
