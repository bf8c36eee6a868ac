"""A union's literal field that has a default."""

import dataclasses
from typing import Literal

import pytest

import tercel
from tercel import Struct, ValidationError, defstruct, field


class Cat(Struct):
    kind: Literal["cat"] = "cat"
    lives: int = 9


@dataclasses.dataclass
class Dog:
    kind: Literal["dog"] = "dog"


class Other(Struct):
    kind: str = "other"


class Home(Struct):
    pet: Cat | Dog


def test_it_tells_the_members_apart(fmt):
    pets = {"v": [Cat(), Dog(), Other(), Other("fish")]}
    annotation = dict[str, list[Cat | Dog | Other]]
    assert fmt.decode(fmt.encode(pets), type=annotation) == pets
    assert tercel.convert(tercel.to_builtins(pets), annotation) == pets


def test_a_message_needs_it_in_a_union_only(fmt):
    message = fmt.encode({"lives": 1})
    assert fmt.decode(message, type=Cat) == Cat(lives=1)
    with pytest.raises(ValidationError, match="missing required field `kind`") as caught:
        fmt.decode(message, type=Cat | Dog | Other)
    assert caught.value.code == "union_tag_not_found"


def test_a_field_without_a_default_is_preferred():
    first, second = (
        defstruct(name, [("a", Literal[name], name), ("b", Literal[name])], kw_only=True)
        for name in "AB"
    )
    assert tercel.convert({"b": "B"}, first | second) == second(b="B")


def test_the_schema_requires_it():
    jsonschema = pytest.importorskip("jsonschema")
    for annotation in Cat | Dog, Cat | Dog | None | int:
        checker = jsonschema.Draft202012Validator(tercel.json.schema(annotation))
        assert checker.is_valid({"kind": "dog"})
        assert not checker.is_valid({})
    assert checker.is_valid(None)
    pet = tercel.json.schema(Home, dialect="llm")["properties"]["pet"]
    assert list(pet) == ["anyOf"]


Terse = defstruct("Terse", [("kind", Literal["a"], "a")], omit_defaults=True)


def holding(part, **options):
    return defstruct("Whole", [("part", part, field(flatten=True, **options))])


@pytest.mark.parametrize(
    ("member", "reason"),
    [
        (Terse, "`Terse.kind` is left out by `omit_defaults`"),
        (holding(Terse), "is left out by `omit_defaults`"),
        (defstruct("Null", [("kind", Literal[None])], omit_none=True), "left out by `omit_none`"),
        (holding(Other | None, default=None), "a part that is optional"),
        (holding(Other, exclude=True), "a part that is optional, secret or excluded"),
    ],
)
def test_a_member_that_would_not_write_it_is_refused(member, reason):
    with pytest.raises(TypeError, match=reason):
        tercel.json.Decoder(Cat | member)


def test_omit_defaults_is_as_released():
    assert tercel.json.encode(Terse()) == b"{}"
    required = defstruct("Required", [("kind", Literal["a"])], omit_defaults=True)
    assert tercel.json.decode(b'{"kind": "a"}', type=Cat | required) == required("a")
