"""Makes up lines of text. Two fifths of it is in no dictionary, so that the reader cannot lean on a language."""

import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from training.alphabet import Alphabet
from training.files import read_text
from training.render.dice import Dice

# 9 is any digit and A any capital: clocks, dates, scores, prices, plates and serial numbers.
_PATTERNS = """
9 9 99 99 99 999 999 9999 9999 99999 9999999 99:99 9:99 99:99:99 99:99:99:99 99:99:99.999 9999-99-99 99/99/9999
99.99.99 9-9 99-99 9.9 9.99 99.9 999.99 9,999 $9.99 $99 €99 £9.99 99% +9.9% -9.99 +9 -9 99° #999 (999) 999-9999 A9
A99 9A 99A AA99 AA99AAA AA99 AAA AAA-9999 AAA999 9AAA999 A-999 AA-999-AA AA9999 A9A9A9 AAA_99 9/9 A.A. A&A
""".split()  # noqa: SIM905
_WRAPPERS = [*["{},", "{}."] * 6, *["{}:", "{}!", "{}?", "{}'s", "{}-"] * 2, "{};", "{}...", "({})", '"{}"', "'{}'"]
_WRAPPERS += ["[{}]", "@{}", "#{}", "{}.com", "www.{}", "{}/", "<{}>", "{}*"]
_LENGTHS, _LENGTH_WEIGHTS = range(1, 13), (1, 6, 11, 15, 15, 14, 12, 9, 6, 4, 2, 1)


class Texts:
    def __init__(self, alphabet: Alphabet, word_lists: Iterable[Path] = ()) -> None:
        """Each word list, of one word a line, is drawn from equally often; the first as often as all the others."""
        self._characters = alphabet.characters
        letters = [c for c in alphabet.characters if c.isalpha() and not c.isupper()]
        letters = letters or [c for c in alphabet.characters if c.isalpha()] or list(alphabet.characters)
        plain = [c for c in letters if c.isascii() or "LATIN" not in unicodedata.name(c, "")]
        self._letters = letters
        self._plain = plain if len(plain) > 20 else letters
        self._capitals = [c.upper() for c in self._plain]
        self._lists = [_by_length(path, alphabet) for path in word_lists]
        self._lists += self._lists[:1] * max(0, len(self._lists) - 2)

    def line(self, dice: Dice, length: int, drawable: frozenset[str]) -> str:
        """About `length` characters, all from `drawable`."""
        case = dice.choices((str.upper, str.lower, str.capitalize, None), (38, 20, 22, 20))[0]
        words: list[str] = []
        for _ in range(length + 8):
            room = length - sum(len(word) + 1 for word in words)
            if room <= 0:
                break
            word = self._token(dice)
            if not any(c.isdigit() for c in word):
                word = (case or dice.choice((str, str.lower, str.capitalize, str.upper)))(word)
            if not drawable.issuperset(word):
                word = "".join(c for c in word.upper() if c in drawable)
            if word and (len(word) <= room + 3 or dice.chance(0.2)):
                words.append(word[: room + 3])
        return " ".join(words) or dice.choice(sorted(drawable - {" "}))

    def _token(self, dice: Dice) -> str:
        kind = dice.random()
        if kind < 0.15:
            return "".join(self._fill(dice, mark) for mark in dice.choice(_PATTERNS))
        if kind < 0.19:
            return "".join(self._fill(dice, mark) for mark in dice.choices("AA9", k=dice.randint(2, 8)))
        if kind < 0.215:
            return "".join(dice.choices(self._characters, k=dice.randint(1, 5)))
        if kind < 0.235:
            return dice.choice("--&&|/:+=" + string.punctuation * dice.chance(0.4))
        length = dice.choices(_LENGTHS, _LENGTH_WEIGHTS)[0]
        word = self._nonsense(dice, length) if kind < 0.39 or not self._lists else self._word(dice, length)
        return dice.choice(_WRAPPERS).format(word) if dice.chance(0.13) else word

    def _word(self, dice: Dice, length: int) -> str:
        words = dice.choice(self._lists).get(length)
        if not words:
            return self._nonsense(dice, length)
        # Runs of narrow letters, as in "filling", are the likeliest to lose one.
        return max(dice.choices(words, k=dice.choice((1, 1, 1, 4))), key=lambda word: sum(map(word.count, "ilftrj")))

    def _nonsense(self, dice: Dice, length: int) -> str:
        foreign = dice.choice((0, 0, 0, 0.3))
        letters = [dice.choice(self._letters if dice.chance(foreign) else self._plain) for _ in range(length)]
        if length > 2 and dice.chance(0.15):  # CTC loses doubled letters most easily
            at = dice.randrange(1, length)
            letters[at] = letters[at - 1]
        return "".join(letters)

    def _fill(self, dice: Dice, mark: str) -> str:
        if mark == "9":
            return dice.choice("001123456789")
        return dice.choice(self._capitals) if mark == "A" else mark


class Words(Texts):
    """Mostly single words, for the engines that see a word as a whole."""

    def line(self, dice: Dice, length: int, drawable: frozenset[str]) -> str:
        while True:
            words = super().line(dice, 16, drawable).split()
            text = " ".join(words[: 2 if dice.chance(0.06) else 1])
            if any(map(str.isalnum, text)):
                return text


def _by_length(path: Path, alphabet: Alphabet) -> dict[int, list[str]]:
    try:
        words = read_text(path).split()
    except ValueError:  # some of Debian's lists are still in Latin-1
        words = path.read_text("latin-1").split()
    by_length = defaultdict(list)
    for word in words[:: len(words) // 150_000 + 1]:
        if not word.endswith("'s") and (word := next(filter(alphabet.covers, (word, word.upper(), word.lower())), "")):
            by_length[len(word)].append(word)
    if not by_length:
        raise ValueError(f"{path}: none of its words can be written in the alphabet")
    return dict(by_length)
