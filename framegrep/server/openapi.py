"""The OpenAPI schema, made from the routes' declarations."""

import inspect
import re
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

import framegrep
from framegrep.server.routing import Route
from framegrep.server.schema import Error, Json


def schema(routes: Iterable[Route]) -> Json:
    components: Json = {}
    paths: dict[str, Json] = {}

    def content(kind: type[BaseModel] | str) -> Json:
        if isinstance(kind, str):
            return {"content": {kind: {}}}
        own = kind.model_json_schema(ref_template="#/components/schemas/{model}")
        components.update(own.pop("$defs", {}) | {kind.__name__: own})
        return {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{kind.__name__}"}}}}

    for route in routes:
        inputs, done = route.inputs, {"description": "Done.", **(content(route.reply) if route.reply else {})}
        operation: dict[str, Any] = {
            "operationId": route.function.__name__,
            "summary": inspect.getdoc(route.function),
            "parameters": _parameters(route.path, inputs.get("query")),
            "responses": {str(route.status): done, "default": {"description": "An error.", **content(Error)}},
        }
        if "body" in inputs:
            operation["requestBody"] = {"required": True, **content(inputs["body"])}
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "framegrep", "version": framegrep.__version__},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}, {}],
    }


def _parameters(path: str, query: type[BaseModel] | None) -> list[Json]:
    whole = query.model_json_schema() if query else {}
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "integer"}}
        for name in re.findall(r"{(\w+)}", path)
    ]
    return in_path + [
        {"name": name, "in": "query", "required": name in whole.get("required", ()), "schema": each}
        for name, each in whole.get("properties", {}).items()
    ]
