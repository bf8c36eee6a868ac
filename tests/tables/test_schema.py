"""The column that each type gets, and what it can hold."""

import dataclasses
import datetime as dt
import enum
import ipaddress
from collections import deque
from decimal import Decimal
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import pytest

import tercel
from support.formats import BY_NAME
from support.tables import ID, UTC, Box, Fruit, Level
from tercel import Codec, Meta, Raw, Struct, field

pa = pytest.importorskip("pyarrow")

from tercel.arrow import schema  # noqa: E402

BOX = pa.struct(
    [pa.field("size", pa.int64(), False), pa.field("labels", pa.list_(pa.string()), False)]
)
WORDS = pa.dictionary(pa.int32(), pa.string())
NOON = dt.datetime(2024, 1, 2, 12, tzinfo=UTC)


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Degrees:
    __tercel_codec__ = Codec(float, lambda number: Degrees(number), lambda self: self.number)

    def __init__(self, number):
        self.number = number


def with_field(annotation):
    return tercel.defstruct("Row", [("v", annotation)])


def read(fmt, annotation, values):
    """The column, and the errors."""
    errors = []
    chunks = [fmt.encode({"v": value}) + b"\n" * (fmt.name == "json") for value in values]
    table = fmt.load_batches(chunks, with_field(annotation), on_error=errors.append).read_all()
    table.validate(full=True)
    assert table.schema == schema(with_field(annotation))
    return table["v"], errors


@pytest.mark.parametrize(
    ("annotation", "type", "value", "cell"),
    [
        (bool, pa.bool_(), True, True),
        (int, pa.int64(), -5, -5),
        (float, pa.float64(), 2, 2.0),
        (str, pa.string(), "é", "é"),
        (bytearray, pa.binary(), b"\0", b"\0"),
        (Fruit, WORDS, "apple", "apple"),
        (Literal["a", "b"], WORDS, "b", "b"),
        (Level, pa.dictionary(pa.int32(), pa.int64()), -1, -1),
        (Literal[1, "a"], pa.string(), "a", '"a"'),
        (Access, pa.int64(), 3, 3),
        (dt.datetime, pa.timestamp("us", "UTC"), "2024-01-02T13:00:00+01:00", NOON),
        (dt.datetime, pa.timestamp("us", "UTC"), "2024-01-02T12:00:00", NOON),
        (
            Annotated[dt.datetime, Meta(tz=False)],
            pa.timestamp("us"),
            "2024-01-02T12:00:00",
            NOON.replace(tzinfo=None),
        ),
        (dt.date, pa.date32(), NOON.date(), NOON.date()),
        (dt.time, pa.time64("us"), "12:00:00", dt.time(12)),
        (dt.timedelta, pa.duration("us"), "PT2S", dt.timedelta(0, 2)),
        (type(ID), pa.string(), ID, str(ID)),
        (Decimal, pa.string(), Decimal("1.50"), "1.50"),
        (list[int], pa.list_(pa.int64()), [1], [1]),
        (deque[int], pa.list_(pa.int64()), [1], [1]),
        (dict[str, int], pa.map_(pa.string(), pa.int64()), {"a": 1}, [("a", 1)]),
        (dict, pa.map_(pa.string(), pa.string()), {"a": [1]}, [("a", "[1]")]),
        (Box, BOX, {"size": 1}, {"size": 1, "labels": []}),
        (Any, pa.string(), {"a": [1.5, None]}, '{"a":[1.5,null]}'),
        (Raw, pa.string(), {"a": "b"}, '{"a":"b"}'),
        (int | list[int], pa.string(), [1], "[1]"),
        (tuple[int, str], pa.string(), [1, "a"], '[1,"a"]'),
        (ipaddress.IPv4Address, pa.string(), "10.0.0.1", "10.0.0.1"),
        (Degrees, pa.float64(), 1.5, 1.5),
        (Annotated[Decimal, Codec(int, lambda n: Decimal(n) / 100, int)], pa.string(), 5, "0.05"),
        (Annotated[str, tercel.After(str.upper)], pa.string(), "a", "A"),
    ],
)
def test_usual_columns(fmt, annotation, type, value, cell):
    column, errors = read(fmt, annotation, [value])
    assert (column.type, column.to_pylist(), errors) == (type, [cell], [])
    column, errors = (
        read(fmt, annotation | None, [None, value]) if annotation is not Raw else (None, [])
    )
    assert column is None or (column.type, column.to_pylist(), errors) == (type, [None, cell], [])


