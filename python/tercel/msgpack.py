"""MessagePack."""

# ruff: noqa: F822
from ._io.streams import interface_of as _interface_of
from ._public import publish as _publish

globals().update(_interface_of("msgpack"))

__all__ = [
    "Decoder",
    "Encoder",
    "Ext",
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
