"""JSON responses and typed request bodies, for Starlette and FastAPI."""

import re
import time
from collections.abc import AsyncIterable, AsyncIterator, Collection, Iterable, Iterator, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from . import json
from ._errors import DecodeError, ValidationError, with_others
from ._extras import needing
from ._integrations.web import dump_model
from ._io.files import CHUNK_SIZE

with needing("starlette"):
    from starlette import responses
    from starlette.background import BackgroundTask
    from starlette.exceptions import HTTPException
    from starlette.requests import Request

if TYPE_CHECKING:
    from fastapi import FastAPI

_HAS_FASTAPI = find_spec("fastapi") is not None

__all__ = ["JSONResponse", "StreamingJSONResponse", "add_schemas", "body"]

# How long the items of a streamed array are gathered before they are sent.
_GATHER_SECONDS = 0.02
_JSON_TYPE = re.compile(r"application/([^;]+\+)?json\s*(;|$)", re.IGNORECASE)
_FIELD_ERROR = re.compile(r"Object (missing required|contains unknown) field `(.*)`", re.DOTALL)


def _fallback(obj: Any) -> Any:
    # None and bools come here only as keys.
    return json.encode(obj).decode() if obj is None or type(obj) is bool else dump_model(obj)


_encode = json.Encoder(enc_hook=_fallback, nan="error").encode

if _HAS_FASTAPI:
    from ._integrations import fastapi as _fastapi

    _fastapi.teach_structs(_encode)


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


def _detail(error: ValidationError) -> dict[str, Any]:
    """One entry of FastAPI's `detail`, which places a missing field at the field itself."""
    steps = [step if type(step) is int else str(step) for step in error.path]
    message = str(error).rpartition(" - at `")[0] if steps else ""
    message, kind = message or str(error), "value_error"
    if about_field := _FIELD_ERROR.fullmatch(message):
        kind = "missing" if about_field[1] == "missing required" else "extra_forbidden"
        steps.append(about_field[2])
    return {"type": kind, "loc": ["body", *steps], "msg": message}


def _refusal(request: Request, status: int, detail: Any) -> Exception:
    if _HAS_FASTAPI and _fastapi.serves(request):
        return _fastapi.refusal(status, detail)
    # Starlette's own handler sends the detail as it is.
    text = _encode({"detail": detail}).decode()
    return HTTPException(status, text, {"content-type": "application/json"})


async def _read(request: Request, max_size: int | None) -> bytes:
    # A page on another site can post any other type with the user's cookies, and ask no one.
    if "origin" in request.headers and not _JSON_TYPE.match(
        request.headers.get("content-type", "")
    ):
        raise _refusal(request, 415, "The Content-Type must be application/json")
    if max_size is None:
        return await request.body()
    declared = request.headers.get("content-length", "")
    if not (declared.isdecimal() and float(declared) > max_size):
        chunks, size = [], 0
        async for chunk in request.stream():
            if (size := size + len(chunk)) > max_size:
                break
            chunks.append(chunk)
        else:
            # Where `Request.body` keeps it, for whatever reads it next.
            request._body = b"".join(chunks)
            return request._body
    raise _refusal(request, 413, f"The body is larger than {max_size} bytes")


def body(type: Any = Any, *, max_size: int | None = 10 << 20, **options: Any) -> Any:
    """A dependency that gives the request's JSON body as `type`. `options` are a Decoder's.

    It answers 413 to more than `max_size` bytes, 400 to malformed JSON, and 422 with every invalid
    field. Without FastAPI, call it: `await body(User)(request)`.
    """
    if max_size is not None and max_size < 1:
        raise ValueError(f"`max_size` must be positive, got {max_size}")
    decode = json.Decoder(type, **{"all_errors": True, **options}).decode

    async def read_body(request: Request) -> Any:
        data = await _read(request, max_size)
        try:
            return decode(data)
        except ValidationError as error:
            raise _refusal(request, 422, list(map(_detail, with_others(error)))) from error
        except DecodeError as error:
            detail = {"type": "json_invalid", "loc": ["body", error.pos or 0], "msg": str(error)}
            raise _refusal(request, 400, [detail]) from error

    return _fastapi.BodyDependency(read_body, type) if _HAS_FASTAPI else read_body


def add_schemas(app: "FastAPI", **options: Any) -> None:
    """Puts the type of each `body` in a FastAPI app's OpenAPI document, and the return annotation
    of each route with `response_model=None`. `options` go to `json.schema_components`."""
    if not _HAS_FASTAPI:
        raise TypeError("Only a FastAPI app has an OpenAPI document")
    _fastapi.add_schemas(app, options)
