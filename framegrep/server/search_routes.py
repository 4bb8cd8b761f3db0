"""Routes for text."""

from aiohttp import web

from framegrep.errors import OptionError, QueryError, SourceError
from framegrep.server import schema
from framegrep.server.calls import Served
from framegrep.server.routing import Routes
from framegrep.server.state import STATE
from framegrep.spot.engine import Question

TYPES = {
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "csv": "text/csv",
    "srt": "application/x-subrip",
    "vtt": "text/vtt",
}

routes = Routes()


@routes.add("GET /api/search", schema.Hits, blame={QueryError: "q", SourceError: "source"})
async def search(request: web.Request, query: schema.SearchQuery) -> web.Response:
    """Each appearance of the words, and the periods in which live sources were not read."""
    state, question = request.app[STATE], Question(query.q, query.min_score, query.word, query.exact, query.regex)
    workers = state.searches if query.format == "json" and not query.regex else state.bulk
    how = query.source, query.start, query.end, query.sort
    text = await workers.call(request, Served.page, question, how, query.offset, query.limit, query.format)
    return _text(text, "hits", query.format)


@routes.add("GET /api/sightings", schema.Sightings, blame={OptionError: "format", SourceError: "source"})
async def sightings(request: web.Request, query: schema.SightingsQuery) -> web.Response:
    """All the text that was on screen in a period."""
    state, instant = request.app[STATE], query.start is not None and query.start == query.end
    workers = state.searches if instant else state.bulk
    text = await workers.call(request, Served.text, query.source, query.start, query.end, query.format)
    return _text(text, "sightings", query.format)


def _text(text: str, name: str, format: str) -> web.Response:
    headers = {} if format == "json" else {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return web.Response(
        body=text.encode(errors="replace"), content_type=TYPES[format], charset="utf-8", headers=headers
    )
