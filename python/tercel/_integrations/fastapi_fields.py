"""Stand-ins for the annotations that hold Structs, as FastAPI is shown them.

FastAPI hands each to pydantic, whose hooks for custom types lead back to tercel. So FastAPI still
joins a request's errors, embeds several bodies in one, and names the schemas.
"""

import json as stdlib_json
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import pydantic
from fastapi import HTTPException
from fastapi.encoders import jsonable_encoder
from fastapi.exceptions import ResponseValidationError
from pydantic_core import (
    InitErrorDetails,
    PydanticCustomError,
    PydanticSerializationError,
    core_schema,
)

from .. import Raw, Untagged, json, structs
from .._core import Struct, convert
from .._errors import DecodeError, EncodeError, ValidationError, with_others
from .._introspect import descriptions as info
from .._introspect.describe import Describer, has_secret
from .._introspect.schema import bare
from .asgi import detail_of, malformed
from .fastapi_filters import Filter
from .pydantic_structs import GuestGenerator

_split = json.Decoder(dict[str, Raw]).decode


def unaliased(annotation: Any) -> Any:
    """What the name in a `type` statement stands for."""
    while type(annotation).__name__ == "TypeAliasType":
        annotation = annotation.__value__
    return annotation


def is_struct(annotation: Any) -> bool:
    cls = get_origin(annotation) or annotation
    return isinstance(cls, type) and issubclass(cls, Struct)


def holds_struct(annotation: Any, aliases: tuple[Any, ...] = ()) -> bool:
    """Whether it is a Struct, or a container or a union with one in it."""
    if any(annotation is alias for alias in aliases):
        return False
    inner = unaliased(annotation)
    if is_struct(inner):
        return True
    origin, arguments = get_origin(inner), get_args(inner)
    parts = arguments[:1] if origin is Annotated else (origin, *arguments) if origin else ()
    return any(holds_struct(part, (*aliases, annotation)) for part in parts)


def _required_count(member: Any) -> int:
    return sum(field.required for field in structs.fields(member)) if is_struct(member) else 0


def _with_untagged(annotation: Any) -> Any:
    """Apps have unions without tags, of which pydantic takes the member that uses most fields."""
    with suppress(TypeError):
        json.Decoder(annotation)
        return annotation
    origin, arguments = get_origin(unaliased(annotation)), get_args(unaliased(annotation))
    if origin is Annotated:
        return Annotated[(_with_untagged(arguments[0]), *arguments[1:])]
    if origin in (Union, UnionType):
        members = sorted(arguments, key=_required_count, reverse=True)
        return Annotated[Union[tuple(map(_with_untagged, members))], Untagged]  # noqa: UP007
    return origin[tuple(map(_with_untagged, arguments))] if arguments else annotation


class _Side:
    """The hooks that pydantic calls on a marker in `Annotated`."""

    type: Any
    validate: Callable[..., Any]

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_plain_validator_function(self.validate)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return GuestGenerator(handler, for_openapi=True).generate_root(self.type)


class StandIn:
    """The base of the classes that FastAPI is shown, since it may drop a marker."""

    tercel: "Intake | Outlet"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        # With a class's own hook for the JSON schema, pydantic would write a parameter's default
        # into the definition that all uses share.
        return handler.generate_schema(Annotated[Any, cls.tercel])

    @staticmethod
    def of(side: "Intake | Outlet") -> type:
        return type(f"StandIn[{side.type!r}]", (StandIn,), {"tercel": side})


class Document:
    """An undecoded body, where FastAPI expects what `request.json()` gives.

    FastAPI passes it whole to a lone body parameter, and otherwise asks it for each one's member.
    """

    def __init__(self, data: bytes, struct_keys: Collection[str] = ()) -> None:
        self.data, self._struct_keys = data, struct_keys
        self._members: dict[str, Raw] | None = None

    def get(self, key: str, default: Any = None) -> Any:
        if self._members is None:
            try:
                self._members = _split(self.data)
            except ValidationError:
                # As for any value that is not an object, which FastAPI answers with `missing`.
                raise AttributeError("get") from None
            except DecodeError as error:
                raise HTTPException(400, malformed(error)) from error
        if key not in self._members:
            return default
        data = bytes(self._members[key])
        if key in self._struct_keys and data != b"null":
            return Document(data)
        try:
            return stdlib_json.loads(data)
        except (ValueError, RecursionError) as error:
            raise HTTPException(400, malformed(DecodeError(str(error)))) from error


