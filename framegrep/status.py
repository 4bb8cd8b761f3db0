"""What there is to say about sources: their state, and why a search of them may have missed words."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from framegrep.index import catalog, gaps, listings
from framegrep.index.database import Transaction
from framegrep.index.records import Run, Source
from framegrep.selection import Selection
from framegrep.settings import Region
from framegrep.sighting import Unread
from framegrep.spot import models
from framegrep.spot.scripts import scripts_of_text
from framegrep.timing import Period, Timecode, is_date, written
lazy from framegrep.stream.identity import is_same

OFFLINE_SECONDS = 15.0  # HLS comes in segments


class SourceInfo(NamedTuple):
    name: str
    # A file is indexed; partial; updating, while its old sightings are still searched; changed; or missing.
    # A live source is live, offline, paused or stopped.
    state: str
    progress: float  # of its latest reading, from 0 to 1
    duration: float
    sightings: int
    model: str
    preset: str
    regions: tuple[Region, ...]
    ignore: tuple[Region, ...]
    damage: str | None
    began: float | None = None  # of a live source, the Unix times that its history runs between
    read_until: float | None = None


def info(txn: Transaction, selection: Selection, source: Source) -> SourceInfo:
    run, latest = selection.run(source.visible), selection.run(source.pending or source.current)
    state = _live_state(txn, run) if run.live else _file_state(source, run, latest)
    progress, count = round(latest.spans_done / latest.spans, 3), run.sightings - run.expired
    duration, period = (max(run.duration - run.began, 0), (run.began, run.duration)) if run.live else (run.duration, ())
    model, options = run.settings.model.name, run.settings[1:]
    return SourceInfo(source.name, state, progress, duration, count, model, *options, run.damage, *period)


def _live_state(txn: Transaction, run: Run) -> str:
    if (listing := listings.get(txn, run.source)) and not listing.active:
        return "stopped" if listing.removed else "paused"
    return "live" if time.time() - run.duration < OFFLINE_SECONDS and run.duration > run.began else "offline"


def _file_state(source: Source, run: Run, latest: Run) -> str:
    if run.location == source.name:
        try:
            if not is_same(latest, source.name, Path(source.name).stat()):
                return "changed"
        except OSError:
            return "missing"
    return "indexed" if not source.pending else "updating" if source.current else "partial"


def unread(txn: Transaction, names: Iterable[str], start: float, end: float) -> list[Unread]:
    runs = filter(None, (catalog.live_run(txn, name) for name in names))
    return [gap for number, run in runs for gap in gaps.unread(txn, number, run, start, end, time.time())]


def unread_notices(periods: list[Unread]) -> Iterator[str]:
    """One line for each source."""
    for name in dict.fromkeys(gap.source for gap in periods):
        *others, (_, start, end, cause) = sorted((gap for gap in periods if gap.source == name), key=_weight)
        period = f"from {written(start)} to {written(end)} ({cause})"
        period = {gaps.NOT_READ_YET: f"since {written(start)}", gaps.NOT_KEPT: f"before {written(end)}"}.get(
            cause, period
        )
        more = f", nor in {len(others)} other period(s)" if others else ""
        yield f"{name}: not read {period}{more}; words shown then are not found"


def _weight(gap: Unread) -> tuple[bool, bool, float]:
    return gap.cause == gaps.NOT_READ_YET, gap.cause != gaps.NOT_KEPT, gap.end - gap.start


def script_notices(txn: Transaction, selection: Selection, query: str, chosen: list[Source] | None) -> Iterator[str]:
    scripts = scripts_of_text(query)
    if all(scripts <= set(known) for known in txn.setting("scripts") or ()):
        return
    used = (selection.run(each.visible) for each in (selection.every() if chosen is None else chosen))
    unable = [run.settings.model for run in used if not scripts <= set(run.settings.model.scripts)]
    for model in dict.fromkeys(unable):
        missing = " or ".join(sorted(name if name == "CJK" else name.title() for name in scripts - set(model.scripts)))
        other = models.able_to_read(scripts)
        remedy = f"use --model {other}" if other else "use a model folder that can"
        remedy += ", with a --db of its own" * (model.kind != models.LINES)
        yield f"{query!r}: {model.name} cannot read {missing} ({unable.count(model)} source(s)); {remedy}"


def undated_notices(runs: Iterable[Run], period: Period) -> Iterator[str]:
    marked = [each for each in period if is_date(each) or isinstance(each, Timecode)]
    if marked and (count := sum(not run.live and run.marks.seconds(marked[0]) is None for run in runs)):
        what = "recording date" if is_date(marked[0]) else "timecode"
        yield f"{count} file(s) state no {what}, so this period leaves them out"
