"""Which lines a phrase can run on into: the next on the same row, and the next below."""

from collections.abc import Iterator, Sequence

from framegrep.sighting import Sighting

# In heights of the taller line.
WIDEST_GAP, WIDEST_LEADING = 2.0, 1.2
LARGEST_SIZE_RATIO = 3.0
LEAST_SHARED = 0.25  # of the shorter line, that must lie above or below the other


def links(sightings: Sequence[Sighting]) -> Iterator[tuple[int, int]]:
    """Pairs of indices: the second follows the first while both are on screen."""
    near: dict[tuple[int, bool], list[tuple[float, int]]] = {}
    for a, b in _simultaneous(sightings):
        for first, second in ((a, b), (b, a)):
            if place := _place(sightings[first], sightings[second]):
                below, distance = place
                near.setdefault((first, below), []).append((distance, second))
    for (first, _), others in sorted(near.items()):
        kept: list[int] = []
        for _, second in sorted(others):
            # Only the nearest at any time, and other readings of its place: a phrase does not jump over a line.
            nearer = [sightings[each] for each in kept if _together(sightings[second], sightings[each])]
            if not nearer or (
                not nearer[0].end and any(e.quad.overlap(sightings[second].quad) > 0.5 for e in nearer[:3])
            ):
                kept.append(second)
                yield first, second


def _together(a: Sighting, b: Sighting) -> bool:
    return max(a.start, b.start) < min(a.end, b.end) or a.start == a.end == b.start == b.end


def _simultaneous(sightings: Sequence[Sighting]) -> Iterator[tuple[int, int]]:
    showing: list[int] = []
    for index in sorted(range(len(sightings)), key=lambda index: sightings[index].start):
        showing = [other for other in showing if _together(sightings[other], sightings[index])]
        yield from ((other, index) for other in showing)
        showing.append(index)


def _place(first: Sighting, second: Sighting) -> tuple[bool, float] | None:
    """Whether the second is below the first or beside it, and how far; None if it does not follow it."""
    time = (max(first.start, second.start) + min(first.end, second.end)) / 2
    quad, other = first.quad_at(time), second.quad_at(time)
    width, height = quad.width, quad.height
    x0, y0, x1, y1 = quad.fractions(other)
    size = max(height, other.height)
    if (y0 - 1) * height > WIDEST_LEADING * size or size > LARGEST_SIZE_RATIO * min(height, other.height):
        return None
    middle = (y0 + y1) / 2
    if 0 < middle < 1:
        gap = (x0 - 1) * width
        return (False, gap) if -size < gap < WIDEST_GAP * size and x1 > 1 and x0 > 0 else None
    if middle >= 1 and min(x1, 1) - max(x0, 0) > LEAST_SHARED * min(x1 - x0, 1):
        # The row counts first, and within a row the line that begins it.
        return True, round(middle * height / size) * 1e6 + x0 * width
    return None
