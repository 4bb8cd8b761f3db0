"""Reading and writing times."""

import math
import re
import time as system
from contextlib import suppress
from datetime import datetime

from framegrep.errors import OptionError

EARLIEST_DATE = 1e9  # no file is this long, so a later time is Unix time
UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}

_CLOCK = re.compile(r"(?:(?:(\d{1,9}):(?=[0-5]?\d:))?(\d{1,9}):(?=[0-5]?\d(?!\d)))?(\d{1,12}(?:[.,]\d*)?|\.\d+)")
_LENGTH = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw]) ?")
_PLUS_AS_SPACE = re.compile(r"(:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)")  # what a URL makes of +01:00


def length(text: str) -> float:
    """The seconds in 90s, 2h, 1h30m or 7d."""
    parts = text.strip().lower()
    if not parts or _LENGTH.sub("", parts):
        raise OptionError("give a length of time such as 90s, 30m, 12h or 7d")
    return sum(float(count) * UNITS[unit] for count, unit in _LENGTH.findall(parts))


def moment(text: str) -> float:
    """Seconds or H:MM:SS into a file; or, as Unix time, an ISO date and time (local unless it says) or an age."""
    if match := _CLOCK.fullmatch(text.strip()):
        hours, minutes, rest = match.groups("0")
        return 3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", "."))
    with suppress(OptionError):
        return max(system.time() - length(text), EARLIEST_DATE)
    with suppress(ValueError, OverflowError):
        return max(datetime.fromisoformat(_PLUS_AS_SPACE.sub(r"\1+", text.strip())).timestamp(), EARLIEST_DATE)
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
