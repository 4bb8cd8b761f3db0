"""Where a query matches in stored sightings, and how that is reported."""

from collections.abc import Iterable, Iterator

from framegrep.geometry import Box, Quad
from framegrep.index import records, sightings
from framegrep.index.appearances import Appearance, Find, together
from framegrep.index.database import Transaction
from framegrep.index.records import Run
from framegrep.sighting import Hit, Line, Sighting
from framegrep.spot.engine import THRESHOLD, Match, Matcher, Outcome, Query

SMALL_HEIGHTS, SMALL_COST = (20, 36), 0.004


def in_lines(matcher: Matcher, keys: list[bytes], lines: list[Sighting], matches: Iterable[Match]) -> Iterator[Find]:
    contents = tuple(line.evidence.content for line in lines)
    for score, parts, variant in matches:
        places = zip(lines, parts, strict=True)
        if words := together([line.part(matcher.locate(line.evidence, part)) for line, part in places]):
            yield Find(round(_by_size(score, words), 3), tuple(keys), contents, words, variant)


def beginning_in(
    txn: Transaction, matcher: Matcher, query: Query, key: bytes, line: Sighting, outcome: Outcome
) -> Iterator[Find]:
    """`outcome` is the query's for that line alone."""
    yield from in_lines(matcher, [key], [line], outcome.matches)
    if outcome.runs_on:
        yield from _running_on(txn, matcher, query, [key], [line])


def _running_on(
    txn: Transaction, matcher: Matcher, query: Query, keys: list[bytes], lines: list[Sighting]
) -> Iterator[Find]:
    """Those that begin in these lines and end in later ones."""
    for key in sightings.following(txn, keys[-1]):
        if key not in keys:
            longer = [*lines, sightings.load(txn, key)]
            matches, runs_on = query.match([line.evidence.content for line in longer])
            yield from in_lines(matcher, [*keys, key], longer, matches)
            if runs_on:
                yield from _running_on(txn, matcher, query, [*keys, key], longer)


def hit(matcher: Matcher, query: str, run: Run, found: Appearance) -> Hit:
    score, keys, contents, words, _ = found.best
    lines = [text for text in map(matcher.text, contents) if text is not None]
    times = round(found.start, 6), round(found.end, 6), words.time
    text = " ".join(lines) if lines else None
    sighting = records.sighting_id(keys[0])
    return Hit(query, run.source, sighting, *times, score, text, *rounded(words.quad), *run.marks.at(times[0]))


def line(matcher: Matcher, run: Run, key: bytes, seen: Sighting) -> Line:
    text, place = matcher.text(seen.evidence.content), rounded(seen.quad)
    return Line(run.source, records.sighting_id(key), *seen[:3], text, *place, *run.marks.at(seen.start))


def rounded(quad: Quad) -> tuple[Box, Quad]:
    """A place as it is reported: whole pixels."""
    quad = Quad(*((round(x), round(y)) for x, y in quad))
    return Box(*(max(edge, 0) for edge in quad.box)), quad


def _by_size(score: float, words: Sighting) -> float:
    """Still images have no time to order equal matches by, so larger text goes first."""
    if words.end:
        return score
    lowered = score - SMALL_COST * sum(words.quad.thickness < height for height in SMALL_HEIGHTS)
    return max(lowered, THRESHOLD if score >= THRESHOLD else 0)
