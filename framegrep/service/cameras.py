"""Keeping one live source read: a worker of its own, started again if it dies or hangs."""

import asyncio
import logging
import time
from collections import Counter

from framegrep.errors import told
from framegrep.index import catalog, live
from framegrep.index.database import Database
from framegrep.index.listings import LOOPED, STREAM, Listing
from framegrep.index.sightings import Write
from framegrep.stream import jobs, ring
from framegrep.stream.pool import Pool

SILENT_SECONDS = 30.0  # a worker speaks every second, but first it loads the model
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 30.0  # before a worker is started again; it doubles while they keep failing

log = logging.getLogger(__name__)


class Camera:
    def __init__(
        self, database: Database, listing: Listing, run: int, caps: ring.Caps | None, write: Write, counts: Counter[str]
    ) -> None:
        """`counts` outlives it: frames, dropped frames and reconnects."""
        self.listing, self.run, self.counts = listing, run, counts
        self.state, self.lag = "connecting", 0.0
        self.error: str | None = None
        self._database, self._caps, self._write = database, caps, write
        self._was_live = False
        self.task = asyncio.create_task(self._keep_reading())

    async def _keep_reading(self) -> None:
        pause = FIRST_PAUSE
        while True:
            began = time.monotonic()
            try:
                await self._read()
            except Exception as error:  # one camera must not end the service
                self._note(False, told(error))
                pause = FIRST_PAUSE if time.monotonic() - began > LONGEST_PAUSE else min(2 * pause, LONGEST_PAUSE)
                await asyncio.sleep(pause)
            else:
                self.state = "ended"
                return

    async def _read(self) -> None:
        with self._database.read() as txn:
            if not (record := catalog.run(txn, self.run)):
                return
        pool, writer = Pool(1, patience=SILENT_SECONDS), live.Writer(self.run, self._write)
        recording = (ring.folder(self._database.path, self.run), self._caps) if self._caps else None
        kind, unread = self.listing.kind, record.duration == record.began
        how = record.settings, record.duration, unread, kind != STREAM, kind == LOOPED, recording
        job = jobs.Watch(self.listing.location, *how)

        async def receive(message: jobs.Health | live.Update) -> None:
            if isinstance(message, live.Update):
                await asyncio.to_thread(writer.commit, message)
                return
            self.counts.update(frames=message.frames, dropped=message.dropped)
            self.lag = message.lag
            self._note(message.reading, message.error)

        try:
            await pool.run(job, receive)
        finally:
            await pool.close()  # its receiver may still be connected

    def _note(self, reading: bool, error: str | None) -> None:
        if reading and self.state != "live":
            self.counts["reconnects"] += self._was_live
            self._was_live = True
            log.info("%s: reading", self.listing.name)
        if error and error != self.error:
            log.warning("%s: %s", self.listing.name, error)
        self.state, self.error = "live" if reading else "offline" if error else self.state, error
