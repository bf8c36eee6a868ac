"""`install`: a class of route that takes and returns Structs."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from inspect import Parameter, Signature
from typing import Any, ClassVar, cast, get_args, get_origin
from weakref import WeakKeyDictionary

import fastapi
from fastapi.datastructures import DefaultPlaceholder
from fastapi.dependencies.utils import get_typed_return_annotation, get_typed_signature
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.utils import is_body_allowed_for_status_code
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from .. import Raw, json
from .._errors import DecodeError
from . import fastapi_openapi
from .asgi import malformed, read_body, refuse_cross_site, says_json
from .fastapi_fields import Document, Outlet, StandIn, admitting_structs, holds_struct, parsed
from .fastapi_filters import Filter
from .fastapi_signatures import (
    PENDING_ERRORS,
    REFUSED,
    Proxy,
    Rewriter,
    is_coroutine,
    is_generator,
)

# The order in which FastAPI lists a request's errors.
_PLACES = {"path": 0, "query": 1, "header": 2, "cookie": 3}
# Where the classes of response are that only write JSON, as tercel then does in their place.
_PLAIN_MODULES = ("starlette.responses", "fastapi.responses", "tercel.starlette")
_RESPONSE_PARAMETER = "tercel_response"
_originals: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
_check_syntax = json.Decoder(Raw).decode


def _is_plain(response_class: Any) -> bool:
    cls = response_class.value if isinstance(response_class, DefaultPlaceholder) else response_class
    return issubclass(cls, JSONResponse) and cls.__module__ in _PLAIN_MODULES


def _original(endpoint: Any) -> Any:
    if isinstance(endpoint, Proxy):
        return endpoint.__wrapped__
    return _originals.get(endpoint, endpoint) if inspect.isfunction(endpoint) else endpoint


def _documented(response: Any) -> Any:
    """An entry of `responses=`."""
    if not isinstance(response, dict) or not holds_struct(response.get("model")):
        return response
    return response | {"model": StandIn.of(Outlet(response["model"]))}


class _Call:
    """What happens around a route's function: pending errors before it, and encoding after."""

    def __init__(self, deferred: list[str], outlet: Outlet | None, status: int | None) -> None:
        self._deferred, self._outlet, self._status = deferred, outlet, status
        # Otherwise FastAPI makes the response, from builtins.
        self.is_direct = outlet is not None and outlet.filter is None
        self._response_name = _RESPONSE_PARAMETER

    def wrap(self, endpoint: Any, signature: Signature) -> Any:
        @functools.wraps(endpoint)
        async def awaiting(**values: Any) -> Any:
            settings = self._begin(values)
            return self._end(await endpoint(**values), settings)

        @functools.wraps(endpoint)
        def calling(**values: Any) -> Any:
            settings = self._begin(values)
            return self._end(endpoint(**values), settings)

        wrapper: Any = awaiting if is_coroutine(endpoint) else calling
        wrapper.__name__ = getattr(endpoint, "__name__", type(endpoint).__name__)
        wrapper.__signature__ = self._with_response(signature)
        _originals[wrapper] = endpoint
        return wrapper

    def _with_response(self, signature: Signature) -> Signature:
        """FastAPI gives the object that gathers cookies and headers to one parameter only."""
        parameters = list(signature.parameters.values())
        for each in parameters:
            cls = getattr(each.annotation, "__origin__", each.annotation)
            markers = each.default, *getattr(each.annotation, "__metadata__", ())
            is_computed = any(isinstance(marker, fastapi.params.Depends) for marker in markers)
            if isinstance(cls, type) and issubclass(cls, Response) and not is_computed:
                self._response_name = each.name
        if self._response_name != _RESPONSE_PARAMETER:
            return signature
        added = Parameter(_RESPONSE_PARAMETER, Parameter.KEYWORD_ONLY, annotation=Response)
        return signature.replace(parameters=[*parameters, added])

    def _begin(self, values: dict[str, Any]) -> Any:
        for name in self._deferred:
            if values[name] is REFUSED:
                # The handler adds the errors.
                raise RequestValidationError([])
        settings = values.get(self._response_name)
        values.pop(_RESPONSE_PARAMETER, None)
        return settings

    def _end(self, result: Any, settings: Response) -> Any:
        if not self.is_direct or self._outlet is None or isinstance(result, Response):
            return result
        status = settings.status_code or self._status or 200
        content, _ = self._outlet.encode(result)
        if not is_body_allowed_for_status_code(status):
            content = b""
        response = Response(content, int(status), media_type="application/json")
        response.raw_headers += settings.raw_headers
        return response


