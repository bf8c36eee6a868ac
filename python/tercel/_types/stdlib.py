"""What the C core leaves to Python about the standard library's types. Imported on first need."""

import ipaddress
from decimal import Decimal
from uuid import SafeUUID

UNKNOWN_SAFETY = SafeUUID.unknown

IP_TYPES = (
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    ipaddress.IPv4Network,
    ipaddress.IPv6Network,
)


def decimal_as_float(value: Decimal) -> float | None:
    """The float whose shortest digits have this value, if there is one."""
    if value.is_nan():
        return float("nan")
    number = float(value)
    return number if Decimal(repr(number)) == value else None
