"""Answering a query: postings lead to entries, entries to sightings, and sightings merge into hits."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from framegrep.index import catalog, finds, postings, records, sightings
from framegrep.index.appearances import Appearance, Find, appearances
from framegrep.index.database import Transaction
from framegrep.index.records import NUMBER, key_number, number_key
from framegrep.sighting import Hit
from framegrep.spot.engine import THRESHOLD, Match, Outcome, Question

ORDERS = ("score", "time", "newest")
FEW_RUNS = 8  # up to this many, each is looked up under an entry instead of filtering all its occurrences


class Scope(NamedTuple):
    """Which hits are wanted."""

    runs: Collection[int] | None = None
    start: float = -math.inf
    end: float = math.inf
    order: str = "score"
    limit: int | None = None
    shown: Callable[[str], bool] = lambda _: True  # by the source's name


def search(txn: Transaction, question: Question, scope: Scope, *, scan: bool = False) -> list[Hit]:
    """`scan` passes over the postings, to give the answer that they must agree with."""
    return _Search(txn, question, scope).hits(scan)


def on_screen(start: float, end: float, period_start: float, period_end: float) -> bool:
    """A still image's text has no length."""
    return start <= period_end and (end > period_start or start >= period_start)


class _Search:
    def __init__(self, txn: Transaction, question: Question, scope: Scope) -> None:
        self._txn, self._question, self._scope = txn, question, scope
        self._matcher = catalog.matcher(txn)
        self._query = self._matcher.prepare(question)
        self._names: dict[bytes, str | None] = {}
        self._found: dict[str, list[Appearance]] = defaultdict(list)
        self._count = 0

    def hits(self, scan: bool) -> list[Hit]:
        lookups = None if scan else self._query.lookups()
        entries = self._txn.entries
        found = (
            entries.items() if lookups is None else ((e, entries[e]) for e in postings.candidates(self._txn, lookups))
        )
        if lookups is not None and self._question.min_score >= THRESHOLD:
            # Nearly all of these match, so with a limit it pays to match only as far as is needed.
            self._merge_close(found, cache(lambda content: self._query.match([content])))
        else:
            matched = ((entry, content, self._query.match([content])) for entry, content in found)
            kept = [each for each in matched if each[2].matches or each[2].runs_on]
            outcomes = {content: outcome for _, content, outcome in kept}
            close = (e[:2] for e in kept if e[2].runs_on or any(match.score >= THRESHOLD for match in e[2].matches))
            self._merge_close(close, outcomes.__getitem__)
            self._merge_loose([(m, e, content) for e, content, (ms, _) in kept for m in ms if m.score < THRESHOLD])
        wanted = ((name, each) for name, found in self._found.items() for each in found if self._wanted(each))
        hits = [finds.hit(self._matcher, self._question.text, name, each) for name, each in wanted]
        hits.sort(key=lambda hit: (hit.source, hit.start, hit.box[1], hit.box[0]))
        if self._scope.order != "time":
            hits.sort(key=lambda hit: -(hit.score if self._scope.order == "score" else hit.start))
        return hits[: self._scope.limit]

    def _merge_close(self, entries: Iterable[tuple[bytes, bytes]], match: Callable[[bytes], Outcome]) -> None:
        """Source by source, in the order that breaks ties, until no later hit could be among the first."""
        by_source: dict[str, list[tuple[bytes, bytes]]] = defaultdict(list)
        for entry, content in entries:
            for key in self._occurrences(entry):
                by_source[self._name(key) or ""].append((key, content))
        settled = 0
        for name in sorted(by_source):
            found: list[Find] = []
            for key, content in by_source[name]:
                matches, runs_on = match(content)
                matches = [each for each in matches if each.score >= THRESHOLD]
                runs_on = runs_on and bool(sightings.following(self._txn, key))
                if matches or runs_on:
                    sighting = records.unpack_sighting(self._txn.sightings[key], content)
                    found += finds.in_lines(self._matcher, [key], [sighting], matches)
                    if runs_on:
                        found += finds.running_on(self._txn, self._matcher, self._query, [key], [sighting])
            self._merge(found)
            wanted = [each for each in self._found[name] if self._wanted(each)]
            settled += sum(self._scope.order == "time" or each.best.score == 1 for each in wanted)
            if self._scope.order != "newest" and settled >= (self._scope.limit or math.inf):
                return

    def _occurrences(self, entry: bytes) -> Iterator[bytes]:
        runs = self._scope.runs
        prefixes = map(number_key, runs) if runs is not None and len(runs) <= FEW_RUNS else [b""]
        for prefix in prefixes:
            yield from (key for key in self._txn.occurrences.values(entry, prefix) if self._name(key))

    def _name(self, key: bytes) -> str | None:
        """The source of a sighting, or None if it is not to be seen."""
        run = key[:NUMBER]
        if run not in self._names:
            number, runs = key_number(run), self._scope.runs
            record = catalog.run(self._txn, number) if runs is None or number in runs else None
            source = catalog.source(self._txn, record.source) if record else None
            shown = source and source.visible == number and self._scope.shown(source.name)
            self._names[run] = source.name if source and shown else None
        return self._names[run]

    def _merge(self, found: Iterable[Find], *, loose: bool = False) -> None:
        by_source: dict[str, list[Find]] = defaultdict(list)
        for find in found:
            by_source[self._name(find.keys[0]) or ""].append(find)
        for name, group in by_source.items():
            for new in appearances(group):
                if not (loose and any(_hides(old, new) for old in self._found[name])):
                    self._found[name].append(new)
                    self._count += self._wanted(new)

    def _merge_loose(self, loose: list[tuple[Match, bytes, bytes]]) -> None:
        """A loose match is other text, so it lengthens no better hit. Best first, until there are enough."""
        loose.sort(key=lambda each: -each[0].score)
        for score, group in groupby(loose, lambda each: round(each[0].score, 3)):
            enough = self._scope.order == "score" and self._count >= (self._scope.limit or math.inf)
            if enough or score < self._question.min_score:
                return
            found: list[Find] = []
            for match, entry, content in group:
                for key in self._occurrences(entry):
                    sighting = records.unpack_sighting(self._txn.sightings[key], content)
                    found += finds.in_lines(self._matcher, [key], [sighting], [match])
            self._merge(found, loose=True)

    def _wanted(self, found: Appearance) -> bool:
        in_time = on_screen(found.start, found.end, self._scope.start, self._scope.end)
        return in_time and found.best.score >= self._question.min_score


def _hides(better: Appearance, other: Appearance) -> bool:
    """Whether the other is only a worse reading of the same words at the same time."""
    inside = better.start <= other.start and other.end <= better.end
    return inside and better.best.words.quad_at(other.best.words.time).overlap(other.best.words.quad) > 0.5