class StructRoute(APIRoute):
    """Shows FastAPI a function with stand-ins for its Structs. Other routes are left alone."""

    tercel_max_size: ClassVar[int | None]
    tercel_options: ClassVar[Mapping[str, Any]]

    def __init__(self, path: str, endpoint: Callable[..., Any], **arguments: Any) -> None:
        endpoint = _original(endpoint)
        # FastAPI enforces a limit of its own, which may be higher.
        self._max_size = None if arguments.get("max_body_size") else self.tercel_max_size
        rewriter = Rewriter(self._max_size, self.tercel_options)
        if dependencies := arguments.get("dependencies"):
            arguments["dependencies"] = list(map(rewriter.dependency, dependencies))
        if responses := arguments.get("responses"):
            arguments["responses"] = {key: _documented(each) for key, each in responses.items()}
        signature = rewriter.endpoint(endpoint)
        self.struct_body_keys, self._defers = rewriter.struct_keys, bool(rewriter.deferred)
        self._call: _Call | None = None
        if is_generator(endpoint):
            endpoint = _streaming(endpoint, signature, arguments)
        else:
            endpoint = self._returning(endpoint, signature, rewriter.deferred, arguments)
        super().__init__(path, endpoint, **arguments)

    def _returning(
        self,
        endpoint: Any,
        signature: Signature | None,
        deferred: list[str],
        arguments: dict[str, Any],
    ) -> Any:
        returned = get_typed_return_annotation(endpoint)
        model = arguments.get("response_model", DefaultPlaceholder(None))
        model = returned if isinstance(model, DefaultPlaceholder) else model
        outlet = _outlet(model, arguments)
        if (admitting := admitting_structs(model)) is not None and Filter.of(arguments) is None:
            arguments["response_model"] = admitting
        if outlet is None and signature is None:
            return endpoint
        if outlet is not None:
            arguments["response_model"] = StandIn.of(outlet)
        self._call = _Call(deferred, outlet, arguments.get("status_code"))
        self._call.is_direct &= _is_plain(arguments.get("response_class", JSONResponse))
        signature = signature or get_typed_signature(endpoint)
        return self._call.wrap(endpoint, signature.replace(return_annotation=returned))

    def get_route_handler(self) -> Any:
        proceed = super().get_route_handler()
        if self._call is None and not self.struct_body_keys:
            return proceed
        is_first = True

        async def handle(request: Request) -> Response:
            nonlocal is_first
            if is_first:
                self._heed_including_routers(request)
                is_first = False
            if self.struct_body_keys:
                await self._take_body(request)
            if self._defers:
                request.scope[PENDING_ERRORS] = []
            try:
                return await proceed(request)
            except RequestValidationError as error:
                if isinstance(error.body, Document):
                    error.body = parsed(error.body.data)
                if not (pending := request.scope.get(PENDING_ERRORS)):
                    raise
                errors = sorted([*pending, *error.errors()], key=_place)
                raise RequestValidationError(errors, body=error.body) from None

        return handle

    def _heed_including_routers(self, request: Request) -> None:
        """A router that includes this route may give it another class of response."""
        if self._call is not None and self._call.is_direct:
            self._call.is_direct = all(map(_is_plain, self._response_classes(request)))

    def _response_classes(self, request: Request) -> Iterator[Any]:
        for route in fastapi_openapi.routes_of(request.scope.get("app")):
            if getattr(route, "endpoint", None) is self.endpoint:
                yield route.response_class

    async def _take_body(self, request: Request) -> None:
        data = await read_body(request, self._max_size)
        if not data:
            return
        if not says_json(request):
            refuse_cross_site(request)
            # FastAPI may or may not parse this itself, and would answer 422.
            try:
                _check_syntax(data)
            except DecodeError as error:
                raise fastapi.HTTPException(400, malformed(error)) from error
            return

        async def undecoded() -> Document | None:
            # FastAPI asks first. The app's own calls get what they always do.
            del vars(request)["json"]
            is_null = len(data) < 16 and data.strip(b" \t\r\n") == b"null"
            return None if is_null else Document(data, self.struct_body_keys)

        vars(request)["json"] = undecoded


