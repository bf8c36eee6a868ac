"""Paths, notes and all_errors."""

import enum
import pickle
import random
from typing import Annotated

import pytest

import tercel
from support.typed_cases import Cases, dec_hook, portrait
from tercel import Meta, Struct, Untagged, ValidationError


class Size(enum.Enum):
    S = "s"
    M = "m"


class Item(Struct, forbid_unknown_fields=True):
    size: Size
    count: Annotated[int, Meta(ge=1)]


class Order(Struct):
    id: int
    items: list[Item]
    stock: dict[str, tuple[int, int]] = tercel.field(default_factory=dict)


def test_the_path_has_dict_keys_and_the_message_does_not(route):
    error = route.error({"id": 1, "items": [], "stock": {"k": [1, "x"]}}, Order)
    assert route.message(error) == "Expected `int`, got `str` - at `$.stock[...][1]`"
    assert route.path(error) == ("stock", "k", 1)
    assert error.errors == [error]
    assert ".stock.k[1]" in error.__notes__[-1]


def test_the_note_lists_allowed_values(route):
    assert "allowed values: 's', 'm'" in route.error("xl", Size).__notes__


def test_position():
    data = b'{"id": 1,\n "items": [ {"size": "s"}]}'
    for all_errors in (False, True):
        with pytest.raises(ValidationError) as caught:
            tercel.json.decode(data, type=Order, all_errors=all_errors)
        assert (caught.value.pos, caught.value.lineno, caught.value.colno) == (22, 2, 13)


def test_all_errors(route):
    message = {
        "items": [{"size": "xl", "count": 0}, {"size": "s", "count": 1}, {"z": [1]}, [[]]],
        "stock": {"a": [1], "b": ["x", 2], "c": [1, 2]},
    }
    error = route.error(message, Order, all_errors=True)
    assert [(route.path(e), route.message(e).split(" - at")[0][:37]) for e in error.errors] == [
        (("items", 0, "size"), "Invalid enum value 'xl'"),
        (("items", 0, "count"), "Expected `int` >= 1"),
        (("items", 2), "Object contains unknown field `z`"),
        (("items", 2), "Object missing required field `size`"),
        (("items", 2), "Object missing required field `count`"),
        (("items", 3), "Expected `object`, got `array`"),
        (("stock", "a"), "Expected `array` of length 2" + ", got 1" * (route.name != "json")),
        (("stock", "b", 0), "Expected `int`, got `str`"),
        ((), "Object missing required field `id`"),
    ]
    assert str(error) == str(route.error(message, Order))
    assert list(map(str, pickle.loads(pickle.dumps(error)).errors)) == list(map(str, error.errors))


def test_all_errors_goes_on_after_a_bad_key(route):
    error = route.error({"xl": 1, "s": "x"}, dict[Size, int], all_errors=True)
    assert [str(e).split(" - at")[0] for e in error.errors] == [
        "Invalid enum value 'xl'",
        "Expected `int`, got `str`",
    ]


@pytest.mark.parametrize("count", [99, 100, 101, 500])
def test_all_errors_stops_at_a_hundred(route, count):
    error = route.error([["x"]] * count, list[list[int]], all_errors=True)
    assert [route.path(e) for e in error.errors] == [(i, 0) for i in range(min(count, 100))]
    assert len(route.error([{}] * count, list[Item], all_errors=True).errors) == 100


def test_all_errors_builds_nothing_around_an_error(route):
    built = []

    class Logged(Struct):
        n: int

        def __post_init__(self):
            built.append(self.n)

        def __del__(self):
            assert type(self.n) is int

    route.error([{"n": 1}, {"n": "x"}, {}, {"n": 2}], list[Logged], all_errors=True)
    assert built == [1, 2]


def test_all_errors_counts_an_untagged_union_once(route):
    error = route.error([{"z": 1}, 1], list[Annotated[Item | Order, Untagged]], all_errors=True)
    assert [route.path(e) for e in error.errors] == [(0,), (1,)]


@pytest.mark.parametrize("data", [b'["x", 1', b'["x"] 1', b'[{"a": x}]'])
def test_malformed_input_outranks_gathered_errors(data):
    with pytest.raises(tercel.DecodeError) as caught:
        tercel.json.decode(data, type=list[int], all_errors=True)
    assert not isinstance(caught.value, ValidationError)


def test_all_errors_over_lines():
    with pytest.raises(ValidationError) as caught:
        tercel.json.Decoder(list[int], all_errors=True).decode_lines(b'["a"]\n[1]\n[2, "b"]')
    assert [error.path for error in caught.value.errors] == [(0, 0), (2, 1)]


def test_all_errors_changes_no_value_and_no_first_error(route):
    def result(value, annotation, **options):
        try:
            return portrait(route(value, annotation, dec_hook=dec_hook, **options))
        except (ValidationError, TypeError, tercel.EncodeError) as error:
            return str(error)

    for seed in range(60):
        rng = random.Random(seed)
        case = Cases(tercel, rng).any(3)
        for value in (case.sample(rng) for _ in range(4)):
            assert result(value, case.annotation, all_errors=True) == result(value, case.annotation)


def test_an_unhashable_member_is_a_validation_error_and_a_type_error(route):
    error = route.error([1, {"a": 1}] if route.name != "cbor" else [1, [2]], set[int | dict | list])
    assert isinstance(error, TypeError)
    assert route.path(error) == (1,)


def test_a_subclass_may_have_errors_of_its_own(fmt):
    class Detailed(tercel.ValidationError):
        def __init__(self):
            self.errors = [{"loc": "a"}]

    def refuse(cls, value):
        raise Detailed

    with pytest.raises(Detailed) as caught:
        list(fmt.load_iter([fmt.encode({"v": 1})], dict[str, complex], dec_hook=refuse))
    assert caught.value.errors == [{"loc": "a"}]
