"""TOML, by way of the standard library's `tomllib` and of tomli-w."""

from datetime import datetime
from typing import Any, TypedDict, TypeVar, Unpack, overload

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


class _EncodeOptions(TypedDict, total=False):
    enc_hook: EncHook
    order: Order
    type: Any


class _DecodeOptions(TypedDict, total=False):
    strict: bool
    dec_hook: DecHook
    at: str | None


def __dir__() -> list[str]:
    return __all__


def _writable(plain: Any) -> Any:
    if isinstance(plain, dict):
        return dict(zip(plain, map(_writable, plain.values()), strict=True))
    if isinstance(plain, list | tuple):
        return type(plain)(map(_writable, plain))
    return with_whole_minutes(plain) if isinstance(plain, datetime) else plain


def encode(obj: Any, *, enc_hook: EncHook = None, order: Order = None, type: Any = Any) -> bytes:
    r"""Encode an object as one TOML document. It needs the `toml` extra.

    Args:
        obj: A mapping, or a model such as a Struct.
        enc_hook: A function that is given each object of an unsupported class, and returns
            something to encode in its place. It raises `NotImplementedError` for a class that it
            does not know.
        order: `None` keeps the order that things have. `"deterministic"` sorts dicts and sets, and
            `"sorted"` also sorts the fields of Structs, dataclasses and attrs classes.
        type: An annotation to write the object as. Its codecs apply, and an instance of a subclass
            gets only the fields that the annotation declares. Constraints are not checked.

    Returns:
        The document, in UTF-8.

    Raises:
        TypeError: An object is of a class that neither tercel nor a hook supports, or is `None`, or
            the top level is not a table.
        EncodeError: The object holds itself, or does not fit `type`.

    Examples:
        >>> tercel.toml.encode({"id": 7})
        b'id = 7\n'
    """
    with needing("toml", "writing TOML"):
        import tomli_w
    plain = to_builtins(
        obj, builtin_types=_NATIVE, str_keys=True, enc_hook=enc_hook, order=order, type=type
    )
    if not hasattr(plain, "items"):
        raise TypeError(f"A TOML document is a table, not `{obj.__class__.__name__}`")
    with writing():
        return tomli_w.dumps(_writable(plain)).encode()


def dump(
    obj: Any,
    target: Target,
    *,
    compression: Compression = "infer",
    **options: Unpack[_EncodeOptions],
) -> None:
    """Write an object to a file, as one TOML document. It needs the `toml` extra.

    Args:
        obj: A mapping, or a model such as a Struct.
        target: A path, a socket, what `fsspec.open` returns, or an object with `write`. The file at
            a path is replaced atomically, so a failure leaves the old one. A file that you opened
            is neither flushed nor closed.
        compression: `"gzip"`, `"bz2"`, `"xz"`, `"zstd"` or `None`. `"infer"` goes by the ending of
            a path: `.gz`, `.bz2`, `.xz` or `.zst`.
        **options: Those of `encode`.

    Keyword Args:
        enc_hook: A function that is given each object of an unsupported class, and returns
            something to encode in its place. It raises `NotImplementedError` for a class that it
            does not know.
        order: `None` keeps the order that things have. `"deterministic"` sorts dicts and sets, and
            `"sorted"` also sorts the fields of Structs, dataclasses and attrs classes.
        type: An annotation to write the object as. Its codecs apply, and an instance of a subclass
            gets only the fields that the annotation declares. Constraints are not checked.

    Raises:
        TypeError: An object is of a class that neither tercel nor a hook supports, or is `None`, or
            the top level is not a table.
        EncodeError: The object holds itself, or does not fit `type`.
        OSError: The target cannot be written.
    """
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
    """Decode one TOML document, and check it against a type if one is given.

    Args:
        buf: The document, as a `str`, `bytes` or any other buffer.
        type: The type that the value is checked against and built as, such as a Struct or
            `list[int]`. By default any value is accepted, and comes as dicts, lists and scalars.
        strict: With `False`, a value of another type is converted where the meaning is clear, such
            as `"1"` or `1.0` for an `int`.
        dec_hook: A function `dec_hook(cls, value)` that builds an instance of an unsupported class
            in `type` from the plain value. It raises `NotImplementedError` for a class that it does
            not know.
        at: A path to the one value to return, such as `"$.items[0]"` or the JSON Pointer
            `"/items/0"`. `type` then describes that value. The whole document is still parsed.

    Returns:
        The value, as an instance of `type`.

    Raises:
        DecodeError: The document is malformed, or passes a limit.
        ValidationError: A value does not fit its type.

    Examples:
        >>> class User(tercel.Struct):
        ...     id: int
        >>> tercel.toml.decode("id = 7", type=User)
        User(id=7)
    """
    return toml_loader.decode(text_or_bytes(buf), type, strict=strict, dec_hook=dec_hook, at=at)


@overload
def load(
    source: Source,
    type: type[_T],
    *,
    max_size: int | None = None,
    compression: Compression = "infer",
    **options: Unpack[_DecodeOptions],
) -> _T: ...
@overload
def load(
    source: Source,
    type: Any = ...,
    *,
    max_size: int | None = None,
    compression: Compression = "infer",
    **options: Unpack[_DecodeOptions],
) -> Any: ...
def load(
    source: Source,
    type: Any = Any,
    *,
    max_size: int | None = None,
    compression: Compression = "infer",
    **options: Unpack[_DecodeOptions],
) -> Any:
    """Read the one TOML document in a file or a stream.

    Args:
        source: A path, an open file, a socket, what `fsspec.open` returns, or an iterable of bytes.
            Put bytes that are in memory in a list: `[data]`. A file that you opened stays open.
        type: The type that the value is checked against and built as, such as a Struct or
            `list[int]`. By default any value is accepted, and comes as dicts, lists and scalars.
        max_size: The most bytes that the document may take, after decompression. `None` means no
            limit.
        compression: `"gzip"`, `"bz2"`, `"xz"`, `"zstd"` or `None`. `"infer"` goes by the ending of
            a path: `.gz`, `.bz2`, `.xz` or `.zst`.
        **options: Those of `decode`.

    Keyword Args:
        strict: With `False`, a value of another type is converted where the meaning is clear, such
            as `"1"` or `1.0` for an `int`.
        dec_hook: A function `dec_hook(cls, value)` that builds an instance of an unsupported class
            in `type` from the plain value. It raises `NotImplementedError` for a class that it does
            not know.
        at: A path to the one value to return, such as `"$.items[0]"` or the JSON Pointer
            `"/items/0"`. `type` then describes that value. The whole document is still parsed.

    Returns:
        The value, as an instance of `type`.

    Raises:
        DecodeError: The document is malformed or too large.
        ValidationError: A value does not fit its type.
        OSError: The source cannot be read.

    Examples:
        >>> tercel.toml.dump({"id": 7}, "user.toml")
        >>> tercel.toml.load("user.toml")
        {'id': 7}
    """
    return decode(read_whole(source, max_size, compression), type=type, **options)
