"""Small pictures of a line and what is around it."""

import struct
from typing import NamedTuple

import cv2

from framegrep.geometry import Box, Quad
from framegrep.spot.imaging import Image, pixels, resize

CROP = struct.Struct("<4I")


class Size(NamedTuple):
    longest_side: int
    line_height: int  # at most
    quality: int
    least_height: float  # of the part that is shown, as a share of the line's width


STORED, FRESH = Size(640, 24, 60, 0.0), Size(960, 64, 82, 0.5)  # a camera's are kept, and a file's made when asked for


def make(image: Image, quad: Quad, size: Size) -> bytes:
    """As it is stored: the part of the picture that it shows, and a JPEG."""
    margin, (height, width) = max(1.5 * quad.thickness, 24), image.shape[:2]
    taller = (size.least_height * (quad.box.width + 2 * margin) - quad.box.height) / 2
    box = quad.box.grow(margin, max(margin, taller)).clip(Box(0, 0, width, height))
    rows, columns = pixels(box if box.area >= 4 else Box(0, 0, width, height))
    part = image[rows, columns]
    scale = min(1, size.longest_side / max(part.shape), size.line_height / max(quad.thickness, 1))
    small = resize(part, *(max(round(side * scale), 1) for side in part.shape[1::-1]))
    jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, size.quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1]
    return CROP.pack(columns.start, rows.start, columns.stop, rows.stop) + jpeg.tobytes()


class Thumbnail(NamedTuple):
    crop: Box
    jpeg: bytes

    @classmethod
    def unpack(cls, data: bytes) -> Thumbnail:
        return cls(Box(*CROP.unpack_from(data)), data[CROP.size :])
