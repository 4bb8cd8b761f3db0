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
    pieces = [piece for new in sightings[kept:] for piece in _in_pieces(new, joined, matcher)]
    for new in sorted(pieces, key=lambda each: (each.start, each.quad.centre[::-1])):
        open_ones = [index for index in open_ones if joined[index].end >= new.start - MOVING_GAP]
        for index in open_ones:
            if continues(joined[index], new, matcher):
                joined[index] = join(joined[index], new)
                break
        else:
            open_ones.append(len(joined))
            joined.append(new)
    return joined


def _in_pieces(new: Sighting, earlier: Sequence[Sighting], matcher: Matcher) -> list[Sighting]:
    """A span begins by reading a ticker whole. Cut it where the pieces of the span before were cut."""
    quad = new.quad_at(new.start)
    showing = (old.quad_at(new.start) for old in earlier if new.motion and old.motion and old.end == new.start)
    inside = [quad.fractions(old) for old in showing if old.share_in(quad) > 0.6 and old.width < 0.9 * quad.width]
    cuts = [0.0, *sorted(box.x1 if box.x1 < 1 else box.x0 for box in inside), 1.0]
    pieces, done = [], 0.0
    for cut in cuts[1:] if inside else ():
        if trimmed := matcher.trim(new.evidence, done, cut):
            pieces.append(new.part(trimmed[1])._replace(evidence=trimmed[0]))
            done = trimmed[1].x1
    return pieces or [new]


def continues(old: Sighting, new: Sighting, matcher: Matcher) -> bool:
    gap = MOVING_GAP if old.motion or new.motion else STILL_GAP
    return old.meets(new, gap) and matcher.same(old.evidence.content, new.evidence.content)


def join(old: Sighting, new: Sighting) -> Sighting:
    best = new if new.evidence.quality > old.evidence.quality else old
    first, last = min(old, new, key=lambda each: each.start), max(old, new, key=lambda each: each.end)
    motion = best.motion or old.motion or new.motion
    if motion:
        x, y = best.quad.centre
        (x0, y0), (x1, y1) = first.quad_at(first.start).centre, last.quad_at(last.end).centre
        motion = Motion((x0 - x, y0 - y), (x1 - x, y1 - y), motion.view)
    return best._replace(start=first.start, end=last.end, motion=motion)
