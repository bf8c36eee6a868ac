"""Plain objects to encode in place of the numpy values that are not just numbers.

The C core imports this on meeting one, so numpy is loaded already.
"""

from datetime import date, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PER_MICROSECOND = {"ns": 10**3, "ps": 10**6, "fs": 10**9, "as": 10**12}


def _unsupported(dtype: np.dtype[Any]) -> TypeError:
    return TypeError(f"Encoding numpy values of dtype {dtype} is unsupported")


def _times(array: NDArray[Any]) -> NDArray[Any]:
    """Dates, datetimes or timedeltas, cut to microseconds, and None for NaT."""
    unit, step = np.datetime_data(array.dtype)
    is_span = array.dtype.kind == "m"
    if is_span and unit in ("Y", "M", "generic") and not np.isnat(array).all():
        raise _unsupported(array.dtype)
    if unit in _PER_MICROSECOND:
        # numpy's own cast wraps around near the earliest time.
        ticks = array.astype(np.int64).reshape(-1)
        micros = (ticks if step == 1 else ticks.astype(object) * step) // _PER_MICROSECOND[unit]
        micros = np.where(np.isnat(array).reshape(-1), ticks, micros).astype(np.int64)
        array = micros.view(f"{array.dtype.kind}8[us]").reshape(array.shape)
    objects = array.astype(object)
    for index, value in enumerate(objects.flat):
        # numpy gives an int for what Python's classes cannot hold.
        if value is not None and not isinstance(value, timedelta if is_span else date):
            raise OverflowError(f"{array.flat[index]!r} is out of range")
    return objects


def _floats(array: NDArray[Any], shortens: bool) -> NDArray[Any]:
    if shortens and array.itemsize < 8:
        digits = [np.format_float_scientific(value) for value in array.flat]
        return np.array(list(map(float, digits))).reshape(array.shape)
    with np.errstate(all="ignore"):
        doubles = array.astype(np.float64)
    if not np.array_equal(doubles, array, equal_nan=True):
        raise ValueError(f"A float of 64 bits cannot hold every digit of this {array.dtype}")
    return doubles


def _objects(array: NDArray[Any], shortens: bool) -> NDArray[np.object_]:
    """An array of the same shape that holds Python's own objects."""
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        if array.dtype.names is not None:
            return _structured(array, shortens)
        objects = np.full(array.shape, None)
        present = ~np.ma.getmaskarray(array)
        objects[present] = _objects(np.asarray(array)[present], shortens)
        return objects
    array = np.asarray(array)
    kind = array.dtype.kind
    if array.dtype.names is not None:
        return _structured(array, shortens)
    if kind in "Mm":
        return _times(array)
    if kind == "f":
        return _floats(array, shortens).astype(object)
    if kind in "biuOSUT" or array.dtype.type is np.void:
        return array.astype(object)
    raise _unsupported(array.dtype)


def _structured(array: NDArray[Any], shortens: bool) -> NDArray[np.object_]:
    flat, names = array.reshape(-1), array.dtype.names or ()
    columns = {name: _objects(flat[name], shortens).tolist() for name in names}
    rows = np.empty(len(flat), object)
    rows[:] = [{name: columns[name][i] for name in names} for i in range(len(flat))]
    return rows.reshape(array.shape)


def _as_objects(value: Any, shortens: bool) -> object:
    if type(value) is np.bytes_:
        return bytes(value)
    is_subclass = isinstance(value, np.ndarray) and type(value) is not np.ndarray
    is_numbers = value.dtype.kind in "biuf" and value.dtype.char != "g"
    if is_subclass and is_numbers and not np.ma.is_masked(value):
        return np.asarray(value)
    return _objects(np.asanyarray(value), shortens).tolist()


def as_exact_objects(value: Any) -> object:
    """Nested lists or a scalar; or for a subclass that holds only numbers, a plain array."""
    return _as_objects(value, False)


def as_printed_objects(value: Any) -> object:
    """The same for text, where a narrow float is the double that has its shortest digits."""
    return _as_objects(value, True)
