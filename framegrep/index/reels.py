"""Reels: many sightings in one compressed record, with one set of postings. They hold the values of ticking clocks.

A reel has some of the sightings of a block of BLOCK numbers. A search that reaches it tries each of them.
"""

import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from framegrep.index import postings, records
from framegrep.index.database import Transaction
from framegrep.index.records import NUMBER, key_number, number_key
from framegrep.spot.engine import Matcher

BLOCK = 128


class Tick(NamedTuple):
    record: bytes  # as in `sightings`, but with no entry
    content: bytes
    readings: bytes | None


class Reel(NamedTuple):
    ticks: Mapping[bytes, Tick]  # by sighting key, in order
    seams: Mapping[str, float]  # the grams that lead to it through links


def key_of(sighting: bytes) -> bytes:
    """That of the first sighting of its block."""
    return sighting[:NUMBER] + number_key(key_number(sighting[NUMBER:]) // BLOCK * BLOCK)


@lru_cache(maxsize=32)
def _unpack(data: bytes) -> Reel:
    *columns, seams = records.unpack(zlib.decompress(data))
    return Reel({key: Tick(*rest) for key, *rest in zip(*columns, strict=True)}, dict(seams))


def get(txn: Transaction, sighting: bytes) -> Reel:
    """Of its block; it may be empty."""
    data = txn.reels.get(key_of(sighting))
    return _unpack(data) if data else Reel({}, {})


def every(txn: Transaction, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, Reel]]:
    return ((key, _unpack(data)) for key, data in txn.reels.items(prefix, start and key_of(start)))


def grams(matcher: Matcher, reel: Reel) -> dict[str, float]:
    weighted = (pair for tick in reel.ticks.values() for pair in matcher.grams(tick.content).items())
    return dict(sorted([*weighted, *reel.seams.items()], key=lambda pair: pair[1])) if reel.ticks else {}


def put(txn: Transaction, matcher: Matcher, sighting: bytes, reel: Reel) -> None:
    """In the place of the one that its block had."""
    key = key_of(sighting)
    for gram, weight in grams(matcher, get(txn, key)).items():
        txn.reel_postings.delete(gram.encode(), postings.posting(weight, key))
    if not reel.ticks:
        txn.reels.delete(key)
        return
    postings.post(txn.reel_postings, key, grams(matcher, reel))
    # Like stands beside like, which compresses better.
    columns = zip(*((each, *tick) for each, tick in sorted(reel.ticks.items())), strict=True)
    txn.reels.put(key, zlib.compress(records.pack([*columns, list(reel.seams.items())])))
