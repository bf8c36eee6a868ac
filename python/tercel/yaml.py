"""YAML, by way of PyYAML's safe loader and dumper."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from ._core import to_builtins
from ._errors import DecodeError
from ._extras import needing
from ._io.files import open_target
from ._io.streams import MAX_SIZE
from ._io.writing import dump_messages
from ._tables.entry import rows_or_items
from ._wrapped.common import (
    YAML_TYPES,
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
)
from ._wrapped.yaml_stream import load_records

if TYPE_CHECKING:
    from ._wrapped.yaml_loader import Reader

__all__ = ["decode", "dump", "dump_iter", "encode", "load", "load_iter"]

_T = TypeVar("_T")
_Version = Literal["1.1", "1.2"]
_OnError = Callable[[DecodeError], object] | None
_NATIVE = (*YAML_TYPES, Numeral)


def __dir__() -> list[str]:
    return __all__


def _require_pyyaml() -> None:
    with needing("yaml", "tercel.yaml, which uses PyYAML,"):
        import yaml  # noqa: F401


def _reader(type: Any, **options: Any) -> "Reader":
    _require_pyyaml()
    from ._wrapped.yaml_loader import Reader

    return Reader(type, **options)


def _encoder(role: str, enc_hook: EncHook, order: Order, type: Any) -> Callable[[Any], bytes]:
    _require_pyyaml()
    from ._wrapped.yaml_dumper import write

    return lambda obj: write(
        to_builtins(obj, builtin_types=_NATIVE, enc_hook=enc_hook, order=order, type=type), role
    )


def encode(obj: Any, *, enc_hook: EncHook = None, order: Order = None, type: Any = Any) -> bytes:
    """`obj` as one YAML document. The options are those of `to_builtins`."""
    return _encoder("alone", enc_hook, order, type)(obj)


def dump(obj: Any, target: Target, *, compression: Compression = "infer", **options: Any) -> None:
    """Encode to an object with `write`, or replace the file at a path. See `encode`."""
    data = encode(obj, **options)
    with open_target(target, compression=compression) as file:
        file.write(data)


def dump_iter(
    items: Iterable[Any],
    target: Target,
    array: bool = False,
    append: bool = False,
    *,
    compression: Compression = "infer",
    enc_hook: EncHook = None,
    order: Order = None,
    type: Any = Any,
) -> None:
    """Encode each item as a document of its own, or all as one array, in constant memory.

    `append` adds documents to the end of a file, in place.
    """
    if array and append:
        raise ValueError("`append` adds separate documents, so it cannot go with `array`")
    items, type = rows_or_items(items, type, enc_hook is not None)
    encode = _encoder("item" if array else "document", enc_hook, order, type)
    dump_messages(encode, items, target, append, compression, if_empty=b"[]\n" if array else b"")


@overload
def decode(
    buf: Buffer | str,
    *,
    type: type[_T],
    strict: bool = True,
    dec_hook: DecHook = None,
    version: _Version = "1.1",
    at: str | None = None,
) -> _T: ...
@overload
def decode(
    buf: Buffer | str,
    *,
    type: Any = ...,
    strict: bool = True,
    dec_hook: DecHook = None,
    version: _Version = "1.1",
    at: str | None = None,
) -> Any: ...
@hinting_at_type
def decode(
    buf: Buffer | str,
    *,
    type: Any = Any,
    strict: bool = True,
    dec_hook: DecHook = None,
    version: _Version = "1.1",
    at: str | None = None,
) -> Any:
    """The one YAML document in `buf`. `strict` and `dec_hook` are as for `convert`.

    In `version` 1.1, `NO` is False, `0755` is 493 and `22:22` is 1342, unless `type` wants what 1.2
    reads: "NO", 755 and "22:22". With `at`, the result is the value at that path.
    """
    reader = _reader(type, strict=strict, dec_hook=dec_hook, version=version, at=at)
    return reader.decode(text_or_bytes(buf))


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
    """The one document in a path, a file or an iterable of bytes, with the options of `decode`."""
    return decode(read_whole(source, max_size, compression), type=type, **options)


@overload
def load_iter(
    source: Source,
    type: type[_T],
    at: str | None = None,
    *,
    max_size: int | None = MAX_SIZE,
    on_error: _OnError = None,
    keys: Literal[False] = False,
    compression: Compression = "infer",
    strict: bool = True,
    dec_hook: DecHook = None,
    version: _Version = "1.1",
) -> Iterator[_T]: ...
@overload
def load_iter(
    source: Source,
    type: Any = ...,
    at: str | None = None,
    *,
    max_size: int | None = MAX_SIZE,
    on_error: _OnError = None,
    keys: bool = False,
    compression: Compression = "infer",
    strict: bool = True,
    dec_hook: DecHook = None,
    version: _Version = "1.1",
) -> Iterator[Any]: ...
def load_iter(
    source: Source,
    type: Any = Any,
    at: str | None = None,
    *,
    max_size: int | None = MAX_SIZE,
    on_error: _OnError = None,
    keys: bool = False,
    compression: Compression = "infer",
    strict: bool = True,
    dec_hook: DecHook = None,
    version: _Version = "1.1",
) -> Iterator[Any]:
    """Decode each document of a stream, in constant memory.

    `type` describes one document, and `max_size` bounds it. `on_error` is given the DecodeError of
    each bad document, after which reading goes on. With `at`, the records are the matches of that
    path in each document, and with `keys` each comes as (key, value).
    """
    reader = _reader(type, strict=strict, dec_hook=dec_hook, version=version, at=at)
    return load_records(reader, source, max_size, on_error, compression, keys)
