"""The sightings of a live source. They are stored as they appear, and rewritten for as long as they stay."""

import math
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

from framegrep.index import catalog, gaps, neighbours, readings, records, sightings, stitch, winding
from framegrep.index.database import Database, Transaction
from framegrep.index.records import NUMBER, Run, key_number, number_key, sighting_key, time_key
from framegrep.index.sightings import BATCH, Stored
from framegrep.sighting import Sighting
from framegrep.spot.engine import Matcher

TAIL_SECONDS = 6.0  # no new sighting continues one that ended longer ago
LOOK_BACK = 60.0  # nor is one stored later than this after it began


class Update(NamedTuple):
    """What a tracker has to tell. Its tracks are known by number."""

    since: float  # the source has been read without a break from then
    until: float
    cause: str  # of the break before that
    showing: dict[int, Sighting]
    ended: dict[int, Sighting]
    thumbnails: dict[int, bytes]  # of those that have a new best frame


class Place(NamedTuple):
    """Where a track is stored."""

    number: int
    shared: bool  # with the earlier track that it continues


class Writer:
    """Stores the updates of one tracker."""

    def __init__(self, run: int, write: sightings.Write) -> None:
        self._run, self._write = run, write
        self._places: dict[int, Place] = {}

    def commit(self, update: Update) -> None:
        places: dict[int, Place] = {}

        def change(txn: Transaction) -> Stored | None:
            places.clear()
            places.update(self._places)
            record = catalog.run(txn, self._run)
            return record and _append(txn, self._run, record, update, places)

        self._write(change)
        self._places = {track: place for track, place in places.items() if track in update.showing}


def _append(txn: Transaction, run: int, record: Run, update: Update, places: dict[int, Place]) -> Stored:
    matcher, after = catalog.matcher(txn), readings.last_id(txn)
    if record.duration == record.began and update.cause == gaps.NOT_RUNNING:
        record = record._replace(began=update.since)  # the moment that it took to connect is no gap in its history
    elif update.since > record.duration + 0.001:
        gaps.add(txn, run, record.duration, update.since, update.cause)
    if update.until // 60 > record.duration // 60:
        txn.minutes.put(time_key(run, record.duration), records.pack([record.sightings, record.tail, after]))
    tail = {number: sightings.load(txn, sighting_key(run, number)) for number in record.tail}
    count, changed = record.sightings, []
    tracks = {**update.ended, **update.showing}
    for track in sorted(tracks, key=lambda track: (track not in places, track)):
        seen = tracks[track]
        if track not in places or places[track].number not in tail:
            taken = {places[other].number for other in update.showing if other in places}
            places[track] = _place(seen, {n: each for n, each in tail.items() if n not in taken}, matcher, count)
            count += not places[track].shared
        number, shared = places[track]
        key, new = sighting_key(run, number), stitch.join(tail[number], seen) if shared else seen
        if sightings.put(txn, matcher, key, new, tail.get(number), alerts=True):
            changed.append(key)
        if track in update.thumbnails and new.time == seen.time:
            txn.thumbnails.put(key, update.thumbnails[track])
        tail[number] = new
    recent = {sighting_key(run, number): each for number, each in tail.items()}
    keys = list(recent)
    for first, second in neighbours.links(list(recent.values())) if changed else ():
        if not txn.links.has(keys[first], keys[second][NUMBER:]):
            sightings.link(txn, matcher, keys[first], keys[second])
    clock = gaps.closing(txn, run, min((each.end for each in tail.values()), default=math.inf))
    kept = tuple(number for number, each in tail.items() if clock(update.until) - clock(each.end) < TAIL_SECONDS)
    winding.wind(txn, matcher, run, record.sightings, count, tail)
    record = record._replace(duration=max(record.duration, update.until), sightings=count, tail=kept)
    catalog.put_run(txn, run, record)
    return Stored(run, record, after, recent, changed)


def _place(new: Sighting, earlier: Mapping[int, Sighting], matcher: Matcher, free: int) -> Place:
    return next(
        (Place(n, True) for n, old in earlier.items() if stitch.continues(old, new, matcher)), Place(free, False)
    )


def during(txn: Transaction, run: int, start: float, end: float) -> Iterator[tuple[bytes, Sighting]]:
    """The sightings of a period, and some around it. Each minute notes those that were open, and the next number."""
    prefix = number_key(run)
    first, tail = next(
        (records.unpack(data)[:2] for _, data in txn.minutes.backwards(prefix, time_key(run, start))), (0, ())
    )
    last = next(
        (records.unpack(data)[0] for _, data in txn.minutes.items(prefix, time_key(run, end + LOOK_BACK))), None
    )
    open_then = ((key, sightings.get(txn, key)) for key in (sighting_key(run, number) for number in tail))
    for key, seen in chain(open_then, sightings.of_run(txn, run, first)):
        if last is not None and key_number(key[NUMBER:]) >= last:
            return
        if seen:
            yield key, seen


def since_alert(txn: Transaction, run: int, alert: int) -> tuple[int, tuple[int, ...]]:
    """The sightings that a later alert could be about, or follow on: those from a number on, and some before it."""
    notes = (records.unpack(data) for _, data in txn.minutes.backwards(number_key(run), time_key(run, math.inf)))
    return next(((first, tail) for first, tail, last in notes if last <= alert), (0, ()))


def expire(database: Database, run: int, before: float) -> None:
    """Delete what had left the screen by that time."""

    def delete_some(txn: Transaction) -> bool:
        if not (record := catalog.run(txn, run)) or record.began >= before:
            return False
        matcher, prefix, limit = catalog.matcher(txn), number_key(run), time_key(run, before)
        old = list(islice((key for key, each in during(txn, run, 0, before) if each.end < before), BATCH))
        sightings.delete(txn, matcher, old)
        notes = [(t, key) for t in (txn.gaps, txn.minutes) for key, _ in islice(t.items(prefix), BATCH) if key < limit]
        for table, key in notes:
            table.delete(key)
        more = len(old) + len(notes) >= BATCH
        tail = tuple(number for number in record.tail if sighting_key(run, number) not in old)
        record = record._replace(expired=record.expired + len(old), tail=tail, began=record.began if more else before)
        catalog.put_run(txn, run, record)
        return more

    while database.write(delete_some):
        pass
