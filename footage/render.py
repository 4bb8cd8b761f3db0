"""Drawing text over a background, and encoding the result."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Pixels = NDArray[np.uint8]
Colour = tuple[int, int, int]  # BGR
Background = Callable[[float], Pixels]


@dataclass(frozen=True)
class Text:
    words: str
    x: float
    y: float
    start: float = 0.0
    end: float = math.inf
    size: int = 32
    speed: tuple[float, float] = (0, 0)  # pixels a second
    colour: Colour = (255, 255, 255)
    plate: Colour | None = None  # without one, the letters are outlined
    angle: float = 0  # degrees anticlockwise
    fade: float = 0  # seconds, in and out
    font: str | None = None  # a file; by default Pillow's own, so that no system font is needed

    @cached_property
    def face(self) -> Any:
        return ImageFont.truetype(self.font, self.size) if self.font else ImageFont.load_default(self.size)

    @property
    def margin(self) -> int:
        return max(self.size // 4, 3)

    @cached_property
    def sprite(self) -> Pixels:
        """With alpha. Its top left corner is at `x` and `y`."""
        size = math.ceil(self.face.getlength(self.words)) + 2 * self.margin, round(1.2 * self.size) + 2 * self.margin
        image = Image.new("RGBA", size, (*self.plate, 255) if self.plate else (0, 0, 0, 0))
        outline = 0 if self.plate else max(self.size // 16, 1)
        place = self.margin, self.margin
        ImageDraw.Draw(image).text(place, self.words, self.colour, self.face, stroke_width=outline, stroke_fill="black")
        return np.asarray(image.rotate(self.angle, Image.Resampling.BICUBIC, expand=True))

    def corner(self, time: float) -> tuple[int, int]:
        elapsed = time - self.start
        return round(self.x + self.speed[0] * elapsed), round(self.y + self.speed[1] * elapsed)

    def box(self, words: str, time: float) -> tuple[float, float, float, float]:
        """Where some of the words of a level line are."""
        (x, y), before = self.corner(time), self.face.getlength(self.words[: self.words.index(words)])
        x0, y0, x1, y1 = self.face.getbbox(words)
        return x + self.margin + before + x0, y + self.margin + y0, x + self.margin + before + x1, y + self.margin + y1

    def shown(self, time: float) -> bool:
        return self.start - 1e-6 <= time < self.end - 1e-6

    def draw(self, image: Pixels, time: float) -> None:
        x, y = self.corner(time)
        under = image[max(y, 0) : max(y + self.sprite.shape[0], 0), max(x, 0) : max(x + self.sprite.shape[1], 0)]
        over = self.sprite[max(-y, 0) :, max(-x, 0) :][: under.shape[0], : under.shape[1]]
        opacity = min(1, (time - self.start) / self.fade, (self.end - time) / self.fade) if self.fade else 1
        alpha = over[..., 3:] * np.float32(opacity / 255)
        under[:] = under * (1 - alpha) + over[..., :3] * alpha


def plain(width: int, height: int, colour: Colour = (70, 60, 50)) -> Background:
    image = np.full((height, width, 3), colour, np.uint8)
    return lambda _: image.copy()


def landscape(width: int, height: int, seed: int = 0, speed: float = 40) -> Background:
    """A pan over soft colours, with posts and blobs whose edges a tracker could take for text."""
    random = np.random.default_rng(seed)
    image: Any = cv2.resize(random.integers(40, 200, (5, 16, 3), np.uint8), (2 * width, height), interpolation=2)
    for _ in range(60):
        x, y, long, short = (int(random.integers(4, most)) for most in (2 * width, height, height // 4, height // 12))
        colour = random.integers(20, 230, 3).tolist()
        if random.random() < 0.5:
            cv2.ellipse(image, (x, y), (long, short), random.uniform(0, 180), 0, 360, colour, -1, cv2.LINE_AA)
        else:
            cv2.rectangle(image, (x, y), (x + short // 2, y + 2 * long), colour, -1)
    grain = cv2.resize(random.normal(0, 6, (height // 4, width // 2, 3)).astype(np.float32), (2 * width, height))
    image = np.clip(cv2.GaussianBlur(image, (0, 0), 1) + grain, 0, 255).astype(np.uint8)

    def at(time: float) -> Pixels:
        x = round(width - abs(speed * time % (2 * width) - width))  # there and back
        return np.array(image[:, x : x + width])

    return at


def picture(texts: Iterable[Text], background: Background, time: float = 0) -> Pixels:
    image = background(time)
    for text in texts:
        if text.shown(time):
            text.draw(image, time)
    return image


def film(texts: Sequence[Text], background: Background, seconds: float, rate: int = 25) -> Iterator[Pixels]:
    return (picture(texts, background, number / rate) for number in range(round(seconds * rate)))


def write_video(
    path: Path,
    images: Iterable[Pixels],
    rate: int | Fraction = 25,
    *,
    ticks: Iterable[int] | None = None,
    codec: str = "libx264",
    pixel_format: str = "yuv420p",
    prepare: Callable[[Any], object] = lambda _: None,
    **options: str,
) -> Path:
    """`ticks` are timestamps in frames, if not 0, 1, 2. `prepare` may change the stream before it is opened."""
    usual = {"preset": "veryfast", "crf": "23"} if codec == "libx264" else {}
    with av.open(str(path), "w") as container:
        stream: Any = container.add_stream(codec, rate, {"g": str(2 * round(rate)), **usual, **options})
        for number, (tick, image) in enumerate(zip(ticks or range(2**31), images, strict=False)):
            if not number:
                encoder = stream.codec_context
                encoder.height, encoder.width, encoder.pix_fmt = *image.shape[:2], pixel_format
                encoder.thread_count = 1  # the same bytes on any machine
                prepare(stream)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="bgr24")
            frame.pts, frame.time_base = tick, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
