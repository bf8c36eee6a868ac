"""Before, After, Codec and the options of Meta, as they are decoded."""

import decimal
import enum
import gc
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated

import pytest

import tercel
from tercel import After, Before, Codec, Invalid, Meta, Struct, Untagged

Email = Annotated[str, Before(str.strip), Meta(max_length=5), After(str.lower)]
Cents = Annotated[
    Decimal, Codec(int, decode=lambda n: Decimal(n) / 100, encode=lambda d: int(d * 100))
]
Doubled = Annotated[int, After(lambda n: 2 * n)]
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Point(Struct):
    x: int


def raising(error):
    def function(value):
        raise error

    return function


def test_constraints_come_between_before_and_after(route):
    assert route(["  A@B.C  "], list[Email]) == ["a@b.c"]
    error = route.error(["ok", " A@B.CD "], list[Email])
    assert (error.code, route.path(error)) == ("string_too_long", (1,))


def test_markers_of_a_kind_run_in_the_order_written(route):
    def add(letter):
        return lambda text: text + letter

    assert (
        route(
            "", Annotated[str, After(add("c")), Before(add("a")), After(add("d")), Before(add("b"))]
        )
        == "abcd"
    )


def test_what_before_returns_is_read_as_the_message_would_be(route):
    shared = {"1": ["2020-01-02T00:00:00Z"]}
    annotation = Annotated[dict[str, list[datetime]], Before(lambda _: shared)]
    first, second = route([0, 0], list[annotation])
    assert first == second == {"1": [datetime(2020, 1, 2, tzinfo=UTC)]}
    assert first is not second
    error = route.error([0], list[Annotated[Point, Before(lambda _: {"x": "a"})]])
    assert (error.code, route.path(error)) == ("int_type", (0, "x"))


@pytest.mark.parametrize("marker", [Before, After, lambda f: Codec(int, decode=f, encode=int)])
def test_what_a_function_raises(route, marker):
    error = route.error(
        {"a": [1]}, dict[str, list[Annotated[int, marker(raising(ValueError("no")))]]]
    )
    assert (error.code, route.path(error), type(error.__cause__)) == (
        "value_error",
        ("a", 0),
        ValueError,
    )
    error = route.error(
        [1], list[Annotated[int, marker(raising(Invalid("no", code="odd", path=("z",))))]]
    )
    assert (error.code, route.path(error)) == ("odd", (0, "z"))
    with pytest.raises(KeyboardInterrupt):
        route(
            [1],
            list[Annotated[Annotated[int, marker(raising(KeyboardInterrupt()))] | float, Untagged]],
        )


def test_a_validator_that_decodes_reports_at_its_own_path(route):
    nested = Annotated[str, After(lambda text: tercel.json.decode(text, type=Point))]
    assert route(['{"x":1}'], list[nested]) == [Point(1)]
    error = route.error(['{"x":1}', '{"x":"a"}'], list[nested])
    assert (error.code, route.path(error)) == ("int_type", (1, "x"))
    error = route.error(["{"], list[nested])
    assert (error.code, route.path(error)) == ("value_error", (0,))


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (Doubled | None, [2, None]),
        (Doubled | str | None, [2, None]),
        (float | Doubled | None, [2, None]),
        (Annotated[float, After(str)] | Doubled | None, [2, None]),
        (Cents | list[int] | None, [Decimal("0.01"), None]),
        (Annotated[int | None, After(str)], ["1", "None"]),
    ],
)
def test_in_a_union(route, annotation, expected):
    assert route([1, None], list[annotation]) == expected


def test_a_refusal_names_every_member(route):
    assert route.refusal(True, Doubled | str) == "Expected `int | str`, got `bool`"


def test_around_values_that_a_format_has_a_type_for(route):
    moment, identity = datetime(2020, 1, 2, tzinfo=UTC), uuid.UUID(int=5)
    assert route([moment, None], list[Annotated[datetime, After(datetime.date)] | None]) == [
        moment.date(),
        None,
    ]
    assert route(identity, Annotated[uuid.UUID, After(int)]) == 5
    assert route(Decimal("1.50"), Annotated[Decimal, After(str)] | None) == "1.50"


def test_on_keys(route):
    assert route({150: 1}, dict[Cents, Doubled]) == {Decimal("1.5"): 2}
    assert route({" A ": 1}, dict[Email, int]) == {"a": 1}
    assert route({True: "on"}, dict[bool, str]) == {True: "on"}


def test_with_all_errors(route):
    def positive(n):
        if n < 0:
            raise Invalid("negative", code="sign")
        return n

    item = Annotated[int, Before(lambda v: v), After(positive)]
    error = route.error(
        [[-1, 1], ["a"], [-2]], list[Annotated[list[item], After(sum)]], all_errors=True
    )
    assert [(each.code, route.path(each)) for each in error.errors] == [
        ("sign", (0, 0)),
        ("int_type", (1, 0)),
        ("sign", (2, 0)),
    ]


def test_an_untagged_union_tries_the_next_member(route):
    annotation = Annotated[Annotated[int, After(raising(ValueError()))] | Cents, Untagged]
    assert route(5, annotation) == Decimal("0.05")


