"""The reader's samples: one line of text, cut out as a detector would cut it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from training.render import pixels
from training.render.backgrounds import Backgrounds
from training.render.dice import Dice
from training.render.fonts import REFERENCE_SIZE, Fonts
from training.render.layout import Line, distort, paste, set_line
from training.render.paint import OVERLAY_EFFECTS, SIGN_EFFECTS, paint
from training.render.pixels import Bytes, Floats
from training.render.text import Texts

_SMALL_SIZES = (9, 10, 10, 11, 12, 13, 14, 16, 18, 21)


class Crop(NamedTuple):
    """A gray picture of any size, and what it says."""

    image: Bytes
    text: str
    centres: tuple[float, ...] = ()  # of the drawn characters, as fractions of the width


Framing = Callable[[Dice, Line], tuple[float, float, float, float]]
"""How many pixels to show above a line's ink, below, before and after."""


def loosely(dice: Dice, line: Line) -> tuple[float, float, float, float]:
    """As a segmentation network does."""
    unit = max(len(line.ink), line.body * 0.8)
    loose = dice.chance(0.45 if line.body < 14 else 0.15)
    above, below = (unit * (dice.uniform(0.2, 0.65) if loose else dice.triangular(-0.03, 0.45, 0.2)) for _ in "ab")
    before, after = (unit * dice.triangular(-0.06, 0.7 if loose else 0.55, 0.12) for _ in "ab")
    if len(line.ink) < line.body * 0.5:  # only dashes or dots
        above, below = above + line.body / 2, below + line.body / 3
    return above, below, before, after


@dataclass(frozen=True)
class LineRenderer:
    fonts: Fonts
    texts: Texts
    backgrounds: Backgrounds
    framing: Framing = loosely
    level: bool = False  # whether a line's letters must all be at one height

    def any(self, dice: Dice) -> Crop:
        kind = dice.random()
        if kind < 0.03:
            return self.empty(dice)
        # Short lines teach as much per character and cost less; a few long ones show what lies far from an edge.
        overlay = kind < 0.4
        length = dice.randint(12, 30) if dice.chance(0.3 if overlay else 0.06) else dice.randint(1, 10)
        return self.overlay(dice, length) if overlay else self.sign(dice, length)

    def overlay(self, dice: Dice, length: int) -> Crop:
        """Text that software drew onto the video: captions, tickers, slides and clocks."""
        font = max(self.fonts.pick(dice), self.fonts.pick(dice), key=lambda font: font.common)
        text = self.texts.line(dice, length, font.characters)
        size = dice.choice(_SMALL_SIZES) if dice.chance(0.55 if font.common else 0.3) else REFERENCE_SIZE
        size = size if font.common else max(size, 13)
        line = set_line(dice, text, font, size)
        if size > 12 and font.common and dice.chance(0.08):  # a bitmap font, as cameras use
            line = line._replace(ink=(line.ink > 100) * np.uint8(255))
        ink, quad, centres = _frame(dice, line, self.framing, tilt=0.03 if dice.chance(0.3) else 0)
        height, width = ink.shape
        effect = dice.choice(OVERLAY_EFFECTS)
        picture = self.backgrounds.flat(dice, width, height)
        if dice.chance(0.35 if effect == "plain" else 0.85):
            showing = dice.uniform(0.15, 0.7) if effect == "plain" else 1
            picture += (self.backgrounds.photo(dice, width, height) - picture) * showing
        _edges(dice, picture, line)
        paint(dice, picture, ink, line.body, effect, contrast=70)
        image = pixels.to_bytes(picture)
        scale = dice.uniform(max(0.3, 8 / line.body), 1) if line.body > 9 and dice.chance(0.3) else 1
        if dice.chance(0.2):
            image = pixels.blur(dice, image, dice.uniform(0.02, 0.055) * line.body + 0.15)
        stretch = dice.log_uniform(0.75, 1.3) if dice.chance(0.2) else 1
        return Crop(_film(dice, image, quad, scale, stretch, grain=4), text, centres)

    def sign(self, dice: Dice, length: int) -> Crop:
        """Text that a camera saw: signs, plates and labels."""
        font = self.fonts.pick(dice)
        text = self.texts.line(dice, length, font.characters)
        line = distort(dice, set_line(dice, text, font, REFERENCE_SIZE, fancy=True), arcs=not self.level)
        ink, quad, centres = _frame(dice, line, self.framing, tilt=0.04 if self.level else 0.1)
        height, width = ink.shape
        picture = self.backgrounds.flat(dice, width, height)
        if dice.chance(0.6):
            source = self.backgrounds.pattern if dice.chance(0.2) else self.backgrounds.photo
            picture += (source(dice, width, height) - picture) * dice.uniform(0.05, 0.5)
        _edges(dice, picture, line)
        paint(dice, picture, ink, line.body, dice.choice(SIGN_EFFECTS), contrast=50)
        if dice.chance(0.5):  # uneven light
            picture *= 0.85 + pixels.clouds(dice, width, height, dice.uniform(15, 60)) * dice.uniform(0.03, 0.18)
        if dice.chance(0.07):  # a wire or a branch in front
            ends = [(dice.randrange(width), y) for y in (0, height)]
            cv2.line(picture, ends[0], ends[1], (dice.uniform(0, 255),), dice.randint(1, 2))
        image = pixels.to_bytes(picture)
        stretch = dice.log_uniform(0.62, 1.4)
        softness = dice.random() * min(1, float(line.ink.mean()) / 80)  # thin strokes vanish sooner
        if dice.chance(0.7):
            image = pixels.blur(dice, image, (0.35 + 1.45 * softness) * min(1, stretch + 0.15))
        scale = min(1, dice.log_uniform(7.5 + 3 * softness, 26) / line.body / min(1, stretch))
        return Crop(_film(dice, image, quad, scale, stretch, grain=7), text, centres)

    def empty(self, dice: Dice) -> Crop:
        """What a detector's false alarm looks like."""
        height = dice.randint(12, 40)
        width = round(height * dice.log_uniform(1, 5))
        source = self.backgrounds.pattern if dice.chance(0.4) else self.backgrounds.photo
        image = pixels.blur(dice, pixels.to_bytes(source(dice, width, height)), dice.uniform(0.3, 1.2))
        return Crop(_film(dice, image, pixels.rectangle(0, 0, width, height), 1, 1, grain=5), "")


