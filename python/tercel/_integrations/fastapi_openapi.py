"""Adds to an OpenAPI document what FastAPI cannot see: tercel's dependencies and its statuses."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any, get_type_hints

import fastapi
from fastapi import routing
from fastapi.openapi.utils import validation_error_definition, validation_error_response_definition
from starlette.datastructures import UploadFile

from .._introspect.schema import Schema, openapi_components
from .fastapi_dependencies import Reader
from .parameters import MULTIPART, URLENCODED, Parameters

_PREFIX = "#/components/schemas/"
_ERRORS: dict[str, Any] = {
    "ValidationError": validation_error_definition,
    "HTTPValidationError": validation_error_response_definition,
    "HTTPRefusal": {
        "title": "HTTPRefusal",
        "type": "object",
        "properties": {"detail": {"title": "Detail", "type": "string"}},
        "required": ["detail"],
    },
}
_INVALID = {"422": ("Validation Error", "HTTPValidationError")}
_UNREAD = {
    "413": ("Body Too Large", "HTTPRefusal"),
    "415": ("Unsupported Media Type", "HTTPRefusal"),
}
_BODY_REFUSALS = {"400": ("Malformed JSON", "HTTPValidationError"), **_UNREAD, **_INVALID}
_FORM_REFUSALS = {"400": ("Malformed Form", "HTTPRefusal"), **_UNREAD, **_INVALID}

# A type, and the function that puts its schema in the document.
_Place = tuple[Any, Callable[[Schema], None]]


def routes_of(app: Any) -> Iterable[Any]:
    """Each route as the app serves it. Older versions copy those of an included router."""
    contexts: Any = getattr(routing, "iter_route_contexts", iter)
    routes: Iterable[Any] = contexts(getattr(app, "routes", ()))
    return routes


def _readers(dependant: Any) -> Iterator[Reader]:
    for each in dependant.dependencies:
        if isinstance(reader := getattr(each.call, "__wrapped__", each.call), Reader):
            yield reader
        yield from _readers(each)


def _content(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _renamed(schema: Any, references: dict[str, str]) -> Any:
    if isinstance(schema, dict):
        return {key: _renamed(value, references) for key, value in schema.items()}
    if isinstance(schema, list):
        return [_renamed(item, references) for item in schema]
    return references.get(schema, schema) if isinstance(schema, str) else schema


def _essence(schema: Any) -> Any:
    """Without what FastAPI drops from a schema, or pydantic words otherwise for the same enum."""
    if isinstance(schema, list):
        return list(map(_essence, schema))
    if not isinstance(schema, dict):
        return schema
    if isinstance(schema.get("enum"), list):
        return sorted(map(repr, schema["enum"]))
    return {key: _essence(value) for key, value in schema.items() if value is not None}


def _clashes(ours: Schema, known: Schema) -> dict[str, str]:
    """New references for the components whose names mean something else in the document."""
    references: dict[str, str] = {}
    # One that refers to a renamed component differs too.
    while more := [
        name
        for name in ours.keys() & known.keys()
        if _PREFIX + name not in references
        and _essence(_renamed(ours[name], references)) != _essence(known[name])
    ]:
        references |= {_PREFIX + name: f"{_PREFIX}tercel.{name}" for name in more}
    return references


class _Completion:
    """The work on one document."""

    def __init__(self, document: Schema, schema_hook: Any = None) -> None:
        self._document, self._hook = document, schema_hook
        self._known: Schema = document.get("components", {}).get("schemas", {})
        self._places: list[_Place] = []

    def _schema_hook(self, cls: type) -> Schema:
        if issubclass(cls, UploadFile):
            return {"type": "string", "format": "binary"}
        if self._hook is None:
            raise NotImplementedError
        return dict(self._hook(cls))

    def _components(self, types: list[Any]) -> tuple[tuple[Schema, ...], Schema]:
        return openapi_components(
            types, schema_hook=self._schema_hook, ref_template=_PREFIX + "{name}"
        )

    def add_route(self, route: Any, describes_returns: bool) -> None:
        for method in route.methods:
            paths = self._document.get("paths", {})
            if (operation := paths.get(route.path_format, {}).get(method.lower())) is None:
                continue
            if describes_returns and route.response_model is None:
                self._add_return(operation, route)
            if getattr(getattr(route, "original_route", route), "struct_body_keys", None):
                self._add_refusals(operation, _BODY_REFUSALS)
            for reader in _readers(route.dependant):
                self._add_reader(operation, reader, route.param_convertors)

    def _add_return(self, operation: Schema, route: Any) -> None:
        """The annotation that FastAPI was told to leave alone, if it has a schema."""
        success = operation.get("responses", {}).get(str(route.status_code or 200), {})
        content = success.get("content", {}).get("application/json")
        with suppress(NameError, TypeError):
            returned = get_type_hints(route.endpoint, include_extras=True).get("return")
            if content == {"schema": {}} and returned not in (None, type(None)):
                self._components([returned])
                self._places.append((returned, content["schema"].update))

    def _add_reader(self, operation: Schema, reader: Reader, in_path: Iterable[str]) -> None:
        parameters = reader.parameters
        if parameters is None:
            if "requestBody" not in operation:
                schema: Schema = {}
                operation["requestBody"] = {"required": True, "content": _content(schema)}
                self._places.append((reader.type, schema.update))
            self._add_refusals(operation, _BODY_REFUSALS)
        elif parameters.source == "body":
            self._places.append((reader.type, partial(self._add_form, operation, parameters)))
            self._add_refusals(operation, _FORM_REFUSALS)
        else:
            in_path = in_path if parameters.with_path else ()
            add = partial(self._add_parameters, operation, parameters, in_path)
            self._places.append((reader.type, add))
            self._add_refusals(operation, _INVALID)

    def _add_refusals(self, operation: Schema, refusals: dict[str, tuple[str, str]]) -> None:
        responses = operation.setdefault("responses", {})
        for status, (text, name) in refusals.items():
            content = _content({"$ref": _PREFIX + name})
            responses.setdefault(status, {"description": text, "content": content})
            for needed in (name, "ValidationError"):
                self._known.setdefault(needed, deepcopy(_ERRORS[needed]))

    @staticmethod
    def _add_form(operation: Schema, parameters: Parameters, schema: Schema) -> None:
        kind = MULTIPART if parameters.takes_files else URLENCODED
        body = operation.setdefault("requestBody", {"content": {kind: {}}})
        body["required"] = body.get("required") or not parameters.is_optional
        schema = schema.get("anyOf", [schema])[0]
        for media in body["content"].values():
            media["schema"] = {"allOf": [media["schema"], schema]} if "schema" in media else schema

    def _add_parameters(
        self, operation: Schema, parameters: Parameters, in_path: Iterable[str], schema: Schema
    ) -> None:
        model = self._known[schema.get("anyOf", [schema])[0]["$ref"].removeprefix(_PREFIX)]
        listed = operation.setdefault("parameters", [])
        for key, field in model["properties"].items():
            name, place = parameters.name_of(key), "path" if key in in_path else parameters.source
            if field.get("readOnly") or any((e["name"], e["in"]) == (name, place) for e in listed):
                continue
            is_required = key in model.get("required", ()) and not parameters.is_optional
            listed.append(
                {"name": name, "in": place, "required": is_required or place == "path"}
                | {"schema": {k: v for k, v in field.items() if (k, v) != ("default", None)}}
                | {word: field[word] for word in ("description", "deprecated") if word in field}
            )

    def finish(self) -> None:
        schemas, ours = self._components([annotation for annotation, _ in self._places])
        references = _clashes(ours, self._known)
        for name, schema in ours.items():
            reference = references.get(_PREFIX + name, name)
            self._known.setdefault(reference.removeprefix(_PREFIX), _renamed(schema, references))
        for (_, put), schema in zip(self._places, schemas, strict=True):
            put(_renamed(schema, references))
        if self._known:
            self._document.setdefault("components", {})["schemas"] = self._known


class Documenter:
    """Takes the place of an app's `openapi` method."""

    def __init__(self, app: fastapi.FastAPI) -> None:
        self._app, self._generate = app, app.openapi
        self._finished: Schema | None = None
        self.options: dict[str, Any] = {}
        self.describes_returns = False

    def __call__(self) -> Schema:
        document = self._generate()
        if document is not self._finished:
            completion = _Completion(document, **self.options)
            for route in routes_of(self._app):
                if getattr(route, "dependant", None) and getattr(route, "include_in_schema", False):
                    completion.add_route(route, self.describes_returns)
            completion.finish()
            self._finished = document
        return document


def attach(app: fastapi.FastAPI) -> Documenter:
    documenter = app.openapi if isinstance(app.openapi, Documenter) else Documenter(app)
    app.openapi = documenter  # type: ignore[method-assign]
    return documenter