def parsed(data: bytes) -> Any:
    """The body as builtins, for those who handle its errors."""
    try:
        return json.decode(data)
    except DecodeError:
        return None


def _scalar_at(value: Any, steps: Iterable[Any]) -> Any:
    """A container is not shown, since each of 100 errors could repeat most of the body."""
    try:
        for step in steps:
            value = value[step] if isinstance(value, dict | list) else None
    except (LookupError, TypeError):
        return None
    return None if isinstance(value, dict | list) else value


class Intake(_Side):
    """Decodes one body parameter."""

    def __init__(self, annotation: Any, options: Mapping[str, Any]) -> None:
        self.type = _with_untagged(annotation)
        self._decode = json.Decoder(self.type, **{"all_errors": True, **options}).decode
        self._has_secret = has_secret(self.type)

    def validate(self, value: Any) -> Any:
        if type(value) is Document:
            data = value.data
        else:
            # FastAPI passes the bytes of other content types, and None for `null`.
            data = value if type(value) is bytes else stdlib_json.dumps(value).encode()
        try:
            return self._decode(data)
        except ValidationError as error:
            details = list(map(detail_of, with_others(error)))
        except DecodeError as error:
            raise HTTPException(400, malformed(error)) from error
        shown = None if self._has_secret else parsed(data)
        errors = [
            InitErrorDetails(
                type=PydanticCustomError(each["type"], each["msg"], each.get("ctx")),
                loc=each["loc"],
                input=_scalar_at(shown, each["loc"]),
            )
            for each in details
        ]
        raise pydantic.ValidationError.from_exception_data("body", errors)


class Outlet(_Side):
    """Encodes what a route returns as its declared type."""

    def __init__(self, annotation: Any, filter: Filter | None = None) -> None:
        self.type, self.filter = _with_untagged(annotation), filter
        self._encode: Callable[[Any], bytes] = json.Encoder(type=self.type).encode
        describer = Describer()
        self._is_array = isinstance(bare(describer.describe(self.type)), info.CollectionType)
        self._has_untagged = bool(describer.untagged)

    def _converted(self, value: Any) -> Any:
        if self._has_untagged:
            # By its attributes, an instance of one member could pass for an earlier one.
            with suppress(ValidationError):
                return convert(value, self.type, strict=False)
        try:
            return convert(value, self.type, strict=False, from_attributes=True)
        except ValidationError as error:
            raise ResponseValidationError([detail_of(error, "response")], body=value) from error

    def encode(self, value: Any) -> tuple[bytes, Any]:
        """Its bytes, and it as the declared type."""
        # The rows of a query, for one, come as an iterator.
        is_lazy = self._is_array and not isinstance(value, list | str | bytes | Mapping)
        if is_lazy and isinstance(value, Iterable):
            value = list(value)
        try:
            return self._encode(value), value
        except EncodeError:
            value = self._converted(value)
        return self._encode(value), value

    def validate(self, value: Any) -> Any:
        """Builtins, for a response class of the app's own, a stream or a filter."""
        data, typed = self.encode(value)
        plain = json.decode(data)
        return plain if self.filter is None else self.filter.apply(plain, typed, value)


def _with_structs(value: Any, proceed: Callable[[Any], Any]) -> Any:
    try:
        return proceed(value)
    except PydanticSerializationError:
        return proceed(jsonable_encoder(value))


def _is_open(annotation: Any) -> bool:
    if annotation in (Any, dict, list):
        return True
    arguments = get_args(annotation)
    return get_origin(annotation) in (dict, list) and _is_open(arguments[-1] if arguments else Any)


def admitting_structs(annotation: Any) -> Any:
    """For `Any`, `dict[str, Any]` and the like, where pydantic would refuse a Struct, or None."""
    if not _is_open(annotation):
        return None
    return Annotated[annotation, pydantic.WrapSerializer(_with_structs, return_type=annotation)]
