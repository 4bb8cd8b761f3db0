"""Routes for pictures and video."""

import asyncio
import mimetypes
import tempfile
import time
from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path

from aiohttp import web

from framegrep.errors import NoVideoError, OptionError, SourceError
from framegrep.server import schema
from framegrep.server.calls import Served
from framegrep.server.routing import Routes
from framegrep.server.state import STATE
from framegrep.stream import remote
from framegrep.stream.inputs import is_url

LATEST_SECONDS = 20  # of a live source, as its media
KEPT_CLIPS, KEPT_SECONDS = 16, 300

routes = Routes()


class Clips:
    """A player asks for one clip many times, a range at a time, and must get the same bytes."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._numbers = folder, count()
        self._made: dict[object, tuple[Path, float, asyncio.Future[None]]] = {}

    async def get(self, request: web.Request, key: object, source: str, start: float, end: float) -> Path:
        for old, (path, made, done) in list(self._made.items()):
            stale = time.time() - made > KEPT_SECONDS or (len(self._made) > KEPT_CLIPS and old != key)
            # A new playback of a period that was not over yet gets what has been recorded since.
            anew = request.headers.get("Range", "bytes=0-") == "bytes=0-"
            again = old == key and anew and end > made - 1
            if done.done() and (stale or again or done.exception()):
                path.unlink(missing_ok=True)
                del self._made[old]
        if key not in self._made:
            path = self._folder / f"{next(self._numbers)}.mp4"
            work = request.app[STATE].clips.call(request, Served.clip, source, start, end, path)
            self._made[key] = path, time.time(), asyncio.ensure_future(work)
        path, _, done = self._made[key]
        try:
            await asyncio.shield(done)
        except ConnectionError:  # the client that it was to be made for has gone
            if request.transport is None:
                raise
            return await self.get(request, key, source, start, end)
        return path


CLIPS = web.AppKey("clips", Clips)


async def keep_clips(app: web.Application) -> AsyncIterator[None]:
    with tempfile.TemporaryDirectory(prefix="framegrep-", ignore_cleanup_errors=True) as folder:
        app[CLIPS] = Clips(Path(folder))
        yield


@routes.add("GET /api/frame", "image/jpeg", blame={NoVideoError: "t", SourceError: "source"})
async def frame(request: web.Request, query: schema.FrameQuery) -> web.Response:
    """The frame shown at a time. X-Frame-Time and X-Frame-End say when it is shown, X-Frame-Size its full size."""
    jpeg, headers = await request.app[STATE].frames.call(request, Served.jpeg, query.source, query.t, query.width)
    return web.Response(body=jpeg, content_type="image/jpeg", headers=headers)


@routes.add("GET /api/thumbnail", "image/jpeg", blame={SourceError: "sighting"})
async def thumbnail(request: web.Request, query: schema.ThumbnailQuery) -> web.Response:
    """A small picture of a line. X-Crop says which part of the frame it shows."""
    crop, jpeg = await request.app[STATE].thumbnails.call(request, Served.small, query.sighting)
    return web.Response(body=jpeg, content_type="image/jpeg", headers={"X-Crop": ",".join(map(str, crop))})


@routes.add("GET /api/clip", "video/mp4", blame={NoVideoError: "start", SourceError: "source", OptionError: "end"})
async def clip(request: web.Request, query: schema.ClipQuery) -> web.StreamResponse:
    """An H.264 clip that begins on the frame shown at `start`. Takes range requests."""
    name, _, version = await request.app[STATE].frames.call(request, Served.original, query.source)
    key = (
        name,
        version,
        request.query["start"],
        request.query["end"],
    )  # as typed, since an age is another time at each request
    return _file(await request.app[CLIPS].get(request, key, name, query.start, query.end), "clip.mp4")


@routes.add("GET /api/media", "video/*", blame={SourceError: "source"})
async def media(request: web.Request, query: schema.MediaQuery) -> web.StreamResponse:
    """A file as it is, or the latest 20 s of a live source. Takes range requests."""
    name, location, version = await request.app[STATE].frames.call(request, Served.original, query.source)
    if location is None:
        now = time.time()
        return _file(await request.app[CLIPS].get(request, version, name, now - LATEST_SECONDS, now), "clip.mp4")
    return await _relayed(request, location, name) if is_url(location) else _file(Path(location), name)


def _type(name: str) -> str:
    """Never one that a browser would run."""
    guess = mimetypes.guess_type(name)[0] or ""
    return guess if guess.startswith(("video/", "image/")) and "xml" not in guess else "application/octet-stream"


def _file(path: Path, name: str) -> web.FileResponse:
    return web.FileResponse(path, headers={"Content-Type": _type(name)})


async def _relayed(request: web.Request, url: str, name: str) -> web.StreamResponse:
    """A redirect would show the URL."""
    size, _, seekable = await asyncio.to_thread(remote.head, url)
    if not seekable:
        raise SourceError(f"{name}: its server takes no range requests; use /api/clip")
    try:
        first, end, _ = request.http_range.indices(size)
    except ValueError:
        first = end = 0
    if first >= end:
        raise web.HTTPRequestRangeNotSatisfiable(text="Range: not within the file")
    response = web.StreamResponse(headers={"Content-Type": _type(name), "Accept-Ranges": "bytes"})
    response.content_length = end - first
    if "Range" in request.headers:
        response.set_status(206)
        response.headers["Content-Range"] = f"bytes {first}-{end - 1}/{size}"
    with await asyncio.to_thread(remote.RemoteFile, url) as file:
        await response.prepare(request)
        file.seek(first)
        while first < end and (chunk := await asyncio.to_thread(file.read, min(end - first, remote.CHUNK))):
            await response.write(chunk)
            first += len(chunk)
    return response
