"""The 36 letters and digits that the papers' engines tell apart."""

import string

from framegrep.spot.folding import BREAK, LOOK_ALIKES, fold

ALPHABET = string.ascii_lowercase + string.digits
INDEX = {letter: index for index, letter in enumerate(ALPHABET)}


def words(text: str) -> list[str]:
    """Without case, accents and punctuation. A number stays one word across its point or commas."""
    folded = fold(text)
    spaced = "".join(" " * (gap == BREAK) + char for gap, char in zip(folded.gaps, folded.plain, strict=False))
    return spaced.replace("M", "").split()  # folding gives an m two positions


def known(word: str) -> bool:
    return all(letter in INDEX for letter in word)


def look_alikes(letter: str) -> list[str]:
    """With the letter itself."""
    return [other for other in ALPHABET if other.translate(LOOK_ALIKES) == letter.translate(LOOK_ALIKES)]


def rivals(word: str) -> list[str]:
    """The other words that are one letter off, and that do not just look alike."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    found = {a + letter + b[skip:] for a, b in cuts for skip in (0, 1) for letter in ["", *ALPHABET]}
    return sorted(each for each in found if each and each.translate(LOOK_ALIKES) != word.translate(LOOK_ALIKES))
