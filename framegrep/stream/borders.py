"""Lines that the edge of the view cuts: tickers, credits, and signs that a pan brings in."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from framegrep.geometry import Box, Quad
from framegrep.spot.imaging import straighten
from framegrep.stream.gate import NOISE
from framegrep.stream.picture import Picture
from framegrep.stream.track import STILL, Track

# In line heights.
SLOWEST = 0.5  # a second; a slower line is read as it stands
NEAR = 0.5  # a line that ends this near the edge may go on behind it
WHOLE = 0.8  # a word that ends this near the edge may too
SHORTEST_PIECE = 10  # reading less at a time would read the cut word too often
ENDLESS = 12  # a longer line that scrolls is a ticker
LOOK_BACK = 4  # how far back along its path a line is checked for the edge of a window

COLUMNS = 16  # samples in a line height
LONGEST_WAIT = 2.5  # seconds, for a piece of that length to come into view


class Crossing(NamedTuple):
    """What to do with a new line."""

    wait: bool = False  # it is coming into view or leaving it, and should not be read yet
    whole: tuple[float, float] | None = None  # it scrolls; words are whole between these fractions of its width
    enters: bool = False  # its trailing end is at the edge


def touches(track: Track) -> bool:
    quad = track.quad
    room = quad.room(track.view)
    return min(-room.x0, room.x1 - 1) * quad.width < NEAR * quad.height or room.y0 > 0 or room.y1 < 1


def behind(track: Track) -> tuple[Quad, bool]:
    """Where a ticker goes on after this piece, and whether enough has come into view there to be worth reading."""
    quad, (along, _) = track.quad, _speed(track)
    room, least = quad.room(track.view), (_shortest_piece(track) + NEAR) * quad.height / quad.width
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


def crossing(track: Track, earlier: Sequence[Picture], follows_piece: bool, last: bool) -> Crossing:
    """May narrow the track's view, where it scrolls out from behind something."""
    quad = track.quad
    length, (along, down) = quad.width / quad.height, _speed(track)
    room = quad.room(track.view)
    if abs(down) >= max(SLOWEST, abs(along)):
        return Crossing(wait=room.y0 > 0 or room.y1 < 1, enters=room.y0 > 0 if down > 0 else room.y1 < 1)
    if abs(along) < SLOWEST:
        return Crossing()
    if (follows_piece or length > 2) and (edge := _window_edge(track, earlier, along, follows_piece)):
        room = room._replace(x1=min(room.x1, edge)) if along < 0 else room._replace(x0=max(room.x0, edge))
        track.view = quad.part(room).box.clip(track.view)
    left, right = -room.x0 * length < NEAR, (room.x1 - 1) * length < NEAR
    enters, leaves = (right, left) if along < 0 else (left, right)
    endless = follows_piece or length > ENDLESS
    too_short = length < (2 if follows_piece else _shortest_piece(track))  # a piece has waited for what follows it
    if (enters and too_short and not last) or (leaves and length < (ENDLESS if follows_piece else 2)):
        return Crossing(wait=True, enters=enters)
    if not (enters or endless):
        return Crossing()
    cut_left, cut_right = (leaves and endless, enters) if along < 0 else (enters, leaves and endless)
    margin = WHOLE / length
    return Crossing(whole=(room.x0 + margin if cut_left else 0, room.x1 - margin if cut_right else 1), enters=enters)


def _window_edge(track: Track, earlier: Sequence[Picture], along: float, follows_piece: bool) -> float | None:
    """Where the line comes out from behind something, as a fraction of its width.

    A moment ago its tail was further back. Where the picture did not change as the tail went by, it was hidden.
    """
    quad, now = track.quad, track.picture
    height = quad.height / quad.width
    room, tail = quad.room(track.view), 1 if along < 0 else 0
    since = [picture for picture in earlier if (now.time - picture.time) * abs(along) <= LOOK_BACK]
    # Only frames that already show its head count. Before a line appears, nothing changes behind it either.
    head = Box(0, 0, min(2 * height, 0.5), 1) if tail else Box(max(1 - 2 * height, 0.5), 0, 1, 1)
    while since and not (follows_piece or track.was_in(since[0], head)):
        since = since[len(since) // 4 + 1 :]
    travel = (now.time - since[0].time) * abs(along) if since else 0
    travel = min(travel, (room.x1 - 1 if tail else -room.x0) / height)
    if travel < 1.5:
        return None
    first, last = (tail + math.copysign(height, -along) * heights for heights in (-2 * LOOK_BACK, travel))
    strip, columns = quad.part(Box(first, 0.2, last, 0.8)), round(COLUMNS * (2 * LOOK_BACK + travel))
    newest, *older = (straighten(each.luma, strip, columns, COLUMNS) for each in (now, *since[:: len(since) // 4 + 1]))
    active = np.flatnonzero(np.max([cv2.absdiff(newest, image) for image in older], axis=(0, 1)) > NOISE)
    if not active.size or active[-1] > columns - COLUMNS:
        return None
    return float(first + (last - first) * (active[-1] + 1) / columns)
