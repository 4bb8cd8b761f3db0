"""The detector's samples: a picture with lines of text on it, and where they are."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from training.render import pixels
from training.render.backgrounds import Backgrounds
from training.render.dice import Dice
from training.render.fonts import REFERENCE_SIZE, Font, Fonts
from training.render.layout import distort, paste, set_line
from training.render.paint import OVERLAY_EFFECTS, SIGN_EFFECTS, blend, colour, paint
from training.render.pixels import Bytes, Floats
from training.render.text import Texts


@dataclass
class Scene:
    """A BGR picture. Lines are quadrilaterals tight around the ink; `texts` says what the drawn ones read.

    Inside `unknown` there may or may not be text, except along `spines`, which lie within some line.
    """

    image: Bytes
    lines: list[Floats] = field(default_factory=list)
    unknown: list[Floats] = field(default_factory=list)
    spines: list[Floats] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SceneRenderer:
    fonts: Fonts
    texts: Texts
    backgrounds: Backgrounds

    def blank(self, dice: Dice, width: int, height: int) -> Scene:
        kinds = self.backgrounds.photo, self.backgrounds.pattern, self.backgrounds.flat
        picture = dice.choices(kinds, (70, 15, 15))[0](dice, width, height)
        for _ in range(dice.choice((0, 0, 1, 2, 3))):
            across, down = dice.randint(16, width // 2), dice.randint(10, height // 2)
            x, y = dice.randint(0, width - across), dice.randint(0, height - down)
            picture[y : y + down, x : x + across] = dice.choices(kinds, (3, 5, 2))[0](dice, across, down)
        return Scene(pixels.to_bytes(picture))

    def write(self, dice: Dice, scene: Scene, blocks: int, *, filmed: bool, inside: bool = False) -> None:
        """Tries to add `blocks` blocks of text clear of what is there; unless `inside`, the edge may cut them."""
        taken = np.zeros(scene.image.shape[:2], np.uint8)
        for quad in scene.lines + scene.unknown:
            cv2.fillConvexPoly(taken, quad.round().astype(np.int32), (1,))
        bodies = [dice.log_uniform(42, 140) if dice.chance(0.045) else _small_body(dice) for _ in range(blocks)]
        for body in sorted(bodies, reverse=True):
            self._add_block(dice, scene, taken, body, filmed, inside)

    def _add_block(self, dice: Dice, scene: Scene, taken: Bytes, body: float, filmed: bool, inside: bool) -> None:
        height, width = taken.shape
        font = self.fonts.pick(dice)
        native = not filmed and font.common and body < 15
        size = round(body / 0.72) if native else REFERENCE_SIZE
        most = max(2, min(40, round(width / body * 1.2)))
        length = dice.randint(1, 3) if dice.chance(0.17) else round(dice.triangular(2, most, min(most, 7)))
        rows = dice.choice((1, 1, 1, 2, 2, 3, 4)) if body < 40 else 1
        texts = [self.texts.line(dice, round(length * dice.uniform(0.6, 1.1)), font.characters) for _ in range(rows)]
        texts = [text for text in texts if any(map(str.isalnum, text))]
        if not texts:
            return
        ink, quads, drawn_body = _set_block(dice, texts, font, size, filmed)
        if not native:
            scale = body / drawn_body
            stretch = dice.log_uniform(0.7, 1.3) if filmed else 1
            before = np.array(ink.shape[::-1])
            ink = pixels.resize(ink, round(before[0] * scale * stretch), round(before[1] * scale))
            quads = quads * (np.array(ink.shape[::-1]) / before)
        outline = pixels.rectangle(0, 0, ink.shape[1], len(ink))
        turned = _turn(dice, outline, filmed)
        for _ in range(6):
            span = turned.max(0)
            slack = span * (0 if inside else 0.3)
            x, y = (
                round(dice.uniform(-s, side - e + s)) for s, side, e in zip(slack, (width, height), span, strict=True)
            )
            x0, y0, x1, y1 = max(x, 0), max(y, 0), min(x + int(span[0]), width), min(y + int(span[1]), height)
            if x1 - x0 < 4 or y1 - y0 < 4 or (inside and (span > (width, height)).any()):
                continue
            placed = (turned + np.array([x - x0, y - y0])).astype(np.float32)
            panel = np.zeros((y1 - y0, x1 - x0), np.uint8)
            cv2.fillConvexPoly(panel, placed.round().astype(np.int32), (255,))
            if not (panel & taken[y0:y1, x0:x1]).any():
                break
        else:
            return
        matrix = cv2.getPerspectiveTransform(outline, placed)
        ink = cv2.warpPerspective(ink, matrix, panel.shape[::-1])
        _paint_block(dice, scene.image[y0:y1, x0:x1], ink, panel, body, filmed)
        taken[y0:y1, x0:x1] |= panel
        scene.lines += list(cv2.perspectiveTransform(quads.astype(np.float32), matrix) + np.array([x0, y0], np.float32))
        scene.texts += texts


def _small_body(dice: Dice) -> float:
    return dice.log_uniform(6.5, 14 if dice.chance(0.25) else 42)


def _set_block(dice: Dice, texts: list[str], font: Font, size: int, filmed: bool) -> tuple[Bytes, Floats, int]:
    """Lines one below the other with a margin: their ink, their boxes and the height of a capital."""
    lines = [set_line(dice, text, font, size, fancy=filmed) for text in texts]
    if filmed:
        lines = [distort(dice, line) for line in lines]
    body, widest = lines[0].body, max(line.ink.shape[1] for line in lines)
    across, down = round(body * dice.uniform(0.3, 1)), round(body * dice.uniform(0.2, 0.6))
    gap, align = max(1, round(body * dice.triangular(0.1, 1, 0.3))), dice.choice((0, 0.5))
    ink = np.zeros((sum(len(line.ink) + gap for line in lines) - gap + 2 * down, widest + 2 * across), np.uint8)
    quads, y = [], down
    for line in lines:
        height, width = line.ink.shape
        x = across + round((widest - width) * align)
        paste(ink, line.ink, x, y)
        quads.append(pixels.rectangle(x, y, x + width, y + height))
        y += height + gap
    return ink, np.array(quads), body


def _turn(dice: Dice, outline: Floats, filmed: bool) -> Floats:
    """Where a block's corners go when it is turned and seen at an angle, moved up against both axes."""
    angle, corners = 0.0, outline.copy()
    if dice.chance(0.06):
        angle = dice.choice((-90, 90))
    if filmed and dice.chance(0.75):
        angle += dice.uniform(-45, 45) if dice.chance(0.15) else dice.gauss(0, 4)
        width, height = outline[2]
        taper, rise = dice.gauss(0, 0.04) * min(height, width), dice.gauss(0, 0.07) * width
        corners[:, 1] += (taper, rise - taper, rise + taper, -taper)
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    corners = corners @ np.array([[cos, sin], [-sin, cos]])
    return np.asarray(corners - corners.min(0))


