"""msgpack's classes for extension types."""

from __future__ import annotations

import struct
from collections import namedtuple
from datetime import UTC, datetime, timedelta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple, Self

__all__ = ["ExtType", "Timestamp"]

_BILLION = 10**9
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# The form of 8 bytes has this many bits of seconds, beneath the nanoseconds.
_SECOND_BITS = 34
_WIDE_FORM = struct.Struct(">Iq")

if TYPE_CHECKING:

    class _Pair(NamedTuple):
        code: int
        data: bytes

else:
    _Pair = namedtuple("ExtType", ["code", "data"])


class ExtType(_Pair):
    """A value of an application's own extension type, as a named tuple.

    Args:
        code: The number of the type, from 0 to 127.
        data: The content.

    Raises:
        TypeError: `code` is not an `int`, or `data` is not `bytes`.
        ValueError: `code` is out of range.
    """

    def __new__(cls, code: int, data: bytes) -> Self:
        if not isinstance(code, int):
            raise TypeError("code must be int")
        if not isinstance(data, bytes):
            raise TypeError("data must be bytes")
        if code < 0 or code > 127:
            raise ValueError("code must be 0~127")
        return tuple.__new__(cls, (code, data))


class Timestamp:
    """An instant, as MessagePack's timestamp extension holds it.

    Args:
        seconds: The whole seconds since 1970, in UTC. It may be negative.
        nanoseconds: The nanoseconds after those, from 0 to 999,999,999.

    Raises:
        TypeError: An argument is not an `int`.
        ValueError: `nanoseconds` is out of range.

    Examples:
        >>> from tercel.compat import msgpack
        >>> msgpack.Timestamp.from_unix(1.5)
        Timestamp(seconds=1, nanoseconds=500000000)
    """

    __slots__ = ("nanoseconds", "seconds")

    def __init__(self, seconds: int, nanoseconds: int = 0) -> None:
        if not isinstance(seconds, int):
            raise TypeError("seconds must be an integer")
        if not isinstance(nanoseconds, int):
            raise TypeError("nanoseconds must be an integer")
        if nanoseconds < 0 or nanoseconds >= _BILLION:
            raise ValueError("nanoseconds must be a non-negative integer less than 999999999.")
        self.seconds, self.nanoseconds = seconds, nanoseconds

    def __repr__(self) -> str:
        return f"Timestamp(seconds={self.seconds}, nanoseconds={self.nanoseconds})"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Timestamp)
            and type(other) is type(self)
            and (self.seconds, self.nanoseconds) == (other.seconds, other.nanoseconds)
        )

    def __hash__(self) -> int:
        return hash((self.seconds, self.nanoseconds))

    @staticmethod
    def from_bytes(b: bytes) -> Timestamp:
        """Read the content of a timestamp extension.

        Args:
            b: 4, 8 or 12 bytes.

        Returns:
            The `Timestamp`.

        Raises:
            ValueError: `b` has another length, or its nanoseconds are out of range.
        """
        if len(b) == _WIDE_FORM.size:
            return Timestamp(*reversed(_WIDE_FORM.unpack(b)))
        if len(b) not in (4, 8):
            raise ValueError(
                "Timestamp type can only be created from 32, 64, or 96-bit byte objects"
            )
        return Timestamp(*reversed(divmod(int.from_bytes(b), 1 << _SECOND_BITS)))

    def to_bytes(self) -> bytes:
        """Return the content of the timestamp extension, in its shortest form."""
        if not 0 <= self.seconds < 1 << _SECOND_BITS:
            return _WIDE_FORM.pack(self.nanoseconds, self.seconds)
        word = self.nanoseconds << _SECOND_BITS | self.seconds
        return word.to_bytes(8 if word >> 32 else 4)

    @staticmethod
    def from_unix(unix_sec: float) -> Timestamp:
        """Make one from Unix time.

        Args:
            unix_sec: The seconds since 1970, which may have a fraction.

        Returns:
            The `Timestamp`.
        """
        whole, fraction = divmod(unix_sec, 1)
        return Timestamp(int(whole), int(fraction * _BILLION))

    def to_unix(self) -> float:
        """Return the seconds since 1970, as a float."""
        return self.seconds + self.nanoseconds / _BILLION

    @staticmethod
    def from_unix_nano(unix_ns: int) -> Timestamp:
        """Make one from Unix time in nanoseconds.

        Args:
            unix_ns: The nanoseconds since 1970.

        Returns:
            The `Timestamp`.
        """
        return Timestamp(*divmod(unix_ns, _BILLION))

    def to_unix_nano(self) -> int:
        """Return the nanoseconds since 1970."""
        return self.seconds * _BILLION + self.nanoseconds

    @staticmethod
    def from_datetime(dt: datetime) -> Timestamp:
        """Make one from a datetime.

        Args:
            dt: The instant. Without a time zone, it is in local time.

        Returns:
            The `Timestamp`.
        """
        elapsed = (dt if dt.tzinfo else dt.astimezone()) - _UNIX_EPOCH
        return Timestamp(elapsed.days * 86400 + elapsed.seconds, elapsed.microseconds * 1000)

    def to_datetime(self) -> datetime:
        """Return the datetime in UTC, rounded down to microseconds."""
        return _UNIX_EPOCH + timedelta(seconds=self.seconds, microseconds=self.nanoseconds // 1000)
