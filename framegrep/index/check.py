"""Checking that the tables of a database agree with each other, and rebuilding those that follow from the others."""

import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgpack

from framegrep.errors import DatabaseError
from framegrep.index import catalog, listings, postings, records, reels, sightings
from framegrep.index.database import Database, Transaction
from framegrep.index.records import NUMBER, digest_key

UNREADABLE = DatabaseError, ValueError, TypeError, LookupError, zlib.error  # whatever decoding damaged bytes may raise
BATCH = 2000  # rows that are mended in one transaction


class Row(NamedTuple):
    """Of a table that can be rebuilt."""

    table: str
    key: bytes
    value: bytes

    def is_in(self, txn: Transaction) -> bool:
        table = getattr(txn, self.table)
        return bool(table.get(self.key) == self.value if self.table == "entry_ids" else table.has(self.key, self.value))


MISSING = {
    "occurrences": "a sighting is not listed under its text",
    "backlinks": "a line does not know the one that it follows",
    "seams": "a phrase over two lines is missing from the postings",
    "entry_ids": "a text does not match its digest",
    "postings": "a text is missing from the postings",
    "reel_postings": "a clock's values are missing from the postings",
}


def run(path: Path, repair: bool) -> list[str]:
    """One line for each kind of damage, with how often it was found."""
    database = Database.open(path)
    if repair:
        _mend(database)
    counts: Counter[str] = Counter()
    with database.read() as txn:
        try:
            counts.update(map(" ".join, _sources(txn)))
            counts.update(_sightings(txn))
            expected: Counter[str] = Counter()
            for row in _derived(txn):
                expected[row.table] += 1
                if not row.is_in(txn):
                    counts[MISSING[row.table]] += 1
            for name, extra in _surplus(txn, expected).items():
                counts[f"the table {name} leads to something that is not there"] += extra
        except UNREADABLE:
            counts["a record cannot be read"] += 1
    return [f"{problem} ({count}×)" for problem, count in counts.items()]


def _sources(txn: Transaction) -> Iterator[tuple[str, str]]:
    """Names, and what is wrong with each."""
    for source in catalog.sources(txn):
        for number in filter(None, (source.current, source.pending)):
            try:
                record = catalog.known_run(txn, number)
                if not record.live and (plan := catalog.plan(txn, number)):
                    records.unpack(plan)
                stored = sum(1 for _ in sightings.of_run(txn, number))
            except UNREADABLE:
                yield source.name, "has a record that is lost or cannot be read"
                continue
            if stored != record.sightings - record.expired:
                yield source.name, f"has not the {record.sightings - record.expired} sightings that were stored"


def _sightings(txn: Transaction) -> Iterator[str]:
    for key, _ in txn.sightings.items():
        if txn.runs.get(key[:NUMBER]) is None and txn.garbage.get(key[:NUMBER]) is None:
            yield "a sighting belongs to no source"


def _derived(txn: Transaction) -> Iterator[Row]:
    """All the rows that the sightings, their texts and their links call for."""
    matcher = catalog.matcher(txn)
    for key, data in txn.sightings.items():
        yield Row("occurrences", data[:NUMBER], key)
    for key, number in txn.links.items():
        yield Row("backlinks", other := key[:NUMBER] + number, key[NUMBER:])
        if (data := txn.sightings.get(key) or b"") and (second := sightings.get(txn, other)):
            entry = data[:NUMBER]
            notes = list(postings.seam_notes(matcher.seam_grams(txn.entries[entry], second.evidence.content)))
            if not postings.seam_postings(entry, notes) <= postings.seam_postings(entry, txn.seams.values(entry)):
                yield from (Row("seams", entry, note) for note in notes)
    for entry, content in txn.entries.items():
        yield Row("entry_ids", postings.id_row(txn, content)[0], entry)
        rows = [Row("postings", g.encode(), postings.posting(w, entry)) for g, w in matcher.grams(content).items()]
        rows += (Row("postings", *row) for row in postings.seam_postings(entry, txn.seams.values(entry)))
        yield from rows if txn.unfiled.get(entry) is None else (row for row in rows if row.is_in(txn))
    for key, reel in reels.every(txn):
        grams = reels.grams(matcher, reel).items()
        yield from (Row("reel_postings", gram.encode(), postings.posting(weight, key)) for gram, weight in grams)


def _is_founded(txn: Transaction, row: Row) -> bool:
    """Whether what a row leads to is there."""
    table, key, value = row
    match table:
        case "occurrences":
            return (txn.sightings.get(value) or b"")[:NUMBER] == key
        case "backlinks":
            return txn.links.has(key[:NUMBER] + value, key[NUMBER:])
        case "seams":
            return txn.entries.get(key) is not None
        case "entry_ids":
            return digest_key(txn.entries.get(value) or b"").startswith(key)
        case "reel_postings":
            return txn.reels.get(value[1:]) is not None
    if (content := txn.entries.get(value[1:])) is None:
        return False
    weight = catalog.matcher(txn).grams(content).get(key.decode(errors="replace"))
    return (key, value) in postings.seam_postings(value[1:], txn.seams.values(value[1:])) or (
        weight is not None and postings.posting(weight, value[1:]) == value
    )


def _surplus(txn: Transaction, expected: Counter[str]) -> dict[str, int]:
    # A seam is noted once for all the links that have it, and outlives them.
    extra = {name: len(getattr(txn, name)) - expected[name] for name in MISSING if name != "seams"}
    return {name: count for name, count in extra.items() if count > 0}


def _mend(database: Database) -> None:
    """Rows are added and taken away in batches, so that searches and indexers can go on meanwhile."""

    def missing(txn: Transaction) -> Iterator[Row]:
        return (row for row in _derived(txn) if not row.is_in(txn))

    def stray(txn: Transaction) -> Iterator[Row]:
        names = _surplus(txn, Counter(row.table for row in _derived(txn)))
        rows = (Row(name, *item) for name in names for item in getattr(txn, name).items())
        return (row for row in rows if not _is_founded(txn, row))

    def settle(rows: list[Row], txn: Transaction) -> None:
        for row in rows:
            table = getattr(txn, row.table)
            (table.put if _is_founded(txn, row) else table.delete)(row.key, row.value)

    def forget_damaged(names: list[str], txn: Transaction) -> None:
        """A file can be read again. A live source's history cannot, so it is left as it is."""
        for name in names:
            if not (listing := listings.get(txn, name)) or not listing.live:
                catalog.remove(txn, name)

    with database.read() as txn:
        damaged = [name for name, _ in _sources(txn)]
    database.write(partial(forget_damaged, damaged))
    with suppress(*UNREADABLE):
        sightings.sweep(database)
    for rows_of in (missing, missing, stray):  # seams that were missing call for postings in their turn
        # Through a file, since the map cannot grow while it is being read.
        with tempfile.TemporaryFile() as file:
            with database.read() as txn, suppress(*UNREADABLE):
                file.writelines(map(records.pack, rows_of(txn)))
            file.seek(0)
            rows = (Row(*each) for each in msgpack.Unpacker(file))
            while batch := list(islice(rows, BATCH)):
                database.write(partial(settle, batch))
