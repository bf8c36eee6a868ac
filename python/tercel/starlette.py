"""Structs in FastAPI's routes; and responses and typed requests, for Starlette too."""

import time
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Callable,
    Collection,
    Iterable,
    Iterator,
    Mapping,
)
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from . import json
from ._errors import DecodeError, ValidationError, with_others
from ._extras import needing
from ._integrations.web import Unsupported, dump_model, plain_type_error
from ._io.files import CHUNK_SIZE
from ._options import JsonDecodeOptions

with needing("starlette"):
    from starlette import responses
    from starlette.background import BackgroundTask
    from starlette.requests import Request

    from ._integrations import asgi
    from ._integrations.parameters import Parameters

if TYPE_CHECKING:
    from fastapi import APIRouter, FastAPI

_HAS_FASTAPI = find_spec("fastapi") is not None

__all__ = [
    "JSONResponse",
    "StreamingJSONResponse",
    "add_schemas",
    "body",
    "form",
    "headers",
    "install",
    "query",
]

# How long the items of a streamed array are gathered before they are sent.
_GATHER_SECONDS = 0.02


class _ConvertOptions(TypedDict, total=False):
    strict: bool
    from_attributes: bool
    dec_hook: Callable[[Any, Any], Any] | None
    builtin_types: Iterable[type] | None
    str_keys: bool
    all_errors: bool
    type_hooks: Mapping[Any, Callable[[Any], Any]] | None


class _SchemaOptions(TypedDict, total=False):
    schema_hook: Callable[[type], dict[str, Any]] | None


def _fallback(obj: Any) -> Any:
    # None and bools come here only as keys.
    return json.encode(obj).decode() if obj is None or type(obj) is bool else dump_model(obj)


_encoder = json.Encoder(enc_hook=_fallback, nan="error")


def _encode(content: Any) -> bytes:
    try:
        return _encoder.encode(content)
    except Unsupported as error:
        raise plain_type_error(error) from None


if _HAS_FASTAPI:
    from ._integrations import fastapi_dependencies

    fastapi_dependencies.teach_structs(_encode)


class JSONResponse(responses.JSONResponse):
    """Starlette's `JSONResponse`, for anything that tercel encodes and for pydantic models.

    Args:
        content: The object to send.
        status_code: The HTTP status.
        headers: Further headers.
        media_type: The content type, by default `application/json`.
        background: A task to run after the response is sent.

    Examples:
        >>> import tercel.starlette
        >>> class User(tercel.Struct):
        ...     id: int
        >>> tercel.starlette.JSONResponse(User(7)).body
        b'{"id":7}'
    """

    def render(self, content: Any) -> bytes:
        """Encode the body of the response. The constructor calls this.

        Args:
            content: The object to send.

        Returns:
            The JSON.

        Raises:
            TypeError: An object is of an unsupported class.
            ValueError: A float is NaN or infinite.
        """
        return _encode(content)


class _Chunks:
    """Frames items as lines or as one array, and gathers them into chunks worth sending."""

    def __init__(self, lines: bool, gathers: bool) -> None:
        self._lines, self._gathers = lines, gathers
        self._pending, self._separator = bytearray(b"" if lines else b"["), b""
        self._due = 0.0

    def add(self, item: Any) -> bytes | None:
        if self._lines:
            self._pending += _encode(item) + b"\n"
        else:
            self._pending += self._separator + _encode(item)
            self._separator = b","
        now = time.monotonic()
        if self._gathers and len(self._pending) < CHUNK_SIZE and now < self._due:
            return None
        chunk, self._due = bytes(self._pending), now + _GATHER_SECONDS
        self._pending.clear()
        return chunk

    def of(self, items: Iterable[Any]) -> Iterator[bytes]:
        yield from filter(None, map(self.add, items))
        yield self._rest()

    async def of_async(self, items: AsyncIterable[Any]) -> AsyncIterator[bytes]:
        async for item in items:
            if chunk := self.add(item):
                yield chunk
        yield self._rest()

    def _rest(self) -> bytes:
        return bytes(self._pending) + (b"" if self._lines else b"]")


