"""How the features of the model layer are compiled, and which of them cannot combine."""

import dataclasses
import enum
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated, Any, Generic, Literal, NotRequired, TypedDict, TypeVar

import pytest

import tercel
from tercel import (
    After,
    Before,
    Codec,
    Meta,
    Struct,
    UnsetType,
    Untagged,
    ValidationError,
    computed,
    convert,
    defstruct,
    field,
)

T = TypeVar("T")
Cents = Annotated[Decimal, Codec(int, lambda n: Decimal(n) / 100, lambda d: int(d * 100))]
Millis = Annotated[datetime, Meta(epoch="ms")]
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Kind(enum.Enum):
    BIRD = "bird"


class Cat(Struct):
    kind: Literal["cat", "kitten"]
    lives: int


@dataclasses.dataclass
class Dog:
    kind: Literal["dog"]


class Bird(TypedDict):
    kind: Literal[Kind.BIRD]


class Other(Struct):
    kind: str


class Address(Struct):
    city: str


class Tree:
    def __init__(self, children):
        self.children = children

    __tercel_codec__ = Codec("list[Tree]", lambda items: Tree(items), lambda tree: tree.children)


class Loop:
    __tercel_codec__ = Codec("Loop | None", repr, repr)


class Nested(Struct):
    inner: "Nested | None" = field(flatten=True, default=None)


def through(fmt, value, annotation, **options):
    return fmt.decode(fmt.encode({"v": value}), type=dict[str, annotation], **options)["v"]


def refusal(fmt, value, annotation):
    with pytest.raises(ValidationError) as caught:
        through(fmt, value, annotation)
    return caught.value.code, *caught.value.path[1:]


def suffix(text):
    return lambda value: value + text


def test_the_order_of_the_layers(fmt):
    annotation = Annotated[
        str,
        After(suffix("4")),
        Before(suffix("1")),
        Codec(Annotated[str, Meta(pattern="^12$")], suffix("3"), str),
        Meta(pattern="^123$"),
        Before(suffix("2")),
        After(suffix("5")),
    ]
    assert through(fmt, "", annotation) == "12345"


def test_the_order_of_precedence(fmt):
    class Name(str):
        pass

    class Coded(Name):
        __tercel_codec__ = Codec(str, lambda text: Coded("class"), str)

    annotated = Annotated[Coded, Codec(str, lambda text: Coded("annotated"), str)]
    hooks = {"dec_hook": lambda cls, value: cls("dec_hook")}
    assert through(fmt, "own", Name) == "own"
    assert through(fmt, "", Name, **hooks) == "dec_hook"
    assert through(fmt, "", Coded, **hooks) == "class"
    assert through(fmt, "", annotated, **hooks) == "annotated"
    assert through(fmt, "", annotated, type_hooks={Coded: lambda _: "hook"}, **hooks) == "hook"


def test_markers_go_around_a_type_hook(fmt):
    annotation = Annotated[str, Before(suffix("1")), After(suffix("3"))]
    assert convert("", annotation, type_hooks={str: suffix("2")}) == "123"


@pytest.mark.parametrize("spell", [lambda t: t, lambda t: t | None], ids=["bare", "optional"])
def test_a_constraint_beside_a_codec_is_on_the_decoded_value(fmt, spell):
    annotation = Annotated[spell(Cents), Meta(le=5)]
    assert through(fmt, 500, annotation) == 5
    assert refusal(fmt, 501, annotation) == ("less_than_equal",)


def test_a_codec_serves_a_type_that_could_not_be_decoded(fmt):
    class Odd(Struct):
        value: str | bytes

    assert through(fmt, "a", Annotated[Odd, Codec(str, Odd, str)]) == Odd("a")
    assert through(fmt, "a", Annotated[Address | Other, Codec(str, Other, str)]) == Other("a")
    with pytest.raises(TypeError, match="str-like"):
        fmt.Decoder(Odd)


def test_a_recursive_codec(fmt):
    assert len(through(fmt, [[], [[]]], Tree).children[1].children) == 1
    assert refusal(fmt, [[1]], Tree) == ("list_type", 0, 0)


