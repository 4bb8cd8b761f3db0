"""Which parts of a line that the detector found are not being tracked yet."""

from collections.abc import Iterator, Sequence

from framegrep.geometry import UNIT, Box, Quad
from framegrep.stream.track import Track

# In line heights: how far a box must reach past the tracks to count as longer.
NEW_LETTER, NEW_LETTER_WHERE_CHANGED, NEW_WORD = 0.3, 0.1, 1.0


def along(quad: Quad, tracks: Sequence[Track], reach: float = 0) -> list[tuple[Box, Track]]:
    """The tracks on a line, or within some of its heights of its ends, each with its fractions of the line."""
    margin = reach * quad.height / quad.width
    places = sorted(((quad.fractions(track.quad), track) for track in tracks), key=lambda each: each[0])
    return [
        (box, track)
        for box, track in places
        if min(box.y1, 1) - max(box.y0, 0) > 0.5 * min(box.height, 1)
        and box.height < 2
        and -margin < box.x1
        and box.x0 < 1 + margin
    ]


def adjoins(area: Box, tracks: Sequence[Track]) -> bool:
    """Whether an area holds an end of a still line, which may have grown there."""
    return any(lengthened(track, [area]) for track in tracks)


def lengthened(track: Track, areas: Sequence[Box]) -> Quad | None:
    """With room for one more letter at each end that lies in one of the areas."""
    quad = track.quad
    room = [0.5 * quad.height / quad.width * any(area.holds(quad.at(end, 0.5)) for area in areas) for end in (0, 1)]
    return quad.part(Box(-room[0], 0, 1 + room[1], 1)) if any(room) and not track.moving else None


def untracked(quad: Quad, tracks: Sequence[Track], slack: float, changed: Sequence[Box]) -> Iterator[Quad]:
    """Nothing if tracks cover the line; the rest of it if it is a ticker; else all of it, since it is new or has grown.

    The ends of a box may be `slack` pixels out, but in the `changed` areas even a narrow letter must be noticed.
    """
    line = quad.turn(1) if quad.height > 2 * quad.width else quad
    # A doubtful reading may come from a wrong box, so it does not keep another box from being read.
    known = [(box, t) for box, t in along(line, tracks) if t.piece or t.clear or t.quad.likeness(quad) > 0.7]
    ticker = any(track.piece for _, track in known)
    if not ticker and sum(box.clip(UNIT).area for box, _ in known) < 0.2:
        yield quad
        return
    gaps, reached = [], 0.0
    for x0, x1 in [*((box.x0, box.x1) for box, _ in known), (1.0, 1.0)]:
        gap = line.part(Box(reached, 0, max(x0, reached), 1))
        if ticker or not (reached == 0 or x0 == 1):
            least = NEW_WORD * line.height + slack
        elif any(area.holds(gap.centre) for area in changed):
            least = NEW_LETTER_WHERE_CHANGED * line.height
        else:
            least = NEW_LETTER * line.height + slack
        if gap.width > least:
            gaps.append(gap)
        reached = max(reached, x1)
    if ticker or not gaps:
        yield from gaps
        return
    # The box may hold only the end at which the line has grown.
    whole = Box(min(0, known[0][0].x0), 0, max(1, *(box.x1 for box, _ in known)), 1)
    yield line.part(whole) if (whole.width - 1) * line.width > NEW_WORD * line.height else quad
