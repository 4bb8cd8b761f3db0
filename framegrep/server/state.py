"""What routes share: the service, and worker processes for all that takes time.

Searches run there too. On a thread they would hold the interpreter, and alerts would wait for them.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Concatenate

from aiohttp import web

from framegrep.server import calls
from framegrep.server.access import Access
from framegrep.service.running import Service
from framegrep.stream import jobs
from framegrep.stream.pool import Pool, cancel

WORTH_A_RESTART = 1.0  # seconds; to break off work costs its worker, and a new one takes half of this to start


class Workers:
    def __init__(self, service: Service, size: int, niceness: int = 0, patience: float | None = None) -> None:
        self._service, self._pool = service, Pool(size, niceness=niceness, patience=patience)
        self._turn = asyncio.Semaphore(size)

    async def call[**P, T](
        self,
        request: web.Request | None,
        method: Callable[Concatenate[calls.Served, P], T],
        *arguments: P.args,
        **_: P.kwargs,
    ) -> T:
        """Work for a client that has gone, as when someone types on, is not begun, and is broken off if it is long."""
        async with self._turn:
            service = self._service
            job = jobs.Call(partial(calls.call, service.database.path, service.shown, method, *arguments))
            work: asyncio.Task[list[T]] | None = None
            try:
                while request is None or request.transport is not None:
                    work = work or asyncio.create_task(self._pool.ask(job))
                    if (await asyncio.wait([work], timeout=WORTH_A_RESTART))[0]:
                        return work.result()[0]
            finally:
                await cancel([work] if work else [])
        raise ConnectionResetError

    async def warm(self) -> None:
        await asyncio.gather(*(self.call(None, calls.Served.described, "") for _ in range(self._pool.size)))

    async def close(self) -> None:
        await self._pool.close()


class State:
    """Each kind of work has its own workers, so that a quick request never waits behind a slow kind."""

    def __init__(self, service: Service, access: Access) -> None:
        self.service, self.access = service, access
        self.searches, self.frames = Workers(service, 2), Workers(service, 2)
        self.thumbnails, self.bulk = Workers(service, 2, niceness=5), Workers(service, 2, niceness=5, patience=1800)
        self.clips, self.lists = Workers(service, 2, niceness=5, patience=1800), Workers(service, 1)
        self.sockets: set[web.WebSocketResponse] = set()
        self.clients_dropped = 0

    async def close(self) -> None:
        await asyncio.gather(*(each.close() for each in vars(self).values() if isinstance(each, Workers)))


STATE = web.AppKey("state", State)
