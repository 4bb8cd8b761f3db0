"""From a live stream's timestamps to Unix time.

Timestamps say how far apart frames are, and arrivals say when. The network only ever adds delay, so the frame that came
soonest for its timestamp tells the offset best. A camera's clock may drift, jump or stand still, so that never ends.
"""

import math
from collections.abc import Sequence

LEAST_STEP = 0.002  # seconds between frames, so that a time to the millisecond names one
SLACK = 0.05  # a smaller delay is left alone, and frames stay evenly spaced


class WallClock:
    """Fed a connection's packets in the order they came. Times rise with the order of display, and never lie ahead."""

    def __init__(self, first: Sequence[tuple[float, float]], floor: float, burst: float) -> None:
        """`first` are the timestamps and arrivals of the packets that came in a rush on joining, the first of them a
        keyframe. No time is before `floor`. The stream may come in bursts that are `burst` seconds apart."""
        origin, arrival = first[0]
        start = min(came - (stamp - origin) for stamp, came in first if 0 <= stamp - origin < 60)
        self._start = max(min(start, arrival), floor + LEAST_STEP)
        self._top: tuple[float, float] | None = None  # the latest timestamp, and its time
        self._before: tuple[float, float] | None = None  # and the one before
        self._burst, self._since, self._least_delay = burst, math.inf, math.inf

    def time(self, stamp: float, arrival: float, key: bool) -> float:
        if self._top is None:
            self._top = stamp, self._start
            return self._start
        top, top_time = self._top
        before, before_time = self._before or (top - 1, top_time - 1)
        if before < stamp < top and not key:  # stored after a frame that is shown later
            return before_time + (top_time - before_time) * (stamp - before) / (top - before)
        if stamp > top:
            # There must be room for the frames that are shown before this one and have yet to come.
            least = top_time + LEAST_STEP * min(max(60 * (stamp - top), 1), 16)
            time = max(min(top_time + stamp - top + self._lost(arrival, top_time + stamp - top), arrival), least)
            self._before = self._top
        else:
            time = max(arrival, top_time + LEAST_STEP)
            self._before, self._since = (stamp, time), math.inf
        self._top = stamp, time
        return time

    def _lost(self, arrival: float, expected: float) -> float:
        """How much the stream's clock has fallen behind. A stall in the network is made up for, and does not count."""
        delay = arrival - expected
        if delay < SLACK:
            self._since = math.inf
        elif self._since == math.inf:
            self._since, self._least_delay = arrival, delay
        else:
            self._least_delay = min(self._least_delay, delay)
            if arrival - self._since >= self._burst:
                self._since = math.inf
                return self._least_delay
        return 0.0
