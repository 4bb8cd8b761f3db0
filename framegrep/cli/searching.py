"""`framegrep search`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import framegrep
from framegrep.cli import indexing, options, output
from framegrep.errors import OptionError
from framegrep.spot.engine import THRESHOLD


def search(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="QUERY [PATH]...", help="The words. Paths are indexed first, and only they are searched."
        ),
    ] = None,
    file: Annotated[
        str | None, typer.Option("-f", "--file", metavar="FILE", help="Take one query a line from FILE, or from -.")
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(metavar="IMAGE", exists=True, dir_okay=False, help="Look for the word in this cropped picture."),
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="At most N hits for each query.")] = None,
    min_score: options.MinScore = THRESHOLD,
    word: options.Word = False,
    exact: options.Exact = False,
    regex: Annotated[bool, typer.Option("--regex", help="The query is a regular expression.")] = False,
    source: Annotated[
        list[str] | None, typer.Option(metavar="S", help="Only in this source or folder; may repeat.")
    ] = None,
    start: options.From = None,
    end: options.To = None,
    sort: Annotated[str, typer.Option(metavar="ORDER", help="score, time or newest.")] = "score",
    rank: Annotated[
        str | None, typer.Option(metavar="R", help="With characters: presence, rso or rsp.", show_default="rsp")
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", help="With attributes or characters: a loose search reads each n-gram's top N."),
    ] = None,
    model: options.Model = None,
    preset: options.Preset = None,
    region: options.Regions = None,
    ignore: options.Ignore = None,
    upgrade: options.Upgrade = False,
    workers: options.Workers = None,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Find words, and print when and where each appears."""
    arguments = arguments or []
    typed = file is None and like is None
    if typed and not arguments:
        raise OptionError("give a query, as in: framegrep search 'gate 12' video.mp4")
    if file is not None and like is not None:
        raise OptionError("give either -f or --like")
    queries: Sequence[str | None] = arguments[:1] if typed else [None] if file is None else _read_queries(file)
    paths = arguments[1:] if typed else arguments
    if not paths and (region or ignore or preset or upgrade):
        raise OptionError("--preset, --region, --ignore and --upgrade say how to read paths, and none was given")
    period = dict(zip(("start", "end"), options.period(start, end), strict=True))
    how: dict[str, Any] = {"limit": limit, "min_score": min_score, "word": word, "exact": exact, "regex": regex}
    how |= {"sort": sort, "rank": rank, "depth": depth, **period}
    found = trouble = False
    output.say_each_once()
    with framegrep.open(db, create=bool(paths)) as library:
        if model:
            library.require(model)
        if paths:
            # Refuse a bad query or option before the long work.
            library.add([], model=model)
            library.search(queries[0] if typed else "any", source=[], **how)
            report, _ = indexing.add(library, paths, model, preset, region, ignore, upgrade, workers)
            trouble, names = bool(report.failed), {*report.indexed, *report.unchanged}
            if typed and any(Path(name).name.isalnum() and not Path(name).exists() for name, _ in report.failed):
                output.say("a query of several words needs quotes around it")
            source = sorted(names & {each.name for each in library.sources(source)} if source else names)
        for query in queries:
            try:
                hits = library.search(query, like=like, source=source, **how)
            except framegrep.QueryError as error:  # one bad line does not cost the others
                output.say(str(error))
                trouble = True
                continue
            found |= bool(hits)
            if as_json:
                for hit in hits:
                    output.print_json(hit.as_dict())
            else:
                output.print_hits(hits, name_query=file is not None)
    if not (found or trouble) and sys.stdout.isatty():
        output.say("no hits" if exact or regex or min_score < THRESHOLD else "no hits; --min-score 0.6 finds near ones")
    raise typer.Exit(2 if trouble else 0 if found else 1)


def _read_queries(file: str) -> list[str]:
    text = options.read_text(file)
    if not (queries := list(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))):
        raise OptionError(f"{file}: no queries in it")
    return queries
