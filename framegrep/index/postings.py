"""Entries, which hold each distinct content once, and the n-gram postings that lead to them."""

import os
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import chain

from framegrep.index.database import Table, Transaction
from framegrep.index.records import NUMBER, digest_key, number_key
from framegrep.spot.engine import Lookup, Matcher

# Reading this many postings costs about as much as trying one candidate.
POSTINGS_PER_CANDIDATE = 100

Reading = Callable[[str], Sequence[int]]


def posting(weight: float, entry: bytes) -> bytes:
    """The heaviest sort first."""
    return bytes([round(255 * (1 - weight))]) + entry


def file(txn: Transaction, matcher: Matcher, content: bytes, later: bool) -> bytes:
    """The id of the content's entry, which is made if it is new. Its postings may be left for `filing` to write."""
    digest = digest_key(content)
    if (entry := txn.entry_ids.get(digest)) is None:
        entry = number_key(txn.next_number("entry"))
        txn.entry_ids.put(digest, entry)
        txn.entries.put(entry, content)
        if later:
            txn.unfiled.put(entry, b"")
        else:
            post(txn.postings, entry, matcher.grams(content))
    return entry


def post(table: Table, entry: bytes, grams: Mapping[str, float]) -> None:
    for gram, weight in grams.items():
        table.put(gram.encode(), posting(weight, entry))


def post_seam(txn: Transaction, entry: bytes, grams: Mapping[str, float]) -> None:
    """These grams do not follow from the content alone, so they are noted for the day it is deleted."""
    if txn.unfiled.get(entry) is None:
        post(txn.postings, entry, grams)
    else:
        txn.unfiled.put(entry, os.urandom(4))  # so that a filing which is under way sees that it has changed
    for gram, weight in grams.items():
        txn.seams.put(entry, posting(weight, gram.encode()))


def delete_if_unused(txn: Transaction, matcher: Matcher, entry: bytes) -> None:
    if txn.occurrences.get(entry) is not None or (content := txn.entries.get(entry)) is None:
        return
    for gram, weight in matcher.grams(content).items():
        txn.postings.delete(gram.encode(), posting(weight, entry))
    for seam in list(txn.seams.values(entry)):
        txn.postings.delete(seam[1:], seam[:1] + entry)
    txn.seams.delete(entry)
    txn.unfiled.delete(entry)
    txn.entries.delete(entry)
    txn.entry_ids.delete(digest_key(content))


def candidates(table: Table, lookups: Iterable[Lookup], width: int = NUMBER) -> set[bytes]:
    """The entries that satisfy any lookup, and perhaps some that do not. `width` is that of their ids."""
    read = cache(partial(_entries, table, width))  # lookups share grams
    found: set[int] = set()
    for lookup in lookups:
        if lookup.need is None:
            found |= _in_all(table, lookup, read)
        else:
            counts = Counter(chain.from_iterable(set(_in_any(clause, lookup, read)) for clause in lookup.clauses))
            found.update(entry for entry, count in counts.items() if count >= lookup.need)
    return {entry.to_bytes(width, sys.byteorder) for entry in found}


def estimate(table: Table, lookups: Iterable[Lookup]) -> int:
    """At most this many entries satisfy a lookup that needs all its clauses."""
    return sum(min(_size(table, clause) for clause in lookup.clauses) for lookup in lookups)


def _size(table: Table, grams: Sequence[str]) -> int:
    return sum(table.count(gram.encode()) for gram in grams)


def _entries(table: Table, width: int, gram: str) -> Sequence[int]:
    """Their ids' bytes as machine numbers, the heaviest first. Python goes through those fastest."""
    key = gram.encode()
    data, step = table.packed(key, 1 + width), len(key) + 1 + width
    ids = bytearray(len(data) // step * width)
    for at in range(width):
        ids[at::width] = data[step - width + at :: step]
    return array("I" if width == NUMBER else "Q", ids)


def _in_any(grams: Sequence[str], lookup: Lookup, read: Reading) -> Iterable[int]:
    return chain.from_iterable(read(gram)[: lookup.depth] for gram in grams)


def _in_all(table: Table, lookup: Lookup, read: Reading) -> set[int]:
    """Starts from the rarest clause, and stops when narrowing further would cost more than it saves."""
    (size, rarest), *others = sorted((_size(table, clause), clause) for clause in lookup.clauses)
    found, idle = set(_in_any(rarest, lookup, read) if size else ()), 0
    for size, clause in others:
        if size > POSTINGS_PER_CANDIDATE * len(found) or idle == 2:
            break
        before, found = len(found), found.intersection(_in_any(clause, lookup, read))
        idle += len(found) > 0.8 * before  # most likely the rest are the word itself
    return found
