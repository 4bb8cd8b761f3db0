"""A worker process. It takes pickled jobs on its standard input and answers on its standard output.

While indexing, decoders and networks run only here, so that one that crashes or hangs costs a single file.
"""

import ctypes
import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import av
import cv2

from framegrep.errors import FramegrepError, SourceError, cause, internal
from framegrep.settings import PRESETS
from framegrep.spot import models
from framegrep.stream import jobs, remote
from framegrep.stream.camera import Camera
from framegrep.stream.media import DAMAGED, EPSILON, Media
from framegrep.stream.photo import read_example, read_photo
from framegrep.stream.picture import pictures
from framegrep.stream.tracker import Tracker

HEARTBEAT_SECONDS = 0.25

Send = Callable[[object], None]
load_spotter = lru_cache(maxsize=1)(models.load_spotter)


def run(job: jobs.Job, send: Send) -> None:
    due = time.monotonic() + HEARTBEAT_SECONDS

    def alive(reached: float = 0.0) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + HEARTBEAT_SECONDS
            send(jobs.Reached(reached))

    match job:
        case jobs.Head(url):
            send(remote.head(url))
        case jobs.Download(url, path):
            remote.download(url, Path(path), alive)
        case jobs.Survey(location):
            send(Media(location).plan(alive))
        case jobs.Read():
            _make_room()
            _read(job, send, alive)
        case jobs.Watch(settings=settings):
            spotter = load_spotter(settings.model, settings.preset)
            Camera(job, spotter, models.load_matcher(settings.model.kind), send).run()
        case jobs.Example(path, model):
            send(read_example(path, load_spotter(model, "balanced")))
        case jobs.Call(function):
            send([function()])  # by itself, None would end the answer


def _read(job: jobs.Read, send: Send, alive: Callable[[float], None]) -> None:
    location, plan, (model, preset, regions, ignore), spans = job
    spotter, matcher, effort = load_spotter(model, preset), models.load_matcher(model.kind), PRESETS[preset]
    media, first = Media(location, rough=True), min(spans)
    frames = pictures(media, plan, spans[first][0], regions, ignore, alive)
    picture = next(frames, None)
    if picture is None and first == 0:
        raise SourceError("none of its frames can be decoded")
    if picture and not plan.duration:
        send(jobs.Span(0, read_photo(picture, spotter, effort), media.damage))
        return
    for number, (start, end) in spans.items():
        tracker = Tracker(spotter, matcher, effort)
        damage = None if picture else DAMAGED
        while picture and picture.time < end - EPSILON:
            if picture.time >= start - EPSILON:
                tracker.feed(picture)
            picture = next(frames, None)
        send(jobs.Span(number, tracker.finish(), media.damage or damage))


def _make_room() -> None:
    """glibc keeps the holes that the last job's frames left, which this one's may not fit."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints is taken for an answer
    cv2.setNumThreads(0)
    os.nice(int(sys.argv[1]))
    waiting: queue.SimpleQueue[jobs.Job] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # the parent has finished, or has died

    def send(message: object) -> None:
        data = pickle.dumps(message)
        try:
            answers.write(len(data).to_bytes(8) + data)
            answers.flush()
        except BrokenPipeError:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            run(waiting.get(), send)
        except FramegrepError as error:
            send(error)
        except (av.FFmpegError, OSError, MemoryError) as error:
            send(SourceError(cause(error)))
        except Exception as error:  # a fault of ours, which must not cost the other files
            send(SourceError(internal(error)))
        else:
            send(None)


if __name__ == "__main__":
    main()
