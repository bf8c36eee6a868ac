"""The names of msgpack's implementation in Python. Here there is only the one in C."""

from ._cmsgpack import Packer, Unpacker, unpackb

__all__ = ["Packer", "Unpacker", "unpackb"]
