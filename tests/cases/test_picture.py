from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from footage.render import Text, film, picture, plain, write_video
from tests.cases.checks import BLACK, SIZE, WORD, assert_found, likeness

TICKER = Text("Ferries resume today", 480, 100, size=30, speed=(-250, 0), plate=BLACK)
LARGE = replace(WORD, x=3300, y=2000, size=40, start=0.08, end=0.6)
SMALL = replace(WORD, size=11)
AFTER = Text("Lighthouse", 400, 280, 2, 2.8, plate=BLACK)
FORMATS = {
    "ten-bit.mkv": {"pixel_format": "yuv420p10le"},
    "prores.mov": {"codec": "prores", "pixel_format": "yuv422p10le"},
    "gray.mkv": {"codec": "ffv1", "pixel_format": "gray"},
    "gray16.mkv": {"codec": "ffv1", "pixel_format": "gray16le"},
    "planar-rgb.mkv": {"codec": "ffv1", "pixel_format": "gbrp10le"},
    "packed.avi": {"codec": "rawvideo", "pixel_format": "uyvy422"},
    "bottom-up.avi": {"codec": "rawvideo", "pixel_format": "bgr24"},
    "palette.gif": {"codec": "gif", "pixel_format": "rgb8"},
}
OTHERS = "90.mp4", "180.mp4", "270.mp4", "wide.mp4", "narrow.ts", "pq.mkv", "hlg.mkv", "odd.mkv", "322.mp4", "alpha.mov"


def setting(**values):
    return lambda stream: [setattr(stream.codec_context, name, value) for name, value in values.items()]


def make(folder):
    frames = list(film([WORD], plain(*SIZE), 1.6))
    for name, options in FORMATS.items():
        write_video(folder / name, frames, **options)
    for angle in (90, 180, 270):
        turned = (np.rot90(frame, -angle // 90) for frame in frames)
        write_video(folder / f"{angle}.mp4", turned, prepare=lambda s, angle=angle: s.set_display_rotation(angle))
    for name, width in (("wide.mp4", 240), ("narrow.ts", 400)):
        squeezed = (cv2.resize(frame, (width, SIZE[1]), interpolation=cv2.INTER_AREA) for frame in frames)
        write_video(folder / name, squeezed, prepare=setting(sample_aspect_ratio=Fraction(SIZE[0], width)))
    for name, transfer, white in (("pq.mkv", 16, 0.58), ("hlg.mkv", 18, 0.75)):  # where each has a caption's white
        dimmed = ((np.sqrt(frame / 255) * white * 255).astype(np.uint8) for frame in frames)
        hdr = setting(color_trc=transfer, color_primaries=9, colorspace=9)
        write_video(folder / name, dimmed, pixel_format="yuv420p10le", prepare=hdr)
    write_video(folder / "odd.mkv", film([WORD], plain(333, 171), 1.6), codec="ffv1")
    write_video(folder / "322.mp4", film([WORD], plain(322, 178), 1.6))
    write_video(folder / "4k.mp4", film([LARGE], plain(3840, 2160), 0.68), preset="ultrafast")
    write_video(folder / "240p.mp4", film([SMALL], plain(426, 240), 1.6))
    larger = film([replace(AFTER, start=0.4, end=1.2)], plain(640, 360), 1.6)
    parts = (write_video(folder / ".part.ts", each).read_bytes() for each in (frames, larger))
    (folder / "resized.ts").write_bytes(b"".join(parts))
    with av.open(folder / "alpha.mov", "w") as container:  # white letters, in a picture that is white but for its alpha
        stream = container.add_stream("qtrle", 25, width=SIZE[0], height=SIZE[1], pix_fmt="argb")
        for frame in film([WORD], plain(*SIZE, BLACK), 1.6):
            both = np.dstack([np.full_like(frame, 255), frame[..., 0]])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(both, format="bgra")))
    write_video(folder / "interlaced.ts", woven([TICKER, replace(WORD, y=20)], 3.2), flags="+ildct", crf="16")


def woven(texts, seconds):
    """The odd rows are a fiftieth of a second later than the even ones."""
    for number in range(round(25 * seconds)):
        image, later = (picture(texts, plain(480, 176), number / 25 + delay) for delay in (0, 0.02))
        image[1::2] = later[1::2]
        yield image


@pytest.mark.parametrize("name", [*FORMATS, *OTHERS])
def test_form_of_the_picture(indexed, name):
    assert_found(indexed[0], indexed[1] / name)


@pytest.mark.parametrize(
    ("name", "text"), [("4k.mp4", LARGE), ("240p.mp4", SMALL), ("resized.ts", WORD), ("resized.ts", AFTER)]
)
def test_size_of_the_picture(indexed, name, text):
    assert_found(indexed[0], indexed[1] / name, text)


def test_interlaced(indexed):
    library, path = indexed[0], indexed[1] / "interlaced.ts"
    assert_found(library, path, replace(WORD, y=20))
    (hit,) = library.search(TICKER.words, source=path)
    image = library.frame(path, 1.4).image
    assert max(likeness(image, TICKER, time) for time in (1.4, 1.42)) > 0.9  # one field or the other, and no comb
    assert hit.box == pytest.approx(TICKER.box(TICKER.words, hit.time), abs=14)
