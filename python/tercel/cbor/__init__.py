"""CBOR (RFC 8949)."""

from .._io.streams import interface_of as _interface_of
from .._public import publish as _publish
from ._values import UNDEFINED, FrozenDict, Simple, Tag
from ._values import UndefinedType as UndefinedType

globals().update(_interface_of("cbor"))

__all__ = [
    "UNDEFINED",
    "Decoder",
    "Encoder",
    "FrozenDict",
    "Simple",
    "Tag",
    "aload_iter",
    "decode",
    "dump",
    "dump_iter",
    "encode",
    "load",
    "load_batches",
    "load_iter",
]
_publish(__name__, globals())
