"""Programs written for a release keep working, and what it stored keeps opening.

Each folder here was written by tools/record_release.py, and is never edited.
"""

import base64
import importlib
import json
import pickle
import sys
from pathlib import Path

import pytest

import tercel
from released import interface, samples

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.json"))
# The package that a module or a file's suffix needs.
NEEDS = {
    **{f"tercel.{name}": name for name in ("dask", "django", "flask", "starlette")},
    ".yaml": "yaml",
    ".zst": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}


def recorded(file, section):
    """Runs a test for each entry of a section, in every release."""
    cases = [
        pytest.param(name, entry, id=f"{release.name}-{name}")
        for release in RELEASES
        for name, entry in json.loads((release / file).read_bytes())[section].items()
    ]
    return pytest.mark.parametrize(("name", "stored"), cases)


def files(pattern):
    paths = [path for release in RELEASES for path in sorted(release.glob(pattern))]
    return pytest.mark.parametrize("path", paths, ids=lambda it: f"{it.parent.name}-{it.name}")


def require(name):
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])


def unpickle(text):
    return pickle.loads(base64.b64decode(text))


def test_the_first_release_is_recorded():
    assert RELEASES[0].name == "0.1.0"


@recorded("interface.json", "modules")
def test_names_and_signatures(name, stored):
    require(name)
    current = interface.describe_module(name)
    assert not stored.keys() - current.keys()
    for member, old in stored.items():
        new = current[member]
        assert new.get("value") == old.get("value"), member
        assert set(new.get("bases", [])) >= set(old.get("bases", [])), member
        if "signature" in old:
            assert not interface.broken_calls(old["signature"], new["signature"]), member


@recorded("interface.json", "commands")
def test_flags(name, stored):
    assert set(interface.describe_commands()[name]) >= set(stored)


@pytest.mark.parametrize(
    ("new", "compatible"),
    [
        (lambda a, /, b=1, *, c=None: 0, True),
        (lambda x, b=1, d=2, *, e=3, c=None, **rest: 0, True),
        (lambda a, /, b=1: 0, False),
        (lambda a, /, d=2, b=1, *, c=None: 0, False),
        (lambda a, /, *, b=1, c=None: 0, False),
        (lambda a, b=1, /, *, c=None: 0, False),
        (lambda a, /, b=2, *, c=None: 0, False),
        (lambda a, /, b=1, *, c: 0, False),
        (lambda a, /, b=1, *, c=None, d: 0, False),
    ],
)
def test_the_comparison_of_signatures(new, compatible):
    old = interface.signature_of(lambda a, /, b=1, *, c=None: 0)
    assert bool(interface.broken_calls(old, interface.signature_of(new))) != compatible


@files("message.*")
def test_messages(path):
    require(path.suffix)
    module = getattr(tercel, path.suffix[1:])
    assert module.decode(path.read_bytes(), type=samples.Order) == samples.order()


@files("log.*")
def test_logs(path):
    require(path.suffix)
    module = getattr(tercel, path.suffixes[0][1:])
    assert list(module.load_iter(path, samples.Order)) == samples.log()


@recorded("pickles.json", "references")
def test_pickled_classes_and_functions(name, stored):
    require(name)
    module = importlib.import_module(name)
    for member, text in stored.items():
        assert unpickle(text) is getattr(module, member), member


@recorded("pickles.json", "values")
def test_pickled_values(name, stored):
    found, expected = unpickle(stored), samples.values()[name]
    assert found == expected
    if isinstance(expected, list):
        assert list(map(type, found)) == list(map(type, expected))


@recorded("pickles.json", "coders")
def test_pickled_coders(name, stored):
    encoder, decoder = unpickle(stored)
    obj, items = samples.coded()
    assert list(decoder.decode(encoder.encode(obj)).items()) == items
    with pytest.raises(tercel.ValidationError, match=">= 0"):
        decoder.decode(getattr(tercel, name).encode({"a": -1}))


@recorded("pickles.json", "errors")
def test_pickled_errors(name, stored):
    facts = samples.error_facts(unpickle(stored["pickle"]))
    for key, fact in stored["facts"].items():
        assert set(facts[key]) >= set(fact) if key == "bases" else facts[key] == fact, key


@files("pickles.json")
def test_a_class_pickled_by_value(path):
    pytest.importorskip("cloudpickle")
    instance = unpickle(json.loads(path.read_bytes())["by value"])
    message = b'{"type":"local","COUNT":2,"NAMES":["a"]}'
    assert tercel.json.encode(instance) == message
    assert tercel.json.decode(message, type=type(instance)) == instance
    with pytest.raises(tercel.ValidationError, match=">= 0"):
        tercel.json.decode(b'{"COUNT":-1}', type=type(instance))
