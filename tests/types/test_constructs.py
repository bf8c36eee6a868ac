"""Each construct of the typing specification is checked, or is refused."""

import dataclasses
import enum
import textwrap
import types
import typing
from collections import abc, deque
from datetime import date, timedelta
from typing import (
    Annotated,
    ClassVar,
    Final,
    Generic,
    Literal,
    LiteralString,
    Never,
    NotRequired,
    Optional,
    Required,
    Self,
    TypeVarTuple,
    Union,
    Unpack,
)

import pytest
from typing_extensions import ReadOnly, TypedDict, TypeVar

import tercel
from support.child import run_code
from tercel import Struct, Untagged, ValidationError, convert

DAY, TEXT = date(2024, 5, 6), "2024-05-06"
T = TypeVar("T")
Ts = TypeVarTuple("Ts")
Dated = TypeVar("Dated", default=date)
Many = TypeVar("Many", default=list[Dated])
Tree = int | list["Tree"]
Json = Union[int, None, list["Json"], dict[str, "Json"]]  # noqa: UP007
Grove = Union[T, list["Grove[T]"]]  # noqa: UP007


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


class Level(enum.IntEnum):
    LOW = 1


class Ratio(enum.Enum):
    HALF = 0.5
    WHOLE = 1


class Corner(enum.Enum):
    ORIGIN = (0, 0)
    NAMED = ("a", (1.5, None))


def define(kind, name, hints, *bases):
    """A class of one of the three kinds of model. It inherits from `bases` if there are any."""
    root = {"struct": Struct, "typeddict": TypedDict, "dataclass": object}[kind]
    is_root = all(typing.get_origin(base) is Generic for base in bases)
    bases = (root, *bases) if is_root and root is not object else bases
    body = {"__module__": __name__, "__annotations__": hints}
    cls = types.new_class(name, bases, {}, lambda ns: ns.update(body))
    return dataclasses.dataclass(cls) if kind == "dataclass" else cls


def field_of(value, name="x"):
    return value[name] if isinstance(value, dict) else getattr(value, name)


def refuses(message, annotation):
    with pytest.raises(ValidationError) as caught:
        convert(message, annotation)
    return caught.value


@pytest.fixture(params=["struct", "dataclass", "typeddict"])
def kind(request):
    return request.param


CHECKED = [
    (Literal[Size.SMALL], "s", Size.SMALL, "l"),
    (Literal[Size.SMALL, Level.LOW, "x"], 1, Level.LOW, 2),
    (Literal[Size.SMALL] | str, "s", Size.SMALL, 1),
    (Ratio, 0.5, Ratio.HALF, 0.25),
    (Ratio | str, 1, Ratio.WHOLE, 2),
    (Corner, ["a", [1.5, None]], Corner.NAMED, [0, 1]),
    (Tree, [1, [[2]]], [1, [[2]]], [1, [["2"]]]),
    (Json, {"a": [None, {"b": 1}]}, {"a": [None, {"b": 1}]}, {"a": [{"b": [1.5]}]}),
    (LiteralString, "a", "a", 1),
    (Dated, TEXT, DAY, 1),
    (Many, [TEXT], [DAY], [1]),
    (tuple[int, *tuple[date, str]], [1, TEXT, "a"], (1, DAY, "a"), [1, [TEXT, "a"]]),
    (tuple[Unpack[tuple[date, ...]]], [TEXT, TEXT], (DAY, DAY), [[TEXT]]),  # noqa: UP044
    (abc.Iterable[date], [TEXT], [DAY], [1]),
    (deque[int], [1], deque([1]), ["a"]),
]


@pytest.mark.parametrize(("annotation", "good", "result", "bad"), CHECKED, ids=str)
def test_what_is_checked(kind, fmt, annotation, good, result, bad):
    cls = define(kind, "Model", {"x": annotation})
    for value in fmt.decode(fmt.encode({"x": good}), type=cls), convert({"x": good}, cls):
        assert (type(field_of(value)), field_of(value)) == (type(result), result)
    assert fmt.decode(fmt.encode(value), type=cls) == value
    with pytest.raises(ValidationError):
        fmt.decode(fmt.encode({"x": bad}), type=cls)
    assert refuses({"x": bad}, cls).path[0] == "x"


REFUSED = [
    Never,
    tuple[int, *tuple[str, ...]],
    tuple[int, *Ts],
    Grove[int],
    typing.TypeGuard[int],
    list[ClassVar[int]],
    list[Required[int]],
    list[Final],
    typing.AnyStr,
    Literal[b"a"],
    Literal[Ratio.HALF],
    Literal[Size.SMALL, "s"],
]


@pytest.mark.parametrize("annotation", REFUSED, ids=str)
def test_what_is_refused(kind, annotation):
    with pytest.raises(TypeError):
        tercel.json.Decoder(define(kind, "Model", {"x": annotation}))


def test_a_class_as_a_value():
    assert convert(bool, type[int | str]) is bool
    assert refuses(float, type[int | str]).code == "is_subclass_of"


def test_convert_checks_the_items_of_an_adapted_container():
    assert refuses(deque(["a"]), deque[int]).path == (0,)


def test_self_is_the_class_that_is_decoded(kind):
    base = define(kind, "Base", {"x": list[Self], "up": Optional[Annotated[Self, "note"]]})  # noqa: UP045
    child = define(kind, "Child", {"day": date}, base)
    leaf = {"x": [], "up": None, "day": TEXT}
    value = convert(leaf | {"x": [leaf], "up": leaf}, child)
    assert field_of(field_of(value)[0], "day") == field_of(field_of(value, "up"), "day") == DAY


