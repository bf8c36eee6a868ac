import builtins
import sys
from collections.abc import Callable, Collection
from typing import Any, Self, TypedDict, Unpack

from _typeshed import SupportsRead
from typing_extensions import Buffer, disjoint_base

class _PackOptions(TypedDict, total=False):
    default: Callable[[Any], Any] | None
    use_single_float: bool
    autoreset: bool
    use_bin_type: bool
    strict_types: bool
    datetime: bool
    unicode_errors: str | None
    buf_size: int

class _UnpackOptions(TypedDict, total=False):
    object_hook: Callable[[dict[Any, Any]], Any] | None
    list_hook: Callable[[Any], Any] | None
    use_list: bool
    raw: bool
    timestamp: int
    strict_map_key: bool
    unicode_errors: str | None
    object_pairs_hook: Callable[[list[tuple[Any, Any]]], Any] | None
    ext_hook: Callable[[int, bytes], Any] | None
    max_str_len: int
    max_bin_len: int
    max_array_len: int
    max_map_len: int
    max_ext_len: int

def packb(o: Any, **kwargs: Unpack[_PackOptions]) -> bytes:
    r"""Encode an object, with the bytes and the errors of `msgpack.packb`.

    Args:
        o: The object to encode.
        **kwargs: The options of `Packer`, such as `default`.

    Returns:
        The message.

    Raises:
        TypeError: An object is of an unsupported class.
        OverflowError: An integer needs more than 64 bits.
        ValueError: The object is nested too deeply.

    Examples:
        >>> from tercel.compat import msgpack
        >>> msgpack.packb([1, "a"])
        b'\x92\x01\xa1a'
    """

def unpackb(
    packed: Buffer,
    *,
    object_hook: Callable[[dict[Any, Any]], Any] | None = None,
    list_hook: Callable[[Any], Any] | None = None,
    use_list: bool = True,
    raw: bool = False,
    timestamp: int = 0,
    strict_map_key: bool = True,
    unicode_errors: str | None = None,
    object_pairs_hook: Callable[[list[tuple[Any, Any]]], Any] | None = None,
    ext_hook: Callable[[int, bytes], Any] | None = None,
    max_str_len: int = -1,
    max_bin_len: int = -1,
    max_array_len: int = -1,
    max_map_len: int = -1,
    max_ext_len: int = -1,
) -> Any:
    r"""Decode one message, with the values and the errors of `msgpack.unpackb`.

    Args:
        packed: The message, as `bytes` or any other buffer.
        use_list: Decode arrays as lists. With `False` they are tuples.
        raw: Decode strings as `bytes`.
        timestamp: What a timestamp becomes: 0 for a `Timestamp`, 1 for seconds as a float, 2 for
            nanoseconds as an int, and 3 for a `datetime` in UTC.
        strict_map_key: Accept only `str` and `bytes` as keys.
        object_hook: A function that is given each decoded dict, and returns what takes its place.
        object_pairs_hook: The same for each map as a list of pairs. It cannot go with
            `object_hook`.
        list_hook: The same for each array.
        unicode_errors: The error handler for text that is not valid, such as `"replace"`. `None`
            raises.
        ext_hook: A function `ext_hook(code, data)` that decodes each extension other than a
            timestamp. Without it, the value is an `ExtType`.
        max_str_len: The most bytes in a string. -1 stands for the size of the message, or for an
            `Unpacker`'s `max_buffer_size`.
        max_bin_len: The most bytes of binary data, with the same default.
        max_array_len: The most items in an array, with the same default.
        max_map_len: The most entries in a map, by default half of that.
        max_ext_len: The most bytes in an extension, with the default of `max_str_len`.

    Returns:
        The value.

    Raises:
        ExtraData: Bytes follow the message.
        FormatError: The input is not MessagePack.
        StackError: The input is nested too deeply.
        ValueError: The input is incomplete, or passes a limit.

    Examples:
        >>> from tercel.compat import msgpack
        >>> msgpack.unpackb(b"\x92\x01\xa1a", use_list=False)
        (1, 'a')
    """

