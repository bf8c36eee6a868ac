"""How the core schema of YAML 1.2 (section 10.3.2 of its specification) reads a plain scalar."""

import re

from .common import checked_int

TAG_PREFIX = "tag:yaml.org,2002:"

_DECIMAL = r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
_IS_DECIMAL = re.compile(_DECIMAL).fullmatch
_CORE = re.compile(
    r"(?P<null>null|Null|NULL|~|)"
    r"|(?P<bool>true|True|TRUE|false|False|FALSE)"
    r"|(?P<int>[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+)"
    rf"|(?P<float>{_DECIMAL}|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
)


def core_kind(text: str) -> str:
    """The last word of its tag: null, bool, int, float or str."""
    match = _CORE.fullmatch(text)
    return str(match.lastgroup) if match else "str"


def core_int(text: str) -> int:
    return checked_int(int(text, {"0o": 8, "0x": 16}.get(text[:2], 10)))


def digits_of(text: str) -> str | None:
    """A float's text as Python reads it, unless it is in base 60, an infinity or NaN."""
    text = text.replace("_", "")
    return text if _IS_DECIMAL(text) else None
