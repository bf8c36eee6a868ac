"""TOML, by way of the standard library's `tomllib` and of tomli-w."""

import tomllib
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any, Literal, TypeVar, overload

from ._core import convert, to_builtins
from ._io.wrapped import Buffer, parsing, require, text_or_bytes, writing

__all__ = ["decode", "encode"]

_T = TypeVar("_T")
_NATIVE = (datetime, date, time)


def __dir__() -> list[str]:
    return __all__


def encode(
    obj: Any,
    *,
    enc_hook: Callable[[Any], Any] | None = None,
    order: Literal["deterministic", "sorted"] | None = None,
) -> bytes:
    """`obj`, which must encode as a table, as TOML. The options are those of `to_builtins`."""
    tomli_w = require("tomli_w", "`tomli_w`", "toml.encode", "toml")
    plain = to_builtins(obj, builtin_types=_NATIVE, str_keys=True, enc_hook=enc_hook, order=order)
    if not hasattr(plain, "items"):
        raise TypeError(f"A TOML document is a table, not `{type(obj).__name__}`")
    with writing():
        text: str = tomli_w.dumps(plain)
    return text.encode()


@overload
def decode(
    buf: Buffer | str,
    *,
    type: type[_T],
    strict: bool = True,
    dec_hook: Callable[[Any, Any], Any] | None = None,
) -> _T: ...
@overload
def decode(
    buf: Buffer | str,
    *,
    type: Any = ...,
    strict: bool = True,
    dec_hook: Callable[[Any, Any], Any] | None = None,
) -> Any: ...
def decode(
    buf: Buffer | str,
    *,
    type: Any = Any,
    strict: bool = True,
    dec_hook: Callable[[Any, Any], Any] | None = None,
) -> Any:
    """The TOML document in `buf`. The options are those of `convert`."""

    text = text_or_bytes(buf)
    with parsing(ValueError):
        plain = tomllib.loads(text if isinstance(text, str) else text.decode())
    if type is Any:
        return plain
    return convert(
        plain, type, builtin_types=_NATIVE, str_keys=True, strict=strict, dec_hook=dec_hook
    )
