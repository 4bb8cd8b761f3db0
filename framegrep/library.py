"""The Python interface. The command line is a thin layer over it."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from framegrep import limits
from framegrep.errors import DatabaseError, OptionError, QueryError, SourceError
from framegrep.index import catalog, records, search, sightings
from framegrep.index.database import Database, Transaction
from framegrep.index.records import Run, Source
from framegrep.settings import Region, checked_preset, checked_region
from framegrep.sighting import Hit, Line
from framegrep.spot import models
from framegrep.spot.engine import THRESHOLD, Question
from framegrep.spot.scripts import scripts_of_text

# `stream` is imported only where it is used, so that a search starts quickly.
if TYPE_CHECKING:
    from framegrep.stream.frames import Frame
    from framegrep.stream.report import Progress, Report

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

log = logging.getLogger(__name__)


class SourceInfo(NamedTuple):
    name: str
    state: str  # indexed; partial; updating, while its old sightings are still searched; changed; or missing
    progress: float  # of its latest reading, from 0 to 1
    duration: float
    sightings: int
    model: str
    preset: str
    regions: tuple[Region, ...]
    ignore: tuple[Region, ...]
    damage: str | None


def default_path() -> Path:
    if given := os.environ.get("FRAMEGREP_DB"):
        return Path(given)
    import platformdirs

    return platformdirs.user_data_path("framegrep")


def open(db: str | os.PathLike[str] | None = None, *, create: bool = True) -> Library:
    """Open the database in a folder: by default $FRAMEGREP_DB, or else one in the user's data folder."""
    path = Path(db) if db else default_path()
    if not create and not Database.exists(path):
        raise DatabaseError(f"nothing has been indexed in {path}: run `framegrep index PATH` first")
    return Library(Database.open(path))


