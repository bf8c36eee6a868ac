"""Generated models, given to tercel and to pydantic in strict mode."""

import json
import random
from collections import Counter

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
