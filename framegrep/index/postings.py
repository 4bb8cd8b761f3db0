"""Entries, which hold each distinct content once, and the n-gram postings that lead to them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from framegrep.index.database import Table, Transaction
from framegrep.index.records import digest_key, number_key
from framegrep.spot.engine import Lookup, Matcher

# Reading this many postings costs about as much as matching one candidate.
POSTINGS_PER_CANDIDATE = 100
ALIKE = 1.2


def posting(weight: float, entry: bytes) -> bytes:
    """The heaviest sort first."""
    return bytes([round(255 * (1 - weight))]) + entry


def file(txn: Transaction, matcher: Matcher, content: bytes) -> bytes:
    """The id of the content's entry, which is made if it is new."""
    digest = digest_key(content)
    if (entry := txn.entry_ids.get(digest)) is None:
        entry = number_key(txn.next_number("entry"))
        txn.entry_ids.put(digest, entry)
        txn.entries.put(entry, content)
        post(txn.postings, entry, matcher.grams(content))
    return entry


def post(table: Table, entry: bytes, grams: Mapping[str, float]) -> None:
    for gram, weight in grams.items():
        table.put(gram.encode(), posting(weight, entry))


def post_seam(txn: Transaction, entry: bytes, grams: Mapping[str, float]) -> None:
    """These grams do not follow from the content alone, so they are noted for the day it is deleted."""
    post(txn.postings, entry, grams)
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
    txn.entries.delete(entry)
    txn.entry_ids.delete(digest_key(content))


def candidates(table: Table, lookups: Iterable[Lookup]) -> set[bytes]:
    """The entries that satisfy any lookup, and perhaps some that do not."""
    found: set[bytes] = set()
    for lookup in lookups:
        if lookup.need is None:
            found |= _in_all(table, lookup)
        else:
            counts = Counter(entry for clause in lookup.clauses for entry in _in_any(table, clause, lookup.depth))
            found.update(entry for entry, count in counts.items() if count >= lookup.need)
    return found


def estimate(table: Table, lookups: Iterable[Lookup]) -> int:
    return sum(min(_size(table, clause) for clause in lookup.clauses) for lookup in lookups)


def _size(table: Table, grams: Sequence[str]) -> int:
    return sum(table.count(gram.encode()) for gram in grams)


def _in_any(table: Table, grams: Sequence[str], depth: int | None) -> set[bytes]:
    if depth is None:
        return {value[1:] for _, value in table.many([gram.encode() for gram in grams])}
    return {value[1:] for gram in grams for value in islice(table.values(gram.encode()), depth)}


def _in_all(table: Table, lookup: Lookup) -> set[bytes]:
    """Starts from the rarest clause, and stops when narrowing further would cost more than it saves."""
    sizes = []
    for clause in lookup.clauses:
        if not (size := _size(table, clause)):
            return set()
        sizes.append((size, clause))
    sizes.sort()
    found = _in_any(table, sizes[0][1], lookup.depth)
    read = sizes[0][0]
    for size, clause in sizes[1:]:
        if size < ALIKE * read and len(found) > POSTINGS_PER_CANDIDATE:
            continue  # most likely of the same word, so it would rule out next to nothing
        read = size
        if size > POSTINGS_PER_CANDIDATE * len(found):
            break
        found &= _in_any(table, clause, lookup.depth)
    return found
