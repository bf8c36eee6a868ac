"""How each Arrow array is written: by C straight from its buffers, or else as Python values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import pyarrow as pa

from .._core import convert, formats
from .._errors import EncodeError
from .cells import NANOSECONDS
from .columns import Column, is_list

_is = pa.types
_EPOCH = datetime(1970, 1, 1)
_DAY = 86_400 * 10**9
_read_json = formats["json"].Decoder(allow_nan=True).decode


class View(NamedTuple):
    """An array as src/engine/columns/rows.c reads it. rows.h explains the fields."""

    holds: str
    width: int
    offset: int
    length: int
    buffers: tuple[Any, ...]
    children: tuple[View, ...]
    spans: str
    unit: int
    factor: int
    key: str
    omits_null: bool


@dataclass
class Outflow:
    """`get` gives the Python value of a row that is not null. If `holds` is None, C cannot write
    the array, and only that serves."""

    holds: str | None
    array: Any
    get: Callable[[int], Any]
    width: int = 0
    children: list[Outflow] = field(default_factory=list)
    spans: str = "offsets"
    unit: int = 1
    factor: int = 1
    local_times: Any = None
    key: str = ""
    omits_null: bool = False

    def value(self, row: int) -> Any:
        return self.get(row) if self.array[row].is_valid else None

    def then(self, function: Callable[[Any], Any]) -> Outflow:
        """The same, with each value passed through a function."""
        get = self.get
        return replace(self, holds=None, get=lambda row: function(get(row)))

    @property
    def suits_c(self) -> bool:
        return self.holds is not None and all(child.suits_c for child in self.children)

    def view(self) -> View:
        array = self.array
        buffers = array.buffers()
        buffers = buffers[: array.type.num_buffers] if self.children else buffers
        if _is.is_null(array.type) or not array.null_count:
            buffers[:1] = [None]
        if self.local_times is not None:
            buffers.append(self.local_times.buffers()[1])
        return View(
            *(self.holds or "", self.width, array.offset, len(array), tuple(buffers)),
            tuple(child.view() for child in self.children),
            *(self.spans, self.unit, self.factor, self.key, self.omits_null),
        )


def _plain(holds: str, array: Any, **settings: Any) -> Outflow:
    return Outflow(holds, array, lambda row: array[row].as_py(), **settings)


def _string(array: Any) -> Outflow | None:
    type = array.type
    if _is.is_fixed_size_binary(type):
        return _plain("bytes", array, width=type.byte_width, spans="fixed")
    for holds, name in ("str", "string"), ("bytes", "binary"):
        if str(type) in (name, f"large_{name}"):
            return _plain(holds, array, width=4 if str(type) == name else 8)
        if str(type) == f"{name}_view":
            return _plain(holds, array, width=16, spans="views")
    return None


def _counts(holds: str, array: Any, source: int, target: int) -> Outflow:
    """The units are in nanoseconds. A count is rounded down."""
    numbers = array.view(pa.int64() if array.type.bit_width == 64 else pa.int32())
    return Outflow(
        *(holds, array, lambda row: numbers[row].as_py() * source // target),
        width=array.type.bit_width // 8,
        unit=max(target // source, 1),
        factor=max(source // target, 1),
    )


class _FineDatetime(datetime):
    """The encoder looks for this attribute, as it has to for pandas' sake."""

    nanosecond = 0


class _FineTimedelta(timedelta):
    nanoseconds = 0


def _refined(value: Any, nanoseconds: int) -> Any:
    if isinstance(value, timedelta):
        length = _FineTimedelta(value.days, value.seconds, value.microseconds)
        length.nanoseconds = nanoseconds
        return length
    moment = _FineDatetime.combine(value, value.timetz())
    moment.nanosecond = nanoseconds
    return moment


def _temporal(array: Any, epoch: str | None, name: str) -> Outflow:
    type = array.type
    unit = _DAY if _is.is_date32(type) else NANOSECONDS[getattr(type, "unit", "ms")]
    if epoch and (_is.is_timestamp(type) or _is.is_duration(type)):
        return _counts("count", array, unit, NANOSECONDS[epoch])
    local = None
    if _is.is_timestamp(type) and type.tz not in (None, "UTC", "Etc/UTC", "+00:00"):
        from pyarrow import compute

        # C reads both at one offset.
        array = pa.concat_arrays([array]) if array.offset else array
        local = _counts("", compute.local_timestamp(array), unit, 1000)
    if _is.is_timestamp(type):
        holds = "datetime" if type.tz else "naive_datetime"
    else:
        holds = "date" if _is.is_date(type) else "time" if _is.is_time(type) else "timedelta"
    counts = _counts(holds, array, unit, 1000)

    def coarse(row: int) -> Any:
        try:
            since = timedelta(microseconds=counts.get(row))
            if holds == "timedelta":
                return since
            offset = timedelta(microseconds=local.get(row)) - since if local else timedelta()
            moment = _EPOCH + (since + offset)
        except OverflowError:
            raise EncodeError(f"A value of column `{name}` is out of Python's range") from None
        if holds in ("date", "time"):
            return moment.date() if holds == "date" else moment.time()
        return moment.replace(tzinfo=timezone(offset)) if type.tz else moment

    def fine(row: int) -> Any:
        rest = array[row].value % 1000
        return _refined(coarse(row), rest) if rest else coarse(row)

    get = fine if unit == 1 and holds != "time" else coarse
    return replace(counts, get=get, local_times=local and local.array)


