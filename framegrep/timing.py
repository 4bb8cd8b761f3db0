"""Reading and writing times."""

import math
import re
import time as system
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

from framegrep.errors import OptionError

EARLIEST_DATE = 1e9  # no file is this long, so a later time is Unix time
UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}

_CLOCK = re.compile(r"(?:(?:(\d{1,9}):(?=[0-5]?\d:))?(\d{1,9}):(?=[0-5]?\d(?!\d)))?(\d{1,12}(?:[.,]\d*)?|\.\d+)")
TIMECODE = re.compile(r"\d\d:\d\d:\d\d[:;]\d{2,3}")
_DAY = re.compile(r"(19|20)\d\d[01]\d[0-3]\d")  # as seconds, it would be seven months
_LENGTH = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw]) ?")
_PLUS_AS_SPACE = re.compile(r"(:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)")  # what a URL makes of +01:00


class Date(float):
    """Unix time that is known to be a date, even if it is before EARLIEST_DATE, as an archive's may be."""


class Timecode(float):
    """Hours, minutes and seconds as seconds, and each frame as a thousandth. Only a file can say what time that is."""


def is_date(time: float) -> bool:
    return isinstance(time, Date) or EARLIEST_DATE <= time < math.inf


class Period(NamedTuple):
    """Each end is seconds into a file, or a date."""

    start: float = 0.0
    end: float = math.inf

    @classmethod
    def of(cls, start: float | datetime | None, end: float | datetime | None) -> Period:
        start, end = (Date(each.timestamp()) if isinstance(each, datetime) else each for each in (start, end))
        period = cls(0.0 if start is None else start, math.inf if end is None else end)
        if math.isnan(sum(period)) or (
            period.start > period.end and len({(is_date(each), isinstance(each, Timecode)) for each in period}) == 1
        ):
            raise OptionError("the period ends before it starts")
        return period

    def shows(self, start: float, end: float) -> bool:
        """Whether text is on screen in it. A still image's has no length."""
        return start <= self.end and (end > self.start or start >= self.start)


def length(text: str) -> float:
    """The seconds in 90s, 2h, 1h30m or 7d."""
    parts = text.strip().lower()
    if not parts or _LENGTH.sub("", parts):
        raise OptionError("give a length of time such as 90s, 30m, 12h or 7d")
    return sum(float(count) * UNITS[unit] for count, unit in _LENGTH.findall(parts))


def timecode(text: str) -> Timecode:
    hours, minutes, seconds, frames = map(int, re.findall(r"\d+", text))
    return Timecode(3600 * hours + 60 * minutes + seconds + frames / 1000)


def moment(text: str, *, last: bool = False) -> float:
    """Seconds, H:MM:SS or a `Timecode`; or, as a `Date`, an ISO date and time (local unless it says) or an age.

    A day without a time stands for its first moment, or for its `last`.
    """
    if match := TIMECODE.fullmatch(text.strip()):
        return timecode(match[0])
    if (match := _CLOCK.fullmatch(text.strip())) and not _DAY.fullmatch(text.strip()):
        hours, minutes, rest = match.groups("0")
        return 3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", "."))
    with suppress(OptionError):
        return Date(system.time() - length(text))
    with suppress(ValueError, OverflowError):
        day = date.fromisoformat(text.strip())
        return Date(datetime.combine(day, (datetime.max if last else datetime.min).time()).timestamp())
    with suppress(ValueError, OverflowError):
        return Date(datetime.fromisoformat(_PLUS_AS_SPACE.sub(r"\1+", text.strip())).timestamp())
    shown = "" if "/" in text or "@" in text else f" {text!r}"  # a URL in the wrong place may hold a secret
    raise OptionError(f"bad time{shown}: give seconds, H:MM:SS, a date such as 2027-01-04T18:30, or an age such as 2h")


def milliseconds(time: float) -> int:
    """Rounded down: a cue that began a moment after its frame does would miss that frame."""
    return math.floor(round(time * 1000, 3))


def clock(time: float, hour_digits: int = 1, point: str = ".") -> str:
    seconds, fraction = divmod(milliseconds(time), 1000)
    return f"{seconds // 3600:0{hour_digits}}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{fraction:03}"


def written(time: float) -> str:
    """As `moment` reads it."""
    if time < EARLIEST_DATE:
        return clock(time)
    return datetime.fromtimestamp(min(time, 1e11)).astimezone().isoformat(timespec="milliseconds")
