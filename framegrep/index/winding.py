"""Finding the values of a ticking clock among a run's sightings, and winding them onto reels."""

from collections.abc import Collection, Mapping
from itertools import pairwise, takewhile

from framegrep.index import reels, sightings
from framegrep.index.database import Transaction
from framegrep.index.records import NUMBER, number_key, sighting_key
from framegrep.index.reels import BLOCK, Reel, Tick
from framegrep.sighting import Sighting
from framegrep.spot.engine import Matcher

LONGEST_TICK, LONGEST_PAUSE = 2.1, 1.1  # seconds; a value may be missed now and then
LEAST_TICKS = 8
ALIKE = 0.25  # the share of its grams that a value has in common with the one before, for most values
BEHIND = 32  # sightings; by then most of those in a block have ended


def wind(txn: Transaction, matcher: Matcher, run: int, before: int, now: int, tail: Collection[int]) -> None:
    """The blocks that were completed as the run's count went from `before` to `now`. Those in the tail are left."""
    for block in range(max(before - BEHIND, 0) // BLOCK, max(now - BEHIND, 0) // BLOCK):
        first, end = sighting_key(run, block * BLOCK), sighting_key(run, (block + 1) * BLOCK)
        stored = dict(takewhile(lambda each: each[0] < end, txn.sightings.items(number_key(run), first)))  # noqa: B023
        for number in tail:
            stored.pop(sighting_key(run, number), None)
        if keys := _ticks(matcher, {key: sightings.load(txn, key) for key in stored}):
            old = reels.get(txn, first)
            ticks, seams = dict(old.ticks), dict(old.seams)
            for key in keys:
                content = sightings.content(txn, stored[key][:NUMBER])
                ticks[key] = Tick(bytes(NUMBER) + stored[key][NUMBER:], content, txn.readings.get(key))
                for other in sightings.following(txn, key):
                    seams |= matcher.seam_grams(content, sightings.load(txn, other).evidence.content)
            reels.put(txn, matcher, first, Reel(ticks, seams))
            for key in keys:
                sightings.unfile(txn, matcher, key)


def _ticks(matcher: Matcher, block: Mapping[bytes, Sighting]) -> list[bytes]:
    """Brief still lines that follow each other in one place, and are much alike."""
    chains: list[list[bytes]] = []
    going: list[list[bytes]] = []
    for key, seen in block.items():
        if seen.motion is None and 0 < seen.end - seen.start <= LONGEST_TICK:
            going = [each for each in going if block[each[-1]].end >= seen.start - LONGEST_PAUSE]
            earlier = (each for each in going if block[each[-1]].start < seen.start)
            if chain := next((each for each in earlier if block[each[-1]].quad.overlap(seen.quad) > 0.6), None):
                chain.append(key)
            else:
                chains.append([key])
                going.append(chains[-1])
    return [key for chain in chains if len(chain) >= LEAST_TICKS and _alike(matcher, block, chain) for key in chain]


def _alike(matcher: Matcher, block: Mapping[bytes, Sighting], chain: list[bytes]) -> bool:
    grams = [matcher.grams(block[key].evidence.content).keys() for key in chain[:LEAST_TICKS]]
    return sum(len(a & b) > ALIKE * len(b) for a, b in pairwise(grams)) >= LEAST_TICKS / 2