@pytest.mark.parametrize(
    ("annotation", "type", "held", "refused"),
    [
        (int, pa.int64(), [2**63 - 1], [2**63]),
        (int, pa.int8(), [127, -128], [128, -129]),
        (int, pa.uint16(), [65535], [-1, 65536]),
        (int, pa.uint64(), [0, 2**64 - 1], [-1, 2**64]),
        (int, pa.float64(), [2**53], [2**53 + 1]),
        (int, pa.decimal128(30, 0), [10**29], [10**30]),
        (float, pa.float32(), [0.5, 2], [1e39]),
        (float, pa.int32(), [2.0], [2.5]),
        (
            Decimal,
            pa.decimal128(5, 2),
            [Decimal("-999.99"), Decimal("1.500")],
            ["1000", "0.001", "NaN"],
        ),
        (Decimal, pa.decimal256(50, 20), [Decimal("-1.5"), Decimal(10**29)], ["1e999999999"]),
        (str, pa.large_string(), ["a"], []),
        (str, pa.string_view(), ["a" * 20], []),
        (str, WORDS, ["a", "b", "a"], []),
        (bytes, pa.binary(2), [b"ab"], [b"abc"]),
        (type(ID), pa.uuid(), [ID], []),
        (Fruit, pa.string(), ["apple"], []),
        (Fruit, pa.dictionary(pa.int8(), pa.string()), ["péar"], []),
        (dt.datetime, pa.timestamp("s", "UTC"), [NOON], ["2024-01-02T12:00:00.5Z"]),
        (dt.datetime, pa.timestamp("ns", "UTC"), [NOON], ["2263-01-01T00:00:00Z"]),
        (dt.date, pa.date64(), [dt.date(1969, 1, 2)], []),
        (dt.time, pa.time32("ms"), [dt.time(1, 2, 3, 4000)], ["01:02:03.0001", "01:02:03Z"]),
        (dt.timedelta, pa.duration("us"), [dt.timedelta(-1, 5)], ["P999999999D"]),
        (list[int], pa.large_list(pa.int8()), [[1, 2]], [[1, 200]]),
        (list[int], pa.list_view(pa.int8()), [[1, 2], [3]], []),
        (list[float], pa.list_(pa.float32(), 2), [[1.0, 2.0]], [[1.0], [1.0, 2.0, 3.0]]),
    ],
)
def test_an_annotated_type_holds_a_value_exactly_or_refuses_it(annotation, type, held, refused):
    for nullable in Annotated[annotation, type] | None, Annotated[annotation | None, type]:
        column, errors = read(BY_NAME["json"], nullable, [*held, *refused, None, *held])
        assert (column.type, column.to_pylist()) == (type, [*held, None, *held])
        assert [(each.record, each.lineno, each.path[0]) for each in errors] == [
            (len(held) + number, len(held) + number, "v") for number in range(1, len(refused) + 1)
        ]
        assert all(isinstance(each, tercel.ValidationError) and each.raw for each in errors)


def test_float32_rounds():
    column, errors = read(BY_NAME["json"], Annotated[float, pa.float32()], [0.1, 16777217])
    assert (column.to_pylist(), errors) == ([0.10000000149011612, 16777216.0], [])


def test_a_misfit_says_where_it_is_and_not_what():
    class Row(Struct, rename="camel"):
        small_ones: dict[str, list[Annotated[int, pa.int8()]]] = field(default_factory=dict)
        hidden: dict[str, Annotated[int, pa.int8()]] = field(secret=True, default_factory=dict)

    errors = []
    lines = [b'{"smallOnes":{"k":[1,999]}}\n{"hidden":{"password":999}}']
    assert len(tercel.json.load_batches(lines, Row, on_error=errors.append).read_all()) == 0
    assert [(str(error), error.path) for error in errors] == [
        (
            "A column of type int8 cannot hold this value - at `$.smallOnes[...][1]`",
            ("smallOnes", "k", 1),
        ),
        ("A column of type int8 cannot hold this value - at `$.hidden`", ("hidden",)),
    ]


def test_names_and_nullability():
    class Row(Struct, rename="camel", tag=True):
        user_id: int
        note: str | None
        limit: int | tercel.UnsetType = tercel.UNSET

    class Typed(TypedDict):
        user_id: int
        note: str | None
        limit: NotRequired[int]

    expected = pa.schema(
        [pa.field("user_id", pa.int64(), False), ("note", pa.string()), ("limit", pa.int64())]
    )
    assert schema(Row) == schema(Typed) == expected


@dataclasses.dataclass
class Tree:
    name: str
    kids: "list[Tree]"


def test_a_type_that_holds_itself_goes_on_as_json():
    table = tercel.json.load_batches([b'{"name":"a","kids":[{"name":"b","kids":[]}]}'], Tree)
    assert table.read_all().to_pylist() == [{"name": "a", "kids": ['{"name":"b","kids":[]}']}]


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (int, "must be a Struct"),
        (list[Box], "must be a Struct"),
        (with_field(Annotated[str, pa.int32()]), "int32 cannot hold"),
        (with_field(Annotated[Fruit, pa.int32()]), "int32 cannot hold"),
        (with_field(Annotated[list[int], pa.int32()]), "int32 cannot hold"),
        (with_field(object), "No column is known"),
    ],
)
def test_types_without_columns(annotation, message):
    with pytest.raises(TypeError, match=message):
        schema(annotation)
