"""Fetching the one frame that is shown at a given time."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import av
import cv2

from framegrep.errors import OptionError, SourceError, cause
from framegrep.spot.imaging import Image
from framegrep.stream import remote
from framegrep.stream.inputs import is_url, stamp_of
from framegrep.stream.media import Media
from framegrep.stream.picture import pictures
from framegrep.stream.plan import Plan

FORMATS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
# A time that was printed to the millisecond may fall just before its frame.
ROUNDING = 0.001


class Frame(NamedTuple):
    time: float  # when it is first shown
    image: Image  # BGR, as displayed

    def encode(self, suffix: str = ".jpg") -> bytes:
        if suffix.lower() not in FORMATS:
            raise OptionError(f"cannot write a picture as {suffix or 'that'}: end its name in {', '.join(FORMATS)}")
        return cv2.imencode(suffix, self.image)[1].tobytes()

    def save(self, path: str | Path) -> None:
        """In the format that the name ends in."""
        Path(path).write_bytes(self.encode(Path(path).suffix))


def frame_at(location: str, time: float, stamp: str = "", plan: Plan | None = None) -> Frame:
    """`stamp` and `plan` are those of the file when it was indexed, if it was."""
    try:
        with ExitStack() as stack:
            head = remote.head(location) if is_url(location) else None
            if stamp and stamp != (head.stamp if head else stamp_of(Path(location).stat())):
                raise SourceError("it has changed since it was indexed; index it again")
            if head and not head.seekable:
                copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="framegrep-")), "file")
                remote.download(location, copy)
                location = str(copy)
            media = Media(location)
            plan = plan or media.plan()
            if time > plan.duration > 0:
                raise SourceError(f"it ends at {plan.duration:g} s")
            picture = next(pictures(media, plan, min(time + ROUNDING, plan.duration - ROUNDING)), None)
            if picture is None:
                raise SourceError(f"its frame at {time:g} s cannot be decoded")
            return Frame(picture.time, picture.colour)
    except (av.FFmpegError, OSError) as error:
        raise SourceError(cause(error)) from None
