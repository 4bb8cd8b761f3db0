"""The kinds of query that lines can answer."""

import math
import re
import time
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import accumulate, pairwise

lazy import regex  # slow to import, but unlike `re` it can time out

from framegrep import limits
from framegrep.errors import QueryError
from framegrep.spot.engine import LOOSE, SCAN_BELOW, THRESHOLD, Lookup, Match, Outcome, Part, Question, Ranking, ranked
from framegrep.spot.folding import BREAK, FREE, IDEOGRAPHS, LOOK_ALIKES, Folded, fold, join
from framegrep.spot.neural import alignment, grams, line
lazy from framegrep.spot.neural.likeness import (
    likeness,  # RapidFuzz is slow to import
    sieve,
)

LONGEST_SIEVED = 30  # letters; a longer query has few candidates, and its pattern would nest too deeply
_SPACED = rf"[^\W{IDEOGRAPHS}]"  # a letter of a script that puts spaces between words


@lru_cache(maxsize=1 << 14)
def folded(content: bytes) -> Folded:
    return fold(*line.unpack(content))


_compiled = lru_cache(maxsize=64)(re.compile)  # quicker to ask than its own cache


def _matches(found: Iterable[tuple[float, int, int]], lines: Sequence[Folded]) -> list[Match]:
    """From scores and spans of the joined text: the best that do not overlap and that touch every line."""
    offsets = [0, *accumulate(len(each.text) + 1 for each in lines)]
    taken: list[Part] = []
    matches = []
    for score, first, last in sorted(found, key=lambda each: (-each[0], each[1])):
        parts = tuple((max(first, start) - start, min(last, end - 1) - start) for start, end in pairwise(offsets))
        if all(a < b for a, b in parts) and all(last <= a or b <= first for a, b in taken):
            taken.append((first, last))
            matches.append(Match(score, parts))
    return matches


class _OneByOne(ABC):
    bulk = False

    @abstractmethod
    def match(self, contents: Sequence[bytes]) -> Outcome: ...

    def rank(self, contents: Iterable[tuple[bytes, bytes]]) -> Ranking:
        return ranked((key, self.match([content])) for key, content in contents)

    def may_beat(self, content: bytes, score: float) -> bool:
        return True


class Phrase(_OneByOne):
    """The default: words, whatever their case, accents, punctuation and spaces."""

    def __init__(self, question: Question) -> None:
        self._question, self._query = question, fold(question.text)
        if not self._query.key:
            raise QueryError(f"the query {question.text!r} has no letter or digit: look for symbols with --exact")

    def lookups(self) -> list[Lookup] | None:
        key, least = self._query.key, self._question.min_score
        found = grams.lookups(key, alignment.allowance(self._query) > 0)
        if found is None or least < SCAN_BELOW:
            return None
        if least < THRESHOLD and len(key) >= grams.SIZE:
            found.append(grams.loose_lookup(key, edits=round(len(key) * (1 - least / LOOSE))))
        return found

    def match(self, contents: Sequence[bytes]) -> Outcome:
        query, lines = self._query, [folded(content) for content in contents]
        text = join(lines)
        seams = list(accumulate(len(each.key) for each in lines))
        found, runs_on = [], False
        for path in alignment.paths(query, text, seams[0]):
            if len(lines) > 1 and not all(any(a <= at < b for at in path) for a, b in pairwise(seams)):
                continue
            if len(path) < len(query.key):
                # A line's end may part a word of the query only if the match is of whole words.
                starts_word = text.gaps[path[0]] in (BREAK, FREE) if path else True
                runs_on |= starts_word or query.gaps[len(path)] in (BREAK, FREE)
            elif score := alignment.score(query, text, path, self._question.word):
                found.append((score, text.origin[path[0]], text.origin[path[-1]] + 1))
        if not found and len(lines) == 1 and text.key and self._question.min_score < THRESHOLD:
            alike, first, last = likeness(query, text, self._question.word)
            found.append((LOOSE * alike, text.origin[first], text.origin[last - 1] + 1))
        return Outcome(_matches(found, lines) if found else (), runs_on)

    def rank(self, contents: Iterable[tuple[bytes, bytes]]) -> Ranking:
        least = self._question.min_score
        if least < SCAN_BELOW:
            return super().rank(contents)
        near = self._nearness() if least < THRESHOLD else lambda _: False
        return super().rank(each for each in contents if self.may_beat(each[1], LOOSE) or near(each[1]))

    def _nearness(self) -> Callable[[bytes], bool]:
        test = sieve(self._query, self._question.min_score / LOOSE)
        return lambda content: test(*line.unpack(content))

    def may_beat(self, content: bytes, score: float) -> bool:
        text, unsure = line.unpack(content)
        if not text.isascii() or (unsure and alignment.allowance(self._query)) or len(self._query.key) > LONGEST_SIEVED:
            return True
        sieve = next((sieve for best_else, sieve in self._sieves if score >= best_else), None)
        return (
            sieve is None or _compiled(sieve).search(text.lower().replace("m", "mM").translate(LOOK_ALIKES)) is not None
        )

    @cached_property
    def _sieves(self) -> list[tuple[float, str]]:
        """The best score of any other match, and a pattern: for a whole word, for either end of one, and anywhere."""
        first, *others = map(re.escape, self._query.key)
        breaks = [gap in (BREAK, FREE) for gap in self._query.gaps[1:-1]]

        def rest(may_end: Iterable[bool]) -> str:
            steps = reversed(list(zip(others, may_end, strict=True)))
            return reduce(lambda after, step: f"[^a-z0-9]*(?:{'$|' * step[1]}{step[0]}{after})", steps, "")

        # The look-behind comes after the first letter, which lets `re` skip ahead to that.
        starts, inside, ends = f"(?<![a-z0-9].){rest(True for _ in others)}", rest(breaks), "(?![a-z0-9])"
        patterns = (f"{first}(?:{each})" for each in (starts + ends, f"{starts}|{inside}{ends}", f"{starts}|{inside}"))
        scores = *(round(1 - alignment.open_cost(count), 3) for count in (1, 2)), LOOSE
        return list(zip(scores, patterns, strict=True))


