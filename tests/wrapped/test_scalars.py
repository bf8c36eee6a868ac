"""Which value a scalar of YAML or TOML stands for, and how one is written."""

import decimal
import enum
import math
from collections import deque
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

import pytest

import tercel
from support.child import run_code
from tercel import DecodeError, EncodeError, Meta, Struct, Untagged, ValidationError

pyyaml = pytest.importorskip("yaml")
pytest.importorskip("tomli_w")
yaml, toml = tercel.yaml, tercel.toml

# Each text, and what versions 1.1 and 1.2 read.
PLAIN = [
    ("NO", False, "NO"),
    ("on", True, "on"),
    ("TRUE", True, True),
    ("~", None, None),
    ("", None, None),
    ("22:22", 1342, "22:22"),
    ("1:30.5", 90.5, "1:30.5"),
    ("2030-01-02", date(2030, 1, 2), "2030-01-02"),
    ("01234", 668, 1234),
    ("089", "089", 89),
    ("0o10", "0o10", 8),
    ("0x1F", 31, 31),
    ("-0x1F", -31, "-0x1F"),
    ("0b11", 3, "0b11"),
    ("1_000", 1000, "1_000"),
    ("+12", 12, 12),
    ("1e-3", "1e-3", 0.001),
    ("1.5E3", "1.5E3", 1500.0),
    ("-.5", "-.5", -0.5),
    ("1.", 1.0, 1.0),
    ("-.Inf", -math.inf, -math.inf),
    ("1.2.3", "1.2.3", "1.2.3"),
    ("'1e3'", "1e3", "1e3"),
    ("!!str 012", "012", "012"),
    ("!!int 012", 10, 12),
    ("\u0661\u0662", "\u0661\u0662", "\u0661\u0662"),
]


def assert_same(got, expected):
    assert repr(got) == repr(expected)


@pytest.mark.parametrize(("text", "old", "new"), PLAIN)
def test_versions(text, old, new):
    assert_same(yaml.decode(f"a: {text}"), {"a": old})
    assert_same(yaml.decode(f"a: {text}", type=dict[str, Any]), {"a": old})
    assert_same(yaml.decode(f"a: {text}", version="1.2"), {"a": new})
    assert_same(yaml.decode(f"a: {text}", version="1.2", type=dict[str, Any]), {"a": new})


def test_version_1_2():
    text = "base: &b {on: =}\nit: {<<: *b, off: <<}"
    assert yaml.decode(text, version="1.2")["it"] == {"on": "=", "off": "<<"}
    moment = datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)
    text = yaml.encode([moment, moment.date()])
    assert yaml.decode(text, type=tuple[datetime, date], version="1.2") == (moment, moment.date())
    with pytest.raises(ValidationError):
        yaml.decode("yes", type=bool, version="1.2")
    for version in "1.3", 1.2:
        with pytest.raises(ValueError, match="`version` must be"):
            yaml.decode("1", version=version)


class Country(enum.Enum):
    NORWAY = "NO"


class Row(NamedTuple):
    code: str
    flag: bool


class Named(TypedDict):
    on: str


@dataclass
class Rate:
    rate: float


class On(Struct, tag="on"):
    value: str


class Off(Struct, tag="off"):
    value: bool


class Pair(Struct, array_like=True, tag="no"):
    first: str
    second: bool


class Open(Struct):
    flag: bool
    rest: dict[str, str] = tercel.field(extra=True)


class Tree(Struct):
    name: str
    below: "list[Tree]" = tercel.field(default_factory=list)


