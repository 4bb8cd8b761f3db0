"""Checking that the tables of a database agree with each other."""

from collections import Counter
from collections.abc import Callable, Iterator

from framegrep.errors import DatabaseError
from framegrep.index import catalog, postings, records, sightings
from framegrep.index.database import Transaction
from framegrep.index.records import NUMBER, digest_key, key_number


def problems(txn: Transaction) -> list[str]:
    """One line for each kind of damage, with how often it was found."""
    counts: Counter[str] = Counter()
    checks: dict[str, Callable[[Transaction], Iterator[str]]]
    checks = {"sources": _sources, "sightings": _sightings, "texts": _entries}
    for name, check in checks.items():
        try:
            counts.update(check(txn))
        except (DatabaseError, ValueError, TypeError, IndexError):  # whatever decoding damaged bytes may raise
            counts[f"a record among the {name} cannot be read"] += 1
    return [f"{problem} ({count}×)" for problem, count in counts.items()]


def _sources(txn: Transaction) -> Iterator[str]:
    for source in catalog.sources(txn):
        for number in filter(None, (source.current, source.pending)):
            run, key = catalog.run(txn, number), records.number_key(number)
            if run is None or txn.plans.get(key) is None:
                yield f"{source.name} has lost the record of its reading"
            elif run.sightings - run.expired != sum(1 for _ in txn.sightings.items(key)):
                yield f"{source.name} has not the {run.sightings - run.expired} sightings that were stored"


def _sightings(txn: Transaction) -> Iterator[str]:
    matcher = catalog.matcher(txn)
    for key, data in txn.sightings.items():
        entry, content = data[:NUMBER], txn.entries.get(data[:NUMBER])
        if content is None:
            yield "a sighting has lost its text"
            continue
        records.unpack_sighting(data, content)
        if not txn.occurrences.has(entry, key):
            yield "a sighting is not listed under its text"
        if txn.garbage.get(key[:NUMBER]) is not None:
            continue
        if catalog.run(txn, key_number(key[:NUMBER])) is None:
            yield "a sighting belongs to no source"
        for other in sightings.following(txn, key):
            grams = matcher.seam_grams(content, sightings.load(txn, other).evidence.content)
            if not all(txn.postings.has(gram.encode(), postings.posting(grams[gram], entry)) for gram in grams):
                yield "a phrase over two lines is missing from the postings"
    if len(txn.occurrences) > len(txn.sightings):
        yield "texts list sightings that are not there"


def _entries(txn: Transaction) -> Iterator[str]:
    matcher, expected = catalog.matcher(txn), len(txn.seams)
    for entry, content in txn.entries.items():
        if txn.entry_ids.get(digest_key(content)) != entry:
            yield "a text does not match its digest"
        grams = matcher.grams(content)
        expected += len(grams)
        if not all(txn.postings.has(gram.encode(), postings.posting(grams[gram], entry)) for gram in grams):
            yield "a text is missing from the postings"
    if len(txn.postings) > expected:
        yield "postings lead to texts that are not there"
