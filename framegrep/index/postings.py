"""Entries, which hold each distinct content once, and the n-gram postings that lead to them."""

import os
from collections.abc import Iterable, Iterator, Mapping

from framegrep.index.database import Table, Transaction
from framegrep.index.records import digest_key, number_key
from framegrep.spot.engine import Matcher

DIGEST = 8  # bytes of a content's digest that are kept
NOTED = 16  # grams in one value, which may have 511 bytes


def posting(weight: float, entry: bytes) -> bytes:
    """The heaviest sort first."""
    return bytes([round(255 * (1 - weight))]) + entry


def file(txn: Transaction, matcher: Matcher, content: bytes, later: bool) -> bytes:
    """The id of the content's entry, which is made if it is new. Its postings may be left for `filing` to write."""
    key, entry = id_row(txn, content)
    if entry is None:
        entry = number_key(txn.next_number("entry"))
        txn.entry_ids.put(key, entry)
        txn.entries.put(entry, content)
        if later:
            txn.unfiled.put(entry, b"")
        else:
            post(txn.postings, entry, matcher.grams(content))
    return entry


def id_row(txn: Transaction, content: bytes) -> tuple[bytes, bytes | None]:
    """Its key in `entry_ids`, and its entry if it has one. The key is the whole digest if another has the short one."""
    digest, taken = digest_key(content), False
    for key, entry in txn.entry_ids.items(digest[:DIGEST]):
        if txn.entries.get(entry) == content:
            return key, entry
        taken = True
    return digest if taken else digest[:DIGEST], None


def post(table: Table, entry: bytes, grams: Mapping[str, float]) -> None:
    for gram, weight in grams.items():
        table.put(gram.encode(), posting(weight, entry))


def post_seam(txn: Transaction, entry: bytes, grams: Mapping[str, float]) -> None:
    """These grams do not follow from the content alone, so they are noted for the day it is deleted."""
    if txn.unfiled.get(entry) is None:
        post(txn.postings, entry, grams)
    else:
        txn.unfiled.put(entry, os.urandom(4))  # so that a filing which is under way sees that it has changed
    for note in seam_notes(grams):
        txn.seams.put(entry, note)


def seam_notes(grams: Mapping[str, float]) -> Iterator[bytes]:
    """A weight, and some grams that have it."""
    for weight in set(grams.values()):
        alike = sorted(gram.encode() for gram, own in grams.items() if own == weight)
        yield from (posting(weight, b"\0".join(alike[at : at + NOTED])) for at in range(0, len(alike), NOTED))


def seam_postings(entry: bytes, notes: Iterable[bytes]) -> set[tuple[bytes, bytes]]:
    return {(gram, note[:1] + entry) for note in notes for gram in note[1:].split(b"\0")}


def delete_if_unused(txn: Transaction, matcher: Matcher, entry: bytes) -> None:
    if txn.occurrences.get(entry) is not None or (content := txn.entries.get(entry)) is None:
        return
    for gram, weight in matcher.grams(content).items():
        txn.postings.delete(gram.encode(), posting(weight, entry))
    for row in seam_postings(entry, txn.seams.values(entry)):
        txn.postings.delete(*row)
    txn.seams.delete(entry)
    txn.unfiled.delete(entry)
    txn.entry_ids.delete(id_row(txn, content)[0])
    txn.entries.delete(entry)
