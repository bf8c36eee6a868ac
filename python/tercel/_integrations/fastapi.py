"""The parts of `tercel.starlette` that need FastAPI."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Any, get_type_hints

import fastapi
from fastapi import encoders, params, routing
from fastapi.exceptions import RequestValidationError
from starlette.requests import Request

from .. import json
from .._core import Struct

_REFERENCE = "#/components/schemas/{name}"
_INVALID_BODY = {
    "type": "object",
    "properties": {
        "detail": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    "type": {"type": "string"},
                    "loc": {"type": "array", "items": {"type": ["string", "integer"]}},
                    "msg": {"type": "string"},
                },
                "required": ["type", "loc", "msg"],
            },
        }
    },
}
_REFUSALS = {
    "400": ("Malformed JSON", _INVALID_BODY),
    "413": ("Body Too Large", {"type": "object", "properties": {"detail": {"type": "string"}}}),
    "422": ("Validation Error", _INVALID_BODY),
}


def teach_structs(encode: Callable[[Any], bytes]) -> None:
    """What a route returns passes through `jsonable_encoder`, which would refuse a Struct."""
    encoders.encoders_by_class_tuples[lambda obj: json.decode(encode(obj))] = (Struct,)


def serves(request: Request) -> bool:
    return isinstance(request.scope.get("app"), fastapi.FastAPI)


def refusal(status: int, detail: Any) -> Exception:
    """The exceptions that an app's own handlers are written for."""
    return (
        RequestValidationError(detail) if status == 422 else fastapi.HTTPException(status, detail)
    )


class BodyDependency(params.Depends):
    """Is a `Depends`, and may also be given to one or called."""

    __hash__ = object.__hash__

    def __init__(self, read: Callable[[Request], Awaitable[Any]], body_type: Any) -> None:
        super().__init__(self)
        vars(self).update(read=read, body_type=body_type)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __repr__(self) -> str:
        return f"body({vars(self)['body_type']!r})"

    async def __call__(self, request: Request) -> Any:
        return await vars(self)["read"](request)


def _body_types(dependant: Any) -> Iterator[Any]:
    for each in dependant.dependencies:
        if isinstance(each.call, BodyDependency):
            yield vars(each.call)["body_type"]
        yield from _body_types(each)


def _returned_type(route: Any, options: dict[str, Any]) -> Any:
    """The annotation that FastAPI was told to leave alone, if it has a schema, or else None."""
    if route.response_model is not None:
        return None
    try:
        returned = get_type_hints(route.endpoint, include_extras=True).get("return")
        json.schema(returned, **options)
    except (NameError, TypeError):
        return None
    return None if returned is type(None) else returned


def _content(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}


def _places(
    app: fastapi.FastAPI, document: dict[str, Any], options: dict[str, Any]
) -> Iterator[tuple[dict[str, Any], Any]]:
    """Each object of the document that should get a `schema`, with the type to describe."""
    # Older versions copy the routes of an included router into the app.
    routes: Any = getattr(routing, "iter_route_contexts", iter)(app.routes)
    for route in routes:
        if not getattr(route, "dependant", None) or not getattr(route, "include_in_schema", False):
            continue
        returned = _returned_type(route, options)
        for method in route.methods:
            operation = document.get("paths", {}).get(route.path_format, {}).get(method.lower())
            if operation is None:
                continue
            responses = operation.setdefault("responses", {})
            success = responses.get(str(route.status_code or 200), {}).get("content", {})
            if returned is not None and success.get("application/json") == {"schema": {}}:
                yield success["application/json"], returned
            for body_type in _body_types(route.dependant):
                if "requestBody" not in operation:
                    operation["requestBody"] = {"required": True, "content": _content({})}
                    yield operation["requestBody"]["content"]["application/json"], body_type
                for status, (text, schema) in _REFUSALS.items():
                    responses.setdefault(status, {"description": text, "content": _content(schema)})


def add_schemas(app: fastapi.FastAPI, options: dict[str, Any]) -> None:
    generate = app.openapi
    finished: dict[str, Any] | None = None

    def openapi() -> dict[str, Any]:
        nonlocal finished
        document = generate()
        if document is finished:
            return document
        places = list(_places(app, document, options))
        types = [annotation for _, annotation in places]
        known = document.setdefault("components", {}).setdefault("schemas", {})
        # A pydantic model may have the name of one of ours.
        clashes = known.keys() & json.schema_components(types, **options)[1].keys()
        prefix = "tercel." if clashes else ""
        schemas, components = json.schema_components(
            types, ref_template=_REFERENCE.replace("{", prefix + "{"), **options
        )
        for (place, _), schema in zip(places, schemas, strict=True):
            place["schema"] = schema
        known.update({prefix + name: schema for name, schema in components.items()})
        finished = document
        return document

    app.openapi = openapi  # type: ignore[method-assign]