class Exact(_OneByOne):
    """The characters as typed. Only the amount of white space between words is free."""

    def __init__(self, question: Question) -> None:
        self._words = unicodedata.normalize("NFC", question.text).split()
        pattern = r"\s+".join(map(re.escape, self._words))
        if self._words[0][0].isdigit():
            pattern = rf"(?<!\d)(?<!\d[.,])(?<!\s\.)(?<!^\.){pattern}"
        if self._words[-1][-1].isdigit():
            pattern += r"(?![.,]?\d)"
        self._pattern = re.compile(_whole(pattern) if question.word else pattern)

    def lookups(self) -> list[Lookup] | None:
        # The first line of a phrase might give it nothing but punctuation.
        return grams.lookups(fold(" ".join(self._words)).key, False) if fold(self._words[0]).key else None

    def match(self, contents: Sequence[bytes]) -> Outcome:
        lines = [folded(content) for content in contents]
        if len(lines) > 1 and not all(each.key for each in lines):  # as for a phrase: no gram crosses such a line
            return Outcome(())
        text = "\n".join(each.text for each in lines)
        found = [(_score(text, *match.span()), *match.span()) for match in self._pattern.finditer(text)]
        flat, later = text.replace("\n", " "), len(text) - len(lines[0].text)
        heads = (" ".join(self._words[:count]) for count in range(1, len(self._words)))
        return Outcome(_matches(found, lines), any(len(head) > later and flat.endswith(head) for head in heads))


class Pattern(_OneByOne):
    """A regular expression, matched within each line."""

    def __init__(self, question: Question) -> None:
        self._left = limits.REGEX_SECONDS
        # Counted repeats are written out in memory, and nested ones multiply.
        counts = (max(int(count), 1) for count in re.findall(r"\)[^{(]{0,2}\{(\d+)", question.text))
        if (
            math.prod(counts) * max(map(int, re.findall(r"[^)]\{(\d+)", question.text)), default=1)
            > limits.REGEX_REPEATS
        ):
            raise QueryError(f"the regular expression's counted repeats come to over {limits.REGEX_REPEATS:,}")
        try:
            pattern = _whole(question.text) if question.word else question.text
            self._pattern = regex.compile(pattern, 0 if question.exact else regex.IGNORECASE)
        except (regex.error, ValueError, KeyError, RecursionError, OverflowError) as error:
            raise QueryError(f"bad regular expression {question.text!r}: {error}") from error

    def lookups(self) -> None:
        return None

    def match(self, contents: Sequence[bytes]) -> Outcome:
        text = line.unpack(contents[0])[0]
        self._left = min(self._left + limits.REGEX_LINE_SECONDS, limits.REGEX_SECONDS)
        began = time.thread_time()
        try:
            spans = [match.span() for match in self._pattern.finditer(text, timeout=self._left)]
        except TimeoutError:
            raise QueryError(f"the regular expression is too slow: it took over {limits.REGEX_SECONDS:g} s") from None
        self._left = max(self._left - (time.thread_time() - began), 0)
        return Outcome([Match(_score(text, a, b), ((a, b),), fold(text[a:b]).key) for a, b in spans if a < b])


def _whole(pattern: str) -> str:
    edge = rf"(?:(?<!{_SPACED})|(?!{_SPACED}))"
    return f"{edge}(?:{pattern}){edge}"


def _score(text: str, first: int, last: int) -> float:
    open_ends = sum(
        0 < at < len(text) and bool(re.fullmatch(_SPACED * 2, text[at - 1 : at + 1])) for at in (first, last)
    )
    return 1 - alignment.open_cost(open_ends)
