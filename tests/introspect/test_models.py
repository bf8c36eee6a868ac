"""The model layer in `inspect` and in schemas."""

import dataclasses
import enum
import json
import math
from datetime import UTC, datetime, time
from decimal import Decimal
from typing import Annotated, Literal

import pytest

from tercel import After, Before, Codec, Meta, Struct, computed, defstruct, field
from tercel import inspect as info
from tercel._introspect.schema import openapi_components
from tercel.json import schema

CENTS = Codec(Annotated[int, Meta(ge=0)], lambda n: Decimal(n) / 100, lambda d: int(d * 100))
Cents = Annotated[Decimal, CENTS]
Millis = Annotated[datetime, Meta(epoch="ms")]


class Address(Struct):
    city: str
    floor: int = 0


class Order(Struct, kw_only=True, rename="camel"):
    email: Annotated[str, Before(str.strip), After(str.lower)] = field(aliases=["mail"])
    home: Address = field(flatten=True)
    tip: Cents = Decimal("1.5")
    placed: Millis = datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)
    card: str = field(secret=True, default="4111")

    @computed
    def grand_total(self) -> Cents:
        return self.tip


class Tree:
    __tercel_codec__ = Codec("list[Tree]", repr, repr)


def definition(cls):
    return schema(cls)["$defs"][cls.__name__]


def test_descriptions():
    described = info.type_info(Order)
    email, home, tip, placed, card = described.fields
    assert email.type == info.Metadata(info.StrType(), before=(str.strip,), after=(str.lower,))
    assert (email.aliases, home.flatten, card.secret) == (("mail",), True, True)
    assert tip.type == info.Metadata(info.IntType(ge=0), codec=CENTS)
    assert placed.type == info.DateTimeType(epoch="ms")
    assert described.computed == (info.Field("grand_total", "grandTotal", tip.type, False),)
    lax = info.type_info(Annotated[float, Meta(finite=True, strict=False)])
    assert lax == info.Metadata(info.FloatType(finite=True), strict=False)
    assert repr(placed.type) == "DateTimeType(tz=None, epoch='ms')"


def test_the_schema_is_that_of_the_messages():
    assert schema(Order)["$defs"] == {
        "Order": {
            "title": "Order",
            "type": "object",
            "properties": {
                "email": {"type": "string"},
                "city": {"type": "string"},
                "floor": {"type": "integer", "default": 0},
                "tip": {"type": "integer", "minimum": 0, "default": 150},
                "placed": {"type": "integer", "default": 1000},
                "card": {"type": "string"},
                "grandTotal": {"type": "integer", "minimum": 0, "readOnly": True},
            },
            "required": ["email", "city"],
        }
    }


def test_an_optional_part_is_whole_or_absent():
    cls = defstruct("User", [("home", Address | None, field(flatten=True, default=None))])
    assert definition(cls)["required"] == []
    assert definition(cls)["dependentRequired"]["floor"] == ["city"]


def test_a_recursive_codec_is_a_component():
    assert schema(Tree) == {
        "$ref": "#/$defs/Tree",
        "$defs": {"Tree": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}},
    }


def test_a_union_by_a_literal_field():
    cat = defstruct("Cat", [("kind", Literal["cat", "kitten"])])
    dog = dataclasses.make_dataclass("Dog", [("kind", Literal["dog"])])
    options = schema(cat | dog | None)["anyOf"]
    assert options[0]["discriminator"] == {
        "propertyName": "kind",
        "mapping": {"cat": "#/$defs/Cat", "kitten": "#/$defs/Cat", "dog": "#/$defs/Dog"},
    }
    assert options[0]["anyOf"] == [{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/Dog"}]


def test_a_computed_field_may_return_what_cannot_be_decoded():
    class Report(Struct):
        @computed
        def either(self) -> Address | Order:
            return Address("a")

        @computed
        def anything(self):
            return 1

    properties = definition(Report)["properties"]
    assert len(properties["either"]["anyOf"]) == 2
    assert properties["anything"] == {"readOnly": True}


def test_what_is_never_written_is_required_only_in_openapi():
    cls = defstruct("Login", [("password", str, field(exclude=True))])
    assert definition(cls)["required"] == []
    assert openapi_components([cls], ref_template="{name}")[1]["Login"]["required"] == ["password"]


def test_openapi_has_formats_for_times_and_types_for_enums():
    types = [datetime, time, Millis, Literal["a"], Literal["a", 1]]
    assert openapi_components(types, ref_template="{name}")[0] == (
        {"type": "string", "format": "date-time"},
        {"type": "string", "format": "time"},
        {"type": "integer"},
        {"type": "string", "enum": ["a"]},
        {"enum": [1, "a"]},
    )


def test_flags_combine():
    assert definition(enum.Flag("Access", "read write")) == {"title": "Access", "type": "integer"}


@pytest.mark.parametrize(
    "cls",
    [
        defstruct("Empty", [], array_like=True),
        defstruct("Far", [("x", float, math.inf), ("y", tuple[float], (math.nan,))]),
        enum.Enum("Corner", {"a": (0, 0.5), "b": None}),
    ],
    ids=lambda cls: cls.__name__,
)
def test_a_schema_is_json_and_fits_the_metaschema(cls):
    made = schema(cls)
    assert json.loads(json.dumps(made, allow_nan=False)) == made
    pytest.importorskip("jsonschema").Draft202012Validator.check_schema(made)
