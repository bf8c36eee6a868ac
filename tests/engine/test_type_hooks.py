"""type_hooks when encoding, and the types that need no hook."""

import ipaddress
import pickle
import uuid
from collections import OrderedDict, defaultdict, deque
from datetime import date, datetime
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Any

import pytest

import tercel
from tercel import Struct, field


class Tagged(Struct, tag="tag"):
    name: Any
    rest: dict = field(extra=True)


@pytest.mark.parametrize(
    "value", ["s", 1, 1.5, None, True, b"b", [], [1], (1,), {1}, date.min, Decimal(1), Tagged(1)]
)
def test_any_type_can_be_replaced(fmt, value):
    hooks = {type(value): lambda seen: "hooked" if seen is value else "wrong"}
    assert fmt.decode(fmt.encode({"a": value}, type_hooks=hooks)) == {"a": "hooked"}


def test_nearest_class_wins_ahead_of_enc_hook(fmt):
    hooks = {date: lambda _: "date", datetime: lambda _: "datetime"}
    day = type("Day", (date,), {})(2020, 1, 1)
    values = [date.min, datetime.min, day, object()]
    expected = ["date", "datetime", "date", "other"]
    assert fmt.round_trip(values, type_hooks=hooks, enc_hook=lambda _: "other") == expected


def test_hook_does_not_see_its_own_result(fmt):
    assert fmt.round_trip([1, [2]], type_hooks={int: lambda n: n + 1}) == [2, [3]]
    assert fmt.round_trip(1.5, type_hooks={float: lambda x: [x, x * 2]}) == [1.5, 3.0]
    assert fmt.round_trip([1, "2"], type_hooks={int: str, str: int}) == [1, "2"]


def test_hook_sees_what_a_container_holds(fmt):
    def drop_none(mapping):
        return {key: value for key, value in mapping.items() if value is not None}

    value = {"a": None, "b": {"c": None, "d": [{"e": None}]}}
    assert fmt.decode(fmt.encode(value, type_hooks={dict: drop_none})) == {"b": {"d": [{}]}}


def test_other_hooks_see_a_result(fmt):
    hooks = {complex: lambda z: Decimal(z.real), Decimal: int}
    assert fmt.round_trip(3 + 0j, type_hooks=hooks) == 3


@pytest.mark.parametrize("options", [{}, {"order": "sorted"}, {"canonical": True}])
def test_names_and_tags_are_not_hooked(fmt, options):
    if "canonical" in options and not hasattr(fmt.Encoder, "canonical"):
        pytest.skip("the format has no canonical form")
    value = Tagged({"x"}, {"key": "y"})
    data = fmt.dumps(value, type_hooks={str: lambda s: s + "!", set: list}, **options)
    assert fmt.loads(data) == {"type": "tag", "name": ["x!"], "key": "y!"}


def test_other_keys_are_hooked(fmt):
    hooks = {uuid.UUID: lambda key: f"id{key.int}"}
    assert fmt.round_trip({uuid.UUID(int=5): 1}, type_hooks=hooks) == {"id5": 1}


def test_cbor_hooks_each_value_once():
    hooks = {int: lambda n: n + 1, bytes: lambda _: None, tercel.Raw: lambda _: None}
    data = tercel.cbor.encode(
        [{1}, {2: 3}, 2**70, Decimal("1.5")], type_hooks=hooks, canonical=True
    )
    assert tercel.cbor.decode(data) == [{2}, {3: 4}, 2**70 + 1, Decimal("1.5")]


def test_errors(fmt):
    with pytest.raises(ZeroDivisionError):
        fmt.dumps([1], type_hooks={int: lambda n: n / 0})
    with pytest.raises(RecursionError):
        fmt.dumps((), type_hooks={tuple: lambda items: [(items, 1)]})
    for hooks in ([], {1: str}, {int: 1}):
        with pytest.raises(TypeError, match="type_hooks must be a dict of classes to callables"):
            fmt.Encoder(type_hooks=hooks)


def test_hook_may_empty_the_dict_of_hooks(fmt):
    hooks = {int: lambda _: hooks.clear()}
    assert fmt.round_trip([1, 2], type_hooks=hooks) == [None, 2]


def test_encoder_keeps_its_own_hooks(fmt):
    hooks = {int: str}
    encoder = fmt.Encoder(type_hooks=hooks)
    hooks.clear()
    assert fmt.decode(pickle.loads(pickle.dumps(encoder)).encode({"a": 1})) == {"a": "1"}


def refuse(_):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (PurePosixPath("/a/b"), "/a/b"),
        (ipaddress.ip_address("::1"), "::1"),
        (ipaddress.ip_network("10.0.0.0/8"), "10.0.0.0/8"),
        (ipaddress.ip_interface("10.0.0.1/8"), "10.0.0.1/8"),
        (deque([1]), [1]),
        (type("Text", (str,), {})("a"), "a"),
        (type("Count", (int,), {})(1), 1),
        (type("Real", (float,), {})(1.5), 1.5),
    ],
)
def test_enc_hook_is_asked_first_for_the_added_types(value, plain):
    for encode in (tercel.json.encode, tercel.msgpack.encode, tercel.to_builtins):
        assert encode(value) == encode(value, enc_hook=refuse) == encode(plain)
        assert encode(value, enc_hook=lambda _: "hooked") == encode("hooked")


def test_to_builtins_takes_hooks_and_keeps_a_dicts_order():
    ordered = OrderedDict(a=1, b=defaultdict(int, c=2))
    ordered.move_to_end("a")
    plain = tercel.to_builtins(ordered, type_hooks={int: str})
    assert repr(plain) == "{'b': {'c': '2'}, 'a': '1'}"
