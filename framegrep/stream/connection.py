"""One connection to a live source, for as long as it sends video."""

import errno
import itertools
import os
import ssl
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from framegrep.errors import SourceError, cause
from framegrep.stream import jobs, remote, srt, urls
from framegrep.stream.inputs import is_url
from framegrep.stream.media import NOT_MEDIA, as_fraction, frame_rate, main_stream
from framegrep.stream.packets import Header, Packet
from framegrep.stream.picture import orientation
from framegrep.stream.wallclock import WallClock

OPEN_SECONDS = 4.0  # short, so that a camera that has come back is not kept waiting by an attempt that it never saw
LEAST_PATIENCE, MOST_PATIENCE = 2.0, 40.0  # seconds without video, before connecting again
HLS_PATIENCE = 30.0  # segments may be long; a playlist that stands still is noticed sooner, by the options below
SEGMENT_PAUSE = 0.3  # packets that come further apart are of different segments
KEYFRAME_SECONDS = 60.0  # some cameras send one that rarely while nothing moves
LONGEST_PAUSE = 10.0  # in a file that is played; a longer one is a break in its clock

PROBE = {"fpsprobesize": "0", "analyzeduration": "500000"}
RTSP = {"rtsp_flags": "prefer_tcp", "allowed_media_types": "video", "probesize": "32"}
# A server must not be able to send FFmpeg to local files, or to any of its hundreds of other demuxers.
RTSP |= {"format_whitelist": "rtsp,mpegts", "protocol_whitelist": "tcp,tls,udp,rtp"}
RTMP = {"rtmp_live": "live", "format_whitelist": "flv,live_flv", "protocol_whitelist": "rtmp,rtmps,tcp,tls"}
HTTP = {
    "live_start_index": "-1",
    "user_agent": "framegrep",
    "protocol_whitelist": "http,https,tcp,tls,crypto,httpproxy",
}
HTTP |= {"format_whitelist": "hls,mpjpeg,mjpeg,jpeg_pipe,mpegts,flv,live_flv,mov,matroska,aac,mp3,ac3,webvtt"}
HTTP |= {"m3u8_hold_counters": "4"}  # reloads without a new segment, as after a restart that began its numbers again
UNSTAMPED = ("mpjpeg", "mjpeg", "jpeg_pipe")  # FFmpeg makes up 25 frames a second for these


class Arrival(NamedTuple):
    packet: Packet
    came: float  # by the monotonic clock, plus the time that a burst may take to be read


class _Raw(NamedTuple):
    stamp: float
    arrival: float
    came: float
    packet: av.Packet[Any]


