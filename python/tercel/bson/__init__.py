"""BSON."""

from .._core import formats as _formats
from .._io.streams import bind as _bind
from .._public import publish as _publish
from ._decimal128 import Decimal128
from ._values import (
    Binary,
    Code,
    DateTimeMS,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
)

_native = _formats["bson"]
Decoder = _native.Decoder
Encoder = _native.Encoder
decode = _native.decode
encode = _native.encode
load, dump, load_iter, aload_iter, dump_iter, load_batches = _bind(_native)

__all__ = [
    "Binary",
    "Code",
    "DateTimeMS",
    "Decimal128",
    "Decoder",
    "Encoder",
    "Int64",
    "MaxKey",
    "MinKey",
    "ObjectId",
    "Regex",
    "Timestamp",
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
