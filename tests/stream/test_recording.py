import math
import os
import time

import av
import numpy as np
import pytest

from footage.render import write_video
from framegrep import SourceError
from framegrep.stream import ring
from framegrep.stream.clips import write_clip
from framegrep.stream.frames import File, frame_at
from framegrep.stream.packets import Header, Packet
from framegrep.stream.recording import Recorder

ZERO = 1_800_000_000


def numbered(number):
    bits = np.array([number >> bit & 1 for bit in range(8)], np.uint8) * 255
    return np.dstack([np.kron(bits[None], np.ones((64, 16), np.uint8))] * 3)


def number_of(image):
    return sum(int(image[32, 16 * bit + 8, 1] > 128) << bit for bit in range(8))


def record(folder, path, zero):
    recorder = Recorder(folder, ring.Caps(seconds=10))
    with av.open(str(path)) as file:
        stream = file.streams.video[0]
        context = stream.codec_context
        header = Header(zero, context.name, bytes(context.extradata or b""), (128, 64), (0, 1), None, 0.1)
        for packet in file.demux(stream):
            if packet.size:
                recorder.write(
                    header, Packet(zero + float(packet.pts * packet.time_base), packet.is_keyframe, bytes(packet))
                )
    recorder.close()


def frames_of(path):
    with av.open(str(path)) as file:
        return [(round(frame.time, 3), number_of(frame.to_ndarray(format="bgr24"))) for frame in file.decode(video=0)]


@pytest.fixture(params=["libx264", "libx265", "mjpeg"])
def recording(request, tmp_path):
    """Two connections of five seconds, with five between them. H.264 and HEVC have reordered frames."""
    options = {"libx265": {"x265-params": "log-level=none:keyint=20:open-gop=1"}, "mjpeg": {"pixel_format": "yuvj420p"}}
    for first in (0, 100):
        images = map(numbered, range(first, first + 50))
        path = write_video(tmp_path / "a.mkv", images, 10, codec=request.param, **options.get(request.param, {}))
        record(ring.folder(tmp_path, 1), path, ZERO + first / 10)
    return ring.folder(tmp_path, 1)


def test_every_frame_is_found_by_its_time(recording):
    assert len(ring.segments(recording)) >= 4
    for number in (*range(50), 100, 121, 149):
        for late in (0, 0.07):
            frame = frame_at(recording, ZERO + number / 10 + late)
            assert (number_of(frame.image), frame.time) == (number, pytest.approx(ZERO + number / 10, abs=1e-5))
    assert number_of(frame_at(recording, math.inf).image) == 149
    for missing in (0, ZERO - 1, ZERO + 7, ZERO + 16):
        with pytest.raises(SourceError, match="not recorded, or has expired"):
            frame_at(recording, missing)


def test_clip_begins_on_its_frame_and_is_black_where_nothing_was_recorded(recording, tmp_path):
    write_clip(recording, ZERO + 4.75, ZERO + 10.2, tmp_path / "clip.mp4")
    assert frames_of(tmp_path / "clip.mp4") == [(0, 47), (0.05, 48), (0.15, 49), (0.25, 0), (5.25, 100), (5.35, 101)]
    with pytest.raises(SourceError, match="not recorded"):
        write_clip(recording, ZERO + 6, ZERO + 9, tmp_path / "clip.mp4")
    assert len(frames_of(tmp_path / "clip.mp4")) == 6


def test_a_segment_that_a_crash_cut_gives_what_it_holds(recording):
    last = recording / ring.segments(recording)[-1]
    os.truncate(last, last.stat().st_size - 5)
    assert number_of(frame_at(recording, ZERO + 14.2).image) == 142


def test_ring_deletes_the_oldest_by_age_and_by_size(tmp_path):
    now = time.time()
    for run, age in ((1, 500), (2, 400), (1, 300), (1, 200), (3, 250), (1, 100)):
        ring.folder(tmp_path, run).mkdir(parents=True, exist_ok=True)
        (path := ring.segment_path(ring.folder(tmp_path, run), now - age)).write_bytes(bytes(100))
        os.utime(path, (now - age,) * 2)

    def ages():
        return sorted(round(now - path.stat().st_mtime) for path in tmp_path.rglob("*.rec"))

    assert (ring.trim(tmp_path, ring.Caps(350, 10**6), now, [1, 2]), ages()) == (400, [100, 200, 250, 300])
    assert (ring.trim(tmp_path, ring.Caps(350, 200), now, [1, 3]), ages()) == (200, [100, 250])


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_clip_of_a_file_has_its_frames_and_its_sound(tmp_path, name):
    """A tone sounds from 6 to 7 s."""
    with av.open(str(tmp_path / name), "w") as file:
        video, audio = file.add_stream("libx264", 10, {"g": "20"}), file.add_stream("aac", 44100, layout="mono")
        video.codec_context.width, video.codec_context.height = 128, 64
        for number in range(90):
            file.mux(video.encode(av.VideoFrame.from_ndarray(numbered(number), format="bgr24")))
            tone = np.sin(np.arange(4410, dtype=np.float32) / 7)[None] * (60 <= number < 70)
            sound = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
            sound.rate, sound.pts = 44100, 4410 * number
            file.mux(audio.encode(sound))
        file.mux([*video.encode(), *audio.encode()])
    source = File(str(tmp_path / name))
    start = frame_at(source, 5.55).time
    write_clip(source, start, start + 2, tmp_path / "clip.mp4")
    assert frames_of(tmp_path / "clip.mp4") == [(round(n / 10, 3), 55 + n) for n in range(20)]
    with av.open(str(tmp_path / "clip.mp4")) as file:
        assert file.duration / av.time_base == pytest.approx(2, abs=0.05)
        loud = [frame.time for frame in file.decode(audio=0) if abs(frame.to_ndarray()).mean() > 0.2]
    assert (loud[0], loud[-1]) == pytest.approx((0.5, 1.5), abs=0.06)
