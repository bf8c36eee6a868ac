"""IEEE 754 decimal128, with a binary coefficient, as BSON stores it."""

from __future__ import annotations

from .._value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from decimal import Decimal
    from typing import Any, Self

_DIGITS = 34
_BIAS = 6176
_INFINITY, _NAN, _SIGNALLING = 0x78 << 120, 0x7C << 120, 0x7E << 120


def _bits(value: Decimal | str) -> int:
    import decimal

    exact = decimal.Context(
        prec=_DIGITS,
        Emin=-6143,
        Emax=6144,
        rounding=decimal.ROUND_HALF_EVEN,
        clamp=1,
        traps=[decimal.InvalidOperation, decimal.Inexact, decimal.Overflow],
    )
    if not isinstance(value, decimal.Decimal | str):
        raise TypeError(f"expected a Decimal or a str, got {type(value).__name__}")
    try:
        sign, digits, exponent = exact.create_decimal(value).as_tuple()
    except ArithmeticError:
        raise ValueError(f"Decimal128 cannot hold {value!r:.100} exactly") from None
    if exponent == "F":
        return sign << 127 | _INFINITY
    coefficient = int("".join(map(str, digits)) or 0)
    if isinstance(exponent, str):
        return sign << 127 | (_NAN if exponent == "n" else _SIGNALLING) | coefficient
    return sign << 127 | (exponent + _BIAS) << 113 | coefficient


class Decimal128(Value):
    """A decimal of up to 34 digits. It keeps its exact bits, and compares by them.

    Args:
        value: The number, as a `Decimal` or as text.

    Raises:
        ValueError: It is not a number, or cannot be held exactly.

    Examples:
        >>> tercel.bson.Decimal128("1.50").to_decimal()
        Decimal('1.50')
    """

    __slots__ = ("_bid",)

    def __init__(self, value: Decimal | str) -> None:
        self._bid = _bits(value).to_bytes(16, "little")

    @classmethod
    def from_bid(cls, value: bytes) -> Self:
        """Make one from its bits.

        Args:
            value: The 16 bytes that BSON stores.

        Returns:
            The number.

        Raises:
            ValueError: `value` has another length.
        """
        self = cls.__new__(cls)
        self._bid = bytes(memoryview(value))
        if len(self._bid) != 16:
            raise ValueError("a Decimal128 is 16 bytes")
        return self

    @property
    def bid(self) -> bytes:
        """The 16 bytes that BSON stores."""
        return self._bid

    def to_decimal(self) -> Decimal:
        """Return the same number as a `Decimal`."""
        from decimal import Decimal

        bits = int.from_bytes(self._bid, "little")
        sign = "-" if bits >> 127 else ""
        if bits & _NAN == _NAN:
            return Decimal(sign + ("sNaN" if bits & _SIGNALLING == _SIGNALLING else "NaN"))
        if bits & _INFINITY == _INFINITY:
            return Decimal(sign + "Infinity")
        # A coefficient of more than 34 digits counts as zero, as all of the second layout have.
        second_layout = bits >> 125 & 3 == 3
        exponent = bits >> (111 if second_layout else 113) & 0x3FFF
        coefficient = bits % 2**113
        if second_layout or coefficient >= 10**_DIGITS:
            coefficient = 0
        return Decimal(f"{sign}{coefficient}E{exponent - _BIAS}")

    def __str__(self) -> str:
        number = self.to_decimal()
        # The thread's context chooses the case of the exponent's letter.
        return "NaN" if number.is_nan() else str(number).replace("e", "E")

    def __repr__(self) -> str:
        return f"Decimal128('{self}')"

    def _arguments(self) -> tuple[bytes]:
        return (self._bid,)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bid, (self._bid,)
