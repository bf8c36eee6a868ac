"""BSON."""

from .._io.streams import interface_of as _interface_of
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

globals().update(_interface_of("bson"))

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