def test_lax_parsing_covers_the_value_and_no_more(fmt):
    class Point(Struct):
        x: int
        y: Annotated[int, Meta(strict=True)] = 0

    lax = Meta(strict=False)
    both = tuple[Annotated[list[Point | None], lax], Point, Annotated[int | None, lax]]
    assert through(fmt, [[{"x": "1"}], {"x": 2}, "3"], both) == ([Point(1)], Point(2), 3)
    assert refusal(fmt, [[], {"x": "2"}, 3], both) == ("int_type", 1, "x")
    assert refusal(fmt, [[{"x": 1, "y": "1"}], {"x": 2}, 3], both) == ("int_type", 0, 0, "y")


@pytest.mark.parametrize(
    ("annotation", "messages", "results"),
    [
        (Cents | str | None, [150, "a", None], [Decimal("1.5"), "a", None]),
        (Millis | date, [0, "0001-01-01"], [EPOCH, date.min]),
        (Annotated[datetime | None, Meta(epoch="s")], [0, None], [EPOCH, None]),
        (Literal["A"] | Annotated[str, After(str.lower)], ["A", "B"], ["A", "b"]),
        (Annotated[int | str, After(repr)] | Literal[0] | None, [0, 1, None], [0, "1", None]),
        (Annotated[int | None, After(repr)] | str, [None, "a"], ["None", "a"]),
        (Annotated[int, Before(int)] | None, ["1", None], [1, None]),
        (Annotated[list[int], After(sum)] | dict[str, Cents], [[1, 2], {}], [3, {}]),
        (Annotated[Cents | Millis, Untagged], [100], [1]),
    ],
    ids=range(9),
)
def test_markers_in_unions(fmt, annotation, messages, results):
    assert through(fmt, messages, list[annotation]) == results


def test_a_union_by_a_literal_field(fmt):
    pets = list[Cat | Dog | Bird | Other | int | None]
    messages = [{"lives": 9, "kind": "kitten"}, {"kind": "dog"}, {"kind": "bird"}, {"kind": "eel"}]
    expected = [Cat("kitten", 9), Dog("dog"), {"kind": Kind.BIRD}, Other("eel")]
    assert through(fmt, [*messages, 1, None], pets) == [*expected, 1, None]
    assert refusal(fmt, [{"kind": "cat", "lives": "9"}], pets) == ("int_type", 0, "lives")
    assert refusal(fmt, {"kind": "eel"}, Cat | Dog)[0] == "union_tag_invalid"


def test_the_literal_field_may_be_renamed_generic_or_not_the_first(fmt):
    class Event(Struct, Generic[T], rename="camel"):
        version: Literal[1]
        note: str
        event_type: T

    annotation = Event[Literal[1, True]] | Event[Literal[2] | None]
    for value in 1, True, 2, None:
        message = {"version": 1, "note": "", "eventType": value}
        assert through(fmt, message, annotation).event_type is value


def test_the_literal_field_may_be_in_a_flattened_part(fmt):
    whole = holding(Cat, ("name", str))
    messages = [{"name": "Tom", "lives": 9, "kind": "cat"}, {"kind": "dog"}]
    assert through(fmt, messages, list[whole | Dog]) == [
        whole(name="Tom", part=Cat("cat", 9)),
        Dog("dog"),
    ]


def test_an_after_on_one_of_several_models(fmt):
    tagged = [defstruct(name, [], tag=True) for name in "AB"]
    assert through(fmt, {"type": "A"}, Annotated[tagged[0], After(repr)] | tagged[1]) == "A()"
    pets = list[Annotated[Dog, After(lambda dog: dog.kind)] | Cat]
    assert through(fmt, [{"kind": "dog"}, {"kind": "cat", "lives": 1}], pets) == [
        "dog",
        Cat("cat", 1),
    ]


