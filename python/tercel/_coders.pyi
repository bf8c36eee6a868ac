"""The options and methods that the formats share. This exists only for type checkers."""

from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
)
from decimal import Decimal
from os import PathLike
from types import GenericAlias
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypedDict, TypeVar, overload

from typing_extensions import Buffer

from . import _core
from ._errors import DecodeError

_T = TypeVar("_T")
_Decimals = TypeVar("_Decimals")
_Uuids = TypeVar("_Uuids")

EncHook: TypeAlias = Callable[[Any], Any]
DecHook: TypeAlias = Callable[[Any, Any], Any]
TypeHooks: TypeAlias = Mapping[Any, Callable[[Any], Any]]
Order: TypeAlias = Literal["deterministic", "sorted"] | None
Errors: TypeAlias = Literal["strict", "replace", "ignore"]
DuplicateKeys: TypeAlias = Literal["last", "error"]
DecimalFormat: TypeAlias = Literal["string", "number"] | Callable[[Decimal], Any]
NativeDecimalFormat: TypeAlias = DecimalFormat | Literal["native"]
TextUuidFormat: TypeAlias = Literal["canonical", "hex"]
BinaryUuidFormat: TypeAlias = TextUuidFormat | Literal["bytes"]
NativeUuidFormat: TypeAlias = BinaryUuidFormat | Literal["native"]

class _Readable(Protocol):
    def read(self, size: int, /) -> Buffer | str | None: ...

class _AsyncReadable(Protocol):
    def read(self, size: int, /) -> Awaitable[Buffer | str]: ...

class _Writable(Protocol):
    def write(self, data: Any, /) -> object: ...

class _Socket(Protocol):
    def recv(self, size: int, /) -> bytes: ...
    def sendall(self, data: Any, /) -> object: ...

class _Unopened(Protocol):
    """What `fsspec.open` returns."""

    fs: Any
    def __enter__(self) -> Any: ...

_Compression: TypeAlias = Literal["infer", "gzip", "bz2", "xz", "zstd"] | None
_Path: TypeAlias = str | PathLike[str] | PathLike[bytes]
_Source: TypeAlias = _Path | _Readable | _Socket | _Unopened | Iterable[Buffer]
_AsyncSource: TypeAlias = _AsyncReadable | AsyncIterable[Buffer]
_Target: TypeAlias = _Path | _Writable | _Socket | _Unopened
_OnError: TypeAlias = Callable[[DecodeError], object] | None

class Feeder(Protocol[_T]):
    def feed(self, chunk: Buffer, /) -> list[_T]: ...
    def close(self) -> list[_T]: ...

class EncodeOptions(TypedDict, Generic[_Decimals, _Uuids], total=False):
    enc_hook: EncHook | None
    type_hooks: TypeHooks | None
    order: Order
    errors: Errors
    decimal_format: _Decimals
    uuid_format: _Uuids
    type: Any

class DecodeOptions(TypedDict, total=False):
    strict: bool
    dec_hook: DecHook | None
    type_hooks: TypeHooks | None
    all_errors: bool
    errors: Errors
    duplicate_keys: DuplicateKeys
    max_depth: int
    at: str | None

class BaseEncoder(Generic[_Decimals, _Uuids]):
    @property
    def enc_hook(self) -> EncHook | None: ...
    @property
    def type_hooks(self) -> TypeHooks | None: ...
    @property
    def order(self) -> Order: ...
    @property
    def errors(self) -> Errors: ...
    @property
    def decimal_format(self) -> _Decimals: ...
    @property
    def uuid_format(self) -> _Uuids: ...
    @property
    def type(self) -> Any:
        """The annotation that objects are written as."""
    def encode(self, obj: Any, /) -> bytes: ...
    def encode_into(
        self, obj: Any, buffer: bytearray | _core.Buffer, /, offset: int = 0
    ) -> None: ...
    def encode_into_view(self, obj: Any, view: Buffer, /) -> int: ...

