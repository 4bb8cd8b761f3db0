"""Answering a query: postings lead to entries, entries to sightings, and sightings merge into hits."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from heapq import nlargest
from itertools import groupby
from typing import NamedTuple

from framegrep.index import catalog, finds, postings, sightings
from framegrep.index.appearances import Appearance, Find, appearances
from framegrep.index.database import Transaction
from framegrep.index.records import NUMBER, key_number, number_key
from framegrep.sighting import Hit
from framegrep.spot.engine import THRESHOLD, Match, Outcome, Question

ORDERS = ("score", "time", "newest")
FEW_RUNS = 8  # up to this many, each is looked up under an entry instead of filtering all its occurrences

Pairs = Iterable[tuple[bytes, bytes]]  # entries and the keys of their sightings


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
        lazily = cache(lambda entry: self._query.match([entries[entry]]))
        one_by_one = self._question.min_score >= THRESHOLD and not self._query.bulk
        if one_by_one and lookups is not None:
            # Nearly all of these match, so with a limit it pays to match only as far as is needed.
            self._merge_close(self._by_source(postings.candidates(self._txn, lookups)), lazily)
        elif one_by_one and self._scope.limit and not scan:
            self._merge_close(self._everything(), lazily)
        else:
            chosen = None if lookups is None else sorted(postings.candidates(self._txn, lookups))
            contents = entries.items() if chosen is None else ((entry, entries[entry]) for entry in chosen)
            close, loose = self._query.rank(contents)
            self._merge_close(self._by_source(close), close.__getitem__)
            self._merge_loose(loose)
        wanted = ((name, each) for name, found in self._found.items() for each in found if self._wanted(each))
        hits = [finds.hit(self._matcher, self._question.text, name, each) for name, each in wanted]
        hits.sort(key=lambda hit: (hit.source, hit.start, hit.box[1], hit.box[0]))
        if self._scope.order != "time":
            hits.sort(key=lambda hit: -(hit.score if self._scope.order == "score" else hit.start))
        return hits[: self._scope.limit]

    def _by_source(self, entries: Iterable[bytes]) -> dict[str, Pairs]:
        by_run: dict[bytes, list[tuple[bytes, bytes]]] = defaultdict(list)
        for pair in self._occurrences(entries):
            by_run[pair[1][:NUMBER]].append(pair)
        return {name: pairs for run, pairs in by_run.items() if (name := self._name(run))}

    def _everything(self) -> dict[str, Pairs]:
        """A source's sightings are read only if the search gets that far."""
        may_match = cache(lambda entry: self._query.may_beat(self._txn.entries[entry], THRESHOLD - 0.001))

        def of_run(run: bytes) -> Pairs:
            return ((data[:NUMBER], key) for key, data in self._txn.sightings.items(run) if may_match(data[:NUMBER]))

        return {name: of_run(run) for run, _ in self._txn.runs.items() if (name := self._name(run))}

    def _merge_close(self, by_source: dict[str, Pairs], match: Callable[[bytes], Outcome]) -> None:
        """Source by source, in the order that breaks ties, until no later hit could be among the first."""
        order, limit = self._scope.order, self._scope.limit
        best: list[float] = []  # the scores of the hits that would be returned now
        for name in sorted(by_source):
            pairs = list(by_source[name])
            if order == "score" and len(best) == limit:
                rivals = (pair for pair in pairs if self._query.may_beat(self._txn.entries[pair[0]], best[-1]))
                if not any(find.score > best[-1] for find in self._finds(rivals, match)):
                    continue
            self._merge(self._finds(pairs, match))
            if limit and order != "newest":
                best = nlargest(limit, [*best, *(each.best.score for each in self._found[name] if self._wanted(each))])
                if len(best) == limit and (order == "time" or best[-1] == 1):
                    return

    def _finds(self, pairs: Pairs, match: Callable[[bytes], Outcome]) -> Iterator[Find]:
        for entry, key in pairs:
            matches, runs_on = match(entry)
            matches = [each for each in matches if each.score >= THRESHOLD]
            runs_on = runs_on and bool(sightings.following(self._txn, key))
            if matches or runs_on:
                line, outcome = sightings.load(self._txn, key), Outcome(matches, runs_on)
                yield from finds.beginning_in(self._txn, self._matcher, self._query, key, line, outcome)

    def _occurrences(self, entries: Iterable[bytes]) -> Pairs:
        """Perhaps also of runs that are not wanted."""
        runs, table = self._scope.runs, self._txn.occurrences
        if runs is None or len(runs) > FEW_RUNS:
            return table.many(sorted(entries))
        return ((entry, key) for entry in entries for run in runs for key in table.values(entry, number_key(run)))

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

    def _merge_loose(self, loose: Iterable[tuple[Match, bytes]]) -> None:
        """A loose match is other text, so it lengthens no better hit. Best first, until there are enough."""
        for score, group in groupby(loose, lambda each: round(each[0].score, 3)):
            enough = self._scope.order == "score" and self._count >= (self._scope.limit or math.inf)
            if enough or score < self._question.min_score:
                return
            found: list[Find] = []
            for match, entry in group:
                for key in filter(self._name, (key for _, key in self._occurrences([entry]))):
                    found += finds.in_lines(self._matcher, [key], [sightings.load(self._txn, key)], [match])
            self._merge(found, loose=True)

    def _wanted(self, found: Appearance) -> bool:
        in_time = on_screen(found.start, found.end, self._scope.start, self._scope.end)
        return in_time and found.best.score >= self._question.min_score


def _hides(better: Appearance, other: Appearance) -> bool:
    """Whether the other is only a worse reading of the same words at the same time."""
    inside = better.start <= other.start and other.end <= better.end
    return inside and better.best.words.quad_at(other.best.words.time).overlap(other.best.words.quad) > 0.5