def _paint_block(dice: Dice, place: Bytes, ink: Bytes, panel: Bytes, body: float, filmed: bool) -> None:
    picture = place.astype(np.float32)
    effect = dice.choice(SIGN_EFFECTS if filmed else OVERLAY_EFFECTS) if body > 9 or not filmed else "plain"
    busy = float(picture[::2, ::2, 1].std()) > 30
    if dice.chance(0.3 if effect == "outline" else 0.9 if busy else 0.45):
        level = dice.choice((dice.uniform(0, 60), dice.uniform(200, 255), dice.uniform(0, 255)))
        blend(picture, panel, colour(dice, level, picture), dice.choice((1, dice.uniform(0.55, 1))))
    paint(dice, picture, ink, body, effect, contrast=35 if filmed else 60)
    if filmed and body > 12 and dice.chance(0.5):
        picture[:] = cv2.GaussianBlur(picture, (0, 0), min(3, body * dice.uniform(0.02, 0.06)))
    place[:] = pixels.to_bytes(picture)


def record(dice: Dice, image: Bytes) -> Bytes:
    """The picture after a lens, a sensor and a codec."""
    if dice.chance(0.4):
        image = pixels.blur(dice, image, dice.uniform(0.4, 0.9))
    elif dice.chance(0.15):
        image = pixels.sharpen(image, dice.uniform(0.3, 1))
    if dice.chance(0.25):
        image = pixels.add_noise(dice, image, dice.uniform(1, 7))
    return pixels.compress(image, dice.randint(25, 90)) if dice.chance(0.65) else image
