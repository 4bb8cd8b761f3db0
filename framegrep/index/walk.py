"""The sightings that may match a query, by source and in order, so that a search with a limit can stop early.

For a rare word the postings lead to them. For a common one it is quicker to go through the first sources, trying each
line or looking for it among the candidates. A walk changes to the next way once it has cost as much as that would.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import batched, chain, compress, groupby

from framegrep.index import sightings
from framegrep.index.candidates import Candidates
from framegrep.index.database import Transaction
from framegrep.index.records import NUMBER, key_number, number_key, run_of
from framegrep.index.scope import Runs
from framegrep.index.sightings import Pair
from framegrep.spot.engine import THRESHOLD, Lookup, Query

# What each costs, against looking for a sighting among the candidates.
TRYING, READING_POSTING, FOLLOWING_POSTING = 15, 0.15, 15
STRIDE = 256
FEW_RUNS = 8  # up to this many, each is looked up under an entry instead of filtering all its occurrences

Place = tuple[str, bytes]  # the name of a source, and the key of a sighting
Stretch = tuple[int, list[Pair]]  # of a run; the next may be of the same


def of_entries(
    txn: Transaction,
    runs: Runs,
    entries: Iterable[bytes],
    only: Sequence[int] | None,
    after: Place = ("", b""),
    wanted: Callable[[bytes], bool] = bool,
) -> Iterator[Stretch]:
    """Whether an entry is `wanted` is asked only once it is reached."""
    name = cache(lambda run: runs.name(key_number(run)) or "")
    found = sorted((name(key[:NUMBER]), key, entry) for entry, key in _occurrences(txn, entries, only))
    later = ((entry, key) for source, key, entry in found if source and (source, key) > after and wanted(entry))
    return ((run, list(pairs)) for run, pairs in groupby(later, lambda pair: run_of(pair[1])))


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
    for run, keys, entries in chain([(0, (), ())], _in_order(txn, runs)):
        if keys:
            passed, reached = passed + len(keys), (runs.name(run) or "", keys[-1])
            pairs = zip(entries, keys, strict=True)
            likely = pairs if chosen is None else compress(pairs, map(chosen.__contains__, entries))
            yield run, [pair for pair in likely if may_match(pair[0])]
        # As many as have been passed, or as it should take if all the candidates match.
        if chosen is None and lookups and max(passed, total / max(size, 1)) * TRYING > READING_POSTING * size:
            size = len(chosen := candidates.of(lookups))
        if chosen is not None and max(passed, total / max(size, 1)) > FOLLOWING_POSTING * size:
            break
    else:
        return
    yield from of_entries(txn, runs, chosen, only, reached, may_match)


def _in_order(txn: Transaction, runs: Runs) -> Iterator[tuple[int, Sequence[bytes], Sequence[bytes]]]:
    """Stretches of each run, as the keys of their sightings and the entries of those."""
    for run in runs:
        if next(txn.reels.items(number_key(run)), None):
            for pairs in batched(sightings.pairs(txn, run), STRIDE, strict=False):
                yield run, [key for _, key in pairs], [entry for entry, _ in pairs]
        else:
            for rows in txn.sightings.batches(number_key(run), number_key(run + 1), STRIDE):
                yield run, [key for key, _ in rows], [data[:NUMBER] for _, data in rows]
