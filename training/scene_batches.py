"""Batches for the detector: pieces of scenes in the shapes that the engine looks at, from squares to thin strips."""

from collections.abc import Iterator, Sequence
from itertools import count

import cv2
import numpy as np

from training.photo_scenes import view
from training.render.dice import Dice
from training.render.pixels import Bytes
from training.render.scenes import Scene, SceneRenderer, record
from training.targets import FULL_WEIGHT, STRIDE, target_maps

MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]) * 255, np.array([0.229, 0.224, 0.225]) * 255
_WIDTH, _HEIGHT = 384, 288
_SHAPES = [(320, 256)] * 3 + [(256, 192)] * 3 + [(384, 128), (192, 96), (384, 64), (128, 64), (256, 32), (64, 32)]
_BATCHES_PER_POOL = 24


def scene_batches(
    renderer: SceneRenderer, photos: Sequence[Scene], *, seed: int, start: int, area: int = 600_000
) -> Iterator[tuple[Bytes, Bytes]]:
    """Endless BGR pictures and `target_maps`, about `area` pixels a batch, set by the seed and the batch's number.

    Drawing a scene costs more than learning from it, so each is used a few times, cut and coloured anew.
    """
    first, skip = divmod(start, _BATCHES_PER_POOL)
    for number in count(first):
        dice = Dice(f"scenes {seed} {number}")
        pool = [_sample(dice, renderer, photos) for _ in range(max(2, area // 12_000))]
        for index in range(_BATCHES_PER_POOL):
            width, height = dice.choice(_SHAPES)
            pieces = [_piece(dice, *dice.choice(pool), width, height) for _ in range(max(2, area // (width * height)))]
            if index >= skip:
                yield np.stack([image for image, _ in pieces]), np.stack([maps for _, maps in pieces])
        skip = 0


def _sample(dice: Dice, renderer: SceneRenderer, photos: Sequence[Scene]) -> tuple[Bytes, Bytes]:
    if photos and dice.chance(min(0.45, 0.1 + len(photos) / 400)):
        scene, blocks = view(dice, dice.choice(photos), _WIDTH, _HEIGHT), dice.choice((0, 0, 2, 4))
    else:
        scene, blocks = renderer.blank(dice, _WIDTH, _HEIGHT), dice.choice((0, 2, 4, 6, 7, 8, 10, 12))
    renderer.write(dice, scene, blocks, filmed=dice.chance(0.55))
    return record(dice, scene.image), target_maps(scene)


def _piece(dice: Dice, image: Bytes, maps: Bytes, width: int, height: int) -> tuple[Bytes, Bytes]:
    across, down = width // STRIDE, height // STRIDE
    x, y = dice.randint(0, maps.shape[1] - across), dice.randint(0, len(maps) - down)
    maps = maps[y : y + down, x : x + across].copy()
    image = image[y * STRIDE : y * STRIDE + height, x * STRIDE : x * STRIDE + width]
    mix = np.eye(3, 4)
    if dice.chance(0.6):
        gain = dice.uniform(0.45, 1.1)
        mix = mix[dice.sample(range(3), 3)] * gain
        mix[:, 3] = dice.random() * (1 - gain) * 255
        if dice.chance(0.2):
            mix[:] = mix.mean(0)
        if dice.chance(0.25):
            mix = np.array([0, 0, 0, 255]) - mix
    image = cv2.transform(image, mix)
    if dice.chance(0.2):  # a flat border that cuts the picture off
        x, y = dice.randint(across * 3 // 4, across), dice.randint(down * 3 // 4, down)
        image[y * STRIDE :] = image[:, x * STRIDE :] = MEAN.astype(np.uint8)
        maps[y:] = maps[:, x:] = (0, FULL_WEIGHT)
    return image, maps
