"""pydantic's models as tercel's annotations and values. Imported on meeting one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import pydantic
from pydantic.json_schema import models_json_schema

from .. import json
from .._errors import EncodeError, ValidationError

_JSON_SCALARS = (str, int, float, bool, type(None))
_ABOUT_A_KEY = {
    "missing": "Object missing required field `{}`",
    "extra_forbidden": "Object contains unknown field `{}`",
}


def _as_json(value: Any) -> bytes | None:
    """The value as JSON, if that holds it exactly."""
    waiting, seen = [value], set()
    while waiting:
        item = waiting.pop()
        if type(item) in _JSON_SCALARS:
            continue
        if id(item) in seen:
            return None
        seen.add(id(item))
        if type(item) is list:
            waiting += item
        elif type(item) is dict and all(type(key) is str for key in item):
            waiting += item.values()
        else:
            return None
    try:
        return json.encode(value, nan="literal")
    except EncodeError:
        return None


def _path_in(value: Any, steps: Iterable[Any]) -> tuple[Any, ...]:
    """Those of pydantic's steps that lead somewhere. The others name the members of unions."""
    path = []
    for step in steps:
        is_index = isinstance(value, list | tuple) and type(step) is int and step < len(value)
        if is_index or (isinstance(value, dict) and step in value):
            value = value[step]
        elif not isinstance(value, (*_JSON_SCALARS, dict, list, tuple)):
            value = object()
        else:
            continue
        path.append(step)
    return tuple(path)


def _restate(detail: Any, value: Any) -> ValidationError:
    code, steps, message = detail["type"], detail["loc"], detail["msg"]
    context = {
        name: str(setting) if isinstance(setting, BaseException) else setting
        for name, setting in detail.get("ctx", {}).items()
    }
    if code in _ABOUT_A_KEY and steps:
        *steps, context["field"] = steps
        message = _ABOUT_A_KEY[code].format(context["field"])
    error = ValidationError(message)
    error.code, error.path, error.context = code, _path_in(value, steps), context
    return error


def decoder(cls: type[pydantic.BaseModel]) -> Callable[[Any], Any]:
    def decode(value: Any) -> Any:
        # Only in JSON does a strict model take text for a date, or an array for a tuple.
        text = _as_json(value)
        try:
            return cls.model_validate(value) if text is None else cls.model_validate_json(text)
        except pydantic.ValidationError as error:
            first, *others = [_restate(detail, value) for detail in error.errors()]
        # Outside the handler, since pydantic's own error quotes the input.
        first._others = tuple(others)
        raise first

    return decode


def encoder(cls: type[pydantic.BaseModel]) -> Callable[[Any], Any]:
    """Of a subclass, it writes only the fields that `cls` declares."""

    def encode(model: Any) -> Any:
        if not isinstance(model, cls):
            raise EncodeError(f"Expected `{cls.__name__}`, got `{type(model).__name__}`")
        return cls.__pydantic_serializer__.to_python(model, mode="json", by_alias=True)

    return encode


def _with_refs(schema: Any, refs: dict[str, str]) -> Any:
    if isinstance(schema, dict):
        return {keyword: _with_refs(value, refs) for keyword, value in schema.items()}
    if isinstance(schema, list):
        return [_with_refs(item, refs) for item in schema]
    return refs.get(schema, schema) if isinstance(schema, str) else schema


def components(
    classes: list[Any], taken: Iterable[str], ref_template: str
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """A schema for each model, and the definitions that they refer to, under names not `taken`."""
    roots, whole = models_json_schema([(cls, "validation") for cls in classes])
    definitions, clashes = whole.get("$defs", {}), set(taken)
    names = {name: f"pydantic.{name}" if name in clashes else name for name in definitions}
    refs = {f"#/$defs/{old}": ref_template.format(name=new) for old, new in names.items()}
    return [_with_refs(roots[cls, "validation"], refs) for cls in classes], {
        names[name]: _with_refs(schema, refs) for name, schema in definitions.items()
    }
