"""Sending work to a Dask cluster. Each of its threads keeps a worker process of ours, and passes jobs on to that."""

import asyncio
import logging
import threading
from collections.abc import Awaitable
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from typing import Any

from framegrep.errors import FramegrepError, ModelError, OptionError, SourceError, cause
from framegrep.spot import models
from framegrep.stream import jobs
from framegrep.stream.pool import Pool, Receive, cores

VERSION = version("framegrep")
CONNECT_SECONDS = 10
IDLE_SECONDS = 60.0  # after which a cluster's thread lets its worker process go

log = logging.getLogger(__name__)


class Cluster(Pool):
    """Only a file that had to be downloaded is read here, since no other machine sees it."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise OptionError("--cluster needs Dask: install framegrep with its `cluster` extra") from None
        super().__init__(cores())
        self._client: Any = distributed.Client.__new__(distributed.Client)
        try:
            self._client.__init__(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            self.disconnect()  # a client that is left half made holds up the program's exit
            raise OptionError(f"--cluster: no Dask scheduler can be reached there ({cause(error)})") from None
        self._lost = distributed.KilledWorker, distributed.CancelledError, distributed.comm.CommClosedError
        if not (threads := sum(self._client.nthreads().values())):
            log.warning("the cluster has no workers yet; waiting for them")
        self.size = max(threads, self.size)
        self._downloads: set[str] = set()

    async def run(self, job: jobs.Job, receive: Receive) -> None:
        if isinstance(job, jobs.Download):
            self._downloads.add(job.path)
        if not isinstance(job, jobs.Survey | jobs.Read) or job.location in self._downloads:
            return await super().run(job, receive)
        self._check()
        future = self._client.submit(answer, _Sealed(job), pure=False)
        done, loop = asyncio.Event(), asyncio.get_running_loop()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # the loop has ended
                loop.call_soon_threadsafe(done.set)

        try:
            future.add_done_callback(wake)
            while not done.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(done.wait(), 1)
                self._check()
            messages = await asyncio.to_thread(future.result)
        except self._lost as error:
            raise SourceError(f"the cluster gave up on it ({type(error).__name__})") from None
        except ImportError:
            raise OptionError("--cluster: framegrep is not installed on its workers") from None
        finally:
            future.release()
        for message in messages:
            if isinstance(message, Exception):
                raise message
            if isinstance(handling := receive(message), Awaitable):
                await handling

    def _check(self) -> None:
        """Without its scheduler a client may never hear of a task again."""
        if self._client.status != "running":
            raise OptionError("--cluster: the scheduler was lost. Once it is back, the same command goes on from there")

    def disconnect(self) -> None:
        noisy = logging.getLogger("distributed.client")  # it logs a traceback if it was trying to reconnect
        was, noisy.disabled = noisy.disabled, True
        self._client.close()
        noisy.disabled = was


class _Sealed:
    """Dask looks into tuples, and logs the arguments of a task that fails. A URL may hold a secret."""

    def __init__(self, job: jobs.Survey | jobs.Read) -> None:
        self.job, self.version = job, VERSION


class _Relay(threading.local):
    def __init__(self) -> None:
        self.pool, self.lock = Pool(1), threading.Lock()
        self.timer = threading.Timer(0, lambda: None)
        self.models: set[object] = set()

    @cached_property
    def loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.new_event_loop()


_relay = _Relay()


def answer(sealed: _Sealed) -> list[object]:
    """On a thread of the cluster: the job's messages, and then its error, if any."""
    job, loop, pool, lock, messages = sealed.job, _relay.loop, _relay.pool, _relay.lock, list[object]()

    def release() -> None:
        with lock:
            loop.run_until_complete(pool.close())

    def receive(message: object) -> None:
        if not isinstance(message, jobs.Reached):
            messages.append(message)

    _relay.timer.cancel()
    try:
        if sealed.version != VERSION:
            raise OptionError(f"--cluster: a worker has framegrep {VERSION}, not {sealed.version}")
        if isinstance(job, jobs.Read) and (model := job.settings.model) not in _relay.models:
            if models.resolve(model.name).digest != model.digest:
                raise ModelError(f"--cluster: a worker has other weights for {model.name}")
            _relay.models.add(model)
        with lock:
            loop.run_until_complete(pool.run(job, receive))
    except FramegrepError as error:
        messages.append(error)
    _relay.timer = threading.Timer(IDLE_SECONDS, release)
    _relay.timer.daemon = True
    _relay.timer.start()
    return messages
