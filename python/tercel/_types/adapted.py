"""The table of adapted types: those that tercel handles through a plainer one.

Each row is a codec that ranks after `enc_hook` and `dec_hook`. To support another class, add a row:
it gives the encoding, the decoding and the schema. No class's module is imported for its row.
"""

from __future__ import annotations

import sys
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_args, get_origin

from .kinds import is_class

if TYPE_CHECKING:
    from .._numpy.annotations import ArrayType

Function = Callable[[Any], Any]
# From an annotation's class and type arguments, the function that makes its values.
Maker = Callable[[Any, tuple[Any, ...]], Function]

_K, _V = TypeVar("_K"), TypeVar("_V")
_EMPTY_MAKERS = (list, set, frozenset, tuple, dict, deque, bool, int, float, str, bytes)


def _call_class(cls: Any, args: tuple[Any, ...]) -> Any:
    return cls


def _keep(cls: Any, args: tuple[Any, ...]) -> Function:
    return lambda value: value


def _make_defaultdict(cls: Any, args: tuple[Any, ...]) -> Function:
    maker = get_origin(args[-1]) or args[-1]
    return partial(defaultdict, maker if maker in _EMPTY_MAKERS else None)


def _pydantic_decoder(cls: Any, args: tuple[Any, ...]) -> Function:
    from .._integrations.pydantic_models import decoder

    return decoder(cls)


def _dump_pydantic(model: Any) -> Any:
    return model.model_dump(mode="json", by_alias=True)


def is_pydantic_model(cls: type) -> bool:
    return _covers(_PYDANTIC, cls)


class Row(NamedTuple):
    """`path` is the module and name of the class.

    - `wire` is the plainer type, whose type variables stand for the class's own. With None, the
      class is only encoded.
    - `encode` makes a plain value of an instance, of any subclass too. With None, the core does.
    - `schema` is added to that of `wire`.
    - `exact` keeps subclasses from being decoded, since their constructors may differ.
    """

    path: str
    wire: Any
    encode: Function | None = None
    decode: Maker = _call_class
    schema: Mapping[str, Any] = {}
    exact: bool = False


def _text(path: str, **schema: str) -> Row:
    return Row(path, str, str, schema=schema)


_Items: Any = list[_V]  # type: ignore[valid-type]
_Entries: Any = dict[_K, _V]  # type: ignore[valid-type]

# Its schema is pydantic's, which `_introspect.schema` asks for.
_PYDANTIC = Row("pydantic.main.BaseModel", Any, _dump_pydantic, _pydantic_decoder)

# The first row that fits is taken.
ROWS = (
    Row("builtins.str", str),
    Row("builtins.int", int),
    Row("builtins.float", float),
    _text("pathlib.PurePath", format="path"),
    _text("ipaddress.IPv4Interface", format="ipv4interface"),
    _text("ipaddress.IPv6Interface", format="ipv6interface"),
    _text("ipaddress.IPv4Address", format="ipv4"),
    _text("ipaddress.IPv6Address", format="ipv6"),
    _text("ipaddress.IPv4Network", format="ipv4network"),
    _text("ipaddress.IPv6Network", format="ipv6network"),
    _text("tercel.bson.ObjectId", pattern="^[0-9a-fA-F]{24}$"),
    Row("collections.deque", _Items, list, exact=True),
    Row("collections.OrderedDict", _Entries, exact=True),
    Row("collections.defaultdict", _Entries, decode=_make_defaultdict, exact=True),
    Row("tercel.cbor.FrozenDict", _Entries, exact=True),
    _PYDANTIC,
    Row("collections.abc.Mapping", None, dict),
    Row("collections.abc.MappingView", None, list),
)

# A decoded list is an instance of these already. Their rows only check its items.
_ITERABLES = tuple(
    Row(f"collections.abc.{name}", _Items, decode=_keep, exact=True)
    for name in ("Iterable", "Reversible", "Container")
)


def _covers(row: Row, cls: type) -> bool:
    """Whether `cls` derives from the row's class, which it cannot unless the module is loaded."""
    module, _, name = row.path.rpartition(".")
    return issubclass(cls, getattr(sys.modules.get(module), name, ()))


def encoder_for(cls: type) -> Function | None:
    """What makes a plain value of an instance of `cls`."""
    return next((row.encode for row in ROWS if row.encode and _covers(row, cls)), None)


class Adapter(NamedTuple):
    """A row as it applies to one annotation: decode as `wire`, then call `decode`.

    For a numpy `array`, the wire is one element.
    """

    wire: Any
    decode: Function | None
    schema: Mapping[str, Any] = {}
    array: ArrayType | None = None


def _for_numpy(cls: Any, annotation: Any) -> Adapter | None:
    from .._numpy.annotations import ArrayType, make_scalar, plain_type

    if is_class(cls, "numpy.ndarray"):
        array = ArrayType(annotation)
        return Adapter(array.element, array.cast if array.needs_cast else None, array=array)
    plain = plain_type(cls)
    return None if plain is None else Adapter(plain, partial(make_scalar, cls))


def adapter_for(annotation: Any) -> Adapter | None:
    """For a class, with or without arguments. Raises TypeError for arguments that do not suit."""
    cls, args = get_origin(annotation) or annotation, get_args(annotation)
    for row in ROWS + _ITERABLES if args else ROWS:
        if row.wire is not None and (is_class(cls, row.path) if row.exact else _covers(row, cls)):
            count = len(getattr(row.wire, "__parameters__", ()))
            args = args or (Any,) * count
            return Adapter(row.wire[args] if count else row.wire, row.decode(cls, args), row.schema)
    numpy = sys.modules.get("numpy")
    if numpy and (cls is numpy.ndarray or issubclass(cls, numpy.generic)):
        return _for_numpy(cls, annotation)
    return None
