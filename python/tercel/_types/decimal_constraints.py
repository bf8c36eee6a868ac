"""The constraints that take decimal arithmetic. A float counts as the digits of its repr."""

from __future__ import annotations

import operator
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, InvalidOperation

from .nodes import Constraints

_EXACT = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
# What the C core gives `Decimal`, so that bad text is an error in any thread's context.
TRAPPING = Context(traps=[InvalidOperation])
_BOUNDS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}


def _decimal(number: float | Decimal) -> Decimal:
    return Decimal(float.__repr__(number) if isinstance(number, float) else number)


def _split(number: Decimal) -> tuple[Decimal, int]:
    """The digits as a whole number that does not end with a zero, and the exponent."""
    _, digits, exponent = _EXACT.normalize(number).as_tuple()
    return Decimal((0, digits, 0)), int(exponent)


def _is_multiple(value: Decimal, step: Decimal) -> bool:
    """Takes no longer for a huge exponent than for a small one."""
    if not value.is_finite() or not value:
        return value.is_zero()
    (digits, exponent), (step_digits, step_exponent) = _split(value), _split(step)
    if exponent < step_exponent:
        return False
    divisor = int(step_digits)
    remainder = int(_EXACT.remainder(digits, step_digits))
    return remainder * pow(10, exponent - step_exponent, divisor) % divisor == 0


def is_float_multiple(value: float, step: float) -> bool:
    return _is_multiple(_decimal(value), _decimal(step))


def unmet_constraint(value: Decimal, constraints: Constraints) -> str | None:
    """The name of the first constraint that the value breaks."""
    if constraints.finite and not value.is_finite():
        return "finite"
    for name, holds in _BOUNDS.items():
        bound = getattr(constraints, name)
        if bound is not None and (value.is_nan() or not holds(value, _decimal(bound))):
            return name
    step = constraints.multiple_of
    if step is not None and not _is_multiple(value, _decimal(step)):
        return "multiple_of"
    return None
