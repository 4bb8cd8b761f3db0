"""Windows to learn from: letters in rendered lines, the places between them, and what is taken for one in photos."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from framegrep.spot import letters
from framegrep.spot.characters import detections, hog
from framegrep.spot.characters.windows import Classifiers
from training.materials import Materials
from training.render import pixels
from training.render.dice import Dice
from training.render.layout import Line
from training.render.lines import Crop, LineRenderer
from training.render.pixels import Bytes, Floats

BACKGROUND = len(letters.ALPHABET)
STRIDE = hog.CELL // 2
HEIGHT, WIDTH = (hog.ROWS + 2) * hog.CELL, hog.COLUMNS * hog.CELL  # a cell above and below, for the blocks
ROW = hog.CELL // STRIDE
BESIDE = 4  # pixels; a window that is further than this from every letter's centre is background

Windows = tuple[Floats, list[int]]


def _framed(line: Line, scale: float, shift: float) -> tuple[float, float, float, float]:
    unit, top = line.body * scale / detections.CAPITAL, hog.CELL + hog.TOP + detections.CAPITAL / 2 + shift
    middle = line.baseline - line.body / 2
    return top * unit - middle, middle + (HEIGHT - top) * unit - len(line.ink), 1.2 * line.body, 1.2 * line.body


def _aligned(dice: Dice, line: Line) -> tuple[float, float, float, float]:
    return _framed(line, float(np.exp(dice.gauss(0, 0.075))), dice.gauss(0, 0.9))


def _misaligned(dice: Dice, line: Line) -> tuple[float, float, float, float]:
    if dice.chance(0.5):
        return _framed(line, dice.log_uniform(0.8, 1.25), dice.choice((-1, 1)) * dice.uniform(6, 14))
    return _framed(line, dice.choice((dice.uniform(0.4, 0.62), dice.uniform(1.6, 2.2))), dice.gauss(0, 3))


def _draw(renderer: LineRenderer, dice: Dice) -> Crop:
    return (renderer.overlay if dice.chance(0.3) else renderer.sign)(dice, dice.randint(4, 14))


def _strip(dice: Dice, crop: Crop) -> Bytes:
    """Stretched to about the usual spacing, as the engine's search over widths would leave it."""
    natural = crop.image.shape[1] * HEIGHT / len(crop.image)
    shown, widths = iter(crop.centres), []
    placed = [(char, None if char == " " else next(shown)) for char in crop.text.lower()]
    for (a, left), (b, right) in pairwise(placed):
        if a in letters.INDEX and b in letters.INDEX and left is not None and right is not None:
            widths.append((detections.distance(a, b), (right - left) * natural))
    stretch = np.divide(*np.sum(widths, axis=0)) if len(widths) > 1 else 1
    width = natural * float(np.clip(stretch, 0.6, 2)) ** 0.85 * np.exp(dice.gauss(0, 0.1))
    return pixels.resize(crop.image, max(round(width), WIDTH + hog.CELL), HEIGHT)


def rendered(materials: Materials, dice: Dice) -> Iterator[Windows]:
    """The letters are slanted, scaled, stretched and shifted at random: the paper's affine-transformed samples."""
    aligned, misaligned = (replace(materials.lines, framing=each, level=True) for each in (_aligned, _misaligned))
    while True:
        kind = dice.random()
        crop = _draw(aligned, dice) if kind < 0.78 else _draw(misaligned, dice) if kind < 0.92 else aligned.empty(dice)
        if len(crop.text.lower()) != len(crop.text):
            continue
        strip = _strip(dice, crop)
        row = hog.windows(hog.cells(strip, STRIDE), STRIDE)[ROW]
        middles = np.arange(len(row)) * STRIDE + WIDTH / 2
        free, places, classes = np.ones(len(row), bool), [], []
        for char, centre in zip(crop.text.replace(" ", ""), crop.centres, strict=True) if kind < 0.78 else ():
            if word := "".join(letters.words(char)):
                apart = np.abs(middles - centre * strip.shape[1])
                free &= apart > BESIDE
                if word in letters.INDEX and apart.min() <= STRIDE:
                    places.append(int(apart.argmin()))
                    classes.append(letters.INDEX[word])
        others = dice.sample(np.flatnonzero(free).tolist(), min(free.sum(), 5))
        yield row[places + others].reshape(-1, row[0].size), classes + [BACKGROUND] * len(others)


def mistaken(materials: Materials, dice: Dice, classifiers: Classifiers, most: int = 60) -> Iterator[Windows]:
    """In pieces of fully labelled photos, away from their words, and in drawn patterns."""
    photos = [photo for photo in materials.photos if photo.complete]
    while True:
        if photos and dice.chance(0.75):
            photo = dice.choice(photos)
            image, boxes = photo.image, [box for _, box in photo.words]
        else:
            image, boxes = materials.scenes.blank(dice, 400, 300).image, []
        scale = dice.log_uniform(0.35, 2)
        x, y = (
            dice.uniform(0, max(side * scale - part, 0))
            for side, part in zip(image.shape[1::-1], (400, 300), strict=True)
        )
        gray: Bytes = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        gray = pixels.resize(gray, round(gray.shape[1] * scale), round(len(gray) * scale))[int(y) :, int(x) :][
            :300, :400
        ]
        if len(gray) < HEIGHT or gray.shape[1] < HEIGHT:
            continue
        features = hog.cells(gray, hog.CELL)
        found = classifiers.scan(features)
        for box in boxes:
            x0, y0, x1, y1 = ((np.array(box) * scale - (x, y, x, y)) / hog.CELL - (4, 5, 2, 3)).clip(0).astype(int)
            found[y0:y1, x0:x1] = 0
        places = np.unravel_index(np.argsort(-found, axis=None)[: min(most, int((found > 0.1).sum()))], found.shape)
        windows = hog.windows(features, hog.CELL)
        yield windows[places].reshape(-1, windows[0, 0].size), [BACKGROUND] * len(places[0])
