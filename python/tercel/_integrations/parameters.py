"""Reads a model from the pairs of text in a query string, a form, headers or cookies."""

from collections.abc import Container, Iterable, Iterator
from typing import Any, Literal
from urllib.parse import parse_qsl

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request

from .._core import convert
from .._errors import ValidationError, with_others
from .._introspect import descriptions as info
from .._introspect.describe import Describer, Model
from .._introspect.schema import bare, flattened, is_array
from .asgi import MAX_SIZE, UNREADABLE, Detail, check_max_size, detail_of, read_body, refusal

# As OpenAPI and FastAPI's `loc` name them. A form is in the body.
Source = Literal["query", "body", "header", "cookie"]

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
_BYTES = info.BytesType | info.ByteArrayType | info.MemoryViewType
_ARRAYS = info.CollectionType | info.TupleType
# The words for a bool that pydantic takes and lax parsing does not. A checkbox sends "on".
_TRUTHS = dict.fromkeys(["on", "yes", "y", "t"], "true") | dict.fromkeys(
    ["off", "no", "n", "f"], "false"
)


def _members(described: info.Type) -> list[info.Type]:
    inner = bare(described)
    if isinstance(inner, info.UnionType):
        return [each for member in inner.types for each in _members(member)]
    return [inner]


def _leaves(member: info.Type) -> list[info.Type]:
    """What one piece of text may be: an item, if the member is an array."""
    if isinstance(member, info.CollectionType):
        return _members(member.item_type)
    if isinstance(member, info.TupleType):
        return [each for item in member.item_types for each in _members(item)]
    return [member]


class _Field:
    """How the pairs under one name become a value for `convert`."""

    def __init__(self, key: str, described: info.Type) -> None:
        members = _members(described)
        leaves = [leaf for member in members for leaf in _leaves(member)]
        self.key = key
        self.repeats = any(isinstance(member, _ARRAYS) for member in members)
        self.takes_text = any(isinstance(leaf, info.StrType | info.AnyType) for leaf in leaves)
        self.takes_bytes = not self.takes_text and any(isinstance(e, _BYTES) for e in leaves)
        self.takes_bool = not self.takes_text and any(isinstance(e, info.BoolType) for e in leaves)
        customs = [leaf.cls for leaf in leaves if isinstance(leaf, info.CustomType)]
        self.file_class = next((cls for cls in customs if issubclass(cls, UploadFile)), None)


def _fields(model: Model) -> Iterator[_Field]:
    for field in model.fields:
        if field.flatten:
            yield from _fields(flattened(field))
        else:
            yield from (_Field(key, field.type) for key in (field.encode_name, *field.aliases))
    if isinstance(model, info.StructType) and model.tag_field is not None:
        yield _Field(model.tag_field, info.AnyType())


class Parameters:
    """`with_path` lets the path's parameters stand in for the query's, as under `Depends()`."""

    def __init__(
        self,
        type: Any,
        source: Source,
        options: dict[str, Any],
        *,
        max_size: int | None = MAX_SIZE,
        with_path: bool = False,
        hyphens: bool = True,
    ) -> None:
        check_max_size(max_size)
        members = _members(Describer().describe(type))
        models = [member for member in members if not isinstance(member, info.NoneType)]
        if len(models) != 1 or not isinstance(model := models[0], Model) or is_array(model):
            raise TypeError(f"Expected a class with named fields, such as a Struct, got {type!r}")
        self.type, self.source, self.with_path = type, source, with_path
        self.is_optional = len(members) > 1
        self._max_size, self._hyphens = max_size, hyphens
        self._options = {"strict": False, "all_errors": True, "str_keys": True, **options}
        self._fields = {self.name_of(field.key): field for field in _fields(model)}
        self.takes_files = any(
            each.takes_bytes or each.file_class for each in self._fields.values()
        )
        # A wrong option is refused now, not by the first request.
        convert(None, Any, **self._options)

    def name_of(self, key: str) -> str:
        """What a request calls the field that a message calls `key`."""
        if self.source != "header":
            return key
        return key.lower().replace("_", "-") if self._hyphens else key.lower()

    async def read(self, request: HTTPConnection) -> Any:
        """The model, or else the request is refused with every error."""
        value, details = await self.outcome(request)
        if details:
            raise refusal(request, 422, details)
        return value

    async def outcome(self, request: HTTPConnection) -> tuple[Any, list[Detail]]:
        values = await self._gather(await self._pairs(request))
        in_path = request.path_params if self.with_path else {}
        values |= {field.key: in_path[n] for n, field in self._fields.items() if n in in_path}
        if self.is_optional and not any(field.key in values for field in self._fields.values()):
            return None, []
        try:
            return convert(values, self.type, **self._options), []
        except ValidationError as error:
            return None, [self._detail(each, in_path) for each in with_others(error)]

    def _detail(self, error: ValidationError, in_path: Container[str]) -> Detail:
        detail = detail_of(error)
        steps = [self.name_of(str(key)) for key in detail["loc"][:1]] + [*detail["loc"][1:]]
        source = "path" if steps and steps[0] in in_path else self.source
        return detail | {"loc": (source, *steps)}

    async def _pairs(self, request: HTTPConnection) -> Iterable[tuple[str, Any]]:
        if self.source == "query":
            return request.query_params.multi_items()
        if self.source == "cookie":
            return request.cookies.items()
        if self.source == "header":
            # Every client and proxy adds headers of its own.
            return [pair for pair in request.headers.items() if pair[0] in self._fields]
        if not isinstance(request, Request):
            raise TypeError("Only an HTTP request has a form")
        return await _read_form(request, self._max_size)

    async def _gather(self, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, value in pairs:
            field = self._fields.get(name)
            if field is None:
                values[name] = value
                continue
            if self.source == "body" and _is_blank(value) and not field.takes_text:
                continue
            if field.takes_bool and isinstance(value, str):
                value = _TRUTHS.get(value.lower(), value)
            elif field.takes_bytes:
                value = value.encode() if isinstance(value, str) else await value.read()
            elif field.file_class and isinstance(value, UploadFile):
                # FastAPI has a subclass of its own.
                value = field.file_class(
                    value.file, size=value.size, filename=value.filename, headers=value.headers
                )
            if field.repeats:
                values.setdefault(field.key, []).append(value)
            else:
                values[field.key] = value
        return values


def _is_blank(value: Any) -> bool:
    """A browser sends the inputs that were left empty, too."""
    return not (value.filename or value.size) if isinstance(value, UploadFile) else not value


async def _read_form(request: Request, max_size: int | None) -> Iterable[tuple[str, Any]]:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        data = await read_body(request, max_size)
    except RuntimeError:
        # FastAPI has consumed the stream, for a `Form()` or `File()` of the same route.
        return (await request.form()).multi_items()
    if not data:
        return []
    if kind == URLENCODED:
        return parse_qsl(data.decode(errors="replace"), keep_blank_values=True)
    if kind != MULTIPART:
        raise refusal(request, 415, f"The Content-Type must be {URLENCODED} or {MULTIPART}")
    try:
        form = await request.form()
    except (ValueError, LookupError) as error:
        raise refusal(request, 400, UNREADABLE) from error
    except HTTPException as error:
        raise refusal(request, error.status_code, error.detail) from error
    # Where FastAPI closes the files of the forms that it reads itself.
    if (cleanup := request.scope.get("fastapi_middleware_astack")) is not None:
        cleanup.push_async_callback(form.close)
    return form.multi_items()
