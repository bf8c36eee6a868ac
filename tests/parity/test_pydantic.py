"""Generated models, given to tercel and to pydantic in strict mode."""

import json
import random
from collections import Counter, deque
from datetime import time, timedelta
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple

import pytest

import tercel
from support.annotations import damaged
from support.mixtures import CASE, PydanticMixtures, SharedMixtures

pydantic = pytest.importorskip("pydantic")


def as_in_pydantic(error):
    """The code and the path, with the differences that docs/from-pydantic.md lists."""
    if error.code in ("missing", "extra_forbidden"):
        return error.code, *error.path, error.context["field"]
    if error.code == "union_tag_invalid":
        assert error.path[-1] == "kind"
        return error.code, *error.path[:-1]
    return error.code, *error.path


def our_faults(decoder, text):
    try:
        decoder.decode(text)
    except tercel.ValidationError as error:
        return set(map(as_in_pydantic, error.errors))
    return set()


def their_faults(adapter, text):
    try:
        adapter.validate_json(text)
    except pydantic.ValidationError as error:
        return {
            (each["type"], *(step for step in each["loc"] if not str(step).startswith(CASE)))
            for each in error.errors()
        }
    return set()


def comparisons(seeds):
    for seed in seeds:
        annotation, sample = SharedMixtures(seed).any()
        twin = PydanticMixtures(seed, pydantic)
        decoder = tercel.json.Decoder(list[annotation], all_errors=True)
        adapter = pydantic.TypeAdapter(list[twin.any().annotation], config=twin.config)
        rng = random.Random(seed)
        for damages in 0, 1, 1, 1, 1, 1, 2, 2, 3:
            message = sample(rng)
            for _ in range(damages):
                message = damaged(message, rng)
            text = json.dumps([message])
            # To pydantic's lax parsing, a bool is an int.
            if "true" in text and twin.has_lax_int:
                continue
            yield seed, text, our_faults(decoder, text), their_faults(adapter, text)


def test_the_verdicts_codes_and_paths_agree():
    codes = Counter()
    for seed, text, ours, theirs in comparisons(range(150)):
        assert ours == theirs, (seed, text)
        codes.update([fault[0] for fault in ours] or ["valid"])
    assert codes["valid"] > 200
    assert len(codes) > 25


class Pair(NamedTuple):
    a: int


@pytest.mark.parametrize(
    ("annotation", "text", "ours", "theirs"),
    [
        (int | str, "null", {("int_type",)}, {("int_type", "int"), ("string_type", "str")}),
        (
            Annotated[tuple[int, ...], pydantic.Field(min_length=1)],
            '["a"]',
            {("int_type", 0)},
            {("int_type", 0), ("too_short",)},
        ),
        (dict[int, int], '{"a": 1}', {("int_parsing",)}, {("int_parsing", "a", "[key]")}),
        (deque[int], "1", {("list_type",)}, {("deque_type",)}),
        (Pair, '{"a": 1}', {("tuple_type",)}, set()),
        (Literal[1], "true", {("literal_error",)}, set()),
        (Decimal, '"NaN"', set(), {("finite_number",)}),
        (time, '"03:04"', {("time_parsing",)}, set()),
        (timedelta, '"P1W"', {("time_delta_parsing",)}, set()),
        (Annotated[int, pydantic.Field(strict=False)], "true", {("int_type",)}, set()),
    ],
    ids=range(10),
)
def test_the_documented_differences(annotation, text, ours, theirs):
    assert our_faults(tercel.json.Decoder(annotation, all_errors=True), text) == ours
    assert their_faults(pydantic.TypeAdapter(annotation, config={"strict": True}), text) == theirs
