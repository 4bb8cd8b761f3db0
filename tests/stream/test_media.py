"""Time and picture. Each frame shows its own number as a row of bits, so that no model is needed to know it."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageOps

from footage.render import Text, film, plain, write_video
from framegrep.stream.frames import File, frame_at
from framegrep.stream.media import Media
from framegrep.stream.picture import pictures


def numbered(numbers):
    for number in numbers:
        bits = np.array([(number >> bit & 1) * 255 for bit in range(12)], np.uint8)
        yield np.dstack([np.tile(np.repeat(bits, 16), (64, 1))] * 3)


def number_of(image):
    return sum(int(image[32, 16 * bit + 8].mean() > 128) << bit for bit in range(12))


def read_by_spans(path):
    media = Media(str(path))
    plan, found = media.plan(), []
    for start, end in plan.spans:
        for picture in pictures(media, plan, start):
            if picture.time >= end:
                break
            found.append((number_of(picture.luma), picture.time))
    assert (plan.damage, media.damage) == (None, None)
    return plan, found


FILES = {
    "plain.mp4": {},
    "plain.mkv": {},
    "plain.flv": {},
    "late.ts": {"ticks": range(6000, 9000)},
    "open-gop.mp4": {"x264-params": "open-gop=1"},
    "refresh.ts": {"x264-params": "intra-refresh=1"},
    "one-keyframe.mp4": {"g": "9999", "sc_threshold": "0"},
    "reordered.avi": {},
    "plain.avi": {"codec": "mpeg4"},
    "bare.h264": {},
    "program.mpg": {"codec": "mpeg2video", "bf": "2", "rate": 25},
    "bare.m2v": {"codec": "mpeg2video", "bf": "2", "rate": 25},
    "plain.webm": {"codec": "libvpx"},
    "intra.mov": {"codec": "mjpeg", "pixel_format": "yuvj420p"},
    "deep.mkv": {"pixel_format": "yuv420p10le"},
    "ntsc.mp4": {"rate": Fraction(30000, 1001)},
}


@pytest.mark.parametrize("name", FILES)
def test_spans_hold_each_frame_once_at_its_time(tmp_path, name):
    options = {"rate": 10, **FILES[name]}
    rate, count = options["rate"], round(48 * options["rate"])
    path = write_video(tmp_path / name, numbered(range(count)), **options)
    plan, found = read_by_spans(path)
    assert [number for number, _ in found] == list(range(count))
    assert [time for _, time in found] == pytest.approx([float(number / rate) for number in range(count)], abs=1e-3)
    assert plan.duration == pytest.approx(48, abs=0.11)
    assert len(plan.spans) > 1 or name == "one-keyframe.mp4"
    for number in (0, 1, count // 2, count - 1):
        for time in (found[number][1], round(found[number][1], 3), found[number][1] + 0.8 / rate):
            frame = frame_at(File(str(path)), float(time))
            assert (number_of(frame.image), frame.time) == found[number]


def test_variable_rate_gaps_are_kept(tmp_path):
    ticks = [0, 1, 2, 30, 31, 400, 401]
    path = write_video(tmp_path / "screen.mkv", numbered(range(7)), 10, ticks=ticks)
    assert read_by_spans(path)[1] == [(number, tick / 10) for number, tick in enumerate(ticks)]
    assert number_of(frame_at(File(str(path)), 20).image) == 4


def test_time_lapse_is_no_broken_clock(tmp_path):
    path = write_video(tmp_path / "lapse.ts", numbered(range(4)), 10, ticks=[0, 110, 220, 330], bf="0")
    assert read_by_spans(path)[1] == [(0, 0), (1, 11), (2, 22), (3, 33)]


@pytest.mark.parametrize("restart", [0, 5000])
def test_break_in_the_clock_is_closed_up(tmp_path, restart):
    first = write_video(tmp_path / "a.ts", numbered(range(150)), 10, ticks=range(900, 2000))
    second = write_video(tmp_path / "b.ts", numbered(range(150, 450)), 10, ticks=range(restart, 9000))
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    media = Media(str(tmp_path / "both.ts"))
    assert [(number_of(p.luma), p.time) for p in pictures(media, media.plan())] == [(n, n / 10) for n in range(450)]
    assert number_of(frame_at(File(str(tmp_path / "both.ts")), 33.3).image) == 333


def corner_marked():
    image = np.zeros((64, 96, 3), np.uint8)
    image[:16, :32] = 255
    return image


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation(tmp_path, degrees):
    path = write_video(tmp_path / "phone.mp4", [corner_marked()] * 3, prepare=lambda s: s.set_display_rotation(degrees))
    assert np.array_equal(frame_at(File(str(path)), 0).image > 128, np.rot90(corner_marked(), degrees // 90) > 128)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, orientation):
    exif, path = Image.Exif(), tmp_path / "photo 100%d.jpg"
    exif[0x0112] = orientation
    Image.fromarray(corner_marked()).save(path, exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(path)))
    assert np.array_equal(frame_at(File(str(path)), 0).image > 128, upright > 128)


def test_pixel_aspect(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    image = frame_at(File(str(write_video(tmp_path / "wide.mp4", [corner_marked()] * 3, prepare=widen))), 0).image
    assert image.shape == (64, 144, 3)
    assert (image[8, :, 0] > 128).sum() == 48


@pytest.mark.parametrize("suffix", ["png", "bmp", "webp", "tiff", "gif", "avif"])
def test_still_images(tmp_path, suffix):
    Image.fromarray(corner_marked()).save(path := tmp_path / f"still.{suffix}")
    media = Media(str(path))
    assert (plan := media.plan()).duration == 0
    assert np.array_equal(next(pictures(media, plan)).luma > 128, corner_marked()[..., 0] > 128)


def test_black_on_transparent_shows(tmp_path):
    Image.fromarray(np.dstack([np.zeros((64, 96, 3), np.uint8), corner_marked()[..., 0]])).save(tmp_path / "logo.png")
    assert np.array_equal(frame_at(File(str(tmp_path / "logo.png")), 0).image, 255 - corner_marked())


def test_playback_begins_with_the_earliest_stream(tmp_path):
    with av.open(tmp_path / "late-video.mkv", "w") as container:
        video, audio = container.add_stream("ffv1", 10), container.add_stream("pcm_s16le", 8000, layout="mono")
        video.codec_context.width, video.codec_context.height = 96, 64
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
        sound.sample_rate, sound.pts = 8000, 0
        container.mux(audio.encode(sound))
        for tick in (5, 6):
            frame = av.VideoFrame.from_ndarray(corner_marked(), format="bgr24")
            frame.pts = tick
            container.mux(video.encode(frame))
    media = Media(str(tmp_path / "late-video.mkv"))
    assert [picture.time for picture in pictures(media, media.plan())] == [0.5, 0.6]


@pytest.mark.parametrize("between", ["3", "16"])
def test_rough_frames_leave_out_repeats_and_no_change(tmp_path, between):
    texts = [Text(str(n), 30 * n, 40, n * 0.84 + 0.2, n * 0.92 + 0.6, size=14) for n in range(9)]
    path = write_video(tmp_path / "a.mp4", film(texts, plain(320, 160), 9), bf=between, b_strategy="0")
    media = Media(str(path), rough=True)
    times = {time for time, _, _ in media.frames(media.plan(), 0, lambda _: None)}
    assert len(times) < 0.8 * 9 * 25
    assert {round(time, 2) for text in texts for time in (text.start, text.end)} <= times
