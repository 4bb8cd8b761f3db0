"""A source's text as subtitles or as a table. Text from video stays text in each format."""

import csv
import html
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from framegrep.errors import OptionError
from framegrep.sighting import Hit, Line
from framegrep.timing import EARLIEST_DATE, clock, milliseconds

STILL_IMAGE_SECONDS = 1  # a cue needs a length
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@＝＋－＠])|^(?=[\t\r])""")


def export(lines: Sequence[Line], format: str, start: float | None = None) -> Iterator[str]:
    if format not in FORMATS:
        raise OptionError(f"unknown format {format!r}: choose {', '.join(FORMATS)}")
    if format in ("srt", "vtt") and any(line.text is None for line in lines):
        raise OptionError("this source's engine reads no text, so it has no subtitles: export csv or jsonl")
    if format in ("srt", "vtt") and lines and lines[0].start >= EARLIEST_DATE:
        zero = start if start and start >= EARLIEST_DATE else lines[0].start
        lines = [line._replace(start=max(line.start - zero, 0), end=line.end - zero) for line in lines]
    return FORMATS[format](lines)


def table(rows: Iterable[Line | Hit], format: str) -> str:
    """Hits as csv or jsonl."""
    return "".join(_csv(rows, "query", "score") if format == "csv" else _jsonl(rows))


def _cues(lines: Iterable[Line], point: str, escape: Callable[[str], str]) -> Iterator[str]:
    """Lines that come and go together make one cue."""
    cues: dict[tuple[int, int], list[str]] = {}
    for line in lines:
        start, end = milliseconds(line.start), milliseconds(line.end or STILL_IMAGE_SECONDS)
        cues.setdefault((start, max(end, start + 1)), []).append(escape(" ".join((line.text or "").split())))
    for (start, end), texts in cues.items():
        yield "\n".join([f"{clock(start / 1000, 2, point)} --> {clock(end / 1000, 2, point)}", *texts, "\n"])


def _srt(lines: Sequence[Line]) -> Iterator[str]:
    # SRT has no escapes, yet players obey <i> and {\an8}. Those brackets become their full-width forms.
    harmless = str.maketrans("<>{}\\", "＜＞｛｝＼")
    for number, cue in enumerate(_cues(lines, ",", lambda text: text.translate(harmless)), 1):
        yield f"{number}\n{cue}"


def _vtt(lines: Sequence[Line]) -> Iterator[str]:
    yield "WEBVTT\n\n"
    yield from _cues(lines, ".", lambda text: html.escape(text, quote=False))


def _cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running it as a formula, also one that parts cells at semicolons."""
    return _FORMULA.sub("'", text)


def _csv(lines: Iterable[Line | Hit], *more: str) -> Iterator[str]:
    names = "source", "sighting", "start", "end", "time", "text", *more
    yield ",".join([*names, "x0,y0,x1,y1,date,timecode\r\n"])
    for line in lines:
        row, values = io.StringIO(), (getattr(line, name) for name in names)
        cells = (_cell(value) if isinstance(value, str) else value for value in values)
        csv.writer(row).writerow([*cells, *line.box, line.date, line.timecode])
        yield row.getvalue()


def _jsonl(lines: Iterable[Line | Hit]) -> Iterator[str]:
    return (json.dumps(line.as_dict()) + "\n" for line in lines)


FORMATS: dict[str, Callable[[Sequence[Line]], Iterator[str]]] = {"srt": _srt, "vtt": _vtt, "csv": _csv, "jsonl": _jsonl}
