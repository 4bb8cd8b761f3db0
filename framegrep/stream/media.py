"""Demuxing and decoding one file with PyAV."""

import itertools
import math
import re
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from framegrep import limits
from framegrep.errors import SourceError, cause
from framegrep.marks import Marks
from framegrep.stream import metadata
from framegrep.stream.clock import Clock
from framegrep.stream.fields import Deinterlacer, Timed
from framegrep.stream.inputs import is_url
from framegrep.stream.plan import TRIED_KEYS, Key, Plan
from framegrep.stream.remote import RemoteFile
from framegrep.stream.shortcuts import ROUGH, Skipper

# FFmpeg renders text files as video, and follows playlists to other files and hosts.
NOT_MEDIA = {"tty", "bin", "xbin", "idf", "adf", "concat", "hls", "dash", "imf"}
# These have no index, so a seek by time guesses; and a recorder may restart their clock.
BROADCAST = {"mpegts", "mpeg", "mpegvideo"}
KEY_SPACING = 0.9  # seconds; where every frame is a keyframe, only some are listed
DAMAGED = "some frames are damaged and were left out"
CUT_SHORT = "the file is cut short"
TRANSPORT_PACKETS = 188, 192, 204  # bytes
EPSILON = 1e-6
_TAGGED_LENGTH = re.compile(r"(\d{1,5}):(\d\d):(\d\d)\.\d+")  # Matroska's, for each stream


