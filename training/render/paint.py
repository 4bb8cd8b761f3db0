"""Paints ink onto a gray or colour picture, plain or with an outline, a shadow, depth or a glow."""

from typing import Literal

import cv2
import numpy as np

from training.render.dice import Dice
from training.render.pixels import Bytes, Floats, clouds, shift

Effect = Literal["plain", "outline", "shadow", "raised", "hollow", "glow"]
OVERLAY_EFFECTS: tuple[Effect, ...] = ("plain",) * 6 + ("outline",) * 3 + ("shadow",) * 2
SIGN_EFFECTS: tuple[Effect, ...] = ("plain",) * 13 + ("outline", "shadow", "raised") * 3 + ("hollow", "glow")


def contrasting(dice: Dice, level: float, least: float) -> float:
    """A gray level at least `least` away from `level`, where there is room for that."""
    up, down = 255 - level, level
    if up > least and (down <= least or dice.random() * 255 < up):
        return dice.uniform(level + least, 255)
    return dice.uniform(0, max(0, level - least))


def colour(dice: Dice, level: float, picture: Floats) -> Floats:
    """A value for a pixel of `picture` whose brightness is about `level`."""
    if picture.ndim == 2:
        return np.array(level, np.float32)
    spread = dice.choice((0, 10, 45, 70))
    blue, red = dice.gauss(0, spread), dice.gauss(0, spread)
    return (np.array([blue, -0.19 * blue - 0.51 * red, red], np.float32) + level).clip(0, 255)


def blend(picture: Floats, ink: Bytes, value: Floats, opacity: float = 1) -> None:
    alpha = ink * np.float32(opacity / 255)
    picture += (value - picture) * (alpha if picture.ndim == 2 else alpha[..., None])


def paint(dice: Dice, picture: Floats, ink: Bytes, body: float, effect: Effect, contrast: float) -> None:
    """Changes `picture` in place. `body` is the height of a capital, and `contrast` the least to allow."""
    behind, busy = float(picture[::2, ::2].mean()), float(picture[::2, ::2].std(axis=(0, 1)).max())
    level = contrasting(dice, behind, min(contrast + 1.5 * busy, 120))
    if effect == "outline":
        if dice.chance(0.7):  # the outline gives the contrast, so the fill may match the background
            level = dice.uniform(200, 255) if dice.chance(0.8) else dice.uniform(0, 50)
        edge = _thicken(ink, max(1, round(body * dice.uniform(0.04, 0.16))))
        blend(picture, edge, colour(dice, contrasting(dice, level, 125 if dice.chance(0.4) else 190), picture))
    elif effect == "shadow":
        if behind < 200 and dice.chance(0.6):
            level = dice.uniform(max(behind + 40, 200), 255)
        reach = max(1, body * dice.uniform(0.04, 0.14))
        shadow = shift(ink, reach * dice.choice((1, 1, -1, 0.3)), reach * dice.uniform(0.4, 1))
        if dice.chance(0.4):
            shadow = cv2.GaussianBlur(shadow, (0, 0), reach * 0.7)
        opacity = dice.uniform(0.6, 1) if level > behind else dice.uniform(0.15, 0.45)
        blend(picture, shadow, colour(dice, 0, picture), opacity)
    elif effect == "raised":
        dx, dy = dice.uniform(-0.16, 0.16) * body, dice.uniform(-0.06, 0.16) * body
        side = np.maximum(shift(ink, dx, dy), shift(ink, dx / 2, dy / 2))
        blend(picture, side, colour(dice, contrasting(dice, level, 60), picture))
        if dice.chance(0.15) and level > 120:
            level = (level + behind) / 2
    elif effect == "hollow":
        ink = cv2.subtract(_thicken(ink, max(1, round(body * dice.uniform(0.04, 0.09)))), ink)
    elif effect == "glow":
        halo = cv2.GaussianBlur(_thicken(ink, 1), (0, 0), body * 0.13)
        blend(picture, halo, colour(dice, level, picture), 0.8)
    fill = colour(dice, level, picture)
    if dice.chance(0.2):
        mottle = clouds(dice, ink.shape[1], len(ink), body * dice.log_uniform(0.2, 2)) * abs(level - behind) * 0.2
        fill = fill + (mottle if picture.ndim == 2 else mottle[..., None])
    blend(picture, ink, fill)


def _thicken(ink: Bytes, radius: int) -> Bytes:
    shape = cv2.MORPH_RECT if radius == 1 else cv2.MORPH_ELLIPSE
    return cv2.dilate(ink, cv2.getStructuringElement(shape, (2 * radius + 1, 2 * radius + 1)))
