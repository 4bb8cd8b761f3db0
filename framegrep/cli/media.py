"""`framegrep frame`, `framegrep clip` and `framegrep export`."""

import math
import sys
from pathlib import Path
from typing import Annotated

import typer

import framegrep
from framegrep.cli import options, output
from framegrep.errors import OptionError
from framegrep.timing import moment
lazy from framegrep.stream.inputs import MEDIA_SUFFIXES

_TIMES = "Seconds or H:MM:SS; for a live source, a date and time, Unix time or an age such as 10s."
Source = Annotated[str, typer.Argument(metavar="SOURCE", help="A path, or a name that `framegrep sources` lists.")]


def frame(
    source: Source,
    time: Annotated[str, typer.Argument(metavar="TIME", help=f"{_TIMES} Or 'latest'.")],
    file: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="A .jpg or .png; - for JPEG on stdout.")],
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Save the frame that is shown at a time."""
    with framegrep.open(db) as library:
        _spare_sources(library, file, source)
        found = library.frame(source, math.inf if time == "latest" else moment(time))
    if file == Path("-"):
        sys.stdout.buffer.write(found.encode())
        return
    found.save(file)
    if as_json:
        height, width = found.image.shape[:2]
        output.print_json({"file": str(file), "time": found.time, "width": width, "height": height})


def clip(
    source: Source,
    start: Annotated[str, typer.Argument(metavar="START", help=_TIMES)],
    end: Annotated[str, typer.Argument(metavar="END", help="The same.")],
    file: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="An .mp4.")],
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Save the video of a period, beginning on the exact frame."""
    if file.suffix.lower() != ".mp4":
        raise OptionError(f"{file}: a clip is an MP4, so end its name in .mp4")
    if not file.absolute().parent.is_dir():
        raise OptionError(f"{file}: there is no such folder")
    period = moment(start), moment(end)
    with framegrep.open(db) as library:
        _spare_sources(library, file, source)
        library.clip(source, *period, file)
    if as_json:
        output.print_json({"file": str(file), "start": period[0], "end": period[1]})


def export(
    source: Source,
    format: Annotated[
        str | None,
        typer.Option(metavar="F", help="srt, vtt, csv or jsonl.", show_default="as FILE's name ends, or srt"),
    ] = None,
    file: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Instead of stdout.")] = None,
    start: options.From = None,
    end: options.To = None,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Write all the text of a source as subtitles or as a table."""
    if file == Path("-"):
        file = None
    format = format or ("jsonl" if as_json else file.suffix[1:] if file and file.suffix else "srt")
    with framegrep.open(db, create=False) as library:
        text = library.export(source, format.lower(), *options.period(start, end))
        if file:
            if file.exists() and file.suffix.lower() in MEDIA_SUFFIXES:
                raise OptionError(f"{file}: that is a video or an image, and is not overwritten")
            _spare_sources(library, file, source)
            file.write_text(text, encoding="utf-8", errors="surrogateescape", newline="")
        elif sys.stdout.isatty():
            print(*map(output.printable, text.replace("\r\n", "\n").split("\n")), sep="\n", end="")
        else:
            sys.stdout.write(text)


def _spare_sources(library: framegrep.Library, file: Path, source: str) -> None:
    if file.exists() and str(file.resolve()) in {
        str(Path(source).resolve()),
        *(each.name for each in library.sources()),
    }:
        raise OptionError(f"{file}: that is a source, and is not overwritten")
