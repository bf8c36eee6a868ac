"""What numpy's annotations ask for. Imported on meeting one, so numpy is loaded already."""

from __future__ import annotations

import math
from decimal import Decimal
from typing import Any, Literal, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int | None, ...]

# What each abstract scalar type is decoded as. None leaves that to the values.
_ABSTRACT: dict[type, type | None] = {
    np.generic: None,
    np.number: None,
    np.integer: np.int64,
    np.signedinteger: np.int64,
    np.unsignedinteger: np.uint64,
    np.inexact: np.float64,
    np.floating: np.float64,
    np.complexfloating: np.complex128,
}


def _scalar_type(dtype: Any) -> type:
    """From `np.dtype[T]`."""
    scalar = next(iter(get_args(dtype)), Any)
    if isinstance(scalar, TypeVar):
        scalar = scalar.__bound__ or Any
    if scalar is Any:
        return np.generic
    cls = get_origin(scalar) or scalar
    is_number = isinstance(cls, type) and issubclass(cls, (np.number, np.bool_))
    # numpy counts a timedelta among its integers.
    if cls is np.generic or (is_number and cls is not np.timedelta64):
        return cls
    raise TypeError(f"Only arrays of numbers or bools can be decoded, not of `{scalar!r}`")


def _length(annotation: Any) -> int | None:
    values = get_args(annotation) if get_origin(annotation) is Literal else ()
    return values[0] if len(values) == 1 and type(values[0]) is int and values[0] >= 0 else None


def _shape(annotation: Any) -> Shape | None:
    """From the likes of `tuple[int, Literal[3]]`; None unless it fixes the dimensions."""
    lengths = get_args(annotation)
    if get_origin(annotation) is not tuple or ... in lengths:
        return None
    if any(get_origin(length) not in (None, Literal) for length in lengths):
        return None
    return tuple(map(_length, lengths))


def plain_type(scalar: Any) -> type | None:
    """What a concrete class of scalars is decoded from, if it is a real number or a bool."""
    if scalar in _ABSTRACT or scalar is np.timedelta64:
        return None
    bases = {np.bool_: bool, np.integer: int, np.floating: float}
    return next((plain for base, plain in bases.items() if issubclass(scalar, base)), None)


def make_scalar(scalar: Any, value: float) -> object:
    if issubclass(scalar, np.integer):
        fits = np.iinfo(scalar).min <= value <= np.iinfo(scalar).max
    else:
        with np.errstate(all="ignore"):
            fits = math.isinf(value) or not np.isinf(scalar(value))
    if not fits:
        raise ValueError(f"Number out of range for `{np.dtype(scalar)}`")
    return scalar(value)


class ArrayType:
    """Raises TypeError for an annotation whose arrays cannot be decoded."""

    def __init__(self, annotation: Any) -> None:
        shape, dtype, *_ = *get_args(annotation), Any, Any
        self.shape = _shape(shape)
        self.scalar = _scalar_type(dtype)
        concrete = _ABSTRACT.get(self.scalar, self.scalar)
        self.dtype: np.dtype[Any] | None = None if concrete is None else np.dtype(concrete)
        # The core has no long doubles or complex numbers: they are read as float64, and cast.
        self.needs_cast = self.dtype is not None and self.dtype.char in "gFDG"

    @property
    def element(self) -> Any:
        """The annotation of one number."""
        if self.dtype is None:
            return int | float if self.scalar is np.number else bool | int | float
        return {"b": bool, "i": int, "u": int}.get(self.dtype.kind, float)

    @property
    def bounds(self) -> tuple[int, int] | None:
        if self.dtype is None or self.dtype.kind not in "iu":
            return None
        return np.iinfo(self.dtype).min, np.iinfo(self.dtype).max

    def layout(self) -> tuple[str, int, Shape | None]:
        """For src/plan/array.c: the kind and the size of the elements to read, and the shape."""
        if self.dtype is None:
            return "\0", 8, self.shape
        if self.needs_cast:
            return "f", 4 if self.dtype.char == "F" else 8, self.shape
        return self.dtype.kind, self.dtype.itemsize, self.shape

    def cast(self, array: NDArray[Any]) -> NDArray[Any]:
        return array.astype(self.dtype)

    def _has_shape(self, array: NDArray[Any]) -> bool:
        return self.shape is None or (
            array.ndim == len(self.shape)
            and all(want in (None, got) for want, got in zip(self.shape, array.shape, strict=True))
        )

    def fit(self, array: NDArray[Any]) -> NDArray[Any] | None:
        """The array as this type. None leaves it to the core, which finds the value at fault."""
        kind = array.dtype.kind
        if not self._has_shape(array):
            return None
        if self.scalar is np.generic or (kind != "m" and np.issubdtype(array.dtype, self.scalar)):
            return array
        if self.dtype is None:
            return None
        if bounds := self.bounds:
            fits = kind in "iu" and (
                not array.size or bounds[0] <= int(array.min()) <= int(array.max()) <= bounds[1]
            )
            return self.cast(array) if fits else None
        if self.dtype.kind == "b" or kind not in "iuf" + self.dtype.kind:
            return None
        with np.errstate(all="ignore"):
            result = self.cast(array)
            return result if np.array_equal(np.isinf(result), np.isinf(array)) else None


def in_native_order(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(array.dtype.newbyteorder("="), order="C")


def unpack(value: Any) -> object:
    """An array or a scalar as Python's own objects, unless those would pass times off as ints."""
    return value if value.dtype.kind in "Mm" else value.tolist()


def toward_text(value: float, text: str) -> float:
    """The next double in the direction of the number that was rounded to `value`."""
    exact, rounded = Decimal(text), Decimal.from_float(value)
    if exact == rounded:
        return value
    return math.nextafter(value, math.inf if exact > rounded else -math.inf)
