"""Following lookups through the postings, to the entries that may match."""

from collections.abc import Iterable, Sequence
from functools import cache

lazy import numpy as np
lazy from numpy import ndarray

from framegrep.index import reels, sightings
from framegrep.index.database import Table, Transaction
from framegrep.index.postings import posting
from framegrep.index.records import NUMBER
from framegrep.spot.engine import Lookup

FEW = 32  # candidates, which are quicker to try than to narrow down
POSTINGS_PER_CANDIDATE = 200  # reading this many costs about as much as trying one
SAMPLE = 16  # candidates, by which a clause is judged before it is read
REST_POSTINGS, REST_ENTRIES = 45, 8  # as do these, of the rest of a phrase, to follow one into the next line
LOADING_NUMPY = 20_000  # candidates

_tried = 0


class Candidates:
    """For one search, whose lookups share grams."""

    def __init__(self, txn: Transaction) -> None:
        self._txn, self._plain = txn, _Postings(txn.postings, NUMBER)
        self._reeled = _Postings(txn.reel_postings, 2 * NUMBER) if len(txn.reels) else None

    def estimate(self, lookups: Sequence[Lookup]) -> int:
        """How many postings it takes to find them."""
        reeled = sum(map(self._reeled.estimate, lookups)) if self._reeled else 0
        return sum(map(self._plain.estimate, lookups)) + len(self._txn.unfiled) + reels.BLOCK * reeled

    def of(self, lookups: Sequence[Lookup]) -> set[bytes]:
        """The entries that satisfy any lookup, and perhaps some that do not."""
        found = {entry for entry, _ in self._txn.unfiled.items()}.union(*map(self._followed, lookups))
        for reel in set[bytes]().union(*map(self._reeled.entries, lookups)) if self._reeled else ():
            found.update(reels.get(self._txn, reel).ticks)
        return found

    def _followed(self, lookup: Lookup) -> Iterable[bytes]:
        """Where a common word ends many lines, it is quicker to go back from the rest of the phrase."""
        txn, own = self._txn, self._plain.entries(lookup)
        rest = lookup.then() if lookup.then and len(own) > FEW else None
        if not rest or self.estimate(rest) > REST_POSTINGS * len(own):
            return own
        if len(later := self.of(rest)) > REST_ENTRIES * len(own):
            return own
        links = txn.backlinks.many(key for _, key in sightings.occurrences(txn, later))
        earlier = txn.sightings.many(key[:NUMBER] + number for key, number in links)
        return {data[:NUMBER] for _, data in earlier}.intersection(own)


def _is_few(candidates: int) -> bool:
    """NumPy is loaded only once a process has tried as many candidates as would have paid for that."""
    global _tried
    _tried += candidates
    return candidates <= FEW or _tried < LOADING_NUMPY


class _Postings:
    def __init__(self, table: Table, width: int) -> None:
        """`width` is that of the ids."""
        self._table, self._width = table, width
        self._count = cache(lambda gram: table.count(gram.encode()))
        self._in_any = cache(self._read)

    def estimate(self, lookup: Lookup) -> int:
        """At most this many entries satisfy a lookup that needs all its clauses."""
        return min(map(self._size, lookup.clauses))

    def _size(self, grams: Sequence[str]) -> int:
        return sum(map(self._count, grams))

    def entries(self, lookup: Lookup) -> list[bytes]:
        rarest, *others = clauses = sorted(map(tuple, lookup.clauses), key=self._size)
        if lookup.need is None and _is_few(self._size(rarest)):
            return [value[1:] for _, value in self._table.many(gram.encode() for gram in rarest if self._count(gram))]
        if lookup.need is None:
            found = self._narrowed(self._in_any(rarest, lookup.depth), others)
        else:
            each = [self._in_any(clause, lookup.depth) for clause in clauses]
            ids, counts = np.unique(np.concatenate(each), return_counts=True)
            found = ids[counts >= lookup.need]
        return list(found.astype(f">u{self._width}").view(f"V{self._width}").tolist())

    def _narrowed(self, found: ndarray, clauses: Iterable[tuple[str, ...]]) -> ndarray:
        """From the rarest clause on. One is passed over if a sample shows that it would cost more than it saves."""
        for clause in clauses:
            if (worth := self._size(clause) / POSTINGS_PER_CANDIDATE) > len(found):
                break
            some = [posting(1, each.to_bytes(self._width)) for each in found[:: len(found) // SAMPLE + 1].tolist()]
            keys = [gram.encode() for gram in clause if self._count(gram)]
            absent = sum(not any(self._table.has(key, each) for key in keys) for each in some)
            if absent / len(some) * len(found) > worth:
                ids = self._in_any(clause, None)
                found = found[ids.take(ids.searchsorted(found), mode="clip") == found] if len(ids) else ids
        return found

    def _read(self, grams: tuple[str, ...], depth: int | None) -> ndarray:
        """The ids under any of these, in order. `depth` is how many are taken of each, the heaviest first."""
        stored, parts = np.dtype(f">u{self._width}"), [np.empty(0, f"u{self._width}")]
        for key in (gram.encode() for gram in grams if self._count(gram)):
            rows = np.frombuffer(self._table.packed(key, 1 + self._width), [("", f"V{len(key) + 1}"), ("id", stored)])
            parts.append(rows["id"][:depth].astype(stored.type))
        ids = np.concatenate(parts)
        return ids if (ids[1:] > ids[:-1]).all() else np.unique(ids)