def _frame(dice: Dice, line: Line, framing: Framing, tilt: float) -> tuple[Bytes, Floats, tuple[float, ...]]:
    """The line among bits of its neighbours, centred on a canvas; an imperfect box around it; its centres in that."""
    height, width = line.ink.shape
    unit = max(height, line.body * 0.8)
    above, below, before, after = framing(dice, line)
    pad = round(max(above, below, before, after) + unit * tilt * 2) + 2
    ink = np.zeros((height + 2 * pad, width + 2 * pad), np.uint8)
    ink[pad:-pad, pad:-pad] = line.ink
    for side in (-1, 1):
        if dice.chance(0.2):
            gap = max(unit * dice.uniform(0.12, 0.5), (above if side < 0 else below) - height * 0.45)
            paste(ink, line.ink[:, ::-1], pad + dice.randint(-pad, pad), pad + side * round(height + gap + 0.5))
        if dice.chance(0.06):  # a sliver of the next word
            gap = max(unit * 0.25, (before if side < 0 else after) - unit * 0.15)
            paste(ink, line.ink, pad + side * round(width + gap), pad)
    quad = pixels.rectangle(pad - before, pad - above, pad + width + after, pad + height + below)
    if tilt:
        quad[:, 1] += [dice.triangular(-1.6, 1.6) * tilt * unit for _ in range(4)]
        quad[:, 0] += np.array([1, 1, -1, -1]) * dice.gauss(0, tilt * unit * 0.9)
    return ink, quad, tuple((before + x) / (before + width + after) for x in line.centres)


def _edges(dice: Dice, picture: Floats, line: Line) -> None:
    """The rim of the panel that the text is on, or a rule beside it."""
    pad = (len(picture) - len(line.ink)) // 2
    if pad < 3 or not dice.chance(0.35):
        return
    level = dice.uniform(0, 255)
    for side in (picture, picture[::-1], picture.T, picture.T[::-1]):
        if dice.chance(0.45):
            end = dice.randint(1, pad - 2)
            band = side[max(0, end - dice.randint(1, 3)) if dice.chance(0.35) else 0 : end]
            band += (level - band) * dice.uniform(0.4, 1)


def _film(dice: Dice, image: Bytes, quad: Floats, scale: float, stretch: float, grain: float) -> Bytes:
    """Records `image` at `scale` through a noisy sensor and a codec, then cuts out `quad`."""
    height, width = image.shape
    if scale != 1 or stretch != 1:
        image = pixels.resize(image, round(width * scale * stretch), round(height * scale))
        quad = quad * (image.shape[1] / width, image.shape[0] / height)
    if dice.chance(0.15):
        image = pixels.sharpen(image, dice.uniform(0.4, 1.5))
    if dice.chance(0.45):
        image = pixels.add_noise(dice, image, dice.random() * grain * min(1, float(image.std()) / 30))
    if dice.chance(0.7):
        image = pixels.compress(image, dice.randint(25 if len(image) > 24 else 45, 92))
    across, down = max(2.0, quad[1, 0] - quad[0, 0]), max(2.0, (quad[2:, 1] - quad[:2, 1]).mean())
    enlarge = max(1, 24 / down) if dice.chance(0.6) else 1
    return pixels.cut(image, quad, round(across * enlarge), round(down * enlarge))
