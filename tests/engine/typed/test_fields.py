"""Aliases, flattened, secret and computed fields, and unions by a literal field, as decoded."""

import dataclasses
import enum
import traceback
from typing import Annotated, Literal, TypedDict

import pytest

import tercel
from tercel import After, Meta, Struct, Untagged, computed, field


class Position(Struct):
    lat: float = field(aliases=["latitude"])
    lon: float = 0.0


class Address(Struct):
    city: str
    position: Position = field(flatten=True, default_factory=lambda: Position(-1.0))

    @computed
    def label(self) -> str:
        return self.city.upper()


class Customer(Struct, forbid_unknown_fields=True):
    email: str = field(name="eMail", aliases=["mail", "é"])
    address: Address = field(flatten=True)
    age: int = 0


def found(route, value, annotation, **options):
    error = route.error(value, annotation, all_errors=True, **options)
    return [(each.code, route.path(each), each.context.get("field")) for each in error.errors]


@pytest.mark.parametrize("key", ["eMail", "mail", "é"])
def test_aliases_and_parts(route, key):
    message = {"latitude": 1, key: "a", "label": [{"any": 1}], "city": "b", "age": 3}
    assert route([message] * 3, list[Customer]) == [Customer("a", Address("b", Position(1)), 3)] * 3
    assert route.path(route.error({key: 1}, Customer)) == (key,)


def test_a_part_with_no_key_gets_its_default(route):
    assert route({"mail": "a", "city": "b"}, Customer).address.position == Position(-1)
    assert (
        route.refusal({"mail": "a", "city": "b", "lon": 1}, Customer)
        == "Object missing required field `lat`"
    )


def test_two_names_are_a_repeated_key(fmt):
    data = fmt.encode({"lat": 1, "latitude": 2})
    assert fmt.decode(data, type=Position) == Position(2)
    with pytest.raises(tercel.DecodeError, match="Duplicate key"):
        fmt.decode(data, type=Position, duplicate_keys="error")


def test_all_errors_of_parts(route):
    assert found(route, [{"lon": "x", "other": 1}, {"mail": 1, "city": "a"}], list[Customer]) == [
        ("float_type", (0, "lon"), None),
        ("extra_forbidden", (0,), "other"),
        ("missing", (0,), "lat"),
        ("missing", (0,), "city"),
        ("missing", (0,), "eMail"),
        ("string_type", (1, "mail"), None),
    ]


def test_a_part_may_have_the_extra_field(route):
    class Rest(Struct):
        a: int = field(default=0, aliases=["A"])
        others: dict[str, int] = field(extra=True)

    class Whole(Struct):
        b: int
        rest: Rest = field(flatten=True)

    assert route({"z": 1, "A": 2, "b": 3}, Whole) == Whole(3, Rest(2, {"z": 1}))
    assert route({"b": 3}, Whole) == Whole(3, Rest())


def test_parts_from_attributes():
    flat = dataclasses.make_dataclass("Flat", ["mail", "city", "lat"])("a", "b", 1)
    nested = dataclasses.make_dataclass("Nested", ["email", "address"])(
        "a", Address("b", Position(1))
    )
    for row in flat, nested:
        assert tercel.convert(row, Customer, from_attributes=True) == Customer(
            "a", Address("b", Position(1))
        )


def test_computed_items_of_an_array_are_ignored(route):
    class Pair(Struct, array_like=True, forbid_unknown_fields=True):
        a: int

        @computed
        def b(self) -> int:
            return self.a

    assert route([1, 9], Pair) == route([1], Pair) == Pair(1)
    assert route.error([1, 2, 3], Pair).code == "too_long"


@pytest.mark.parametrize(
    "define",
    [
        lambda: field(aliases="ab"),
        lambda: field(aliases=[1]),
        lambda: field(flatten=True, name="a"),
        lambda: field(flatten=True, extra=True),
        lambda: tercel.defstruct("A", [("a", int), ("b", int, field(aliases=["a"]))]),
        lambda: tercel.defstruct("A", [("b", int, field(aliases=["type"]))], tag=True),
        lambda: tercel.defstruct("A", [("b", Position, field(flatten=True))], array_like=True),
    ],
)
def test_what_cannot_combine(define):
    with pytest.raises(TypeError, match=r"alias|flatten"):
        define()


