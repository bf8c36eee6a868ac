"""validate, validate=True, and what convert makes of objects that are not builtins."""

import enum
import pickle
import sqlite3
import types
from collections import UserString, deque
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import PurePath
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

import pytest

import tercel
from support.child import run_code
from tercel import UNSET, After, Before, Codec, Meta, Struct, UnsetType, Untagged, convert, validate

Positive = Annotated[int, Meta(gt=0)]


def never(value):
    raise AssertionError("validate ran a function")


class Color(enum.Enum):
    RED = "red"


class Item(Struct, rename="upper"):
    count: Positive
    note: str | UnsetType = UNSET


@dataclass
class Box:
    items: list[Item]


class Pair(NamedTuple):
    a: int
    b: str


class Row(TypedDict):
    a: Positive


class Node(Struct):
    links: "list[Node]"
    size: Positive = 1


@pytest.mark.parametrize(
    ("annotation", "good", "bad", "code", "path"),
    [
        (int, 1, True, "int_type", ()),
        (float, 1, "1", "float_type", ()),
        (Positive, 10**30, -(10**30), "greater_than", ()),
        (Annotated[float, Meta(finite=True)], 1.0, float("nan"), "finite_number", ()),
        (Annotated[str, Meta(pattern="^a")], "ab", "b", "string_pattern_mismatch", ()),
        (Annotated[bytes, Meta(max_length=1)], b"a", b"ab", "bytes_too_long", ()),
        (bytes, b"", bytearray(), "bytes_type", ()),
        (date, date.min, datetime.min, "date_type", ()),
        (datetime, datetime.min, "2020-01-01T00:00:00", "datetime_type", ()),
        (Annotated[datetime, Meta(tz=True)], datetime.now(UTC), datetime.min, "timezone_aware", ()),
        (Annotated[timedelta, Meta(epoch="s")], timedelta(), 1, "time_delta_type", ()),
        (Annotated[Decimal, Meta(ge=0)], Decimal(0), Decimal(-1), "greater_than_equal", ()),
        (Color, Color.RED, "red", "enum", ()),
        (Literal["a", 1], 1, "b", "literal_error", ()),
        (Literal[Color.RED], Color.RED, "red", "literal_error", ()),
        (list[int], [1], (1,), "list_type", ()),
        (Sequence[int], (1,), (1, "a"), "int_type", (1,)),
        (Annotated[set[int], Meta(min_length=1)], {1}, set(), "too_short", ()),
        (Mapping[str, int], types.MappingProxyType({"a": 1}), {"a": None}, "int_type", ("a",)),
        (dict[int, Any], {1: object()}, {"a": 1}, "int_type", ()),
        (tuple[int, str], (1, "a"), (1, "a", 2), "too_long", ()),
        (Pair, Pair(1, "a"), Pair(1, 2), "string_type", (1,)),
        (Row, {"a": 1}, {}, "missing", ()),
        (Item, Item(1), {"count": 1}, "model_type", ()),
        (Item, Item(1, "a"), Item(UNSET), "int_type", ("count",)),
        (Box, Box([Item(1)]), Box([Item(1), Item(0)]), "greater_than", ("items", 1, "count")),
        (Item | int | None, None, Item(0), "greater_than", ("count",)),
        (PurePath, PurePath("a"), "a", "is_instance_of", ()),
        (deque[int], deque([1]), deque(["a"]), "int_type", (0,)),
        (Annotated[Positive, Before(never), After(never)], 1, 0, "greater_than", ()),
        (Annotated[Decimal, Codec(int, never, never)] | None, Decimal(1), 1, "decimal_type", ()),
        (Annotated[list[int] | list[str], Untagged], ["a"], [1, "a"], "string_type", (0,)),
    ],
)
def test_classes_and_constraints(annotation, good, bad, code, path):
    assert validate(good, annotation) is None
    with pytest.raises(tercel.ValidationError) as caught:
        validate(bad, type=annotation)
    assert (caught.value.code, caught.value.path) == (code, path)


def test_the_message_names_classes():
    with pytest.raises(
        tercel.ValidationError, match=r"^Expected `Item`, got `dict` - at `\$.items\[0\]`"
    ):
        validate(Box([{"count": 1}]))


def test_up_to_a_hundred_errors():
    with pytest.raises(tercel.ValidationError) as caught:
        validate([[[Box([Item(0)] * 150)]]], list[list[list[Box]]])
    assert [each.path[4] for each in caught.value.errors] == list(range(100))