class BaseDecoder(Generic[_T]):
    def __class_getitem__(cls, item: Any, /) -> GenericAlias: ...
    @property
    def type(self) -> Any: ...
    @property
    def strict(self) -> bool: ...
    @property
    def dec_hook(self) -> DecHook | None: ...
    @property
    def type_hooks(self) -> TypeHooks | None: ...
    @property
    def all_errors(self) -> bool: ...
    @property
    def errors(self) -> Errors: ...
    @property
    def duplicate_keys(self) -> DuplicateKeys: ...
    @property
    def max_depth(self) -> int: ...
    @property
    def at(self) -> str | None:
        """The path to the one value that is decoded, such as `$.items[0]` or `/items/0`."""
    def decode(self, buf: Buffer, /) -> _T: ...
    @overload
    def feeder(
        self,
        at: str | None = None,
        *,
        max_size: int | None = ...,
        on_error: _OnError = None,
        keys: Literal[False] = False,
        lines: bool = False,
        compression: _Compression = "infer",
    ) -> Feeder[_T]: ...
    @overload
    def feeder(
        self,
        at: str | None = None,
        *,
        max_size: int | None = ...,
        on_error: _OnError = None,
        keys: Literal[True],
        lines: bool = False,
        compression: _Compression = "infer",
    ) -> Feeder[tuple[Any, _T]]: ...
    @overload
    def feeder(
        self,
        at: str | None = None,
        *,
        max_size: int | None = ...,
        on_error: _OnError = None,
        keys: bool,
        lines: bool = False,
        compression: _Compression = "infer",
    ) -> Feeder[Any]: ...

# `options` are those of the format's Encoder or Decoder.
@overload
def load(
    source: _Source,
    type: type[_T],
    *,
    at: str | None = None,
    max_size: int | None = None,
    compression: _Compression = "infer",
    **options: Any,
) -> _T: ...
@overload
def load(
    source: _Source,
    type: Any = ...,
    *,
    at: str | None = None,
    max_size: int | None = None,
    compression: _Compression = "infer",
    **options: Any,
) -> Any: ...
@overload
def load_iter(
    source: _Source,
    type: type[_T],
    at: str | None = None,
    *,
    max_size: int | None = ...,
    on_error: _OnError = None,
    keys: Literal[True],
    lines: bool = False,
    compression: _Compression = "infer",
    **options: Any,
) -> Iterator[tuple[Any, _T]]: ...
@overload
def load_iter(
    source: _Source,
    type: Any = ...,
    at: str | None = None,
    *,
    max_size: int | None = ...,
    on_error: _OnError = None,
    keys: Literal[True],
    lines: bool = False,
    compression: _Compression = "infer",
    **options: Any,
) -> Iterator[tuple[Any, Any]]: ...
@overload
def load_iter(
    source: _Source,
    type: type[_T],
    at: str | None = None,
    *,
    max_size: int | None = ...,
    on_error: _OnError = None,
    keys: Literal[False] = False,
    lines: bool = False,
    compression: _Compression = "infer",
    **options: Any,
) -> Iterator[_T]: ...
@overload
def load_iter(
    source: _Source,
    type: Any = ...,
    at: str | None = None,
    *,
    max_size: int | None = ...,
    on_error: _OnError = None,
    keys: bool = False,
    lines: bool = False,
    compression: _Compression = "infer",
    **options: Any,
) -> Iterator[Any]: ...
@overload
def aload_iter(
    source: _AsyncSource,
    type: type[_T],
    at: str | None = None,
    *,
    max_size: int | None = ...,
    on_error: _OnError = None,
    keys: Literal[True],
    lines: bool = False,
    compression: _Compression = "infer",
    **options: Any,
) -> AsyncIterator[tuple[Any, _T]]: ...
@overload
def aload_iter(
    source: _AsyncSource,
    type: Any = ...,
    at: str | None = None,
    *,
    max_size: int | None = ...,
    on_error: _OnError = None,
    keys: Literal[True],
    lines: bool = False,
    compression: _Compression = "infer",
    **options: Any,
) -> AsyncIterator[tuple[Any, Any]]: ...
@overload
def aload_iter(
    source: _AsyncSource,
    type: type[_T],
    at: str | None = None,
    *,
    max_size: int | None = ...,
    on_error: _OnError = None,
    keys: Literal[False] = False,
    lines: bool = False,
    compression: _Compression = "infer",
    **options: Any,
) -> AsyncIterator[_T]: ...
@overload
def aload_iter(
    source: _AsyncSource,
    type: Any = ...,
    at: str | None = None,
    *,
    max_size: int | None = ...,
    on_error: _OnError = None,
    keys: bool = False,
    lines: bool = False,
    compression: _Compression = "infer",
    **options: Any,
) -> AsyncIterator[Any]: ...
def load_batches(
    source: _Source,
    type: Any,
    at: str | None = None,
    *,
    rows: int = 65536,
    threads: int | None = None,
    max_size: int | None = ...,
    on_error: _OnError = None,
    lines: bool = False,
    compression: str | None = "infer",
    **options: Any,
) -> Any:
    """Read the records that `load_iter` would yield, as a `pyarrow.RecordBatchReader`."""

def dump(
    obj: Any, target: _Target, *, compression: _Compression = "infer", **options: Any
) -> None: ...
def dump_iter(
    items: Iterable[Any],
    target: _Target,
    array: bool = False,
    append: bool = False,
    *,
    compression: _Compression = "infer",
    **options: Any,
) -> None: ...
