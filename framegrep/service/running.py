"""The service: it makes what is being read agree with what the database lists."""

import asyncio
import fcntl
import logging
import os
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

from framegrep.errors import DatabaseError, FramegrepError, OptionError, cause, internal
from framegrep.index import alerts, catalog, listings, live
from framegrep.index.database import Database, Transaction
from framegrep.index.listings import FOLDER, STREAM, Listing
from framegrep.selection import Selection, Shown
from framegrep.service import roster
from framegrep.service.alerts import Alerts
from framegrep.service.cameras import Camera
from framegrep.service.files import Files
from framegrep.service.roster import Wanted
from framegrep.status import script_notices
from framegrep.stream import inputs, pool, ring
from framegrep.stream.choice import Chooser, Wishes

FOLLOW_SECONDS = 1.0  # between looks at the listings, which another process may have changed

log = logging.getLogger(__name__)


class Options(NamedTuple):
    wishes: Wishes
    workers: int | None = None  # for files
    recording: ring.Caps | None = ring.Caps()
    retention: float | None = None  # seconds for which live sightings are kept; None for ever
    play: str | None = None  # the kind of listing that files are to be played as


@contextmanager
def sole_service(database: Database) -> Iterator[None]:
    """Two would store each camera's sightings twice. The lock goes with the process, however that ends."""
    with os.fdopen(os.open(database.path / "serve.lock", os.O_CREAT | os.O_RDWR, 0o600)) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DatabaseError(
                f"{database.path}: it is being served already; use that server, or another --db"
            ) from None
        yield