def _place(detail: Any) -> int:
    return _PLACES.get(next(iter(detail.get("loc", ())), ""), len(_PLACES))


def _outlet(model: Any, arguments: dict[str, Any]) -> Outlet | None:
    # Older FastAPIs make an included route again, from what they were shown the first time.
    if isinstance(model, type) and issubclass(model, StandIn):
        return cast(Outlet, model.tercel)
    if not holds_struct(model):
        return None
    outlet = Outlet(model, Filter.of(arguments))
    if outlet.filter is not None:
        # Or else FastAPI would choose among the keys a second time.
        for name in ("response_model_include", "response_model_exclude"):
            arguments[name] = None
    return outlet


def _streaming(endpoint: Any, signature: Signature | None, arguments: dict[str, Any]) -> Any:
    """A generator, whose items newer FastAPIs send as JSON Lines or as events."""
    returned = get_typed_return_annotation(endpoint)
    item, *others = get_args(returned) or (None,)
    if (outlet := _outlet(item, arguments)) is not None:
        returned = get_origin(returned)[(StandIn.of(outlet), *others)]
    elif signature is None:
        return endpoint
    signature = signature or get_typed_signature(endpoint)
    return Proxy.of(endpoint, signature.replace(return_annotation=returned))


def _mistaken_names(dependant: Any) -> Iterator[str]:
    for field in dependant.query_params:
        if holds_struct(field.field_info.annotation):
            yield field.name
    for each in dependant.dependencies:
        yield from _mistaken_names(each)


def _refuse_early_routes(router: fastapi.APIRouter) -> None:
    """Without `install`, FastAPI takes a Struct for one query parameter, and says nothing."""
    for route in fastapi_openapi.routes_of(router):
        for name in _mistaken_names(route.dependant) if hasattr(route, "dependant") else ():
            raise TypeError(
                f"`{name}` of the route {route.path!r} is a Struct; call "
                "`tercel.starlette.install` on its app or APIRouter before adding the route"
            )


def _including(router: fastapi.APIRouter, rewriter: Rewriter) -> Callable[..., None]:
    @functools.wraps(router.include_router)
    def include_router(*included: Any, **arguments: Any) -> None:
        _refuse_early_routes(included[0] if included else arguments["router"])
        if dependencies := arguments.get("dependencies"):
            arguments["dependencies"] = list(map(rewriter.dependency, dependencies))
        type(router).include_router(router, *included, **arguments)

    return include_router


def install(target: Any, max_size: int | None, options: Mapping[str, Any]) -> None:
    is_app = isinstance(target, fastapi.FastAPI)
    router = target.router if is_app else target
    if not isinstance(router, fastapi.APIRouter):
        raise TypeError(f"Expected a FastAPI app or an APIRouter, got {type(target).__name__}")
    json.Decoder(**options)
    _refuse_early_routes(router)
    base = router.route_class
    # The app's own class comes first, so that it sees its own functions, and may wrap the request.
    bases = (base, StructRoute) if not issubclass(base, StructRoute) else (base,)
    settings = {"tercel_max_size": max_size, "tercel_options": options}
    router.route_class = type(base.__name__, bases[base is APIRoute :], settings)
    # Newer FastAPIs give these to included routes without asking the route's class.
    rewriter = Rewriter(max_size, options)
    router.dependencies[:] = map(rewriter.dependency, router.dependencies)
    vars(router)["include_router"] = _including(router, rewriter)
    if is_app:
        fastapi_openapi.attach(target)
        if target.webhooks.route_class is APIRoute:
            install(target.webhooks, max_size, options)
