"""BON8: JSON's data model, in a compact form that can be made canonical."""

from ._core import formats as _formats
from ._io.streams import bind as _bind
from ._public import publish as _publish

_native = _formats["bon8"]
Decoder = _native.Decoder
Encoder = _native.Encoder
decode = _native.decode
encode = _native.encode
load, dump, load_iter, aload_iter, dump_iter, load_batches = _bind(_native)

__all__ = [
    "Decoder",
    "Encoder",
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
