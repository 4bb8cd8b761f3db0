"""Files on HTTP servers. FFmpeg never sees a URL: its errors would repeat it, secrets and all."""

import base64
import http.client
import io
import string
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_to_bytes, urlsplit

from framegrep import limits
from framegrep.errors import SourceError, cause
from framegrep.stream import urls

CHUNK = 1 << 20
LARGEST_SEGMENT = 1 << 28
ENDLESS = ("multipart/", "mpegurl", "dash+xml")


class Head(NamedTuple):
    size: int  # 0 if the server does not say
    stamp: str  # empty if the server gives no way to tell that the file has changed
    seekable: bool


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except urllib.error.HTTPError as error:
        error.close()
        raise SourceError(f"the server answered {error.code} {http.client.responses.get(error.code, '')}") from None
    except ValueError, http.client.InvalidURL:
        raise SourceError("not a valid URL") from None
    except http.client.HTTPException:
        raise SourceError("the server broke off its answer") from None
    except OSError as error:
        reason = getattr(error, "reason", error)
        raise SourceError(cause(reason if isinstance(reason, Exception) else error)) from None


def _get(
    url: str,
    offset: int,
    last: int | None = None,
    fetch: Callable[..., Any] = urllib.request.urlopen,
    seconds: float = 0,
) -> http.client.HTTPResponse:
    parts = urlsplit(urls.escaped(url))
    login, _, host = parts.netloc.rpartition("@")
    address = quote(parts._replace(netloc=host, fragment="").geturl(), safe=string.punctuation)
    request = urllib.request.Request(address, headers={"Range": f"bytes={offset}-{'' if last is None else last}"})
    request.add_header("User-Agent", "framegrep")
    if login:  # not passed on to wherever a redirect leads
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(unquote_to_bytes(login)).decode()}")
    response: http.client.HTTPResponse = fetch(request, timeout=seconds or limits.SILENT_SERVER_SECONDS)
    return response


def head(url: str) -> Head:
    with _errors(), _get(url, 0, 0) as response:
        headers = response.headers
        if any(kind in headers.get("Content-Type", "").lower() for kind in ENDLESS):
            raise SourceError("a stream or a playlist, not a file")
        total = headers.get("Content-Range", "").rpartition("/")[2]
        seekable = response.status == http.HTTPStatus.PARTIAL_CONTENT and total.isdigit()
        size = int(total) if seekable else int(headers.get("Content-Length", 0))
        version = headers.get("ETag") or headers.get("Last-Modified") or ""
        return Head(size, f"{size}:{version}" if size or version else "", seekable)


def download(url: str, target: Path, alive: Callable[[], None] = lambda: None) -> None:
    """For servers that cannot send a part of a file."""
    with _errors(), _get(url, 0) as response, target.open("wb") as file:
        while chunk := response.read1(CHUNK):
            file.write(chunk)
            alive()
        if response.length:
            raise http.client.IncompleteRead(b"")


class Playlist:
    """Fetches the parts of an HLS stream over HTTPS for FFmpeg.

    FFmpeg trusts the given authorities only in its first request, and then those of the system it was built on.
    """

    def __init__(self, url: str, seconds: float) -> None:
        self._fetch, self._seconds = urllib.request.build_opener(urllib.request.HTTPCookieProcessor()).open, seconds
        with _errors(), _get(url, 0, None, self._fetch, seconds) as response:
            moved = urlsplit(response.url)[1:3] != (urlsplit(url).netloc.rpartition("@")[2], urlsplit(url).path)
            self.url = response.url if moved else url  # its parts are named from where a redirect leads

    def open(self, url: str, _: int, options: dict[str, str]) -> io.BytesIO:
        if not url.startswith(("http://", "https://")):
            raise SourceError("its playlist names segments that are encrypted, or are not on a web server")
        first, end = int(options.get("offset", 0)), int(options.get("end_offset", 0))
        with _errors(), _get(url, first, end - 1 if end else None, self._fetch, self._seconds) as response:
            return io.BytesIO(response.read(LARGEST_SEGMENT))


class RemoteFile(io.RawIOBase):
    """Reads through range requests: one for each jump."""

    def __init__(self, url: str) -> None:
        self._response: http.client.HTTPResponse | None = None
        self._failure: SourceError | None = None
        self._url, self._position, self._size = url, 0, head(url).size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position != self._position:
            self._hang_up()
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        """PyAV prints what is raised here and asks again, so a failure reads as the end, and is raised on exit."""
        try:
            return 0 if self._failure else self._read(buffer)
        except SourceError as error:
            self._failure = error
            return 0

    def __exit__(self, *_: object) -> None:
        self.close()
        if self._failure:
            raise self._failure

    def _read(self, buffer: Any) -> int:
        with _errors():
            # A server may drop a connection that idled while frames were being read, so ask once more.
            for _ in range(2):
                if self._position >= self._size:
                    return 0
                self._response = self._response or _get(self._url, self._position)
                try:
                    count = self._response.readinto(buffer)
                except ConnectionError:
                    count = 0
                if count:
                    self._position += count
                    return count
                self._hang_up()
            raise http.client.IncompleteRead(b"")

    def _hang_up(self) -> None:
        if self._response:
            self._response.close()
        self._response = None

    def close(self) -> None:
        self._hang_up()
        super().close()