def _member(column: Column | None, *path: int) -> Column | None:
    for index in path:
        column = column.children[index] if column and index < len(column.children) else None
    return column


def _decoded(column: Column, value: Any) -> Any:
    """What a codec is given: the value as decoding would have left it."""
    assert column.coded
    if column.kind == "model" and column.coded.kind != "typeddict":
        names = {child.key: child.name for child in column.children if child.name}
        return column.coded.cls(**{names[key]: value[key] for key in value.keys() & names})
    return value if column.kind in ("model", "json") else convert(value, column.coded.bare)


class Planner:
    """A `column` is what `type=` says of an array, if anything, and `name` is for errors."""

    def __init__(self, format: str, encoder: Any) -> None:
        self._is_text = formats[format].is_text
        self._decimal_format = encoder.decimal_format
        self._uuid_format = encoder.uuid_format

    def outflow(self, array: Any, column: Column | None, name: str) -> Outflow:
        outflow = self._by_type(array, column, name)
        if column is None:
            return outflow
        if outflow.holds == "str":
            if column.kind == "json":
                outflow = outflow.then(_read_json)
            elif column.kind == "decimal":
                outflow = outflow if self._decimal_format == "string" else outflow.then(Decimal)
            elif column.kind == "uuid" and self._uuid_format != "canonical":
                outflow = outflow.then(UUID)
        elif outflow.holds == "bytes" and column.kind in ("uuid", "str"):
            outflow = outflow.then(bytes.decode if column.kind == "str" else _uuid)
        elif column.kind == "int" and (_is.is_floating(array.type) or _is.is_decimal(array.type)):
            # pandas keeps ints that may be missing as floats.
            outflow = outflow.then(lambda value: int(value) if value % 1 == 0 else value)
        if column.coded and (codec := column.coded.codec):
            outflow = outflow.then(lambda value: codec.encode(_decoded(column, value)))
        return outflow

    def _by_type(self, array: Any, column: Column | None, name: str) -> Outflow:
        type = array.type
        if isinstance(type, pa.BaseExtensionType):
            return self._extension(array, column, name)
        if _is.is_null(type) or _is.is_boolean(type):
            return _plain("bool" if _is.is_boolean(type) else "null", array)
        if _is.is_integer(type):
            holds = "int" if _is.is_signed_integer(type) else "unsigned"
            return _plain(holds, array, width=type.bit_width // 8)
        if _is.is_floating(type):
            return self._float(array)
        if _is.is_decimal(type):
            return self._decimal(array)
        if _is.is_temporal(type) and not _is.is_interval(type):
            if column and column.kind == "int":
                return _counts("count", array, 1, 1)
            return _temporal(array, column.found.epoch if column and column.found else None, name)
        if _is.is_dictionary(type):
            return self._dictionary(array, column, name)
        if _is.is_run_end_encoded(type):
            from pyarrow import compute

            return self._by_type(compute.run_end_decode(array), column, name)
        if _is.is_struct(type):
            return self._struct(array, column if column and column.kind == "model" else None, name)
        if _is.is_map(type):
            return self._map(array, column if column and column.kind == "map" else None, name)
        if is_list(type):
            return self._list(array, column if column and column.kind == "list" else None, name)
        return _string(array) or _refuse(name, type)

    def _extension(self, array: Any, column: Column | None, name: str) -> Outflow:
        known = array.type.extension_name
        if known == "arrow.bool8":
            return _plain("bool", array.storage.cast(pa.bool_()))
        # The storage of another may mean anything, as the numbers of a pandas Period do.
        if known not in ("arrow.uuid", "arrow.json", "arrow.fixed_shape_tensor"):
            _refuse(name, array.type)
        storage = self._by_type(array.storage, column, name)
        if known == "arrow.fixed_shape_tensor":
            return storage
        return storage.then(_uuid if known == "arrow.uuid" else _read_json)

    def _float(self, array: Any) -> Outflow:
        width = array.type.bit_width // 8
        if width == 4 and self._is_text:
            # Its own shortest digits.
            return Outflow(
                "float", array, lambda row: float(array[row].cast(pa.string()).as_py()), 4
            )
        return Outflow("float", array, lambda row: float(array[row].as_py()), width)

    def _decimal(self, array: Any) -> Outflow:
        texts = array.cast(pa.large_string())
        holds = {"string": "str", "number": "digits" if self._is_text else None}
        chosen = holds.get(self._decimal_format) if isinstance(self._decimal_format, str) else None
        return Outflow(chosen, texts, lambda row: Decimal(texts[row].as_py()), 8)

    def _dictionary(self, array: Any, column: Column | None, name: str) -> Outflow:
        indices = array.indices
        values = self.outflow(array.dictionary, column and replace(column, coded=None), name)
        return Outflow(
            *("dictionary", indices, lambda row: values.value(indices[row].as_py())),
            *(indices.type.bit_width // 8, [values]),
        )

    def _list(self, array: Any, column: Column | None, name: str) -> Outflow:
        type = array.type
        items = self.outflow(array.values, _member(column, 0), name)
        is_view = _is.is_list_view(type) or _is.is_large_list_view(type)
        is_fixed = _is.is_fixed_size_list(type)
        is_large = _is.is_large_list(type) or _is.is_large_list_view(type)

        def get(row: int) -> list[Any]:
            start = (
                (array.offset + row) * type.list_size if is_fixed else array.offsets[row].as_py()
            )
            return [items.value(item) for item in range(start, start + len(array[row]))]

        width = type.list_size if is_fixed else 8 if is_large else 4
        spans = "fixed" if is_fixed else "views" if is_view else "offsets"
        return Outflow("list", array, get, width, [items], spans)

    def _map(self, array: Any, column: Column | None, name: str) -> Outflow:
        keys, values = (
            self.outflow(array.values.field(index), _member(column, 0, index), name)
            for index in (0, 1)
        )
        plain = keys.children[0] if keys.holds == "dictionary" else keys

        def get(row: int) -> dict[Any, Any]:
            rows = range(array.offsets[row].as_py(), array.offsets[row + 1].as_py())
            return {keys.value(each): values.value(each) for each in rows}

        holds = "map" if plain.holds in ("str", "int") else None
        return Outflow(holds, array, get, 4, [keys, values])

    def _fields(self, array: Any, column: Column | None, name: str) -> list[Outflow]:
        """Columns that the type does not declare keep their names."""
        declared = {child.name: child for child in column.children} if column else {}
        fields = []
        if tag := declared.get(None):
            constant = self.outflow(pa.repeat(tag.members[0], len(array)), None, name)
            fields.append(replace(constant, key=tag.key))
        for index, each in enumerate(array.type):
            child, path = declared.get(each.name), f"{name}.{each.name}" if name else each.name
            options = child and child.declared
            if (options and options.exclude) or (tag and not child and each.name == tag.key):
                continue
            if options and options.flatten and _is.is_struct(each.type):
                part = array.field(index)
                if part.null_count:
                    part = pa.StructArray.from_arrays(part.flatten(), fields=list(part.type))
                    inner = self._fields(part, child, path)
                    fields += [replace(one, omits_null=True) for one in inner]
                else:
                    fields += self._fields(part, child, path)
                continue
            outflow = self.outflow(array.field(index), child, path)
            if options and options.extra and _is.is_map(each.type):
                fields.append(replace(outflow, holds=None, key=_EXTRA))
                continue
            omits = bool(child and child.null_is_absence)
            fields.append(replace(outflow, key=child.key if child else each.name, omits_null=omits))
        return sorted(fields, key=lambda each: each.key is _EXTRA)

    def _struct(self, array: Any, column: Column | None, name: str) -> Outflow:
        fields = self._fields(array, column, name)
        keys = [each.key for each in fields]
        if len(set(keys)) < len(keys):
            repeated = next(key for key in keys if keys.count(key) > 1)
            raise ValueError(f"Two columns would both be written as `{repeated}`")
        found = column and column.found
        config = getattr(found and found.cls, "__struct_config__", None)
        if column and found and (found.kind == "namedtuple" or (config and config.array_like)):
            by_key = dict(zip(keys, fields, strict=True))
            wanted = [
                each for each in column.children if not (each.declared and each.declared.exclude)
            ]
            if missing := [each.name for each in wanted if each.key not in by_key]:
                raise TypeError(f"`{found.cls.__name__}` is an array, and needs `{missing[0]}`")
            fields = [by_key[each.key] for each in wanted]
            return Outflow(
                "positions", array, lambda row: [each.value(row) for each in fields], 0, fields
            )

        def get(row: int) -> dict[str, Any]:
            record: dict[str, Any] = {}
            for each in fields:
                value = each.value(row)
                if each.key is _EXTRA:
                    record.update(value or ())
                elif value is not None or not each.omits_null:
                    record[each.key] = value
            return record

        return Outflow("fields", array, get, 0, fields)


# Stands for the key of an `extra` field, whose entries are written among the fields.
_EXTRA = "\0 extra fields"


def _uuid(data: bytes) -> UUID:
    return UUID(bytes=data)


def _refuse(name: str, type: Any) -> Any:
    raise TypeError(f"Column `{name}` has the type {type}, which cannot be written")
