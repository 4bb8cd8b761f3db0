"""Indexing the service's files, in the time that its cameras leave."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from framegrep.errors import told
from framegrep.index import catalog, sightings
from framegrep.index.database import Database
from framegrep.index.listings import Listing
from framegrep.service.folders import Found, Scanner, being_written
from framegrep.stream.choice import Chooser
from framegrep.stream.ingester import Ingester
from framegrep.stream.pool import Pool, cancel
from framegrep.stream.report import Failure

NICENESS = 19
SCAN_SECONDS, SCAN_SHARE = 1.0, 0.05  # a large archive is scanned less often, to take only this share of the time
IDLE_SECONDS = 60.0  # after which the workers give back their memory
TRIES, RETRY_SECONDS = 3, 60.0  # a failure may be the disk's or the network's, not the file's

log = logging.getLogger(__name__)


class Files:
    def __init__(self, database: Database, chooser: Chooser, workers: int, write: sightings.Write) -> None:
        self._database, self._chooser, self._write = database, chooser, write
        self._pool = Pool(workers, niceness=NICENESS)
        with database.read() as txn:
            self._scanner = Scanner(catalog.keyed_digest(txn))
        self._found: dict[str, Found] = {}
        self.links: list[str] = []  # files that links in the folders lead to, which have paths of their own
        self._done: dict[str, Found] = {}
        self._failed: dict[str, tuple[str, int, float]] = {}  # the cause, how often, and when
        self._reading: dict[str, tuple[Found, asyncio.Task[None]]] = {}
        self._progress: dict[str, float] = {}
        self._scanning, self._wake = asyncio.Lock(), asyncio.Event()

    @property
    def names(self) -> list[str]:
        return list(self._found)

    def state(self, name: str) -> tuple[str, float | None, str | None] | None:
        """Its state, progress and error, if there is more to say than the database does."""
        if not (found := self._found.get(name)):
            return None
        if found.paused:
            return "paused", None, None
        if isinstance(found.item, Failure):
            return "failed", None, found.item.cause
        if name in self._progress:
            return "indexing", self._progress[name], None
        if self._done.get(name) != found:
            return "waiting", None, None
        return ("failed", None, self._failed[name][0]) if name in self._failed else None

    async def rescan(self, roots: list[Listing], exceptions: list[Listing]) -> None:
        async with self._scanning:
            found = await asyncio.to_thread(self._scanner.scan, roots, exceptions)
            for name, each in found.items():
                if isinstance(each.item, Failure) and self._found.get(name) != each:
                    log.warning("%s", each.item)
            self._found, within = found, tuple(root.name.rstrip("/") + "/" for root in roots)
            self.links = [name for name in found if not name.startswith(within)]
            self._done = {name: each for name, each in self._done.items() if found.get(name) == each}
            self._failed = {name: each for name, each in self._failed.items() if name in found}
            # The ingester sees for itself if a file changes while it is read.
            stale = [
                task for name, (was, task) in self._reading.items() if name not in found or found[name][1:4] != was[1:4]
            ]
            await cancel(stale)
            self._wake.set()

    async def run(self, listed: Callable[[], tuple[list[Listing], list[Listing]]]) -> None:
        due = busy = time.monotonic()
        try:
            while True:
                if (began := time.monotonic()) >= due:
                    await self.rescan(*listed())
                    due = began + max(SCAN_SECONDS, (time.monotonic() - began) / SCAN_SHARE)
                self._wake.clear()
                await self._start_some()
                busy = time.monotonic() if self._reading else busy
                if time.monotonic() - busy > IDLE_SECONDS:
                    await self._pool.close()
                with suppress(TimeoutError):
                    async with asyncio.timeout(due - time.monotonic()):
                        await self._wake.wait()
        finally:
            await cancel([task for _, task in self._reading.values()])
            await self._pool.close()

    async def _start_some(self) -> None:
        """A file that has just arrived does not wait for the archive."""
        for name, found in list(self._found.items()):
            if isinstance(found.item, Failure) or found.paused or not found.ready or name in self._reading:
                continue
            room = len(self._reading) <= self._pool.size + bool(found.item.arrived)
            _, tries, when = self._failed.get(name, ("", TRIES, 0))
            again = tries < TRIES and time.monotonic() - when > RETRY_SECONDS
            if room and (name not in self._done or again) and not await asyncio.to_thread(being_written, name):
                task = asyncio.create_task(self._read(name, found))
                self._reading[name] = found, task
                task.add_done_callback(lambda _, name=name: self._finish(name))  # type: ignore[misc]

    def _finish(self, name: str) -> None:
        del self._reading[name]
        self._progress.pop(name, None)
        self._wake.set()

    async def _read(self, name: str, found: Found) -> None:
        chooser = self._chooser.within(found.regions, found.ignore)
        ingester = Ingester(
            self._database, chooser, self._pool, lambda each: self._progress.update({name: each.done}), self._write
        )
        try:
            await asyncio.to_thread(ingester.enqueue, [found.item])
            report = await ingester.run()
            await asyncio.to_thread(sightings.sweep, self._database)
            cause = report.failed[0].cause if report.failed else None
            if report.indexed:
                log.info("%s: indexed", name)
        except Exception as error:  # one file must not end the service
            cause = told(error)
            log.error("%s: %s", name, cause)
        _, tries, _ = self._failed.pop(name, ("", 0, 0))
        if cause:
            self._failed[name] = cause, tries + 1, time.monotonic()
        self._done[name] = found
