"""Paths in YAML and TOML give what they give in JSON."""

import itertools
from decimal import Decimal

import pytest

import tercel
from tercel import DecodeError, ValidationError, json, toml, yaml

pytest.importorskip("yaml")
pytest.importorskip("tomli_w")

VALUE = {"a": [{"b": 1, "c": [2, 3]}, {"b": "x"}, []], "b": {"0": 1.5, "c": [True]}, "c": "text"}
STEPS = [".a", ".b", ".c", "[0]", "[1]", "[5]", "[*]"]
PATHS = ["$" + "".join(steps) for n in range(4) for steps in itertools.product(STEPS, repeat=n)]
PATHS += ["/a/0/b", "/b/0", "/a/7", "/b/7", "/c/0", "/a/b"]


def facts(error):
    return type(error), str(error), getattr(error, "path", None), getattr(error, "code", None)


def outcome(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except ValueError as error:
        return facts(error)


@pytest.mark.parametrize("format", [yaml, toml], ids=["yaml", "toml"])
@pytest.mark.parametrize("options", [{}, {"type": list[int]}], ids=["untyped", "typed"])
def test_one_value(format, options):
    ours, reference = format.encode(VALUE), json.encode(VALUE)
    for at in PATHS:
        expected = outcome(json.decode, reference, at=at, **options)
        assert outcome(format.decode, ours, at=at, **options) == expected, at
        assert outcome(format.load, [ours], at=at, **options) == expected, at


def streamed(format, text, at, type):
    errors = []
    records = format.load_iter([text], type, at, keys=True, on_error=errors.append)
    return outcome(list, records), [(*facts(error), error.record) for error in errors]


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("type", [object, int])
def test_matches(count, type):
    ours, reference = (b"---\n" + yaml.encode(VALUE)) * count, json.encode(VALUE) * count
    for at in PATHS:
        assert streamed(yaml, ours, at, type) == streamed(json, reference, at, type), at


def test_a_bad_match_says_where_it_is():
    records = yaml.load_iter([b"a: [1]\n---\na: [2, x]\n"], int, "$.a")
    assert [next(records), next(records)] == [1, 2]
    with pytest.raises(ValidationError) as caught:
        next(records)
    assert caught.value.__notes__[-1] == "in record 3, at `$.a[1]` of the document at line 2"


def test_a_malformed_document_is_passed_over():
    errors = []
    text = b"[1]\n---\n[2\n---\n[3]\n"
    assert list(yaml.load_iter([text], at="$", on_error=errors.append)) == [1, 3]
    assert [(type(error), error.raw) for error in errors] == [(DecodeError, b"---\n[2\n")]


def test_the_type_chooses_the_reading_of_a_scalar():
    text = "on: {country: NO, rate: 1.10}"
    assert yaml.decode(text, at="$.on") == {"country": False, "rate": 1.1}
    assert yaml.decode(text, at="$.on.country", type=str) == "NO"
    assert str(yaml.decode(text, at="$.on.rate", type=Decimal)) == "1.10"
    assert str(toml.decode("a.b = 1.10", at="$.a.b", type=Decimal)) == "1.10"


def test_mistakes_are_refused_before_reading():
    with pytest.raises(ValueError, match="needs a path"):
        yaml.load_iter("absent.yaml", keys=True)
    with pytest.raises(ValueError, match="goes wrong at position 0"):
        tercel.yaml.load_iter("absent.yaml", at="a")
