"""Posting alerts to webhooks: in order, at least once, and from the database, so that a restart loses none."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

import aiohttp
import yarl

from framegrep.errors import FramegrepError, OptionError, SourceError
from framegrep.index import alerts
from framegrep.index.alerts import Watch
from framegrep.service.running import Service
from framegrep.stream import inputs, urls
from framegrep.stream.pool import cancel

TIMEOUT_SECONDS = 10.0
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 60.0
REFUSED_TRIES = 5  # an alert that the receiver will not take must not hold up the later ones
PATIENT_SECONDS = 24 * 3600.0  # with a receiver that is down
PASSING = (408, 425, 429)

log = logging.getLogger(__name__)


def checked(url: str) -> str:
    try:
        if urls.split(url := url.strip())[0] in ("http", "https") and yarl.URL(urls.escaped(url)).host:
            return url
    except SourceError, ValueError:
        pass
    raise OptionError("webhook: give an http or https URL")


def masked(url: str, digest: Callable[[str], str]) -> str:
    return inputs.without_file(inputs.name_of(url, digest))


class Webhooks:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.counts: Counter[str] = Counter(delivered=0, failed=0, abandoned=0)

    async def run(self) -> None:
        """Each standing query has its own sender, so that one slow receiver delays no other."""
        senders: dict[int, asyncio.Task[None]] = {}
        timeout, connector = aiohttp.ClientTimeout(TIMEOUT_SECONDS), aiohttp.TCPConnector(limit=0, limit_per_host=32)
        async with aiohttp.ClientSession(
            connector=connector, timeout=timeout, cookie_jar=aiohttp.DummyCookieJar()
        ) as session:
            try:
                while True:
                    news = self._service.alerts.news
                    senders = {number: task for number, task in senders.items() if not task.done()}
                    for watch in self._service.alerts.watches.values():
                        if watch.webhook and watch.id not in senders and self._next(watch):
                            senders[watch.id] = asyncio.create_task(self._send_all(session, watch))
                    await news.wait()
            finally:
                await cancel(senders.values())

    def _next(self, watch: Watch) -> alerts.Waiting | None:
        with self._service.database.read() as txn:
            return alerts.undelivered(txn, watch.id)

    async def _send_all(self, session: aiohttp.ClientSession, watch: Watch) -> None:
        while waiting := self._next(watch):
            number = waiting.id
            if waiting.message:
                await self._send(session, watch, waiting)
            try:
                await asyncio.to_thread(
                    self._service.database.write, partial(alerts.delivered, watch=watch.id, alert=number)
                )
            except FramegrepError as error:
                log.error("%s", error)
                return

    async def _send(self, session: aiohttp.ClientSession, watch: Watch, waiting: alerts.Waiting) -> None:
        number, raised, message = waiting
        url = yarl.URL(urls.escaped(watch.webhook or ""), encoded=True)
        headers = {"Content-Type": "application/json", "User-Agent": "framegrep", "Idempotency-Key": str(number)}
        pause, refusals = FIRST_PAUSE, 0
        while watch.id in self._service.alerts.watches:
            try:
                async with session.post(url, data=message, headers=headers, allow_redirects=False) as response:
                    if response.status < 300:
                        self.counts["delivered"] += 1
                        return
                    trouble = f"answered {response.status}"
                    refusals += response.status < 500 and response.status not in PASSING
            except (aiohttp.ClientError, TimeoutError, ValueError) as error:
                trouble = f"cannot be reached ({type(error).__name__})"  # its text holds the URL
            self.counts["failed"] += 1
            if refusals == REFUSED_TRIES or time.time() - raised > PATIENT_SECONDS:
                self.counts["abandoned"] += 1
                log.error("the webhook of standing query %d %s; alert %d is not delivered", watch.id, trouble, number)
                return
            if pause == FIRST_PAUSE:
                log.warning("the webhook of standing query %d %s; trying again", watch.id, trouble)
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
