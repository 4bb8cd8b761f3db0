"""What users point at: files, folders and URLs, and the names they are known by."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from framegrep.errors import SourceError, cause
from framegrep.stream import urls
from framegrep.stream.report import Failure

# In a folder, only these are tried. A file that is named is tried whatever it is called.
MEDIA_SUFFIXES = frozenset(
    """.264 .265 .3g2 .3gp .asf .avi .dav .divx .dv .f4v .flv .gxf .h264 .h265 .hevc .ivf .m1v .m2t .m2ts .m2v .m4v
    .mjpeg .mjpg .mkv .mov .mp4 .mpe .mpeg .mpg .mts .mxf .nut .ogv .qt .rm .rmvb .ts .vob .webm .wmv .wtv .y4m
    .apng .avif .bmp .gif .heic .heif .jfif .jp2 .jpe .jpeg .jpg .pgm .png .ppm .tif .tiff .webp""".split()  # noqa: SIM905
)
NO_MEDIA = "no video or image files in this folder"
STREAM_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "srt", "http", "https")
STREAM_SUFFIXES = (".mjpg", ".mjpeg", ".flv", ".ts")
_URL = re.compile(r"\s*(?:(?P<name>[^=:?]+)=)?(?P<url>(?P<scheme>[A-Za-z][A-Za-z0-9+.-]+)://.*?)\s*", re.DOTALL)
_MISTYPED_URL = re.compile(r":/|:.*@|\?.*=")

Digest = Callable[[str], str]


class Input(NamedTuple):
    name: str
    location: str  # a path, or a URL that is never shown
    size: int = 0
    stamp: str = ""  # of a URL, only its server knows
    inode: int = 0
    written: float = 0.0
    touched: float = 0.0  # when it was last written or moved
    arrived: float = 0.0  # when it came into a watched folder, if it is news there


def is_url(location: str) -> bool:
    return _URL.fullmatch(location) is not None


def name_of(given: str, digest: Digest) -> str:
    """A file's absolute path. A secret can sit in any part of a URL, so its name holds only the host and file name."""
    if not (parts := _URL.fullmatch(given)):
        if "\0" in given or (_MISTYPED_URL.search(given) and not os.path.lexists(given)):
            return f"url-{digest(given)}"
        return os.path.realpath(os.path.expanduser(given))
    if parts["name"]:
        return parts["name"]
    try:
        url = urlsplit(parts["url"])
        # After an unescaped / or # in a password, what looks like the host may be a part of that.
        host = url.hostname if "@" not in url.path + url.query + url.fragment else None
        host = host if url.port is None or url.port else None  # raises for user:password without a host
    except ValueError:
        url, host = urlsplit(""), None
    file = PurePosixPath(unquote(url.path))
    shown = (
        f"/{file.name}" if host and url.scheme in ("http", "https") and file.suffix.lower() in MEDIA_SUFFIXES else ""
    )
    return f"{host or 'url'}-{digest(parts['url'])}{shown}"


def without_file(name: str) -> str:
    """A URL's name, for one that may not be a file's: what looks like a file name may be a stream key."""
    return name.partition("/")[0]


def split_name(given: str) -> tuple[str | None, str]:
    """NAME=URL, or NAME=PATH where no file has that whole name."""
    if parts := _URL.fullmatch(given):
        return parts["name"], parts["url"]
    name, _, path = given.partition("=")
    return (name, path) if path and not re.search("[/:@]", name) and not os.path.lexists(given) else (None, given)


def is_stream(url: str) -> bool:
    """A camera that is not there yet cannot be asked, so an HTTP URL is taken for one unless it names a video file."""
    scheme, _, _, rest = urls.split(url)
    if scheme not in STREAM_SCHEMES:
        raise SourceError(f"the protocol must be one of {', '.join(STREAM_SCHEMES)}")
    suffix = PurePosixPath(re.split("[?#]", rest)[0]).suffix.lower()
    return not scheme.startswith("http") or suffix not in MEDIA_SUFFIXES or suffix in STREAM_SUFFIXES


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def expand(paths: Iterable[str], digest: Digest) -> list[Input | Failure]:
    """Each source once, in the order given; within a folder, by name."""
    found: dict[str, Input | Failure] = {}
    for path in paths:
        for item in _expand(path, digest):
            earlier = found.setdefault(item.name, item)
            if isinstance(item, Input) and isinstance(earlier, Input) and item.location != earlier.location:
                raise SourceError(f"{item.name}: one name is given to two URLs")
    return list(found.values())


def _expand(given: str, digest: Digest) -> Iterator[Input | Failure]:
    name = name_of(given, digest)
    if parts := _URL.fullmatch(given):
        if parts["scheme"].lower() in ("http", "https"):
            yield Input(name, parts["url"])
        else:
            yield Failure(
                name, f"only http and https URLs can be indexed, not {parts['scheme']}; `serve` reads streams"
            )
    elif not given:
        yield Failure("''", "an empty path")
    elif not Path(name).is_absolute():
        yield Failure(name, "neither a file nor a URL that begins with http:// or https://")
    elif os.path.isdir(name):
        files = list(_walk(Path(name), set()))
        yield from files or [Failure(name, NO_MEDIA)]
    else:
        yield _file(name)


def _file(path: str) -> Input | Failure:
    try:
        status = Path(path).stat()
    except OSError as error:
        return Failure(path, cause(error))
    if not stat.S_ISREG(status.st_mode):
        return Failure(path, "not a regular file")
    return (
        Input(path, path, status.st_size, stamp_of(status), status.st_ino, status.st_mtime, status.st_ctime)
        if status.st_size
        else Failure(path, "the file is empty")
    )


def _walk(folder: Path, seen: set[Path]) -> Iterator[Input | Failure]:
    """Links are followed, each folder once. Hidden files are left out: ._clip.mp4 is macOS's, and no video."""
    seen.add(folder)
    try:
        children = sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError as error:
        yield Failure(str(folder), cause(error))
        return
    for child in children:
        real = Path(os.path.realpath(child))
        if os.path.isdir(real):
            if real not in seen:
                yield from _walk(real, seen)
        elif child.suffix.lower() in MEDIA_SUFFIXES and not _is_typescript(real):
            yield _file(str(real if os.path.exists(real) else child))


def _is_typescript(path: Path) -> bool:
    """It shares .ts with transport streams, which are never text."""
    with suppress(OSError):
        if path.suffix in (".ts", ".mts") and path.is_file():
            with path.open("rb") as file:
                return b"\0" not in (head := file.read(4096)) and b"\n" in head
    return False
