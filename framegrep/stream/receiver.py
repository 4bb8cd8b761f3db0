"""The thread that stays connected to a live source and records it. It never waits for the tracker."""

import queue
import threading
import time
from typing import NamedTuple

from framegrep.errors import SourceError, cause, internal
from framegrep.stream import jobs
from framegrep.stream.connection import Arrival, Source
from framegrep.stream.inputs import is_url
from framegrep.stream.packets import Header
from framegrep.stream.recording import Recorder

RETRY_SECONDS = 0.5
REFUSED_SECONDS = 2.0  # cameras lock out a client that gives a wrong password too often


class Lost(NamedTuple):
    cause: str | None  # None at the end of a file
    final: bool


class Receiver:
    def __init__(self, job: jobs.Watch) -> None:
        self.items: queue.SimpleQueue[Header | Arrival | Lost] = queue.SimpleQueue()
        self.recording_error: str | None = None
        self._source, self._loop = Source(job), job.loop
        self._recorder = Recorder(*job.recording) if job.recording else None
        self._is_file = job.play and not is_url(job.location)
        self._useless: Header | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def give_up(self, header: Header) -> None:
        """That connection's packets hold no frames."""
        self._useless = header

    def _run(self) -> None:
        while True:
            began = time.monotonic()
            try:
                self._receive()
                lost = Lost(None, final=not self._loop)
            except SourceError as error:
                lost = Lost(str(error), final=self._is_file)
            except Exception as error:
                lost = Lost(internal(error), final=False)
            if self._recorder:
                self._recorder.close()
            self.items.put(lost)
            if lost.final:
                return
            if lost.cause:
                pause = REFUSED_SECONDS if "401" in lost.cause else RETRY_SECONDS
                time.sleep(max(began + pause - time.monotonic(), 0))

    def _receive(self) -> None:
        header = None
        for item in self._source.receive():
            if isinstance(item, Header):
                header = item
            elif header is self._useless:
                raise SourceError("it sends packets that hold no frames")
            elif self._recorder and header:
                try:
                    self._recorder.write(header, item.packet)
                    self.recording_error = None if item.packet.key else self.recording_error
                except OSError as error:
                    self.recording_error = f"it cannot be recorded: {cause(error)}"
            self.items.put(item)
        if header is None:
            raise SourceError("it holds no frames")
