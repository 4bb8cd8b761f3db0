"""Routes for sources."""

import asyncio

from aiohttp import web

from framegrep.errors import NotFoundError
from framegrep.index.listings import FOLDER, Listing
from framegrep.library import Library
from framegrep.server import schema
from framegrep.server.calls import Served
from framegrep.server.routing import Routes
from framegrep.server.schema import Json
from framegrep.server.state import STATE
from framegrep.service.roster import Wanted
from framegrep.service.running import Service

routes = Routes()


@routes.add("GET /api/sources", schema.Sources)
async def sources(request: web.Request) -> web.Response:
    """Each source with its state, lag and progress, and the paths under which files may be added."""
    return web.json_response({"sources": await _described(request, None), "roots": request.app[STATE].service.roots})


@routes.add("POST /api/sources", schema.Source, 201)
async def add_source(request: web.Request, body: schema.NewSource) -> web.Response:
    """Read a stream, or a file or folder under the paths that the server was started with."""
    name = await request.app[STATE].service.add(Wanted(body.url, body.name, body.regions, body.ignore, body.paused))
    return web.json_response((await _described(request, name))[0], status=201)


@routes.add("PATCH /api/sources", schema.Source, blame={NotFoundError: "name"})
async def change_source(request: web.Request, query: schema.SourceQuery, body: schema.SourceChange) -> web.Response:
    """Change, pause or resume a source. Its history stays."""
    name = await known_name(request, query.name)
    name = await request.app[STATE].service.change(name, body.model_dump(exclude_none=True))
    return web.json_response((await _described(request, name))[0])


@routes.add("DELETE /api/sources", None, 204, blame={NotFoundError: "name"})
async def remove_source(request: web.Request, query: schema.RemovalQuery) -> web.Response:
    """Forget a file or a folder, or stop a live source. With `purge`, a live source's history is deleted too."""
    service, name = request.app[STATE].service, await known_name(request, query.name)
    await service.remove(name, lambda: Library(service.database, service.shown).remove(name, purge=query.purge))
    return web.Response(status=204)


async def known_name(request: web.Request, given: str) -> str:
    """Some of the service's sources have not reached the index yet, and folders never do."""
    state = request.app[STATE]
    listed = any(each.name == given and (each.live or not each.removed) for each in state.service.listings)
    return (
        given if listed or state.service.files.state(given) else await state.searches.call(request, Served.name, given)
    )


async def _described(request: web.Request, name: str | None) -> list[Json]:
    state = request.app[STATE]
    service, workers = state.service, state.searches if name else state.lists
    stored = {each["name"]: each for each in await workers.call(request, Served.described, name)}
    listed = {each.name: each for each in service.listings if each.live or not each.removed}
    names = [name] if name else sorted({*stored, *listed, *service.files.names})
    found = []
    for count, each in enumerate(names):
        found.append(
            _source(
                service, {"name": each, "kind": "video", "state": "waiting", **stored.get(each, {})}, listed.get(each)
            )
        )
        if not count % 500:
            await asyncio.sleep(0)
    return found


def _source(service: Service, source: Json, listing: Listing | None) -> Json:
    """What the database says, and over that what the service knows."""
    name = source["name"]
    if listing:
        source |= {
            key: value for key in ("regions", "ignore", "paused") if (value := getattr(listing, key)) is not None
        }
    if listing and listing.live:
        camera, counts, error = service.cameras.get(name), service.counts[name], service.errors.get(name)
        idle = "offline" if error else "paused" if listing.paused and not listing.removed else "stopped"
        source |= {
            "kind": "live",
            "state": camera.state if camera else idle,
            "error": camera.error if camera else error,
        }
        source |= {"lag": round(camera.lag, 3) if camera and camera.state == "live" else None}
        source |= {"dropped_frames": counts["dropped"], "reconnects": counts["reconnects"]}
    elif doing := service.files.state(name):
        source |= {"state": doing[0], "progress": doing[1] or source.get("progress", 0), "error": doing[2]}
    if listing and listing.kind == FOLDER:
        source |= {
            "kind": "folder",
            "state": "paused" if listing.paused else "failed" if source.get("error") else "watching",
        }
    return schema.Source(**source).model_dump()
