"""Lines that the edge of the view cuts: tickers, credits, and signs that a pan brings in."""

from collections.abc import Sequence
from typing import NamedTuple

from framegrep.geometry import UNIT, Box, Quad
from framegrep.stream.patch import Patch
from framegrep.stream.picture import Picture
from framegrep.stream.track import FOUND, STILL, Track

# In line heights.
SLOWEST = 0.5  # a second; a slower line is read as it stands
NEAR = 0.5  # a line that ends this near the edge may go on behind it
WHOLE = 0.8  # a word that ends this near the edge may too
SHORTEST_PIECE = 10  # reading less at a time would read the cut word too often
ENDLESS = 12
LONGEST_WAIT = 1.5  # seconds, for a piece of that length to come into view


class Crossing(NamedTuple):
    """What to do with a new line."""

    wait: bool = False  # it is coming into view or leaving it, and should not be read yet
    whole: tuple[float, float] | None = None  # it scrolls; words are whole between these fractions of its width
    enters: bool = False


def touches(track: Track) -> bool:
    quad = track.quad
    room = quad.fractions(track.view.quad)
    return min(-room.x0, room.x1 - 1) * quad.width < NEAR * quad.height or room.y0 > 0 or room.y1 < 1


def behind(track: Track) -> tuple[Quad, bool]:
    """Where a ticker goes on after this piece, and whether enough has come into view there to be worth reading."""
    quad, (along, _) = track.quad, _speed(track)
    room, least = quad.fractions(track.view.quad), (_shortest_piece(track) + NEAR) * quad.height / quad.width
    rest = Box(1, 0, max(room.x1, 1.001), 1) if along < 0 else Box(min(room.x0, -0.001), 0, 0, 1)
    return quad.part(rest), rest.width >= least


def _shortest_piece(track: Track) -> float:
    """Words must also be read well before they have crossed the view, or the window that the ticker runs in."""
    across = track.view.width / track.quad.height / (4 if track.view is track.picture.view else 6)
    return min(SHORTEST_PIECE, LONGEST_WAIT * abs(_speed(track)[0]), across)


def _speed(track: Track) -> tuple[float, float]:
    """Along the line and down, in its heights a second."""
    quad = track.quad
    move = quad.fractions([quad.shift(track.velocity or STILL).top_left])
    return move.x0 * quad.width / quad.height, move.y0


def crossing(track: Track, earlier: Sequence[Picture], now: Picture, follows_piece: bool, last: bool) -> Crossing:
    """May narrow the track's view, where it scrolls out from behind something."""
    quad = track.quad
    length, (along, down) = quad.width / quad.height, _speed(track)
    room = quad.fractions(track.view.quad)
    if abs(down) >= max(SLOWEST, abs(along)):
        return Crossing(wait=room.y0 > 0 or room.y1 < 1, enters=room.y0 > 0 if down > 0 else room.y1 < 1)
    if abs(along) < SLOWEST:
        return Crossing()
    left, right = -room.x0 * length < NEAR, (room.x1 - 1) * length < NEAR
    enters, leaves = (right, left) if along < 0 else (left, right)
    if not enters and (follows_piece or length > ENDLESS / 2) and _emerges(track, earlier, now, along):
        enters, room = True, room._replace(x1=1) if along < 0 else room._replace(x0=0)
        track.view = quad.part(room).box.clip(track.view)
    endless = follows_piece or length > ENDLESS
    if (enters and length < _shortest_piece(track) and not last) or (leaves and length < (ENDLESS if follows_piece else 2)):
        return Crossing(wait=True, enters=enters)
    if not (enters or endless):
        return Crossing()
    cut_left, cut_right = (leaves and endless, enters) if along < 0 else (enters, leaves and endless)
    margin = WHOLE / length
    return Crossing(whole=(room.x0 + margin if cut_left else 0, room.x1 - margin if cut_right else 1), enters=enters)


def _emerges(track: Track, earlier: Sequence[Picture], now: Picture, along: float) -> bool:
    """Whether the line's trailing end was hidden a moment ago, while the part before it was not."""
    quad = track.quad
    share = min(1.5 * quad.height / quad.width, 0.5)
    then = next((picture for picture in reversed(earlier) if (now.time - picture.time) * abs(along) >= 1.5), None)
    if then is None:
        return False
    (x, y), (x0, y0) = track.quad_at(then.time).top_left, quad.top_left

    def was_there(part: Box) -> bool:
        patch = Patch(now.luma, quad.part(part))
        return patch.locate(then.luma, (x - x0, y - y0), 0.3 * quad.height + 2, UNIT)[1] >= FOUND

    tail, rest = (Box(1 - share, 0, 1, 1), Box(0, 0, 1 - share, 1))
    if along > 0:
        tail, rest = Box(0, 0, share, 1), Box(share, 0, 1, 1)
    return not was_there(tail) and was_there(rest)
