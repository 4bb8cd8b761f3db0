"""Finds fonts, and draws their glyphs once each."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from training.alphabet import Alphabet
from training.render.dice import Dice
from training.render.pixels import Bytes

REFERENCE_SIZE = 30

# These put symbols, ornaments or another script at the code points of Latin letters, or strike the letters through.
_NOT_LETTERS = re.compile(
    r"symbol|d050000l|dingbat|weather|initials|keyboard|math|guides|emoji|ellhnikh|babel|phon.ti|abecedario|seggchan"
    r"|flatline|wargames|ecolier|alfa-beta|solothurn|unifur",
    re.I,
)
# Most text on screen is in one of these or in a near copy. They are drawn more often, and never held out.
_COMMON = re.compile(
    r"dejavu|liberation|nimbus|heros|freesans|roboto|open sans|lato|^inter|carlito|noto sans|adventor|urw gothic",
    re.I,
)


class Glyph(NamedTuple):
    """`left` and `top` place the ink relative to the pen, which is on the baseline."""

    ink: Bytes
    left: int
    top: int
    advance: float


@lru_cache(maxsize=4096)
def _face(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


class Font:
    def __init__(self, path: Path, alphabet: Alphabet) -> None:
        self.path = path
        self._glyphs: dict[tuple[str, int], Glyph] = {}
        family, style = _face(path, REFERENCE_SIZE).getname()
        self.family, self.style = family or path.stem, style or ""
        self._alphabet = alphabet
        # Fonts made for other scripts draw Latin letters far smaller than the size asked for.
        capital = -_face(path, REFERENCE_SIZE).getbbox("H", anchor="ls")[1] / REFERENCE_SIZE
        self._zoom = 0.68 / capital if 0.3 < capital < 0.6 else 1

    @cached_property
    def characters(self) -> frozenset[str]:
        """Those of the alphabet that the font draws as what they are."""
        missing = self.glyph("\uffff").ink
        drawn = {c for c in self._alphabet.characters if self._differs(self.glyph(c).ink, missing)}
        if self.family.startswith("DSEG"):  # a segment display cannot tell S from 5
            drawn = {c for c in drawn if not c.isalpha()}
        elif {"h", "x", "p"} <= drawn and self._has_only_capitals():
            drawn = {c for c in drawn if not (c.islower() and c.upper() in drawn)}
        return frozenset(drawn | {" "})

    def glyph(self, character: str, size: int = REFERENCE_SIZE) -> Glyph:
        key = character, size
        if key not in self._glyphs:
            face = _face(self.path, round(size * self._zoom))
            left, top, right, bottom = map(int, face.getbbox(character, anchor="ls"))
            image = Image.new("L", (max(1, right - left), max(1, bottom - top)))
            ImageDraw.Draw(image).text((-left, -top), character, 255, face, anchor="ls")
            x0, y0, x1, y1 = image.getbbox() or (0, 0, 0, 0)
            ink = np.asarray(image)[y0:y1, x0:x1].copy()
            self._glyphs[key] = Glyph(ink, left + x0, top + y0, face.getlength(character))
        return self._glyphs[key]

    @property
    def common(self) -> bool:
        return bool(_COMMON.search(self.family))

    @property
    def held_out(self) -> bool:
        """One family in twelve is kept for validation."""
        return not self.common and zlib.crc32(self.family.split()[0].encode()) % 12 == 0

    @staticmethod
    def _differs(ink: Bytes, missing: Bytes) -> bool:
        return ink.size > 0 and not np.array_equal(ink, missing)

    def _has_only_capitals(self) -> bool:
        h, x, p = (len(self.glyph(c).ink) for c in "hxp")
        return max(h, p) <= x + 2


class Fonts:
    """Fonts to draw from, weighted so that a family of many styles does not crowd out the others."""

    def __init__(self, fonts: Sequence[Font], own: Sequence[Font] = ()) -> None:
        """`own` are drawn as often as all the others."""
        if not fonts:
            raise ValueError("no font has the characters of the alphabet: check --fonts and --alphabet")
        self.fonts = [*fonts, *own]
        styles = Counter(font.family.split()[0] for font in fonts)
        weights = [_weight(font) / styles[font.family.split()[0]] ** 0.6 for font in fonts]
        self._weights = list(accumulate(weights + [sum(weights) / len(own) for _ in own]))

    def pick(self, dice: Dice) -> Font:
        return dice.choices(self.fonts, cum_weights=self._weights)[0]


def _weight(font: Font) -> float:
    name = f"{font.family} {font.style}".lower()
    weight = 4.0 if font.common else 1.0
    if re.search("italic|oblique", name):
        weight *= 0.35
    if re.search("thin|hair|light", name):
        weight *= 0.4
    if re.search("bold|black|heavy", name):
        weight *= 1.4
    return weight


def find_fonts(folders: Iterable[Path], alphabet: Alphabet, *, held_out: bool | None = False) -> list[Font]:
    """The training or validation part of the fonts under `folders`, or all for None. A few are too few to split."""
    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix.lower() in (".ttf", ".otf"))
    fonts: dict[tuple[str, str], Font] = {}
    for path in paths:
        with suppress(OSError):  # damaged, or a bitmap font of one size
            font = Font(path, alphabet)
            if not _NOT_LETTERS.search(font.family):
                fonts.setdefault((font.family, font.style), font)
    part = [font for font in fonts.values() if font.held_out == held_out]
    enough = min(10, len(alphabet.characters) // 2)
    return [font for font in (part if part and len(fonts) >= 50 else fonts.values()) if len(font.characters) > enough]
