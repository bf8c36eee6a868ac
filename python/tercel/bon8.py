"""BON8: JSON's data model, in a compact form that can be made canonical."""

# ruff: noqa: F822
from ._io.streams import interface_of as _interface_of
from ._public import publish as _publish

globals().update(_interface_of("bon8"))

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
