"""Joining sightings that are one appearance: across the cut between spans, or where a track broke."""

from collections.abc import Sequence

from framegrep.sighting import Motion, Sighting
from framegrep.spot.engine import Matcher

STILL_GAP = 0.001  # still text that leaves for even a frame has appeared twice
MOVING_GAP = 0.6  # moving text is lost to blur, or behind a post, and found again at the next look


def stitch(sightings: Sequence[Sighting], matcher: Matcher, kept: int = 0) -> list[Sighting]:
    """The first `kept` stay at their indices, perhaps lengthened. The rest follow, in order of time."""
    joined = list(sightings[:kept])
    open_ones = list(range(kept))
    for new in sorted(sightings[kept:], key=lambda each: (each.start, each.quad.centre[::-1])):
        open_ones = [index for index in open_ones if joined[index].end >= new.start - MOVING_GAP]
        for index in open_ones:
            if _continues(joined[index], new, matcher):
                joined[index] = _join(joined[index], new)
                break
        else:
            open_ones.append(len(joined))
            joined.append(new)
    return joined


def _continues(old: Sighting, new: Sighting, matcher: Matcher) -> bool:
    gap = MOVING_GAP if old.motion or new.motion else STILL_GAP
    return old.meets(new, gap) and matcher.same(old.evidence.content, new.evidence.content)


def _join(old: Sighting, new: Sighting) -> Sighting:
    best = new if new.evidence.quality > old.evidence.quality else old
    first, last = min(old, new, key=lambda each: each.start), max(old, new, key=lambda each: each.end)
    motion = best.motion or old.motion or new.motion
    if motion:
        x, y = best.quad.centre
        (x0, y0), (x1, y1) = first.quad_at(first.start).centre, last.quad_at(last.end).centre
        motion = Motion((x0 - x, y0 - y), (x1 - x, y1 - y), motion.view)
    return best._replace(start=first.start, end=last.end, motion=motion)
