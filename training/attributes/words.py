"""Samples of words, as strips like those that the engine cuts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from framegrep.spot import bands, letters
from framegrep.spot.attributes import proposals
from framegrep.spot.attributes.fisher import Encoder
from framegrep.spot.attributes.proposals import TextClassifier
from framegrep.spot.imaging import gray_strip
from framegrep.spot.spotting import HEIGHT
from training.attributes.proposals import judge, of_photo
from training.line_batches import augment
from training.materials import Materials
from training.render import pixels
from training.render.dice import Dice
from training.render.layout import Line
from training.render.lines import Crop
from training.render.pixels import Floats
from training.render.text import Words

REAL, JUNK, EMPTY = 0.1, 0.06, 0.02  # shares of the samples


def _tightly(dice: Dice, line: Line) -> tuple[float, float, float, float]:
    unit = len(line.ink)
    above, below = (unit * dice.triangular(-0.06, 0.42, 0.1) for _ in "ab")
    before, after = (unit * dice.triangular(-0.08, 0.38, 0.12) for _ in "ab")
    return above, below, before, after


def strip(crop: Crop) -> Crop:
    """Its text is folded, and empty if it shows none."""
    height, width = crop.image.shape
    image = pixels.resize(crop.image, min(max(round(width * HEIGHT / height), 8), 16 * HEIGHT), HEIGHT)
    return Crop(image, "".join(letters.words(crop.text)))


def junk(materials: Materials, metrics: Floats, classifier: TextClassifier, most: int = 25) -> Iterator[Crop]:
    """What is proposed in fully labelled photos, away from their words."""
    for sample in (of_photo(photo) for photo in materials.photos if photo.complete):
        lines, odds = proposals.scored(sample.image, proposals.EFFICIENT, metrics, classifier)
        away = ~judge(lines, sample)[1]
        for band in bands.grown(lines[away], proposals.MARGIN)[
            bands.best(lines[away], odds[away], most, 0.4, nested=True)
        ]:
            quad = bands.quad(band)
            yield Crop(gray_strip(sample.image, quad, max(round(HEIGHT * quad.width / quad.height), 8), HEIGHT), "")


def samples(materials: Materials, dice: Dice, mistakes: Sequence[Crop] = (), real: float = REAL) -> Iterator[Crop]:
    renderer = replace(materials.lines, texts=Words(materials.alphabet, materials.arguments.words), framing=_tightly)
    while True:
        if materials.crops and dice.chance(real):
            crop = strip(augment(dice, dice.choice(materials.crops)))
        elif mistakes and dice.chance(JUNK):
            crop = strip(augment(dice, dice.choice(mistakes)))
        elif dice.chance(EMPTY):
            crop = strip(renderer.empty(dice))
        else:
            crop = strip((renderer.overlay if dice.chance(0.3) else renderer.sign)(dice, 1))
        if letters.known(crop.text):
            yield crop


def encode(encoder: Encoder, crop: Crop) -> Floats:
    return np.asarray(encoder(crop.image, np.array([[0, crop.image.shape[1]]], np.float32))[0])
