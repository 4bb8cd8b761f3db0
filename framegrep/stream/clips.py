"""Cutting clips. They are encoded anew, since only that can begin on any frame and play in any browser."""

import heapq
import itertools
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from framegrep.errors import NoVideoError
from framegrep.spot.imaging import Image, resize
from framegrep.stream.frames import NEWEST, ROUNDING, Footage, not_recorded, playback
from framegrep.stream.picture import DecodedPicture

TICKS, SAMPLES = 90_000, 48_000  # a second
ENCODING = {"preset": "superfast", "crf": "20", "bf": "0", "g": "25"}
BT601 = 6  # what the conversion from BGR uses; players assume another for HD unless told

Packets = Iterator[tuple[float, "av.Packet[Any]"]]


def write_clip(footage: Footage, start: float, end: float, path: Path) -> None:
    """An MP4 in which each frame's time is its source's, less `start`. What was not recorded is black."""
    with _whole(path) as partial, playback(footage, start) as (pictures, sound):
        begun = itertools.dropwhile(lambda picture: picture.end <= start + ROUNDING, pictures)
        wanted = itertools.takewhile(lambda picture: picture.time < end - ROUNDING, begun)
        if not (first := next(wanted, None)):
            raise not_recorded(start) if isinstance(footage, Path) else NoVideoError("it has no video in that period")
        with av.open(str(partial), "w", "mp4", options={"movflags": "faststart"}) as output:
            video: Any = output.add_stream("libx264", 25, ENCODING, time_base=Fraction(1, TICKS))
            context = video.codec_context
            context.height, context.width = (side + side % 2 for side in first.colour.shape[:2])
            context.pix_fmt, context.time_base, context.colorspace = "yuv420p", Fraction(1, TICKS), BT601
            tracks = [_video(video, _shown(itertools.chain([first], wanted), start, end))]
            if heard := next(sound, None):
                audio = output.add_stream("aac", SAMPLES, layout="stereo")
                tracks.append(_audio(audio, itertools.chain([heard], sound), start, end))
            for _, packet in heapq.merge(*tracks, key=lambda each: each[0]):
                output.mux(packet)


@contextmanager
def _whole(path: Path) -> Iterator[Path]:
    """A clip that fails leaves nothing, and spoils no earlier one."""
    with tempfile.TemporaryDirectory(prefix=".framegrep-", dir=path.absolute().parent) as folder:
        yield Path(folder, "clip")
        Path(folder, "clip").replace(path)


def _shown(pictures: Iterator[DecodedPicture], start: float, end: float) -> Iterator[tuple[float, float, Image]]:
    reached = start
    for picture in pictures:
        image = picture.colour
        if picture.time > reached + NEWEST:
            yield reached - start, picture.time - start, np.zeros_like(image)
            reached = picture.time
        yield (0 if reached == start else picture.time - start), min(picture.end, end) - start, image
        reached = picture.end


def _video(stream: Any, images: Iterator[tuple[float, float, Image]]) -> Packets:
    width, height = stream.codec_context.width, stream.codec_context.height
    lengths: dict[int, int] = {}

    def encoded(frame: av.VideoFrame | None) -> Packets:
        for packet in stream.encode(frame):
            packet.duration = lengths.pop(packet.pts)
            yield packet.pts / TICKS, packet

    for start, end, image in images:
        even = np.pad(image, [(0, side % 2) for side in image.shape[:2]] + [(0, 0)], "edge")
        frame = av.VideoFrame.from_ndarray(resize(even, width, height), format="bgr24")
        frame.pts, frame.time_base = round(start * TICKS), Fraction(1, TICKS)
        lengths[frame.pts] = max(round(end * TICKS) - frame.pts, 1)
        yield from encoded(frame)
    yield from encoded(None)


def _audio(stream: Any, sound: Iterator[tuple[float, av.AudioFrame]], start: float, end: float) -> Packets:
    form, written, wanted = None, 0, round((end - start) * SAMPLES)
    for time, heard in itertools.takewhile(lambda each: each[0] < end, sound):
        if form != (heard.format.name, heard.layout.name, heard.rate):
            form, resampler = (
                (heard.format.name, heard.layout.name, heard.rate),
                av.AudioResampler("fltp", "stereo", SAMPLES),
            )
        heard.pts, late = None, round((time - start) * SAMPLES) - written
        samples = np.hstack([np.zeros((2, 0), np.float32), *(each.to_ndarray() for each in resampler.resample(heard))])
        if not written or abs(late) > SAMPLES / 20:  # to stay in step with the picture
            samples = np.pad(samples, ((0, 0), (late, 0))) if late > 0 else samples[:, -late:]
        if (samples := samples[:, : wanted - written]).size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
            frame.rate, frame.pts, written = SAMPLES, written, written + frame.samples
            yield from ((time - start, packet) for packet in stream.encode(frame))
    yield from ((end - start, packet) for packet in stream.encode(None))
