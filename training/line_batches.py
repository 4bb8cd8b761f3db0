"""Batches for the reader: rendered and real crops, grouped by width so that none needs padding."""

from collections.abc import Iterator, Sequence
from itertools import count

import cv2
import numpy as np

from training.render import pixels
from training.render.dice import Dice
from training.render.lines import Crop, LineRenderer
from training.render.pixels import Bytes

HEIGHT = 24
_BATCHES_PER_POOL = 16


def natural_width(image: Bytes) -> int:
    return max(16, round(image.shape[1] * HEIGHT / image.shape[0]))


def line_batches(
    renderer: LineRenderer, real: Sequence[Crop], *, seed: int, start: int, columns: int = 6144
) -> Iterator[tuple[Bytes, list[str]]]:
    """Endless `[N, HEIGHT, W]` batches of about `columns` = N * W. A batch depends only on the seed and its number."""
    first, skip = divmod(start, _BATCHES_PER_POOL)
    # A small set of real crops is soon learned by heart, so it gets a smaller share.
    share = min(0.2, 0.05 + len(real) / 40_000) if real else 0
    for number in count(first):
        dice = Dice(f"lines {seed} {number}")
        pool, total = [], 0
        while total < columns * _BATCHES_PER_POOL:
            pool.append(augment(dice, dice.choice(real)) if dice.chance(share) else renderer.any(dice))
            total += natural_width(pool[-1].image)
        # Jitter makes neighbouring batches overlap, so that their statistics differ less.
        pool.sort(key=lambda crop: natural_width(crop.image) * dice.uniform(0.9, 1.1))
        ends = np.cumsum([natural_width(crop.image) for crop in pool])
        groups = np.array_split(np.arange(len(pool)), np.searchsorted(ends, np.arange(1, _BATCHES_PER_POOL) * columns))
        dice.shuffle(groups)
        for group in groups[skip:]:
            yield _stack([pool[index] for index in group] or pool[:1])
        skip = 0


def _stack(crops: list[Crop]) -> tuple[Bytes, list[str]]:
    width = max(16, 8 * round(np.mean([natural_width(crop.image) for crop in crops]) / 8 + 0.25))
    return np.stack([pixels.resize(crop.image, width, HEIGHT) for crop in crops]), [crop.text for crop in crops]


def augment(dice: Dice, crop: Crop) -> Crop:
    """A real crop with another box, light and sharpness."""
    height, width = crop.image.shape
    left, top, right, bottom = (height * dice.triangular(-0.06, 0.28, 0.04) for _ in range(4))
    quad = pixels.rectangle(-left, -top, width + right, height + bottom)
    quad += pixels.noise(dice, 4, 2) * min(height, width) * 0.045
    quad[:, 0] += np.array([1, 1, -1, -1]) * dice.gauss(0, 0.06) * min(height, width)
    aspect = (width + left + right) / (height + top + bottom) * dice.log_uniform(0.8, 1.3)
    image = pixels.cut(crop.image, quad, max(8, round(32 * max(aspect, len(crop.text) * 0.3))), 32)
    if dice.chance(0.6):
        image = cv2.LUT(image, pixels.to_bytes(255 * np.linspace(0, 1, 256) ** dice.log_uniform(0.5, 2)))
    if dice.chance(0.4):
        image = 255 - image
    if height > 28 and dice.chance(0.4):
        image = pixels.blur(dice, image, dice.uniform(0.5, 1.4))
    if dice.chance(0.3):
        light = pixels.clouds(dice, image.shape[1], 32, dice.log_uniform(4, 40))
        image = pixels.to_bytes(image + light * float(image.std()) * dice.uniform(0.1, 0.4))
    if dice.chance(0.3):
        image = pixels.add_noise(dice, image, float(image.std()) * dice.uniform(0.03, 0.2))
    if dice.chance(0.3):
        image = pixels.compress(image, dice.randint(35, 85))
    return Crop(image, crop.text)
