"""TOML, by way of the standard library's `tomllib` and of tomli-w."""

from datetime import datetime
from typing import Any, TypeVar, overload

from ._core import to_builtins
from ._extras import needing
from ._io.files import open_target
from ._wrapped import toml_loader
from ._wrapped.common import (
    TOML_TYPES,
    Buffer,
    Compression,
    DecHook,
    EncHook,
    Numeral,
    Order,
    Source,
    Target,
    hinting_at_type,
    read_whole,
    text_or_bytes,
    with_whole_minutes,
    writing,
)

__all__ = ["decode", "dump", "encode", "load"]

_T = TypeVar("_T")
_NATIVE = (*TOML_TYPES, Numeral)


def __dir__() -> list[str]:
    return __all__


def _writable(plain: Any) -> Any:
    if isinstance(plain, dict):
        return dict(zip(plain, map(_writable, plain.values()), strict=True))
    if isinstance(plain, list | tuple):
        return type(plain)(map(_writable, plain))
    return with_whole_minutes(plain) if isinstance(plain, datetime) else plain


def encode(obj: Any, *, enc_hook: EncHook = None, order: Order = None, type: Any = Any) -> bytes:
    """`obj`, which must encode as a table, as TOML. The options are those of `to_builtins`."""
    with needing("toml", "writing TOML"):
        import tomli_w
    plain = to_builtins(
        obj, builtin_types=_NATIVE, str_keys=True, enc_hook=enc_hook, order=order, type=type
    )
    if not hasattr(plain, "items"):
        raise TypeError(f"A TOML document is a table, not `{obj.__class__.__name__}`")
    with writing():
        return tomli_w.dumps(_writable(plain)).encode()


def dump(obj: Any, target: Target, *, compression: Compression = "infer", **options: Any) -> None:
    """Encode to an object with `write`, or replace the file at a path. See `encode`."""
    data = encode(obj, **options)
    with open_target(target, compression=compression) as file:
        file.write(data)


@overload
def decode(
    buf: Buffer | str,
    *,
    type: type[_T],
    strict: bool = True,
    dec_hook: DecHook = None,
    at: str | None = None,
) -> _T: ...
@overload
def decode(
    buf: Buffer | str,
    *,
    type: Any = ...,
    strict: bool = True,
    dec_hook: DecHook = None,
    at: str | None = None,
) -> Any: ...
@hinting_at_type
def decode(
    buf: Buffer | str,
    *,
    type: Any = Any,
    strict: bool = True,
    dec_hook: DecHook = None,
    at: str | None = None,
) -> Any:
    """The TOML document in `buf`, or its value at the path `at`. The rest is as for `convert`."""
    return toml_loader.decode(text_or_bytes(buf), type, strict=strict, dec_hook=dec_hook, at=at)


@overload
def load(
    source: Source,
    type: type[_T],
    *,
    max_size: int | None = None,
    compression: Compression = "infer",
    **options: Any,
) -> _T: ...
@overload
def load(
    source: Source,
    type: Any = ...,
    *,
    max_size: int | None = None,
    compression: Compression = "infer",
    **options: Any,
) -> Any: ...
def load(
    source: Source,
    type: Any = Any,
    *,
    max_size: int | None = None,
    compression: Compression = "infer",
    **options: Any,
) -> Any:
    """The document in a path, a file or an iterable of bytes, with the options of `decode`."""
    return decode(read_whole(source, max_size, compression), type=type, **options)
