"""Structs as pydantic's field types. Imported when pydantic asks a Struct class for its schema."""

from __future__ import annotations

import datetime
from decimal import Decimal
from enum import Flag
from functools import cached_property
from typing import Annotated, Any, get_origin
from uuid import UUID

import pydantic
from pydantic_core import (
    InitErrorDetails,
    PydanticCustomError,
    PydanticSerializationUnexpectedValue,
    core_schema,
)

from .._core import convert, to_builtins
from .._errors import ValidationError
from .._introspect import descriptions as info
from .._introspect.describe import has_secret
from .._introspect.schema import OpenApiGenerator, Schema, title_of

# What `model_dump` leaves as it is, unless it is for JSON.
_PYTHON_TYPES = (
    *(bytes, bytearray, memoryview, Decimal, UUID),
    *(datetime.datetime, datetime.date, datetime.time, datetime.timedelta),
)


def _identity(named: Any) -> str:
    """A class's `ref` in a core schema, from which pydantic names its definition."""
    origin = get_origin(named) or named
    # Only the number need tell apart classes, and type arguments, that have one name.
    number = hash((id(origin) if isinstance(origin, type) else 0, repr(named)))
    return f"{origin.__module__}.{title_of(named)}:{abs(number)}"


def _value_at(value: Any, path: tuple[Any, ...]) -> Any:
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


class _Bridge:
    """The functions that pydantic calls for one annotation. Nothing is compiled until then."""

    def __init__(self, annotation: Any) -> None:
        self._annotation, self._cls = annotation, get_origin(annotation) or annotation

    @cached_property
    def _has_secret(self) -> bool:
        return has_secret(self._annotation)

    def _details(self, error: ValidationError, value: Any) -> InitErrorDetails:
        context, place = dict(error.context), error.path
        if error.code in ("missing", "extra_forbidden") and "field" in context:
            place = *place, context.pop("field")
        # pydantic shows the input of an error.
        shown = _value_at(value, error.path if error.code == "missing" else place)
        code: Any = error.code
        message: Any = str(error).partition(" - at `")[0]
        return {
            "type": PydanticCustomError(code, message, context or None),
            "loc": tuple(step if isinstance(step, str | int) else str(step) for step in place),
            "input": "***" if self._has_secret else shown,
        }

    def validate(self, value: Any, call: core_schema.ValidationInfo) -> Any:
        try:
            return convert(
                value,
                self._annotation,
                strict=str(call.mode) != "string",
                from_attributes=bool(call.config and call.config.get("from_attributes")),
                str_keys=True,
                all_errors=True,
            )
        except ValidationError as error:
            details = [self._details(each, value) for each in error.errors]
        raise pydantic.ValidationError.from_exception_data(self._cls.__name__, details)

    def serialize(self, value: Any, proceed: Any, call: core_schema.SerializationInfo) -> Any:
        # This is how a union learns that the value is another member's.
        if not isinstance(value, self._cls):
            raise PydanticSerializationUnexpectedValue(f"Expected `{self._cls.__name__}`")
        if call.mode_is_json():
            return proceed(to_builtins(value, type=self._annotation, str_keys=True))
        return proceed(to_builtins(value, type=self._annotation, builtin_types=_PYTHON_TYPES))

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        serialization = core_schema.wrap_serializer_function_ser_schema(
            self.serialize, schema=core_schema.any_schema(), info_arg=True
        )
        return core_schema.with_info_plain_validator_function(
            self.validate, ref=_identity(self._annotation), serialization=serialization
        )

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Schema:
        return GuestGenerator(handler).generate_root(self._annotation)


class GuestGenerator(OpenApiGenerator):
    """Puts the components among pydantic's own definitions, where pydantic names them."""

    def __init__(self, handler: Any, *, for_openapi: bool | None = None) -> None:
        super().__init__(None, "{name}")
        self.requires_unwritten = (
            handler.mode == "validation" if for_openapi is None else for_openapi
        )
        self._handler = handler

    def _through_pydantic(self, schema: Any) -> Schema:
        # pydantic makes a definition only of a schema that is inside another.
        items: Schema = self._handler(core_schema.list_schema(schema))["items"]
        return items

    def _reserve(self, named: Any, described: info.Type) -> Schema:
        """A reference to a definition, which is empty if it is new."""
        if isinstance(described, info.EnumType) and not issubclass(named, Flag):
            return self._through_pydantic(pydantic.TypeAdapter(named).core_schema)
        return self._through_pydantic(core_schema.dict_schema(ref=_identity(named)))

    def generate_root(self, annotation: Any) -> Schema:
        root = self._describer.describe(annotation)
        self._find_components([root])
        unfilled = []
        for key, (named, described) in self._components.items():
            reference = self._reserve(named, described)
            self._names[key] = reference["$ref"]
            definition = self._handler.resolve_ref_schema(reference)
            if "title" not in definition:
                # From here on, a pydantic model inside that leads back finds it taken care of.
                definition["title"] = title_of(named)
                unfilled.append((definition, described))
        if unfilled:
            for key, cls in self._foreign.items():
                self._hooked[key] = self._through_pydantic(pydantic.TypeAdapter(cls).core_schema)
        for definition, described in unfilled:
            title = definition["title"]
            definition.clear()
            definition.update({"title": title} | self._inline(described))
        return self._schema(root)


def get_core_schema(source: Any, handler: Any) -> Any:
    """`source` is the Struct class, with any type arguments."""
    return handler.generate_schema(Annotated[Any, _Bridge(source)])