class Source:
    """Connects, and carries over to the next connection what it has learned."""

    def __init__(self, job: jobs.Watch) -> None:
        location, self._floor, self._play, self._unread = job.location, job.floor, job.play, job.unread
        self._location = location
        self._bursts = ".m3u8" in location.lower() and is_url(location)
        self._patience = HLS_PATIENCE if self._bursts else LEAST_PATIENCE
        self._last_segment: set[int | None] = set()  # its keyframes
        self._finite = False  # a file or a finished playlist, which is played at its own pace

    def receive(self) -> Iterator[Header | Arrival]:
        """A header, and the packets from a keyframe on. Ends only with a file that is played; else raises the cause."""
        try:
            with ExitStack() as stack:
                container = self._open(stack)
                self._bursts = container.format.name == "hls"
                stream = main_stream(container)
                self._finite = bool(container.duration)
                # A camera that stops may close its playlist, whose old segments are no news.
                if self._finite and not (self._play or self._unread):
                    raise SourceError("it has ended, and is no longer live")
                yield from self._timed(stream, self._from_keyframe(self._packets(container, stream)))
        except av.FFmpegError as error:
            # Its text holds the URL.
            silent = isinstance(error, av.ExitError | TimeoutError)
            unknown = isinstance(error, av.InvalidDataError | ValueError)
            reason = "no video came in time" if silent else "not a video stream" if unknown else cause(error)
            if error.errno == errno.EIO and self._location.lower().startswith(("rtsps:", "rtmps:", "https:")):
                reason += "; if its certificate is its own, name that in $SSL_CERT_FILE"
            raise SourceError(reason.replace("Server returned", "the camera answered")) from None
        if not (self._play and self._finite):
            raise SourceError("the stream ended")

    def _open(self, stack: ExitStack) -> InputContainer:
        scheme = urls.split(self._location)[0] if is_url(self._location) else ""
        if scheme == "srt":
            caller: Any = stack.enter_context(srt.Caller(self._location, self._patience))
            container: InputContainer = stack.enter_context(av.open(caller, "r", "mpegts", options=PROBE))
            return container
        if not scheme:
            options = {"protocol_whitelist": "file", "pattern_type": "none"}
            container = stack.enter_context(av.open(self._location, "r", options=options))
            if container.format.name in NOT_MEDIA or not container.duration:
                raise SourceError("not a video that can be played")
            return container
        options = PROBE | {"rtsp": RTSP, "rtmp": RTMP, "http": HTTP}[scheme.removesuffix("s")] | {"tls_verify": "1"}
        if (authorities := ssl.get_default_verify_paths().cafile) and os.path.exists(authorities):
            options["ca_file"] = authorities
        if self._bursts:
            options["rw_timeout"] = str(round(OPEN_SECONDS * 1e6))
        timeout = max(OPEN_SECONDS, self._patience), self._patience
        url, fetch = urls.escaped(self._location), None
        if self._bursts and scheme == "https":
            playlist = remote.Playlist(url, OPEN_SECONDS)
            url, fetch, options = playlist.url, playlist.open, options | {"http_persistent": "0", "http_multiple": "0"}
        return stack.enter_context(av.open(url, "r", options=options, timeout=timeout, io_open=fetch))

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[_Raw]:
        base, step = float(as_fraction(stream.time_base)), 1 / frame_rate(stream)
        last, longest, count, stamp = time.monotonic(), 0.0, 0, 0.0
        try:
            # All streams, since sound that goes on while the picture has stopped would keep a read from timing out.
            for packet in container.demux():
                now = time.monotonic()
                if packet.stream_index == stream.index and packet.size:
                    given = packet.dts if packet.pts is None else packet.pts
                    stamp = stamp + step if given is None else given * base
                    arrival, longest, count = time.time(), max(longest, now - last) * bool(count), count + 1
                    yield _Raw(arrival if container.format.name in UNSTAMPED else stamp, arrival, now, packet)
                    last = time.monotonic()
                elif packet.size and now - last > self._patience:
                    raise SourceError("it sends sound but no video")
        finally:
            silent = time.monotonic() - last >= 0.9 * self._patience
            if silent and 0 < count < 5:  # perhaps it is only a very slow camera
                self._patience = min(2 * self._patience, MOST_PATIENCE)
            elif count:
                least = HLS_PATIENCE if self._bursts else LEAST_PATIENCE
                self._patience = min(max(least, 1.5 * longest), MOST_PATIENCE)

    def _from_keyframe(self, packets: Iterator[_Raw]) -> Iterator[_Raw]:
        began, joined, last = time.monotonic(), False, 0.0
        for raw in packets:
            mark = hash((raw.stamp, raw.packet.size)) if raw.packet.is_keyframe else None
            # A playlist that has stopped offers its last segment to each new connection.
            joined = joined or (mark is not None and mark not in self._last_segment)
            if joined and self._bursts and not self._finite:
                self._last_segment = (self._last_segment if raw.came - last < SEGMENT_PAUSE else set()) | {mark}
                last = raw.came
            if joined:
                yield raw
            elif raw.came - began > KEYFRAME_SECONDS:
                raise SourceError(f"it sent no keyframe in {KEYFRAME_SECONDS:g} s")

    def _timed(self, stream: av.VideoStream, packets: Iterator[_Raw]) -> Iterator[Header | Arrival]:
        packets = _paced(packets) if self._finite else packets
        pause, burst, reading = (SEGMENT_PAUSE, 30.0, 4.0) if self._bursts else (0.015, 1.0, 0.0)
        rush: list[_Raw] = []
        for raw in packets:
            rush.append(raw)
            if len(rush) > 1 and (raw.came - rush[-2].came > pause or len(rush) > 1000):
                break
        if not rush:
            return
        clock = WallClock([raw[:2] for raw in rush], self._floor, burst)
        self._unread = False
        yield self._header(stream, rush[0].packet)
        held_until = time.monotonic()
        for stamp, arrival, came, packet in itertools.chain(rush, packets):
            shown = round(clock.time(stamp, arrival, packet.is_keyframe), 6)
            self._floor = max(self._floor, shown)
            yield Arrival(Packet(shown, packet.is_keyframe, bytes(packet)), max(came, held_until) + reading)

    def _header(self, stream: av.VideoStream, first: av.Packet[Any]) -> Header:
        context, turned = stream.codec_context, None
        with suppress(av.FFmpegError, IndexError):
            # Only the container's own decoder tells how a file is to be turned.
            turned = orientation([*context.decode(first), *context.decode(None)][0]) if self._finite else None
        aspect = as_fraction(stream.sample_aspect_ratio).as_integer_ratio()
        size, step = (context.width, context.height), min(1 / frame_rate(stream), 0.1)
        return Header(time.time(), context.name, bytes(context.extradata or b""), size, aspect, turned, max(step, 0.01))


def _paced(packets: Iterator[_Raw]) -> Iterator[_Raw]:
    """Each comes when a camera would have sent it."""
    top = due = None
    for stamp, _, _, packet in packets:
        if top is None or due is None or abs(stamp - top) > LONGEST_PAUSE:
            top, due = stamp, time.monotonic()
        elif stamp > top:
            top, due = stamp, due + stamp - top
            time.sleep(max(due - time.monotonic(), 0))
        yield _Raw(stamp, time.time(), time.monotonic(), packet)
