"""Encoding by annotations: codecs, epochs, flattened and computed fields, and `type=`."""

import copy
import dataclasses
import gc
import io
import pickle
import random
import subprocess
import sys
import types
import weakref
from collections import OrderedDict, deque
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from types import MappingProxyType
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypedDict, TypeVar

import pytest

import tercel
from tercel import UNSET, Codec, EncodeError, Meta, Struct, computed, defstruct, field
from tercel.compat import json as compat_json
from tercel.compat import orjson as compat_orjson

T = TypeVar("T")
Cents = Annotated[Decimal, Codec(int, lambda n: Decimal(n) / 100, lambda d: int(d * 100))]
Millis = Annotated[datetime, Meta(epoch="ms")]
D = Decimal("1.25")


class Pair(NamedTuple):
    price: Cents
    note: str


class Line(TypedDict):
    price: Cents


class Box(Struct, Generic[T]):
    item: T


class Address(Struct, rename="upper"):
    city: str
    fee: Cents = Decimal(0)


class User(Struct):
    name: str


class Admin(User):
    password: str


class Money:
    def __init__(self, text):
        self.text = text

    __tercel_codec__ = Codec(str, lambda text: Money(text), lambda money: money.text)


def define_attrs(name, fields):
    attrs = pytest.importorskip("attrs")
    return attrs.define(type(name, (), {"__annotations__": dict(fields)}))


DEFINERS = [defstruct, dataclasses.make_dataclass, define_attrs]

PLACES = [
    (Cents, D, 125),
    (Cents | None, None, None),
    (Cents | None, D, 125),
    (Cents | str, "free", "free"),
    (Cents | str, D, 125),
    (list[Cents], [D, D], [125, 125]),
    (list[Cents], deque([D]), [125]),
    (deque[Cents], deque([D]), [125]),
    (tuple[str, Cents], ("a", D), ["a", 125]),
    (tuple[Cents, ...], (D,), [125]),
    (dict[str, list[Cents | None]], {"a": [D, None]}, {"a": [125, None]}),
    (dict[str, Cents], MappingProxyType({"a": D}), {"a": 125}),
    (OrderedDict[str, Cents], OrderedDict(a=D), {"a": 125}),
    (dict[Cents, Cents], {D: D}, {125: 125}),
    (frozenset[Cents], frozenset([D]), frozenset([125])),
    (Pair, Pair(D, "x"), [125, "x"]),
    (Line, {"price": D}, {"price": 125}),
    (Box[Cents], Box(D), {"item": 125}),
    (list[Box[list[Cents]]], [Box([D])], [{"item": [125]}]),
    (list[Cents] | dict[str, Millis], [D], [125]),
    (Annotated[str, Codec(list[Cents], str, lambda text: [Decimal(text)])], "1.25", [125]),
    (list[Millis], [datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)], [1000]),
    (list[Money], [Money("1 EUR")], ["1 EUR"]),
]


@pytest.mark.parametrize("define", DEFINERS)
@pytest.mark.parametrize(("annotation", "value", "plain"), PLACES, ids=range(len(PLACES)))
def test_codecs_at_any_depth_of_a_field(fmt, define, annotation, value, plain):
    cls = define("Holder", [("a", int), ("b", annotation)])
    expected = fmt.encode({"a": 1, "b": plain})
    assert fmt.encode(cls(1, value)) == expected
    assert fmt.encode(cls(1, value), type=cls) == expected
    assert fmt.encode(cls(1, value), type_hooks={complex: str}) == expected


@pytest.mark.parametrize(("annotation", "value", "plain"), PLACES, ids=range(len(PLACES)))
def test_codecs_under_type(annotation, value, plain):
    expected = tercel.json.encode(plain)
    encoder = tercel.json.Encoder(type=annotation)
    assert encoder.encode(value) == tercel.json.encode(value, type=annotation) == expected
    assert encoder.encode_lines([value]) == expected + b"\n"
    assert tercel.json.encode(tercel.to_builtins(value, type=annotation)) == expected


def test_streams_take_type(fmt):
    for array in (False, True) if fmt.name != "bson" else (False,):
        ours, plain = io.BytesIO(), io.BytesIO()
        module = getattr(tercel, fmt.name)
        module.dump_iter([Admin("a", "x")] * 7, ours, type=User, array=array)
        module.dump_iter([User("a")] * 7, plain, array=array)
        assert ours.getvalue() == plain.getvalue()


@pytest.mark.parametrize(
    ("unit", "count"), [("s", -2), ("ms", -1001), ("us", -1_000_001), ("ns", -1_000_001_000)]
)
def test_epochs_floor(unit, count):
    length = timedelta(microseconds=-1_000_001)
    moment = (datetime(1970, 1, 1, tzinfo=UTC) + length).astimezone(timezone(timedelta(hours=2)))
    for value in length, moment:
        assert tercel.to_builtins(value, type=Annotated[type(value), Meta(epoch=unit)]) == count


