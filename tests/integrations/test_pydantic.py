"""Structs inside pydantic, and pydantic's models inside tercel."""

import enum
import json
import traceback
from datetime import date
from decimal import Decimal
from types import SimpleNamespace
from typing import Annotated, Generic, Literal, TypeVar

import pytest

import tercel
from support.child import run_code
from tercel import Codec, Meta, Struct, Untagged, field

pydantic = pytest.importorskip("pydantic")
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

pytestmark = pytest.mark.filterwarnings("error")

T = TypeVar("T")
DAY, TEXT = date(2024, 5, 6), "2024-05-06"
Cents = Annotated[Decimal, Codec(int, lambda n: Decimal(n) / 100, lambda d: int(d * 100))]


class Color(enum.Enum):
    RED = "red"


class Line(Struct, rename="camel", forbid_unknown_fields=True):
    """One line of an order."""

    unit_price: Cents
    count: Annotated[int, Meta(ge=1)] = 1
    day: date | None = None
    color: Color = Color.RED


class Page(Struct, Generic[T]):
    items: list[T]


class Cart(BaseModel):
    lines: list[Line]
    color: Color = Color.RED


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(gt=0)


class Dog(BaseModel):
    kind: Literal["dog"]


class Owner(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    born: date = Field(alias="bornOn")
    pets: tuple[Annotated[Cat | Dog, Field(discriminator="kind")], ...] = ()


class House(Struct):
    number: int
    owner: Owner | None


class Inner(Struct):
    outer: "Outer | None"


class Outer(BaseModel):
    inner: Inner


def their_errors(call, *arguments):
    with pytest.raises(pydantic.ValidationError) as caught:
        call(*arguments)
    return caught.value


def check(schema, good, bad):
    checker = pytest.importorskip("jsonschema").Draft202012Validator
    checker.check_schema(schema)
    assert checker(schema).is_valid(good)
    assert not checker(schema).is_valid(bad)


def test_a_struct_is_a_field():
    message = {
        "lines": [{"unitPrice": 150, "count": 1, "day": TEXT, "color": "red"}],
        "color": "red",
    }
    line = Line(Decimal("1.5"), day=DAY)
    cart = Cart.model_validate_json(json.dumps(message))
    assert cart == Cart.model_validate(message) == Cart(lines=[line])
    assert Cart(lines=[line]).lines[0] is line
    assert json.loads(cart.model_dump_json()) == cart.model_dump(mode="json") == message
    kept = cart.model_dump(include={"lines": {0: {"day", "unitPrice"}}})
    assert kept == {"lines": [{"unitPrice": 150, "day": DAY}]}


def test_a_structs_errors_are_at_their_paths():
    error = their_errors(Cart.model_validate, {"lines": [{"count": 0, "x": 1}], "color": "blue"})
    assert {(each["type"], *each["loc"]) for each in error.errors()} == {
        ("greater_than_equal", "lines", 0, "count"),
        ("extra_forbidden", "lines", 0, "x"),
        ("missing", "lines", 0, "unitPrice"),
        ("enum", "color"),
    }
    first = json.loads(error.json())[0]
    assert (first["msg"], first["input"], first["ctx"]) == ("Expected `int` >= 1", 0, {"ge": 1})


def test_no_error_shows_a_secret():
    class Login(Struct):
        user: str
        password: Annotated[str, Meta(min_length=9)] = field(secret=True)

    error = their_errors(TypeAdapter(Login).validate_python, {"password": "hunter" + "2"})
    assert error.error_count() == 2
    assert "hunter2" not in error.json() + "".join(traceback.format_exception(error))


def test_generics_unions_and_subclasses():
    class Longer(Page[date]):
        private: int

    adapter = TypeAdapter(Line | Page[date] | int)
    assert adapter.validate_python({"items": [TEXT]}) == Page([DAY])
    assert adapter.dump_json(Longer([DAY], 1)) == b'{"items":["2024-05-06"]}'
    assert adapter.dump_json(3) == b"3"


def test_attributes_are_read_if_the_model_says_so():
    class Row(BaseModel, from_attributes=True):
        page: Page[int]

    assert Row.model_validate(SimpleNamespace(page=SimpleNamespace(items=[1]))).page == Page([1])


def test_a_classs_own_hook_goes_first():
    class Own(Struct):
        @classmethod
        def __get_pydantic_core_schema__(cls, source, handler):
            return handler(int)

    assert TypeAdapter(Own).validate_python("1") == 1


def test_a_structs_schema_is_among_pydantics_definitions():
    class Shop(BaseModel):
        cart: Cart
        best: Line = Field(description="The best")
        days: Page[date]
        counts: Page[int]

    schema = Shop.model_json_schema()
    assert schema["$defs"].keys() == {"Cart", "Color", "Line", "Page_date_", "Page_int_"}
    assert schema["$defs"]["Line"] == tercel.json.schema(Line)["$defs"]["Line"]
    assert schema["properties"]["best"] == {"$ref": "#/$defs/Line", "description": "The best"}
    assert TypeAdapter(Line).json_schema(mode="serialization")["required"] == ["unitPrice"]
    check(Cart.model_json_schema(), {"lines": [{"unitPrice": 1}]}, {"lines": [{"unitPrice": "1"}]})


def test_a_model_is_an_annotation_and_a_value(fmt):
    house = House(1, Owner(bornOn=DAY, pets=(Cat(kind="cat", lives=9),)))
    data = fmt.encode(house)
    assert fmt.decode(data)["owner"] == {"bornOn": TEXT, "pets": [{"kind": "cat", "lives": 9}]}
    assert fmt.decode(data, type=House) == house
    assert tercel.convert({"number": 1, "owner": house.owner}, House).owner is house.owner
    assert tercel.convert({"bornOn": DAY}, Owner) == Owner(bornOn=DAY)
    tercel.validate(house)


def test_a_models_errors_join_tercels(fmt):
    owner = {"pets": [{"kind": "cat", "lives": 0}], "password": "hunter" + "2"}
    data = fmt.encode({"owner": owner, "number": "1"})
    with pytest.raises(tercel.ValidationError) as caught:
        fmt.decode(data, type=House, all_errors=True)
    assert sorted((each.code, each.path, each.context) for each in caught.value.errors) == [
        ("extra_forbidden", ("owner",), {"field": "password"}),
        ("greater_than", ("owner", "pets", 0, "lives"), {"gt": 0}),
        ("int_type", ("number",), {}),
        ("missing", ("owner",), {"field": "bornOn"}),
    ]
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    with pytest.raises(tercel.ValidationError, match=r"than 0 - at `\$\[\.\.\.\]\.lives`"):
        fmt.decode(fmt.encode({"v": owner["pets"][0]}), type=dict[str, Cat])


def test_root_models_and_untagged_unions():
    numbers = pydantic.RootModel[list[int]]
    annotation = list[Annotated[Cat | Dog | numbers, Untagged]]
    values = tercel.json.decode(b'[{"kind":"dog"},[1]]', type=annotation)
    assert values == [Dog(kind="dog"), numbers([1])]
    assert tercel.json.encode(values) == b'[{"kind":"dog"},[1]]'


def test_hooks_go_first():
    assert tercel.json.encode(Dog(kind="dog"), enc_hook=lambda dog: dog.kind) == b'"dog"'
    assert tercel.convert(1, Dog, dec_hook=lambda cls, _: cls(kind="dog")) == Dog(kind="dog")


def test_a_subclass_is_written_as_the_type():
    class Guard(Dog):
        code: int

    dogs = [Guard(kind="dog", code=1)]
    assert tercel.json.encode(dogs, type=list[Dog]) == b'[{"kind":"dog"}]'
    with pytest.raises(tercel.EncodeError):
        tercel.json.encode(dogs, type=list[Cat])


def test_a_models_schema_is_among_tercels_components():
    schema = tercel.json.schema(House)
    assert schema["$defs"].keys() == {"House", "Owner", "Cat", "Dog"}
    owner = {"bornOn": TEXT, "pets": [{"kind": "cat", "lives": 1}]}
    check(schema, {"number": 1, "owner": owner}, {"number": 1, "owner": owner | {"pets": [{}]}})
    _, components = tercel.json.schema_components([Cart, Line], ref_template="#/c/{name}")
    assert components["Cart"]["properties"]["lines"]["items"] == {"$ref": "#/c/pydantic.Line"}
    with pytest.raises(TypeError, match=r"a pydantic model.*`\$\.owner`"):
        tercel.json.schema(House, dialect="llm")


def test_the_two_may_contain_each_other():
    message = {"inner": {"outer": {"inner": {"outer": None}}}}
    outer = Outer.model_validate(message)
    assert outer.model_dump() == tercel.to_builtins(outer) == message
    bad = {"inner": {"outer": {"inner": {"outer": 1}}}}
    assert their_errors(Outer.model_validate, bad).errors()[0]["loc"] == ("inner", "outer") * 2
    check(Outer.model_json_schema(), message, bad)
    check(tercel.json.schema(Inner), message["inner"], bad["inner"])


def test_those_who_do_not_use_it_do_not_import_it():
    run_code(
        "import pathlib, sys, tercel\n"
        "cls = tercel.defstruct('A', [('x', pathlib.Path)])\n"
        "tercel.json.encode(tercel.convert({'x': 'a'}, cls)), tercel.json.schema(cls)\n"
        "assert not [name for name in sys.modules if 'pydantic' in name]"
    )
