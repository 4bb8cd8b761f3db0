"""Raising alerts in the transaction that stores their sightings, and handing them to whoever listens."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from itertools import groupby, islice

from framegrep import limits
from framegrep.errors import OptionError
from framegrep.index import alerts, catalog, listings, readings
from framegrep.index.alerts import Watch
from framegrep.index.database import Database, Transaction
from framegrep.index.records import Run
from framegrep.index.sightings import Stored
from framegrep.index.standing import Questions, Raised
from framegrep.sighting import Hit
from framegrep.spot.engine import Question

BATCH = 100


def numbered(raised: Iterable[Raised]) -> list[tuple[int, Hit]]:
    """A reading's alerts share out the ids that were kept for it, the same way whenever they are worked out."""
    ordered = sorted(raised, key=lambda each: (each[0], each[1].query, each[1].box))
    return [
        (first + index, hit)
        for first, group in groupby(ordered, lambda each: each[0])
        for index, (_, hit) in enumerate(islice(group, readings.IDS))
    ]


class Subscription:
    """One client's own queries. It yields ids and hits, and ends if the client falls too far behind."""

    def __init__(self, questions: Sequence[Question], made: float) -> None:
        self.questions, self.made = tuple(dict.fromkeys(questions)), made
        self.after = 0  # it is given the alerts after this id
        self._waiting: deque[tuple[int, Hit]] = deque()
        self._news, self._closed = asyncio.Event(), False

    def put(self, found: list[tuple[int, Hit]]) -> None:
        if len(self._waiting) > limits.ALERTS_WAITING:
            self.close()
        if not self._closed:
            self._waiting += found
            self._news.set()

    def close(self) -> None:
        self._closed = True
        self._news.set()

    async def __aiter__(self) -> AsyncIterator[tuple[int, Hit]]:
        while self._waiting or not self._closed:
            self._news.clear()
            if self._waiting:
                yield self._waiting.popleft()
            else:
                await self._news.wait()


class Alerts:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Held over each commit, so that a new query is put to all that is stored later, and ids go out in order.
        self._lock = threading.Lock()
        self._in_order = ThreadPoolExecutor(1, "alerts")
        self._loop: asyncio.AbstractEventLoop | None = None
        self._subscriptions: set[Subscription] = set()
        self._news = asyncio.Event()
        self.raised = 0
        with database.read() as txn:
            self._questions = Questions(catalog.matcher(txn))
            self.watches = {watch.id: watch for watch in alerts.watches(txn)}
        for watch in self.watches.values():
            self._questions.add(watch.question)

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()

    def write(self, change: Callable[[Transaction], Stored | None]) -> Stored | None:
        """Commit sightings together with their alerts. It blocks, so it is for a thread."""
        raised: dict[Question, list[Raised]] = {}

        def with_alerts(txn: Transaction) -> tuple[Stored | None, int]:
            nonlocal raised
            stored = change(txn)
            raised = self._questions.raised(txn, stored) if stored else {}
            if not (stored and raised):
                return stored, 0
            watches = (each for each in self.watches.values() if each.question in raised)
            wanted = [watch for watch in watches if _concerns(stored.record, watch.created, watch.source)]
            found = [(hit, watch) for watch in wanted for _, hit in raised[watch.question]]
            for hit, watch in sorted(found, key=lambda each: each[0].start):
                alerts.add(txn, watch, stored.run, hit)
            return stored, len(found)

        with self._lock:
            stored, count = self._database.write(with_alerts)
            if stored and raised and self._loop:
                self._loop.call_soon_threadsafe(self._publish, stored.record, raised, count, set(self._subscriptions))
        return stored

    def _publish(self, run: Run, raised: dict[Question, list[Raised]], count: int, to: set[Subscription]) -> None:
        for each in to:
            if _concerns(run, each.made, None):
                own = numbered(found for question in each.questions for found in raised.get(question, ()))
                self.raised += len(own)
                each.put(own)
        if count:
            self.raised += count
            news, self._news = self._news, asyncio.Event()
            news.set()

    @property
    def news(self) -> asyncio.Event:
        """Set when a standing query next raises an alert."""
        return self._news

    async def between_commits[T](self, work: Callable[[], T]) -> T:
        def locked() -> T:
            with self._lock:
                return work()

        return await asyncio.shield(asyncio.wrap_future(self._in_order.submit(locked)))

    async def add_watch(self, watch: Watch) -> Watch:
        def add() -> Watch:
            if len(self.watches) >= limits.WATCHES:
                raise OptionError(f"query: there are {limits.WATCHES} standing queries already, which is the limit")
            self._questions.add(watch.question.checked())
            try:
                stored = self._database.write(lambda txn: alerts.put_watch(txn, watch))
            except BaseException:
                self._questions.remove(watch.question)
                raise
            self.watches = self.watches | {stored.id: stored}  # a new one, since the loop may be going through the old
            return stored

        return await self.between_commits(add)

    async def delete_watch(self, number: int) -> bool:
        def delete() -> bool:
            if watch := self.watches.get(number):
                self._database.write(lambda txn: alerts.delete_watch(txn, number))
                self.watches = {key: each for key, each in self.watches.items() if key != number}
                self._questions.remove(watch.question)
            return watch is not None

        return await self.between_commits(delete)

    async def change_sources[T](self, change: Callable[[Transaction], T]) -> T:
        """A change that may rename the sources of standing queries."""

        def run() -> T:
            result = self._database.write(change)
            with self._database.read() as txn:
                self.watches = {watch.id: watch for watch in alerts.watches(txn)}
            return result

        return await self.between_commits(run)

    def last_id(self) -> int:
        with self._database.read() as txn:
            return readings.last_id(txn)

    async def stored(self, since: int, shown: Callable[[str], bool]) -> AsyncIterator[str]:
        """The messages of the standing queries after that id, for ever. Each client reads at its own pace."""
        while True:
            news = self._news
            with self._database.read() as txn:
                batch = list(islice(alerts.after(txn, since, shown), BATCH))
            for since, message in batch:  # noqa: B007
                if message:
                    yield message
            await (asyncio.sleep(0) if batch else news.wait())

    @asynccontextmanager
    async def subscribe(self, questions: Sequence[Question], since: int | None) -> AsyncIterator[Subscription]:
        """What lies between `since` and the subscription's `after` is for the caller to replay."""
        subscription = Subscription(questions, time.time() if since is None else 0)
        added: list[Question] = []

        def join() -> None:
            for question in subscription.questions:
                self._questions.add(question)
                added.append(question)
            self._subscriptions.add(subscription)
            subscription.after = self.last_id()

        def leave() -> None:
            self._subscriptions.discard(subscription)
            for question in added:
                self._questions.remove(question)

        try:
            await self.between_commits(join)
            yield subscription
        finally:
            await self.between_commits(leave)


def _concerns(run: Run, asked: float, source: str | None) -> bool:
    return (run.live or run.arrived >= asked) and (source is None or listings.inside(run.source, source))
