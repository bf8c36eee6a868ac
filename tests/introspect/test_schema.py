import dataclasses
import json
import random
from collections import Counter, deque
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Generic, TypeVar, Union

import pytest

import tercel
from support.annotations import Annotations, Custom, damaged
from tercel import Meta, Struct, Untagged, field
from tercel.json import schema, schema_components

T = TypeVar("T")


class Point(Struct):
    """A place."""

    x: int
    y: int = 0


class Page(Struct, Generic[T]):
    items: list[T]


@pytest.fixture
def validator():
    cls = pytest.importorskip("jsonschema").Draft202012Validator
    return lambda annotation: cls(schema(annotation))


def decodes(value, annotation):
    try:
        tercel.json.decode(json.dumps(value), type=annotation)
    except tercel.ValidationError:
        return False
    return True


def test_a_schema_accepts_what_the_decoder_accepts(validator):
    seen = Counter()
    for seed in range(120):
        annotation, sample = Annotations(tercel, seed, exact=True).any()
        check, rng = validator(annotation), random.Random(seed)
        for value in sample(rng), *(damaged(sample(rng), rng) for _ in range(8)):
            accepted = decodes(value, annotation)
            assert check.is_valid(value) == accepted, (seed, value)
            seen[accepted] += 1
    assert min(seen[True], seen[False]) > 200


def test_a_schema_is_valid_and_accepts_what_the_encoder_writes(validator):
    for seed in range(25):
        annotation, sample = Annotations(tercel, seed).any(2)
        check, value = validator(annotation), sample(random.Random(seed))
        check.check_schema(json.loads(tercel.json.encode(check.schema)))
        if decodes(value, annotation) and "uniqueItems" not in str(check.schema):
            check.validate(value)


def test_components_are_shared():
    schemas, components = schema_components([Point, Page[Point]], ref_template="#/c/{name}")
    assert schemas == ({"$ref": "#/c/Point"}, {"$ref": "#/c/Page_Point_"})
    assert components["Point"] == {
        "title": "Point",
        "description": "A place.",
        "type": "object",
        "properties": {"x": {"type": "integer"}, "y": {"type": "integer", "default": 0}},
        "required": ["x"],
    }
    assert components["Page_Point_"]["properties"]["items"]["items"] == {"$ref": "#/c/Point"}


def test_classes_of_one_name_stay_apart():
    classes = [tercel.defstruct("A", [], module=module) for module in ("m", "n", "n")]
    assert list(schema(tuple[*classes])["$defs"]) == ["m.A", "n.A", "n.A_2"]


def test_a_made_up_docstring_is_left_out():
    cls = dataclasses.make_dataclass("A", [("x", int)])
    assert "description" not in schema(cls)["$defs"]["A"]


def test_a_recursive_alias_is_a_component(validator):
    alias = pytest.importorskip("typing_extensions").TypeAliasType
    check = validator(alias("Tree", Union[int, list["Tree"]]))  # noqa: F821, UP007
    assert check.schema["$ref"] == "#/$defs/Tree"
    assert check.is_valid([1, [[2]]])
    assert not check.is_valid([1, [["2"]]])


def test_custom_types():
    def hook(cls):
        if cls is not Custom:
            raise NotImplementedError
        return {"type": "string", "x": [1]}

    with pytest.raises(TypeError, match="specifying a `schema_hook`"):
        schema(Custom)
    extended = Annotated[Custom, Meta(extra_json_schema={"x": [2]})]
    assert schema(extended) == {"x": [2]}
    assert schema(extended, schema_hook=hook) == {"type": "string", "x": [1, 2]}
    assert schema(Path, schema_hook=hook) == {"type": "string", "format": "path"}
    assert schema(Path, schema_hook=lambda cls: {"a": 1}) == {"a": 1}
    assert schema(IPv4Address) == {"type": "string", "format": "ipv4"}
    assert schema(dict[Custom, int]) == schema(dict[str, int])
    assert schema(deque[Point]) == schema(list[Point])


def test_an_untagged_union_lists_every_member():
    assert schema(Annotated[Page | Point, Untagged])["anyOf"] == [
        {"$ref": "#/$defs/Page"},
        {"$ref": "#/$defs/Point"},
    ]


def test_a_constraint_on_an_optional():
    assert schema(Annotated[int | None, Meta(ge=1, title="N")]) == {
        "title": "N",
        "anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}],
    }


def test_extra_and_excluded_fields():
    class Login(Struct):
        password: str = field(exclude=True)
        rest: dict[str, int] = field(extra=True)

    described = schema(Login)["$defs"]["Login"]
    assert described["properties"] == {"password": {"type": "string", "writeOnly": True}}
    assert described["additionalProperties"] == {"type": "integer"}


def test_a_long_chain_of_classes():
    cls = Point
    for i in range(1200):
        cls = tercel.defstruct(f"Link{i}", [("next", cls)])
    assert len(schema(cls)["$defs"]) == 1201