class Media:
    def __init__(self, location: str, threads: int = 1, *, rough: bool = False) -> None:
        """One thread suits indexing, which has a worker for each core. So do `rough` frames, without repeats."""
        self._location, self._threads, self._rough = location, threads, rough
        self.damage: str | None = None
        self.pixel_aspect = Fraction(1)

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        with ExitStack() as stack:
            file: Any = stack.enter_context(RemoteFile(self._location)) if is_url(self._location) else self._location
            # Without `pattern_type`, a name such as 100%d.png stands for a series of images.
            options = {"protocol_whitelist": "file", "pattern_type": "none", "max_pixels": str(limits.PICTURE_PIXELS)}
            try:
                container = stack.enter_context(av.open(file, "r", options=options))
            except av.FFmpegError as error:
                known = isinstance(error, av.InvalidDataError | EOFError | ValueError)
                raise SourceError(self._why_unreadable() if known else cause(error)) from None
            if container.format.name in NOT_MEDIA:
                raise SourceError("not a video or an image")
            stream = main_stream(container)
            self.pixel_aspect = as_fraction(stream.sample_aspect_ratio) or Fraction(1)
            yield container, stream

    def _why_unreadable(self) -> str:
        if not is_url(self._location):
            with Path(self._location).open("rb") as file:
                if file.read(8)[4:] == b"ftyp":
                    return "it is cut short, or still being recorded: the index at its end is missing or damaged"
        return "not a video or an image, or a damaged one"

    def plan(self, alive: Callable[[], None] = lambda: None) -> Plan:
        """One pass over the packets. Only the first is decoded, for its tags."""
        with self._open() as (container, stream):
            base, origin = as_fraction(stream.time_base), (container.start_time or 0) / av.time_base
            clock, usual = Clock(base, container.format.name in BROADCAST), 1 / frame_rate(stream)
            keys: list[Key] = []
            count, first, end, crc = 0, math.inf, 0.0, 0
            timed = container.format.name != "avi"  # AVI keeps no presentation times
            tags = [container.metadata, stream.metadata, *(each.metadata for each in container.streams.data)]
            for packet in self._packets(container, stream):
                alive()
                if not count:
                    tags.append(_frame_tags(stream, packet))
                count, before, crc = count + 1, crc, zlib.crc32(memoryview(packet), crc)
                length = float((packet.duration or 0) * base) or usual
                if packet.pts is None:
                    timed, end = False, end + length
                    continue
                shift = clock.advance(packet.pts, packet.dts, packet.duration or 0)
                time = round(float((packet.pts + shift) * base) - origin, 6)
                first, end = min(first, time), max(end, time + length)
                if packet.is_keyframe and time >= (keys[-1].time + KEY_SPACING if keys else 0):
                    keys.append(Key(time, packet.pts, packet.pos, packet.size, shift, clock.step, before))
            if not count:
                raise SourceError("it holds no frames")
            marks = Marks(*metadata.stated(tags), 1 / usual)
            if count == 1 and not _is_video(container):
                if not stream.codec_context.width:  # FFmpeg does not say which
                    raise SourceError(f"it is damaged, or past the limit of {limits.PICTURE_PIXELS:,} pixels")
                return Plan(0.0, origin, (), CUT_SHORT if _ends_early(stream, packet) else None, marks, crc)
            if len(container.streams) == 1 and 0 < first < math.inf:  # a bare stream does not say where it begins
                origin, end = origin + first, end - first
                keys = [key._replace(time=round(key.time - first, 6)) for key in keys]
            elif 0 < first < math.inf:
                marks = marks._replace(first=first)
            if container.format.name == "avi" and not stream.codec_context.has_b_frames:
                timed = True
            damage = _truncation(container, stream, end) or self.damage or _ends_early(stream, packet) * CUT_SHORT
            return Plan(round(end, 6), origin, tuple(keys) if timed else (), damage or None, marks, crc)

    def holds(self, plan: Plan, time: float, grown: bool) -> bool:
        """Whether the packets between the keyframes around that time are those that were planned."""
        after = bisect_right(plan.keys, time, key=lambda key: key.time)
        key, wanted = plan.keys[after - 1] if after > 1 else None, (plan.keys[after:] or [plan])[0].crc
        if wanted is None or (grown and after == len(plan.keys)):  # the last packet may not have been whole
            return True
        with self._open() as (container, stream):
            if not (packets := self._seek(container, stream, key) if key else self._packets(container, stream)):
                return True  # decoding finds the keyframe by its size and place, or nothing
            crc = (key and key.crc) or 0
            return any((crc := zlib.crc32(memoryview(packet), crc)) == wanted for packet in packets)

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet[Any]]:
        try:
            yield from (packet for packet in container.demux(stream) if packet.size)
        except av.FFmpegError as error:
            self.damage = f"the file cannot be read to its end ({cause(error)})"

    def frames(self, plan: Plan, start: float, alive: Callable[[float], None]) -> Iterator[Timed]:
        """From the frame that is shown at `start` to the last."""
        earlier = [key for key in plan.keys[1:] if key.time <= start + EPSILON]
        # A keyframe may only begin a gradual refresh, and yield no picture until later. Then go further back.
        for key in [*earlier[: -TRIED_KEYS - 1 : -1], None]:
            frames = lasting(self._decode(plan, key, start))
            first = next(frames, None)
            if key is None or (first and first[0] <= start + EPSILON):
                for timed in itertools.chain([first] if first else [], frames):
                    alive(timed[0])
                    if timed[1] > start + EPSILON or not plan.duration:
                        yield timed
                return

    def _decode(self, plan: Plan, key: Key | None, start: float) -> Iterator[Timed]:
        with ExitStack() as stack:
            container, stream = stack.enter_context(self._open())
            packets = self._packets(container, stream)
            if key and not (packets := self._seek(container, stream, key)):  # type: ignore[assignment]
                # Passing over packets from the start is slower than a seek, but cannot land late.
                container, stream = stack.enter_context(self._open())
                packets = itertools.dropwhile(lambda packet: not _is_key(packet, key), self._packets(container, stream))
            decoder, base = stream.codec_context, as_fraction(stream.time_base)
            decoder.thread_count, decoder.thread_type = self._threads, "AUTO"
            clock = Clock(base, container.format.name in BROADCAST, *((key.shift, key.step) if key else ()))
            seconds, usual, due = float(base), 1 / frame_rate(stream), 0.0
            reordered = container.format.name == "avi" and not plan.keys
            fields = Deinterlacer()
            skipper = Skipper(decoder, start, self._rough) if decoder.name == "h264" and plan.keys else None
            if self._rough and skipper:
                decoder.options = {**decoder.options, **ROUGH}
            for packet in itertools.chain(packets, [None]):
                if packet is not None and packet.pts is not None:
                    shift = clock.advance(packet.pts, packet.dts, packet.duration or 0)
                    packet.pts += shift
                    if skipper:
                        skipper.before(packet.pts * seconds - plan.origin, packet.size)
                try:
                    frames = decoder.decode(packet)
                except av.FFmpegError:
                    # Just after a seek, frames that lean on ones before the keyframe are expected to fail.
                    self.damage = DAMAGED if due or not key else self.damage
                    continue
                for frame in frames:
                    time = due if frame.pts is None or reordered else max(frame.pts * seconds - plan.origin, 0)
                    due = time + ((frame.duration or 0) * seconds or usual)
                    if frame.is_corrupt:
                        self.damage = DAMAGED
                    if container.format.name in BROADCAST:  # a channel switches between 4:3 and 16:9
                        self.pixel_aspect = as_fraction(decoder.sample_aspect_ratio) or self.pixel_aspect
                    yield from fields.push((round(time, 6), round(due, 6), frame) if plan.duration else (0, 0, frame))
            yield from fields.flush()

    def sound(self, plan: Plan, start: float) -> Iterator[tuple[float, av.AudioFrame]]:
        """The frames of its first sound track with their times, from a little before `start`, up to any damage."""
        with self._open() as (container, video), suppress(av.FFmpegError):
            if not container.streams.audio or not (stream := container.streams.audio[0]).codec_context:
                return
            key = next((key for key in reversed(plan.keys[1:]) if key.time <= start - 1), None)
            shift = key.shift if key and self._seek(container, video, key) else 0
            ticks = round(shift * as_fraction(video.time_base) / (base := as_fraction(stream.time_base)))
            clock = Clock(base, container.format.name in BROADCAST, ticks)
            for packet in container.demux(stream):
                if packet.pts is not None:
                    packet.pts += clock.advance(packet.pts, packet.dts, packet.duration or 0)
                for frame in stream.codec_context.decode(packet if packet.size else None):
                    if frame.pts is not None:
                        yield float(frame.pts * base) - plan.origin, frame

    def _seek(self, container: InputContainer, stream: av.VideoStream, key: Key) -> Iterator[av.Packet[Any]] | None:
        try:
            if container.format.name in BROADCAST and key.position is not None:
                container.seek(key.position, unsupported_byte_offset=True)
            else:
                container.seek(key.pts, stream=stream)
        except av.FFmpegError:
            return None
        packets = self._packets(container, stream)
        for packet in packets:
            if _is_key(packet, key):
                return itertools.chain([packet], packets)
            if packet.dts is not None and packet.dts > key.pts:
                break
        return None


