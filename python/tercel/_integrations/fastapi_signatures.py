"""Rewrites the signatures of a route's function and of its dependencies, for FastAPI to read."""

import copy
import inspect
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Annotated, Any, get_args, get_origin

from fastapi import params
from fastapi.dependencies.utils import get_typed_signature
from starlette.requests import HTTPConnection

from .fastapi_dependencies import Reader
from .fastapi_fields import Intake, StandIn, holds_struct, is_struct, unaliased
from .parameters import Parameters, Source

# The key in a request's scope for the errors that wait to be joined with FastAPI's.
PENDING_ERRORS = "tercel.errors"
# What a reader gives when it has left its errors there.
REFUSED = object()

_MARKERS = (params.Param, params.Body, params.Depends)
_SOURCES: dict[type, Source] = {
    params.Query: "query",
    params.Header: "header",
    params.Cookie: "cookie",
    params.Form: "body",
}


class Proxy:
    """A callable under another signature. It equals the original, since FastAPI looks up
    `dependency_overrides` and the results that it has cached by the callable."""

    def __init__(self, original: Any, signature: Signature) -> None:
        self.__wrapped__, self.__signature__ = original, signature
        self.__name__ = getattr(original, "__name__", type(original).__name__)
        self.__doc__ = original.__doc__

    def __eq__(self, other: object) -> bool:
        return bool(self.__wrapped__ == (other.__wrapped__ if isinstance(other, Proxy) else other))

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    @staticmethod
    def of(original: Any, signature: Signature, call: Any = None) -> Any:
        call = call or original
        # FastAPI tells coroutines and generators by the class's `__call__`.
        if not (inspect.isroutine(call) or inspect.isclass(call) or hasattr(call, "func")):
            call = call.__call__
        return type("Proxy", (Proxy,), {"__call__": staticmethod(call)})(original, signature)


def _split(parameter: Parameter) -> tuple[Any, Any, Any]:
    """Its annotation and its default without FastAPI's marker, and that marker or None."""
    annotation, default, marker = unaliased(parameter.annotation), parameter.default, None
    if get_origin(annotation) is Annotated:
        annotation, *metadata = get_args(annotation)
        marker = next((each for each in metadata[::-1] if isinstance(each, _MARKERS)), None)
        if others := [each for each in metadata if not isinstance(each, _MARKERS)]:
            annotation = Annotated[(annotation, *others)]
    if isinstance(default, _MARKERS):
        marker, default = default, Parameter.empty
    return annotation, default, marker


def _with_marker(parameter: Parameter, annotation: Any, marker: Any) -> Parameter:
    if isinstance(parameter.default, _MARKERS):
        return parameter.replace(annotation=annotation, default=marker)
    return parameter.replace(annotation=Annotated[annotation, marker])


def _depending_on(marker: params.Depends, call: Any) -> params.Depends:
    if isinstance(marker, Reader):
        return params.Depends(call)
    changed = copy.copy(marker)
    object.__setattr__(changed, "dependency", call)
    return changed


def _deferring(reader: Reader, parameters: Parameters) -> Any:
    async def read(request: HTTPConnection) -> Any:
        value, details = await parameters.outcome(request)
        request.scope[PENDING_ERRORS] += details
        return REFUSED if details else value

    return Proxy.of(reader, inspect.signature(read), read)


def reader_of(call: Any) -> Reader | None:
    call = call.__wrapped__ if isinstance(call, Proxy) else call
    return call if isinstance(call, Reader) else None


