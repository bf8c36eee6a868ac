"""What `tercel.starlette` gives to FastAPI even without `install`."""

import inspect
from collections.abc import Awaitable, Callable
from functools import reduce
from typing import Any

import fastapi
import pydantic
from fastapi import encoders, params
from starlette.requests import HTTPConnection

from .. import json
from .._core import Struct
from .parameters import Parameters

# What `install` calls or overrides in FastAPI, with the parameters that it relies on.
_EXTENSION_POINTS = {
    "routing.APIRouter": ("route_class", "dependencies"),
    "routing.APIRoute": ("path", "endpoint", "response_model", "responses", "dependencies"),
    "routing.APIRoute.get_route_handler": (),
    "FastAPI.openapi": (),
    "datastructures.DefaultPlaceholder": ("value",),
    "exceptions.RequestValidationError": ("errors", "body"),
    "exceptions.ResponseValidationError": ("errors", "body"),
    "dependencies.utils.get_typed_signature": ("call",),
    "dependencies.utils.get_typed_return_annotation": ("call",),
    "utils.is_body_allowed_for_status_code": (),
}


def check_extension_points() -> None:
    if pydantic.VERSION.startswith("1."):
        raise RuntimeError(f"`install` needs pydantic 2, but this is pydantic {pydantic.VERSION}")
    for path, names in _EXTENSION_POINTS.items():
        try:
            point: Any = reduce(getattr, path.split("."), fastapi)
            is_intact = set(names) <= inspect.signature(point).parameters.keys()
        except (AttributeError, TypeError):
            is_intact = False
        if not is_intact:
            raise RuntimeError(
                f"`install` cannot work with FastAPI {fastapi.__version__}, where "
                f"`fastapi.{path}` is missing or has changed; `body` and `JSONResponse` still do"
            )


def teach_structs(encode: Callable[[Any], bytes]) -> None:
    """What a route returns passes through `jsonable_encoder`, which would refuse a Struct."""
    encoders.encoders_by_class_tuples[lambda obj: json.decode(encode(obj))] = (Struct,)


class Reader(params.Depends):
    """Is a `Depends`, and may also be given to one or called. A body has no `parameters`."""

    __hash__ = object.__hash__

    read: Callable[[Any], Awaitable[Any]]
    type: Any
    parameters: Parameters | None

    def __init__(
        self, read: Callable[[Any], Awaitable[Any]], type: Any, parameters: Parameters | None = None
    ) -> None:
        super().__init__(self)
        # The base is frozen.
        vars(self).update(read=read, type=type, parameters=parameters)

    def __eq__(self, other: object) -> bool:
        return self is other or NotImplemented

    def __repr__(self) -> str:
        source = self.parameters.source if self.parameters else "body"
        return f"<{self.type!r} from the {source}>"

    async def __call__(self, request: HTTPConnection) -> Any:
        return await self.read(request)
