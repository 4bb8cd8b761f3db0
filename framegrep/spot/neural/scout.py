"""The built-in model as a scout for a large one, which takes ten times as long to detect and thirty to read."""

from itertools import pairwise
from statistics import fmean
from weakref import ref

from rapidfuzz import fuzz

from framegrep.geometry import Box, Quad
from framegrep.sighting import Evidence
from framegrep.spot.folding import Folded, fold, same_figures
from framegrep.spot.imaging import Image
from framegrep.spot.neural import folder, line
from framegrep.spot.neural.detector import Detector
from framegrep.spot.neural.reader import Character, Reader, tidied

SCORES = 0.5, 0.67  # each false line costs a run of the large detector
SURE, SHORTEST = 0.92, 4  # the mean confidence and the letters of a line that is vouched for
SURE_DIGIT, PROVEN_DIGIT = 0.8, 0.97
# In line heights.
BEYOND = 0.5  # how far past its ends a box is read
NEAREST, FARTHEST, WIDEST_STEP = 0.12, 0.85, 2.5  # from an end of the box to a letter's centre, and between two
LONG = 5  # to squeeze a shorter line saves less than the glance costs

STEPS = 1.5  # of the large reader for each character of a squeezed line
UNLIKE = 60  # of 100


class NeuralScout:
    def __init__(self, large: Reader) -> None:
        self.propose, self._reader, self._large = Detector(folder.BUILTIN, SCORES), Reader(folder.BUILTIN), large
        self._last: tuple[ref[Image], Quad, list[Character]] | None = None

    def _glance(self, image: Image, quad: Quad) -> list[Character]:
        """Nothing unless it is sure. It reads a little past each end, so centres may lie outside the region."""
        if not self._last or self._last[0]() is not image or self._last[1] != quad:
            more = BEYOND * quad.height / quad.width
            read = (
                tidied(self._reader(image, quad.part(Box(-more, 0, 1 + more, 1)))) if quad.width > quad.height else []
            )
            placed = [char._replace(centre=char.centre * (1 + 2 * more) - more) for char in read]
            self._last = ref(image), quad, placed if _is_sure(read) else []
        return self._last[2]

    def vouches(self, image: Image, quad: Quad) -> bool:
        """What it reads must fill the box, or there is more in it, perhaps in another script."""
        length = quad.width / quad.height
        places = [char.centre * length for char in self._glance(image, quad) if char.text != " "]
        ends = (places[0], length - places[-1]) if places else (0,)
        return all(NEAREST < end < FARTHEST for end in ends) and all(b - a < WIDEST_STEP for a, b in pairwise(places))

    def read(self, image: Image, quad: Quad) -> list[Character]:
        """By the large reader. It gets a squeezed line, if the glance shows that this loses no letter."""
        seen = self._glance(image, quad) if quad.width > LONG * quad.height else []
        expected = _folded(seen).key
        if seen and (steps := STEPS * (len(seen) + 2)) < 0.85 * 6 * quad.width / quad.height:
            squeezed = self._large(image, quad, steps)
            sure, new = all(char.confidence >= SURE for char in squeezed if char.text.isalnum()), _folded(squeezed)
            if new.key == expected or (sure and len(new.key) >= len(expected) and new.text.isascii()):
                return squeezed
        return self._large(image, quad)

    def recognise(self, image: Image, quad: Quad, known: Evidence, proven: set[str]) -> Evidence | bool:
        read = self._glance(image, quad)
        text, unsure = line.unpack(known.content)
        old, new = fold(text), _folded(read)
        if any(char.text.isdigit() and char.confidence < SURE_DIGIT for char in read):
            return False
        if old.key == new.key:
            return known if same_figures(old, new) else False
        if unsure or len(read) != len(text):
            return _is_other(old, new)
        changed = [at for at, char in enumerate(read) if char.text.lower() != text[at].lower()]
        if not all(text[at].isdigit() and read[at].text.isdigit() for at in changed):
            return _is_other(old, new)
        # A clock or a score. The large reader must agree, until it has done so on all ten digits in this place.
        if len(proven) < 10 or min(read[at].confidence for at in changed) < PROVEN_DIGIT:
            first, last, reach = changed[0], changed[-1], 0.9 * quad.height / quad.width
            part = Box(max(read[first].centre - reach, 0), 0, min(read[last].centre + reach, 1), 1)
            check = self._large(image, quad.part(part), STEPS * (last - first + 6))
            if _folded(read[max(first - 1, 0) : last + 2]).key not in _folded(check).key:
                proven.clear()
                return False
            proven.update(char.text for char in read[first : last + 1] if char.text.isdecimal())
        return line.retyped(known, "".join(read[at].text if at in changed else char for at, char in enumerate(text)))


def _is_other(old: Folded, new: Folded) -> bool:
    """In a script that only the large reader knows, any reading would seem so."""
    return bool(new.key) and old.text.isascii() and fuzz.ratio(old.key, new.key) < UNLIKE


def _is_sure(characters: list[Character]) -> bool:
    confidences = [char.confidence for char in characters if char.text.isalnum()]
    return len(confidences) >= SHORTEST and fmean(confidences) >= SURE


def _folded(characters: list[Character]) -> Folded:
    return fold("".join(char.text for char in characters))