def test_an_epoch_beyond_64_bits():
    nanos = Annotated[timedelta, Meta(epoch="ns")]
    assert tercel.to_builtins(timedelta(10**6, 0, 1), type=nanos) == 864 * 10**17 + 1000


def test_errors_have_the_path_in_the_names_of_the_message(fmt):
    class Event(Struct, rename="upper"):
        times: dict[str, list[Millis]]
        price: Cents = D

    with pytest.raises(EncodeError, match="naive") as caught:
        fmt.encode(Event({"k": [datetime(2020, 1, 1)]}))
    assert caught.value.__notes__ == ["at `$.TIMES.k[0]`"]
    with pytest.raises(ValueError, match="NaN") as caught:
        fmt.encode({"e": Event({}, Decimal("nan"))})
    assert caught.value.__notes__ == ["at `$.e.PRICE`"]


def test_the_codec_of_a_class(fmt):
    class Euros(Money):
        pass

    class Loud(str):
        __tercel_codec__ = Codec(str, str, str.upper)

    class Same(str):
        __tercel_codec__ = Codec(str, str, lambda value: value)

    value = {"a": [Money("1"), Euros("2"), Loud("x"), Same("y")], Loud("k"): {Money("m"): 1}}
    assert fmt.encode(value) == fmt.encode({"a": ["1", "2", "X", "y"], "K": {"m": 1}})


def test_a_codec_that_is_added_changed_and_removed():
    class Point(Struct):
        x: int

    assert tercel.json.encode(Point(1)) == b'{"x":1}'
    Point.__tercel_codec__ = Codec(int, Point, lambda point: point.x)
    assert tercel.json.encode(Point(1)) == b"1"
    Point.__tercel_codec__ = Codec(int, Point, lambda point: -point.x)
    assert tercel.json.encode(Point(1)) == b"-1"
    del Point.__tercel_codec__
    assert tercel.json.encode(Point(1)) == b'{"x":1}'


def test_precedence():
    cls = defstruct("Holder", [("a", Annotated[Money, Codec(int, Money, lambda _: 1)]), "b"])
    value = cls(Money("own"), Money("own"))
    assert tercel.to_builtins(value, enc_hook=repr) == {"a": 1, "b": "own"}
    assert tercel.to_builtins(value, type_hooks={Money: lambda _: 2}) == {"a": 2, "b": 2}


def test_drop_ins_ignore_codecs():
    cls = dataclasses.make_dataclass("Event", [("at", Millis)])
    value = cls(datetime(2020, 1, 1, tzinfo=UTC))
    assert tercel.json.encode(value) == b'{"at":1577836800000}'
    assert compat_orjson.dumps(value) == b'{"at":"2020-01-01T00:00:00+00:00"}'
    for dumps in compat_orjson.dumps, compat_json.dumps:
        with pytest.raises(TypeError):
            dumps(Money("1"))


class Order(Struct, tag="order"):
    id: int
    address: Address | None = field(flatten=True, default=None)
    rest: dict[str, Cents] = field(extra=True, default_factory=dict)

    @computed
    def total(self) -> Cents:
        return D * self.id


def test_flattened_and_computed_fields(fmt):
    value = Order(2, Address("Oslo", D), {"tip": D})
    plain = {"type": "order", "id": 2, "CITY": "Oslo", "FEE": 125, "total": 250, "tip": 125}
    for options in {}, {"order": "sorted"}:
        assert fmt.encode(value, **options) == fmt.encode(plain, **options)
    assert fmt.encode(Order(0)) == fmt.encode({"type": "order", "id": 0, "total": 0})


def test_clashes_and_wrong_parts():
    class Numbered(Address, rename=None):
        id: int = 0

    for key in "CITY", "total":
        with pytest.raises(EncodeError, match=f"key '{key}' twice"):
            tercel.json.encode(Order(1, Address("Oslo"), {key: D}))
    with pytest.raises(TypeError, match="key 'id' twice"):
        tercel.json.encode(Order(1, Numbered("Oslo")))
    with pytest.raises(EncodeError, match="must be a `Address`, got `dict`"):
        tercel.json.encode(Order(1, {}))
    with pytest.raises(TypeError, match="both have the key 'name'"):
        tercel.json.encode(
            defstruct("Both", ["name", ("user", User, field(flatten=True))])("a", User("b"))
        )