class StreamingJSONResponse(responses.StreamingResponse):
    """A response that sends items as they come, as one JSON array or as JSON Lines.

    Args:
        content: An iterable or an async iterable of the items.
        status_code: The HTTP status.
        headers: Further headers.
        media_type: The content type, by default `application/json`, or `application/x-ndjson` for
            lines.
        background: A task to run after the response is sent.
        lines: Send a line for each item, and not an array.

    Raises:
        TypeError: `content` is a `str`, `bytes` or a mapping, which `JSONResponse` is for.
    """

    media_type = "application/json"

    def __init__(
        self,
        content: Iterable[Any] | AsyncIterable[Any],
        status_code: int = 200,
        headers: Mapping[str, str] | None = None,
        media_type: str | None = None,
        background: BackgroundTask | None = None,
        *,
        lines: bool = False,
    ) -> None:
        if isinstance(content, str | bytes | Mapping):
            raise TypeError(f"Expected items, got one {type(content).__name__}; use JSONResponse")
        # Someone may be waiting for each line, and the next may be long in coming.
        chunks = _Chunks(lines, gathers=not lines or isinstance(content, Collection))
        super().__init__(
            chunks.of_async(content)
            if isinstance(content, AsyncIterable)
            else chunks.of(iter(content)),
            status_code,
            headers,
            media_type or ("application/x-ndjson" if lines else None),
            background,
        )


def body(
    type: Any = Any, *, max_size: int | None = asgi.MAX_SIZE, **options: Unpack[JsonDecodeOptions]
) -> Any:
    """Make a dependency that gives the JSON body of a request as a type.

    It answers 400 to malformed JSON, and 422 with every invalid field. It answers 415 to a request
    that has an `Origin` and another content type, as a form from another site has.

    Args:
        type: The type that the body is checked against and built as.
        max_size: The most bytes in a body, by default 10 MiB. More is answered with 413. `None`
            means no limit.
        **options: Those of `tercel.json.Decoder`, such as `strict` and `dec_hook`.

    Returns:
        A dependency for FastAPI. With plain Starlette, call it with the request and await it.

    Raises:
        TypeError: `type` is not supported.
    """
    asgi.check_max_size(max_size)
    options.setdefault("all_errors", True)
    decode = json.Decoder(type, **options).decode

    async def read_body(request: Request) -> Any:
        asgi.refuse_cross_site(request)
        data = await asgi.read_body(request, max_size)
        try:
            return decode(data)
        except ValidationError as error:
            details = list(map(asgi.coarse_detail_of, with_others(error)))
            raise asgi.refusal(request, 422, details) from error
        except DecodeError as error:
            raise asgi.refusal(request, 400, asgi.malformed(error)) from error

    return fastapi_dependencies.Reader(read_body, type) if _HAS_FASTAPI else read_body


def _dependency(parameters: Parameters) -> Any:
    if not _HAS_FASTAPI:
        return parameters.read
    return fastapi_dependencies.Reader(parameters.read, parameters.type, parameters)


def query(type: Any, **options: Unpack[_ConvertOptions]) -> Any:
    """Make a dependency that gives the query string of a request as a model.

    Text is parsed as with `strict=False`, and a list field takes every value of its key. It answers
    422 with every invalid field.

    Args:
        type: A Struct, a dataclass or a TypedDict. `T | None` gives `None` if no field is there.
        **options: Those of `tercel.convert`, such as `dec_hook`.

    Returns:
        A dependency for FastAPI. With plain Starlette, call it with the request and await it.

    Raises:
        TypeError: `type` is not a class with named fields.

    Examples:
        >>> from typing import Annotated
        >>> from fastapi import FastAPI
        >>> from fastapi.testclient import TestClient
        >>> from tercel.starlette import query
        >>> class Search(tercel.Struct):
        ...     ids: list[int] = []
        >>> app = FastAPI()
        >>> @app.get("/")
        ... def find(search: Annotated[Search, query(Search)]):
        ...     return search.ids
        >>> TestClient(app).get("/?ids=1&ids=2").json()
        [1, 2]
    """
    return _dependency(Parameters(type, "query", dict(options)))


