"""orjson's interface, with its bytes, values and errors: `from tercel.compat import orjson`."""

import json as _json

from .._core import Fragment
from .._core import orjson_dumps as dumps
from .._core import orjson_loads as loads
from .._core import orjson_options as _OPTIONS

__all__ = [
    "OPT_APPEND_NEWLINE",
    "OPT_INDENT_2",
    "OPT_NAIVE_UTC",
    "OPT_NON_STR_KEYS",
    "OPT_OMIT_MICROSECONDS",
    "OPT_PASSTHROUGH_DATACLASS",
    "OPT_PASSTHROUGH_DATETIME",
    "OPT_PASSTHROUGH_SUBCLASS",
    "OPT_SERIALIZE_DATACLASS",
    "OPT_SERIALIZE_NUMPY",
    "OPT_SERIALIZE_UUID",
    "OPT_SORT_KEYS",
    "OPT_STRICT_INTEGER",
    "OPT_UTC_Z",
    "Fragment",
    "JSONDecodeError",
    "JSONEncodeError",
    "__version__",
    "dumps",
    "loads",
]

# The release that this behaves as, since libraries choose features by it.
__version__ = "3.13.0"

OPT_INDENT_2 = _OPTIONS["INDENT_2"]
OPT_NAIVE_UTC = _OPTIONS["NAIVE_UTC"]
OPT_NON_STR_KEYS = _OPTIONS["NON_STR_KEYS"]
OPT_OMIT_MICROSECONDS = _OPTIONS["OMIT_MICROSECONDS"]
OPT_SERIALIZE_NUMPY = _OPTIONS["SERIALIZE_NUMPY"]
OPT_SORT_KEYS = _OPTIONS["SORT_KEYS"]
OPT_STRICT_INTEGER = _OPTIONS["STRICT_INTEGER"]
OPT_UTC_Z = _OPTIONS["UTC_Z"]
OPT_PASSTHROUGH_SUBCLASS = _OPTIONS["PASSTHROUGH_SUBCLASS"]
OPT_PASSTHROUGH_DATETIME = _OPTIONS["PASSTHROUGH_DATETIME"]
OPT_APPEND_NEWLINE = _OPTIONS["APPEND_NEWLINE"]
OPT_PASSTHROUGH_DATACLASS = _OPTIONS["PASSTHROUGH_DATACLASS"]
# What these once asked for is always done.
OPT_SERIALIZE_DATACLASS = 0
OPT_SERIALIZE_UUID = 0

JSONEncodeError = TypeError


class JSONDecodeError(_json.JSONDecodeError):
    """The input is not JSON, or not of a class that `loads` takes.

    Args:
        msg: What is wrong.
        doc: The text that was being decoded.
        pos: The index in `doc` of the fault.
    """
