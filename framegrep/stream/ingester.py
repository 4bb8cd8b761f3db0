"""The ingester: it plans each source, hands its spans to the workers, and commits them in order."""

import asyncio
import logging
import tempfile
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from framegrep.errors import ModelError, SourceError
from framegrep.index import catalog, filing, records, sightings, spans
from framegrep.index.database import Database
from framegrep.index.records import Run
from framegrep.settings import Settings
from framegrep.spot import models
from framegrep.stream import identity, jobs
from framegrep.stream.choice import Chooser
from framegrep.stream.inputs import Input, is_url, stamp_of
from framegrep.stream.plan import Plan
from framegrep.stream.pool import Pool, cancel
from framegrep.stream.report import Failure, Progress, Report

log = logging.getLogger(__name__)


class Ingester:
    def __init__(
        self,
        database: Database,
        chooser: Chooser,
        pool: Pool,
        progress: Callable[[Progress], None] | None = None,
        write: sightings.Write | None = None,
    ) -> None:
        """`write` commits a span in the database's place, so that its alerts are stored with it."""
        self._database, self._chooser, self._pool, self._on_progress = database, chooser, pool, progress
        self._write = write
        self._report = Report()
        self._outdated: dict[str, int] = {}
        self._queue: list[tuple[Input, Settings | None]] = []
        self._bytes = self._bytes_done = 0.0
        self._sources_done = 0

    def ingest(self, inputs: Iterable[Input | Failure]) -> Report:
        """`enqueue` and `run`, for a caller without a loop. The pool is closed."""
        self.enqueue(inputs)
        if self._queue:
            self._pool.complete(self.run())
        filing.catch_up(self._database)  # of a run that was killed
        sightings.sweep(self._database)
        for name, count in self._outdated.items():
            log.warning("%d unchanged source(s) could be read better with %s: use --upgrade", count, name)
        return self._report

    def enqueue(self, inputs: Iterable[Input | Failure]) -> None:
        """This may download a model."""
        inputs = list(inputs)
        with self._database.read() as txn:
            moves = identity.moves(txn, (each for each in inputs if isinstance(each, Input) and each.stamp))
        if moves:
            self._database.write(lambda txn: catalog.move(txn, moves))
        for name, (path, *_) in moves.items():
            log.info("%s: moved from %s", path, name)
        for item in inputs:
            if isinstance(item, Failure):
                self._fail(item)
            elif is_url(item.location):
                self._queue.append((item, None))  # only its server can say whether it has changed
            elif settings := self._choose(item):
                self._queue.append((item, settings))
        self._bytes = sum(item.size for item, _ in self._queue)

    async def run(self) -> Report:
        queue = iter(self._queue)
        # One source more than there are workers, so that the next is planned before a worker runs out of spans.
        lanes = [asyncio.create_task(self._lane(queue)) for _ in range(self._pool.size + 1)]
        try:
            await asyncio.gather(*lanes)
        finally:
            await cancel(lanes)
        await asyncio.to_thread(filing.catch_up, self._database)
        return self._report

    def _choose(self, item: Input) -> Settings | None:
        with self._database.read() as txn:
            source = catalog.source(txn, item.name)
            current, pending = (
                (catalog.run(txn, n) for n in (source.current, source.pending)) if source else (None,) * 2
            )
        other = current is not None and current.location != item.location  # one name, now for another URL
        fingerprint = current.fingerprint if current else b""
        if current and current.stamp == item.stamp and current.touched != item.touched:
            fingerprint = identity.fingerprint(item.location, item.size)
            # Where the samples agree, the plan's checksums will tell.
            other |= bool(current.fingerprint) and (
                current.fingerprint != fingerprint or identity.is_sampled(item.size)
            )
        try:
            settings, done = self._chooser.settings("" if other else item.stamp, current, pending)
        except SourceError as error:
            self._fail(Failure(item.name, str(error)))
            return None
        if done and current:
            if pending or settings != current.settings or current.touched != item.touched:
                self._database.write(
                    lambda txn: catalog.keep(txn, item.name, settings.model, fingerprint, item.touched)
                )
            self._report.unchanged.append(item.name)
            if better := models.better_than(current.settings.model):
                self._outdated[better] = self._outdated.get(better, 0) + 1
        return None if done else settings

    def _fail(self, failure: Failure) -> None:
        self._report.failed.append(failure)
        log.error("%s", failure)

    async def _lane(self, queue: Iterator[tuple[Input, Settings | None]]) -> None:
        for item, settings in queue:
            try:
                await (self._ingest(item, item.location, settings) if settings else self._ingest_url(item))
            except SourceError as error:
                self._fail(Failure(item.name, str(error)))
            self._sources_done += 1
            self._advance(item.name, 0, 0)

    async def _ingest_url(self, item: Input) -> None:
        size, stamp, seekable = await self._pool.ask(jobs.Head(item.location))
        item = item._replace(size=size, stamp=stamp)
        if not (settings := await asyncio.to_thread(self._choose, item)):
            return
        self._bytes += size
        with ExitStack() as stack:
            location = item.location
            if not seekable:
                location = str(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="framegrep-")), "file"))
                await self._pool.ask(jobs.Download(item.location, location))
            await self._ingest(item, location, settings)

    def _begin(self, item: Input, settings: Settings, plan: Plan) -> tuple[int, Run]:
        fingerprint = b"" if is_url(item.location) else identity.fingerprint(item.location, item.size)
        new = Run(item.name, item.location, item.stamp, settings, plan.duration, len(plan.spans), damage=plan.damage)
        new = new._replace(arrived=item.arrived, marks=plan.marks, fingerprint=fingerprint, touched=item.touched)
        new = new._replace(inode=item.inode)
        with self._database.read() as txn:
            source = catalog.source(txn, item.name)
            number = (source and (source.pending or source.current)) or 0
            old, packed = catalog.run(txn, number), txn.plans.get(records.number_key(number))
        alike = old and old.settings.same_as(settings) and (old.undo or old.spans_done < old.spans)
        grown = old and alike and identity.has_grown(old, item.location, item.size)
        if old and packed and grown and plan.continues(earlier := Plan.unpack(packed)):
            self._database.write(lambda txn: spans.extend(txn, number, old, new, plan.pack(), earlier.spans[-1][0]))
        return self._database.write(lambda txn: catalog.begin(txn, new, plan.pack()))

    async def _ingest(self, item: Input, location: str, settings: Settings) -> None:
        plan: Plan = await self._pool.ask(jobs.Survey(location))
        number, run = await asyncio.to_thread(self._begin, item, settings, plan)
        periods = [(start, min(end, plan.duration)) for start, end in plan.spans]
        self._bytes -= item.size * run.spans_done / run.spans
        reached = {index: periods[index][0] for index in range(run.spans_done, run.spans)}

        def reach(index: int, time: float) -> None:
            if (seconds := min(time, periods[index][1]) - reached[index]) > 0:
                reached[index] += seconds
                self._advance(item.name, item.size * seconds / plan.duration, seconds)

        async def commit(span: jobs.Span) -> None:
            nonlocal run
            if location == item.name and _changed(item):
                raise SourceError("it changed while it was being read; index it again")
            end = periods[span.number][1]
            args = self._database, number, span.number, end, span.sightings, span.damage, self._write, item.stamp
            if not (committed := await asyncio.to_thread(spans.commit, *args)):
                raise SourceError("it was removed or replaced by another process while it was being read")
            run = committed
            reach(span.number, end)

        left = dict(islice(enumerate(plan.spans), run.spans_done, None))
        parts = [{index: span} for index, span in left.items()] if plan.keys or not left else [left]
        try:
            reads = [jobs.Read(location, plan.around(part[min(part)][0]), settings, part) for part in parts]
            await self._read(reads, reach, commit)
        except SourceError, ModelError:
            await asyncio.to_thread(self._database.write, lambda txn: catalog.abandon(txn, item.name, number))
            raise
        self._advance(item.name, 0 if plan.duration else item.size, 0)
        (self._report.indexed if left else self._report.unchanged).append(item.name)
        if run.damage and left:
            log.warning("%s: %s", item.name, run.damage)

    async def _read(
        self,
        reads: list[jobs.Read],
        reach: Callable[[int, float], None],
        commit: Callable[[jobs.Span], Awaitable[None]],
    ) -> None:
        """Spans are stitched to the one before, so they commit in order. Only a few run ahead of the commits."""
        waiting = deque(reads)
        running: deque[tuple[asyncio.Task[None], asyncio.Queue[jobs.Span | None]]] = deque()

        async def read(job: jobs.Read, results: asyncio.Queue[jobs.Span | None]) -> None:
            numbers = deque(job.spans)

            def receive(message: jobs.Span | jobs.Reached) -> None:
                if isinstance(message, jobs.Span):
                    results.put_nowait(message)
                    numbers.popleft()
                elif numbers:
                    reach(numbers[0], message.time)

            try:
                await self._pool.run(job, receive)
            finally:
                results.put_nowait(None)

        try:
            while waiting or running:
                while waiting and len(running) < 2 * self._pool.size:
                    results: asyncio.Queue[jobs.Span | None] = asyncio.Queue()
                    running.append((asyncio.create_task(read(waiting.popleft(), results)), results))
                while span := await running[0][1].get():
                    await commit(span)
                await running.popleft()[0]
        finally:
            await cancel([task for task, _ in running])

    def _advance(self, name: str, size: float, seconds: float) -> None:
        self._bytes_done += size
        self._report.seconds += seconds
        if self._on_progress:
            done = min(self._bytes_done / (self._bytes or 1), 1)
            self._on_progress(Progress(done, self._report.seconds, self._sources_done, len(self._queue), name))


def _changed(item: Input) -> bool:
    """A file that only grows is still being recorded: what was planned of it stays true."""
    try:
        status = Path(item.location).stat()
    except OSError:
        return False
    return status.st_ino != item.inode or (stamp_of(status) != item.stamp and status.st_size <= item.size)
