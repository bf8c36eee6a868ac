"""JSON (RFC 8259)."""

# ruff: noqa: F822
from ._io.streams import interface_of as _interface_of
from ._public import publish as _publish

globals().update(_interface_of("json"))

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
