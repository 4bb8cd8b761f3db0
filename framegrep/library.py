"""The Python interface. The command line and the server are thin layers over it."""

import logging
import math
import os
import time as system
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

lazy import platformdirs

from framegrep import limits, status
from framegrep.errors import DatabaseError, NotFoundError, NoVideoError, OptionError, SourceError
from framegrep.index import catalog, finds, listings, records, search, sightings
from framegrep.index.database import Database, Transaction
from framegrep.index.scope import ORDERS, Scope
from framegrep.marks import Marks
from framegrep.selection import Paths, Selection, Shown, strings
from framegrep.settings import Region
from framegrep.sighting import Hit, Line, Unread
from framegrep.spot import models
from framegrep.spot.engine import THRESHOLD, Question
from framegrep.status import SourceInfo
from framegrep.timing import Period
lazy from framegrep.export import export
lazy from framegrep.index import check, live
lazy from framegrep.index.removal import remove
lazy from framegrep.stream import inputs, jobs, pool, ring, thumbnail
lazy from framegrep.stream.choice import Chooser, Wishes
lazy from framegrep.stream.clips import write_clip
lazy from framegrep.stream.cluster import Cluster
lazy from framegrep.stream.frames import File, Footage, Frame, frame_at
lazy from framegrep.stream.ingester import Ingester
lazy from framegrep.stream.plan import Plan
lazy from framegrep.stream.report import Progress, Report
lazy from framegrep.stream.thumbnail import Thumbnail

When = float | datetime | None  # seconds into a file; or a date, which may be given as Unix time

log = logging.getLogger(__name__)


class Answer(NamedTuple):
    """Hits, and the reasons why there may have been more."""

    hits: list[Hit]
    unread: list[Unread]
    notices: list[str]


def default_path() -> Path:
    if given := os.environ.get("FRAMEGREP_DB"):
        return Path(given)
    return platformdirs.user_data_path("framegrep")


def open(db: str | os.PathLike[str] | None = None, *, create: bool = True) -> Library:
    """Open the database in a folder: by default $FRAMEGREP_DB, or else one in the user's data folder."""
    path = Path(db) if db else default_path()
    if not create and not Database.exists(path):
        raise DatabaseError(f"nothing has been indexed in {path}: run `framegrep index PATH` first")
    return Library(Database.open(path))