@pytest.mark.parametrize(
    ("define", "form"),
    [
        (lambda: field(alias="a"), "aliases="),
        (lambda: field(ge=1), r"Meta\(ge="),
        (lambda: field(extra="forbid"), "forbid_unknown_fields"),
        (lambda: tercel.defstruct("A", [], extra="forbid"), "forbid_unknown_fields"),
    ],
)
def test_another_librarys_spelling_is_answered_with_ours(define, form):
    with pytest.raises(TypeError, match=form):
        define()


@pytest.mark.parametrize("default", [dataclasses.field(default=1), Meta(ge=1)])
def test_a_default_that_looks_like_configuration(default):
    with pytest.warns(UserWarning, match="only its default value") as caught:

        class Mistaken(Struct):
            a: int = default

    assert caught[0].filename == __file__


SECRET = "hunter" + str(2)


def quote(value):
    raise ValueError(f"bad {value}")


class Vault(Struct):
    key: Literal["a"] = "a"


class Login(Struct):
    choice: Literal["a"] = field(default="a", secret=True, aliases=["pick"])
    checked: Annotated[str, After(quote)] = field(default="", secret=True)
    table: dict[str, int] = field(default_factory=dict, secret=True)
    vault: Vault = field(default_factory=Vault, secret=True, flatten=True)
    plain: str = field(default="", secret=True)
    age: int = 0


def test_repr_hides_a_secret():
    login = Login(plain=SECRET)
    assert "plain='***', age=0" in repr(login)
    assert ("plain", "***") in login.__rich_repr__()


@pytest.mark.parametrize("all_errors", [False, True])
@pytest.mark.parametrize(
    "message",
    [
        {"choice": SECRET},
        {"pick": SECRET},
        {"checked": SECRET},
        {"table": {SECRET: "x"}},
        {"key": SECRET},
        {"plain": SECRET, "age": "x"},
    ],
    ids=lambda message: next(iter(message)),
)
def test_no_error_shows_a_secret(route, message, all_errors):
    error = route.error([message, message], list[Login], all_errors=all_errors)
    assert len(error.errors) == 1 + all_errors
    for each in error.errors:
        shown = [
            *traceback.format_exception(each),
            each.args,
            each.context,
            each.path,
            each.excerpt,
        ]
        assert SECRET not in repr(shown)
        assert route.path(each)[1] == list(message)[-1]


class Kind(enum.Enum):
    BIRD = "bird"


class Cat(Struct):
    kind: Literal["cat", "kitten"] = field(aliases=["species"])
    lives: int = 9


@dataclasses.dataclass
class Bird:
    kind: Literal[Kind.BIRD]


class Fish(TypedDict):
    fins: int
    kind: Literal["fish"]


class Unknown(Struct):
    kind: str


Pet = Cat | Bird | Fish


@pytest.mark.parametrize(
    ("message", "pet"),
    [
        ({"kind": "kitten"}, Cat("kitten")),
        ({"lives": 1, "kind": "cat"}, Cat("cat", 1)),
        ({"species": "cat"}, Cat("cat")),
        ({"kind": "bird"}, Bird(Kind.BIRD)),
        ({"kind": "fish", "fins": 2}, {"kind": "fish", "fins": 2}),
        ({"fins": 2, "kind": "fish"}, {"kind": "fish", "fins": 2}),
        ({"kind": "yak", "horns": 2}, Unknown("yak")),
        (None, None),
    ],
)
def test_a_union_by_a_literal_field(route, message, pet):
    assert route([message] * 2, list[Pet | Unknown | None]) == [pet] * 2
    tercel.validate(pet, Pet | Unknown | None)


def test_refusals_of_such_a_union(route):
    assert found(route, [{"kind": "yak"}, {}, {"kind": 1}], list[Pet]) == [
        ("union_tag_invalid", (0, "kind"), None),
        ("union_tag_not_found", (1,), None),
        ("union_tag_invalid", (2, "kind"), None),
    ]
    assert found(route, {"kind": "cat", "lives": "x"}, Pet | Unknown) == [
        ("int_type", ("lives",), None)
    ]


def test_convert_takes_the_member_itself_as_a_tag():
    assert tercel.convert({"kind": Kind.BIRD}, Pet) == Bird(Kind.BIRD)


def test_an_untagged_union_wants_the_tags_of_its_structs(route):
    class A(Struct, tag=True):
        a: int = 0

    class B(Struct, tag=True):
        b: int = 0

    assert route({"type": "B"}, Annotated[A | B, Untagged]) == B()
    assert route.error({}, Annotated[A | B, Untagged]).code == "union_no_match"
    assert route({}, Annotated[A | int, Untagged]) == A()
