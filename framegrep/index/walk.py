"""The sightings that may match a query, by source and in order, so that a search with a limit can stop early.

For a rare word the postings lead to them. For a common one it is quicker to go through the first sources, trying each
line or looking for it among the candidates. A walk changes to the next way once it has cost as much as that would.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from operator import itemgetter

from framegrep.index import sightings
from framegrep.index.candidates import Candidates
from framegrep.index.database import Transaction
from framegrep.index.records import NUMBER, key_number, number_key
from framegrep.index.scope import Runs
from framegrep.index.sightings import Pair
from framegrep.spot.engine import THRESHOLD, Lookup, Query

# What each costs, against looking for a sighting among the candidates.
TRYING, READING_POSTING, FOLLOWING_POSTING = 10, 0.1, 5
STRIDE = 256
FEW_RUNS = 8  # up to this many, each is looked up under an entry instead of filtering all its occurrences

Stretch = tuple[int, list[Pair]]  # of a run; the next may be of the same


def of_entries(txn: Transaction, runs: Runs, entries: Iterable[bytes], only: Sequence[int] | None) -> list[Stretch]:
    by_run: dict[bytes, list[Pair]] = defaultdict(list)
    for pair in _occurrences(txn, entries, only):
        by_run[pair[1][:NUMBER]].append(pair)
    named = ((runs.name(run), run, pairs) for key, pairs in by_run.items() if (run := key_number(key)))
    return [(run, pairs) for _, run, pairs in sorted(each for each in named if each[0])]


def _occurrences(txn: Transaction, entries: Iterable[bytes], runs: Sequence[int] | None) -> Iterable[Pair]:
    """Perhaps also of runs that are not wanted."""
    if runs is None or len(runs) > FEW_RUNS or len(txn.reels):
        return sightings.occurrences(txn, entries)
    return ((e, key) for e in entries for run in runs for key in txn.occurrences.values(e, number_key(run)))


def lazily(
    txn: Transaction,
    runs: Runs,
    query: Query,
    lookups: Sequence[Lookup] | None,
    wanted: int,
    only: Sequence[int] | None,
) -> Iterator[Stretch]:
    """For a search that hopes to stop after `wanted` hits. Without lookups, every line is tried."""
    may_match = cache(lambda entry: query.may_beat(sightings.content(txn, entry), THRESHOLD - 0.001))
    candidates = Candidates(txn)
    size = math.inf if lookups is None else candidates.estimate(lookups)
    total, passed, reached = wanted * len(txn.sightings), 0, ("", b"")
    chosen: set[bytes] | None = None
    for run, pairs in chain([(0, [])], _in_order(txn, runs)):
        if pairs:
            passed, reached = passed + len(pairs), (runs.name(run) or "", pairs[-1][1])
            yield run, [pair for pair in pairs if (chosen is None or pair[0] in chosen) and may_match(pair[0])]
        # As many as have been passed, or as it should take if all the candidates match.
        if chosen is None and lookups and max(passed, total / max(size, 1)) * TRYING > READING_POSTING * size:
            size = len(chosen := candidates.of(lookups))
        if chosen is not None and max(passed, total / max(size, 1)) > FOLLOWING_POSTING * size:
            break
    else:
        return
    for run, pairs in of_entries(txn, runs, chosen, only):
        if (name := runs.name(run) or "") >= reached[0]:
            later = (pair for pair in pairs if (name, pair[1]) > reached and may_match(pair[0]))
            yield run, sorted(later, key=itemgetter(1))


def _in_order(txn: Transaction, runs: Runs) -> Iterator[Stretch]:
    for run in runs:
        rest = sightings.pairs(txn, run)
        while pairs := list(islice(rest, STRIDE)):
            yield run, pairs
