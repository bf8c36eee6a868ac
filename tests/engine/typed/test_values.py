"""Each kind of type, in every format and in convert."""

import collections
import dataclasses
import datetime as dt
import enum
import gc
import ipaddress
import pathlib
import pickle
import uuid
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

import pytest

import tercel
from tercel import Meta, Struct, field


class Color(enum.Enum):
    RED = "red"
    ONE = "é" * 20


class Bits(enum.Flag):
    A = 1
    B = 2


class Point(NamedTuple):
    x: int
    y: int = 5


class Movie(TypedDict):
    title: str
    year: NotRequired[int]
    rank: NotRequired[int]


@dataclasses.dataclass
class Basket:
    owner: str
    items: list[int] = dataclasses.field(default_factory=list)


class Row(Struct, array_like=True):
    a: int
    b: str = "b"


class Tree(Struct):
    children: "list[Tree]" = field(default_factory=list)


class Name(str):
    pass


class Count(int):
    pass


MOMENT = dt.datetime(2024, 5, 6, 7, 8, 9, 123000, dt.UTC)
ROUND_TRIPS = [
    (None, None),
    (bool, True),
    (int, -(2**63)),
    (int, 2**40),
    (float, 1.5),
    (str, "naïve \n" * 30),
    (bytes, bytes(range(256))),
    (bytearray, bytearray(b"ab")),
    (dt.datetime, MOMENT),
    (dt.date, MOMENT.date()),
    (dt.time, MOMENT.timetz()),
    (dt.timedelta, dt.timedelta(-3, 4, 5)),
    (uuid.UUID, uuid.UUID(int=2**127 + 5)),
    (uuid.UUID, uuid.UUID(int=5)),
    (Decimal, Decimal("-1.50")),
    (Color, Color.ONE),
    (Bits, Bits.A | Bits.B),
    (Literal[1, "a", True, None], True),
    (list[int | None], [1, None]),
    (set[str], {"a"}),
    (frozenset[tuple[int, ...]], frozenset({(1, 2)})),
    (tuple[int, str], (1, "a")),
    (dict[int, list[float]], {1: [2.5]}),
    (dict[uuid.UUID, Color], {uuid.UUID(int=1): Color.RED}),
    (dict[str, Any], {"a": [1, {"b": None}]}),
    (Point, Point(1, 2)),
    (Movie, {"rank": 1, "title": "x", "year": 2}),
    (Basket, Basket("me", [1])),
    (Row, Row(1, "x")),
    (Tree, Tree([Tree(), Tree([Tree()])])),
    (pathlib.PurePosixPath, pathlib.PurePosixPath("/a/b")),
    (ipaddress.IPv4Address, ipaddress.IPv4Address("192.0.2.1")),
    (ipaddress.IPv6Network, ipaddress.IPv6Network("2001:db8::/32")),
    (collections.deque[dt.date], collections.deque([MOMENT.date()])),
    (collections.OrderedDict[str, int], collections.OrderedDict(b=1, a=2)),
    (Name | None, Name("x")),
    (dict[Count, Name], {Count(1): Name("x")}),
]


@pytest.mark.parametrize(("annotation", "value"), ROUND_TRIPS, ids=lambda x: str(x)[:30])
@pytest.mark.parametrize("all_errors", [False, True])
def test_round_trip(route, annotation, value, all_errors):
    sent = value if route.fmt else tercel.to_builtins(value)
    result = route(sent, annotation, all_errors=all_errors)
    assert (result, type(result), repr(result)) == (value, type(value), repr(value))


def test_dicts_whose_keys_repeat_and_vary(route):
    day = dt.date(2024, 1, 2)
    keys = ["ab", "ab", "ab", "abc", "a", "", "ba", "ab", "é", "ab"]
    dicts = [{key: [day] for key in each} for each in keys * 3]
    dicts += [{"a": [], "k" * 100: [day], "b": []}, {str(i): [] for i in range(300)}] * 3
    result = route(tercel.to_builtins(dicts), list[dict[str, list[dt.date]]])
    assert repr(result) == repr(dicts)
    assert all(gc.is_tracked(each) for each in result if each)
    error = route.error([{"a": 1, "b": 2}] * 3 + [{"a": 1, "b": ""}], list[dict[str, int]])
    assert route.path(error) == (3, "b")


def test_made_values_behave_like_constructed_ones(route):
    values = MOMENT, uuid.UUID(int=2**127)
    made = route(tercel.to_builtins(values), tuple[dt.datetime, uuid.UUID])
    assert (hash(made), pickle.dumps(made)) == (hash(values), pickle.dumps(values))
    naive = route("0001-02-03T04:05:06.000007", dt.datetime)
    assert pickle.dumps(naive) == pickle.dumps(dt.datetime(1, 2, 3, 4, 5, 6, 7))


