"""A live stream's packets as plain values, which are both recorded and read, and the decoder for them."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import av

from framegrep import limits
from framegrep.index.records import MICROS
from framegrep.stream.fields import Deinterlacer, Timed
from framegrep.stream.media import as_fraction
from framegrep.stream.picture import Orientation
from framegrep.stream.shortcuts import ROUGH


class Header(NamedTuple):
    """All that decoding needs, for the packets of one connection."""

    joined: float
    codec: str
    extradata: bytes
    size: tuple[int, int]
    aspect: tuple[int, int]  # of a pixel, if the container states it
    orientation: Orientation | None  # likewise
    step: float  # between frames, as far as the stream says


class Packet(NamedTuple):
    time: float
    key: bool
    data: bytes


class Decoder:
    def __init__(self, header: Header, threads: int = 1, *, rough: bool = False) -> None:
        self.header = header
        context = av.CodecContext.create(av.Codec(header.codec, "r"))
        assert isinstance(context, av.VideoCodecContext)
        context.extradata, (context.width, context.height) = header.extradata or None, header.size
        context.options, context.thread_count = {"max_pixels": str(limits.PICTURE_PIXELS)}, threads
        context.thread_type = "AUTO"
        if rough and context.name == "h264":
            context.options = {**context.options, **ROUGH}
        self._context, self._step, self._last = context, header.step, 0.0
        self._fields = Deinterlacer()

    @property
    def aspect(self) -> Fraction:
        return Fraction(*self.header.aspect) or as_fraction(self._context.sample_aspect_ratio) or Fraction(1)

    def frames(self, packet: Packet | None) -> Iterator[Timed]:
        """None asks for the last ones. How long each is shown is a guess, since the next has not come."""
        coded = None
        if packet:
            coded = av.Packet(len(packet.data))  # of FFmpeg's own making, which pads it
            coded.update(packet.data)
            coded.pts, coded.is_keyframe = round(packet.time * MICROS), packet.key
        try:
            frames = self._context.decode(coded)
        except av.FFmpegError:
            return
        for frame in frames:
            if frame.pts is not None and (time := frame.pts / MICROS) > self._last:
                # A pause is no guide to the next step, unless the steps are all that long.
                self._step = min(time - self._last, 2 * self._step) if self._last else self._step
                self._last = time
                yield from self._fields.push((time, round(time + self._step, 6), frame))
        if not packet:
            yield from self._fields.flush()
