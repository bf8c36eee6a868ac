"""The values that BSON has and Python lacks. Their attributes are named as in PyMongo."""

from __future__ import annotations

import os
import time
from datetime import UTC, datetime, timedelta
from itertools import count

from .._value import OrderedValue, Value, checked_int

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Self

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_INT64 = -(2**63), 2**63 - 1
# The options of a regular expression, with the values of the `re` module's flags.
_REGEX_FLAGS = {"i": 2, "l": 4, "m": 8, "s": 16, "u": 32, "x": 64}


class _IdSource:
    """What keeps the ObjectIds of one process apart from those of others."""

    def __init__(self) -> None:
        self.renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.renew)

    def renew(self) -> None:
        self._process = os.urandom(5)
        self._counter = count(int.from_bytes(os.urandom(3)))

    def make(self) -> bytes:
        seconds, number = int(time.time()) % 2**32, next(self._counter) % 2**24
        return seconds.to_bytes(4) + self._process + number.to_bytes(3)


_ids = _IdSource()


class ObjectId(OrderedValue):
    """MongoDB's identifier of 12 bytes. `str` gives its hexadecimal digits.

    Args:
        oid: 12 bytes, 24 hexadecimal digits or another `ObjectId`. `None` makes a new one.

    Raises:
        TypeError: `oid` is of another class.
        ValueError: `oid` has the wrong length, or is not hexadecimal.

    Examples:
        >>> tercel.bson.ObjectId("66000000aabbccddee000001").generation_time.year
        2024
    """

    __slots__ = ("_binary",)
    _binary: bytes

    def __init__(self, oid: bytes | str | ObjectId | None = None) -> None:
        if isinstance(oid, bytes):
            self._binary = bytes(oid)
        elif isinstance(oid, str):
            self._binary = bytes.fromhex(oid) if len(oid) == 24 else b""
        elif isinstance(oid, ObjectId):
            self._binary = oid._binary
        elif oid is None:
            self._binary = _ids.make()
        else:
            raise TypeError(f"an ObjectId is made from bytes or str, got {type(oid).__name__}")
        if len(self._binary) != 12:
            raise ValueError("an ObjectId is 12 bytes, or 24 hexadecimal digits")

    @property
    def binary(self) -> bytes:
        """Its 12 bytes."""
        return self._binary

    @property
    def generation_time(self) -> datetime:
        """When it was made, to the second, in UTC."""
        return _EPOCH + timedelta(seconds=int.from_bytes(self._binary[:4]))

    def __bytes__(self) -> bytes:
        return self._binary

    def __str__(self) -> str:
        return self._binary.hex()

    def _arguments(self) -> tuple[str]:
        return (self._binary.hex(),)


class Int64(int):
    """An `int` that is written in 64 bits however small it is. It is made as an `int` is.

    Only a value that 32 bits would hold decodes as this class. Larger ones are plain ints.
    """

    __slots__ = ()


class DateTimeMS(OrderedValue):
    """A BSON datetime outside the years 1 to 9999, which `datetime` cannot hold.

    Args:
        value: The milliseconds since 1970, in UTC. `int` gives them back.

    Raises:
        ValueError: `value` needs more than 64 bits.
    """

    __slots__ = ("_value",)

    def __init__(self, value: int) -> None:
        self._value = checked_int("value", value, *_INT64)

    def __int__(self) -> int:
        return self._value

    def _arguments(self) -> tuple[int]:
        return (self._value,)


class Timestamp(OrderedValue):
    """MongoDB's internal timestamp.

    Args:
        time: The seconds since 1970.
        inc: A counter that orders the events of one second.

    Raises:
        ValueError: A number is negative, or needs more than 32 bits.
    """

    __slots__ = ("_inc", "_time")

    def __init__(self, time: int, inc: int) -> None:
        self._time = checked_int("time", time, 0, 2**32 - 1)
        self._inc = checked_int("inc", inc, 0, 2**32 - 1)

    @property
    def time(self) -> int:
        """The seconds since 1970."""
        return self._time

    @property
    def inc(self) -> int:
        """The counter."""
        return self._inc

    def _arguments(self) -> tuple[int, int]:
        return self._time, self._inc


class Regex(Value):
    """A regular expression, which tercel never compiles.

    Args:
        pattern: Its text.
        flags: Its options, as letters such as `"im"`, or as flags of `re`.
    """

    __slots__ = ("_options", "_pattern")

    def __init__(self, pattern: str, flags: str | int = 0) -> None:
        if not isinstance(pattern, str):
            raise TypeError(f"pattern must be a str, got {type(pattern).__name__}")
        self._pattern = pattern
        if isinstance(flags, str):
            self._options = "".join(sorted(set(flags)))
        else:
            self._options = "".join(name for name, bit in _REGEX_FLAGS.items() if flags & bit)

    @property
    def pattern(self) -> str:
        """Its text."""
        return self._pattern

    @property
    def flags(self) -> int:
        """Its options, as flags of `re`."""
        return sum(_REGEX_FLAGS.get(letter, 0) for letter in self._options)

    def _arguments(self) -> tuple[str, str]:
        return self._pattern, self._options


class Binary(Value, bytes):
    """Bytes with a subtype. Those of subtype 0 decode as plain `bytes`.

    Args:
        data: The content.
        subtype: What kind of content it is, from 0 to 255.

    Raises:
        ValueError: `subtype` is out of range.
    """

    _subtype: int

    def __new__(cls, data: bytes | bytearray | memoryview, subtype: int = 0) -> Self:
        self = bytes.__new__(cls, memoryview(data))
        self._subtype = checked_int("subtype", subtype, 0, 255)
        return self

    @property
    def subtype(self) -> int:
        """What kind of content it is, from 0 to 255."""
        return self._subtype

    def _arguments(self) -> tuple[bytes, int]:
        return self[:], self._subtype

    def __eq__(self, other: object) -> bool:
        return Value.__eq__(self, other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = Value.__hash__


class Code(Value, str):
    """JavaScript source, as a `str`.

    Args:
        code: The source.
        scope: The variables that it sees, if any.
    """

    _scope: Mapping[str, Any] | None

    def __new__(cls, code: str, scope: Mapping[str, Any] | None = None) -> Self:
        if not isinstance(code, str):
            raise TypeError(f"code must be a str, got {type(code).__name__}")
        self = str.__new__(cls, code)
        self._scope = scope
        return self

    @property
    def scope(self) -> Mapping[str, Any] | None:
        """The variables that it sees, if any."""
        return self._scope

    def _arguments(self) -> tuple[str, Mapping[str, Any] | None]:
        return str.__str__(self), self._scope

    def __eq__(self, other: object) -> bool:
        return Value.__eq__(self, other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class MinKey(Value):
    """The value that MongoDB sorts before all others."""

    __slots__ = ()


class MaxKey(Value):
    """The value that MongoDB sorts after all others."""

    __slots__ = ()
