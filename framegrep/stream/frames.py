"""Fetching the frame that is shown at a given time, from a file or from a recording."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import av
import cv2

from framegrep.errors import NotFoundError, NoVideoError, OptionError, SourceError, cause
from framegrep.index.records import Run
from framegrep.spot.imaging import Image
from framegrep.stream import identity, recording, remote
from framegrep.stream.inputs import is_url
from framegrep.stream.media import Media
from framegrep.stream.picture import DecodedPicture, pictures
from framegrep.stream.plan import Plan
from framegrep.timing import written

FORMATS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
# A time that was printed to the millisecond may fall just before its frame.
ROUNDING = 0.001
CHANGED = "it has changed since it was indexed; index it again"
THREADS = 3  # someone is waiting
NEWEST = 0.25  # seconds for which the last frame of a recording stands, since the next may be on its way


class Frame(NamedTuple):
    time: float  # when it is first shown
    image: Image  # BGR, as displayed
    end: float  # when the next is

    def encode(self, suffix: str = ".jpg") -> bytes:
        if suffix.lower() not in FORMATS:
            raise OptionError(f"cannot write a picture as {suffix or 'that'}: end its name in {', '.join(FORMATS)}")
        return cv2.imencode(suffix, self.image)[1].tobytes()

    def save(self, path: str | Path) -> None:
        """In the format that the name ends in."""
        Path(path).write_bytes(self.encode(Path(path).suffix))


class File(NamedTuple):
    """With its run and its plan, if it has been indexed."""

    location: str
    run: Run | None = None
    plan: Plan | None = None

    def check(self) -> remote.Head | None:
        """Raises unless it holds what was indexed."""
        run, path = self.run, self.location
        try:
            head = remote.head(path) if is_url(path) else None
            if run and run.stamp and not (head.stamp == run.stamp if head else _holds(run, path)):
                raise SourceError(CHANGED)
        except OSError as error:
            raise NotFoundError(cause(error)) from None
        return head


def _holds(run: Run, path: str) -> bool:
    status = Path(path).stat()
    return identity.is_same(run, path, status) or identity.has_grown(run, path, status.st_size)


Footage = File | Path  # the folder of a live source's recording


class Playback(NamedTuple):
    pictures: Iterator[DecodedPicture]
    sound: Iterator[tuple[float, av.AudioFrame]]


@contextmanager
def playback(footage: Footage, time: float) -> Iterator[Playback]:
    """From the picture that is shown at that time."""
    try:
        with ExitStack() as stack:
            if isinstance(footage, Path):
                yield Playback(recording.pictures(footage, time + ROUNDING, THREADS), iter(()))
                return
            location, head = footage.location, footage.check()
            if head and not head.seekable:
                copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="framegrep-")), "file")
                remote.download(location, copy)
                location = str(copy)
            media = Media(location, THREADS)
            plan = footage.plan or media.plan()
            run, status = footage.run, None if head else Path(location).stat()
            touched = run and status and status.st_ctime != run.touched  # and its fingerprint is only of samples
            if run and status and touched and not media.holds(plan, time + ROUNDING, status.st_size > run.size):
                raise SourceError(CHANGED)
            if math.inf > time > plan.duration > 0:
                raise NoVideoError(f"it ends at {plan.duration:g} s")
            yield Playback(
                pictures(media, plan, min(time + ROUNDING, plan.duration - ROUNDING)), media.sound(plan, time)
            )
    except (av.FFmpegError, OSError) as error:
        raise SourceError(cause(error)) from None


def frame_at(footage: Footage, time: float) -> Frame:
    """Infinity stands for the latest."""
    with playback(footage, time) as (shown, _):
        picture = next(shown, None)
        if isinstance(footage, Path):
            if not picture or not (time == math.inf or picture.time <= time + ROUNDING < picture.end + NEWEST):
                raise not_recorded(time)
        elif not picture:
            raise SourceError(f"its frame at {time:g} s cannot be decoded")
        return Frame(picture.time, picture.colour, picture.end)


def not_recorded(time: float) -> NoVideoError:
    when = "" if time == math.inf else f" of {written(time)}"
    return NoVideoError(f"there is no video{when}: it was not recorded, or has expired")
