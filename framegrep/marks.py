"""The recording date and the SMPTE timecode that a file states, and what they are at a time in it."""

import math
from datetime import datetime, timedelta
from typing import NamedTuple

from framegrep.timing import UNITS, Period, Timecode, is_date, timecode

DAY = len("2027-01-04")


class Marks(NamedTuple):
    date: str | None = None  # ISO, at the start of playback; without an offset, local; perhaps only a day
    timecode: str | None = None  # of the first frame
    rate: float = 25.0  # frames a second
    first: float = 0.0  # the time of the first frame

    def at(self, time: float) -> tuple[str | None, str | None]:
        date = self.date
        if date and len(date) > DAY:
            date = (datetime.fromisoformat(date) + timedelta(seconds=time)).isoformat(timespec="milliseconds")
        if not self.timecode:
            return date, None
        frames = math.floor((time - self.first) * self.rate + 0.2)  # containers round times to a millisecond
        return date, self._written(self._count(timecode(self.timecode)) + frames)

    def seconds(self, time: float) -> float | None:
        """Into the file, if it has a date or a timecode to compare such a one with."""
        if is_date(time):
            return time - datetime.fromisoformat(self.date).timestamp() if self.date else None
        if not isinstance(time, Timecode):
            return time
        if not self.timecode:
            return None
        day = self._count(UNITS["d"])  # it may run through midnight
        frames = (self._count(time) - self._count(timecode(self.timecode)) + day // 4) % day - day // 4
        return self.first + frames / self.rate

    def within(self, period: Period) -> Period:
        start, end = map(self.seconds, period)
        if start is None or end is None:
            return Period(math.inf, -math.inf)
        if self.date and len(self.date) == DAY:  # it may have been recorded at any time of that day
            start = 0 if is_date(period.start) and start < UNITS["d"] else start
            end = math.inf if is_date(period.end) and end >= 0 else end
        return Period(start, end)

    @property
    def _counting(self) -> tuple[int, int]:
        """The numbers in a second, and how many drop-frame timecode skips in each minute but every tenth."""
        second = max(round(self.rate), 1)
        return second, second // 15 if ";" in (self.timecode or "") and second % 30 == 0 else 0

    def _count(self, code: float) -> int:
        (second, skipped), (seconds, frame) = self._counting, divmod(round(code * 1000), 1000)
        return seconds * second + frame - skipped * (seconds // 60 - seconds // 600)

    def _written(self, count: int) -> str:
        second, skipped = self._counting
        minute = 60 * second - skipped
        tens, rest = divmod(count, 10 * minute + skipped)
        seconds, frame = divmod(count + skipped * (9 * tens + max(rest - skipped, 0) // minute), second)
        return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{';' if skipped else ':'}{frame:02}"