@pytest.mark.parametrize(
    ("text", "type", "expected"),
    [
        ("1e-3", float, 0.001),
        ("NO", str, "NO"),
        ("NO", str | None, "NO"),
        ("NO", bool, False),
        ("NO", str | bool, False),
        ("1e3", str | float, "1e3"),
        ("NO", Country, Country.NORWAY),
        ("off", Literal[True, "off"], "off"),
        ("0755", int, 493),
        ("089", int, 89),
        ("0o10", float, 8.0),
        ("22:22", str, "22:22"),
        ("22:22", int, 1342),
        ("12:30:00", time, time(12, 30)),
        ("2030-01-02", str, "2030-01-02"),
        ("2030-01-02", date, date(2030, 1, 2)),
        ("2030-13-45", str, "2030-13-45"),
        ("2030-01-02", PurePosixPath, PurePosixPath("2030-01-02")),
        ("[=, <<]", list[str], ["=", "<<"]),
        ("{NO: 1, OFF: 2}", dict[str, int], {"NO": 1, "OFF": 2}),
        ("[NO, NO]", Row, Row("NO", False)),
        ("[NO, NO]", tuple[bool, str], (False, "NO")),
        ("[NO]", deque[str], deque(["NO"])),
        ("!!set {NO}", set[str], {"NO"}),
        ("!!omap [NO: no]", list[tuple[str, bool]], [("NO", False)]),
        ("on: push", Named, {"on": "push"}),
        ("rate: 1e-3", Rate, Rate(0.001)),
        ("[{value: no, type: on}, {type: off, value: no}]", list[On | Off], [On("no"), Off(False)]),
        ("[no, no, no]", Pair, Pair("no", False)),
        ("{flag: no, yes: no}", Open, Open(False, {"yes": "no"})),
        ("{name: no, below: [name: on]}", Tree, Tree("no", [Tree("on")])),
        ("rate: 1e-3", Annotated[Named | Rate, Untagged], Rate(0.001)),
        ("[&a [no], *a, *a]", tuple[list[str], list[bool], Any], (["no"], [False], [False])),
        ("[&a {on: x}, {<<: *a, on: no}]", list[Named], [{"on": "x"}, {"on": "no"}]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_scalar_of_the_wrong_type_is_read_again(text, type, expected):
    assert_same(yaml.decode(text, type=type), expected)


@pytest.mark.parametrize(
    ("text", "type"),
    [
        ("1", str),
        ("true", str),
        ("1.10", str),
        ("0755", str),
        ("null", str),
        ("'1e-3'", float),
        ("!!str 1e-3", float),
        ("!!bool NO", str),
        ("1e3", int),
        ("NO", Annotated[str, Meta(min_length=3)]),
    ],
)
def test_what_is_not_read_again(text, type):
    with pytest.raises(ValidationError):
        yaml.decode(text, type=type)


def test_what_fitted_is_unchanged():
    assert yaml.decode("1:30:00", type=timedelta, strict=False) == timedelta(minutes=90)
    assert yaml.decode("[no]", type=complex, dec_hook=lambda _, v: complex(v == [False])) == 1
    _, shared, cycle = yaml.decode("[no, &a [&b [no], *b], &c [*c]]", type=tuple[str, Any, Any])
    assert shared[0] is shared[1] and cycle[0] is cycle
    with pytest.raises(DecodeError, match="month") as caught:
        yaml.decode("\na: 2030-13-45", type=dict[str, date])
    assert caught.value.lineno == 2


def test_numpy_arrays():
    np = pytest.importorskip("numpy")
    from numpy.typing import NDArray

    assert yaml.decode("[[1e-3, 2]]", type=NDArray[np.float64]).tolist() == [[0.001, 2]]


@pytest.fixture(params=[(yaml, "a: "), (toml, "a = ")], ids=["yaml", "toml"])
def read(request):
    module, key = request.param
    return lambda text, type: module.decode(key + text, type=dict[str, type])["a"]


@pytest.mark.parametrize(
    "text", ["98765.432109876543210987", "1.10", "-0.0", "1_000.50", "1.0e+400", "1e-3", "2.50E3"]
)
def test_a_decimal_has_every_digit(read, text):
    with decimal.localcontext(decimal.ExtendedContext):
        assert_same(read(text, Decimal), Decimal(text))
        assert_same(read(f"[{text}]", list[Decimal | None]), [Decimal(text)])


def test_other_numbers_stay_floats(read):
    for type in Any, float, Decimal | float:
        assert_same(read("1.10", type), 1.1)
    assert_same(read("[1.10, 1.10]", tuple[Decimal, list | float]), (Decimal("1.10"), 1.1))
    assert_same(read("1.10", Annotated[Decimal | float, Untagged]), Decimal("1.10"))
    with pytest.raises(ValidationError):
        read("0.30000000000000000001", Annotated[Decimal, Meta(le=Decimal("0.3"))])
    with pytest.raises(ValidationError):
        read("1.0e+" + "9" * 30, Decimal)


@pytest.mark.parametrize("text", [text for text, *_ in PLAIN] + ["1e3", "=", "<<", ".NaN", "+.5"])
def test_text_is_text_in_both_versions(text):
    data = yaml.encode({text: [text]})
    assert pyyaml.safe_load(data) == yaml.decode(data, version="1.2") == {text: [text]}


def test_only_what_would_be_misread_is_quoted():
    texts = ["1e3", "089", "0o10", "y", "1.2.3", "e3"]
    assert yaml.encode(texts) == b"- '1e3'\n- '089'\n- '0o10'\n- 'y'\n- 1.2.3\n- e3\n"
    assert yaml.encode({"x": 1e20, "y": 2}) == b"x: 1.0e+20\ny: 2\n"


@pytest.mark.parametrize("module", [yaml, toml], ids=["yaml", "toml"])
@pytest.mark.parametrize(
    ("offset", "kept"),
    [
        (timedelta(seconds=-2670), False),
        (timedelta(microseconds=1), False),
        (timedelta(minutes=-44), True),
    ],
)
def test_an_offset_with_seconds_is_written_in_utc(module, offset, kept):
    moment = datetime(1970, 1, 2, tzinfo=timezone(offset))
    back = module.decode(module.encode({"a": [{"b": (moment,)}]}))["a"][0]["b"][0]
    assert (back, back.utcoffset()) == (moment, offset if kept else timedelta())
    with pytest.raises(EncodeError, match="out of range"):
        module.encode({"a": datetime.min.replace(tzinfo=timezone(timedelta(seconds=1)))})


@pytest.mark.parametrize("first", ["", "use()"], ids=["first use", "later use"])
def test_freezegun_has_no_effect(first):
    pytest.importorskip("freezegun")
    run_code(f"""
import datetime, freezegun, tercel

class Job(tercel.Struct):
    day: datetime.date
    at: datetime.datetime

job = Job(datetime.date(2030, 1, 2), datetime.datetime(2030, 1, 2, 3, 4, 5))
tercel.json.decode(tercel.json.encode(job), type=Job)

def use():
    assert tercel.yaml.encode(job) == b"day: 2030-01-02\\nat: 2030-01-02 03:04:05\\n"
    assert tercel.toml.encode(job) == b"day = 2030-01-02\\nat = 2030-01-02 03:04:05\\n"
    for module in tercel.yaml, tercel.toml:
        assert module.decode(module.encode(job), type=Job) == job

{first}
with freezegun.freeze_time("2020-01-01"):
    use()
use()
""")


class Place(Struct):
    country: str


class Shop(Struct):
    place: Place = tercel.field(flatten=True)
    switch: Annotated[str, tercel.After(str.upper)] = tercel.field(aliases=["on"])
    rate: Annotated[float, tercel.Before(abs)]
    size: Annotated[int, tercel.Codec(str, decode=len, encode=str)]


class Yes(TypedDict):
    kind: Literal["yes"]
    value: str


class No(TypedDict):
    kind: Literal["no"]
    value: bool


def test_scalars_are_read_again_through_the_model_layer():
    shop = yaml.decode("{country: NO, on: off, rate: -1e-3, size: 22:22}", type=Shop)
    assert shop == Shop(Place("NO"), "OFF", 0.001, 5)
    both = yaml.decode("[{kind: yes, value: no}, {kind: no, value: no}]", type=list[Yes | No])
    assert [each["value"] for each in both] == ["no", False]
