"""`framegrep serve` and `framegrep watch`."""

import os
import sys
from contextlib import aclosing, closing, suppress
from pathlib import Path
from typing import Annotated, Any
lazy import asyncio

import typer

import framegrep
from framegrep.cli import indexing, options, output
from framegrep.errors import OptionError
from framegrep.index import listings
from framegrep.index.database import Database
from framegrep.library import default_path
from framegrep.spot.engine import THRESHOLD
lazy from framegrep.server import app
lazy from framegrep.server.config import Config, parse
lazy from framegrep.service.roster import Wanted
lazy from framegrep.service.running import Options
lazy from framegrep.stream.choice import Wishes
lazy from framegrep.stream.ring import Caps


def serve(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Streams, files and folders. NAME=URL names one.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(metavar="H", help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="P", min=0, max=65535, show_default="8420")] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A proxy's name for it; may repeat.")
    ] = None,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="A TOML file. Options override it.")] = None,
    live: options.Live = False,
    loop: Annotated[bool, typer.Option("--loop", help="As --live, again and again.")] = False,
    model: options.Model = None,
    preset: options.Preset = None,
    region: options.Regions = None,
    ignore: options.Ignore = None,
    workers: options.Workers = None,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Read cameras and watch folders, and serve searches, alerts, frames and a web page."""
    if workers is not None and workers < 1:
        raise OptionError("workers must be 1 or more")
    settings = parse(options.read_text(config), Path(config)) if config else Config()
    given = {"host": host or None, "port": port, "allow_hosts": allow_host or None, "workers": workers}
    given |= {"token": os.environ.get("FRAMEGREP_TOKEN", "").strip() or None}
    settings = settings.model_copy(update={key: value for key, value in given.items() if value is not None})
    areas = options.regions(region, "all"), options.regions(ignore, "none")
    wishes = Wishes(model or settings.model, preset or settings.preset, *areas).checked()
    wanted = [Wanted(url, None, wishes.regions, wishes.ignore) for url in sources or ()]
    overrides: dict[str, Any] = {
        key: value for key in ("regions", "ignore") if (value := getattr(wishes, key)) is not None
    }
    wanted += [Wanted(**each.model_dump() | overrides) for each in settings.sources]
    caps = Caps(settings.recording.max_age, settings.recording.max_size)
    play = listings.LOOPED if loop else listings.PLAYED if live else None
    how = Options(wishes, settings.workers, caps if caps.size else None, settings.retention, play)
    path = db or (Path(settings.db) if settings.db else default_path())

    def ready(url: str) -> None:
        output.say(f"serving on {url}")
        if as_json:
            output.print_json({"url": url})
            sys.stdout.flush()

    with indexing.signals(), suppress(KeyboardInterrupt), closing(Database.open(path)) as database:
        app.serve(database, settings, how, wanted, ready)


def watch(
    url: Annotated[str, typer.Argument(metavar="URL", help="A stream, or the name of a live source in the database.")],
    queries: Annotated[list[str], typer.Argument(metavar="QUERY...", help="The words; quote those of one query.")],
    live: options.Live = False,
    min_score: options.MinScore = THRESHOLD,
    word: options.Word = False,
    exact: options.Exact = False,
    model: options.Model = None,
    preset: options.Preset = None,
    region: options.Regions = None,
    ignore: options.Ignore = None,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Print a hit each time that words appear in a live stream. Nothing is stored."""
    how: dict[str, Any] = {"live": live, "min_score": min_score, "word": word, "exact": exact}
    how |= {"model": model, "preset": preset}
    how |= {"regions": options.regions(region, "all"), "ignore": options.regions(ignore, "none")}
    if camera := _camera(db or default_path(), url):
        url, how["live"] = f"{camera.name}={camera.location}", True
        how |= {key: getattr(camera, key) for key in ("regions", "ignore") if how[key] is None}
    found = False

    async def print_hits() -> None:
        nonlocal found
        async with aclosing(framegrep.watch(url, queries, **how)) as hits:
            async for hit in hits:
                found = True
                if as_json:
                    output.print_json(hit.as_dict())
                else:
                    output.print_hits([hit], name_query=len(queries) > 1)
                sys.stdout.flush()

    try:
        with indexing.signals():
            asyncio.run(print_hits())
    except KeyboardInterrupt:
        raise typer.Exit(indexing.INTERRUPTED) from None
    except BrokenPipeError:  # as after `| head -1`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    raise typer.Exit(0 if found else 1)


def _camera(path: Path, name: str) -> listings.Listing | None:
    if not Database.exists(path):
        return None
    with closing(Database.open(path)) as database, database.read() as txn:
        listing = listings.get(txn, name)
    return listing if listing and listing.live else None
