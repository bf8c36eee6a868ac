"""JSON (RFC 8259)."""

# ruff: noqa: F822
from ._core import formats as _formats
from ._io.streams import bind as _bind
from ._public import publish as _publish

_native = _formats["json"]
Decoder = _native.Decoder
Encoder = _native.Encoder
decode = _native.decode
encode = _native.encode
encode_str = _native.encode_str
load, dump, load_iter, aload_iter, dump_iter, load_batches = _bind(_native)
format = _native.format

__all__ = [
    "Decoder",
    "Encoder",
    "aload_iter",
    "decode",
    "dump",
    "dump_iter",
    "encode",
    "encode_str",
    "format",
    "load",
    "load_batches",
    "load_iter",
    "schema",
    "schema_components",
]
_publish(__name__, globals())


def __getattr__(name: str) -> object:
    """Schemas need modules that are slow to import."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._introspect import schema

    function = getattr(schema, name)
    _publish(__name__, {name: function})
    return function


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
