"""Worker processes, started when there is work for them.

They are not `multiprocessing`'s, which imports the user's script again in each worker and gives up on a whole pool
when one worker dies.
"""

import asyncio
import math
import os
import pickle
import signal
import sys
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from framegrep import limits
from framegrep.errors import SourceError
from framegrep.stream import jobs

ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would hand each frame-sized block back to the kernel, and fault it in again for the next frame.
    "MALLOC_MMAP_THRESHOLD_": str(2_900_000),
    "MALLOC_TRIM_THRESHOLD_": str(12_000_000),
    "MALLOC_ARENA_MAX": "1",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # transparent huge pages, for fewer faults
}

Receive = Callable[[Any], Awaitable[None] | None]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    def __init__(self, size: int, *, niceness: int = 0, patience: float | None = None) -> None:
        """A worker that says nothing for `patience` seconds is killed."""
        self.size, self._niceness, self._patience = size, niceness, patience or limits.SILENT_DECODER_SECONDS
        self._free = asyncio.Semaphore(size)
        self._idle: list[asyncio.subprocess.Process] = []

    async def run(self, job: jobs.Job, receive: Receive) -> None:
        """Run a job on the next free worker, passing on each message. Raises the job's error."""
        async with self._free:
            self._idle = [worker for worker in self._idle if worker.returncode is None]
            worker = self._idle.pop() if self._idle else await _start(self._niceness)
            try:
                error = await _converse(worker, job, receive, self._patience)
            except BaseException:
                await _stop(worker)
                raise
            self._idle.append(worker)
        if error:
            raise error

    async def ask(self, job: jobs.Job) -> Any:
        """The last answer to a job."""
        answers = [None]
        await self.run(job, lambda message: answers.__setitem__(0, message))
        return answers[0]

    def complete[T](self, work: Awaitable[T]) -> T:
        """Do work with this pool and close it, for a caller without a loop. Ctrl-C cancels it."""

        async def run() -> T:
            try:
                return await work
            finally:
                await self.close()

        # On a thread of its own, since the caller's may be running a loop, as in a notebook.
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner, ThreadPoolExecutor(1) as thread:
            loop = runner.get_loop()
            task = loop.create_task(run())
            try:
                return thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)
                thread.submit(runner.close)

    async def close(self) -> None:
        """Stop the idle workers, which gives back their memory. The pool may be used again."""
        idle, self._idle = self._idle, []
        await asyncio.gather(*map(_stop, idle))


async def _start(niceness: int) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "framegrep.stream.worker", str(niceness)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env={**ENVIRONMENT, **os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        process_group=0,  # Ctrl-C is for the parent to handle; in a session of its own, Linux would ignore its niceness
    )


async def _converse(worker: asyncio.subprocess.Process, job: jobs.Job, receive: Receive, patience: float) -> Any:
    assert worker.stdin
    assert worker.stdout
    worker.stdin.write(pickle.dumps(job))
    try:
        while True:
            async with asyncio.timeout(patience if patience < math.inf else None):
                size = int.from_bytes(await worker.stdout.readexactly(8))
                message = pickle.loads(await worker.stdout.readexactly(size))
            if message is None or isinstance(message, Exception):
                return message
            if handling := receive(message):
                await handling
    except TimeoutError:
        raise SourceError(f"reading it made no progress for {patience:g} s") from None
    except asyncio.IncompleteReadError:
        status = await worker.wait()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise SourceError(f"the process that was reading it died ({how})") from None


async def _stop(worker: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.communicate()


async def cancel(tasks: Collection[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