class Rewriter:
    """Works on one route, and notes what the route's handler must know of it."""

    def __init__(self, max_size: int | None, options: Mapping[str, Any]) -> None:
        self._max_size, self._options = max_size, options
        # The names of the body parameters, for a body that embeds them.
        self.struct_keys: set[str] = set()
        # The parameters of the route's function that may be given `REFUSED`.
        self.deferred: list[str] = []
        self._needed_early: set[Reader] = set()

    def dependency(self, marker: Any, annotation: Any = None) -> Any:
        """The marker itself if it needs no change."""
        if not isinstance(marker, params.Depends):
            return marker
        call = marker.dependency or annotation
        if (reader := reader_of(call)) is not None:
            self._needed_early.add(reader)
            return marker
        call = call.__wrapped__ if isinstance(call, Proxy) else call
        before = get_typed_signature(call)
        after = [self._parameter(each) for each in before.parameters.values()]
        if all(new is old for new, old in zip(after, before.parameters.values(), strict=True)):
            return marker
        return _depending_on(marker, Proxy.of(call, _keyword_signature(after)))

    def endpoint(self, call: Callable[..., Any]) -> Signature | None:
        """None if it needs no change. Rewrite the route's `dependencies` first."""
        before = list(get_typed_signature(call).parameters.values())
        after = [self._parameter(each, is_last_to_run=True) for each in before]
        if not is_generator(call):
            after = [self._defer(each) for each in after]
        is_same = all(new is old for new, old in zip(after, before, strict=True))
        return None if is_same else _keyword_signature(after)

    def _parameter(self, parameter: Parameter, is_last_to_run: bool = False) -> Parameter:
        annotation, _, marker = _split(parameter)
        if (reader := self._model_reader(annotation, marker)) is not None:
            return parameter.replace(annotation=Any, default=reader)
        if isinstance(marker, params.Depends):
            if is_last_to_run and reader_of(marker.dependency):
                return parameter
            changed = self.dependency(marker, annotation)
            if changed is marker:
                return parameter
            # Not in `Annotated`, whose cache would give back the equal marker of the original.
            return parameter.replace(annotation=Any, default=changed)
        if isinstance(marker, params.Param) or not holds_struct(annotation):
            return parameter
        marker = marker or params.Body()
        if marker.discriminator is not None:
            # The union tells its members apart by itself. pydantic also keeps what it was given.
            marker = copy.deepcopy(marker)
            marker.discriminator = None
            getattr(marker, "_attributes_set", {}).pop("discriminator", None)
        self.struct_keys.add(str(marker.validation_alias or marker.alias or parameter.name))
        return _with_marker(parameter, StandIn.of(Intake(annotation, self._options)), marker)

    def _model_reader(self, annotation: Any, marker: Any) -> Reader | None:
        """For a Struct under `Query()` and its kin, or under `Depends()`."""
        source = next((name for cls, name in _SOURCES.items() if isinstance(marker, cls)), None)
        with_path = isinstance(marker, params.Depends)
        if with_path:
            annotation, source = marker.dependency or annotation, "query"
            if not is_struct(annotation) or _is_for_fastapi(annotation):
                return None
        if source is None or not holds_struct(annotation):
            return None
        hyphens = getattr(marker, "convert_underscores", True)
        parameters = Parameters(
            annotation, source, {}, max_size=self._max_size, with_path=with_path, hyphens=hyphens
        )
        return Reader(parameters.read, annotation, parameters)

    def _defer(self, parameter: Parameter) -> Parameter:
        """A dependency that raises would hide the errors that FastAPI finds in the rest of the
        request. One that only the route's function needs can leave that to the function."""
        marker = _split(parameter)[2]
        reader = reader_of(getattr(marker, "dependency", None))
        if reader is None or reader.parameters is None or reader in self._needed_early:
            return parameter
        self.deferred.append(parameter.name)
        deferring = _depending_on(marker, _deferring(reader, reader.parameters))
        return parameter.replace(annotation=Any, default=deferring)


def _is_for_fastapi(cls: Any) -> bool:
    """Whether a Struct's fields say where FastAPI is to get them."""
    fields = get_typed_signature(get_origin(cls) or cls).parameters.values()
    return any(marker or holds_struct(field) for field, _, marker in map(_split, fields))


def _keyword_signature(parameters: list[Parameter]) -> Signature:
    """FastAPI passes all by keyword, and so those with defaults may come anywhere."""
    return Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters])


def _is_kind(call: Any, *tests: Callable[[Any], bool]) -> bool:
    forms = call, inspect.unwrap(call), type(call).__call__
    return any(test(form) for test in tests for form in forms)


def is_generator(call: Any) -> bool:
    return _is_kind(call, inspect.isgeneratorfunction, inspect.isasyncgenfunction)


def is_coroutine(call: Any) -> bool:
    return _is_kind(call, inspect.iscoroutinefunction)