def test_cycles_and_shared_objects_take_linear_time():
    nodes = [Node([]) for _ in range(40)]
    for node, following in zip(nodes, nodes[1:] + nodes[:1], strict=True):
        node.links += [following] * 3
    assert validate(nodes[0]) is None
    nodes[5].size = 0
    with pytest.raises(tercel.ValidationError, match="size"):
        validate(nodes[0])


class Checked(Struct, validate=True):
    count: Positive

    def __post_init__(self):
        assert self.count > 0


class Inheriting(Checked):
    name: str = ""


def test_a_class_that_validates():
    good = Inheriting(1)
    assert (
        pickle.loads(pickle.dumps(good))
        == tercel.json.decode(b'{"count":1}', type=Inheriting)
        == good
    )
    assert Inheriting.__struct_config__.validate
    with pytest.raises(tercel.ValidationError) as caught:
        Inheriting(0, 5)
    assert [each.path for each in caught.value.errors] == [("count",), ("name",)]
    with pytest.raises(tercel.ValidationError):
        tercel.structs.replace(good, count=0)


def test_decoding_does_not_validate_again():
    class Loose(Struct, validate=True):
        value: Annotated[int, After(str)]

    assert convert({"value": 1}, Loose).value == "1"


def test_a_getter_that_fails_is_no_missing_field():
    class Optional(Struct):
        a: int = 0

    class Remote:
        @property
        def a(self):
            raise ConnectionError

    class RemoteMapping(Mapping):
        __iter__ = __len__ = None

        def __getitem__(self, key):
            raise TypeError("the driver failed")

    with pytest.raises(ConnectionError):
        convert(Remote(), Optional, from_attributes=True)
    with pytest.raises(TypeError, match="driver"):
        convert(RemoteMapping(), Optional)
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        row = database.execute("select 1 as b").fetchone()
    assert convert(row, Optional, from_attributes=True) == Optional()


@pytest.mark.parametrize(
    "base",
    [datetime(2020, 1, 2), date(2020, 1, 2), datetime.min.time(), timedelta(1), Decimal("1.5")],
)
def test_a_subclass_converts_as_its_base(base):
    _, arguments, *_ = base.__reduce__()
    value = type("Subclass", (type(base),), {})(*arguments)
    assert convert(value, type(base)) == base
    with pytest.raises(tercel.ValidationError):
        convert(value, int)


def test_any_sequence_but_text_is_an_array():
    assert convert(range(2), list[int]) == convert(deque([0, 1]), list[int]) == [0, 1]
    assert convert(range(2), tuple[int, float]) == (0, 1.0)
    for text in "ab", b"ab", UserString("ab"):
        with pytest.raises(tercel.ValidationError):
            convert(text, list[Any])


def test_an_adapted_container_is_kept_only_if_it_is_right():
    bounded = deque([1], maxlen=3)
    assert convert(bounded, deque[int]) is bounded
    assert convert(deque([{"COUNT": 1}]), deque[Item]) == deque([Item(1)])
    with pytest.raises(tercel.ValidationError):
        convert(deque(["a"]), deque[int])


def test_numpy_scalars_convert_as_numbers():
    np = pytest.importorskip("numpy")
    values = convert(
        [np.int64(1), np.float32(0.5), np.float64(2), np.bool_(1)], tuple[int, float, float, bool]
    )
    assert [(type(value), value) for value in values] == [
        (int, 1),
        (float, 0.5),
        (float, 2),
        (bool, True),
    ]


def test_missing_values_of_pandas_convert_as_none():
    pandas = pytest.importorskip("pandas")
    assert convert([pandas.NaT, pandas.NA], list[datetime | None]) == [None, None]
    with pytest.raises(tercel.ValidationError):
        convert(pandas.NaT, datetime)


def test_class_variables_under_any_name():
    code = """
from __future__ import annotations
import typing as ty
from typing import ClassVar as Shared
import tercel
class A(tercel.Struct):
    a: ty.ClassVar[int] = 1
    b: Shared[int] = 2
    c: ty.Annotated[ty.ClassVar[int], 0] = 3
    d: ty.Final[int] = 4
print(*A.__struct_fields__)
"""
    assert run_code(code).split() == ["d"]


@pytest.mark.parametrize("hook", ["instance.__class__ = cls", "kept.append(object.__new__(cls))"])
def test_an_instance_of_a_class_that_is_leaving_the_collector(hook):
    code = f"""
import contextlib, gc, tercel
kept = []
class Base(tercel.Struct):
    a: object
    def __init_subclass__(cls):
        with contextlib.suppress(TypeError):
            {hook}
instance = Base([])
class Untracked(Base, gc=False): ...
print(type(instance).__name__, "__tercel_first_member__" in vars(Untracked))
del instance, kept[:]
gc.collect()
"""
    assert run_code(code).split() == ["Base", "False"]
