"""Storing, loading and sweeping away sightings."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from framegrep.index import catalog, neighbours, postings, records
from framegrep.index.database import Database, Transaction
from framegrep.index.records import NUMBER, Run, number_key, sighting_key
from framegrep.index.stitch import MOVING_GAP, stitch
from framegrep.sighting import Sighting
from framegrep.spot.engine import Matcher

BATCH = 200  # contents filed or sightings deleted in one transaction: other writers wait for it


def load(txn: Transaction, key: bytes) -> Sighting:
    data = txn.sightings[key]
    return records.unpack_sighting(data, txn.entries[data[:NUMBER]])


def of_run(txn: Transaction, run: int) -> Iterator[tuple[bytes, Sighting]]:
    for key, data in txn.sightings.items(number_key(run)):
        yield key, records.unpack_sighting(data, txn.entries[data[:NUMBER]])


def following(txn: Transaction, key: bytes) -> list[bytes]:
    return [key[:NUMBER] + number for number in txn.links.values(key)]


def commit_span(
    database: Database, run: int, span: int, end: float, found: Sequence[Sighting], damage: str | None = None
) -> Run | None:
    """Add the next span of a run, which ends at that time. Returns the run, or None if it has been discarded."""

    def file(batch: Sequence[Sighting], txn: Transaction) -> None:
        matcher = catalog.matcher(txn)
        for sighting in batch:
            postings.file(txn, matcher, sighting.evidence.content)

    def commit(txn: Transaction) -> Run | None:
        record, matcher = catalog.run(txn, run), catalog.matcher(txn)
        if record and record.spans_done == span:  # else another indexer was here first
            record = _append(txn, matcher, run, record, end, found)
            record = record._replace(spans_done=span + 1, damage=record.damage or damage)
            catalog.put_run(txn, run, record)
            if record.spans_done == record.spans:
                catalog.finish(txn, record.source)
        for sighting in found[BATCH:]:  # filed below, but perhaps stitched into another since
            if entry := txn.entry_ids.get(records.digest_key(sighting.evidence.content)):
                postings.delete_if_unused(txn, matcher, entry)
        return record

    # Postings are most of the work, so those of a crowded span are written ahead of its commit.
    for start in range(BATCH, len(found), BATCH):
        database.write(partial(file, found[start : start + BATCH]))
    return database.write(commit)


def _append(txn: Transaction, matcher: Matcher, run: int, record: Run, end: float, found: Sequence[Sighting]) -> Run:
    tail = [load(txn, sighting_key(run, number)) for number in record.tail]
    # A still image has no time to stitch across, and its rival readings are meant to stay.
    joined = stitch([*tail, *found], matcher, len(tail)) if record.duration else list(found)
    count = record.sightings + len(joined) - len(tail)
    numbers = [*record.tail, *range(record.sightings, count)]
    keys = [sighting_key(run, number) for number in numbers]
    for index, sighting in enumerate(joined):
        if index >= len(tail):
            _put(txn, matcher, keys[index], sighting)
        elif sighting != tail[index]:
            _replace(txn, matcher, keys[index], sighting, tail[index])
    for first, second in neighbours.links(joined):
        _link(txn, matcher, keys[first], keys[second])
    still_open = (number for number, sighting in zip(numbers, joined, strict=True) if sighting.end >= end - MOVING_GAP)
    return record._replace(sightings=count, tail=tuple(still_open))


def _put(txn: Transaction, matcher: Matcher, key: bytes, sighting: Sighting) -> None:
    entry = postings.file(txn, matcher, sighting.evidence.content)
    txn.sightings.put(key, records.pack_sighting(sighting, entry))
    txn.occurrences.put(entry, key)


def _replace(txn: Transaction, matcher: Matcher, key: bytes, new: Sighting, old: Sighting) -> None:
    entry = txn.sightings[key][:NUMBER]
    txn.occurrences.delete(entry, key)
    _put(txn, matcher, key, new)
    if new.evidence.content != old.evidence.content:
        postings.delete_if_unused(txn, matcher, entry)
        for other in following(txn, key):
            _link(txn, matcher, key, other)
        for number in list(txn.backlinks.values(key)):
            _link(txn, matcher, key[:NUMBER] + number, key)


def _link(txn: Transaction, matcher: Matcher, first: bytes, second: bytes) -> None:
    txn.links.put(first, second[NUMBER:])
    txn.backlinks.put(second, first[NUMBER:])
    entry, other = txn.sightings[first][:NUMBER], txn.sightings[second][:NUMBER]
    postings.post_seam(txn, entry, matcher.seam_grams(txn.entries[entry], txn.entries[other]))


def sweep(database: Database) -> None:
    """Delete the sightings of discarded runs, a batch at a time."""

    def delete(txn: Transaction) -> bool:
        matcher = catalog.matcher(txn)
        for run, _ in islice(txn.garbage.items(), 1):
            batch = list(islice(txn.sightings.items(run), BATCH))
            for key, data in batch:
                for table in (txn.sightings, txn.links, txn.backlinks):
                    table.delete(key)
                txn.occurrences.delete(data[:NUMBER], key)
                postings.delete_if_unused(txn, matcher, data[:NUMBER])
            if len(batch) < BATCH:
                txn.garbage.delete(run)
        return bool(len(txn.garbage))

    with database.read() as txn:
        more = bool(len(txn.garbage))
    while more:
        more = database.write(delete)
