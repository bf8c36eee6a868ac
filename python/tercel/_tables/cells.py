"""Decoded values as cells, for the records that C does not take straight from a message.

A cell is None, the bytes that a column stores, or a tuple of the cells of its members.
"""

from __future__ import annotations

import operator
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import pyarrow as pa

from .._core import Raw, formats
from .._errors import EncodeError, ValidationError, wording
from .._struct import UNSET
from .columns import Column

ToCell = Callable[[Any], Any]

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_MICROSECOND = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1)
_AWARE_EPOCH = _EPOCH.replace(tzinfo=UTC)
MILLISECONDS_IN_A_DAY = 86_400_000
# What a value of the wrong class or size raises on its way into a cell.
_MISFITS = (ArithmeticError, AttributeError, EncodeError, LookupError, TypeError, ValueError)


class Misfit(Exception):
    """A column cannot hold a value. The steps to it are added as this passes outwards."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.steps: list[tuple[int, Any]] = []


def _refusal(format: str, message: str) -> ValidationError:
    """It is at the start of its record, which the stream's parser then places."""
    error = ValidationError(message)
    error.pos = 0
    if formats[format].is_text:
        error.lineno = error.colno = 1
    return error


def too_large(format: str) -> ValidationError:
    return _refusal(format, "The record has more than a column's offsets can count")


def width_of(storage: Any) -> int:
    """The bytes for each row that C keeps in a column's values or offsets."""
    if pa.types.is_struct(storage):
        return 0
    if pa.types.is_null(storage) or pa.types.is_boolean(storage):
        return 1
    if pa.types.is_nested(storage) or storage in (pa.string(), pa.binary()):
        return 4
    width: int = storage.bit_width // 8
    return width


def _exactly(value: Any, scale: int | Fraction = 1) -> int:
    """A number times `scale`, which must be whole. A float counts as its shortest digits."""
    if isinstance(value, str):
        raise TypeError
    if isinstance(value, float) and scale != 1:
        value = Decimal(float.__repr__(value))
    if isinstance(value, Decimal) and value and abs(value.adjusted()) > 400:
        raise OverflowError
    product = Fraction(value) * scale
    if product.denominator != 1:
        raise ValueError
    return product.numerator


def _whole(storage: Any) -> Callable[[int], bytes]:
    width, signed = width_of(storage), not pa.types.is_unsigned_integer(storage)
    return lambda value: value.to_bytes(width, sys.byteorder, signed=signed)


def _number(column: Column) -> ToCell:
    storage = column.storage
    store = _whole(storage)
    if pa.types.is_decimal(storage):
        scale, limit = Fraction(10) ** storage.scale, 10**storage.precision

        def as_decimal(value: Any) -> bytes:
            if abs(units := _exactly(value, scale)) >= limit:
                raise OverflowError
            return store(units)

        return as_decimal
    if not pa.types.is_floating(storage):
        return lambda value: store(value if type(value) is int else _exactly(value))
    layout = struct.Struct({2: "=e", 4: "=f", 8: "=d"}[width_of(storage)])
    if column.kind == "float" or layout.size < 8:
        return lambda value: layout.pack(float(value) if isinstance(value, Decimal) else value)

    def as_double(value: Any) -> bytes:
        double = float(value)
        if value != double and Decimal(repr(double)) != value and double == double:
            raise ValueError
        return layout.pack(double)

    return as_double


def _microseconds(value: Any) -> int:
    if isinstance(value, datetime):
        value = value - (_EPOCH if value.utcoffset() is None else _AWARE_EPOCH)
    elif isinstance(value, time):
        if value.tzinfo is not None:
            raise ValueError
        value = datetime.combine(_EPOCH, value) - _EPOCH
    count: int = value // _MICROSECOND
    return count


def _temporal(column: Column) -> ToCell:
    store, unit = _whole(column.storage), NANOSECONDS[column.storage.unit]

    def as_count(value: Any) -> bytes:
        count, rest = divmod(1000 * _microseconds(value), unit)
        if rest:
            raise ValueError
        return store(count)

    return as_count


def _date(column: Column) -> ToCell:
    store, first = _whole(column.storage), _EPOCH.toordinal()
    factor = MILLISECONDS_IN_A_DAY if pa.types.is_date64(column.storage) else 1
    return lambda value: store((date.toordinal(value) - first) * factor)


def _of_size(to_bytes: ToCell, size: int) -> ToCell:
    def sized(value: Any) -> Any:
        if len(cell := to_bytes(value)) != size:
            raise ValueError
        return cell

    return sized


def _json(format: str, is_key: bool) -> ToCell:
    decode = formats[format].decode
    hooks = None if format == "json" else {Raw: lambda raw: decode(raw)}
    encode = formats["json"].Encoder(nan="literal", type_hooks=hooks).encode

    def as_text(value: Any) -> bytes:
        if is_key and isinstance(value, str):
            return value.encode()
        text: bytes = encode(value)
        # A Raw is copied as it is, and `errors` may have let anything into it.
        text.decode()
        return text

    return as_text