def test_computed_fields_are_ignored_under_their_names_in_messages(fmt):
    class Base(Struct, rename="camel", forbid_unknown_fields=True):
        @computed
        def full_name(self) -> "Missing":  # noqa: F821
            return ""

    class Child(Base):
        full_name = None

    assert through(fmt, {"fullName": [1]}, Base) == Base()
    assert refusal(fmt, {"fullName": 1}, Child) == ("extra_forbidden",)


@pytest.mark.parametrize("absent", [None, tercel.UNSET])
def test_an_optional_flattened_part(fmt, absent):
    annotation = Address | (None if absent is None else UnsetType)
    cls = defstruct("User", [("home", annotation, field(flatten=True, default=absent))])
    assert through(fmt, [{}, {"city": "a"}], list[cls]) == [cls(), cls(Address("a"))]


def holding(annotation, *others, **config):
    fields = [*others, ("part", annotation, field(flatten=True))]
    return defstruct("Whole", fields, kw_only=True, **config)


def pet(annotation, default=None):
    return defstruct("Pet", [("kind", annotation, default or field())])


Open = defstruct("Open", [("rest", dict, field(extra=True))])
REFUSED = [
    (lambda: holding(int), "`Whole.part` cannot be flattened: `<class 'int'>` is not a Struct"),
    (lambda: holding(Address | None), "must be the field's default"),
    (lambda: holding(Annotated[Address, After(repr)]), "no value of its own"),
    (lambda: holding(defstruct("Part", [], tag=True)), "`Part` has a tag"),
    (lambda: holding(defstruct("Part", [], array_like=True)), "has no keys"),
    (lambda: Nested, "`Nested` is flattened into itself"),
    (lambda: holding(Address, ("city", str)), "`Whole.city` and `Address.city` (in `part`) both"),
    (lambda: holding(Address, ("a", str, field(aliases=["city"]))), "both have the key 'city'"),
    (lambda: holding(Address, ("b", Address, field(flatten=True))), "both have the key 'city'"),
    (lambda: holding(Address, tag_field="city"), "the tag of `Whole` and"),
    (lambda: holding(Address, namespace={"city": computed(repr)}), "the computed `Whole.city`"),
    (lambda: holding(Open, ("more", dict, field(extra=True))), "both take the unknown keys"),
    (lambda: holding(Open, forbid_unknown_fields=True), "which `Whole` forbids"),
    (lambda: pet(Annotated[dict, After(dict)], field(extra=True)), "`extra` field has no value"),
    (lambda: Cents | int, "as `int`, and nothing tells them apart"),
    (lambda: Millis | Literal[1], "as `int`, and nothing tells them apart"),
    (lambda: Tree | tuple[int], "as `array`, and nothing tells them apart"),
    (lambda: Annotated[str, Codec(Any, str, str)] | int, "as `any`"),
    (lambda: Loop, "leads back to it outside any container"),
    (lambda: Cat | pet(Literal["cat"]), "`Pet.kind` shares 'cat' with `Cat`"),
    (lambda: Cat | pet(Literal["a"], field(default=tercel.UNSET)), "`Pet.kind` is not required"),
    (lambda: Cat | TypedDict("Pet", {"kind": NotRequired[Literal["a"]]}), "is not required"),
    (lambda: Cat | pet(Literal["a"], field(aliases=["lives"])), "names both `kind` and `lives`"),
    (lambda: Cat | pet(Annotated[Literal["a"], Before(str)]), "has a `Before` or a codec"),
    (lambda: Cat | pet(float), "neither a `Literal` nor plain"),
    (lambda: Cat | Other | pet(int), "the second that is not a `Literal`"),
    (lambda: Cat | Dog | dict, "more than one dict-like type"),
    (lambda: Cat | Annotated[Dog, Before(dict)], "put it on the whole union"),
    (lambda: Cat | Annotated[Bird, After(dict)], "Put the marker on the whole union"),
]


@pytest.mark.parametrize(("make", "reason"), REFUSED, ids=[reason for _, reason in REFUSED])
def test_what_cannot_combine(make, reason):
    with pytest.raises(TypeError, match=re.escape(reason)):
        tercel.json.Decoder(make())
