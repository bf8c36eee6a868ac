"""msgpack's interface, with its bytes, values and errors: `from tercel.compat import msgpack`."""

from ..._public import publish as _publish
from . import exceptions, ext
from ._cmsgpack import Packer, Unpacker, packb, unpackb
from ._cmsgpack import packb as dumps
from ._cmsgpack import unpackb as loads
from ._files import pack, unpack
from ._files import pack as dump
from ._files import unpack as load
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
_publish(__name__, {"pack": pack, "unpack": unpack})
