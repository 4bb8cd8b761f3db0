"""Storing, loading and sweeping away sightings."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from framegrep.index import catalog, neighbours, postings, readings, records
from framegrep.index.database import Database, Transaction
from framegrep.index.records import NUMBER, Run, number_key, sighting_key
from framegrep.index.stitch import MOVING_GAP, stitch
from framegrep.sighting import Sighting
from framegrep.spot.engine import Matcher

BATCH = 200  # contents filed or sightings deleted in one transaction: other writers wait for it


class Stored(NamedTuple):
    """What one commit did to a run: all that is needed to raise its alerts."""

    run: int
    record: Run
    after: int  # the last alert id before it
    recent: dict[bytes, Sighting]  # what it stored, and all that those may continue
    changed: list[bytes]  # the keys of those that may read differently now


Write = Callable[[Callable[[Transaction], Stored | None]], Stored | None]


def load(txn: Transaction, key: bytes) -> Sighting:
    data = txn.sightings[key]
    return records.unpack_sighting(data, txn.entries[data[:NUMBER]])


def of_run(txn: Transaction, run: int) -> Iterator[tuple[bytes, Sighting]]:
    for key, data in txn.sightings.items(number_key(run)):
        yield key, records.unpack_sighting(data, txn.entries[data[:NUMBER]])


def following(txn: Transaction, key: bytes) -> list[bytes]:
    return [key[:NUMBER] + number for number in txn.links.values(key)]


def preceding(txn: Transaction, key: bytes) -> list[bytes]:
    return [key[:NUMBER] + number for number in txn.backlinks.values(key)]


def commit_span(
    database: Database,
    run: int,
    span: int,
    end: float,
    found: Sequence[Sighting],
    damage: str | None = None,
    write: Write | None = None,
) -> Run | None:
    """Add the next span of a run, which ends at that time. Returns the run, or None if it has been discarded."""

    def file(batch: Sequence[Sighting], txn: Transaction) -> None:
        matcher = catalog.matcher(txn)
        for sighting in batch:
            postings.file(txn, matcher, sighting.evidence.content)

    def commit(txn: Transaction) -> Stored | None:
        record, matcher, after = catalog.run(txn, run), catalog.matcher(txn), readings.last_id(txn)
        recent: dict[bytes, Sighting] = {}
        if record and record.spans_done == span:  # else another indexer was here first
            record, recent = _append(txn, matcher, run, record, end, found)
            record = record._replace(spans_done=span + 1, damage=record.damage or damage, alert=readings.last_id(txn))
            catalog.put_run(txn, run, record)
            if record.spans_done == record.spans:
                catalog.finish(txn, record.source)
        for sighting in found[BATCH:]:  # filed below, but perhaps stitched into another since
            if entry := txn.entry_ids.get(records.digest_key(sighting.evidence.content)):
                postings.delete_if_unused(txn, matcher, entry)
        return record and Stored(run, record, after, recent, list(recent))

    # Postings are most of the work, so those of a crowded span are written ahead of its commit.
    for start in range(BATCH, len(found), BATCH):
        database.write(partial(file, found[start : start + BATCH]))
    stored = (write or database.write)(commit)
    return stored.record if stored else None


def _append(
    txn: Transaction, matcher: Matcher, run: int, record: Run, end: float, found: Sequence[Sighting]
) -> tuple[Run, dict[bytes, Sighting]]:
    tail = [load(txn, sighting_key(run, number)) for number in record.tail]
    # A still image has no time to stitch across, and its rival readings are meant to stay.
    joined = stitch([*tail, *found], matcher, len(tail)) if record.duration else list(found)
    count = record.sightings + len(joined) - len(tail)
    numbers = [*record.tail, *range(record.sightings, count)]
    keys = [sighting_key(run, number) for number in numbers]
    for index, sighting in enumerate(joined):
        put(txn, matcher, keys[index], sighting, tail[index] if index < len(tail) else None, bool(record.arrived))
    for first, second in neighbours.links(joined):
        link(txn, matcher, keys[first], keys[second])
    still_open = (number for number, sighting in zip(numbers, joined, strict=True) if sighting.end >= end - MOVING_GAP)
    return record._replace(sightings=count, tail=tuple(still_open)), dict(zip(keys, joined, strict=True))


def put(txn: Transaction, matcher: Matcher, key: bytes, new: Sighting, old: Sighting | None, alerts: bool) -> bool:
    """Store a sighting, perhaps in the place of an older form of it. Returns whether its reading is a new one."""
    if new == old:
        return False
    replaced = txn.sightings[key][:NUMBER] if old else None
    entry = postings.file(txn, matcher, new.evidence.content)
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


def delete(txn: Transaction, matcher: Matcher, key: bytes) -> None:
    entry = txn.sightings[key][:NUMBER]
    for other in following(txn, key):
        txn.backlinks.delete(other, key[NUMBER:])
    for other in preceding(txn, key):
        txn.links.delete(other, key[NUMBER:])
    for table in (txn.sightings, txn.links, txn.backlinks, txn.readings, txn.thumbnails):
        table.delete(key)
    txn.occurrences.delete(entry, key)
    postings.delete_if_unused(txn, matcher, entry)


def link(txn: Transaction, matcher: Matcher, first: bytes, second: bytes) -> None:
    txn.links.put(first, second[NUMBER:])
    txn.backlinks.put(second, first[NUMBER:])
    entry, other = txn.sightings[first][:NUMBER], txn.sightings[second][:NUMBER]
    postings.post_seam(txn, entry, matcher.seam_grams(txn.entries[entry], txn.entries[other]))


def sweep(database: Database) -> None:
    """Delete the sightings of discarded runs, a batch at a time."""

    def delete_some(txn: Transaction) -> bool:
        matcher = catalog.matcher(txn)
        for run, _ in islice(txn.garbage.items(), 1):
            batch = list(islice(txn.sightings.items(run), BATCH))
            for key, _ in batch:
                delete(txn, matcher, key)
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
