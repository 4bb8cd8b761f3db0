"""Array types, and the damage that lenses, sensors and codecs do to a picture."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from training.render.dice import Dice

# OpenCV's annotations do not carry the element type, so these names only document it.
type Bytes = NDArray[Any]
type Floats = NDArray[Any]


def to_bytes(image: Floats) -> Bytes:
    return np.asarray(image.clip(0, 255), np.uint8)


def resize(image: Bytes, width: int, height: int) -> Bytes:
    shrinking = height * 1.3 < image.shape[0]
    size = max(1, width), max(1, height)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def shift(image: Bytes, dx: float, dy: float) -> Bytes:
    return cv2.warpAffine(image, np.array([[1, 0, dx], [0, 1, dy]], np.float32), (image.shape[1], image.shape[0]))


@cache
def _noise_table() -> Floats:
    return np.random.default_rng(0).standard_normal(1 << 21, np.float32)


def noise(dice: Dice, *shape: int) -> Floats:
    """Standard normal noise, cut from a table because drawing it afresh would be the renderer's largest cost."""
    table, count = _noise_table(), int(np.prod(shape))
    if count >= len(table):
        return np.resize(table, shape)
    start = dice.randrange(len(table) - count)
    return table[start : start + count].reshape(shape)


def clouds(dice: Dice, width: int, height: int, cell: float) -> Floats:
    """Smooth noise whose features are about `cell` pixels wide."""
    return cv2.resize(noise(dice, int(height / cell) + 2, int(width / cell) + 2), (width, height))


def blur(dice: Dice, image: Bytes, sigma: float) -> Bytes:
    """Out of focus, or one time in four smeared by motion."""
    if dice.chance(0.75):
        return cv2.GaussianBlur(image, (0, 0), sigma)
    reach = max(1, round(sigma * 1.6))
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    rise = round(dice.triangular(-reach, reach))
    cv2.line(kernel, (0, reach - rise), (2 * reach, reach + rise), (1.0,))
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def sharpen(image: Bytes, amount: float) -> Bytes:
    return cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (5, 5), 1.2), -amount, 0)


def add_noise(dice: Dice, image: Bytes, sigma: float) -> Bytes:
    return to_bytes(image + noise(dice, *image.shape) * sigma)


def compress(image: Bytes, quality: int) -> Bytes:
    """JPEG's blocks and ringing stand in for those of a video codec."""
    _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))


def cut(image: Bytes, quad: Floats, width: int, height: int) -> Bytes:
    """The inside of `quad` (clockwise from the top left), straightened to the given size."""
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    matrix = cv2.getPerspectiveTransform(np.asarray(quad - 0.5, np.float32), corners - 0.5)
    return cv2.warpPerspective(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def rectangle(x0: float, y0: float, x1: float, y1: float) -> Floats:
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], np.float32)
