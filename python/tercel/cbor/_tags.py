"""CBOR's tags, to and from Python's types. The C core imports this on first need."""

import decimal
import ipaddress
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

from .._types.stdlib import IP_TYPES
from . import _arrays
from ._values import UNDEFINED_NUMBER, Simple, Tag, UndefinedType

_UNSIGNED, _NEGATIVE, _TAG, _SIMPLE = 0x00, 0x20, 0xC0, 0xE0
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# What is not given here would come from `decimal.DefaultContext`, which a program may change.
_EXACT = decimal.Context(
    rounding=decimal.ROUND_HALF_EVEN,
    clamp=0,
    prec=decimal.MAX_PREC,
    Emax=decimal.MAX_EMAX,
    Emin=decimal.MIN_EMIN,
    traps=[decimal.InvalidOperation, decimal.Inexact, decimal.Overflow],
)
# A bigfloat's decimal expansion has about as many digits as its exponent says.
_WIDEST_BINARY_EXPONENT = 4096
_IP_CLASSES = {
    52: (4, ipaddress.IPv4Address, ipaddress.IPv4Network, ipaddress.IPv4Interface),
    54: (16, ipaddress.IPv6Address, ipaddress.IPv6Network, ipaddress.IPv6Interface),
}


def _expect(value: Any, *types: type) -> Any:
    if type(value) not in types:
        names = " or ".join(kind.__name__ for kind in types)
        raise ValueError(f"expected {names}, got {type(value).__name__}")
    return value


def _two_ints(value: Any) -> list[int]:
    if len(_expect(value, list)) != 2:
        raise ValueError("expected two integers")
    return [_expect(item, int) for item in value]


def _within_digit_limit(number: int) -> int:
    """Arithmetic on longer ones, and printing them, take quadratic time."""
    limit = sys.get_int_max_str_digits()
    if limit and number.bit_length() > 3 * limit and abs(number) >= 10**limit:
        raise OverflowError(f"the integer has more than {limit} digits")
    return number


def _decimal(value: Any) -> Decimal:
    exponent, mantissa = _two_ints(value)
    return Decimal(mantissa).scaleb(exponent, _EXACT)


def _bigfloat(value: Any) -> Decimal:
    exponent, mantissa = _two_ints(value)
    if abs(exponent) > _WIDEST_BINARY_EXPONENT:
        raise OverflowError(f"the exponent is beyond {_WIDEST_BINARY_EXPONENT}")
    if exponent >= 0:
        return _EXACT.multiply(mantissa, _EXACT.power(2, exponent))
    return _EXACT.multiply(mantissa, _EXACT.power(5, -exponent)).scaleb(exponent, _EXACT)


def _fraction(value: Any) -> Fraction:
    numerator, denominator = _two_ints(value)
    if denominator <= 0:
        raise ValueError("the denominator must be positive")
    return Fraction(numerator, denominator)


def _ip(tag: int, value: Any) -> object:
    """RFC 9164: an address, [length, prefix], or [address, length or null, zone if any]."""
    size, address, network, interface = _IP_CLASSES[tag]
    if type(_expect(value, bytes, list)) is bytes:
        return address(value)
    if len(value) == 2 and type(value[0]) is int:
        return network((_expect(value[1], bytes).ljust(size, b"\0"), value[0]))
    if len(value) not in (2, 3):
        raise ValueError("expected two or three items")
    text = str(address(_expect(value[0], bytes)))
    if len(value) == 3:
        zone = _expect(value[2], str, bytes, int)
        text += f"%{zone.decode() if isinstance(zone, bytes) else zone}"
    return address(text) if value[1] is None else interface(f"{text}/{_expect(value[1], int)}")


def _refuse(wanted: str, value: Any) -> None:
    raise ValueError(f"expected {wanted}")


_READERS: dict[int, Callable[[Any], object]] = {
    1: lambda seconds: _EPOCH + timedelta(seconds=_expect(seconds, int, float)),
    2: lambda digits: _within_digit_limit(int.from_bytes(_expect(digits, bytes))),
    3: lambda digits: _within_digit_limit(~int.from_bytes(_expect(digits, bytes))),
    4: _decimal,
    5: _bigfloat,
    30: _fraction,
    **_arrays.READERS,
    52: partial(_ip, 52),
    54: partial(_ip, 54),
    100: lambda days: _EPOCH.date() + timedelta(days=_expect(days, int)),
    # The core reads these itself when they are right.
    0: partial(_refuse, "an RFC 3339 date and time, with an offset"),
    1004: partial(_refuse, "an RFC 3339 date"),
    37: partial(_refuse, "16 bytes"),
    258: partial(_refuse, "an array"),
}


def interpret(tag: int, value: Any) -> object:
    """The object for a tag and its content, or NotImplemented for an unknown tag."""
    read = _READERS.get(tag)
    if read is None:
        return NotImplemented
    try:
        return read(value)
    except ValueError as error:
        raise ValueError(f"Invalid content for CBOR tag {tag}: {error}") from None
    except OverflowError as error:
        raise ValueError(f"The value of CBOR tag {tag} is out of range: {error}") from None
    except ArithmeticError:
        raise ValueError(f"The value of CBOR tag {tag} is out of range") from None


def _describe_int(number: int) -> tuple[Any, ...]:
    size = ~number if _within_digit_limit(number) < 0 else number
    if size < 2**64:
        return _NEGATIVE if number < 0 else _UNSIGNED, size
    return _TAG, 3 if number < 0 else 2, size.to_bytes((size.bit_length() + 7) // 8)


def _describe_decimal(number: Decimal) -> object:
    _, digits, exponent = number.as_tuple()
    if not isinstance(exponent, int):
        return float("nan") if number.is_nan() else float(number)
    if 0 < sys.get_int_max_str_digits() < len(digits):
        raise OverflowError(f"the Decimal has more than {sys.get_int_max_str_digits()} digits")
    return _TAG, 4, (exponent, int(number.scaleb(-exponent, _EXACT)))


def _describe_ip(obj: Any) -> object:
    if isinstance(obj, ipaddress.IPv4Network | ipaddress.IPv6Network):
        return obj.prefixlen, obj.network_address.packed.rstrip(b"\0")
    length = obj.network.prefixlen if hasattr(obj, "network") else None
    if zone := getattr(obj, "scope_id", None):
        return obj.packed, length, zone
    return obj.packed if length is None else (obj.packed, length)


def describe(obj: object) -> object:
    """A head's major type and argument, then a tag's content; a float instead; or None."""
    if type(obj) is int:
        return _describe_int(obj)
    if type(obj) is Decimal:
        return _describe_decimal(obj)
    if isinstance(obj, Tag):
        return _TAG, obj.tag, obj.value
    if isinstance(obj, Simple):
        return _SIMPLE, obj.value
    if isinstance(obj, UndefinedType):
        return _SIMPLE, UNDEFINED_NUMBER
    if isinstance(obj, IP_TYPES):
        return _TAG, 52 if obj.version == 4 else 54, _describe_ip(obj)
    if type(obj) is Fraction:
        return _TAG, 30, obj.as_integer_ratio()
    return None
