"""The recording date and the SMPTE timecode that a file states, and what they are at a time in it."""

import math
import re
from datetime import datetime, timedelta
from typing import NamedTuple

TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)([:;.,])(\d{2,3})")
DAY = len("2027-01-04")


class Marks(NamedTuple):
    date: str | None = None  # ISO, at the start of playback; without an offset, local; perhaps only a day
    timecode: str | None = None  # of the first frame
    rate: float = 25.0  # frames a second
    first: float = 0.0  # the time of the first frame

    @property
    def zero(self) -> float | None:
        """The Unix time of the start of playback."""
        return datetime.fromisoformat(self.date).timestamp() if self.date else None

    def at(self, time: float) -> tuple[str | None, str | None]:
        date = self.date
        if date and len(date) > DAY:
            date = (datetime.fromisoformat(date) + timedelta(seconds=time)).isoformat(timespec="milliseconds")
        # Containers round times to a millisecond.
        return date, self.timecode and _later(
            self.timecode, math.floor((time - self.first) * self.rate + 0.2), self.rate
        )


def _later(timecode: str, frames: int, rate: float) -> str:
    """Drop-frame timecode skips the first two numbers (four at 59.94) of each minute but every tenth."""
    parts = TIMECODE.fullmatch(timecode)
    assert parts
    hours, minutes, seconds, frame = map(int, parts.group(1, 2, 3, 5))
    second = max(round(rate), 1)
    skipped = second // 15 if parts[4] != ":" and second % 30 == 0 else 0
    minute = 60 * second - skipped
    minutes += 60 * hours
    count = (60 * minutes + seconds) * second + frame - skipped * (minutes - minutes // 10) + frames
    tens, rest = divmod(count, 10 * minute + skipped)
    count += skipped * (9 * tens + max(rest - skipped, 0) // minute)
    seconds, frame = divmod(count, second)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{';' if skipped else ':'}{frame:02}"
