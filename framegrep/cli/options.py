"""Options that several commands share, and how their values are written."""

import re
from pathlib import Path
from typing import Annotated

import typer

from framegrep.errors import OptionError
from framegrep.settings import Region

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
        help="auto, ppocr, builtin or a model folder.",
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

_TIME = re.compile(r"(?:(?:(\d{1,9}):(?=[0-5]?\d:))?(\d{1,9}):(?=[0-5]?\d(?!\d)))?(\d+(?:[.,]\d*)?|\.\d+)")


def seconds(text: str) -> float:
    """Seconds, M:SS or H:MM:SS, with a fraction after a point or, as in SRT, a comma."""
    if not (match := _TIME.fullmatch(text.strip())):
        raise OptionError(f"bad time {text!r}: give seconds or H:MM:SS, such as 83.5 or 0:01:23.5")
    hours, minutes, rest = match.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", "."))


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
