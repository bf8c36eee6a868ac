"""Schemas with `dialect="llm"`."""

import enum
import json
import random
import re
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import pytest

import tercel
from support.mixtures import Mixtures
from tercel import Meta, Struct, computed, defstruct, field

KEYWORDS = {
    *("type", "enum", "anyOf", "$ref", "$defs", "title", "description", "format", "pattern"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength"),
}
CONSTRAINTS = re.compile("pattern|format|multipleOf|.*(imum|Length|Items)")


class Mood(enum.Enum):
    GOOD = "good"


class Comment(Struct, tag=True):
    """A remark."""

    mood: Annotated[Mood, Meta(description="How it reads")] = Mood.GOOD
    replies: "list[Comment]" = []  # noqa: RUF012
    rest: dict[str, Any] = field(extra=True)

    @computed
    def size(self) -> dict:
        return {}


def schema(annotation, **options):
    return tercel.json.schema(annotation, dialect="llm", **options)


def holding(annotation):
    return defstruct("Root", [("x", annotation)])


def subschemas(node):
    yield node
    children = [*node.get("properties", {}).values(), *node.get("$defs", {}).values()]
    children += [node["items"]] if "items" in node else node.get("anyOf", [])
    for child in children:
        yield from subschemas(child)


def document(node, root, rng):
    """A random one that has the structure."""
    if "$ref" in node:
        return document(root["$defs"][node["$ref"].rpartition("/")[2]], root, rng)
    if "anyOf" in node:
        return document(rng.choice(node["anyOf"]), root, rng)
    if "enum" in node:
        return rng.choice(node["enum"])
    if node["type"] == "object":
        return {key: document(inner, root, rng) for key, inner in node["properties"].items()}
    if node["type"] == "array":
        return [document(node["items"], root, rng) for _ in range(rng.randrange(3))]
    return {"null": None, "boolean": True, "integer": -4, "number": 0.5, "string": "a"}[
        node["type"]
    ]


def test_the_form():
    assert schema(Comment) == {
        "title": "Comment",
        "description": "A remark.",
        "type": "object",
        "properties": {
            "type": {"type": "string", "enum": ["Comment"]},
            "mood": {"description": "How it reads", "anyOf": [{"$ref": "#/$defs/Mood"}]},
            "replies": {"type": "array", "items": {"$ref": "#"}},
        },
        "required": ["type", "mood", "replies"],
        "additionalProperties": False,
        "$defs": {"Mood": {"title": "Mood", "type": "string", "enum": ["good"]}},
    }


def test_whatever_has_the_structure_decodes():
    decoded = 0
    for seed in range(300):
        root = holding(Mixtures(seed, exact=True).any(2).annotation)
        try:
            made = schema(root)
        except TypeError as error:
            assert "cannot describe" in str(error)
            continue
        nodes = list(subschemas(made))
        for node in nodes:
            assert node.keys() <= KEYWORDS, seed
            assert node.keys() == {"$ref"} or node.keys() & {"type", "anyOf"}, seed
            if node.get("type") == "object":
                assert (node["required"], node["additionalProperties"]) == (
                    [*node["properties"]],
                    False,
                )
        if not any(CONSTRAINTS.fullmatch(keyword) for node in nodes for keyword in node):
            tercel.json.decode(json.dumps(document(made, made, random.Random(seed))), type=root)
            decoded += 1
    assert decoded > 50


@pytest.mark.parametrize(
    ("annotation", "good", "bad"),
    [
        (Decimal, "-1.50", "twelve"),
        (bytes, "YWI=", "YWI"),
        (time, "23:59:01.5", "noon"),
        (Annotated[datetime, Meta(tz=False)], "2030-01-02T03:04:05", "2030-01-02T03:04:05Z"),
    ],
)
def test_text_without_a_known_format_has_a_pattern(annotation, good, bad):
    described = schema(holding(annotation))["properties"]["x"]
    assert described.keys() == {"type", "pattern"}
    assert re.search(described["pattern"], good) and not re.search(described["pattern"], bad)
    tercel.convert(good, annotation)


def test_sets_paths_flags_and_mixed_literals():
    def described(annotation):
        return schema(holding(annotation))["properties"]["x"]

    assert described(set[Path]) == {"type": "array", "items": {"type": "string"}}
    assert described(Literal[1, "a", None])["anyOf"] == [
        {"type": "null"},
        {"type": "integer", "enum": [1]},
        {"type": "string", "enum": ["a"]},
    ]
    assert schema(holding(enum.Flag("Access", "a b")))["$defs"]["Access"]["enum"] == [1, 2]


@pytest.mark.parametrize(
    "annotation",
    [
        dict[str, int],
        Any,
        tercel.Raw,
        tuple[int, str],
        NamedTuple("Pair", [("a", int)]),
        defstruct("Row", [("a", int)], array_like=True),
        defstruct("A", [("k", Literal["a"])]) | defstruct("B", [("k", str)]),
        complex,
        Annotated[complex, Meta(extra_json_schema={"type": "object"})],
    ],
    ids=str,
)
def test_a_refusal_has_the_path(annotation):
    inner = defstruct("Inner", [("odd_one", annotation)], rename="camel")
    with pytest.raises(TypeError, match=re.escape("at `$.x[*].oddOne`")):
        schema(holding(list[inner | None]))


def test_a_custom_type_with_a_strict_schema():
    made = schema(holding(complex), schema_hook=lambda cls: {"type": "string"})
    assert made["properties"] == {"x": {"type": "string"}}


@pytest.mark.parametrize("annotation", [list[Comment], Comment | None, int], ids=str)
def test_the_root_is_an_object(annotation):
    with pytest.raises(TypeError, match=re.escape("at `$`")):
        schema(annotation)


def test_an_unknown_dialect():
    with pytest.raises(ValueError, match="must be 'llm' or None"):
        tercel.json.schema(int, dialect="other")
