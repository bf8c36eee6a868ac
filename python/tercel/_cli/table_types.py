"""The type whose columns hold some records."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import GenericAlias, NoneType
from typing import Any, TypedDict
from uuid import UUID

from .. import bson
from .samples import Sample

_HAVE_COLUMNS = {bool, int, float, str, bytes, datetime, date, time, timedelta, Decimal, UUID}
_HAVE_COLUMNS |= {bson.ObjectId, bson.Decimal128}


def _model(fields: dict[str, Sample]) -> Any:
    """Only a TypedDict can have any text as a field's name."""
    hints = {key: _annotation(sample) for key, sample in fields.items()}
    return TypedDict("Record", hints, total=False)  # type: ignore[operator]


def _not_null(sample: Sample) -> Any:
    """Values of several kinds are `Any`, and so become JSON text."""
    kinds = sample.scalars - {NoneType}
    if float in kinds and not sample.has_wide_int:
        kinds -= {int}
    count = len(kinds) + (sample.items is not None) + (sample.mappings > 0)
    if count != 1 or not kinds <= _HAVE_COLUMNS:
        return Any if count else NoneType
    if kinds:
        return kinds.pop()
    if sample.items is not None:
        return GenericAlias(list, _annotation(sample.items))
    if sample.values is not None and sample.key_types in ({str}, {int}):
        return GenericAlias(dict, (*sample.key_types, _annotation(sample.values)))
    # Parquet has no struct without fields.
    return _model(sample.fields) if sample.fields else Any


def _annotation(sample: Sample) -> Any:
    found = _not_null(sample)
    return found | None if NoneType in sample.scalars and found not in (Any, NoneType) else found


def type_of_records(records: Iterable[Any]) -> Any | None:
    """None if they have no field. What is no mapping is passed over, for the reading to refuse."""
    fields: dict[str, Sample] = {}
    for record in records:
        for key, value in record.items() if isinstance(record, dict) else ():
            if type(key) is str:
                (fields.get(key) or fields.setdefault(key, Sample(1))).add(value)
    return _model(fields) if fields else None
