"""The heavy half of the neural engine."""

from pathlib import Path
from statistics import fmean

from framegrep.geometry import Box, Quad
from framegrep.sighting import Evidence
from framegrep.spot.engine import Reading
from framegrep.spot.folding import fold
from framegrep.spot.imaging import Image
from framegrep.spot.neural import folder, line
from framegrep.spot.neural.detector import Detector
from framegrep.spot.neural.reader import Character, Reader, tidied
from framegrep.spot.neural.scout import BEYOND, NeuralScout

UNSURE = 0.8  # below this confidence a character may be another, or none
CLEAR = 0.95  # a reading of this quality is not tried the other way round
# Wheels, windows and fence posts read as one or two characters, so short readings must be surer.
LEAST_CONFIDENCE = {1: 0.9, 2: 0.75}
LEAST_CONFIDENCE_OTHERWISE = 0.5
# So do leaves, but unlike letters they read as something else in a slightly different box.
SHORT, LOOSER = 3, Box(0, -0.1, 1, 1.1)
CUT = 0.15  # line heights from the end of a box, within which the centre of a letter lies if it is cut
ROUND, SURELY_ZERO = 0.5, 0.97  # line heights from one wheel to the next, at least; and a confidence
POSTS = "Iil1"  # as which the edge of a sign may read


class NeuralSpotter:
    survey = None

    def __init__(self, model: Path) -> None:
        self._detector, self._reader = Detector(model), Reader(model)
        size, builtin_size = ((each / folder.DETECTOR).stat().st_size for each in (model, folder.BUILTIN))
        self.scout = NeuralScout(self._reader) if size > 4 * builtin_size else None

    def propose(self, image: Image) -> list[Quad]:
        return self._detector(image)

    def describe(self, image: Image, quad: Quad) -> Reading | None:
        best, best_weight = None, 0.0
        quad = quad if self.scout else self._uncut(image, quad)
        for turned in _directions(quad):
            characters = tidied(self.scout.read(image, turned) if self.scout else self._reader(image, turned))
            confidences = [char.confidence for char in characters if char.text.isalnum()]
            if len(confidences) < (1 if turned is quad else 2):  # nobody sets one letter on its side
                continue
            if self.scout and _is_wheels(characters, turned):
                continue
            mean = fmean(confidences)
            if mean < LEAST_CONFIDENCE.get(len(confidences), LEAST_CONFIDENCE_OTHERWISE):
                continue
            if len(confidences) <= SHORT and _letters(self._reader(image, turned.part(LOOSER))) != _letters(characters):
                continue
            quality = (mean + min(confidences)) / 2
            # A column read as one tall letter can be sure of it, so length counts too.
            if (weight := mean * min(len(confidences), 3)) > best_weight:
                best, best_weight = Reading(turned, _evidence(characters, quality)), weight
            if quality >= CLEAR and len(confidences) > 2:
                break
        return best

    def _uncut(self, image: Image, quad: Quad) -> Quad:
        """A small detector may end a box in the middle of a letter, which the reader would then pass over."""
        if (length := quad.width / quad.height) < 2:
            return quad
        read = self._reader(image, quad.part(Box(-BEYOND / length, 0, 1 + BEYOND / length, 1)))
        ends = []
        for side, chars in enumerate((read, read[::-1])):
            place = abs(side - chars[0].centre) * (length + 2 * BEYOND) - BEYOND if chars else BEYOND
            cut = abs(place) < CUT and len(chars) > 2
            sure = all(char.text.isalnum() and char.confidence >= CLEAR for char in chars[:2])
            ends.append((BEYOND - place) / length if cut and sure and chars[0].text not in POSTS else 0)
        return quad.part(Box(-ends[0], 0, 1 + ends[1], 1)) if any(ends) else quad


def _is_wheels(characters: list[Character], quad: Quad) -> bool:
    """A large reader takes them for zeros, but they are too wide for those, and it is not quite sure."""
    if len(characters) < 2 or any(char.text != "0" for char in characters):
        return False
    pitch = (characters[-1].centre - characters[0].centre) * quad.width / (len(characters) - 1)
    return pitch > ROUND * quad.height and min(char.confidence for char in characters) < SURELY_ZERO


def _letters(characters: list[Character]) -> str:
    return fold("".join(char.text for char in characters)).key


def _directions(quad: Quad) -> list[Quad]:
    """A tall region is a line that runs down or up, or a single letter."""
    tallness = quad.height / quad.width
    return [quad] * (tallness < 3) + [quad.turn(1), quad.turn(3)] * (tallness > 1.5)


def _evidence(characters: list[Character], quality: float) -> Evidence:
    text = "".join(char.text for char in characters)
    unsure = [index for index, char in enumerate(characters) if char.confidence < UNSURE and char.text.isalnum()]
    return line.pack(text, unsure, [char.centre for char in characters], quality)