def _scalar(column: Column, format: str) -> ToCell:
    kind, storage = column.kind, column.storage
    if kind == "choice":
        store = _whole(pa.int32())
        return {member: store(index) for index, member in enumerate(column.members)}.__getitem__
    if kind in ("json", "key"):
        return _json(format, kind == "key")
    if kind == "bool":
        return {False: b"\0", True: b"\1"}.__getitem__
    if kind == "none":
        return {None: None}.__getitem__
    if kind in ("datetime", "time", "timedelta"):
        return _temporal(column)
    if kind == "date":
        return _date(column)
    if kind in ("uuid", "decimal") and storage == pa.string():
        # The decimal context would otherwise choose the case of an exponent.
        letter = "E" if kind == "decimal" else "e"
        return lambda value: str(value).replace("e", letter).encode()
    if kind in ("int", "float", "decimal"):
        return _number(column)
    makers: dict[str, ToCell] = {
        "str": str.encode,
        "uuid": operator.attrgetter("bytes"),
        "bytes": lambda value: value if type(value) is bytes else memoryview(value).tobytes(),
    }
    to_bytes = makers[kind]
    is_sized = pa.types.is_fixed_size_binary(storage)
    return _of_size(to_bytes, storage.byte_width) if is_sized else to_bytes


def _members(makers: Any, values: Any, kind: int, labels: Any) -> tuple[Any, ...]:
    cells: list[Any] = []
    try:
        for make, value in zip(makers, values, strict=False):
            cells.append(make(value))
    except Misfit as misfit:
        misfit.steps.append((kind, labels[len(cells)]))
        raise
    return tuple(cells)


def _list(column: Column, format: str) -> ToCell:
    item = cell_maker(column.children[0], format)

    def as_items(value: Any) -> Any:
        if isinstance(value, set | frozenset):
            # So that the order is the same in every run.
            with suppress(TypeError):
                value = sorted(value)
        return _members([item] * len(value), value, wording.INDEX, range(len(value)))

    is_sized = pa.types.is_fixed_size_list(column.type)
    return _of_size(as_items, column.type.list_size) if is_sized else as_items


def _map(column: Column, format: str) -> ToCell:
    key, value = (cell_maker(child, format) for child in column.children[0].children)

    def entry(pair: tuple[Any, Any]) -> tuple[Any, Any]:
        return key(pair[0]), value(pair[1])

    return lambda mapping: _members(
        [entry] * len(mapping), mapping.items(), wording.VALUE, list(mapping)
    )


def _model(column: Column, format: str) -> ToCell:
    fields = [child for child in column.children if child.name is not None]
    makers = [cell_maker(child, format) for child in fields]
    names, keys = [child.name or "" for child in fields], [child.key for child in fields]
    tag = (None,) * (len(column.children) - len(fields))
    if column.found and column.found.kind == "typeddict":
        return lambda value: _members(makers, map(value.get, names), wording.FIELD, keys)
    return lambda value: (
        tag + _members(makers, [getattr(value, name) for name in names], wording.FIELD, keys)
    )


def cell_maker(column: Column, format: str) -> ToCell:
    """The function raises Misfit for a value that the column cannot hold."""
    builders = {"list": _list, "map": _map, "model": _model}
    make, prepare = builders.get(column.kind, _scalar)(column, format), column.prepare
    nullable, is_secret = column.nullable, column.declared and column.declared.secret

    def to_cell(value: Any) -> Any:
        if nullable and (value is None or value is UNSET):
            return None
        try:
            if prepare and (value := prepare(value)) is None and nullable:
                return None
            return make(value)
        except (*_MISFITS, struct.error):
            raise Misfit(column) from None
        except Misfit as misfit:
            # The keys of a map are a part of the secret.
            if is_secret:
                misfit.steps.clear()
            raise

    return to_cell


def _check_dictionaries(column: Column, cells: list[Any]) -> None:
    """Raises Misfit if the cells of one record have more values than a small dictionary counts."""
    if (most := column.most_values) is not None and len(set(cells) - {None}) > most:
        raise Misfit(column)
    for index, child in enumerate(column.children):
        if not child.is_narrow:
            continue
        if column.kind == "model":
            # A null model still has a row, with some value, in each of its fields.
            inner = [... if cell in (None, ...) else cell[index] for cell in cells]
        else:
            inner = [item for cell in cells if cell not in (None, ...) for item in cell]
        try:
            _check_dictionaries(child, inner)
        except Misfit as misfit:
            # The path ends at the outermost container, whose values are too many together.
            if column.kind == "model":
                misfit.steps.append((wording.FIELD, child.key))
            else:
                misfit.steps.clear()
            raise


def record_maker(root: Column, format: str) -> ToCell:
    """The function raises a ValidationError for a record that the table cannot hold."""
    make, is_narrow = cell_maker(root, format), root.is_narrow

    def to_cell(record: Any) -> Any:
        try:
            cell = make(record)
            if is_narrow:
                _check_dictionaries(root, [cell])
            return cell
        except Misfit as misfit:
            type, steps = misfit.column.type, misfit.steps
        place = wording.message_path(steps)
        error = _refusal(format, f"A column of type {type} cannot hold this value{place}")
        error.path = wording.path(steps)
        raise error

    return to_cell
