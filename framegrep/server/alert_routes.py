"""Routes for standing queries, and the websocket."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress

from aiohttp import WSCloseCode, web

from framegrep import limits
from framegrep.errors import FramegrepError, NotFoundError, QueryError, SourceError
from framegrep.index import alerts, catalog, readings
from framegrep.index.alerts import Watch
from framegrep.server import schema, webhooks
from framegrep.server.calls import Served
from framegrep.server.routing import Routes, problem
from framegrep.server.source_routes import known_name
from framegrep.server.state import STATE, State
from framegrep.service.alerts import Subscription, numbered
from framegrep.spot.engine import Question
from framegrep.stream.pool import cancel

HEARTBEAT_SECONDS = 20.0

routes = Routes()


@routes.add("GET /api/watches", schema.Watches)
async def watches(request: web.Request) -> web.Response:
    """The standing queries."""
    state = request.app[STATE]
    return web.json_response({"watches": _public(state, _shown_watches(state))})


@routes.add("POST /api/watches", schema.AddedWatch, 201, blame={QueryError: "query", SourceError: "source"})
async def add_watch(request: web.Request, body: schema.NewWatch) -> web.Response:
    """Raise an alert whenever the words appear, and post it to the webhook if there is one."""
    state = request.app[STATE]
    source = await known_name(request, body.source) if body.source else None
    webhook = webhooks.checked(body.webhook) if body.webhook else None
    watch = await state.service.alerts.add_watch(Watch(0, body.query, source, body.min_score, webhook, time.time()))
    notices = await state.service.notices(body.query, source)
    return web.json_response({**_public(state, [watch])[0], "notices": notices}, status=201)


@routes.add("DELETE /api/watches/{id}", None, 204)
async def delete_watch(request: web.Request) -> web.Response:
    """End a standing query. The alerts that it has raised stay."""
    state = request.app[STATE]
    watch = next((each for each in _shown_watches(state) if str(each.id) == request.match_info["id"]), None)
    if not (watch and await state.service.alerts.delete_watch(watch.id)):
        raise NotFoundError("id: there is no such standing query")
    return web.Response(status=204)


@routes.add("GET /api/alerts", schema.Alerts)
async def latest_alerts(request: web.Request, query: schema.AlertsQuery) -> web.Response:
    """The latest alerts of the standing queries, oldest first, and the id to give the websocket as `since`."""
    service = request.app[STATE].service
    with service.database.read() as txn:
        return web.json_response(
            {"alerts": alerts.latest(txn, query.limit, service.shown), "last": readings.last_id(txn)}
        )


@routes.add("GET /ws/alerts", schema.Alert, 101, blame={QueryError: "q"})
async def alert_socket(request: web.Request, query: schema.SocketQuery) -> web.StreamResponse:
    """A websocket with one message for each appearance and query."""
    state, socket = (
        request.app[STATE],
        web.WebSocketResponse(heartbeat=HEARTBEAT_SECONDS, compress=False, timeout=1, max_msg_size=4096),
    )
    if len(state.sockets) >= limits.CLIENTS:
        return problem(503, f"there are {limits.CLIENTS} clients already, which is the limit")
    service = state.service
    async with AsyncExitStack() as stack:
        # Before the handshake, so that a client that is connected misses nothing.
        if query.q:
            questions = [Question(text, query.min_score).checked() for text in query.q]
            subscription = await stack.enter_async_context(service.alerts.subscribe(questions, query.since))
            messages = _own(state, subscription, query.since)
            if notices := await service.notices(" ".join(query.q)):
                socket.headers["X-Notice"] = json.dumps(notices[0][-300:])
        else:
            last = service.alerts.last_id()
            since = last if query.since is None else min(query.since, last)
            messages = service.alerts.stored(since, lambda name: service.shown(name))
        await socket.prepare(request)
        state.sockets.add(socket)
        sender = asyncio.create_task(_send(state, request, socket, messages))
        try:
            async for _ in socket:  # only reading notices pongs, and a close
                pass
        finally:
            state.sockets.discard(socket)
            await cancel([sender])
    return socket


async def _own(state: State, subscription: Subscription, since: int | None) -> AsyncIterator[str]:
    if since is not None and since < subscription.after:
        # The client may have had only some of one reading's alerts.
        raised = await state.bulk.call(None, Served.replay, list(subscription.questions), max(since - readings.IDS, 0))
        for number, hit in numbered(raised):
            if since < number <= subscription.after:
                yield json.dumps({"id": number, **hit.as_dict()})
    async for number, hit in subscription:
        yield json.dumps({"id": number, **hit.as_dict()})


async def _send(
    state: State, request: web.Request, socket: web.WebSocketResponse, messages: AsyncIterator[str]
) -> None:
    with suppress(TimeoutError, FramegrepError):
        try:
            async for message in messages:
                async with asyncio.timeout(limits.SILENT_CLIENT_SECONDS):
                    await socket.send_str(message)
        except ConnectionError:
            return
    # It is too slow to be sent even a close. It loses nothing if it comes back with `since`.
    state.clients_dropped += 1
    if request.transport:
        request.transport.abort()


async def close_sockets(app: web.Application) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            await asyncio.gather(*(socket.close(code=WSCloseCode.GOING_AWAY) for socket in list(app[STATE].sockets)))


def _shown_watches(state: State) -> list[Watch]:
    """That of a source which has gone must still be there to delete."""
    service, shown = state.service, state.service.shown
    with service.database.read() as txn:
        watches = service.alerts.watches.values()
        return [
            each for each in watches if not each.source or shown(each.source) or not catalog.source(txn, each.source)
        ]


def _public(state: State, watches: list[Watch]) -> list[schema.Json]:
    with state.service.database.read() as txn:
        digest = catalog.keyed_digest(txn)
    return [each._replace(webhook=each.webhook and webhooks.masked(each.webhook, digest))._asdict() for each in watches]
