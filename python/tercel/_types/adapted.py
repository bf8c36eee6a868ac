"""The custom types that tercel can decode by itself, each by way of a plainer type."""

from __future__ import annotations

import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from functools import partial
from types import GenericAlias
from typing import TYPE_CHECKING, Any, NamedTuple, get_args, get_origin

from ..cbor._values import FrozenDict
from .resolve import Resolved

if TYPE_CHECKING:
    from .._numpy.annotations import ArrayType

# By module and name: a class cannot derive from these unless the module is loaded.
_TEXT_BASES = {
    ("pathlib", "PurePath"): "path",
    ("ipaddress", "IPv4Interface"): "ipv4interface",
    ("ipaddress", "IPv6Interface"): "ipv6interface",
    ("ipaddress", "IPv4Address"): "ipv4",
    ("ipaddress", "IPv6Address"): "ipv6",
    ("ipaddress", "IPv4Network"): "ipv4network",
    ("ipaddress", "IPv6Network"): "ipv6network",
}
_EMPTY_MAKERS = (list, set, frozenset, tuple, dict, deque, bool, int, float, str, bytes)


class Adapter(NamedTuple):
    """Decode as `annotation`, then call `build`. `format` is the JSON Schema's.

    For a numpy `array`, the annotation is that of one element.
    """

    annotation: Any
    build: Callable[[Any], Any] | None
    format: str | None = None
    array: ArrayType | None = None


def _for_array(annotation: Any) -> Adapter:
    from .._numpy.annotations import ArrayType

    array = ArrayType(annotation)
    return Adapter(array.element, array.cast if array.needs_cast else None, array=array)


def _for_numpy_scalar(cls: Any) -> Adapter | None:
    from .._numpy.annotations import make_scalar, plain_type

    plain = plain_type(cls)
    return None if plain is None else Adapter(plain, partial(make_scalar, cls))


def adapter_for(custom: Resolved) -> Adapter | None:
    """Raises TypeError for an array of what cannot be decoded."""
    cls, args = custom.cls, get_args(custom.bare)
    if cls is getattr(sys.modules.get("numpy"), "ndarray", None):
        return _for_array(custom.bare)
    if cls is deque:
        return Adapter(GenericAlias(list, args or Any), deque)
    if cls is OrderedDict or cls is defaultdict or cls is FrozenDict:
        plain = GenericAlias(dict, args or (Any, Any))
        if cls is not defaultdict:
            return Adapter(plain, cls)
        value = plain.__args__[-1]
        maker = get_origin(value) or value
        return Adapter(plain, partial(defaultdict, maker if maker in _EMPTY_MAKERS else None))
    for base in str, int, float:
        if issubclass(cls, base):
            return Adapter(base, cls)
    if issubclass(cls, getattr(sys.modules.get("numpy"), "generic", ())):
        return _for_numpy_scalar(cls)
    for (module, name), format in _TEXT_BASES.items():
        if issubclass(cls, getattr(sys.modules.get(module), name, ())):
            return Adapter(str, cls, format)
    return None
