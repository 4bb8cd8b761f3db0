"""Answering a query: postings lead to entries, entries to sightings, and sightings merge into hits."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from heapq import nlargest
from itertools import groupby

from framegrep.index import catalog, finds, sightings, walk
from framegrep.index.appearances import MOVING_BLINK, Appearance, Find, appearances
from framegrep.index.candidates import Candidates
from framegrep.index.database import Transaction
from framegrep.index.live import LOOK_BACK
from framegrep.index.records import run_of
from framegrep.index.scope import Runs, Scope
from framegrep.index.sightings import Pair
from framegrep.sighting import Hit
from framegrep.spot.engine import THRESHOLD, Match, Outcome, Question

Matching = Callable[[bytes], Outcome]  # of an entry


def search(txn: Transaction, question: Question, scope: Scope, *, scan: bool = False) -> list[Hit]:
    """`scan` passes over the postings, to give the answer that they must agree with."""
    return _Search(txn, question, scope).hits(scan)


class _Search:
    def __init__(self, txn: Transaction, question: Question, scope: Scope) -> None:
        self._txn, self._question, self._scope, self._runs = txn, question, scope, Runs(txn, scope)
        self._only = None if scope.runs is None else list(scope.runs)
        self._matcher = catalog.matcher(txn)
        self._query = self._matcher.prepare(question)
        self._found: dict[int, list[Appearance]] = defaultdict(list)
        self._count = 0

    def hits(self, scan: bool) -> list[Hit]:
        txn, query, (_, _, order, limit, _) = self._txn, self._query, self._scope
        lookups = None if scan else query.lookups()
        one_by_one = self._question.min_score >= THRESHOLD and not (query.bulk or scan)
        if one_by_one and limit and order != "newest":
            # Nearly all of the candidates match, so it pays to match only as far as is needed.
            stretches = walk.lazily(txn, self._runs, query, lookups, limit, self._only)
            self._merge_first(stretches, cache(lambda entry: query.match([sightings.content(txn, entry)])), limit)
        else:
            chosen = None if lookups is None else sorted(Candidates(txn).of(lookups))
            contents = sightings.contents(txn) if chosen is None else ((e, sightings.content(txn, e)) for e in chosen)
            close, loose = query.rank(contents)
            for run, pairs in walk.of_entries(txn, self._runs, close, self._only):
                self._add(run, appearances(self._finds(pairs, close.__getitem__)))
            self._merge_loose(loose)
        ranked = sorted(
            ((run, each) for run, found in self._found.items() for each in self._wanted(run, found)), key=self._rank
        )
        return [finds.hit(self._matcher, self._question.text, self._runs[run], each) for run, each in ranked[:limit]]

    def _rank(self, of_run: tuple[int, Appearance]) -> tuple[object, ...]:
        run, found = of_run
        first = {"score": -found.best.score, "time": 0, "newest": -found.start}[self._scope.order]
        box, _ = finds.rounded(found.best.words.quad)
        return first, self._runs[run].source, round(found.start, 6), box.y0, box.x0

    def _merge_first(self, stretches: Iterable[walk.Stretch], match: Matching, limit: int) -> None:
        """Source by source, in the order that breaks ties, until no later hit could be among the first."""
        by_score = self._scope.order == "score"
        best: list[float] = []  # the scores of the hits that would be returned now
        for run, own in groupby((each for each in stretches if each[1]), lambda each: each[0]):
            pairs: Iterable[Pair] = (pair for _, pairs in own for pair in pairs)
            if len(best) == limit:
                pairs = list(pairs)
                rivals = (
                    each for each in pairs if self._query.may_beat(sightings.content(self._txn, each[0]), best[-1])
                )
                if not any(find.score > best[-1] for find in self._finds(rivals, match)):
                    continue
            needed = limit - (best.count(1) if by_score else len(best))
            self._add(run, self._first(run, self._finds(pairs, match), needed, 1 if by_score else 0))
            best = nlargest(limit, [*best, *(each.best.score for each in self._wanted(run, self._found[run]))])
            if len(best) == limit and (not by_score or best[-1] == 1):
                return

    def _first(self, run: int, found: Iterator[Find], needed: int, score: float) -> Iterable[Appearance]:
        """All of a run's appearances; or those up to where `needed` of that score have ended for good."""
        taken: list[Find] = []
        due = needed + 1
        for find in found:
            taken.append(find)
            if len(taken) >= due:
                due += len(taken) // 2
                # A run's sightings are in the order of their starts, but a live one's only roughly.
                later = sightings.load(self._txn, find.keys[0]).start - LOOK_BACK * self._runs[run].live
                so_far = sorted(appearances(taken), key=lambda each: each.start)
                good = [each for each in self._wanted(run, so_far) if each.best.score >= score][needed - 1 :][:1]
                if good and all(e.end + MOVING_BLINK < later for e in so_far if e.start <= good[0].start):
                    return so_far
        return appearances(taken)

    def _finds(self, pairs: Iterable[Pair], match: Matching) -> Iterator[Find]:
        for entry, key in pairs:
            matches, runs_on = match(entry)
            matches = [each for each in matches if each.score >= THRESHOLD]
            runs_on = runs_on and bool(sightings.following(self._txn, key))
            if matches or runs_on:
                line, outcome = sightings.load(self._txn, key), Outcome(matches, runs_on)
                yield from finds.beginning_in(self._txn, self._matcher, self._query, key, line, outcome)

    def _add(self, run: int, found: Iterable[Appearance]) -> None:
        found = list(found)
        self._found[run] += found
        self._count += len(self._wanted(run, found))

    def _merge_loose(self, loose: Iterable[tuple[Match, bytes]]) -> None:
        """A loose match is other text, so it lengthens no better hit. Best first, until there are enough."""
        for score, group in groupby(loose, lambda each: round(each[0].score, 3)):
            enough = self._scope.order == "score" and self._count >= (self._scope.limit or math.inf)
            if enough or score < self._question.min_score:
                return
            by_run: dict[int, list[Find]] = defaultdict(list)
            for match, entry in group:
                for _, key in sightings.occurrences(self._txn, [entry]):
                    if self._runs.name(run := run_of(key)):
                        by_run[run] += finds.in_lines(self._matcher, [key], [sightings.load(self._txn, key)], [match])
            for run, found in by_run.items():
                for new in appearances(found):
                    if not any(_hides(old, new) for old in self._found[run]):
                        self._add(run, [new])

    def _wanted(self, run: int, found: list[Appearance]) -> list[Appearance]:
        period, least = self._runs.period(run) if found else self._scope.period, self._question.min_score
        return [each for each in found if each.best.score >= least and period.shows(each.start, each.end)]


def _hides(better: Appearance, other: Appearance) -> bool:
    """Whether the other is only a worse reading of the same words at the same time."""
    inside = better.start <= other.start and other.end <= better.end
    return inside and better.best.words.quad_at(other.best.words.time).overlap(other.best.words.quad) > 0.5
