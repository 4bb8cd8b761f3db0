"""The built-in model as a scout for a large one, which takes ten times as long to detect and thirty to read."""

from statistics import fmean
from weakref import ref

from rapidfuzz import fuzz

from framegrep.geometry import Box, Quad
from framegrep.sighting import Evidence
from framegrep.spot.folding import DECIMAL, Folded, fold
from framegrep.spot.imaging import Image
from framegrep.spot.neural import folder, line
from framegrep.spot.neural.detector import Detector
from framegrep.spot.neural.reader import Character, Reader

SCORES = 0.5, 0.67  # each false line costs a run of the large detector
SURE, SHORTEST = 0.92, 4  # the mean confidence and the letters of a line that is vouched for
SURE_DIGIT = 0.8
BEYOND, INSIDE = 0.5, 0.12  # line heights: how far past its ends a box is read, and how far within them its letters lie
LONG = 5  # line heights; to squeeze a shorter line saves less than the glance costs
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
            read = self._reader(image, quad.part(Box(-more, 0, 1 + more, 1))) if quad.width > quad.height else []
            placed = [char._replace(centre=char.centre * (1 + 2 * more) - more) for char in read]
            self._last = ref(image), quad, placed if _is_sure(read) else []
        return self._last[2]

    def vouches(self, image: Image, quad: Quad) -> bool:
        centres = [char.centre for char in self._glance(image, quad) if char.text.isalnum()]
        margin = INSIDE * quad.height / quad.width
        return bool(centres) and margin < centres[0] and centres[-1] < 1 - margin

    def read(self, image: Image, quad: Quad) -> list[Character]:
        """By the large reader: on a squeezed line, if the glance shows that this has lost nothing."""
        seen = self._glance(image, quad) if quad.width > LONG * quad.height else []
        if seen and (steps := STEPS * (len(seen) + 2)) < 0.85 * 6 * quad.width / quad.height:
            squeezed = self._large(image, quad, steps)
            sure = all(char.confidence >= SURE for char in squeezed if char.text.isalnum())
            old, new = _folded(seen), _folded(squeezed)
            if old.key == new.key or (sure and len(new.key) >= len(old.key) and new.text.isascii()):
                return squeezed
        return self._large(image, quad)

    def recognise(self, image: Image, quad: Quad, known: Evidence) -> Evidence | bool:
        characters = self._glance(image, quad)
        text, unsure = line.unpack(known.content)
        old, new = fold(text), _folded(characters)
        read = [characters[index] for index in new.origin]
        if len(old.key) != len(new.key) or _points(old) != _points(new):
            return _is_other(old, new)
        if any(char.text.isdigit() and char.confidence < SURE_DIGIT for char in read):
            return False
        if not (changed := [at for at in range(len(old.key)) if old.key[at] != new.key[at]]):
            return known
        if unsure or not all(old.plain[at].isdigit() and new.plain[at].isdigit() for at in changed):
            return _is_other(old, new)
        # A clock or a score. The large reader must agree, but it need see only what has changed.
        first, last, reach = changed[0], changed[-1], 0.9 * quad.height / quad.width
        part = Box(max(read[first].centre - reach, 0), 0, min(read[last].centre + reach, 1), 1)
        check = self._large(image, quad.part(part), STEPS * (last - first + 6))
        if new.key[max(first - 1, 0) : last + 2] not in _folded(check).key:
            return False
        digits = {old.origin[at]: new.plain[at] for at in changed}
        return line.retyped(known, "".join(digits.get(index, char) for index, char in enumerate(text)))


def _is_other(old: Folded, new: Folded) -> bool:
    """In a script that only the large reader knows, any reading would seem so."""
    return bool(new.key) and old.text.isascii() and fuzz.ratio(old.key, new.key) < UNLIKE


def _is_sure(characters: list[Character]) -> bool:
    confidences = [char.confidence for char in characters if char.text.isalnum()]
    return len(confidences) >= SHORTEST and fmean(confidences) >= SURE


def _folded(characters: list[Character]) -> Folded:
    return fold("".join(char.text for char in characters))


def _points(text: Folded) -> list[bool]:
    return [gap == DECIMAL for gap in text.gaps]
