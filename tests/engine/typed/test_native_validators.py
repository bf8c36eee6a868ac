"""Validators around a format's own class, whose untyped value is a standard one."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated
from uuid import UUID

import pytest

import tercel
from tercel import After, Before, Untagged, ValidationError, bson, msgpack
from tercel.bson import Binary, DateTimeMS
from tercel.msgpack import Ext

MOMENT = datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)


def same(value):
    return value


@pytest.mark.parametrize(
    ("format", "value"),
    [(bson, DateTimeMS(-5)), (bson, Binary(b"a" * 16, 4)), (msgpack, Ext(-1, b"\0\0\0\1"))],
    ids=["DateTimeMS", "Binary", "Ext"],
)
def test_a_validator_that_changes_nothing(format, value):
    cls, message = type(value), format.encode({"v": [value]})
    for annotation in (
        list[Annotated[cls, Before(same)]],
        list[Annotated[cls | None, Before(same)]],
        Annotated[list[cls], Before(same)],
        list[Annotated[cls, After(same)] | int],
        list[Annotated[int | cls, Untagged]],
    ):
        [decoded] = format.decode(message, type=dict[str, annotation])["v"]
        assert (type(decoded), decoded) == (cls, value), annotation


def decoded(value, annotation):
    return bson.decode(bson.encode({"v": value}), type=dict[str, annotation])["v"]


def test_the_result_is_checked_as_if_the_message_had_held_it():
    parse = Before(datetime.fromisoformat)
    assert decoded(MOMENT.isoformat(), Annotated[DateTimeMS, parse]) == DateTimeMS(1000)
    assert type(decoded(MOMENT, Annotated[DateTimeMS | datetime, Before(same)])) is datetime
    with pytest.raises(ValidationError, match="Expected `Binary`, got `datetime`"):
        decoded(MOMENT, Annotated[Binary, Before(same)])
    with pytest.raises(ValidationError, match="Expected `DateTimeMS`, got `datetime`"):
        tercel.convert(MOMENT, Annotated[DateTimeMS, Before(same)])


def test_a_class_that_is_also_read_from_text():
    assert decoded(UUID(int=1), bson.ObjectId | Binary) == Binary(UUID(int=1).bytes, 4)
    for value in MOMENT, UUID(int=1):
        for cls in bson.ObjectId, bson.Decimal128, Path:
            with pytest.raises(ValidationError, match="Expected"):
                decoded(value, cls)
