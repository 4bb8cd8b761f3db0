"""Which alerts a query raises: as sightings are stored, or afterwards for a client that was away.

Both ask the same thing. An appearance has the id of the first reading in which it matched, so it is new only once.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from framegrep.index import catalog, finds, gaps, live, readings, records, sightings
from framegrep.index.appearances import Appearance, Find, grouped
from framegrep.index.candidates import Candidates
from framegrep.index.database import Transaction
from framegrep.index.records import Run, key_number, sighting_key
from framegrep.index.sightings import Stored
from framegrep.sighting import Hit, Sighting
from framegrep.spot.engine import Matcher, Query, Question

Raised = tuple[int, Hit]  # the id of the reading, and what it showed
MOST_SCANNED = 5000  # sightings; a client that has missed more is answered from the postings
ALWAYS = ""  # no gram: the key of queries that have none


class Questions:
    """Many standing queries, filed by their grams, so that a new line is put only to those that it could match."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._queries: dict[Question, Query] = {}
        self._askers: Counter[Question] = Counter()
        self._by_gram: dict[str, set[Question]] = defaultdict(set)

    def add(self, question: Question) -> None:
        if question not in self._queries:
            query = self._queries[question] = self._matcher.prepare(question)
            for gram in _triggers(query):
                self._by_gram[gram].add(question)
        self._askers[question] += 1

    def remove(self, question: Question) -> None:
        self._askers[question] -= 1
        if not self._askers[question]:
            del self._askers[question]
            for gram in _triggers(self._queries.pop(question)):
                self._by_gram[gram].remove(question)
                if not self._by_gram[gram]:
                    del self._by_gram[gram]

    def raised(self, txn: Transaction, stored: Stored) -> dict[Question, list[Raised]]:
        if readings.last_id(txn) == stored.after:
            return {}
        if (matcher := catalog.matcher(txn)) is not self._matcher:  # the database was empty, and has another kind now
            askers, self._matcher = list(self._askers.elements()), matcher
            self._queries, self._askers, self._by_gram = {}, Counter(), defaultdict(set)
            for question in askers:
                self.add(question)
        asked = {question for gram in self._grams(txn, stored) for question in self._by_gram.get(gram, ())}
        found = {
            each: _raised(txn, self._matcher, each, self._queries[each], stored[:2], stored.recent, stored.after)
            for each in asked
        }
        return {question: raised for question, raised in found.items() if raised}

    def _grams(self, txn: Transaction, stored: Stored) -> set[str]:
        """A phrase that a new line completes may begin some lines before it."""
        keys, grams = list(stored.changed), {ALWAYS}
        for key in keys:
            keys += [each for each in sightings.preceding(txn, key) if each in stored.recent and each not in keys]
            content = stored.recent[key].evidence.content
            grams.update(self._matcher.grams(content))
            for other in sightings.following(txn, key):
                grams.update(self._matcher.seam_grams(content, sightings.load(txn, other).evidence.content))
        return grams


def _triggers(query: Query) -> set[str]:
    if (lookups := query.lookups()) is None:
        return {ALWAYS}
    return {gram for each in lookups for clause in each.clauses[: None if each.need else 1] for gram in clause}


def replay(txn: Transaction, question: Question, after: int, shown: Callable[[str], bool]) -> Iterator[Raised]:
    """What the query would have raised after that id, going by the sightings as they are stored now."""
    matcher = catalog.matcher(txn)
    query = matcher.prepare(question)
    runs = ((key_number(key), records.unpack_run(data)) for key, data in txn.runs.items())
    missed = {
        number: (run, *(live.since_alert(txn, number, after) if run.live else (0, ())))
        for number, run in runs
        if (run.live or (run.arrived and run.alert > after)) and shown(run.source)
    }
    lookups, filed = query.lookups(), None
    if lookups is not None and sum(run.sightings - first for run, first, _ in missed.values()) > MOST_SCANNED:
        filed = sorted(key for _, key in sightings.occurrences(txn, Candidates(txn).of(lookups)))
    for number, (run, first, tail) in missed.items():
        start, end = sighting_key(number, first), sighting_key(number + 1, 0)
        later = (key for _, key in sightings.pairs(txn, number, first))
        keys = [sighting_key(number, each) for each in tail]
        keys += later if filed is None else filed[bisect_left(filed, start) : bisect_left(filed, end)]
        lines = {key: seen for key in keys if (seen := sightings.get(txn, key))}
        yield from _raised(txn, matcher, question, query, (number, run), lines, after)


def _raised(
    txn: Transaction,
    matcher: Matcher,
    question: Question,
    query: Query,
    run: tuple[int, Run],
    lines: Mapping[bytes, Sighting],
    after: int,
) -> list[Raised]:
    def matches(contents: list[bytes]) -> bool:
        return any(match.score >= question.min_score for match in query.match(contents).matches)

    found: list[Find] = []
    for key, line in lines.items():
        found += finds.beginning_in(txn, matcher, query, key, line, query.match([line.evidence.content]))
    raised, (number, record) = [], run
    for group in _across_gaps(txn, number, [each for each in found if each.score >= question.min_score]):
        first = min(readings.first_id(txn, each.keys, each.contents, matches) for each in group)
        if first > after:
            appearance = Appearance.of(group)
            hit = finds.hit(matcher, question.text, record, appearance)
            raised.append((first, hit._replace(end=None) if _showing(txn, run, appearance) else hit))
    return raised


def _across_gaps(txn: Transaction, run: int, found: list[Find]) -> Iterable[list[Find]]:
    """Words that are in the same place after a gap in the reading as before it have not appeared again."""
    if not found:
        return []
    clock = gaps.closing(txn, run, min(each.words.start for each in found))
    closed = {
        each._replace(
            words=words._replace(start=clock(words.start), end=clock(words.end), time=clock(words.time))
        ): each
        for each in found
        if (words := each.words)
    }
    return ([closed[each] for each in group] for group in grouped(closed))


def _showing(txn: Transaction, run: tuple[int, Run], found: Appearance) -> bool:
    number, record = run
    if record.live:
        return found.end >= record.duration - 0.001
    unfinished = (sighting_key(number, each) for each in record.tail if record.spans_done < record.spans)
    return any(found.end >= sightings.load(txn, key).end for key in unfinished if key in found.best.keys)