def _frame_tags(stream: av.VideoStream, packet: av.Packet[Any]) -> dict[str, str]:
    """EXIF comes with the picture, and so does MPEG's timecode, which encoders begin at 0 if they were given none."""
    with suppress(av.FFmpegError):
        stream.codec_context.thread_count = 1
        for frame in stream.codec_context.decode(packet) or stream.codec_context.decode(None):
            return {name: value for name, value in frame.metadata.items() if value.strip("0:;")}
    return {}


def _truncation(container: InputContainer, stream: av.VideoStream, end: float) -> str | None:
    stated = float((stream.duration or 0) * as_fraction(stream.time_base))
    if container.format.name == "avi":
        stated = float(stream.frames * as_fraction(stream.time_base))
    if not stated and len(container.streams) == 1:
        stated = (container.duration or 0) / av.time_base - max(container.start_time or 0, 0) / av.time_base
    elif not stated and (tag := _TAGGED_LENGTH.fullmatch(stream.metadata.get("DURATION", ""))):
        stated = 3600 * int(tag[1]) + 60 * int(tag[2]) + int(tag[3]) - (container.start_time or 0) / av.time_base
    if container.format.name not in BROADCAST and stated > end + 1:
        return f"{CUT_SHORT}: it holds {end:.1f} s of {stated:.1f} s"
    whole = container.format.name != "mpegts" or any((container.size or 0) % size == 0 for size in TRANSPORT_PACKETS)
    return None if whole else CUT_SHORT


def _ends_early(stream: av.VideoStream, last: av.Packet[Any]) -> bool:
    """The decoder fills in the rest of a JPEG without a word."""
    data = bytes(last) if stream.codec_context.name == "mjpeg" else b""
    return last.is_corrupt or (
        data.find(b"\xff\xda") >= 0 and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda", 0, 1 << 18)
    )


def lasting(frames: Iterator[Timed]) -> Iterator[Timed]:
    """A frame is shown until the next one, whatever length it claims."""
    last = None
    for timed in frames:
        if last and timed[0] > last[0]:
            yield last[0], timed[0], last[2]
        if not last or timed[0] >= last[0]:
            last = timed
    if last:
        yield last


def _is_key(packet: av.Packet[Any], key: Key) -> bool:
    return packet.pts == key.pts and packet.size == key.size and packet.pos == key.position


def main_stream(container: InputContainer) -> av.VideoStream:
    """The largest picture. The cover of an audio file is no video."""
    streams = [each for each in container.streams.video if not each.disposition & av.stream.Disposition.attached_pic]
    if not streams:
        raise SourceError("it has sound but no video" if container.streams.audio else "it has no video")
    streams = [each for each in streams if each.codec_context]
    if not streams:
        raise SourceError("its video is in a format that cannot be decoded")
    stream = max(streams, key=lambda each: each.codec_context.width * each.codec_context.height)
    width, height = stream.codec_context.width, stream.codec_context.height
    if width * height > limits.PICTURE_PIXELS:
        raise SourceError(f"its picture of {width}×{height} is past the limit of {limits.PICTURE_PIXELS:,} pixels")
    stream.codec_context.options = {"max_pixels": str(limits.PICTURE_PIXELS)}
    return stream


def _is_video(container: InputContainer) -> bool:
    """Whether a file with a single frame gives it a length."""
    name = container.format.name
    return not (name.startswith("image2") or name.endswith("_pipe") or name in ("gif", "mjpeg")) and bool(
        container.duration and not any(brand in container.metadata.get("major_brand", "") for brand in ("avif", "hei"))
    )


def as_fraction(value: Any) -> Fraction:
    return Fraction(value.numerator, value.denominator) if value else Fraction(0)


def frame_rate(stream: av.VideoStream) -> float:
    rate = float(as_fraction(stream.guessed_rate or stream.average_rate))
    return rate if 0 < rate < math.inf else 25.0
