"""Declaring routes, so that one declaration checks a request, names what is wrong with it, and documents it."""

import logging
import typing
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from framegrep.errors import (
    ConflictError,
    DatabaseError,
    ForbiddenError,
    FramegrepError,
    ModelError,
    NotFoundError,
    NoVideoError,
    OptionError,
    SourceError,
    internal,
)
from framegrep.server.schema import Strict, explain

STATUSES = {
    NotFoundError: 404,
    NoVideoError: 404,
    ForbiddenError: 403,
    ConflictError: 409,
    OptionError: 400,
    SourceError: 422,
    ModelError: 503,
    DatabaseError: 503,
}

log = logging.getLogger(__name__)


class Route(NamedTuple):
    method: str
    path: str
    reply: type[BaseModel] | str | None  # or a content type
    status: int
    blame: Mapping[type[FramegrepError], str]  # the parameter that an error of each kind is about
    function: Callable[..., Awaitable[web.StreamResponse]]

    @property
    def inputs(self) -> dict[str, type[BaseModel]]:
        """The models of the function's `query` and `body`."""
        return {name: kind for name, kind in typing.get_type_hints(self.function).items() if name in ("query", "body")}

    def handler(self) -> Handler:
        inputs = self.inputs

        async def handle(request: web.Request) -> web.StreamResponse:
            given: dict[str, BaseModel] = {}
            if "query" in inputs:
                given["query"] = inputs["query"].model_validate(_parameters(request, inputs["query"]))
            elif request.query and self.path.startswith("/api/"):
                Strict.model_validate(dict(request.query))
            if "body" in inputs:
                given["body"] = inputs["body"].model_validate_json(await request.read(), strict=True)
            try:
                return await self.function(request, **given)
            except FramegrepError as error:
                name = next((self.blame[kind] for kind in type(error).__mro__ if kind in self.blame), None)
                raise type(error)(f"{name}: {error}" if name else str(error)) from None

        return handle


class Routes(list[Route]):
    def add[F: Callable[..., Awaitable[web.StreamResponse]]](
        self,
        line: str,
        reply: type[BaseModel] | str | None = None,
        status: int = 200,
        blame: Mapping[type[FramegrepError], str] | None = None,
    ) -> Callable[[F], F]:
        def declare(function: F) -> F:
            method, path = line.split()
            self.append(Route(method, path, reply, status, blame or {}, function))
            return function

        return declare


def _parameters(request: web.Request, model: type[BaseModel]) -> dict[str, Any]:
    """An optional one that is empty, as a form sends it, is not given."""
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    found: dict[str, Any] = {}
    for name in dict.fromkeys(request.query):
        field, values = fields.get(name), request.query.getall(name)
        if field and not field.is_required() and name != "q" and not (values := list(filter(None, values))):
            continue
        many = field is not None and "list[" in str(field.annotation)
        if len(values) > 1 and not many:
            raise OptionError(f"{name}: given more than once")
        found[name] = values if many else values[0]
    return found


def problem(status: int, message: str, headers: Mapping[str, str] | None = None) -> web.Response:
    return web.json_response({"error": message}, status=status, headers=headers)


@web.middleware
async def errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError as error:
        return problem(400, explain(error))
    except FramegrepError as error:
        return problem(next((STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES), 500), str(error))
    except web.HTTPError as error:
        allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
        return problem(error.status, (error.text or "").removeprefix(f"{error.status}: "), allowed)
    except ConnectionError:
        return problem(400, "the connection was lost")
    except Exception as error:
        log.error("%s: %s", request.path, internal(error))
        return problem(500, "an internal error; the server's log has more")
