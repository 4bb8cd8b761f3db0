"""The characters that a reader knows, and their CTC classes: blank, the characters, space."""

import string
import unicodedata

_ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýăąćčďđęěğłńňőœřśşšţťůűźżž"
LATIN = string.digits + string.ascii_letters + string.punctuation + _ACCENTED + _ACCENTED.upper() + "ßıİ€£°"


class Alphabet:
    def __init__(self, characters: str = LATIN) -> None:
        composed = unicodedata.normalize("NFC", characters)
        self.characters = "".join(dict.fromkeys(c for c in composed if not c.isspace()))
        if not self.characters:
            raise ValueError("the alphabet is empty")
        self._symbols = ["", *self.characters, " "]
        self._classes = {symbol: number for number, symbol in enumerate(self._symbols)}
        self._known = frozenset(self._symbols)

    @property
    def classes(self) -> int:
        return len(self._symbols)

    def covers(self, text: str) -> bool:
        return self._known.issuperset(text)

    def encode(self, text: str) -> list[int]:
        return [self._classes[character] for character in text]
