"""The table of kinds: all that Python knows of each type that the core decodes by itself.

Resolving, constraints, the rules for unions, `inspect` and schemas derive from it. A test holds it
to the core's own table.
"""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

from .._meta import BOUNDS, LENGTHS


class Kind(NamedTuple):
    """`description` names its class in `tercel.inspect`.

    - `form` is what a JSON message holds, and is empty if that depends on the annotation.
    - `classes` are those that mean it, by module and name. The first is the one that is decoded.
    - `settings` are those of `Meta` that only some kinds take.
    - `schema` is its JSON Schema before constraints and children are added.
    """

    description: str
    form: str = ""
    classes: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    schema: dict[str, Any] | None = None


def _text(description: str, cls: str, settings: tuple[str, ...] = (), **keywords: str) -> Kind:
    return Kind(description, "str", (cls,), settings, {"type": "string", **keywords})


def _array(description: str, *classes: str, **keywords: bool) -> Kind:
    return Kind(description, "array", classes, LENGTHS, {"type": "array", **keywords})


def _map(description: str, *classes: str) -> Kind:
    return Kind(description, "map", classes, LENGTHS, {"type": "object"})


def _abstract(*names: str) -> list[str]:
    return [f"collections.abc.{name}" for name in names]


_FRACTIONAL = (*BOUNDS, "finite")

SCALARS = {
    "any": Kind("AnyType", schema={}),
    "raw": Kind("RawType", "", ("tercel.Raw",), schema={}),
    "none": Kind("NoneType", "none", ("builtins.NoneType",), schema={"type": "null"}),
    "bool": Kind("BoolType", "bool", ("builtins.bool",), schema={"type": "boolean"}),
    "int": Kind("IntType", "int", ("builtins.int",), BOUNDS, {"type": "integer"}),
    "float": Kind("FloatType", "float", ("builtins.float",), _FRACTIONAL, {"type": "number"}),
    "str": _text("StrType", "builtins.str", ("pattern", *LENGTHS)),
    "bytes": _text("BytesType", "builtins.bytes", LENGTHS, contentEncoding="base64"),
    "bytearray": _text("ByteArrayType", "builtins.bytearray", LENGTHS, contentEncoding="base64"),
    "memoryview": _text("MemoryViewType", "builtins.memoryview", LENGTHS, contentEncoding="base64"),
    "datetime": _text("DateTimeType", "datetime.datetime", ("tz", "epoch")),
    "date": _text("DateType", "datetime.date", format="date"),
    "time": _text("TimeType", "datetime.time", ("tz",)),
    "timedelta": _text("TimeDeltaType", "datetime.timedelta", ("epoch",), format="duration"),
    "uuid": _text("UUIDType", "uuid.UUID", format="uuid"),
    "decimal": _text("DecimalType", "decimal.Decimal", _FRACTIONAL, format="decimal"),
}
ARRAYS = {
    "list": _array(
        "ListType", "builtins.list", *_abstract("Collection", "Sequence", "MutableSequence")
    ),
    "set": _array("SetType", "builtins.set", *_abstract("Set", "MutableSet"), uniqueItems=True),
    "frozenset": _array("FrozenSetType", "builtins.frozenset", uniqueItems=True),
    "tuple": _array("VarTupleType", "builtins.tuple"),
}
MAPS = {
    "dict": _map("DictType", "builtins.dict", *_abstract("Mapping", "MutableMapping")),
    "frozendict": _map("FrozenDictType", "builtins.frozendict"),
}
MODELS = {
    "struct": Kind("StructType", "map"),
    "dataclass": Kind("DataclassType", "map"),
    "typeddict": Kind("TypedDictType", "map"),
    "namedtuple": Kind("NamedTupleType", "array"),
}
KINDS = {
    **SCALARS,
    **ARRAYS,
    **MAPS,
    **MODELS,
    "fixed_tuple": Kind("TupleType", "array"),
    "enum": Kind("EnumType"),
    "literal": Kind("LiteralType"),
    "union": Kind("UnionType"),
    "native": Kind("CustomType"),
    "custom": Kind("CustomType"),
}

# How a refusal describes the kinds that take each setting.
SETTING_TARGETS = {
    **dict.fromkeys(BOUNDS, "a numeric type"),
    "pattern": "a str type",
    **dict.fromkeys(LENGTHS, "a str, bytes, or collection type"),
    "tz": "a datetime or time type",
    "finite": "a float or Decimal type",
    "epoch": "a datetime or timedelta type",
}

_BY_CLASS = {path: name for name, kind in KINDS.items() for path in kind.classes}
_IMMUTABLE_TYPE = 1 << 8


def _path(cls: type) -> str | None:
    """Its module and name, unless it only borrows those of another class.

    A class written in C is taken at its word, since its module's attribute may have been patched.
    """
    module, name = getattr(cls, "__module__", ""), cls.__name__
    if cls.__flags__ & _IMMUTABLE_TYPE or getattr(sys.modules.get(module), name, None) is cls:
        return f"{module}.{name}"
    return None


def is_class(cls: type, path: str) -> bool:
    """Whether `cls` is the class with this module and name. It imports nothing."""
    return path.endswith(cls.__name__) and _path(cls) == path


def kind_of_class(cls: type) -> str | None:
    """The kind that has `cls` among its classes."""
    return _BY_CLASS.get(_path(cls) or "")


def impersonated(cls: type) -> type | None:
    """The date or time class that `cls` passes for, as do those of libraries that freeze time."""
    if type(cls) is type:
        return None
    for base in cls.__mro__[1:]:
        if base.__module__ == "datetime" and kind_of_class(base):
            return base if isinstance(vars(base)["min"], cls) else None
    return None