class Service:
    """Making one may download a model. It runs inside `async with`."""

    def __init__(self, database: Database, options: Options, given: Sequence[Wanted]) -> None:
        self.database, self._options = database, options
        self._chooser = Chooser(options.wishes, database)
        self.given = database.write(lambda txn: _add_all(txn, given, options.play))
        self.roots = [each.location for each in self.given if not (each.live or inputs.is_url(each.location))]
        self._names = {each.name for each in self.given}
        self.alerts = Alerts(database)
        self.files = Files(database, self._chooser, options.workers or pool.cores(), self.alerts.write)
        self.cameras: dict[str, Camera] = {}
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.errors: dict[str, str] = {}  # of live sources that could not be started
        self.listings: list[Listing] = []  # those that it shows
        self.recorded_bytes = 0
        self._every: list[Listing] = []
        self._revision, self._following = -1, asyncio.Lock()
        self._tasks: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        self.alerts.start()
        try:
            await self.follow()
        except BaseException:
            await self.__aexit__()
            raise
        caps, retention = self._options.recording or ring.Caps(), self._options.retention
        chores = [
            _repeat(self.follow, FOLLOW_SECONDS),
            _repeat(lambda: self.files.run(self._file_listings), FOLLOW_SECONDS),
            _repeat(
                lambda: asyncio.to_thread(self._trim, caps), min(max(caps.seconds / 10, 0.5), 2 + caps.size / 1e9, 30)
            ),
        ]
        if retention:
            chores.append(
                _repeat(lambda: asyncio.to_thread(self._expire, retention), min(max(retention / 10, 0.5), 300))
            )
        self._tasks = list(map(asyncio.create_task, chores))
        return self

    async def __aexit__(self, *_: object) -> None:
        await pool.cancel(self._tasks)
        await pool.cancel([camera.task for camera in self.cameras.values()])
        await self.alerts.between_commits(lambda: None)  # one may still be under way

    @property
    def shown(self) -> Shown:
        if not self.given:
            return Shown()
        folders = tuple(each.name for each in self.listings if each.kind == FOLDER and not each.removed)
        return Shown(frozenset({*(each.name for each in self.listings), *self.files.links}), folders)

    async def notices(self, query: str, source: str | None = None) -> list[str]:
        """Why a query may never raise an alert. They are logged too."""

        def find() -> list[str]:
            with self.database.read() as txn:
                named = catalog.source(txn, source) if source else None
                return list(script_notices(txn, Selection(txn, shown), query, [named] if named else None))

        shown = self.shown
        for notice in (notices := await asyncio.to_thread(find)):
            log.warning("%s", notice)
        return notices

    async def add(self, wanted: Wanted) -> str:
        listing = await self.alerts.change_sources(lambda txn: roster.add_requested(txn, wanted, self.roots))
        await self.follow()
        return listing.name

    async def change(self, name: str, changes: dict[str, Any]) -> str:
        async with self._following:
            listing = await self.alerts.change_sources(lambda txn: roster.change(txn, name, dict(changes)))
            if name in self._names:
                self._names = self._names - {name} | {listing.name}
        await self.follow()
        return listing.name

    async def remove(self, name: str, delete: Callable[[], object]) -> None:
        """A file that has only been seen in a folder is listed first, so that there is something to remove."""
        if self.files.state(name):
            await self.change(name, {"paused": True})
        await asyncio.to_thread(delete)
        await self.follow()

    async def follow(self) -> None:
        async with self._following:
            with self.database.read() as txn:
                if (revision := listings.revision(txn)) == self._revision:
                    return
                self._every = listings.every(txn)
            self.listings = [each for each in self._every if self._serves(each)]
            # A file is played only by the command that names it.
            live_ones = {e.name: e for e in self.listings if e.kind == STREAM or (e.live and e.name in self._names)}
            stale = [
                self.cameras.pop(name).task
                for name, each in list(self.cameras.items())
                if live_ones.get(name) != each.listing
            ]
            await pool.cancel(stale)
            self.errors = {}
            for name, listing in live_ones.items():
                if name not in self.cameras and not listing.removed:
                    await self._start(listing)
            await self.files.rescan(*self._file_listings())
            self._revision = revision

    def _serves(self, listing: Listing) -> bool:
        if not self.given or listing.name in self._names:
            return True
        return listing.over_http or any(listings.inside(listing.name, root) for root in self.roots)

    def _file_listings(self) -> tuple[list[Listing], list[Listing]]:
        roots = [each for each in self.listings if not (each.live or each.removed)]
        folders = [each.name for each in roots if each.kind == FOLDER]
        outer = [e for e in roots if e.kind == FOLDER or not any(listings.inside(e.name, name) for name in folders)]
        return outer, [each for each in self._every if not each.live]

    async def _start(self, listing: Listing) -> None:
        def begin() -> int | None:
            with self.database.read() as txn:
                _, current = catalog.live_run(txn, listing.name) or (0, None)
            settings, _ = self._chooser.within(listing.regions, listing.ignore).settings("", current, None)
            return self.database.write(
                lambda txn: (
                    listings.get(txn, listing.name) and catalog.begin_live(txn, listing.name, settings, time.time())[0]
                )
            )

        try:
            run = await asyncio.to_thread(begin)
        except FramegrepError as error:
            if listing.name in self._names and not self._tasks:
                raise
            self.errors[listing.name] = str(error)
            log.error("%s: %s", listing.name, error)
            return
        if run and listing.active:
            counts = self.counts[listing.name]
            self.cameras[listing.name] = Camera(
                self.database, listing, run, self._options.recording, self.alerts.write, counts
            )

    def _trim(self, caps: ring.Caps) -> None:
        recorded = ring.runs(self.database.path)
        with self.database.read() as txn:
            purged = [run for run in recorded if not catalog.run(txn, run)]
        for run in purged:
            ring.erase(self.database.path, run)
        writing = [camera.run for camera in list(self.cameras.values())]
        self.recorded_bytes = ring.trim(self.database.path, caps, time.time(), writing)

    def _expire(self, retention: float) -> None:
        before = time.time() - retention
        with self.database.read() as txn:
            runs = dict(filter(None, (catalog.live_run(txn, each.name) for each in self.listings)))
        for run in runs:
            live.expire(self.database, run, before)
        names = {run.source for run in runs.values()}
        alerts.forget(self.database, lambda run, alert: bool(run and run.source in names) and alert["time"] < before)


def _add_all(txn: Transaction, given: Sequence[Wanted], play: str | None) -> list[Listing]:
    added: dict[str, Listing] = {}
    for wanted in given:
        listing = roster.add_given(txn, wanted, play)
        if added.setdefault(listing.name, listing).location != listing.location:
            raise OptionError(f"{listing.name}: one name is given to two URLs")
    return list(added.values())


async def _repeat(work: Callable[[], Awaitable[None]], seconds: float) -> None:
    """A full disk, or a fault of ours, is told once and tried again."""
    told = None
    while True:
        try:
            await work()
            told = None
        except Exception as error:
            message = cause(error) if isinstance(error, FramegrepError | OSError) else internal(error)
            if message != told:
                log.error("%s", told := message)
        await asyncio.sleep(seconds)
