"""Generated annotations, given to both libraries."""

import json
import random
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

import tercel
from support.annotations import Annotations, damaged

OWN_SETTINGS = ("finite", "strict", "epoch")


def outcome(function, *args, **kwargs):
    try:
        result = "ok", repr(function(*args, **kwargs))
    except Exception as error:
        result = type(error).__name__, str(error)
    return tuple(part.replace("msgspec", "tercel") for part in result)


def pair(msgspec, seed, **options):
    return [(lib, *Annotations(lib, seed, **options).any()) for lib in (tercel, msgspec)]


@pytest.mark.parametrize(
    "describe",
    [lambda lib, t: lib.inspect.type_info(t), lambda lib, t: lib.json.schema(t)],
    ids=["inspect", "schema"],
)
def test_descriptions(msgspec, describe):
    for seed in range(150):
        ours, theirs = (outcome(describe, lib, t) for lib, t, _ in pair(msgspec, seed))
        assert ours == theirs, seed
        assert ours[0] == "ok", seed


def test_refusals(msgspec):
    seen = Counter()
    for seed in range(400):
        ours, theirs = (
            outcome(lambda lib, t: bool(lib.json.Decoder(t)), lib, t)
            for lib, t, _ in pair(msgspec, seed, wild=True)
        )
        assert ours[0] == theirs[0], seed
        seen[ours[0], ours == theirs] += 1
    # Of several faults in one annotation, each library may name another.
    assert seen["TypeError", True] > 3 * seen["TypeError", False]
    assert seen["TypeError", True] > 100
    assert seen["ok", True] > 100


@pytest.mark.parametrize("strict", [True, False])
def test_decoding(msgspec, strict):
    def decoded(lib, annotation, value):
        text, packed = json.dumps(value), msgspec.msgpack.encode(value)
        return [
            outcome(lib.json.decode, text, type=annotation, strict=strict),
            outcome(lib.msgpack.decode, packed, type=annotation, strict=strict),
            outcome(lib.convert, value, annotation, strict=strict),
        ]

    for seed in range(100):
        (_, ours, sample), (_, theirs, _) = pair(msgspec, seed)
        rng = random.Random(seed)
        for value in sample(rng), *(damaged(sample(rng), rng) for _ in range(5)):
            assert decoded(tercel, ours, value) == decoded(msgspec, theirs, value), (seed, value)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"gt": 1, "le": 2.5, "multiple_of": 2, "title": "t", "examples": [1], "extra": {}},
        {"tz": False, "pattern": "a", "max_length": 0, "extra_json_schema": {"a": 1}},
        {"gt": 1, "ge": 1},
        {"lt": 1, "le": 1},
        {"gt": 1, "tz": True},
        {"multiple_of": 0},
        {"pattern": "["},
        {"min_length": -1},
        {"max_length": 2**64},
        *({name: value} for name in ("ge", "multiple_of") for value in (True, float("inf"))),
        *({name: date.min} for name in tercel.Meta.__slots__ if name not in OWN_SETTINGS),
    ],
    ids=str,
)
def test_meta(msgspec, settings):
    assert outcome(tercel.Meta, **settings) == outcome(msgspec.Meta, **settings)


@pytest.mark.parametrize(("name", "needs"), [("yaml", "yaml"), ("toml", "tomli_w")])
def test_yaml_and_toml(msgspec, name, needs):
    pytest.importorskip(needs)
    ours, theirs = getattr(tercel, name), getattr(msgspec, name)
    values = [1, 1.5, "é\n😀", b"ab", (1, 2), {1}, {2: 1, 1: 2}, "x " * 60, Decimal("1.5")]
    values += [datetime(2020, 1, 2, tzinfo=UTC), date.max, time(1), timedelta(1), UUID(int=1)]
    for value in values:
        text = ours.encode({"k": value})
        assert text == theirs.encode({"k": value})
        for cls in {type(other) for other in values}:
            # An unquoted date is text in YAML 1.2, which only tercel falls back on.
            if name == "yaml" and cls is str and isinstance(value, date):
                continue
            assert outcome(ours.decode, text, type=dict[str, cls]) == outcome(
                theirs.decode, text, type=dict[str, cls]
            )
    for value in None, object(), {(1, 2): 1}:
        assert outcome(ours.encode, {"k": value}) == outcome(theirs.encode, {"k": value})
    for text in b"{{", "", 1, memoryview(b"a = 1"), b"a: 1\n---\nb: 1":
        assert outcome(ours.decode, text) == outcome(theirs.decode, text)