def form(
    type: Any, *, max_size: int | None = asgi.MAX_SIZE, **options: Unpack[_ConvertOptions]
) -> Any:
    """Make a dependency that gives a URL-encoded or multipart form as a model.

    Text is parsed as by `query`, so a checkbox's `on` is `True`. An empty input counts as absent
    unless its field is a `str`. Files fill `UploadFile` and `bytes` fields. It answers 415 to
    another content type, and 422 with every invalid field.

    Args:
        type: A Struct, a dataclass or a TypedDict. `T | None` gives `None` if no field is there.
        max_size: The most bytes in a body, by default 10 MiB. More is answered with 413. `None`
            means no limit.
        **options: Those of `tercel.convert`, such as `dec_hook`.

    Returns:
        A dependency for FastAPI. With plain Starlette, call it with the request and await it.

    Raises:
        TypeError: `type` is not a class with named fields.
    """
    return _dependency(Parameters(type, "body", dict(options), max_size=max_size))


def headers(type: Any, **options: Unpack[_ConvertOptions]) -> Any:
    """Make a dependency that gives the headers of a request as a model.

    The field `user_agent` takes `User-Agent`, in any case. Text is parsed as by `query`. It answers
    422 with every invalid field.

    Args:
        type: A Struct, a dataclass or a TypedDict. `T | None` gives `None` if no field is there.
        **options: Those of `tercel.convert`, such as `dec_hook`.

    Returns:
        A dependency for FastAPI. With plain Starlette, call it with the request and await it.

    Raises:
        TypeError: `type` is not a class with named fields.
    """
    return _dependency(Parameters(type, "header", dict(options)))


def install(
    app_or_router: "FastAPI | APIRouter",
    *,
    max_size: int | None = asgi.MAX_SIZE,
    **options: Unpack[JsonDecodeOptions],
) -> None:
    """Let FastAPI's routes take and return Structs, as they do pydantic models.

    Call it on the app and on each `APIRouter`, before adding their routes.

    Args:
        app_or_router: A `FastAPI` app or an `APIRouter`.
        max_size: The most bytes in a body, by default 10 MiB. More is answered with 413. `None`
            means no limit.
        **options: Those of `tercel.json.Decoder`, such as `strict` and `dec_hook`.

    Raises:
        TypeError: FastAPI is not installed.
        RuntimeError: This version of FastAPI lacks something that tercel needs.

    Examples:
        >>> from fastapi import FastAPI
        >>> from fastapi.testclient import TestClient
        >>> from tercel.starlette import install
        >>> class User(tercel.Struct):
        ...     id: int
        >>> app = FastAPI()
        >>> install(app)
        >>> @app.post("/users")
        ... def create(user: User) -> User:
        ...     return user
        >>> TestClient(app).post("/users", json={"id": 7}).json()
        {'id': 7}
    """
    if not _HAS_FASTAPI:
        raise TypeError("`install` needs a FastAPI app or an APIRouter; use `body` with Starlette")
    asgi.check_max_size(max_size)
    fastapi_dependencies.check_extension_points()
    from ._integrations import fastapi_routes

    fastapi_routes.install(app_or_router, max_size, dict(options))


def add_schemas(app: "FastAPI", **options: Unpack[_SchemaOptions]) -> None:
    """Put the types of `body`, `query`, `form` and `headers` in an app's OpenAPI document.

    It also describes the return annotation of each route with `response_model=None`. If you replace
    `app.openapi`, call this afterwards.

    Args:
        app: A `FastAPI` app.
        **options: Only `schema_hook`, which is as for `tercel.json.schema`.

    Raises:
        TypeError: FastAPI is not installed.
    """
    if not _HAS_FASTAPI:
        raise TypeError("Only a FastAPI app has an OpenAPI document")
    from ._integrations import fastapi_openapi

    documenter = fastapi_openapi.attach(app)
    documenter.options, documenter.describes_returns = dict(options), True
