"""msgpack's interface, with its bytes, values and errors: `from tercel.compat import msgpack`."""

from __future__ import annotations

from . import exceptions, ext
from ._cmsgpack import Packer, Unpacker, packb, unpackb
from .exceptions import (
    BufferFull,
    ExtraData,
    FormatError,
    OutOfData,
    PackException,
    PackOverflowError,
    PackValueError,
    StackError,
    UnpackException,
    UnpackValueError,
)
from .ext import ExtType, Timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _typeshed import SupportsRead, SupportsWrite

__all__ = [
    "BufferFull",
    "ExtType",
    "ExtraData",
    "FormatError",
    "OutOfData",
    "PackException",
    "PackOverflowError",
    "PackValueError",
    "Packer",
    "StackError",
    "Timestamp",
    "UnpackException",
    "UnpackValueError",
    "Unpacker",
    "dump",
    "dumps",
    "exceptions",
    "ext",
    "load",
    "loads",
    "pack",
    "packb",
    "unpack",
    "unpackb",
    "version",
]

# The release of msgpack whose behaviour this follows.
version = (1, 2, 4)
__version__ = "1.2.4"


def pack(o: Any, stream: SupportsWrite[bytes], **kwargs: Any) -> None:
    """Encode an object, and write it to a file. The options are those of Packer."""
    stream.write(packb(o, **kwargs))


def unpack(stream: SupportsRead[bytes], **kwargs: Any) -> Any:
    """Decode the rest of a file as one message. The options are those of unpackb."""
    return unpackb(stream.read(), **kwargs)


dump, dumps, load, loads = pack, packb, unpack, unpackb
