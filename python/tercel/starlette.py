"""Structs in FastAPI's routes; and responses and typed requests, for Starlette too."""

import time
from collections.abc import AsyncIterable, AsyncIterator, Collection, Iterable, Iterator, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from . import json
from ._errors import DecodeError, ValidationError, with_others
from ._extras import needing
from ._integrations.web import Unsupported, dump_model, plain_type_error
from ._io.files import CHUNK_SIZE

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
    """Starlette's `JSONResponse`, for anything that tercel encodes and for pydantic models."""

    def render(self, content: Any) -> bytes:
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
    """Sends the items of an iterable or an async iterable as one array, or as JSON Lines."""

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


def body(type: Any = Any, *, max_size: int | None = asgi.MAX_SIZE, **options: Any) -> Any:
    """A dependency that gives the request's JSON body as `type`. `options` are a Decoder's.

    It answers 413 to more than `max_size` bytes, 400 to malformed JSON, and 422 with every invalid
    field. Without FastAPI, call it: `await body(User)(request)`.
    """
    asgi.check_max_size(max_size)
    decode = json.Decoder(type, **{"all_errors": True, **options}).decode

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


def query(type: Any, **options: Any) -> Any:
    """A dependency, like `body`, that gives the query string as the model `type`.

    Text is parsed as with `strict=False`, and a list field takes each value of its key. It answers
    422 with every invalid field. `options` are those of `convert`.
    """
    return _dependency(Parameters(type, "query", options))


def form(type: Any, *, max_size: int | None = asgi.MAX_SIZE, **options: Any) -> Any:
    """Like `query`, for a URL-encoded or multipart form of at most `max_size` bytes.

    A checkbox's `on` is True, and an empty input counts as absent unless its field is a `str`.
    """
    return _dependency(Parameters(type, "body", options, max_size=max_size))


def headers(type: Any, **options: Any) -> Any:
    """Like `query`, for headers. The field `user_agent` takes `User-Agent`, in any case."""
    return _dependency(Parameters(type, "header", options))


def install(
    app_or_router: "FastAPI | APIRouter", *, max_size: int | None = asgi.MAX_SIZE, **options: Any
) -> None:
    """Lets the routes that are added from now on take and return Structs, like pydantic models.

    Call it on the app and on each APIRouter. `max_size` and `options` are those of `body`.
    """
    if not _HAS_FASTAPI:
        raise TypeError("`install` needs a FastAPI app or an APIRouter; use `body` with Starlette")
    asgi.check_max_size(max_size)
    fastapi_dependencies.check_extension_points()
    from ._integrations import fastapi_routes

    fastapi_routes.install(app_or_router, max_size, options)


def add_schemas(app: "FastAPI", **options: Any) -> None:
    """Puts the type of each `body`, `query`, `form` and `headers` in a FastAPI app's OpenAPI
    document, and the return annotation of each route with `response_model=None`. `options` go to
    `json.schema_components`."""
    if not _HAS_FASTAPI:
        raise TypeError("Only a FastAPI app has an OpenAPI document")
    from ._integrations import fastapi_openapi

    documenter = fastapi_openapi.attach(app)
    documenter.options, documenter.describes_returns = options, True
