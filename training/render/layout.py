"""Sets a line of text from cached glyphs."""

from typing import NamedTuple

import cv2
import numpy as np

from training.render.dice import Dice
from training.render.fonts import REFERENCE_SIZE, Font, Glyph
from training.render.pixels import Bytes, resize

# Cached glyphs know nothing of kerning, so the pairs that most fonts tighten are tightened here.
_KERNED = frozenset(
    [a + b for a in "TVWYFP" for b in "Aacemorsuy.,"] + [a + b for a in "AL" for b in "TVWYy'"] + ["r.", "r,", "11"]
)


class Line(NamedTuple):
    """`ink` is cut tight. `body` is the height of a capital, which a line of small letters may not reach."""

    ink: Bytes
    body: int
    baseline: int = 0  # the row of `ink` that the letters stand on
    centres: tuple[float, ...] = ()  # the column of each character but the spaces


def set_line(dice: Dice, text: str, font: Font, size: int, *, fancy: bool = False) -> Line:
    """`fancy` allows what sign makers do and software seldom does: wide tracking, large initials, uneven letters."""
    tracking = 0.0
    if dice.chance(0.45 if fancy else 0.12):
        tracking = size * (dice.uniform(0.1, 0.45) if fancy and dice.chance(0.22) else dice.uniform(-0.04, 0.1))
    space = max(font.glyph(" ").advance / REFERENCE_SIZE, 0.22) * size * dice.choice((1, 1, 1, dice.uniform(0.9, 2)))
    kerning = dice.choice((0, 0.05, 0.09)) * size * (font.glyph("i").advance != font.glyph("m").advance)
    hinted = dice.chance(0.5)
    bounce = size * 0.04 if fancy and dice.chance(0.06) else 0
    initial = dice.uniform(1.15, 1.5) if fancy and text.isupper() and dice.chance(0.1) else 1

    placed: list[tuple[Bytes, int, int]] = []
    pen, previous = 0.0, " "
    for character in text:
        if character == " ":
            pen += space + 1.7 * max(tracking, 0)
        else:
            glyph = font.glyph(character, size)
            if not hinted:
                glyph = glyph._replace(advance=font.glyph(character).advance * size / REFERENCE_SIZE)
            if initial != 1 and previous == " " and glyph.ink.size:
                glyph = _enlarge(glyph, initial)
            pen -= kerning * (previous + character in _KERNED)
            lift = round(dice.gauss(0, bounce)) if bounce else 0
            placed.append((glyph.ink, round(pen) + glyph.left, glyph.top + lift))
            pen += glyph.advance + tracking
        previous = character
    return _assemble(placed, max(len(font.glyph("H", size).ink), round(size * 0.55)))


def _enlarge(glyph: Glyph, factor: float) -> Glyph:
    height, width = glyph.ink.shape
    ink = resize(glyph.ink, round(width * factor), round(height * factor))
    return Glyph(ink, glyph.left, round(glyph.top * factor), glyph.advance * factor)


def _assemble(placed: list[tuple[Bytes, int, int]], body: int) -> Line:
    left, top = min(x for _, x, _ in placed), min(y for _, _, y in placed)
    right, bottom = max(x + ink.shape[1] for ink, x, _ in placed), max(y + len(ink) for ink, _, y in placed)
    line = np.zeros((max(1, bottom - top), max(1, right - left)), np.uint8)
    for ink, x, y in placed:
        place = line[y - top : y - top + len(ink), x - left : x - left + ink.shape[1]]
        np.maximum(place, ink, out=place)
    return Line(line, body, -top, tuple(x - left + ink.shape[1] / 2 for ink, x, _ in placed))


def distort(dice: Dice, line: Line, *, arcs: bool = True) -> Line:
    """Makes more fonts out of one: bolder, or set on an arc."""
    ink = line.ink
    if dice.chance(0.22):
        grow = dice.choice((2, 2, 3))
        ink = cv2.dilate(np.pad(ink, 1), np.ones((dice.randint(1, grow), grow), np.uint8))
        line = line._replace(baseline=line.baseline + 1, centres=tuple(x + 1 for x in line.centres))
    height, width = ink.shape
    if arcs and dice.chance(0.1) and width > 2 * height:
        rise = min(dice.uniform(0.1, 0.6) * line.body, width / 10)
        sag = np.linspace(-1, 1, width, dtype=np.float32) ** 2 * rise
        rows = np.arange(height + round(rise), dtype=np.float32)[:, None] - (sag if dice.chance(0.7) else rise - sag)
        columns = np.tile(np.arange(width, dtype=np.float32), (len(rows), 1))
        ink = cv2.remap(ink, columns, rows.astype(np.float32), cv2.INTER_LINEAR)
    return line._replace(ink=ink)


def paste(canvas: Bytes, ink: Bytes, x: int, y: int) -> None:
    """Adds `ink` with its top left corner at (x, y); what falls outside is lost."""
    x0, y0 = max(x, 0), max(y, 0)
    x1, y1 = min(x + ink.shape[1], canvas.shape[1]), min(y + len(ink), len(canvas))
    if x1 > x0 and y1 > y0:
        place = canvas[y0:y1, x0:x1]
        np.maximum(place, ink[y0 - y : y1 - y, x0 - x : x1 - x], out=place)
