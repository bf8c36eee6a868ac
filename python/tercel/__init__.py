"""Fast, exact serialization and validation."""

from . import json, msgpack
from ._core import Buffer, Raw, build_info, convert, to_builtins, validate
from ._core import __version__ as __version__
from ._errors import DecodeError, EncodeError, Invalid, TercelError, TruncatedError, ValidationError
from ._errors import TercelError as MsgspecError
from ._meta import After, Before, Codec, Meta, Untagged
from ._public import publish as _publish
from ._struct import NODEFAULT, UNSET, Struct, StructMeta, UnsetType, computed, defstruct, field

__all__ = [
    "NODEFAULT",
    "UNSET",
    "After",
    "Before",
    "Buffer",
    "Codec",
    "DecodeError",
    "EncodeError",
    "Invalid",
    "Meta",
    "MsgspecError",
    "Raw",
    "Struct",
    "StructMeta",
    "TercelError",
    "TruncatedError",
    "UnsetType",
    "Untagged",
    "ValidationError",
    "bon8",
    "bson",
    "build_info",
    "cbor",
    "computed",
    "convert",
    "defstruct",
    "field",
    "inspect",
    "json",
    "msgpack",
    "structs",
    "to_builtins",
    "toml",
    "validate",
    "yaml",
]
_publish(__name__, globals())

# Most programs use none of these, so they are imported on first use.
_LAZY_MODULES = ("bon8", "bson", "cbor", "compat", "inspect", "structs", "toml", "yaml")
# These need other packages, so `dir` leaves them out: some tools fetch all that it lists.
_INTEGRATIONS = ("arrow", "dask", "django", "flask", "starlette")

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import bon8, bson, cbor, inspect, structs, toml, yaml
    from . import compat as compat
else:

    def __getattr__(name):
        if name not in _LAZY_MODULES + _INTEGRATIONS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return import_module(f"{__name__}.{name}")

    def __dir__():
        return sorted({*globals(), *_LAZY_MODULES})
