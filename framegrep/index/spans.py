"""The sightings of a file. They are added a span at a time, each stitched to the one before."""

from collections.abc import Sequence

from framegrep.index import catalog, filing, neighbours, readings, winding
from framegrep.index.database import Database, Transaction
from framegrep.index.records import Run, sighting_key
from framegrep.index.sightings import Stored, Write, delete, link, load, put
from framegrep.index.stitch import MOVING_GAP, stitch
from framegrep.sighting import Sighting
from framegrep.spot.engine import Matcher


def commit(
    database: Database,
    run: int,
    span: int,
    end: float,
    found: Sequence[Sighting],
    damage: str | None = None,
    write: Write | None = None,
    stamp: str | None = None,
) -> Run | None:
    """Add the next span of a run, which ends at that time.

    Returns the run, or None if it has been discarded or no longer has that stamp. Postings may be left to wait.
    """

    def change(txn: Transaction) -> Stored | None:
        record, matcher, after = catalog.run(txn, run), catalog.matcher(txn), readings.last_id(txn)
        record = record if record and stamp in (None, record.stamp) else None
        recent: dict[bytes, Sighting] = {}
        if record and record.spans_done == span:  # else another indexer was here first
            record, recent = _append(txn, matcher, run, record, end, found)
            record = record._replace(spans_done=span + 1, damage=record.damage or damage, alert=readings.last_id(txn))
            catalog.put_run(txn, run, record)
            if record.spans_done == record.spans:
                catalog.finish(txn, record.source)
        return record and Stored(run, record, after, recent, list(recent))

    stored = (write or database.write)(change)
    filing.catch_up(database, now=False)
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
        old = tail[index] if index < len(tail) else None
        put(txn, matcher, keys[index], sighting, old, bool(record.arrived), later=True)
    for first, second in neighbours.links(joined):
        link(txn, matcher, keys[first], keys[second])
    # A span behind, so that the last can be taken back.
    winding.wind(txn, matcher, run, record.undo[0] if record.undo else record.sightings, record.sightings, record.tail)
    still_open = (number for number, sighting in zip(numbers, joined, strict=True) if sighting.end >= end - MOVING_GAP)
    record = record._replace(sightings=count, tail=tuple(still_open), undo=(record.sightings, record.tail))
    return record, dict(zip(keys, joined, strict=True))


def extend(txn: Transaction, run: int, old: Run, new: Run, plan: bytes, cut: float) -> None:
    """Make ready to read on in a file that has grown. Its last span, which began at `cut`, is to be read again."""
    if catalog.run(txn, run) != old:
        return  # another indexer was here first
    record, matcher = old, catalog.matcher(txn)
    if old.spans_done == old.spans and old.undo:
        count, tail = old.undo
        delete(txn, matcher, [sighting_key(run, number) for number in range(count, old.sightings)])
        for key in (sighting_key(run, number) for number in tail):
            seen = load(txn, key)
            put(txn, matcher, key, seen.until(cut), seen, alerts=False)
        record = old._replace(spans_done=old.spans - 1, sightings=count, tail=tail, undo=None)
    kept = ("spans_done", "sightings", "tail", "undo", "alert")
    catalog.reopen(txn, run, new._replace(**{name: getattr(record, name) for name in kept}), plan)