def test_defaults(route):
    assert route([1], Point) == (1, 5)
    assert route([1], Row) == Row(1, "b")
    assert route([1, "x", [2], 3], Row) == Row(1, "x")
    first, second = route([{"owner": "a"}] * 2, list[Basket])
    assert first.items == [] and first.items is not second.items


def test_fields_in_any_order_and_spelling(route):
    names = ["a", "é", "k" * 48, "k" * 49, "k" * 20 + "x" + "k" * 20, "k" * 41, "a b", ""]
    cls = tercel.defstruct("S", [(f"f{i}", int, field(name=n)) for i, n in enumerate(names)])
    entries = [(name, i) for i, name in enumerate(names)]
    messages = [dict([*entries[i:], ("k" * 47, [1]), *entries[:i]]) for i in range(len(names))]
    assert route(messages * 2, list[cls]) == [cls(*range(len(names)))] * 2 * len(names)


def test_keys_that_need_escapes(route):
    hints = {'a"b': int, "c\\": int, "\n": int}
    assert (
        route([dict.fromkeys(hints, 1)] * 2, list[TypedDict("T", hints)])
        == [dict.fromkeys(hints, 1)] * 2
    )


def test_wide_records(route):
    cls = tercel.defstruct("Wide", [(f"f{i}", int, i) for i in range(1100)])
    assert route({"f1099": -1}, cls) == cls(f1099=-1)


def test_extra_fields(route):
    class Open(Struct, tag=True):
        a: int
        rest: dict[str, dt.date] = field(extra=True, default_factory=dict)

    day = dt.date(2024, 1, 2)
    message = {"x": "2024-01-02", "type": "Open", "a": 1, "rest": "2024-01-02"}
    assert route(message, Open) == Open(1, {"x": day, "rest": day})
    assert route({"a": 1}, Open) == Open(1, {})
    assert route.refusal({"x": 1}, Open) == "Expected `date`, got `int` - at `$.x`"


def test_lax_coercions(route):
    annotation = tuple[int, float, bool, None, dt.datetime, dt.timedelta, int]
    sent = ["1", "2.5", "TRUE", "null", 0, "1.5", 3.0]
    wanted = (1, 2.5, True, None, dt.datetime(1970, 1, 1, tzinfo=dt.UTC), dt.timedelta(0, 1.5), 3)
    assert repr(route(sent, annotation, strict=False)) == repr(wanted)
    assert route.refusal(sent, annotation) == "Expected `int`, got `str` - at `$[0]`"


def test_constraint_on_an_optional(route):
    short = Annotated[str | None, Meta(max_length=3)]
    assert route.refusal("abcd", short) == "Expected `str` of length <= 3"
    assert route(None, short) is None


@pytest.mark.parametrize(
    ("step", "multiples", "others"),
    [
        (0.01, [19.99, 0.07, -0.29, 0.0, 1e20, 123456789012345.67], [19.995, 0.1 + 0.2, 1e-9]),
        (0.1, [0.3, 2.0], [0.35]),
        (3e-20, [9e-20, 3.0], [1e-19, 1.0]),
    ],
)
def test_float_multiples_go_by_their_digits(route, step, multiples, others):
    annotation = Annotated[float, Meta(multiple_of=step)]
    assert route(multiples, list[annotation]) == multiples
    for value in others:
        assert route.refusal(value, annotation) == f"Expected `float` that's a multiple of {step}"


def test_decimal_constraints(route):
    price = Annotated[Decimal, Meta(gt=0.1, multiple_of=0.05)]
    assert route(["0.15", "1E+999999999"], list[price]) == [
        Decimal("0.15"),
        Decimal("1E+999999999"),
    ]
    assert route.refusal("0.10", price) == "Expected `decimal` > 0.1"
    assert route.refusal("sNaN", price) == "Expected `decimal` > 0.1"
    assert route.refusal(Decimal("0.16"), price) == "Expected `decimal` that's a multiple of 0.05"


def test_a_struct_is_tracked_only_if_it_holds_a_container(route):
    class Box(Struct):
        content: Any

    plain, nested = route([{"content": 1}, {"content": []}], list[Box])
    assert (gc.is_tracked(plain), gc.is_tracked(nested)) == (False, True)


def test_a_named_tuple_hashes_as_a_tuple(route):
    assert hash(route([1, 2], Point)) == hash((1, 2))


def test_a_dataclass_may_extend_a_builtin(route):
    @dataclasses.dataclass
    class Bag(dict):
        a: int

    bag = route({"a": 1}, Bag)
    bag["k"] = 2
    assert (bag.a, dict(bag)) == (1, {"k": 2})


def test_attrs(route):
    attrs = pytest.importorskip("attrs")

    @attrs.frozen
    class Positive:
        n: int = attrs.field(validator=attrs.validators.gt(0))

    assert route({"n": 1}, Positive) == Positive(1)
    assert route.refusal([{"n": 0}], list[Positive]) == "'n' must be > 0: 0 - at `$[0]`"
