"""What must hold for any mixture of the model layer's features."""

import json
import random
from collections import Counter

import pytest

import tercel
from support.annotations import damaged
from support.mixtures import Mixtures
from tercel import ValidationError
from tercel.json import schema


@pytest.fixture
def checker():
    return pytest.importorskip("jsonschema").Draft202012Validator


def cases(seeds, **options):
    for seed in seeds:
        yield seed, *Mixtures(seed, **options).any(), random.Random(seed)


def outcome(decode, data, annotation, **options):
    try:
        return decode(data, type=annotation, **options)
    except ValidationError:
        return ValidationError


def test_a_value_is_valid_and_comes_back(fmt):
    for seed, annotation, sample, rng in cases(range(60)):
        whole = dict[str, annotation]
        value = tercel.json.decode(json.dumps({"v": sample(rng)}), type=whole)
        tercel.validate(value, whole)
        assert fmt.decode(fmt.encode(value, type=whole), type=whole) == value, seed
        assert tercel.convert(tercel.to_builtins(value, type=whole), whole) == value, seed


def test_every_way_of_decoding_agrees():
    seen = Counter()
    for seed, annotation, sample, rng in cases(range(60, 160)):
        for message in sample(rng), *(damaged(sample(rng), rng) for _ in range(4)):
            text = json.dumps(message)
            expected = outcome(tercel.json.decode, text, annotation)
            assert outcome(tercel.json.decode, text, annotation, all_errors=True) == expected, seed
            assert outcome(tercel.convert, message, annotation, str_keys=True) == expected, seed
            seen[expected is ValidationError] += 1
    assert min(seen.values()) > 100


def test_what_is_encoded_fits_the_schema(checker):
    for seed, annotation, sample, rng in cases(range(160, 260)):
        check = checker(schema(annotation))
        if seed % 10 == 0:
            check.check_schema(json.loads(json.dumps(check.schema, allow_nan=False)))
        for _ in range(2):
            value = tercel.json.decode(json.dumps(sample(rng)), type=annotation)
            assert check.is_valid(json.loads(tercel.json.encode(value, type=annotation))), seed


def test_the_schema_accepts_what_the_decoder_accepts(checker):
    seen = Counter()
    for seed, annotation, sample, rng in cases(range(260, 360), exact=True):
        check = checker(schema(annotation))
        for message in sample(rng), *(damaged(sample(rng), rng) for _ in range(5)):
            result = outcome(tercel.json.decode, json.dumps(message), annotation)
            assert check.is_valid(message) == (result is not ValidationError), (seed, message)
            seen[result is ValidationError] += 1
    assert min(seen.values()) > 100
