"""Reading and refusing a request, with Starlette alone or under FastAPI."""

import re
import sys
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection, Request

from .. import json
from .._errors import DecodeError, ValidationError

Detail = dict[str, Any]

MAX_SIZE = 10 << 20
UNREADABLE = "There was an error parsing the body"
_JSON_TYPE = re.compile(r"application/([^;]+\+)?json\s*(;|$)", re.IGNORECASE)
_FIELD_ERROR = re.compile(r"Object (missing required|contains unknown) field `(.*)`", re.DOTALL)


def check_max_size(max_size: int | None) -> None:
    if max_size is not None and max_size < 1:
        raise ValueError(f"`max_size` must be positive, got {max_size}")


def refusal(request: HTTPConnection, status: int, detail: Any) -> Exception:
    """The exception that the app's own handlers are written for."""
    fastapi: Any = sys.modules.get("fastapi")
    if fastapi is None or not isinstance(request.scope.get("app"), fastapi.FastAPI):
        # Starlette's own handler sends the detail as it is.
        text = json.encode({"detail": detail}).decode()
        return HTTPException(status, text, {"content-type": "application/json"})
    from fastapi import exceptions

    if status != 422:
        return exceptions.HTTPException(status, detail)
    if request.scope["type"] == "websocket":
        return exceptions.WebSocketRequestValidationError(detail)
    return exceptions.RequestValidationError(detail)


def malformed(error: DecodeError) -> list[Detail]:
    """The `detail` of a 400."""
    return [{"type": "json_invalid", "loc": ["body", error.pos or 0], "msg": str(error)}]


def _steps_and_message(error: ValidationError) -> tuple[list[int | str], str]:
    steps = [step if type(step) is int else str(step) for step in error.path]
    return steps, (str(error).rpartition(" - at `")[0] if steps else "") or str(error)


def coarse_detail_of(error: ValidationError) -> Detail:
    """As `body` reports it: by one of three types, which its clients may rely on."""
    (steps, message), kind = _steps_and_message(error), "value_error"
    if about_field := _FIELD_ERROR.fullmatch(message):
        kind = "missing" if about_field[1] == "missing required" else "extra_forbidden"
        steps.append(about_field[2])
    return {"type": kind, "loc": ["body", *steps], "msg": message}


def detail_of(error: ValidationError, *place: str) -> Detail:
    """One entry of FastAPI's `detail`, which places a missing field at the field itself, and a
    wrong tag at its object."""
    steps, message = _steps_and_message(error)
    context = dict(error.context)
    if error.code in ("missing", "extra_forbidden") and "field" in context:
        field = context.pop("field")
        steps.append(field if type(field) is int else str(field))
    elif error.code == "union_tag_invalid":
        del steps[-1:]
    # FastAPI has pydantic read attributes too, which gives this fault another name.
    code = "model_attributes_type" if error.code == "model_type" else error.code
    detail = {"type": code, "loc": (*place, *steps), "msg": message}
    if context:
        # A validator may have put anything there, and the handler writes only plain JSON.
        detail["ctx"] = json.decode(json.encode(context, enc_hook=str))
    return detail


def says_json(request: Request) -> bool:
    return _JSON_TYPE.match(request.headers.get("content-type", "")) is not None


def refuse_cross_site(request: Request) -> None:
    """A page on another site can post any type but JSON with the user's cookies, and ask no one."""
    if "origin" in request.headers and not says_json(request):
        raise refusal(request, 415, "The Content-Type must be application/json")


def _too_large(request: Request, max_size: int) -> Exception:
    return refusal(request, 413, f"The body is larger than {max_size} bytes")


async def _read_at_most(request: Request, max_size: int) -> bytes:
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > max_size:
            raise _too_large(request, max_size)
        chunks.append(chunk)
    # Where `Request.body` keeps it, for whatever reads it next.
    request._body = b"".join(chunks)
    return request._body


async def read_body(request: Request, max_size: int | None) -> bytes:
    """Stops reading, with a 413, once the body has passed `max_size`."""
    try:
        if max_size is None:
            return await request.body()
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and float(declared) > max_size:
            raise _too_large(request, max_size)
        if type(request).body is Request.body:
            return await _read_at_most(request, max_size)
        # An app's own class of request may decompress the body, say.
        if len(data := await request.body()) > max_size:
            raise _too_large(request, max_size)
        return data
    except ClientDisconnect as error:
        raise refusal(request, 400, UNREADABLE) from error
