"""A decoded frame as it is displayed. Most frames are never looked at, so pixels are converted on demand."""

import struct
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from typing import Protocol, cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from framegrep.errors import SourceError
from framegrep.geometry import Box
from framegrep.settings import Region
from framegrep.spot.imaging import Image, pixels, resize
from framegrep.stream.fields import Timed
from framegrep.stream.media import Media
from framegrep.stream.plan import Plan

# Formats whose first plane is 8-bit luma, to be used where it lies.
PLAIN_LUMA = {"gray", "nv12", "nv21", *(f"yuv{j}{s}p" for j in ("", "j") for s in (410, 411, 420, 422, 440, 444))}
BLANK = 128

Orientation = tuple[bool, int | None]  # whether to transpose, and then OpenCV's code for how to flip


class Picture(Protocol):
    """All that the tracker needs of a frame."""

    time: float
    end: float  # when the next frame is shown
    view: Box  # the part that is to be read
    size: int  # bytes held

    @property
    def luma(self) -> Image: ...

    @property
    def colour(self) -> Image: ...

    def slim(self) -> None:
        """Keep only the luma, which is all that is asked of a frame once it is no longer the newest."""


class Display:
    """How frames of one size are shown: stretched to square pixels, turned upright, and blanked where not wanted."""

    def __init__(
        self,
        frame: av.VideoFrame,
        aspect: Fraction,
        regions: Sequence[Region],
        ignore: Sequence[Region],
        turned: Orientation | None,
    ) -> None:
        width, height = frame.width, frame.height
        # As players do, only the width is changed.
        self._stretched = max(round(width * aspect), 1), height
        self._transposed, self._flips = turned or orientation(frame)
        self.width, self.height = self._stretched[::-1] if self._transposed else self._stretched
        whole = Box(0, 0, self.width, self.height)
        wanted = [box for box in (_box(region).clip(whole) for region in regions) if box.area]
        if regions and not wanted:
            raise SourceError(f"no --region lies in its picture of {self.width}×{self.height}")
        self.view = reduce(Box.union, wanted) if wanted else whole
        self._mask: Image | None = None
        if regions or ignore:
            self._mask = np.zeros((self.height, self.width), np.uint8)
            for box in wanted or [whole]:
                self._mask[pixels(box)] = 1
            for region in ignore:
                self._mask[pixels(_box(region))] = 0
        self._to_gray, self._to_colour = VideoReformatter(), VideoReformatter()
        self._has_alpha = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)

    def luma(self, frame: av.VideoFrame) -> Image:
        if self._has_alpha:
            return cast(Image, cv2.cvtColor(self.colour(frame), cv2.COLOR_BGR2GRAY))
        if frame.format.name not in PLAIN_LUMA:
            frame = self._to_gray.reformat(frame, format="gray", threads=1)
        plane = frame.planes[0]
        if plane.line_size < 0:  # stored bottom up
            return self._shown(cast(Image, frame.to_ndarray(format="gray")))
        padded = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
        return self._shown(padded[: frame.height, : frame.width])

    def colour(self, frame: av.VideoFrame) -> Image:
        converted = self._to_colour.reformat(frame, format="bgra" if self._has_alpha else "bgr24", threads=1)
        image = cast(Image, converted.to_ndarray())
        return self._shown(_flattened(image) if self._has_alpha else image)

    def _shown(self, image: Image) -> Image:
        image = resize(image, *self._stretched)
        if self._transposed:
            image = cast(Image, cv2.transpose(image))
        if self._flips is not None:
            image = cast(Image, cv2.flip(image, self._flips))
        if self._mask is not None:
            image = cast(Image, cv2.copyTo(image, self._mask, np.full(image.shape, BLANK, np.uint8)))
        return image


class DecodedPicture:
    def __init__(self, timed: Timed, display: Display) -> None:
        self.time, self.end = timed[:2]
        self._frame: av.VideoFrame | None = timed[2]
        self._display, self.view = display, display.view
        self.size = sum(plane.buffer_size for plane in timed[2].planes)

    @cached_property
    def luma(self) -> Image:
        assert self._frame
        return self._display.luma(self._frame)

    @property
    def colour(self) -> Image:
        """Not kept, since it is large and wanted once at most."""
        assert self._frame, "a slim picture has no colour"
        return self._display.colour(self._frame)

    def slim(self) -> None:
        if self._frame:
            self.luma, self._frame = self.luma if self.luma.flags.owndata else self.luma.copy(), None
            self.size = self.luma.nbytes


class Screen:
    """Makes pictures of a source's frames. They share a display for as long as their form stays the same."""

    def __init__(self, regions: Sequence[Region] = (), ignore: Sequence[Region] = ()) -> None:
        self._regions, self._ignore = regions, ignore
        self._form: object = None

    def show(self, timed: Timed, aspect: Fraction, turned: Orientation | None = None) -> DecodedPicture:
        frame = timed[2]
        if self._form != (form := (frame.width, frame.height, frame.format.name, aspect, turned)):
            self._display, self._form = Display(frame, aspect, self._regions, self._ignore, turned), form
        return DecodedPicture(timed, self._display)


def pictures(
    media: Media,
    plan: Plan,
    start: float = 0.0,
    regions: Sequence[Region] = (),
    ignore: Sequence[Region] = (),
    alive: Callable[[float], None] = lambda _: None,
) -> Iterator[DecodedPicture]:
    """From the one that is shown at `start`."""
    screen = Screen(regions, ignore)
    return (screen.show(timed, media.pixel_aspect) for timed in media.frames(plan, start, alive))


def _box(region: Region) -> Box:
    x, y, width, height = region
    return Box(x, y, x + width, y + height)


def orientation(frame: av.VideoFrame) -> Orientation:
    """EXIF orientations come the same way."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
    transposed = abs(b) > abs(a)
    across, down = (c < 0, b < 0) if transposed else (a < 0, d < 0)
    return transposed, {(True, True): -1, (True, False): 1, (False, True): 0}.get((across, down))


def _flattened(image: Image) -> Image:
    """Laid over black or white, whichever its opaque parts stand out from."""
    colour, alpha = np.ascontiguousarray(image[..., :3]), np.ascontiguousarray(image[..., 3])
    if alpha.min() == 255:
        return colour
    backing = np.full_like(colour, 255 if sum(cv2.mean(colour, alpha)[:3]) < 3 * BLANK else 0)
    weight = alpha.astype(np.float32) / 255
    return cast(Image, cv2.blendLinear(colour, backing, weight, 1 - weight))
