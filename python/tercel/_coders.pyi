"""The types and methods that the formats share. This exists only for type checkers."""

from collections.abc import (
    AsyncIterable,
    Awaitable,
    Callable,
    Iterable,
    Mapping,
)
from decimal import Decimal
from os import PathLike
from types import GenericAlias
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar, overload

from typing_extensions import Buffer

from . import _core
from ._errors import DecodeError
from ._io.reading import Feeder

_T = TypeVar("_T")
_Input = TypeVar("_Input")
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

Compression: TypeAlias = Literal["infer", "gzip", "bz2", "xz", "zstd"] | None
_Path: TypeAlias = str | PathLike[str] | PathLike[bytes]
Source: TypeAlias = _Path | _Readable | _Socket | _Unopened | Iterable[Buffer]
AsyncSource: TypeAlias = _AsyncReadable | AsyncIterable[Buffer]
Target: TypeAlias = _Path | _Writable | _Socket | _Unopened
OnError: TypeAlias = Callable[[DecodeError], object] | None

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
    def type(self) -> Any: ...
    def encode(self, obj: Any, /) -> bytes:
        """Encode an object.

        Args:
            obj: The object to encode.

        Returns:
            The message.

        Raises:
            TypeError: An object is of a class that neither tercel nor a hook supports.
            EncodeError: The format cannot hold a value, or the object holds itself.
        """
    def encode_into(self, obj: Any, buffer: bytearray | _core.Buffer, /, offset: int = 0) -> None:
        """Encode an object into a buffer of yours, which grows as needed.

        The buffer then ends where the message ends. It keeps its capacity, so a loop that reuses it
        stops allocating. After an error, what precedes `offset` is intact.

        Args:
            obj: The object to encode.
            buffer: A `bytearray` or a `tercel.Buffer`.
            offset: Where the message starts. -1 appends it, and a gap before it is filled with
                zeros.

        Raises:
            TypeError: An object is of a class that neither tercel nor a hook supports.
            EncodeError: The format cannot hold a value, or the object holds itself.
            BufferError: The buffer would change size while a view of it exists.

        Examples:
            >>> buffer = bytearray(b"data: ")
            >>> tercel.json.Encoder().encode_into([1, 2], buffer, -1)
            >>> buffer
            bytearray(b'data: [1,2]')
        """
    def encode_into_view(self, obj: Any, view: Buffer, /) -> int:
        """Encode an object into memory of a fixed size, such as an `mmap`.

        Args:
            obj: The object to encode.
            view: Writable, contiguous memory. The bytes past the message are not touched.

        Returns:
            The length of the message.

        Raises:
            TypeError: An object is of a class that neither tercel nor a hook supports.
            EncodeError: The object cannot be encoded, or the message does not fit. `view` may then
                hold a part of it.

        Examples:
            >>> memory = bytearray(64)
            >>> tercel.json.Encoder().encode_into_view([1, 2], memory)
            5
        """

class BaseDecoder(Generic[_T, _Input]):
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
    def at(self) -> str | None: ...
    def decode(self, buf: _Input, /) -> _T:
        """Decode one message.

        Args:
            buf: The message, as `bytes` or any other buffer. JSON may also be a `str`.

        Returns:
            The value, as an instance of the decoder's `type`.

        Raises:
            DecodeError: The message is malformed. It is a `TruncatedError` if it ends too soon.
            ValidationError: A value does not fit its type.
        """
    @overload
    def feeder(
        self,
        /,
        at: str | None = None,
        *,
        max_size: int | None = 268435456,
        on_error: OnError = None,
        keys: Literal[False] = False,
        lines: bool = False,
        compression: Compression = "infer",
    ) -> Feeder[_T]: ...
    @overload
    def feeder(
        self,
        /,
        at: str | None = None,
        *,
        max_size: int | None = 268435456,
        on_error: OnError = None,
        keys: Literal[True],
        lines: bool = False,
        compression: Compression = "infer",
    ) -> Feeder[tuple[Any, _T]]: ...
    @overload
    def feeder(
        self,
        /,
        at: str | None = None,
        *,
        max_size: int | None = 268435456,
        on_error: OnError = None,
        keys: bool = False,
        lines: bool = False,
        compression: Compression = "infer",
    ) -> Feeder[Any]:
        """Make an object that is fed bytes as they come, and returns the records in them.

        Each message is a record, unless `at`, or else the decoder's own `at`, says where the
        records are.

        Args:
            at: A path to the records inside each message. With a wildcard, as in `"$.rows[*].id"`,
                each match is a record. Without one, as in `"$.rows"` or `"$"`, it names an array of
                records.
            max_size: The most bytes that one record may take, after decompression. The default is
                256 MiB, and `None` means no limit.
            on_error: A function that is given the `DecodeError` of each bad record, after which
                reading goes on. The error is still raised if the next record cannot be found.
            keys: Give each record as `(key, record)`. The key is the name or index that the last
                wildcard of `at` matched, or else the index in the array.
            lines: Take each line of JSON that is not blank as exactly one record, and accept or
                refuse it whole.
            compression: `"gzip"`, `"bz2"`, `"xz"`, `"zstd"` or `None`. There is no path to go by,
                so `"infer"` expects plain bytes, and names the compression in an error if it meets
                one.

        Returns:
            A feeder. Its `feed(chunk)` returns a list of the records that are now complete. Its
            `close()` returns the rest, or raises `TruncatedError`.

        Examples:
            >>> feeder = tercel.json.Decoder(list[int]).feeder()
            >>> feeder.feed(b"[1] [2, ")
            [[1]]
            >>> feeder.feed(b"3]")
            [[2, 3]]
            >>> feeder.close()
            []
        """
