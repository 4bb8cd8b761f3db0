"""Pictures without text: pieces of photos, flat colours, and patterns that are easily taken for text."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from training.render.dice import Dice
from training.render.paint import colour, contrasting
from training.render.pixels import Bytes, Floats, clouds, resize

_LONG_SIDE = 1024


def find_backgrounds(folders: Iterable[Path]) -> list[Bytes]:
    """The pictures under `folders`, shrunk, without repeats at other sizes."""
    files = {path.resolve() for folder in folders for path in folder.rglob("*")}
    pictures: list[Bytes] = []
    thumbnails: list[Floats] = []
    for path in sorted(files):
        if path.suffix.lower() not in (".jpg", ".jpeg", ".png", ".webp") or path.stem == "screenshot":
            continue
        large = path.is_file() and path.stat().st_size > 500_000
        picture = cv2.imread(str(path), cv2.IMREAD_REDUCED_COLOR_2 if large else cv2.IMREAD_COLOR)
        if picture is None or min(picture.shape[:2]) < 64:
            continue
        scale = min(1, _LONG_SIDE / max(picture.shape))
        picture = resize(picture, round(picture.shape[1] * scale), round(picture.shape[0] * scale))
        thumbnail = resize(picture, 8, 8).astype(np.float32)
        if all(np.abs(thumbnail - other).mean() > 6 for other in thumbnails):
            pictures.append(picture)
            thumbnails.append(thumbnail)
    return pictures


class Backgrounds:
    def __init__(self, photos: Sequence[Bytes], *, gray: bool) -> None:
        self._photos = [cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY) for photo in photos] if gray else photos
        self._channels = () if gray else (3,)
        # Wallpapers are often smooth, and a smooth patch teaches little.
        self._weights = [1 + float(np.abs(cv2.Laplacian(photo[::2, ::2], cv2.CV_16S)).mean()) for photo in photos]

    def flat(self, dice: Dice, width: int, height: int) -> Floats:
        picture = np.empty((height, width, *self._channels), np.float32)
        level = dice.choice((dice.uniform(0, 50), dice.uniform(205, 255), dice.uniform(0, 255)))
        picture[:] = colour(dice, level, picture)
        return picture

    def photo(self, dice: Dice, width: int, height: int) -> Floats:
        if not self._photos:
            return self.pattern(dice, width, height)
        photo = dice.choices(self._photos, self._weights)[0]
        zoom = min(dice.log_uniform(0.5, 2.5), photo.shape[1] / width, photo.shape[0] / height)
        across, down = max(1, int(width * zoom)), max(1, int(height * zoom))
        x, y = dice.randint(0, photo.shape[1] - across), dice.randint(0, photo.shape[0] - down)
        patch = cv2.resize(photo[y : y + down, x : x + across], (width, height)).astype(np.float32)
        return 255 - patch if dice.chance(0.15) else patch

    def pattern(self, dice: Dice, width: int, height: int) -> Floats:
        """Fences, rows of windows, bricks, foliage or stray shapes."""
        picture = self.flat(dice, width, height)
        behind = float(picture[0, 0].mean())
        value = np.atleast_1d(colour(dice, contrasting(dice, behind, 30), picture)).tolist()
        kind = dice.random()
        if kind < 0.45:
            _grid(dice, picture, value)
        elif kind < 0.75:
            _shapes(dice, picture, value)
        if kind > 0.75 or dice.chance(0.4):
            cell = dice.log_uniform(1.5, 10)
            texture = clouds(dice, width, height, cell) + clouds(dice, width, height, cell * 4)
            picture += (texture[..., None] if self._channels else texture) * dice.uniform(3, 35 if kind > 0.75 else 12)
        return picture.clip(0, 255)


def _grid(dice: Dice, picture: Floats, value: list[float]) -> None:
    height, width = picture.shape[:2]
    across = round(dice.log_uniform(4, 36))
    down = round(across * dice.log_uniform(0.6, 6))
    wide, tall = int(across * dice.uniform(0.1, 0.8)), int(down * dice.uniform(0.5, 1))
    stagger, slope, hollow = dice.choice((0, 0, across // 2)), dice.gauss(0, 0.06), dice.chance(0.2)
    for row, y in enumerate(range(-dice.randrange(down), height, down)):
        for x in range(-stagger * (row % 2), width, across):
            top = y + round(x * slope)
            cv2.rectangle(picture, (x, top), (x + wide, top + tall), value, 1 if hollow else -1)


def _shapes(dice: Dice, picture: Floats, value: list[float]) -> None:
    height, width = picture.shape[:2]
    for _ in range(dice.randint(2, 8 + width * height // 3000)):
        x, y, reach = dice.randrange(width), dice.randrange(height), round(dice.log_uniform(4, 80))
        other = x + dice.randint(-reach, reach), y + dice.randint(-reach, reach)
        kind = dice.random()
        if kind < 0.55:
            cv2.line(picture, (x, y), other, value, dice.randint(1, 3))
        elif kind < 0.85:
            cv2.rectangle(picture, (x, y), other, value, dice.choice((-1, -1, 1, 2)))
        else:
            cv2.circle(picture, (x, y), reach // 2, value, -1)