class Library:
    """A database of sightings. It may be used from several threads, and by several processes at once."""

    def __init__(self, database: Database) -> None:
        self._opened: Database | None = database

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._opened:
            self._opened.close()
        self._opened = None

    @property
    def _database(self) -> Database:
        if not self._opened:
            raise DatabaseError("the library is closed")
        return self._opened

    def add(
        self,
        paths: Paths,
        *,
        model: str | os.PathLike[str] | None = None,
        preset: str | None = None,
        regions: Sequence[Region] | None = None,
        ignore: Sequence[Region] | None = None,
        upgrade: bool = False,
        workers: int | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> Report:
        """Index what is new or changed among files, folders and URLs.

        A source keeps the options that it was read with, unless they are given. One that cannot be read is logged and
        listed in the report, and does not stop the others.
        """
        from framegrep.stream import inputs, pool
        from framegrep.stream.choice import Wishes
        from framegrep.stream.ingester import Ingester

        if workers is not None and workers < 1:
            raise OptionError("workers must be 1 or more")
        wishes = Wishes(
            os.fspath(model) if model else os.environ.get("FRAMEGREP_MODEL") or None,
            None if preset is None else checked_preset(preset),
            None if regions is None else [checked_region(region) for region in regions],
            None if ignore is None else [checked_region(region) for region in ignore],
            upgrade,
        )
        with self._database.read() as txn:
            digest, given = catalog.keyed_digest(txn), [_spelled_out(txn, path) for path in _strings(paths)]
        ingester = Ingester(self._database, wishes, workers or pool.cores(), progress)
        return ingester.ingest(inputs.expand(given, digest))

    def search(
        self,
        query: str,
        *,
        limit: int | None = None,
        min_score: float = THRESHOLD,
        word: bool = False,
        exact: bool = False,
        regex: bool = False,
        source: Paths | None = None,
        start: float | None = None,
        end: float | None = None,
        sort: str = "score",
    ) -> list[Hit]:
        """Each appearance of the query, in all sources or in some, that is on screen between `start` and `end`."""
        question = checked_question(Question(query, min_score, word, exact, regex))
        scope = search.Scope(None, start or 0.0, math.inf if end is None else end, sort, limit)
        if sort not in search.ORDERS:
            raise OptionError(f"unknown order {sort!r}: choose {', '.join(search.ORDERS)}")
        if limit is not None and limit < 1:
            raise OptionError("the limit must be 1 or more")
        if not scope.start <= scope.end:
            raise OptionError("the period ends before it starts")
        with self._database.read() as txn:
            chosen = None if source is None else _chosen(txn, source)
            _warn_if_unreadable(txn, query, chosen)
            runs = None if chosen is None else {each.visible for each in chosen if each.visible}
            return search.search(txn, question, scope._replace(runs=runs))

    def sightings(self, source: str | os.PathLike[str]) -> list[Line]:
        """All the text of a source, by time and then from top to bottom."""
        with self._database.read() as txn:
            found, matcher = _source(txn, os.fspath(source)), catalog.matcher(txn)
            lines = [
                Line(
                    found.name,
                    records.sighting_id(key),
                    *each[:3],
                    matcher.text(each.evidence.content),
                    *search.rounded(each.quad),
                )
                for key, each in sightings.of_run(txn, found.visible or 0)
            ]
        return sorted(lines, key=lambda line: (line.start, line.box.y0, line.box.x0))

    def export(self, source: str | os.PathLike[str], format: str = "srt") -> str:
        """All the text of a source as srt, vtt, csv or jsonl."""
        from framegrep.export import export

        return "".join(export(self.sightings(source), format))

    def frame(self, source: str | os.PathLike[str], time: float) -> Frame:
        """The frame that is shown at that time. A file need not have been indexed."""
        from framegrep.stream.frames import frame_at
        from framegrep.stream.plan import Plan

        if not 0 <= time < math.inf:
            raise OptionError("the time must be 0 or more")
        name = location = os.fspath(source)
        stamp, plan = "", None
        with self._database.read() as txn:
            if not Path(name).is_file() or catalog.source(txn, _name(txn, name)):
                found = _source(txn, name)
                name, location, stamp = _run(txn, found.visible)[:3]
                plan = Plan.unpack(catalog.plan(txn, found.visible or 0))
        try:
            return frame_at(os.path.abspath(location) if plan is None else location, time, stamp, plan)
        except SourceError as error:
            raise SourceError(f"{name}: {error}") from None

    def sources(self, source: Paths | None = None) -> list[SourceInfo]:
        """All of them, or those with these names or in these folders."""
        with self._database.read() as txn:
            return sorted(
                _info(txn, each) for each in (catalog.sources(txn) if source is None else _chosen(txn, source))
            )

    def remove(self, source: Paths) -> list[str]:
        """Forget sources, or all those in a folder. The files are left alone. Returns their names."""
        with self._database.read() as txn:
            names = [each.name for each in _chosen(txn, source)]
        for name in names:
            self._database.write(partial(catalog.remove, name=name))
        sightings.sweep(self._database)
        return names

    def check(self) -> list[str]:
        """What is wrong with the database: nothing, if the list is empty."""
        from framegrep.index.check import problems

        with self._database.read() as txn:
            return problems(txn)


def checked_question(question: Question) -> Question:
    if not question.text.strip():
        raise QueryError("the query is empty")
    if len(question.text) > limits.QUERY_CHARACTERS:
        raise QueryError(f"the query is longer than the limit of {limits.QUERY_CHARACTERS} characters")
    if not 0 <= question.min_score <= 1:
        raise OptionError("the least score must be from 0 to 1")
    return question


def _strings(paths: Paths) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def _spelled_out(txn: Transaction, given: str) -> str:
    """The name of a source that is on a server stands for its URL."""
    source = None if os.path.lexists(given) else catalog.source(txn, given)
    location = _run(txn, source.pending or source.current).location if source else given
    return given if location == given else f"{given}={location}"


def _name(txn: Transaction, given: str) -> str:
    from framegrep.stream.inputs import name_of

    return name_of(given, catalog.keyed_digest(txn))


def _sources(txn: Transaction, given: str) -> list[Source]:
    """By name, path or URL; else those in that folder; else those with that file name."""
    if found := catalog.source(txn, given):
        return [found]
    if not given:
        raise SourceError("the source's name is empty")
    name = _name(txn, given)
    if found := catalog.source(txn, name):
        return [found]
    everything = sorted(catalog.sources(txn))
    inside = [each for each in everything if each.name.startswith(name.rstrip(os.sep) + os.sep)]
    # A file that is here under that name is not the one that was indexed elsewhere.
    alike = [] if Path(name).is_file() else [each for each in everything if Path(each.name).name == given]
    if not inside and len(alike) > 1:
        raise SourceError(f"{given}: {len(alike)} sources have that file name; give its path")
    if not (inside or alike):
        raise SourceError(f"{name}: not in the index; `framegrep sources` lists what is")
    return inside or alike


def _chosen(txn: Transaction, given: Paths) -> list[Source]:
    return list(dict.fromkeys(each for name in _strings(given) for each in _sources(txn, name)))


def _source(txn: Transaction, given: str) -> Source:
    first, *others = _sources(txn, given)
    if others:
        raise SourceError(f"{given}: a folder with {len(others) + 1} sources; name one")
    return first


def _run(txn: Transaction, number: int | None) -> Run:
    if run := catalog.run(txn, number):
        return run
    raise DatabaseError("the database is damaged: run `framegrep check`")


def _info(txn: Transaction, source: Source) -> SourceInfo:
    run, latest = _run(txn, source.visible), _run(txn, source.pending or source.current)
    state = "indexed" if not source.pending else "updating" if source.current else "partial"
    if run.location == source.name:
        from framegrep.stream.inputs import stamp_of

        try:
            state = state if stamp_of(Path(source.name).stat()) == latest.stamp else "changed"
        except OSError:
            state = "missing"
    model, options = run.settings.model, run.settings[1:]
    progress = round(latest.spans_done / latest.spans, 3)
    return SourceInfo(source.name, state, progress, run.duration, run.sightings, model.name, *options, run.damage)


def _warn_if_unreadable(txn: Transaction, query: str, chosen: Iterable[Source] | None) -> None:
    """No hits must not be taken to mean that the words are not there."""
    scripts = scripts_of_text(query)
    if all(scripts <= set(known) for known in txn.setting("scripts") or ()):
        return
    used: Iterator[Run] = (_run(txn, each.visible) for each in (catalog.sources(txn) if chosen is None else chosen))
    unable = [run.settings.model for run in used if not scripts <= set(run.settings.model.scripts)]
    for model in dict.fromkeys(unable):
        missing = " or ".join(sorted(name if name == "CJK" else name.title() for name in scripts - set(model.scripts)))
        other = models.able_to_read(scripts)
        remedy = f"index with --model {other}" if other else "index with a model folder that can"
        log.warning("%r: %s cannot read %s (%d source(s)); %s", query, model.name, missing, unable.count(model), remedy)
