"""BSON's value classes, to and from the pieces that the C core reads and writes."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from struct import pack, unpack
from typing import Any

from .._core import Raw
from ._decimal128 import Decimal128
from ._values import (
    Binary,
    Code,
    DateTimeMS,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
)

_OLD_BINARY = 2

_BUILDERS: dict[int, Callable[..., object]] = {
    0x05: lambda data: Binary(data[5 if data[0] == _OLD_BINARY else 1 :], data[0]),
    0x07: ObjectId,
    0x09: lambda data: DateTimeMS(*unpack("<q", data)),
    0x0B: Regex,
    0x0C: lambda collection, oid: {"$ref": collection, "$id": ObjectId(oid)},
    0x0D: Code,
    0x0F: Code,
    0x11: lambda data: Timestamp(*unpack("<II", data)[::-1]),
    0x12: lambda data: Int64(*unpack("<q", data)),
    0x13: Decimal128.from_bid,
    0x7F: lambda _: MaxKey(),
    0xFF: lambda _: MinKey(),
}


def build(element_type: int, *pieces: object) -> object:
    return _BUILDERS[element_type](*pieces)


def _int64(number: Any) -> bytes:
    if not -(2**63) <= int(number) < 2**63:
        raise OverflowError("can't serialize ints < -2**63 or > 2**63 - 1")
    return pack("<q", int(number))


def _binary(data: Any) -> tuple[Any, ...]:
    if len(data) >= 2**31 - 4:
        raise OverflowError("A BSON document cannot be longer than 2**31 - 1 bytes")
    if data.subtype == _OLD_BINARY:
        return 0x05, pack("<iBi", len(data) + 4, _OLD_BINARY, len(data)), data
    return 0x05, pack("<iB", len(data), data.subtype), data


def _regex(regex: Any) -> tuple[Any, ...]:
    if not isinstance(regex, Regex):
        pattern = regex.pattern
        regex = Regex(pattern.decode() if isinstance(pattern, bytes) else pattern, regex.flags)
    names = regex._arguments()
    if "\0" in "".join(names):
        raise ValueError("A BSON regular expression cannot hold a NUL character")
    return 0x0B, "{}\0{}\0".format(*names).encode()


def _code(code: Any) -> tuple[Any, ...]:
    if code.scope is None:
        return 0x0D, str.__str__(code)
    if not isinstance(code.scope, Mapping):
        raise ValueError("The scope of a Code must be a mapping")
    return 0x0F, str.__str__(code), code.scope


# By class name, which tercel and PyMongo share, as they do the attributes.
_DESCRIBERS: dict[str, Callable[[Any], tuple[Any, ...]]] = {
    "Binary": _binary,
    "Code": _code,
    "DateTimeMS": lambda value: (0x09, _int64(value)),
    "DatetimeMS": lambda value: (0x09, _int64(value)),
    "DBRef": lambda value: (0x03, value.as_doc()),
    "Decimal": lambda value: (0x13, Decimal128(value).bid),
    "Decimal128": lambda value: (0x13, value.bid),
    "Int64": lambda value: (0x12, _int64(value)),
    "MaxKey": lambda _: (0x7F,),
    "MinKey": lambda _: (0xFF,),
    "ObjectId": lambda value: (0x07, value.binary),
    "Pattern": _regex,
    "RawBSONDocument": lambda value: (0x03, Raw(value.raw)),
    "Regex": _regex,
    "Timestamp": lambda value: (0x11, pack("<II", value.inc, value.time)),
}


@lru_cache(maxsize=256)
def _describer(cls: type) -> Callable[[Any], tuple[Any, ...]] | None:
    for base in cls.__mro__:
        package = base.__module__.removeprefix("tercel.").partition(".")[0]
        if package in ("bson", "decimal", "re") and base.__name__ in _DESCRIBERS:
            return _DESCRIBERS[base.__name__]
    return (lambda value: (0x03, dict(value))) if issubclass(cls, Mapping) else None


def describe(obj: object) -> tuple[Any, ...] | None:
    """An element's type and the pieces of its value, or None for an object that is not BSON's."""
    cls: type = type(obj)
    describer = _describer(cls)
    return describer(obj) if describer else None
