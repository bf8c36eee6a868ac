"""YAML, by way of PyYAML's safe loader and dumper."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any, Literal, TypeVar, overload

from ._core import convert, to_builtins
from ._io.wrapped import Buffer, depth_limited, parsing, require, text_or_bytes, writing

__all__ = ["decode", "encode"]

_T = TypeVar("_T")
_NATIVE = (datetime, date)


def __dir__() -> list[str]:
    return __all__


def encode(
    obj: Any,
    *,
    enc_hook: Callable[[Any], Any] | None = None,
    order: Literal["deterministic", "sorted"] | None = None,
) -> bytes:
    """`obj` as one YAML document. The options are those of `to_builtins`."""
    yaml = require("yaml", "PyYAML", "yaml.encode", "yaml")
    plain = to_builtins(obj, builtin_types=_NATIVE, enc_hook=enc_hook, order=order)
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    with writing():
        text: bytes = yaml.dump(
            plain, Dumper=dumper, encoding="utf-8", allow_unicode=True, sort_keys=False
        )
    return text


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
    """The one YAML document in `buf`. The options are those of `convert`."""
    yaml = require("yaml", "PyYAML", "yaml.decode", "yaml")
    text = text_or_bytes(buf)
    loader = depth_limited(getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    # Its constructors let these through for the likes of `2020-13-01` and `!!bool x`.
    with parsing(yaml.YAMLError, ValueError, LookupError, AttributeError, OverflowError):
        plain = yaml.load(text, loader)
    if type is Any:
        return plain
    return convert(plain, type, builtin_types=_NATIVE, strict=strict, dec_hook=dec_hook)
