"""Other libraries' markers inside `Annotated`."""

import dataclasses
import re
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated

import pytest

import tercel
from tercel import Meta, Struct, ValidationError, convert
from tercel import inspect as info

at = pytest.importorskip("annotated_types")
pydantic = pytest.importorskip("pydantic")
Field = pydantic.Field
pytestmark = pytest.mark.filterwarnings("error")

CHECKED = [
    (pydantic.PositiveInt, 1, 0, "greater_than"),
    (pydantic.PositiveInt | None, None, -1, "greater_than"),
    (Annotated[int | None, at.Ge(1)], None, 0, "greater_than_equal"),
    (Annotated[int | float, at.Lt(2)], 1, 2.5, "less_than"),
    (Annotated[int, at.Interval(ge=0, le=5)], 5, 6, "less_than_equal"),
    (Annotated[int, at.Gt(0.5)], 1, 0, "greater_than"),
    (Annotated[int, at.Le(2**70)], 2**70, 2**70 + 1, "less_than_equal"),
    (Annotated[float, at.Lt(float("inf"))], 1.0, float("inf"), "less_than"),
    (Annotated[Decimal, at.Gt(Decimal("0.1"))], Decimal("0.2"), "0.1", "greater_than"),
    (Annotated[int, Meta(ge=5), at.Gt(0)], 5, 4, "greater_than_equal"),
    (Annotated[int, Meta(ge=5), at.Gt(5)], 6, 5, "greater_than"),
    (Annotated[int, Meta(gt=5), at.Ge(5)], 6, 5, "greater_than"),
    (Annotated[int, Meta(lt=5), at.Le(3)], 3, 4, "less_than_equal"),
    (Annotated[int, Meta(multiple_of=2), at.MultipleOf(3)], 6, 4, "multiple_of"),
    (Annotated[int, Meta(multiple_of=2), at.MultipleOf(3)], 6, 9, "multiple_of"),
    (Annotated[float, Meta(multiple_of=0.5), at.MultipleOf(0.3)], 1.5, 1.0, "multiple_of"),
    (Annotated[str, at.Len(1, 2)], "ab", "abc", "string_too_long"),
    (Annotated[str, Meta(max_length=1), at.MaxLen(5)], "a", "ab", "string_too_long"),
    (pydantic.conlist(int, min_length=1), [1], [], "too_short"),
    (pydantic.constr(pattern="^a"), "ab", "b", "string_pattern_mismatch"),
    (Annotated[str, Meta(pattern="a"), Field(pattern="b")], "ba", "a", "string_pattern_mismatch"),
    (Annotated[str, Field(pattern=re.compile("a", re.I))], "A", "b", "string_pattern_mismatch"),
    (Annotated[int, Field(gt=0, description="A count")], 1, 0, "greater_than"),
    (pydantic.FiniteFloat, 1.0, float("nan"), "finite_number"),
    (
        Annotated[datetime, at.Timezone(None)],
        datetime.min,
        "2020-01-02T03:04:05Z",
        "timezone_naive",
    ),
    (at.LowerCase[str], "a", "A", "predicate_failed"),
    (at.IsNotNan[float], 1.0, float("nan"), "predicate_failed"),
]


@pytest.mark.parametrize(("annotation", "good", "bad", "code"), CHECKED, ids=str)
def test_constraints_are_checked(annotation, good, bad, code):
    assert convert([good], list[annotation]) == [good]
    with pytest.raises(ValidationError) as caught:
        convert([bad], list[annotation])
    assert (caught.value.code, caught.value.path) == (code, (0,))


def test_validate_runs_a_predicate():
    with pytest.raises(ValidationError, match="islower"):
        tercel.validate("A", at.LowerCase[str])


def test_a_strict_type_stays_strict():
    with pytest.raises(ValidationError):
        convert("1", pydantic.StrictInt, strict=False)


def test_they_show_in_descriptions_and_schemas():
    assert info.type_info(Annotated[pydantic.PositiveInt, Meta(le=9)]) == info.IntType(gt=0, le=9)
    assert tercel.json.schema(Annotated[str, Field(min_length=1, title="Name")]) == {
        "title": "Name",
        "type": "string",
        "minLength": 1,
    }


@pytest.mark.parametrize(
    ("marker", "form"),
    [
        (at.Gt(date.min), "tercel.After"),
        (at.MinLen(1), "tercel.After"),
        (Field(max_digits=3), "tercel.After"),
        (Field(alias="other"), "tercel.field(name=...)"),
        (Field(default=1), "`= value`"),
        (pydantic.StringConstraints(strip_whitespace=True), "tercel.Before(str.strip)"),
        (pydantic.AfterValidator(int), "tercel.After"),
        (pydantic.BeforeValidator(int), "tercel.Before"),
        (pydantic.PlainSerializer(str), "tercel.Codec"),
        (tercel.field(name="other"), "x: T = field(...)"),
        (dataclasses.field(default=1), "x: T = field(...)"),
        (Meta, "tercel.Meta(...)"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_what_is_ignored_gives_a_warning(marker, form):
    cls = tercel.defstruct("Trip", [("day", Annotated[date, marker] | None)])
    with pytest.warns(UserWarning, match=f"In `Trip.day`.*{re.escape(form)}") as caught:
        assert convert({"day": "0001-01-01"}, cls) == cls(date.min)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    "annotation",
    [
        Annotated[str, Field(pattern=r"\p{L}")],
        Annotated[str, at.Gt("a")],
        Annotated[str | int, at.MinLen(1)],
        Annotated[str, at.MaxLen(-1)],
    ],
    ids=str,
)
def test_an_unusable_constraint_never_raises(annotation):
    with pytest.warns(UserWarning, match="tercel ignores"):
        assert convert("a", annotation) == "a"


def test_other_markers_are_silent():
    assert convert(1, Annotated[int, "text", object(), at.Unit("m"), Field(), int, None]) == 1


def test_a_decorated_validator_gives_a_warning():
    class User(Struct):
        name: str

        @pydantic.field_validator("name")
        @classmethod
        def check(cls, value):
            raise AssertionError

    with pytest.warns(UserWarning, match="decorator on `check`.*tercel.After"):
        assert convert({"name": "a"}, User) == User("a")


@pytest.mark.parametrize("decorate", [pydantic.dataclasses.dataclass, dataclasses.dataclass])
def test_a_pydantic_field_as_a_dataclass_default(decorate):
    @decorate
    class Order:
        size: int = Field(gt=0)
        count: int = Field(default=3)
        tags: list[str] = Field(default_factory=list)
        notes: list[str] = Field(default=["a"])

    first, second = convert([{"size": 1}] * 2, list[Order])
    assert (first.size, first.count, first.tags, first.notes) == (1, 3, [], ["a"])
    assert first.notes is not second.notes
    for message in {}, {"size": 0}:
        with pytest.raises(ValidationError, match="size"):
            convert(message, Order)
