"""`framegrep index`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

import framegrep
from framegrep.cli import options, output
lazy from framegrep.cli.progress import ProgressDisplay
lazy from framegrep.stream.report import Report

INTERRUPTED = 130


def index(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Videos, images, folders or HTTP(S) URLs.")],
    model: options.Model = None,
    preset: options.Preset = None,
    region: options.Regions = None,
    ignore: options.Ignore = None,
    upgrade: options.Upgrade = False,
    workers: options.Workers = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers see the same paths.")
    ] = None,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Read the text in videos and images, so that they can be searched. What has not changed is skipped."""
    with framegrep.open(db) as library:
        report, elapsed = add(library, paths, model, preset, region, ignore, upgrade, workers, cluster)
    if as_json:
        for status, names in (("indexed", report.indexed), ("unchanged", report.unchanged)):
            for name in names:
                output.print_json({"source": name, "status": status})
        for name, cause in report.failed:
            output.print_json({"source": name, "status": "failed", "error": cause})
    elif report.indexed or report.unchanged:
        counts = {"indexed": len(report.indexed), "unchanged": len(report.unchanged), "failed": len(report.failed)}
        summary = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
        output.say(f"{summary}; {report.seconds:.0f} s of video in {elapsed:.1f} s" if report.seconds else summary)
    raise typer.Exit(2 if report.failed else 0)


def add(
    library: framegrep.Library,
    paths: list[str],
    model: str | None,
    preset: str | None,
    region: list[str] | None,
    ignore: list[str] | None,
    upgrade: bool,
    workers: int | None,
    cluster: str | None = None,
) -> tuple[Report, float]:
    """Index with progress shown. Returns the report and the seconds it took."""
    try:
        with signals(), ProgressDisplay() as display:
            report = library.add(
                paths,
                model=model,
                preset=preset,
                regions=options.regions(region, "all"),
                ignore=options.regions(ignore, "none"),
                upgrade=upgrade,
                workers=workers,
                cluster=cluster,
                progress=display,
            )
    except KeyboardInterrupt:
        output.say("stopped; what was read is kept, and the same command goes on from there")
        raise typer.Exit(INTERRUPTED) from None
    return report, display.elapsed


@contextmanager
def signals() -> Iterator[None]:
    """SIGTERM cleans up as Ctrl-C does, and a pipe to a dead worker must not end this process."""
    wanted = {"SIGTERM": signal.default_int_handler, "SIGPIPE": signal.SIG_IGN}
    numbers = {getattr(signal, name): handler for name, handler in wanted.items() if hasattr(signal, name)}
    before = {number: signal.signal(number, handler) for number, handler in numbers.items()}  # type: ignore[arg-type]
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
