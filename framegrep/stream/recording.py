"""Recording live video as it came, and reading it back.

A segment is a header and packets with their Unix times; docs/format.md has the layout. Unlike a muxer's output, it can
be read to its last packet while it is being written or after a crash, and it holds any codec and any timestamps.
"""

import os
import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgpack

from framegrep.index.records import MICROS
from framegrep.stream import ring
from framegrep.stream.media import lasting
from framegrep.stream.packets import Decoder, Header, Packet
from framegrep.stream.picture import DecodedPicture, Screen

RECORD = struct.Struct("<qIB")  # time, size, kind
PLAIN, KEY, HEADER = 0, 1, 2
SEGMENT_SECONDS, SEGMENT_BYTES = 30.0, 64 << 20
PARTS = 10  # a segment is at most this part of a cap, since whole ones are deleted


class Recorder:
    def __init__(self, folder: Path, caps: ring.Caps) -> None:
        self._folder = folder
        self._seconds, self._bytes = min(SEGMENT_SECONDS, caps.seconds / PARTS), min(SEGMENT_BYTES, caps.size / PARTS)
        self._file: BinaryIO | None = None
        self._start = 0.0

    def write(self, header: Header, packet: Packet) -> None:
        """After an error, recording goes on from the next keyframe."""
        try:
            file = self._file
            if packet.key and (not file or packet.time - self._start >= self._seconds or file.tell() >= self._bytes):
                self._begin(header, packet.time)
            if self._file:
                self._file.write(RECORD.pack(round(packet.time * MICROS), len(packet.data), packet.key) + packet.data)
                self._file.flush()
        except OSError:
            self.close()
            raise

    def _begin(self, header: Header, time: float) -> None:
        self.close()
        for folder in (self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        descriptor = os.open(ring.segment_path(self._folder, time), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        self._file, self._start, packed = os.fdopen(descriptor, "wb"), time, msgpack.packb(header)
        self._file.write(RECORD.pack(0, len(packed), HEADER) + packed)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
        self._file = None


def pictures(folder: Path, start: float, threads: int) -> Iterator[DecodedPicture]:
    """From the one that is shown at `start`; if none is, from the last before it or else the first after it."""
    screen, earlier = Screen(), None
    packets = _packets(folder, start)
    upcoming = next(packets, None)

    def connection(decoder: Decoder) -> Iterator[Packet | None]:
        nonlocal upcoming
        while upcoming and upcoming[0] == decoder.header:
            yield upcoming[1]
            upcoming = next(packets, None)
        yield None

    while upcoming:
        decoder = Decoder(upcoming[0], threads)
        for timed in lasting(each for packet in connection(decoder) for each in decoder.frames(packet)):
            picture = screen.show(timed, decoder.aspect, decoder.header.orientation)
            if picture.time <= start:
                earlier = picture
                continue
            yield from filter(None, (earlier, picture))
            earlier = None
    yield from filter(None, [earlier])


def _packets(folder: Path, start: float) -> Iterator[tuple[Header, Packet]]:
    """From the last keyframe that is not after `start`."""
    names = ring.segments(folder)
    first = max(bisect_right(names, ring.segment_path(folder, min(start, 1e10)).name) - 1, 0)
    for name in names[first:]:
        with suppress(FileNotFoundError), (folder / name).open("rb") as file:
            records = list(_records(file))
            keys = [index for index, (time, kind, _, _) in enumerate(records) if kind == KEY and time <= start]
            if not records or records[0][1] != HEADER:
                continue
            header = Header(*msgpack.unpackb(os.pread(file.fileno(), *records[0][2:]), use_list=False))
            for time, kind, size, offset in records[max(keys, default=1) :]:
                yield header, Packet(time, kind == KEY, os.pread(file.fileno(), size, offset))


def _records(file: BinaryIO) -> Iterator[tuple[float, int, int, int]]:
    """Time, kind, size and offset. The last may be half written, and a power cut may have left zeros."""
    offset, length = RECORD.size, os.fstat(file.fileno()).st_size
    while offset <= length:
        time, size, kind = RECORD.unpack(os.pread(file.fileno(), RECORD.size, offset - RECORD.size))
        if not size or offset + size > length:
            return
        yield time / MICROS, kind, size, offset
        offset += size + RECORD.size
