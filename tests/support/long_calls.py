"""Calls that stay in C for as long as their input is large, for the tests and bench/costs.py."""

import dataclasses
import datetime as dt
from collections import deque
from functools import partial
from typing import Annotated, Any

import tercel
from tercel import Raw, Struct, Untagged


class Row(Struct):
    id: int
    name: str = ""


class Other(Struct):
    other: int


class Empty(Struct):
    pass


@dataclasses.dataclass
class Plain:
    id: int


def _values(count):
    """Each value, and its type. They repeat one item, so that they are quick to make."""
    yield "ints", [1000] * count, list[int]
    yield "floats", [0.1] * count, list[float]
    yield "strings", ["é\n"] * count, list[str]
    yield "rows", [{"id": 1, "name": "a"}] * count, list[Row]
    yield "a union", [{"id": 1}] * count, list[Annotated[Other | Row, Untagged]]
    yield "rows of floats", [[0.5, 1.5]] * count, list[tuple[float, float]]
    yield "a set", [1000] * count, set[int]
    yield "one map", dict.fromkeys(map(str, range(count)), 0), dict[str, int]
    yield "small lists", [[[0] * 8] * 8] * (count // 16), list[list[list[int]]]


def _objects(count):
    yield "Structs", [Row(1)] * count
    yield "dataclasses", [Plain(1)] * count
    yield "dates", [dt.date(2024, 1, 1)] * count
    yield "a tuple", (1000,) * count


def _drain(stream):
    deque(stream, 0)


def format_calls(fmt, count):
    """Yields a name and a call, which enters C without running any Python code."""
    for name, value, annotation in _values(count):
        document = {"v": value, "last": 0}
        message = fmt.encode(document)
        typed = tercel.defstruct("Document", [("v", annotation)])
        calls = {
            "encode": partial(fmt.encode, document),
            "encode sorted": partial(fmt.encode, document, order="sorted"),
            "decode": partial(fmt.decode, message),
            "decode typed": partial(fmt.Decoder(typed).decode, message),
            "decode all_errors": partial(fmt.Decoder(typed, all_errors=True).decode, message),
            "skip": partial(fmt.Decoder(Empty).decode, message),
            "decode Raw": partial(fmt.Decoder(Raw).decode, message),
            "decode at": partial(fmt.Decoder(at="$.last").decode, message),
        }
        if fmt.name == "json":
            calls["format"] = partial(fmt.format, message)
            calls["decode partial"] = partial(fmt.Decoder(partial=True).decode, message[:-1])
        for task, call in calls.items():
            yield f"{task}: {name}", call
    for name, value in _objects(count):
        yield f"encode: {name}", partial(fmt.encode, {"v": value})
    if fmt.name == "json":
        yield "encode_lines", partial(fmt.Encoder().encode_lines, [0] * count)
        yield "decode_lines", partial(fmt.Decoder().decode_lines, b"0\n" * count)


def other_calls(count):
    for name, value, annotation in _values(count):
        tercel.convert(type(value)(), annotation)
        yield f"convert: {name}", partial(tercel.convert, value, annotation)
        yield f"to_builtins: {name}", partial(tercel.to_builtins, value)
    for name, value in _objects(count):
        yield f"to_builtins: {name}", partial(tercel.to_builtins, value)
    tercel.validate([], list[Row])
    yield "validate", partial(tercel.validate, [Row(1)] * count, list[Row])


def stream_calls(fmt, count):
    """These start in Python, and get their whole input as one chunk."""
    records = (fmt.encode({"id": 1}) + b"\n" * (fmt.name == "json")) * count
    inside = fmt.encode({"v": [{"id": 1}] * count, "last": [0]})
    yield "load_iter", lambda: _drain(fmt.load_iter([records], Any))
    yield "load_iter at", lambda: _drain(fmt.load_iter([inside], at="$.v"))
    yield "load_iter past a value", lambda: _drain(fmt.load_iter([inside], at="$.last"))
    yield "feed", lambda: fmt.Decoder().feeder().feed(records)
