"""Storing, loading and sweeping away sightings."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from framegrep.errors import DatabaseError
from framegrep.index import catalog, postings, readings, records, reels
from framegrep.index.database import DAMAGED, Database, Transaction
from framegrep.index.records import NUMBER, Run, key_number, number_key, sighting_key
from framegrep.sighting import Sighting
from framegrep.spot.engine import Matcher

Pair = tuple[bytes, bytes]  # an entry, and the key of one of its sightings
BATCH = 200  # sightings deleted in one transaction: other writers wait for it


class Stored(NamedTuple):
    """What one commit did to a run: all that is needed to raise its alerts."""

    run: int
    record: Run
    after: int  # the last alert id before it
    recent: dict[bytes, Sighting]  # what it stored, and all that those may continue
    changed: list[bytes]  # the keys of those that may read differently now


Write = Callable[[Callable[[Transaction], Stored | None]], Stored | None]


def get(txn: Transaction, key: bytes) -> Sighting | None:
    if data := txn.sightings.get(key):
        return records.unpack_sighting(data, txn.entries[data[:NUMBER]])
    tick = reels.get(txn, key).ticks.get(key)
    return records.unpack_sighting(tick.record, tick.content) if tick else None


def load(txn: Transaction, key: bytes) -> Sighting:
    if seen := get(txn, key):
        return seen
    raise DatabaseError(DAMAGED)


def content(txn: Transaction, entry: bytes) -> bytes:
    """A sighting on a reel has no entry. Here and below, its own key stands for one."""
    return txn.entries[entry] if len(entry) == NUMBER else reels.get(txn, entry).ticks[entry].content


def contents(txn: Transaction) -> Iterator[tuple[bytes, bytes]]:
    yield from txn.entries.items()
    yield from ((key, tick.content) for _, reel in reels.every(txn) for key, tick in reel.ticks.items())


def occurrences(txn: Transaction, entries: Iterable[bytes]) -> list[Pair]:
    ordered = sorted(entries)
    reeled = [(entry, entry) for entry in ordered if len(entry) > NUMBER] if len(txn.reels) else []
    return txn.occurrences.many(ordered) + reeled


def pairs(txn: Transaction, run: int, first: int = 0) -> Iterator[Pair]:
    """In order, from that number on."""
    prefix, start = number_key(run), sighting_key(run, first)
    plain = ((data[:NUMBER], key) for key, data in txn.sightings.items(prefix, start))
    if next(txn.reels.items(prefix), None) is None:
        return plain
    reeled = ((key, key) for _, reel in reels.every(txn, prefix, start) for key in reel.ticks if key >= start)
    return heapq.merge(plain, reeled, key=itemgetter(1))


def of_run(txn: Transaction, run: int, first: int = 0) -> Iterator[tuple[bytes, Sighting]]:
    return ((key, load(txn, key)) for _, key in pairs(txn, run, first))


def following(txn: Transaction, key: bytes) -> list[bytes]:
    return [key[:NUMBER] + number for number in txn.links.values(key)]


def preceding(txn: Transaction, key: bytes) -> list[bytes]:
    return [key[:NUMBER] + number for number in txn.backlinks.values(key)]


def put(
    txn: Transaction,
    matcher: Matcher,
    key: bytes,
    new: Sighting,
    old: Sighting | None,
    alerts: bool,
    later: bool = False,
) -> bool:
    """Store a sighting, perhaps in the place of an older form of it. Returns whether its reading is a new one."""
    if new == old:
        return False
    replaced = txn.sightings[key][:NUMBER] if old else None
    entry = postings.file(txn, matcher, new.evidence.content, later)
    txn.sightings.put(key, records.pack_sighting(new, entry))
    if entry == replaced:
        return False
    txn.occurrences.put(entry, key)
    if alerts:
        readings.note(txn, key, old.evidence.content if old else None)
    if replaced:
        txn.occurrences.delete(replaced, key)
        postings.delete_if_unused(txn, matcher, replaced)
        for other in following(txn, key):
            link(txn, matcher, key, other)
        for other in preceding(txn, key):
            link(txn, matcher, other, key)
    return True


def delete(txn: Transaction, matcher: Matcher, keys: Sequence[bytes]) -> None:
    for key in keys:
        for other in following(txn, key):
            txn.backlinks.delete(other, key[NUMBER:])
        for other in preceding(txn, key):
            txn.links.delete(other, key[NUMBER:])
        txn.links.delete(key)
        txn.backlinks.delete(key)
    reeled = {key for key in keys if not unfile(txn, matcher, key)}
    for block in set(map(reels.key_of, reeled)):
        reel = reels.get(txn, block)
        reels.put(txn, matcher, block, reel._replace(ticks={k: t for k, t in reel.ticks.items() if k not in reeled}))


def unfile(txn: Transaction, matcher: Matcher, key: bytes) -> bool:
    """Delete all but the links of a sighting that is on no reel. Returns whether it was such a one."""
    if data := txn.sightings.get(key):
        for table in (txn.sightings, txn.readings, txn.thumbnails):
            table.delete(key)
        txn.occurrences.delete(data[:NUMBER], key)
        postings.delete_if_unused(txn, matcher, data[:NUMBER])
    return bool(data)


def link(txn: Transaction, matcher: Matcher, first: bytes, second: bytes) -> None:
    txn.links.put(first, second[NUMBER:])
    txn.backlinks.put(second, first[NUMBER:])
    entry, other = ((txn.sightings.get(key) or b"")[:NUMBER] or key for key in (first, second))
    grams = matcher.seam_grams(content(txn, entry), content(txn, other))
    if entry != first:
        postings.post_seam(txn, entry, grams)
    elif not grams.keys() <= (reel := reels.get(txn, first)).seams.keys():
        reels.put(txn, matcher, first, reel._replace(seams={**reel.seams, **grams}))


def sweep(database: Database) -> None:
    """Delete the sightings of discarded runs, a batch at a time."""

    def delete_some(txn: Transaction) -> bool:
        matcher = catalog.matcher(txn)
        for run, _ in islice(txn.garbage.items(), 1):
            batch = [key for _, key in islice(pairs(txn, key_number(run)), BATCH)]
            delete(txn, matcher, batch)
            others = [(table, key) for table in (txn.gaps, txn.minutes) for key, _ in islice(table.items(run), BATCH)]
            for table, key in others:
                table.delete(key)
            if len(batch) + len(others) < BATCH:
                txn.garbage.delete(run)
        return bool(len(txn.garbage))

    with database.read() as txn:
        more = bool(len(txn.garbage))
    while more:
        more = database.write(delete_some)
