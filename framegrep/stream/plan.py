"""The plan of a file: its clock, the keyframes where decoding can begin, and its spans."""

import math
from bisect import bisect_right
from typing import NamedTuple

import msgpack

from framegrep.marks import Marks

SPAN_SECONDS = 20.0
TRIED_KEYS = 3  # before a time; if none of them yields its frame, decoding begins at the start


class Key(NamedTuple):
    """A keyframe, and how to know its packet again."""

    time: float
    pts: int  # as in the file
    position: int | None
    size: int
    shift: int  # what the clock adds to timestamps here
    step: int  # and how far apart they last were
    crc: int | None = None  # of all the packets before it


class Plan(NamedTuple):
    duration: float  # 0 for a still image
    origin: float  # the file's timestamp, in seconds, where playback begins
    keys: tuple[Key, ...]  # none if the file must be read in order from its start
    damage: str | None = None
    marks: Marks = Marks()
    crc: int | None = None  # of all its packets

    @property
    def spans(self) -> list[tuple[float, float]]:
        """Start and end times. They depend on the file alone, so that a later run can resume."""
        every = (SPAN_SECONDS * count for count in range(1, math.ceil(self.duration / SPAN_SECONDS)))
        cuts = [0.0]
        for time in (key.time for key in self.keys) if self.keys else every:
            if time - cuts[-1] >= SPAN_SECONDS - 0.5 and self.duration - time >= SPAN_SECONDS / 4:
                cuts.append(time)
        return list(zip(cuts, [*cuts[1:], math.inf], strict=True))

    def continues(self, old: Plan) -> bool:
        """Whether it has the spans of the plan that the file had when it was shorter, apart from the last one's end."""
        kept, spans = [(key.time, key.crc) for key in old.keys], old.spans
        now = [(key.time, key.crc) for key in self.keys[: len(kept)]]
        same = (self.origin, bool(self.keys), now) == (old.origin, bool(old.keys), kept)
        return same and 0 < old.duration <= self.duration and self.spans[: len(spans) - 1] == spans[:-1]

    def around(self, start: float) -> Plan:
        """With only the keyframes that decoding from that time can use. Its spans are not the file's."""
        after = bisect_right(self.keys, start + 0.001, key=lambda key: key.time)
        return self._replace(keys=self.keys[:1] + self.keys[max(after - TRIED_KEYS, 1) : after])

    def pack(self) -> bytes:
        return bytes(msgpack.packb(self))

    @staticmethod
    def origin_of(data: bytes) -> float:
        """Without unpacking the keyframes."""
        fields = msgpack.Unpacker()
        fields.feed(data[:32])
        fields.read_array_header()
        fields.skip()
        return float(fields.unpack())

    @classmethod
    def unpack(cls, data: bytes) -> Plan:
        plan = cls(*msgpack.unpackb(data))
        return plan._replace(keys=tuple(Key(*key) for key in plan.keys), marks=Marks(*plan.marks))
