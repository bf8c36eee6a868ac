"""CBOR (RFC 8949)."""

from .._core import formats as _formats
from .._io.streams import bind as _bind
from .._public import publish as _publish
from ._values import UNDEFINED, FrozenDict, Simple, Tag
from ._values import UndefinedType as UndefinedType

_native = _formats["cbor"]
Decoder = _native.Decoder
Encoder = _native.Encoder
decode = _native.decode
encode = _native.encode
load, dump, load_iter, aload_iter, dump_iter, load_batches = _bind(_native)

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
