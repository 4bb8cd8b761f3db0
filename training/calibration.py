"""Learns where the default threshold lies for an engine that does not read."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression

from framegrep.geometry import UNIT, Quad
from framegrep.spot import letters
from framegrep.spot.engine import Spotter
from framegrep.spot.spotting import Calibration
from training.materials import Materials
from training.render.dice import Dice
from training.render.pixels import Floats
from training.render.scenes import record

RIVALS = 3  # for each word, besides one that is not like it at all
CLUTTER = 4  # regions without text that it is looked for in
CAUTION = 1.0, 2.0  # how much a false match counts against a missed one: for words, and for numbers

Signs = Callable[[str, bytes], Floats]
"""Of a word, in each place of a content where it may be. The first column ranks the places."""


def calibrate(data: Materials, dice: Dice, spotter: Spotter, signs: Signs, margin: float, scenes: int) -> Calibration:
    """Each word of some rendered lines is looked for in its line, and in clutter; and so are words one letter off."""
    rows: tuple[list[Floats], ...] = [], []
    truths: tuple[list[bool], ...] = [], []
    other, clutter = "none", _clutter(data, dice, spotter, scenes // 8 + 1)
    for _ in range(scenes):
        scene = data.scenes.blank(dice, 480, 320)
        data.scenes.write(dice, scene, 11, filmed=dice.chance(0.3), inside=True)
        image = record(dice, scene.image)
        for corners, text in zip(scene.lines, scene.texts, strict=True):
            quad, words = Quad(*map(tuple, np.asarray(corners).tolist())), letters.words(text)
            reading = spotter.describe(image, quad.part(UNIT.grow(margin * quad.height / quad.width, margin)))
            for word in filter(letters.known, words) if reading else ():
                assert reading
                wrong = [
                    each for each in (*dice.sample(letters.rivals(word), RIVALS), other) if each not in "".join(words)
                ]
                asked = [(query, reading.evidence.content) for query in (word, *wrong)]
                short = word[: dice.randint(1, 3)]  # clutter looks most like these
                asked += [(short, content) for content in dice.sample(clutter, min(CLUTTER, len(clutter)))]
                for index, (query, content) in enumerate(asked):
                    if len(found := signs(query, content)):
                        number = any(map(str.isdigit, word)) and any(map(str.isdigit, query))
                        rows[number].append(found[found[:, 0].argmax()])
                        truths[number].append(not index)
                other = word
    weights = []
    for name, x, y, caution in zip(
        ("words", "numbers"), map(np.array, rows), map(np.array, truths), CAUTION, strict=True
    ):
        fitted = LogisticRegression(alpha=1 / 300, class_weight={True: 1, False: caution}, max_iter=500).fit(x, y)
        taken = fitted.predict(x)
        print(f"{name}: {taken[y].mean():.3f} of {y.sum()} are taken, and {taken[~y].mean():.4f} of the others")
        weights.append([*fitted.coef_[0], *fitted.intercept_])
    return Calibration(np.array(weights, np.float32))


def _clutter(data: Materials, dice: Dice, spotter: Spotter, scenes: int) -> list[bytes]:
    """What the engine keeps of some scenes without text."""
    assert spotter.survey
    images = (record(dice, data.scenes.blank(dice, 640, 480).image) for _ in range(scenes))
    readings = (spotter.describe(image, quad) for image in images for quad in spotter.survey(image))
    return [reading.evidence.content for reading in readings if reading]
