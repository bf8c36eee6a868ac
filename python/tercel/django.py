"""A JSON response for Django."""

from collections.abc import Callable
from functools import partial, wraps
from json import JSONEncoder
from typing import Any, TypeVar, cast

from ._core import Struct
from ._extras import needing
from ._integrations.web import default_or_ours
from .compat import json

with needing("django"):
    from django import http
    from django.core.serializers.json import DjangoJSONEncoder

__all__ = ["JsonResponse"]


_Init = TypeVar("_Init", bound=Callable[..., None])
_NOT_GIVEN: Any = object()


def _noting_absent_safe(init: _Init) -> _Init:
    """Tells a `safe` that was left out from `safe=True`, and keeps the signature as it reads."""

    @wraps(init)
    def noting(self: Any, *args: Any, **kwargs: Any) -> None:
        if len(args) < 3:
            kwargs.setdefault("safe", _NOT_GIVEN)
        init(self, *args, **kwargs)

    return cast(_Init, noting)


class _Object(dict[str, Any]):
    """Takes a Struct past Django's check that the data is a dict."""

    def __init__(self, struct: Struct) -> None:
        self.struct = struct


class _Encoder:
    """Does the work of a `JSONEncoder`, with its settings and its `default`."""

    def __init__(self, cls: type[JSONEncoder], /, **params: Any) -> None:
        self._model = cls(**params)

    def encode(self, obj: Any) -> str:
        obj = obj.struct if isinstance(obj, _Object) else obj
        model, cls = self._model, type(self._model)
        default = partial(default_or_ours, model.default)
        if cls.encode is not JSONEncoder.encode or cls.iterencode is not JSONEncoder.iterencode:
            model.default = default  # type: ignore[method-assign]
            return model.encode(obj)
        return json.dumps(
            obj,
            skipkeys=model.skipkeys,
            ensure_ascii=model.ensure_ascii,
            check_circular=model.check_circular,
            allow_nan=model.allow_nan,
            indent=model.indent,
            separators=(model.item_separator, model.key_separator),
            default=default,
            sort_keys=model.sort_keys,
        )


class JsonResponse(http.JsonResponse):
    """Django's `JsonResponse`, with the same arguments and bytes, which also writes Structs.

    What Django's encoder would refuse is written as `tercel.json` writes it.

    Args:
        data: The object to send.
        encoder: A subclass of `json.JSONEncoder`, whose settings and `default` apply.
        safe: Accept only a dict, or a Struct that is written as an object.
        json_dumps_params: Keywords of `json.dumps`, such as `indent`.
        **kwargs: Those of `HttpResponse`, such as `status`.

    Raises:
        TypeError: `safe` refuses `data`, or an object is of an unsupported class.
    """

    @_noting_absent_safe
    def __init__(
        self,
        data: Any,
        encoder: type[JSONEncoder] | None = DjangoJSONEncoder,
        safe: bool = True,
        json_dumps_params: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if isinstance(data, Struct) and not data.__struct_config__.array_like:
            data = _Object(data)
        # A Django that deprecates the argument warns of any value for it.
        if safe is not _NOT_GIVEN:
            kwargs["safe"] = safe
        make_encoder: Any = partial(_Encoder, encoder or JSONEncoder)
        super().__init__(data, make_encoder, json_dumps_params=json_dumps_params, **kwargs)
