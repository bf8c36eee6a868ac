"""What `orjson.dumps` makes of the numpy values that are not plain numbers in a row."""

from __future__ import annotations

from typing import Any

import numpy as np

_UNIT_NAMES = {
    "Y": "years",
    "M": "months",
    "W": "weeks",
    "D": "days",
    "h": "hours",
    "m": "minutes",
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
}
_REFUSED_UNITS = {"ps": "picoseconds", "fs": "femtoseconds", "as": "attoseconds", "generic": "NaT"}
_EARLIEST = np.datetime64("0000-01-01T00:00:00")
_LATEST = np.datetime64("9999-12-30T22:00:00")
_NOT_A_TIME = -(2**63)


def as_objects(value: Any, has_default: bool, omits_microseconds: bool, zone: str) -> Any:
    """What to write in the value's place, or None to treat it as an object of an unknown type."""
    dtype = value.dtype
    is_known = dtype.kind == "M" or (dtype.kind == "f" and dtype.itemsize == 2)
    if isinstance(value, np.ndarray):
        is_scattered = not value.flags.c_contiguous or dtype.names is not None
        if not is_scattered and not dtype.isnative:
            raise TypeError("numpy array is not native-endianness")
        if is_scattered or not is_known or value.ndim == 0:
            if has_default:
                return None
            raise TypeError(
                "numpy array is not C contiguous; use ndarray.tolist() in default"
                if is_scattered
                else "unsupported datatype in numpy array"
            )
    elif not is_known:
        return None
    if dtype.kind == "f":
        return value.astype(np.float32)
    return _texts(np.asarray(value), omits_microseconds, zone) if value.size else value.tolist()


def _texts(moments: Any, omits_microseconds: bool, zone: str) -> Any:
    unit, step = np.datetime_data(moments.dtype)
    if unit in _REFUSED_UNITS:
        raise TypeError(f"unsupported numpy.datetime64 unit: {_REFUSED_UNITS[unit]}")
    counts = moments.view(np.int64)
    for count in int(counts.min()), int(counts.max()):
        if count == _NOT_A_TIME or not _is_in_range(count * step, unit):
            raise TypeError(f"unrepresentable numpy.datetime64: {count} {_UNIT_NAMES[unit]}")
    precise = np.datetime_as_string(moments.astype("M8[s]" if omits_microseconds else "M8[us]"))
    texts = [text.removesuffix(".000000") + zone for text in precise.ravel().tolist()]
    return np.array(texts, object).reshape(moments.shape).tolist()


def _is_in_range(count: int, unit: str) -> bool:
    if unit == "ns":
        return abs(count) < 2**63
    first, last = (int(end.astype(f"M8[{unit}]").view(np.int64)) for end in (_EARLIEST, _LATEST))
    # Rounding down takes the first week into the year before.
    return first + (unit == "W") <= count <= last
