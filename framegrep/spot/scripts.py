"""Which writing systems a query uses, and which a model reads."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

LEAST_LETTERS = 20  # a stray µ or π does not make a reader of Greek


def _scripts(text: str) -> Iterable[str]:
    text = unicodedata.normalize("NFKD", text.replace("\N{MICRO SIGN}", ""))
    letters = (char for char in text if unicodedata.category(char) in ("Lu", "Ll", "Lo"))
    return (unicodedata.name(char, "UNKNOWN").split()[0].replace("IDEOGRAPHIC", "CJK") for char in letters)


def scripts_of_text(text: str) -> set[str]:
    return set(_scripts(text))


def scripts_of_alphabet(alphabet: Iterable[str]) -> tuple[str, ...]:
    counts = Counter(_scripts("".join(alphabet)))
    return tuple(sorted(script for script, count in counts.items() if count >= LEAST_LETTERS))
