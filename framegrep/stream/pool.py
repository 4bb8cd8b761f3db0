"""Worker processes, started when there is work for them.

They are not `multiprocessing`'s, which imports the user's script again in each worker and gives up on a whole pool
when one worker dies.
"""

import asyncio
import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from framegrep import limits
from framegrep.errors import SourceError
from framegrep.stream import jobs

ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would hand each frame-sized block back to the kernel, and fault it in again for the next frame.
    "MALLOC_MMAP_THRESHOLD_": str(2_200_000),
    "MALLOC_TRIM_THRESHOLD_": str(12_000_000),
    "MALLOC_ARENA_MAX": "1",
}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    def __init__(self, size: int) -> None:
        self._free = asyncio.Semaphore(size)
        self._idle: list[asyncio.subprocess.Process] = []

    async def run(self, job: jobs.Job, receive: Callable[[Any], None]) -> None:
        """Run a job on the next free worker, passing on each message. Raises the job's error."""
        async with self._free:
            worker = self._idle.pop() if self._idle else await _start()
            try:
                error = await _converse(worker, job, receive)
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

    async def close(self) -> None:
        await asyncio.gather(*map(_stop, self._idle))


async def _start() -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "framegrep.stream.worker"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env={**ENVIRONMENT, **os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,  # Ctrl-C is for the parent to handle
    )


async def _converse(worker: asyncio.subprocess.Process, job: jobs.Job, receive: Callable[[Any], None]) -> Any:
    assert worker.stdin
    assert worker.stdout
    worker.stdin.write(pickle.dumps(job))
    try:
        while True:
            async with asyncio.timeout(limits.SILENT_DECODER_SECONDS):
                size = int.from_bytes(await worker.stdout.readexactly(8))
                message = pickle.loads(await worker.stdout.readexactly(size))
            if message is None or isinstance(message, Exception):
                return message
            receive(message)
    except TimeoutError:
        raise SourceError(f"reading it made no progress for {limits.SILENT_DECODER_SECONDS:g} s") from None
    except asyncio.IncompleteReadError:
        status = await worker.wait()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise SourceError(f"the process that was reading it died ({how})") from None


async def _stop(worker: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.communicate()