def test_a_meta_beside_a_codec_constrains_the_result(route):
    cheap = Annotated[Cents, Meta(le=1)]
    assert route(100, cheap) == 1
    error = route.error([101], list[cheap])
    assert (error.code, error.context, route.path(error)) == ("less_than_equal", {"le": 1}, (0,))


def test_convert_leaves_what_is_decoded_already():
    @dataclass
    class Box:
        price: Cents

    assert tercel.convert([150, Decimal(2)], list[Cents]) == [Decimal("1.5"), 2]
    assert tercel.convert([Point(1), 1], list[Doubled | Point]) == [Point(1), 2]
    assert tercel.convert(Box(Decimal(2)), Box) == Box(Decimal(2))
    assert tercel.convert(5, Annotated[int, Codec(int, decode=lambda n: -n, encode=abs)]) == -5


@pytest.mark.parametrize(("unit", "count"), [("s", 1), ("ms", 10**3), ("us", 10**6), ("ns", 10**9)])
@pytest.mark.parametrize("seconds", [0, -1, 1_700_000_000, -62135596800])
def test_epochs(route, unit, count, seconds):
    if route.fmt and not route.fmt.int_range[0] <= seconds * count < route.fmt.int_range[1]:
        return
    length = timedelta(seconds=seconds)
    assert route(seconds * count, Annotated[datetime, Meta(epoch=unit)]) == EPOCH + length
    assert route(seconds * count, Annotated[timedelta, Meta(epoch=unit)] | None) == length


def test_epochs_round_and_refuse(route):
    nanoseconds = Annotated[timedelta, Meta(epoch="ns")]
    assert [
        t // timedelta(microseconds=1) for t in route([499, 501, -499, -501], list[nanoseconds])
    ] == [0, 1, 0, -1]
    seconds = Annotated[datetime, Meta(epoch="s")]
    for count in 253402300800, 2**63 - 1, -(2**63):
        assert route.error(count, seconds).code == "datetime_parsing"
    assert route.refusal(1.5, seconds) == "Expected `int`, got `float`"
    assert route("1", seconds, strict=False) == EPOCH + timedelta(seconds=1)
    assert tercel.convert(EPOCH, seconds) == EPOCH


def test_strictness_of_one_value(route):
    class Form(Struct):
        lax: Annotated[int, Meta(strict=False)] = 0
        plain: int = 0
        strict: Annotated[int, Meta(strict=True)] = 0
        wrapped: Annotated[bool, Meta(strict=False), After(str)] | None = None

    assert route({"lax": "1", "wrapped": "true"}, Form) == Form(1, wrapped="True")
    assert route.error({"lax": "x"}, Form).code == "int_parsing"
    assert route.error({"plain": "1"}, Form).code == "int_type"
    assert route({"plain": "1"}, Form, strict=False) == Form(plain=1)
    assert route.error({"strict": "1"}, Form, strict=False).code == "int_type"


@pytest.mark.parametrize("text", ["nan", "inf", "-inf"])
@pytest.mark.parametrize("cls", [float, Decimal])
def test_finite(route, cls, text):
    annotation = Annotated[cls, Meta(finite=True)]
    assert route("1.5", annotation, strict=False) == 1.5
    assert route.error(text, annotation, strict=False).code == "finite_number"


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("9007199254740993.0", 9007199254740993),
        ("-900719925474099.3e1", -9007199254740993),
        ("12e2", 1200),
        ("1200e-2", 12),
        ("0.000", 0),
        ("0e999999999999999999999", 0),
        ("1.0000000000000000000001", None),
        ("9007199254740992.5", None),
        ("1e-400", None),
    ],
)
def test_a_lax_int_is_exact(text, whole):
    for data in text, f'"{text}"':
        if whole is None:
            with pytest.raises(tercel.ValidationError):
                tercel.json.decode(data, type=int, strict=False)
        else:
            assert tercel.json.decode(data, type=int, strict=False) == whole


def test_a_decimal_beyond_every_float(route):
    if route.name in ("cbor", "bson", "convert"):
        assert route.error(Decimal("1e400"), float).code == "finite_number"
    assert tercel.convert(Decimal("-inf"), float) == float("-inf")


def test_the_decimal_context_is_not_consulted(route):
    with decimal.localcontext(decimal.ExtendedContext) as context:
        assert route.error("twelve", Decimal).code == "decimal_parsing"
        assert not any(context.flags.values())


def test_a_failure_in_missing_is_no_verdict(route):
    class Remote(enum.Enum):
        A = "a"

        @classmethod
        def _missing_(cls, value):
            raise {"b": KeyError, "c": ConnectionError}[value]

    assert route.error("b", Remote).code == "enum"
    with pytest.raises(ConnectionError):
        route("c", Remote)


def test_python_code_runs_with_the_collector_on(monkeypatch):
    from tercel._types import decimal_constraints

    states = []
    original = decimal_constraints._is_multiple
    monkeypatch.setattr(
        decimal_constraints,
        "_is_multiple",
        lambda *a: states.append(gc.isenabled()) or original(*a),
    )
    tercel.json.decode(
        b"[1e20%s]" % (b" " * 2000), type=list[Annotated[float, Meta(multiple_of=0.1)]]
    )
    assert states == [True]


def test_what_a_before_passes_on_is_checked_as_the_message_would_be(route):
    prices = Annotated[list[Decimal], Before(lambda value: value)]
    assert route([Decimal("1.50")], prices) == [Decimal("1.50")]
