"""The application, and running it until it is told to stop."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from aiohttp import web
from prometheus_client import CollectorRegistry, generate_latest

from framegrep import limits
from framegrep.errors import OptionError, cause
from framegrep.index.database import Database
from framegrep.server import access, alert_routes, media_routes, metrics, openapi, schema, search_routes, source_routes
from framegrep.server.config import Config
from framegrep.server.routing import Routes, errors, problem
from framegrep.server.state import STATE, State
from framegrep.server.webhooks import Webhooks
from framegrep.service.roster import Wanted
from framegrep.service.running import Options, Service, sole_service
from framegrep.stream.pool import cancel

STATIC = Path(__file__).with_name("static")
METRICS = web.AppKey("metrics", CollectorRegistry)
STOP_SECONDS = 1.0  # for requests under way

Ready = Callable[[str], None]

log = logging.getLogger(__name__)
routes = Routes()


@routes.add("GET /", "text/html")
async def page(_: web.Request) -> web.FileResponse:
    """The web page."""
    return web.FileResponse(STATIC / "index.html")


@routes.add("POST /api/session", None, 204)
async def log_in(request: web.Request, body: schema.Login) -> web.Response:
    """Trade the token for a cookie."""
    if not request.app[STATE].access.accepts(body.token):
        return problem(401, "token: that is not the token", {"WWW-Authenticate": "Bearer"})
    request.app[STATE].access.remember(request, response := web.Response(status=204))
    return response


@routes.add("GET /healthz", "application/json")
async def health(request: web.Request) -> web.Response:
    """Whether the server answers and can read its database. It needs no token."""
    request.app[STATE].service.alerts.last_id()
    return web.json_response({"ok": True})


@routes.add("GET /metrics", "text/plain")
async def prometheus(request: web.Request) -> web.Response:
    """Lag, dropped frames, reconnects and alerts, for Prometheus."""
    headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
    return web.Response(body=generate_latest(request.app[METRICS]), headers=headers)


@routes.add("GET /api/openapi.json", "application/json")
async def openapi_schema(_: web.Request) -> web.Response:
    """This schema."""
    return web.json_response(openapi.schema(ROUTES))


ROUTES = [*search_routes.routes, *media_routes.routes, *source_routes.routes, *alert_routes.routes, *routes]


def application(state: State) -> web.Application:
    app = web.Application(middlewares=[state.access.guard, errors], client_max_size=limits.REQUEST_BYTES)
    webhooks = Webhooks(state.service)
    app[STATE], app[METRICS] = state, metrics.registry(state, webhooks)

    async def background(_: web.Application) -> AsyncIterator[None]:
        warming = (workers.warm() for workers in (state.lists, state.searches, state.frames))
        tasks = list(map(asyncio.create_task, (webhooks.run(), *warming)))
        yield
        await cancel(tasks)
        await state.close()

    app.add_routes(web.route(route.method, route.path, route.handler()) for route in ROUTES)
    app.router.add_static("/static", STATIC)
    app.on_response_prepare.append(access.add_headers)
    app.on_shutdown.append(alert_routes.close_sockets)
    app.cleanup_ctx.extend([media_routes.keep_clips, background])
    return app


def serve(database: Database, config: Config, options: Options, sources: Sequence[Wanted], ready: Ready) -> None:
    """Until SIGTERM or Ctrl-C. `ready` is told the URL once it answers."""
    with sole_service(database):
        token = config.token
        if not token and (config.allow_hosts or not access.is_loopback(config.host)):
            token = database.write(access.made_token)
            log.warning("a token is required, and none was given; use this one: %s", token)
        asyncio.run(_run(Service(database, options, sources), access.Access(token, config.allow_hosts), config, ready))


async def _run(service: Service, guard: access.Access, config: Config, ready: Ready) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    # aiohttp's own logs repeat request lines, which may hold secrets.
    quiet = logging.Logger("aiohttp", logging.CRITICAL + 1)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(service)
        app = application(State(service, guard))
        runner = web.AppRunner(app, access_log=None, logger=quiet, shutdown_timeout=STOP_SECONDS, max_line_size=1 << 16)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, config.host, config.port, backlog=limits.CLIENTS).start()
        except OSError as error:
            raise OptionError(
                f"cannot listen on {config.host}, port {config.port}: {cause(error).rpartition(': ')[2]}"
            ) from None
        host, port = runner.addresses[0][:2]
        ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        await stop.wait()