class Library:
    """A database of sightings. It may be used from several threads, and by several processes at once."""

    def __init__(self, database: Database, shown: Shown | None = None) -> None:
        """With `shown`, nothing can be had through it but those sources."""
        self._opened: Database | None = database
        self._shown, self._confined = shown or Shown(), shown is not None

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

    @contextmanager
    def _read(self) -> Iterator[tuple[Transaction, Selection]]:
        with self._database.read() as txn:
            yield txn, Selection(txn, self._shown)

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
        cluster: str | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> Report:
        """Index what is new or changed among files, folders and URLs.

        A source keeps the options that it was read with, unless they are given. One that cannot be read is logged and
        listed in the report, and does not stop the others. `cluster` is the address of a Dask scheduler.
        """
        if workers is not None and workers < 1:
            raise OptionError("workers must be 1 or more")
        wishes = Wishes(os.fspath(model) if model else None, preset, regions, ignore, upgrade).checked()
        with self._read() as (txn, selection):
            digest, given = catalog.keyed_digest(txn), [selection.spelled_out(path) for path in strings(paths)]
        chooser = Chooser(wishes, self._database)
        with ExitStack() as stack:
            readers = pool.Pool(workers or pool.cores())
            if cluster:
                readers = Cluster(cluster)
                stack.callback(readers.disconnect)
            return Ingester(self._database, chooser, readers, progress).ingest(inputs.expand(given, digest))

    def require(self, model: str) -> None:
        """Raises unless the database holds the kind of evidence that this model makes."""
        with self._database.read() as txn:
            catalog.require_kind(txn, model)

    def search(
        self,
        query: str | None = None,
        *,
        like: str | os.PathLike[str] | None = None,
        limit: int | None = None,
        min_score: float = THRESHOLD,
        word: bool = False,
        exact: bool = False,
        regex: bool = False,
        source: Paths | None = None,
        start: When = None,
        end: When = None,
        sort: str = "score",
        rank: str | None = None,
        depth: int | None = None,
    ) -> list[Hit]:
        """Each appearance of the query, in all sources or in some, that is on screen between `start` and `end`.

        In place of a query, `like` names a picture that is cropped to a word.
        """
        if (query is None) == (like is None):
            raise OptionError("give either a query or a picture to look for")
        question = Question(query or "", min_score, word, exact, regex, rank, depth)
        question = question if like is None else self._shown_in(os.fspath(like), question)
        answer = self.answer(question, source, start, end, sort, limit)
        for notice in (*answer.notices, *status.unread_notices(answer.unread)):
            log.warning("%s", notice)
        return answer.hits

    def _shown_in(self, path: str, question: Question) -> Question:
        if question.regex:
            raise OptionError("a picture is no regular expression: leave out --regex")
        with self._read() as (txn, selection):
            matcher, used = catalog.matcher(txn), (selection.run(each.visible) for each in selection.every())
            counts = Counter(run.settings.model.name for run in used)
            name = max(counts, key=counts.__getitem__, default=models.default_for(txn.setting("kind")))
        workers, job = pool.Pool(1), jobs.Example(os.path.abspath(os.path.expanduser(path)), models.resolve(name))
        try:
            contents = workers.complete(workers.ask(job))
        except SourceError as error:
            raise SourceError(f"{path}: {error}") from None
        if texts := [text for content in contents if (text := matcher.text(content))]:
            return question._replace(text=" ".join(texts))
        return question._replace(text=path, example=contents)

    def answer(
        self,
        question: Question,
        source: Paths | None,
        start: When,
        end: When,
        sort: str,
        limit: int | None,
    ) -> Answer:
        """A search that returns its notices, and logs none."""
        scope = Scope(None, Period.of(start, end), sort, limit, self._shown)
        if sort not in ORDERS:
            raise OptionError(f"unknown order {sort!r}: choose {', '.join(ORDERS)}")
        if limit is not None and limit < 1:
            raise OptionError("the limit must be 1 or more")
        with self._read() as (txn, selection):
            chosen = None if source is None else selection.some(source)
            runs = None if chosen is None else {each.visible for each in chosen if each.visible}
            hits = search.search(txn, question.checked(), scope._replace(runs=runs))
            notices = list(status.script_notices(txn, selection, "" if question.example else question.text, chosen))
            if chosen or not hits:  # else not worth a look at every source
                searched = selection.every() if chosen is None else chosen
                notices += status.undated_notices((selection.run(each.visible) for each in searched), scope.period)
            return Answer(hits, self._unread(txn, chosen, *scope.period), notices)

    def unread(self, source: Paths | None = None, start: When = None, end: When = None) -> list[Unread]:
        """The periods between `start` and `end` in which live sources were not read."""
        with self._read() as (txn, selection):
            return self._unread(txn, None if source is None else selection.some(source), *Period.of(start, end))

    def _unread(self, txn: Transaction, chosen: list[records.Source] | None, start: float, end: float) -> list[Unread]:
        names = [each.name for each in (listings.every(txn) if chosen is None else chosen)]
        return status.unread(txn, filter(self._shown, names), start, end)

    def sightings(self, source: str | os.PathLike[str], start: When = None, end: When = None) -> list[Line]:
        """All the text of a source, or that of a period, by time and then from top to bottom."""
        period = Period.of(start, end)
        with self._read() as (txn, selection):
            number, matcher = selection.one(source).visible or 0, catalog.matcher(txn)
            run = selection.run(number)
            for notice in status.undated_notices([run], period):
                log.warning("%s", notice)
            period = run.during(period)
            stored = live.during(txn, number, *period) if run.live else sightings.of_run(txn, number)
            lines = [finds.line(matcher, run, key, each) for key, each in stored if period.shows(each.start, each.end)]
        return sorted(lines, key=lambda line: (line.start, line.box.y0, line.box.x0))

    def export(self, source: str | os.PathLike[str], format: str = "srt", start: When = None, end: When = None) -> str:
        """The same as srt, vtt, csv or jsonl. A live source's subtitles count from `start`, as its clips do."""
        return "".join(export(self.sightings(source, start, end), format, Period.of(start, end).start))

    def frame(self, source: str | os.PathLike[str], time: float) -> Frame:
        """The frame that is shown at that time, or the latest for infinity. A file need not have been indexed."""
        with self.footage(source) as footage:
            if not (time := _into(footage, time)) >= 0:
                raise OptionError("the time must be 0 or more")
            return frame_at(footage, time)

    def clip(self, source: str | os.PathLike[str], start: float, end: float, path: str | os.PathLike[str]) -> None:
        """Write an MP4 of the frames from the one that is shown at `start` up to `end`."""
        if end - start > limits.CLIP_SECONDS:
            raise OptionError(f"a clip's end must be within {limits.CLIP_SECONDS} s of its start")
        with self.footage(source) as footage:
            start, end = _into(footage, start), _into(footage, end)
            if not 0 <= start < end <= start + limits.CLIP_SECONDS + 1:
                raise OptionError("a clip's end must be after its start")
            write_clip(footage, start, end, Path(path))

    def thumbnail(self, sighting: str) -> Thumbnail:
        """A small picture of a hit's line, by the hit's `sighting`. That of a live source outlasts its video."""
        with self._read() as (txn, _):
            key = records.key_of_id(sighting)
            run = key and catalog.run(txn, records.run_of(key))
            if not (key and run and self._shown(run.source) and (seen := sightings.get(txn, key))):
                raise NotFoundError("there is no such sighting")
            stored = txn.thumbnails.get(key)
        picture = stored or thumbnail.make(self.frame(run.source, seen.time).image, seen.quad, thumbnail.FRESH)
        return thumbnail.Thumbnail.unpack(picture)

    @contextmanager
    def footage(self, source: str | os.PathLike[str]) -> Iterator[Footage]:
        """Where a source's video is. Errors in reading it get the source's name."""
        name = os.fspath(source)
        footage: Footage = File(os.path.abspath(name))
        with self._read() as (txn, selection):
            known = catalog.source(txn, name) or catalog.source(txn, selection.name(name))
            if self._confined or known or not Path(name).is_file():
                number = selection.one(name).visible or 0
                name, run = selection.run(number).source, selection.run(number)
                plan = None if run.live else Plan.unpack(catalog.plan(txn, number))
                footage = File(run.location, run, plan) if plan else ring.folder(self._database.path, number)
        try:
            yield footage
        except SourceError as error:
            raise type(error)(f"{name}: {error}") from None

    def sources(self, source: Paths | None = None) -> list[SourceInfo]:
        """All of them, or those with these names or in these folders."""
        with self._read() as (txn, selection):
            chosen = selection.every() if source is None else selection.some(source)
            return sorted(status.info(txn, selection, each) for each in chosen)

    def remove(self, source: Paths, *, purge: bool = False) -> list[str]:
        """Forget files, or all those in a folder, and stop live sources. Returns their names.

        `purge` also deletes the history and the recording of a live source. Files are left alone.
        """
        names: list[str] = []
        with self._read() as (txn, selection):
            listed = [each.name for each in listings.every(txn) if self._shown(each.name) and not each.removed]
            for given in strings(source):
                # A service may have been told of it, and have read nothing yet.
                folder = given if not given or listings.get(txn, given) else selection.name(given)
                names += (waiting := [name for name in listed if given and listings.inside(name, folder)])
                try:
                    names += (each.name for each in selection.some(given))
                except NotFoundError:
                    if not waiting:
                        raise
        names = list(dict.fromkeys(names))
        for run in remove(self._database, names, purge, system.time()):
            ring.erase(self._database.path, run)
        return names

    def check(self, *, repair: bool = False) -> list[str]:
        """What is wrong with the database: nothing, if the list is empty. `repair` first rebuilds the postings."""
        # In a worker, since LMDB trusts its file, and a damaged page can kill the process that reads it.
        workers = pool.Pool(1, patience=math.inf)
        try:
            return list(workers.complete(workers.ask(jobs.Call(partial(check.run, self._database.path, repair))))[0])
        except (SourceError, DatabaseError) as error:
            return [f"the database file cannot be read: {error}"]

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy the database, as it is now, to a new folder. Recordings are not copied."""
        self._database.copy(Path(os.path.expanduser(path)))


def _into(footage: Footage, time: float) -> float:
    """A date or a timecode as seconds into an indexed file."""
    if isinstance(footage, Path):
        return time
    if (seconds := (footage.run.marks if footage.run else Marks()).seconds(time)) is None:
        raise NoVideoError("no such date or timecode is known of it: give seconds or H:MM:SS")
    return seconds