def test_self_keeps_the_arguments(kind):
    cls = define(kind, "Node", {"x": T, "more": "list[Self]"}, Generic[T])
    assert refuses({"x": 1, "more": [{"x": "a", "more": []}]}, cls[int]).path == ("more", 0, "x")


def test_defaults_of_type_variables(kind):
    cls = define(kind, "Pair", {"x": Dated, "y": Many}, Generic[Dated, Many])
    assert field_of(convert({"x": TEXT, "y": [TEXT]}, cls), "y") == [DAY]
    assert field_of(convert({"x": 1, "y": [2]}, cls[int]), "y") == [2]
    assert refuses({"x": 1, "y": [TEXT]}, cls[int]).path == ("y", 0)
    assert refuses({"x": 1, "y": []}, define(kind, "Child", {}, cls)).path == ("x",)


def test_a_redeclared_field_has_its_new_type(kind):
    base = define(kind, "Base", {"x": T, "y": str}, Generic[T])
    child = define(kind, "Child", {"y": date}, base[int])
    grandchild = define(kind, "Grandchild", {"x": Literal[1]}, child)
    assert field_of(convert({"x": 1, "y": TEXT}, grandchild), "y") == DAY
    assert refuses({"x": 2, "y": TEXT}, grandchild).path == ("x",)


def test_a_redeclared_key_may_become_required():
    base = define("typeddict", "Base", {"x": NotRequired[ReadOnly[int]]})
    assert convert({}, base) == {}
    assert refuses({}, define("typeddict", "Child", {"x": "int"}, base)).code == "missing"


def test_a_key_stays_as_its_own_class_declared_it():
    class Base(TypedDict, total=False):
        x: "Required[int]"
        y: int

    class Child(Base):
        z: "NotRequired[int]"

    assert convert({"x": 1}, Child) == {"x": 1}
    assert refuses({}, Child).context == {"field": "x"}


def test_a_closed_typeddict(fmt):
    class Closed(TypedDict, closed=True):
        x: int

    class Child(Closed):
        pass

    class Shut(TypedDict, extra_items=Never):
        x: int

    for cls in Closed, Child, Shut:
        assert fmt.decode(fmt.encode({"x": 1}), type=cls) == {"x": 1}
        assert refuses({"x": 1, "y": 2}, cls).code == "extra_forbidden"
        assert tercel.json.schema(cls)["$defs"][cls.__name__]["additionalProperties"] is False


def test_a_typeddict_with_extra_items(fmt):
    class Open(TypedDict, Generic[T], extra_items=ReadOnly[T]):
        x: int

    class Child(Open[date]):
        pass

    for cls in Open[date], Child:
        assert fmt.decode(fmt.encode({"y": TEXT, "x": 1}), type=cls) == {"x": 1, "y": DAY}
        assert refuses({"x": 1, "y": 2}, cls).path == ("y",)
    assert tercel.json.schema(Child)["$defs"]["Child"]["additionalProperties"]["format"] == "date"


@pytest.mark.parametrize("slots", [False, True])
def test_init_only_fields(fmt, slots):
    @dataclasses.dataclass(slots=slots)
    class Trip(Generic[T]):
        start: dataclasses.InitVar["T"]
        days: dataclasses.InitVar[int] = 1
        end: date | None = None

        def __post_init__(self, start, days):
            self.end = start + timedelta(days)

    trip = fmt.decode(fmt.encode({"start": TEXT}), type=Trip[date])
    assert trip == Trip(DAY)
    assert tercel.to_builtins(trip) == {"end": "2024-05-07"}
    assert refuses({"days": 2}, Trip[date]).context == {"field": "start"}
    assert refuses({"start": TEXT, "days": "2"}, Trip[date]).path == ("days",)


def test_a_hook_for_a_base_does_not_replace_the_check(fmt):
    class Color(enum.StrEnum):
        RED = "red"

    class Name(str):
        pass

    def decode(text, annotation):
        data = fmt.encode({"v": text})
        return fmt.decode(data, type=dict[str, annotation], type_hooks={str: str.strip})["v"]

    assert decode(" red ", Color) is decode(" red ", Color | int | None) is Color.RED
    assert (type(name := decode(" a ", Name)), name) == (Name, "a")
    with pytest.raises(ValidationError, match="Invalid enum value 'blue'"):
        decode("blue", Color)


def test_generic_arguments_keep_the_order_of_an_untagged_union():
    class Box(Struct, Generic[T]):
        item: T

    both = tuple[Box[Annotated[int | float, Untagged]], Box[Annotated[float | int, Untagged]]]
    assert [type(box.item) for box in convert([{"item": 1}] * 2, both)] == [int, float]


def test_frozen_time_has_no_effect():
    pytest.importorskip("freezegun")
    run_code(
        textwrap.dedent("""
        import datetime as dt, freezegun, tercel
        real = dt.datetime

        def check():
            class Event(tercel.Struct):
                at: "dt.datetime"
                day: dt.date
            message = '{"at": "2020-01-02T03:04:05", "day": "2020-01-02"}'
            event = tercel.json.decode(message, type=Event)
            assert event.at == real(2020, 1, 2, 3, 4, 5) and event.day == event.at.date()
            assert tercel.convert([event.at], list[real]) == [event.at]
            assert tercel.json.schema(dt.date)["format"] == "date"

        with freezegun.freeze_time("2001-01-01"):
            check()
        check()
    """)
    )
