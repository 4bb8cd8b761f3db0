"""Cutting regions out of pictures."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from framegrep.geometry import Box, Quad

Image = NDArray[np.uint8]

# Each new input shape costs a network time and memory to set up, so images come in a few.
SIDES = (32, 64, 96, 160, 256, 352, 480, 640, 960)


def standard_side(side: float) -> int:
    """The least standard length that is about that long, or longer."""
    return next((size for size in SIDES if size >= 0.96 * side), -int(-0.96 * side // 320) * 320)


def pixels(box: Box, step: int = 1) -> tuple[slice, slice]:
    """The rows and columns that a box touches, in an array with one cell for each `step` pixels."""
    x0, y0, x1, y1 = (max(edge / step, 0) for edge in box)
    return slice(int(y0), -int(-y1 // 1)), slice(int(x0), -int(-x1 // 1))


def resize(image: Image, width: int, height: int) -> Image:
    # Halving is vectorised; averaging over any other factor is ten times slower.
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        half = image.shape[1] // 2, image.shape[0] // 2
        image = cast(Image, cv2.resize(image, half, interpolation=cv2.INTER_LINEAR))
    if image.shape[:2] == (height, width):
        return image
    return cast(Image, cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR))


def straighten(image: Image, quad: Quad, width: int, height: int, *, sharp: bool = False) -> Image:
    """The region as an upright image of that size."""
    (x, y), (rx, ry), _, (bx, by) = quad
    ux, uy, vx, vy = (rx - x) / width, (ry - y) / width, (bx - x) / height, (by - y) / height
    # Corners lie between pixels, while OpenCV maps pixel centres.
    matrix = np.array([[ux, vx, x + (ux + vx - 1) / 2], [uy, vy, y + (uy + vy - 1) / 2]])
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR)
    return cast(Image, cv2.warpAffine(image, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE))


def gray_strip(image: Image, quad: Quad, width: int, height: int) -> Image:
    """The region as an upright gray image. Text that stands out by its hue keeps its contrast."""
    finer = 4 if quad.height > 3 * height else 2 if quad.height > 1.4 * height else 1
    colour = resize(straighten(image, quad, width * finer, height * finer, sharp=quad.height < height), width, height)
    gray = cast(Image, cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY))
    some = colour[::3, ::3].reshape(-1, 3).astype(np.float32)
    some -= (mean := some.mean(axis=0))
    variances, axes = np.linalg.eigh(some.T @ some / (3 * len(some)))
    if gray[::3, ::3].var() >= 0.4 * variances[-1]:
        return gray
    axis = axes[:, -1] / 3**0.5
    return cast(Image, cv2.transform(colour, np.append(axis, 128 - mean @ axis)[None]))


def padded[Array: np.ndarray](image: Array, width: int) -> Array:
    """With its edges repeated."""
    return cast(Array, cv2.copyMakeBorder(image, width, width, width, width, cv2.BORDER_REPLICATE))