@pytest.mark.parametrize("define", DEFINERS)
def test_computed_fields_of_each_kind_of_model(fmt, define):
    cls = define("Square", [("side", int)])
    assert fmt.round_trip(cls(3)) == {"side": 3}
    cls.area = computed(lambda self: 36 // self.side if self.side > 0 else UNSET)
    assert list(fmt.round_trip(cls(6)).items()) == [("side", 6), ("area", 6)]
    assert fmt.round_trip(cls(0)) == {"side": 0}
    with pytest.raises(TypeError) as caught:
        fmt.encode(cls("a"))
    assert caught.value.__notes__ == ["at `$.area`"]


def test_an_array_like_struct():
    cls = defstruct("Row", [("a", Cents), ("b", Any)], array_like=True, tag=True)
    assert tercel.json.encode(cls(D, None)) == b'["Row",125,null]'


@pytest.mark.parametrize("define", DEFINERS)
def test_type_keeps_to_the_declared_fields(fmt, define):
    base = define("Base", [("name", str)])
    derived = type(base)("Derived", (base,), {"__annotations__": {"password": str}})
    if define is dataclasses.make_dataclass:
        derived = dataclasses.dataclass(derived)
    elif define is define_attrs:
        derived = pytest.importorskip("attrs").define(derived)
    outer = define("Outer", [("one", base | None), ("many", dict[str, list[base]])])
    value = outer(derived("a", "x"), {"k": [derived("b", "y"), base("c")]})
    plain = {"one": {"name": "a"}, "many": {"k": [{"name": "b"}, {"name": "c"}]}}
    assert fmt.decode(fmt.encode(value, type=outer)) == plain
    assert fmt.round_trip(value)["one"] == {"name": "a", "password": "x"}


class Cat(TypedDict):
    kind: Literal["cat"]
    price: Cents


class Dog(TypedDict):
    kind: Literal["dog"]
    price: Decimal


def test_type_chooses_a_member_of_a_union():
    values = [Admin("a", "x"), Address("b"), 5, None]
    assert tercel.to_builtins(values, type=list[User | Address | float | None]) == [
        {"name": "a"},
        {"CITY": "b", "FEE": 0},
        5,
        None,
    ]
    pets = [{"kind": "dog", "price": D, "secret": 1}, {"kind": "cat", "price": D}]
    assert tercel.to_builtins(pets, type=list[Cat | Dog]) == [
        {"kind": "dog", "price": "1.25"},
        {"kind": "cat", "price": 125},
    ]


@pytest.mark.parametrize(
    ("value", "annotation", "path"),
    [
        ({"name": "a"}, User, "$"),
        ([User("a"), Address("b")], list[User], "$[1]"),
        (Admin("a", "x"), list[User], "$"),
        (Box(Admin("a", "x")), Box[Address | Order], "$.item"),
    ],
)
def test_a_model_of_the_wrong_class(value, annotation, path):
    with pytest.raises(EncodeError, match="Expected") as caught:
        tercel.json.encode(value, type=annotation)
    assert caught.value.__notes__ == [f"at `{path}`"]


def test_type_checks_no_constraint_and_must_be_a_type():
    assert tercel.json.encode(-1, type=Annotated[int, Meta(gt=0)]) == b"-1"
    assert tercel.json.encode(D, type=Annotated[Cents, []]) == b"125"
    with pytest.raises(TypeError):
        tercel.json.Encoder(type=5)
    encoder = pickle.loads(pickle.dumps(tercel.json.Encoder(type=User)))
    assert (encoder.type, encoder.encode(Admin("a", "x"))) == (User, b'{"name":"a"}')


POSTPONED = """
from __future__ import annotations
import dataclasses, datetime as dt, typing, tercel

Twice = typing.Annotated[int, tercel.Codec(int, int, lambda n: 2 * n)]
Tree = list[typing.Union[Twice, "Tree"]]

def stamp():
    return typing.Annotated[dt.timedelta, tercel.Meta(epoch="s")]

class Inner(typing.TypedDict):
    a: Twice

@dataclasses.dataclass
class Sample:
    unknown: Missing
    field: %s
"""


@pytest.mark.parametrize(
    ("annotation", "value", "plain"),
    [
        ("Twice", 1, 2),
        ("list[Twice | None]", [1], [2]),
        ("typing.Annotated[dt.timedelta, tercel.Meta(epoch='s')]", timedelta(1), 86400),
        ("typing.Annotated[int, tercel.Codec(str, int, str)]", 1, "1"),
        ("stamp()", timedelta(1), 86400),
        ("Inner", {"a": 1}, {"a": 2}),
        ("Tree", [1, [2, [3]]], [2, [4, [6]]]),
    ],
)
def test_postponed_annotations_beside_one_that_cannot_be_evaluated(
    monkeypatch, annotation, value, plain
):
    module = types.ModuleType("postponed")
    monkeypatch.setitem(sys.modules, "postponed", module)
    exec(POSTPONED % annotation, vars(module))
    assert tercel.to_builtins(module.Sample(0, value)) == {"unknown": 0, "field": plain}


def test_a_model_without_codecs_compiles_nothing():
    code = """if True:
        import sys, tercel
        had_typing = "typing" in sys.modules
        class A(tercel.Struct):
            a: "list[int]"
        tercel.json.encode(A([1]))
        assert had_typing or "typing" not in sys.modules
        from typing import Annotated, Optional
        class B(tercel.Struct):
            a: Optional[list[A]]
            b: Annotated[int, tercel.Meta(gt=0)]
            c: "Annotated[Optional[A], tercel.Meta(title='c')]"
        tercel.json.encode(B(None, 1, None))
        assert "tercel._types.encoding" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_forms_do_not_keep_a_class_alive():
    def use():
        cls = defstruct("Gone", [("a", Annotated[int, Codec(int, int, abs)])])
        cls.own = computed(lambda _: cls.__name__)
        tercel.json.encode(cls(1))
        tercel.json.encode([cls(1)], type=list[cls])
        assert copy.deepcopy(cls.__tercel_form__) is None
        return weakref.ref(cls)

    reference = use()
    gc.collect()
    gc.collect()
    assert reference() is None


def test_codecs_that_change_things_or_never_end(fmt):
    def meddle(value):
        items.clear()
        holder.items = None
        gc.collect()
        return value

    meddling = Annotated[int, Codec(int, int, meddle)]
    items = [1000, 2000]
    holder = defstruct("Holder", [("items", list[meddling]), "last"])(items, [3])
    assert fmt.round_trip(holder) == {"items": [1000, 2000], "last": [3]}

    class Endless:
        __tercel_codec__ = Codec(Any, str, lambda value: [value])

    with pytest.raises(RecursionError):
        fmt.dumps(Endless())


def test_a_word_in_an_annotation_may_name_a_proxy(monkeypatch):
    class Proxy:
        def __getattribute__(self, name):
            raise OSError("outside of a request")

    monkeypatch.setitem(globals(), "request", Proxy())
    cls = defstruct("Sample", [("a", "Literal['request']")], module=__name__)
    assert tercel.json.encode(cls("request")) == b'{"a":"request"}'


def test_a_class_with_a_form_travels_by_value():
    cloudpickle = pytest.importorskip("cloudpickle")
    for define in defstruct, dataclasses.make_dataclass:
        value = define("Travels", [("a", Cents)])(D)
        assert tercel.json.encode(value) == b'{"a":125}'
        assert tercel.json.encode(cloudpickle.loads(cloudpickle.dumps(value))) == b'{"a":125}'


def test_a_flattened_part_that_a_codec_replaces():
    def replace(number):
        value.user = Admin("a", "x")
        return number

    fields = [("n", Annotated[int, Codec(int, int, abs)]), ("user", User, field(flatten=True))]
    assert tercel.json.encode(defstruct("Flat", fields, tag=1)(-1, User("a"))) == (
        b'{"type":1,"n":1,"name":"a"}'
    )
    fields[0] = "n", Annotated[int, Codec(int, int, replace)]
    value = defstruct("Flat", fields)(1, User("a"))
    # The fast path has settled on the part's class by then. The plain one has not.
    try:
        assert tercel.json.encode(value) == b'{"n":1,"name":"a","password":"x"}'
    except EncodeError as error:
        assert "changed" in str(error)


class Card(Struct):
    kind: Literal["card"]
    expires: Millis


class Cash(Struct):
    kind: Literal["cash"]


class Sale(Struct):
    at: Millis | None
    exact: Annotated[datetime, Meta(epoch="ns")]
    payment: Card | Cash | None
    buyer: User
    parts: list[Card]


def test_models_written_without_objects_agree_with_the_plain_path(fmt):
    rng = random.Random(0)

    def moment():
        zone = timezone(timedelta(seconds=rng.choice([0, 7200, -19800, 61])))
        return datetime(1970, 1, 1, tzinfo=zone) + timedelta(seconds=rng.uniform(-2e9, 2e9))

    sales = [
        Sale(
            rng.choice([None, moment()]),
            moment(),
            rng.choice([None, Cash("cash"), Card("card", moment())]),
            rng.choice([User("a"), Admin("b", "x")]),
            [Card("card", moment()) for _ in range(rng.randrange(3))],
        )
        for _ in range(200)
    ]
    # Any hook at all sends every value down the plain path.
    plainly = {"type_hooks": {complex: str}}
    for options in {}, {"type": dict[str, list[Sale]]}:
        assert fmt.encode({"s": sales}, **options) == fmt.encode({"s": sales}, **options, **plainly)
    sales[7].parts = [Card("card", moment()), Cash("cash")]
    for options in {}, plainly:
        with pytest.raises(EncodeError, match="Expected `Card`") as caught:
            fmt.encode({"s": sales}, type=dict[str, list[Sale]], **options)
        assert caught.value.__notes__ == ["at `$.s[7].parts[1]`"]
