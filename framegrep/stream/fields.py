"""Deinterlacing. The two fields of a frame were taken at different times, so whatever moves has combed edges."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import av.filter

Timed = tuple[float, float, av.VideoFrame]  # shown from, shown until


class Deinterlacer:
    """Frames pass straight through until one is marked as interlaced. After that they come out one frame late."""

    def __init__(self) -> None:
        self._graph: av.filter.Graph | None = None
        self._form: object = None
        self._times: deque[tuple[float, float]] = deque()

    def push(self, timed: Timed) -> Iterator[Timed]:
        frame = timed[2]
        if self._form != (form := (frame.width, frame.height, frame.format.name)):
            yield from self.flush()
            self._form = form
        if not self._graph and frame.interlaced_frame and min(frame.width, frame.height) > 3:
            self._graph = graph = av.filter.Graph()
            graph.threads = 1
            source = graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=Fraction(1, 25))
            # It keeps the full detail of what stands still.
            graph.link_nodes(
                source, graph.add("bwdif", "send_frame:deint=interlaced"), graph.add("buffersink")
            ).configure()
        if self._graph:
            self._times.append(timed[:2])
            yield from self._filtered(frame)
        else:
            yield timed

    def flush(self) -> Iterator[Timed]:
        if self._graph:
            yield from self._filtered(None)
        self._graph = None

    def _filtered(self, frame: av.VideoFrame | None) -> Iterator[Timed]:
        assert self._graph
        self._graph.vpush(frame)
        with suppress(BlockingIOError, EOFError):
            while True:
                done = self._graph.vpull()
                yield *self._times.popleft(), done
