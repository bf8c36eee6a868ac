"""RFC 8746's typed and multi-dimensional arrays, as the lists that they stand for."""

import math
import operator
import struct
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

from ._values import Tag

_MOST_DIMENSIONS = 64
# As in src/formats/cbor/allowance.h, which has paid for the lists before they are made here.
_LISTS_PER_ELEMENT = 8


def _numbers(order: str, code: str, data: Any) -> list[Any]:
    if type(data) is not bytes:
        raise ValueError(f"expected bytes, got {type(data).__name__}")
    size = struct.calcsize(order + code)
    if len(data) % size:
        raise ValueError(f"expected a multiple of {size} bytes, got {len(data)}")
    return list(struct.unpack(f"{order}{len(data) // size}{code}", data))


def _homogeneous(items: Any) -> list[Any]:
    if type(items) is not list:
        raise ValueError(f"expected list, got {type(items).__name__}")
    return items


def _rows(items: list[Any], shape: list[int], is_column_major: bool) -> list[Any]:
    """Folds the last dimension first, so that each element is copied once."""
    for length in reversed(shape[1:]):
        count = len(items) // length
        if is_column_major:
            items = [items[index::count] for index in range(count)]
        else:
            items = [items[start : start + length] for start in range(0, len(items), length)]
    return items


def _shaped(is_column_major: bool, content: Any) -> object:
    if type(content) is not list or len(content) != 2:
        raise ValueError("expected a shape and the elements")
    shape, items = content
    if type(shape) is not list or not all(type(n) is int and 0 < n < 2**64 for n in shape):
        raise ValueError("the shape must be an array of positive integers")
    if len(shape) > _MOST_DIMENSIONS:
        raise OverflowError(f"it has more than {_MOST_DIMENSIONS} dimensions")
    if isinstance(items, Tag):
        return NotImplemented
    if len(_homogeneous(items)) != math.prod(shape):
        raise ValueError(f"the shape {shape} does not have {len(items)} elements")
    if sum(accumulate(shape[:-1], operator.mul)) > _LISTS_PER_ELEMENT * len(items) + 4096:
        raise OverflowError("it has too many rows for its elements")
    return _rows(items, shape, is_column_major) if shape else items[0]


READERS: dict[int, Callable[[Any], object]] = {
    40: partial(_shaped, False),
    41: _homogeneous,
    1040: partial(_shaped, True),
    **{
        first + little + index: partial(_numbers, "<" if little else ">", code)
        for first, codes in ((64, "BHIQ"), (72, "bhiq"), (80, "efd"))
        for little in (0, 4)
        for index, code in enumerate(codes)
    },
}
del READERS[76]  # reserved
