"""Finding a file's recording date and timecode among its tags."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from framegrep.marks import DAY
from framegrep.timing import TIMECODE

# The likeliest to be when it was recorded come first. An editor keeps Apple's, and writes creation_time anew.
DATE_TAGS = (
    *("exififd/datetimeoriginal", "com.apple.quicktime.creationdate", "date_recorded"),
    *("creation_time", "modification_date", "date"),
)
EXIF_OFFSETS = "exififd/offsettimeoriginal", "exififd/0x9011"
UNSET = "1904-01-01", "1970-01-01"  # where a clock that was never set stands
_DATE = re.compile(r"(\d{4})[-:/]?(\d\d)[-:/]?(\d\d)(.*)")
_OFFSET = re.compile(r"[-+]\d\d:\d\d")


def stated(tags: Sequence[Mapping[str, str]]) -> tuple[str | None, str | None]:
    """From the tags of a container, its streams and its first frame, in that order of trust."""
    merged = {name.lower(): value.strip() for each in reversed(tags) for name, value in each.items()}
    offset = next((merged[name] for name in EXIF_OFFSETS if _OFFSET.fullmatch(merged.get(name, ""))), "")
    dates = (_date(merged[name] + offset * name.startswith("exif")) for name in DATE_TAGS if name in merged)
    timecode = re.sub("[.,]", ";", merged.get("timecode", ""))
    return next(filter(None, dates), None), timecode if TIMECODE.fullmatch(timecode) else None


def _date(text: str) -> str | None:
    with suppress(ValueError):
        text = datetime.strptime(text, "%a %b %d %H:%M:%S %Y").isoformat()  # as cameras write it into AVI
    if (parts := _DATE.fullmatch(text.replace(" UTC", "Z"))) and not text.startswith(UNSET):
        with suppress(ValueError, OverflowError):
            date = datetime.fromisoformat("{}-{}-{}{}".format(*parts.groups()))
            if 1880 < date.year < 3000:
                return date.isoformat()[: None if parts[4] else DAY]
    return None
