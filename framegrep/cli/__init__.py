"""The command line. Exit statuses are grep's: 0 for hits or done, 1 for no hits, 2 for trouble."""

import io
import signal
import sys
from typing import Annotated

import typer

import framegrep
from framegrep.cli import database, indexing, live, media, output, searching
from framegrep.errors import FramegrepError, cause, internal

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(searching.search)
app.command()(indexing.index)
app.command()(live.watch)
app.command()(live.serve)
app.command()(media.frame)
app.command()(media.clip)
app.command()(media.export)
app.add_typer(database.sources, name="sources")
app.command()(database.backup)
app.command()(database.check)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"framegrep {framegrep.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find words in the picture of videos, images and live streams."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # File names need not be valid UTF-8, and CSV brings its own line ends.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    output.show_log()
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # after `| head`, end quietly as grep does
    try:
        app(prog_name="framegrep")
    except FramegrepError as error:
        output.say(str(error))
    except OSError as error:
        output.say(f"{error.filename}: {cause(error)}" if error.filename else cause(error))
    except Exception as error:  # Python's own status for this would be 1, which means no hits
        output.say(internal(error))
    sys.exit(2)
