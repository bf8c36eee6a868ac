import subprocess
import sys
from datetime import date
from typing import Annotated

import pytest

import tercel
from tercel import DecodeError, EncodeError, ValidationError


class Job(tercel.Struct):
    name: str
    due: date
    limits: dict[int, bytes]


@pytest.fixture(params=[("yaml", "yaml"), ("toml", "tomli_w")], ids=["yaml", "toml"])
def codec(request):
    pytest.importorskip(request.param[1])
    return getattr(tercel, request.param[0])


def test_round_trip(codec):
    job = Job("é", date(2024, 5, 6), {1: b"a"})
    data = codec.encode(job)
    for buf in data, data.decode(), bytearray(data), memoryview(data):
        assert codec.decode(buf, type=Job) == job


def test_options(codec):
    data = codec.encode({"b": 1j, "a": "1"}, enc_hook=str, order="sorted")
    assert list(codec.decode(data).items()) == [("a", "1"), ("b", "1j")]
    assert codec.decode(data, type=dict[str, complex], dec_hook=lambda t, v: t(v))["b"] == 1j
    data = codec.encode({"a": "1"})
    assert codec.decode(data, type=dict[str, int], strict=False) == {"a": 1}
    with pytest.raises(ValidationError):
        codec.decode(data, type=dict[str, int])


@pytest.mark.parametrize(
    "text",
    ["{{", b"\xff", "a: \ud800", "a: 2020-13-01", "!!bool x", "!!timestamp x", "!!int ''"],
    ids=ascii,
)
def test_bad_input(codec, text):
    with pytest.raises(DecodeError):
        codec.decode(text)


def test_deep_input(codec):
    with pytest.raises(DecodeError) as caught:
        codec.decode("a = " + "[" * 100_000 if codec is tercel.toml else "- " * 100_000)
    assert isinstance(caught.value, RecursionError)


def test_a_cycle(codec):
    cycle = {}
    cycle["a"] = cycle
    with pytest.raises(EncodeError):
        codec.encode(cycle)


def test_yaml_builds_no_python_objects():
    pytest.importorskip("yaml")
    with pytest.raises(DecodeError, match="could not determine a constructor") as caught:
        tercel.yaml.decode("a: 1\nb: !!python/object/apply:dict []")
    assert (caught.value.lineno, caught.value.colno) == (2, 4)


def test_toml_needs_a_table():
    pytest.importorskip("tomli_w")
    with pytest.raises(TypeError, match="is a table"):
        tercel.toml.encode([1])


def test_a_missing_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "yaml", None)
    with pytest.raises(ImportError, match="PyYAML"):
        tercel.yaml.decode("1")


def test_the_slow_modules_are_imported_on_first_use():
    script = """
import sys
before = set(sys.modules)
import tercel
slow = {"typing", "re", "tercel.inspect", "tercel.yaml", "tercel.toml", "tercel._introspect.schema"}
assert not slow & (set(sys.modules) - before)
for name in "inspect", "yaml", "toml", "structs":
    assert name in dir(tercel) and getattr(tercel, name) is sys.modules[f"tercel.{name}"]
assert tercel.json.schema(int) == {"type": "integer"}
assert not hasattr(tercel, "other") and not hasattr(tercel.json, "other")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("module", [tercel.yaml, tercel.toml], ids=["yaml", "toml"])
def test_a_type_by_position_is_told_to_be_a_keyword(module):
    with pytest.raises(TypeError, match=r"decode\(data, type=dict\)"):
        module.decode("", dict)


@pytest.mark.parametrize("module", [tercel.yaml, tercel.toml], ids=["yaml", "toml"])
def test_encoding_as_a_type_and_subclasses_of_dates(module):
    class Day(date): ...

    doubled = Annotated[int, tercel.Codec(int, decode=lambda n: n // 2, encode=lambda n: n * 2)]
    assert module.decode(module.encode({"a": 2}, type=dict[str, doubled])) == {"a": 4}
    assert module.decode(module.encode({"a": Day(2030, 1, 2)})) == {"a": date(2030, 1, 2)}


def test_toml_refuses_keys_that_become_one():
    with pytest.raises(tercel.EncodeError, match="Two keys"):
        tercel.toml.encode({1: "a", "1": "b"})
