"""The stored records and their encoding. docs/format.md describes it; a change here needs a new format version."""

import hashlib
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgpack

from framegrep.errors import DatabaseError
from framegrep.geometry import Box, Quad
from framegrep.index.database import DAMAGED
from framegrep.marks import Marks
from framegrep.settings import Model, Settings
from framegrep.sighting import Evidence, Motion, Sighting
from framegrep.timing import Period

NUMBER = 4  # bytes, big-endian, so that keys sort as their numbers do
TENTHS = 10  # places are stored in tenths of a pixel, which msgpack packs in three bytes
MICROS = 1_000_000


class Source(NamedTuple):
    name: str
    current: int | None  # its complete run
    pending: int | None  # the run under way

    @property
    def visible(self) -> int | None:
        """Old sightings stay searchable until the new ones are complete."""
        return self.current or self.pending


class Run(NamedTuple):
    """One reading of a source, with one model and one set of options."""

    source: str
    location: str  # a path, or a URL that is never shown
    stamp: str  # differs once the source has changed
    settings: Settings
    duration: float
    spans: int
    spans_done: int = 0
    sightings: int = 0
    tail: tuple[int, ...] = ()  # the sightings that the next span may continue
    damage: str | None = None
    began: float = 0.0  # when a live source was added; its `duration` is the Unix time that it has been read to
    expired: int = 0  # how many of its sightings a retention has deleted
    arrived: float = 0.0  # when a file came into a watched folder; only such files raise alerts
    alert: int = 0  # the last alert id when such a file's latest span had been stored
    marks: Marks = Marks()
    fingerprint: bytes = b""  # of a local file's bytes
    touched: float = 0.0  # its change time when that was taken
    undo: tuple[int, tuple[int, ...]] | None = None  # `sightings` and `tail` before the latest span
    inode: int = 0

    @property
    def live(self) -> bool:
        return bool(self.began)

    @property
    def size(self) -> int:
        """Of a local file."""
        return int(self.stamp.partition(":")[0])

    def during(self, period: Period) -> Period:
        """In its own times."""
        return period if self.live else self.marks.within(period)


def number_key(number: int) -> bytes:
    return number.to_bytes(NUMBER, "big")


def key_number(key: bytes) -> int:
    return int.from_bytes(key, "big")


def sighting_key(run: int, number: int) -> bytes:
    return struct.pack(">II", run, number)


def sighting_id(key: bytes) -> str:
    return "{}-{}".format(*struct.unpack(">II", key))


def key_of_id(sighting: str) -> bytes | None:
    run, _, number = sighting.partition("-")
    try:
        return sighting_key(int(run), int(number))
    except ValueError, struct.error:
        return None


def run_of(key: bytes) -> int:
    return key_number(key[:NUMBER])


def time_key(run: int, time: float) -> bytes:
    return struct.pack(">IQ", run, round(min(max(time, 0), 1e12) * MICROS))


def key_time(key: bytes) -> float:
    return key_number(key[NUMBER:]) / MICROS


def digest_key(data: bytes) -> bytes:
    """Names and contents can be longer than a key may be."""
    return hashlib.blake2b(data, digest_size=16).digest()


def source_key(name: str) -> bytes:
    return digest_key(name.encode(errors="surrogateescape"))


def pack(record: Sequence[Any]) -> bytes:
    # File names need not be valid UTF-8.
    return bytes(msgpack.packb(record, unicode_errors="surrogateescape"))


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, use_list=False, unicode_errors="surrogateescape")


def unpack_source(data: bytes) -> Source:
    return Source(*unpack(data))


def unpack_run(data: bytes) -> Run:
    source, location, stamp, (model, *options), *rest = unpack(data)
    run = Run(source, location, stamp, Settings(Model(*model), *options), *rest)
    return run._replace(marks=Marks(*run.marks))


def pack_sighting(sighting: Sighting, entry: bytes) -> bytes:
    """The id of the entry that holds its content comes first, so that it can be had without unpacking."""
    start, end, time, quad, (_, layout, quality), motion = sighting
    first = round(start * MICROS)
    points = (*quad, motion.before, motion.after, motion.view[:2], motion.view[2:]) if motion else quad
    places = [round(value * TENTHS) for point in points for value in point]
    times = first, round(end * MICROS) - first, round(time * MICROS) - first
    return entry + pack([*times, places, layout, round(quality * 1000)])


def unpack_sighting(data: bytes, content: bytes) -> Sighting:
    try:
        first, length, best, places, layout, quality = msgpack.unpackb(data[NUMBER:])
    except (ValueError, TypeError) as error:
        raise DatabaseError(DAMAGED) from error
    values = (value / TENTHS for value in places)
    points = list(zip(values, values, strict=True))
    motion = Motion(points[4], points[5], Box(*points[6], *points[7])) if len(points) > 4 else None
    times = first / MICROS, (first + length) / MICROS, (first + best) / MICROS
    return Sighting(*times, Quad(*points[:4]), Evidence(content, layout, quality / 1000), motion)
