"""YAML, by way of PyYAML's safe loader and dumper."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar, Unpack, overload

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


class _EncodeOptions(TypedDict, total=False):
    enc_hook: EncHook
    order: Order
    type: Any


class _DecodeOptions(TypedDict, total=False):
    strict: bool
    dec_hook: DecHook
    at: str | None
    version: _Version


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
    r"""Encode an object as one YAML document.

    Args:
        obj: The object to encode.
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
        TypeError: An object is of a class that neither tercel nor a hook supports.
        EncodeError: The object holds itself, or does not fit `type`.

    Examples:
        >>> tercel.yaml.encode({"id": 7})
        b'id: 7\n'
    """
    return _encoder("alone", enc_hook, order, type)(obj)


def dump(
    obj: Any,
    target: Target,
    *,
    compression: Compression = "infer",
    **options: Unpack[_EncodeOptions],
) -> None:
    """Write an object to a file, as one YAML document.

    Args:
        obj: The object to encode.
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
        TypeError: An object is of a class that neither tercel nor a hook supports.
        EncodeError: The object holds itself, or does not fit `type`.
        OSError: The target cannot be written.
    """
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
    """Write each item as a YAML document of its own, in constant memory.

    Args:
        items: The values to write, from any iterable. For a table of pyarrow, polars, pandas or
            DuckDB, each row is an item.
        target: A path, a socket, what `fsspec.open` returns, or an object with `write`. The file at
            a path is replaced atomically, so a failure leaves the old one. A file that you opened
            is neither flushed nor closed.
        array: Write all the items as one array.
        append: Add to the end of the file at a path, and do not replace it. It cannot go with
            `array`.
        compression: `"gzip"`, `"bz2"`, `"xz"`, `"zstd"` or `None`. `"infer"` goes by the ending of
            a path: `.gz`, `.bz2`, `.xz` or `.zst`.
        enc_hook: A function that is given each object of an unsupported class, and returns
            something to encode in its place. It raises `NotImplementedError` for a class that it
            does not know.
        order: `None` keeps the order that things have. `"deterministic"` sorts dicts and sets, and
            `"sorted"` also sorts the fields of Structs, dataclasses and attrs classes.
        type: An annotation to write each item as. Its codecs apply, and a model gets only the
            fields that the annotation declares. Of a table, the columns are written as this type's
            fields.

    Raises:
        TypeError: An object is of a class that neither tercel nor a hook supports.
        EncodeError: An item holds itself, or does not fit `type`.
        OSError: The target cannot be written.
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
    """Decode one YAML document, and check it against a type if one is given.

    Args:
        buf: The document, as a `str`, `bytes` or any other buffer.
        type: The type that the value is checked against and built as, such as a Struct or
            `list[int]`. By default any value is accepted, and comes as dicts, lists and scalars.
        strict: With `False`, a value of another type is converted where the meaning is clear, such
            as `"1"` or `1.0` for an `int`.
        dec_hook: A function `dec_hook(cls, value)` that builds an instance of an unsupported class
            in `type` from the plain value. It raises `NotImplementedError` for a class that it does
            not know.
        version: The rules for unquoted values. `"1.1"` reads `NO` as `False`, `0755` as 493 and
            `22:22` as 1342, unless `type` does not allow that. `"1.2"` reads them as `"NO"`, 755
            and `"22:22"`.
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
        >>> tercel.yaml.decode("id: 7", type=User)
        User(id=7)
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
    """Read the one YAML document in a file or a stream.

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
        version: The rules for unquoted values. `"1.1"` reads `NO` as `False`, `0755` as 493 and
            `22:22` as 1342, unless `type` does not allow that. `"1.2"` reads them as `"NO"`, 755
            and `"22:22"`.
        at: A path to the one value to return, such as `"$.items[0]"` or the JSON Pointer
            `"/items/0"`. `type` then describes that value. The whole document is still parsed.

    Returns:
        The value, as an instance of `type`.

    Raises:
        DecodeError: The document is malformed or too large.
        ValidationError: A value does not fit its type.
        OSError: The source cannot be read.

    Examples:
        >>> tercel.yaml.dump({"id": 7}, "user.yaml")
        >>> tercel.yaml.load("user.yaml")
        {'id': 7}
    """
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
    """Read the documents of a YAML stream one by one, in constant memory.

    Each document is a record, unless `at` says where the records are. A document is held whole, and
    one that is larger than `max_size` ends the stream.

    Args:
        source: A path, an open file, a socket, what `fsspec.open` returns, or an iterable of bytes.
            Put bytes that are in memory in a list: `[data]`. A file that you opened stays open.
        type: The type that each record is checked against and built as. By default any value is
            accepted.
        at: A path to the records inside each message. With a wildcard, as in `"$.rows[*].id"`, each
            match is a record. Without one, as in `"$.rows"` or `"$"`, it names an array of records.
        max_size: The most bytes that one record may take, after decompression. The default is 256
            MiB, and `None` means no limit.
        on_error: A function that is given the `DecodeError` of each bad record, after which reading
            goes on. The error is still raised if the next record cannot be found.
        keys: Give each record as `(key, record)`. The key is the name or index that the last
            wildcard of `at` matched, or else the index in the array.
        compression: `"gzip"`, `"bz2"`, `"xz"`, `"zstd"` or `None`. `"infer"` goes by the ending of
            a path: `.gz`, `.bz2`, `.xz` or `.zst`.
        strict: With `False`, a value of another type is converted where the meaning is clear, such
            as `"1"` or `1.0` for an `int`.
        dec_hook: A function `dec_hook(cls, value)` that builds an instance of an unsupported class
            in `type` from the plain value. It raises `NotImplementedError` for a class that it does
            not know.
        version: The rules for unquoted values. `"1.1"` reads `NO` as `False`, `0755` as 493 and
            `22:22` as 1342, unless `type` does not allow that. `"1.2"` reads them as `"NO"`, 755
            and `"22:22"`.

    Returns:
        An iterator over the values.

    Raises:
        DecodeError: A document is malformed or too large.
        ValidationError: A value does not fit its type.
        OSError: The source cannot be read.

    Examples:
        >>> tercel.yaml.dump_iter([{"id": 7}, {"id": 8}], "users.yaml")
        >>> list(tercel.yaml.load_iter("users.yaml"))
        [{'id': 7}, {'id': 8}]
    """
    reader = _reader(type, strict=strict, dec_hook=dec_hook, version=version, at=at)
    return load_records(reader, source, max_size, on_error, compression, keys)
