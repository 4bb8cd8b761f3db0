"""The work behind requests. It runs in worker processes, so these take and return plain values."""

import json
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from framegrep import export, status
from framegrep.index import catalog, records, sightings, standing
from framegrep.index.database import Database, Transaction
from framegrep.index.records import Source
from framegrep.index.standing import Raised
from framegrep.library import Library
from framegrep.selection import Selection, Shown
from framegrep.sighting import Unread
from framegrep.spot.engine import Question
from framegrep.spot.imaging import resize
from framegrep.stream.frames import File
from framegrep.stream.plan import Plan
from framegrep.stream.thumbnail import Thumbnail

PAGE, MOST_GAPS = 50, 200
PLAYABLE = (".mp4", ".m4v", ".mov", ".webm", ".mkv")

_database = cache(Database.open)


class Served(Library):
    """A library, and what only the server asks of it."""

    def page(self, question: Question, how: tuple[Any, ...], offset: int, limit: int | None, format: str) -> str:
        """`how` is the source, the period and the order."""
        limit = limit or (PAGE if format == "json" else None)
        source, start, end, sort = how
        hits, unread, notices = self.answer(question, source, start, end, sort, limit and offset + limit + 1)
        page, more = hits[offset:][:limit], bool(limit and len(hits) > offset + limit)
        if format != "json":
            return export.table(page, format)
        return json.dumps(
            {"hits": [h.as_dict() for h in page], "more": more, "unread": _gaps(unread), "notices": notices}
        )

    def text(self, source: str, start: float | None, end: float | None, format: str) -> str:
        if format != "json":
            return self.export(source, format, start, end)
        lines = [line.as_dict() for line in self.sightings(source, start, end)]
        with self._read() as (txn, _):
            for line in lines if start is not None and start == end else ():
                seen = sightings.load(txn, records.key_of_id(line["sighting"]) or b"")
                line["offset"] = seen.motion and seen.offset(start or 0)
        return json.dumps({"sightings": lines, "unread": _gaps(self.unread(source, start, end))})

    def jpeg(self, source: str, time: float, width: int | None) -> tuple[bytes, dict[str, str]]:
        """And its headers."""
        frame = self.frame(source, time)
        high, wide = frame.image.shape[:2]
        headers = {"X-Frame-Time": str(frame.time), "X-Frame-End": str(frame.end), "X-Frame-Size": f"{wide},{high}"}
        if width and width < wide:
            frame = frame._replace(image=resize(frame.image, width, max(round(high * width / wide), 1)))
        return frame.encode(), headers

    def small(self, sighting: str) -> Thumbnail:
        with self._read() as (txn, _):
            run = catalog.run(txn, records.run_of(records.key_of_id(sighting) or b""))
        if run and not run.live and run.spans_done == run.spans:
            return _file_thumbnail(self._database, self._shown, sighting, run.stamp)
        return self.thumbnail(sighting)

    def original(self, source: str) -> tuple[str, str | None, object]:
        """Its name; a file's path or URL, if it is as it was indexed; and what tells it from others of that name."""
        with self.footage(source) as footage:
            if isinstance(footage, File):
                footage.check()
                return self.name(source), footage.location, footage.run and (footage.run.stamp, footage.run.fingerprint)
            return self.name(source), None, footage

    def name(self, source: str) -> str:
        with self._read() as (_, selection):
            return selection.one(source).name

    def described(self, name: str | None) -> list[dict[str, Any]]:
        with self._read() as (txn, selection):
            sources = selection.every() if name is None else filter(None, [catalog.source(txn, name)])
            return [_described(txn, selection, each) for each in sources]

    def replay(self, questions: list[Question], after: int) -> list[Raised]:
        with self._read() as (txn, _):
            return [each for question in questions for each in standing.replay(txn, question, after, self._shown)]


def call[T](path: Path, shown: Shown, method: Callable[..., T], *arguments: object) -> T:
    return method(Served(_database(path), shown), *arguments)


@lru_cache(maxsize=2000)
def _file_thumbnail(database: Database, shown: Shown, sighting: str, stamp: str) -> Thumbnail:
    """A file that grows has another stamp, and its last sightings are numbered anew."""
    return Library(database, shown).thumbnail(sighting)


def _gaps(unread: list[Unread]) -> list[dict[str, Any]]:
    """A camera that drops often has thousands. The longest matter most."""
    longest = sorted(unread, key=lambda gap: gap.start - gap.end)[:MOST_GAPS]
    return [gap._asdict() for gap in sorted(longest)]


def _described(txn: Transaction, selection: Selection, source: Source) -> dict[str, Any]:
    info = status.info(txn, selection, source)
    kind = "live" if info.began else "video" if info.duration else "image"
    playable = kind == "video" and info.name.lower().endswith(PLAYABLE) and not info.damage
    plan = catalog.plan(txn, source.visible or 0) if playable else b""
    return {**info._asdict(), "kind": kind, "direct": bool(plan) and abs(Plan.origin_of(plan)) < 0.001}
