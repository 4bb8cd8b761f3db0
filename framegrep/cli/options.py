"""Options that several commands share, and how their values are written."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from framegrep import limits
from framegrep.errors import OptionError
from framegrep.settings import Region
from framegrep.text import decode
from framegrep.timing import moment

Db = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The database.", show_default="$FRAMEGREP_DB, or your data folder"),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]

_READING = "How to read"
Model = Annotated[
    str | None,
    typer.Option(
        metavar="M",
        help="auto, ppocr, builtin, attributes, characters or a model folder.",
        show_default="$FRAMEGREP_MODEL, or auto",
        rich_help_panel=_READING,
    ),
]
Preset = Annotated[
    str | None,
    typer.Option(metavar="P", help="fast, balanced or thorough.", show_default="balanced", rich_help_panel=_READING),
]
Regions = Annotated[
    list[str] | None,
    typer.Option(
        "--region", metavar="X,Y,W,H", help="Read only here; may repeat. 'all' lifts it.", rich_help_panel=_READING
    ),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(metavar="X,Y,W,H", help="Do not read here; may repeat. 'none' lifts it.", rich_help_panel=_READING),
]
Upgrade = Annotated[
    bool, typer.Option("--upgrade", help="Read again where there is now a better model.", rich_help_panel=_READING)
]
Workers = Annotated[
    int | None,
    typer.Option(metavar="N", help="Processes to use.", show_default="one for each core", rich_help_panel=_READING),
]

Live = Annotated[bool, typer.Option("--live", help="Play a file at its own pace, as if it were a camera.")]
MinScore = Annotated[float, typer.Option(metavar="S", help="From 0 to 1; lower finds looser matches.")]
Word = Annotated[bool, typer.Option("--word", "-w", help="Whole words only.")]
Exact = Annotated[bool, typer.Option("--exact", help="As typed: case, accents and punctuation count.")]
_TIMES = "seconds or H:MM:SS; for live sources and dated files, a date and time or an age such as 2h."
From = Annotated[str | None, typer.Option("--from", metavar="T", help=f"Not before: {_TIMES}")]
To = Annotated[str | None, typer.Option("--to", metavar="T", help=f"Not after: {_TIMES}")]


def period(start: str | None, end: str | None) -> tuple[float | None, float | None]:
    return None if start is None else moment(start), None if end is None else moment(end, last=True)


def read_text(file: str) -> str:
    with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as opened:
        if len(data := opened.read(limits.QUERY_FILE_BYTES + 1)) > limits.QUERY_FILE_BYTES:
            raise OptionError(f"{file}: it is longer than the limit of {limits.QUERY_FILE_BYTES >> 20} MiB")
    return decode(data, file)


def regions(texts: list[str] | None, lifted_by: str) -> list[Region] | None:
    if not texts:
        return None
    return [_region(text) for text in texts if text != lifted_by]


def _region(text: str) -> Region:
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise OptionError(f"bad region {text!r}: give X,Y,W,H in pixels, such as 0,600,1280,120") from None
    return x, y, width, height