@disjoint_base
class Packer:
    r"""Encodes objects and parts of them, as `msgpack.Packer` does.

    Args:
        default: A function that is given each unsupported object, and returns something to encode
            in its place.
        use_single_float: Write floats in 32 bits.
        autoreset: Return the bytes from each call. With `False` they gather for `bytes` and
            `getbuffer`.
        use_bin_type: Write `bytes` as binary data. With `False` they are strings, as in the old
            specification.
        strict_types: Treat tuples, and subclasses of the built-in classes, as unsupported.
        datetime: Write a `datetime` that has a time zone as a timestamp.
        unicode_errors: The error handler for text that is not valid, such as `"replace"`. `None`
            raises.
        buf_size: Checked, and otherwise ignored.

    Examples:
        >>> from tercel.compat import msgpack
        >>> packer = msgpack.Packer()
        >>> packer.pack_array_header(2) + packer.pack(1) + packer.pack("a")
        b'\x92\x01\xa1a'
    """

    def __init__(
        self,
        default: Callable[[Any], Any] | None = None,
        *,
        use_single_float: bool = False,
        autoreset: bool = True,
        use_bin_type: bool = True,
        strict_types: bool = False,
        datetime: bool = False,
        unicode_errors: str | None = None,
        buf_size: int = 262144,
    ) -> None: ...
    def pack(self, obj: Any) -> builtins.bytes | Any:
        """Encode an object.

        Args:
            obj: The object to encode.

        Returns:
            The bytes, or `None` without `autoreset`.

        Raises:
            TypeError: An object is of an unsupported class.
            OverflowError: An integer needs more than 64 bits.
            ValueError: The object is nested too deeply.
        """
    def pack_array_header(self, size: int) -> builtins.bytes | Any:
        """Start an array, whose items you pack next.

        Args:
            size: The number of items.

        Returns:
            The bytes, or `None` without `autoreset`.
        """
    def pack_map_header(self, size: int) -> builtins.bytes | Any:
        """Start a map, whose keys and values you pack next, in turn.

        Args:
            size: The number of entries.

        Returns:
            The bytes, or `None` without `autoreset`.
        """
    def pack_map_pairs(self, pairs: Collection[Any]) -> builtins.bytes | Any:
        """Encode pairs as a map.

        Args:
            pairs: A collection of `(key, value)` that has a length.

        Returns:
            The bytes, or `None` without `autoreset`.
        """
    def pack_ext_type(
        self, typecode: int, data: builtins.bytes | bytearray
    ) -> builtins.bytes | Any:
        """Encode bytes as an extension type.

        Args:
            typecode: The number of the type.
            data: The content.

        Returns:
            The bytes, or `None` without `autoreset`.
        """
    def reset(self) -> None:
        """Discard the bytes that have gathered without `autoreset`."""
    def bytes(self) -> builtins.bytes:
        """Return a copy of the bytes that have gathered without `autoreset`."""
    def getbuffer(self) -> memoryview:
        """Return a view of the bytes that have gathered. None can be added while it exists."""
    if sys.version_info >= (3, 12):
        def __buffer__(self, flags: int, /) -> memoryview: ...
        def __release_buffer__(self, buffer: memoryview, /) -> None: ...

@disjoint_base
class Unpacker:
    r"""Decodes a stream of messages, as `msgpack.Unpacker` does.

    Iterating over it gives the values. That stops where the input does, and can go on once there is
    more.

    Args:
        file_like: A file to read from. Without one, give the input to `feed`.
        read_size: How many bytes to read from the file at a time. 0 chooses a size.
        max_buffer_size: The most bytes that may wait to be decoded, by default 100 MiB.
        use_list: Decode arrays as lists. With `False` they are tuples.
        raw: Decode strings as `bytes`.
        timestamp: What a timestamp becomes: 0 for a `Timestamp`, 1 for seconds as a float, 2 for
            nanoseconds as an int, and 3 for a `datetime` in UTC.
        strict_map_key: Accept only `str` and `bytes` as keys.
        object_hook: A function that is given each decoded dict, and returns what takes its place.
        object_pairs_hook: The same for each map as a list of pairs. It cannot go with
            `object_hook`.
        list_hook: The same for each array.
        unicode_errors: The error handler for text that is not valid, such as `"replace"`. `None`
            raises.
        ext_hook: A function `ext_hook(code, data)` that decodes each extension other than a
            timestamp. Without it, the value is an `ExtType`.
        max_str_len: The most bytes in a string. -1 stands for the size of the message, or for an
            `Unpacker`'s `max_buffer_size`.
        max_bin_len: The most bytes of binary data, with the same default.
        max_array_len: The most items in an array, with the same default.
        max_map_len: The most entries in a map, by default half of that.
        max_ext_len: The most bytes in an extension, with the default of `max_str_len`.

    Examples:
        >>> from tercel.compat import msgpack
        >>> unpacker = msgpack.Unpacker()
        >>> unpacker.feed(b"\x01\x92\x02")
        >>> list(unpacker)
        [1]
        >>> unpacker.feed(b"\x03")
        >>> list(unpacker)
        [[2, 3]]
    """

    def __init__(
        self,
        file_like: SupportsRead[bytes] | None = None,
        read_size: int = 0,
        *,
        use_list: bool = True,
        raw: bool = False,
        timestamp: int = 0,
        strict_map_key: bool = True,
        object_hook: Callable[[dict[Any, Any]], Any] | None = None,
        object_pairs_hook: Callable[[list[tuple[Any, Any]]], Any] | None = None,
        list_hook: Callable[[Any], Any] | None = None,
        unicode_errors: str | None = None,
        max_buffer_size: int = 104857600,
        ext_hook: Callable[[int, bytes], Any] | None = None,
        max_str_len: int = -1,
        max_bin_len: int = -1,
        max_array_len: int = -1,
        max_map_len: int = -1,
        max_ext_len: int = -1,
    ) -> None: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Any: ...
    def feed(self, next_bytes: Buffer) -> None:
        """Add input, if there is no file to read it from.

        Args:
            next_bytes: The next bytes of the stream.

        Raises:
            BufferFull: More than `max_buffer_size` bytes would be waiting.
        """
    def unpack(self) -> Any:
        """Decode the next object.

        Returns:
            Its value.

        Raises:
            OutOfData: The object is not complete yet.
        """
    def skip(self) -> None:
        """Pass over the next object.

        Raises:
            OutOfData: The object is not complete yet.
        """
    def read_array_header(self) -> int:
        """Enter an array, so that its items are the next objects.

        Returns:
            The number of items.

        Raises:
            OutOfData: The header is not complete yet.
            ValueError: The next object is not an array.
        """
    def read_map_header(self) -> int:
        """Enter a map, so that its keys and values are the next objects.

        Returns:
            The number of entries.

        Raises:
            OutOfData: The header is not complete yet.
            ValueError: The next object is not a map.
        """
    def read_bytes(self, nbytes: int) -> bytes:
        """Take bytes from the input without decoding them.

        Args:
            nbytes: The most bytes to take.

        Returns:
            The bytes, which are fewer if the input has no more.
        """
    def tell(self) -> int:
        """Return how many bytes of the input have been used."""
