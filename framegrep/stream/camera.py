"""Reading a live source in a worker: one tracker for all its connections, which looks as often as there is time for."""

import math
import queue
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from framegrep.index import gaps
from framegrep.index.live import Update
from framegrep.settings import PRESETS
from framegrep.spot.engine import Matcher, Spotter
from framegrep.stream import jobs, thumbnail
from framegrep.stream.connection import Arrival
from framegrep.stream.packets import Decoder, Header, Packet
from framegrep.stream.picture import DecodedPicture, Screen
from framegrep.stream.receiver import Lost, Receiver
from framegrep.stream.tracker import Tracker

# Seconds that a packet has waited.
BEHIND = 0.4  # beyond this, looks are further apart
FAR_BEHIND = 1.4  # and beyond this there are none, until decoding has caught up

SPARSE_LOOK = 1.0  # seconds between looks while behind
LONGEST_UNSEEN = 1.5  # a longer time between two looks is on record as not read
UPDATE_SECONDS = 1.0  # while nothing changes; each update is a write to disk
FRAMELESS_SECONDS, FRAMELESS_PACKETS = 2.5, 20


class Camera:
    def __init__(self, job: jobs.Watch, spotter: Spotter, matcher: Matcher, send: Callable[[object], None]) -> None:
        self._preset = PRESETS[job.settings.preset]
        self._new_tracker = partial(Tracker, spotter, matcher, self._preset)
        self._tracker, self._screen = self._new_tracker(), Screen(job.settings.regions, job.settings.ignore)
        self._send, self._receiver = send, Receiver(job)
        self._decoder: Decoder | None = None
        self._picture: DecodedPicture | None = None  # the newest
        self._looked = self._since = self._until = 0.0
        self._cause = gaps.NOT_RUNNING  # of the break before `since`
        self._break: str | None = gaps.NOT_RUNNING  # the cause of one that is under way
        self._best: dict[int, float] = {}  # of each track, the time of the frame that was last told
        self._updated = self._told = self._framed = self._lag = self._step = 0.0
        self._frameless = self._frames = self._dropped = 0
        self._backlog: tuple[float, float] | None = None  # a wait that was far behind, and when it was seen
        self._skipping = False
        self._error: str | None = None

    def run(self) -> None:
        while True:
            with suppress(queue.Empty):
                item = self._receiver.items.get(timeout=UPDATE_SECONDS / 2)
                if isinstance(item, Arrival):
                    self._take(item.packet, time.monotonic() - item.came)
                elif isinstance(item, Header):
                    self._decoder, self._frameless, self._skipping = Decoder(item, rough=True), 0, False
                    self._framed = time.monotonic()
                else:
                    self._lose(item)
                    if item.final:
                        return
            if time.monotonic() - self._told >= UPDATE_SECONDS:
                self._tell()

    def _tell(self) -> None:
        reading = self._decoder is not None and self._error is None and self._picture is not None
        error = self._error or self._receiver.recording_error
        self._send(jobs.Health(reading, error, self._lag, self._frames, self._dropped))
        self._told, self._frames, self._dropped = time.monotonic(), 0, 0

    def _lose(self, lost: Lost) -> None:
        if self._decoder:
            self._decode(None, math.inf)
        if self._picture and not self._break:
            self._look(last=lost.final, force=True)
        self._decoder, self._error = None, lost.cause
        if lost.cause:
            self._break = gaps.OFFLINE
            self._tell()

    def _take(self, packet: Packet, waited: float) -> None:
        assert self._decoder
        now = time.monotonic()
        if self._skipping and packet.key and waited < BEHIND:
            self._decoder, self._skipping, self._framed = Decoder(self._decoder.header, rough=True), False, now
        elif waited < FAR_BEHIND or self._skipping:
            self._backlog = None
        elif self._backlog is None or now - self._backlog[1] > 0.5:
            # If even decoding alone gains nothing, all that waits is given up.
            self._skipping = self._backlog is not None and waited > self._backlog[0] - 0.25
            self._backlog = waited, now
        if self._skipping:
            self._frames, self._dropped, self._break = self._frames + 1, self._dropped + 1, gaps.OVERLOADED
            return
        self._frameless += 1
        self._decode(packet, waited)
        if self._frameless > FRAMELESS_PACKETS and time.monotonic() - self._framed > FRAMELESS_SECONDS:
            self._receiver.give_up(self._decoder.header)

    def _decode(self, packet: Packet | None, waited: float) -> None:
        assert self._decoder
        for timed in self._decoder.frames(packet):
            self._frameless, self._framed, self._frames = 0, time.monotonic(), self._frames + 1
            if not self._picture or timed[0] > self._picture.time:
                self._show(self._screen.show(timed, self._decoder.aspect, self._decoder.header.orientation), waited)

    def _show(self, picture: DecodedPicture, waited: float) -> None:
        before = self._picture
        if before:
            usual, self._step = self._step, picture.time - before.time
            if self._step > LONGEST_UNSEEN + 2 * usual:
                self._break = self._break or gaps.OFFLINE
        if before and not self._break:
            before.end = picture.time
        if not self._tracker.takes(picture):
            self._look(last=True, force=True)
            self._tracker = self._new_tracker()
        elif self._break and self._until > self._since:
            self._update(force=True)
        if self._break:
            self._since, self._cause, self._break = picture.time, self._break, None
            self._until = self._looked = picture.time
        self._picture, due = picture, self._tracker.hold(picture)
        if due and (waited < BEHIND or (waited < FAR_BEHIND and picture.time - self._looked >= SPARSE_LOOK)):
            if before and before.time - self._looked > LONGEST_UNSEEN:
                self._update(force=True)
                self._since, self._cause = picture.time, gaps.OVERLOADED
            self._look()
        elif due and waited < math.inf:
            self._dropped += 1
        if self._error or not before:
            self._error = None
            self._tell()

    def _look(self, last: bool = False, force: bool = False) -> None:
        assert self._picture
        self._tracker.look(last)
        self._looked, self._until = self._picture.time, self._picture.end
        self._update(force)
        self._lag = max(time.time() - self._picture.time, 0)

    def _update(self, force: bool) -> None:
        assert self._picture
        showing, ended = self._tracker.changes()
        best = {track: each.time for track, each in showing.items()}
        if force or ended or best != self._best or time.monotonic() - self._updated >= UPDATE_SECONDS:
            clearer = {track: each for track, each in (showing | ended).items() if each.time != self._best.get(track)}
            small = {}
            if clearer:
                image = self._picture.colour
                small = {track: thumbnail.make(image, each.quad, thumbnail.STORED) for track, each in clearer.items()}
            self._send(Update(self._since, self._until, self._cause, showing, ended, small))
            self._best, self._updated = best, time.monotonic()
