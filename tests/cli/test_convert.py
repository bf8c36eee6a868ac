import gzip
import itertools
import math
import os
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import pytest

import tercel
from tercel import bson, cbor, msgpack

STREAMED = list(tercel._core.formats)
BINARY = [name for name in STREAMED if name != "json"]
ALL = [*STREAMED, "yaml", "toml"]
DOCUMENT = {"name": "Zoë \U0001f985", "n": [1, -2.5, True, 2**40], "deep": {"": []}}
RECORDS = [{"id": 1, "tags": ["a"]}, {"id": 2, "tags": []}]
LINES = b'{"id":1,"tags":["a"]}\n{"id":2,"tags":[]}\n'
ARRAY = b'[{"id":1,"tags":["a"]},{"id":2,"tags":[]}]\n'


def module(name):
    for needed in {"yaml": ["yaml"], "toml": ["tomli_w"]}.get(name, []):
        pytest.importorskip(needed)
    return getattr(tercel, name)


def pipe(cli, data, source, target, *options, status=0):
    arguments = ("convert", "-", "-", "--from", source, "--to", target, *options)
    return cli(*arguments, stdin=data, status=status)


@pytest.mark.parametrize(("source", "target"), list(itertools.product(ALL, ALL)))
def test_every_pair(cli, source, target):
    Path(f"in.{source}").write_bytes(module(source).encode(DOCUMENT))
    decode = module(target).decode
    assert cli("convert", f"in.{source}", f"out.{target}").err == ""
    assert decode(Path(f"out.{target}").read_bytes()) == DOCUMENT


@pytest.mark.parametrize("name", BINARY)
def test_records_become_messages_and_come_back(cli, name):
    data = pipe(cli, LINES, "jsonl", name).data
    assert data == b"".join(map(module(name).encode, RECORDS))
    assert pipe(cli, data, name, "jsonl").data == LINES
    assert pipe(cli, data, name, "json").data == ARRAY


@pytest.mark.parametrize(
    ("source", "data", "target", "expected"),
    [
        ("json", ARRAY, "jsonl", LINES),
        ("json", ARRAY, "json", ARRAY),
        ("json", LINES, "jsonl", LINES),
        ("json", LINES, "json", ARRAY),
        ("json", b"[]", "jsonl", b""),
        ("json", b"[]", "json", b"[]\n"),
        ("json", b"[[1]]", "jsonl", b"[1]\n"),
        ("json", b"7", "jsonl", b"7\n"),
        ("json", ARRAY, "msgpack", msgpack.encode(RECORDS)),
        ("json", ARRAY, "bson", b"".join(map(bson.encode, RECORDS))),
        ("json", ARRAY.decode().encode("utf-16"), "jsonl", LINES),
        ("json", b"\xef\xbb\xbf\r\n " + ARRAY, "jsonl", LINES),
        ("jsonl", LINES, "json", ARRAY),
        ("jsonl", b"{}\n", "json", b"[{}]\n"),
        ("jsonl", b"[1]\n", "jsonl", b"[1]\n"),
        ("jsonl", b"", "json", b"[]\n"),
        ("msgpack", b"", "json", b"[]\n"),
        ("msgpack", msgpack.encode(RECORDS), "jsonl", LINES),
        ("msgpack", msgpack.encode([1]) * 2, "jsonl", b"[1]\n[1]\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_value_or_many(cli, source, data, target, expected):
    assert pipe(cli, data, source, target).data == expected


def test_arrays_on_lines_are_not_taken_for_one_array(cli):
    assert "--from jsonl" in pipe(cli, b"[1]\n[2]\n", "json", "jsonl", status=1).err


def test_records_into_a_whole_document(cli):
    assert module("yaml").decode(pipe(cli, LINES, "jsonl", "yaml").data) == RECORDS
    module("toml")
    assert "toml needs a mapping" in pipe(cli, LINES, "jsonl", "toml", status=1).err
    assert "record 2: bson needs a mapping" in pipe(cli, b"{} 3", "jsonl", "bson", status=1).err


def test_at(cli, fmt):
    data = fmt.encode({"before": [0], "data": {"users": RECORDS}, "after": 1})
    assert pipe(cli, data, fmt.name, "jsonl", "--at", "$.data.users").data == LINES
    assert "nobody" in pipe(cli, data, fmt.name, "json", "--at", "$.nobody", status=1).err
    assert "--at" in pipe(cli, data, fmt.name, "json", "--at", "data[", status=2).err


@pytest.mark.parametrize("value", [RECORDS, [], [[]], DOCUMENT])
def test_indent(cli, value):
    result = pipe(cli, tercel.json.encode(value), "json", "json", "--indent", "3")
    assert result.data == tercel.json.encode(value, indent=3) + b"\n"


MOMENT = datetime(2024, 5, 6, 7, 8, 9, 123456, UTC)
OID = bson.ObjectId(b"\xab" * 12)


@pytest.mark.parametrize(
    ("source", "value", "target", "stand_in"),
    [
        ("cbor", math.nan, "json", None),
        ("msgpack", -math.inf, "json", None),
        ("msgpack", b"ab", "json", "YWI="),
        ("msgpack", b"ab", "toml", "YWI="),
        ("msgpack", MOMENT, "json", "2024-05-06T07:08:09.123456Z"),
        ("cbor", MOMENT, "bson", MOMENT.replace(microsecond=123000)),
        ("toml", datetime(2024, 5, 6), "bson", datetime(2024, 5, 6, tzinfo=UTC)),
        ("toml", date(2024, 5, 6), "msgpack", "2024-05-06"),
        ("json", 2**64, "msgpack", str(2**64)),
        ("json", 2**63, "bson", str(2**63)),
        ("cbor", Decimal("1.10"), "json", "1.10"),
        ("cbor", Decimal("1" * 40), "bson", "1" * 40),
        ("cbor", Fraction(1, 3), "json", "1/3"),
        ("cbor", UUID(int=1), "msgpack", str(UUID(int=1))),
        ("cbor", {1}, "json", [1]),
        ("msgpack", {1: 2, None: 3, (1, "a"): 4}, "json", {"1": 2, "null": 3, '[1,"a"]': 4}),
        ("msgpack", {1: "int", "1": "text"}, "bson", {"1_": "int", "1": "text"}),
        ("json", {"a\0": 1}, "bson", {"a\ufffd": 1}),
        ("msgpack", msgpack.Ext(5, b"ab"), "cbor", {"ext": 5, "data": b"ab"}),
        ("cbor", cbor.Tag(99, [b"ab"]), "json", {"tag": 99, "value": ["YWI="]}),
        ("cbor", cbor.Simple(7), "msgpack", {"simple": 7}),
        ("cbor", cbor.UNDEFINED, "json", None),
        ("bson", OID, "json", "ab" * 12),
        ("bson", bson.Decimal128("1.50"), "json", "1.50"),
        ("bson", bson.Binary(b"a", 128), "msgpack", {"subtype": 128, "data": b"a"}),
        ("bson", bson.Code("f()", {"x": 1}), "json", {"code": "f()", "scope": {"x": 1}}),
        ("bson", bson.Regex("a+", "im"), "json", {"pattern": "a+", "flags": "im"}),
        ("bson", bson.Timestamp(1, 2), "cbor", {"time": 1, "inc": 2}),
        ("bson", bson.DateTimeMS(2**60), "json", {"milliseconds": 2**60}),
        ("bson", bson.MinKey(), "json", "MinKey"),
    ],
    ids=lambda value: value if value in ALL else type(value).__name__,
)
def test_a_change_takes_lossy(cli, source, value, target, stand_in):
    data, decode = module(source).encode({"a": [0, {"b c": value}]}), module(target).decode
    refused = pipe(cli, data, source, target, status=1)
    assert "at `$.a[1]['b c']`; --lossy" in refused.err
    assert refused.data == b""
    changed = pipe(cli, data, source, target, "--lossy")
    assert decode(changed.data) == {"a": [0, {"b c": stand_in}]}
    assert f"{target} cannot hold" in changed.err


@pytest.mark.parametrize(
    ("source", "value", "target", "expected"),
    [
        ("msgpack", [math.nan, b"a", MOMENT, {1: 2, (3,): 4}], "cbor", None),
        ("cbor", [cbor.Tag(99, math.nan), cbor.UNDEFINED, {1}, {math.nan: 1}], "cbor", None),
        ("bson", [OID, math.nan, bson.Int64(1), bson.Decimal128("sNaN")], "bson", None),
        ("bson", [bson.Decimal128("1.50"), UUID(int=1)], "cbor", [Decimal("1.50"), UUID(int=1)]),
        ("cbor", Decimal("1.50"), "bson", bson.Decimal128("1.50")),
        ("json", [2**200, -0.0], "cbor", None),
    ],
)
def test_what_the_target_holds_needs_no_flag(cli, source, value, target, expected):
    result = pipe(cli, module(source).encode({"v": value}), source, target)
    assert (result.data, result.err) == (module(target).encode({"v": expected or value}), "")


def test_null_in_toml(cli):
    toml, data = module("toml"), b'{"a": null, "b": [1, null]}'
    assert "null at `$.a`" in pipe(cli, data, "json", "toml", status=1).err
    result = pipe(cli, data, "json", "toml", "--lossy")
    assert toml.decode(result.data) == {"b": [1]}
    assert result.err == "tercel: toml cannot hold null: changed 2\n"


def test_nan_and_duplicates_in_json(cli):
    assert math.isnan(cbor.decode(pipe(cli, b"NaN", "json", "cbor").data))
    result = pipe(cli, b"1\n[NaN]\n", "jsonl", "jsonl", status=1)
    assert (result.data, "record 2: jsonl cannot hold NaN" in result.err) == (b"1\n", True)
    assert "--lossy" in pipe(cli, b'{"a":1,"a":2}', "json", "json", status=1).err
    assert pipe(cli, b'{"a":1,"a":2}', "json", "json", "--lossy").data == b'{"a":2}\n'


def test_depth(cli):
    deep = b"\x81" * 1000 + cbor.encode(math.nan)
    assert "$[0][0]" in pipe(cli, deep, "cbor", "json", status=1).err
    assert pipe(cli, deep, "cbor", "json", "--lossy").data.count(b"[") == 1000
    module("yaml")
    assert "holds itself" in pipe(cli, b"&a [*a]", "yaml", "json", "--lossy", status=1).err


def test_compression_and_extensions(cli):
    Path("IN.NDJSON.gz").write_bytes(gzip.compress(LINES))
    cli("convert", "IN.NDJSON.gz", "out.json.gz")
    assert gzip.decompress(Path("out.json.gz").read_bytes()) == ARRAY


@pytest.mark.parametrize("bad", [b"{oops}\n", b"NaN\n", b'{"cut'])
def test_a_failure_leaves_the_old_file(cli, bad):
    Path("in.jsonl").write_bytes(LINES * 3000 + bad)
    Path("out.jsonl").write_bytes(b"old")
    before = sorted(os.listdir())
    assert "6001" in cli("convert", "in.jsonl", "out.jsonl", status=1).err
    assert (Path("out.jsonl").read_bytes(), sorted(os.listdir())) == (b"old", before)


def test_onto_itself_keeping_permissions(cli):
    path = Path("a.jsonl")
    path.write_bytes(LINES.replace(b":", b": ") * 3000)
    path.chmod(0o640)
    mode = path.stat().st_mode
    cli("convert", "a.jsonl", "a.jsonl")
    assert (path.read_bytes(), path.stat().st_mode) == (LINES * 3000, mode)


@pytest.mark.parametrize("name", ["jsonl", "toml"])
def test_max_size(cli, name):
    data = b'"%s"' % (b"x" * 2000)
    assert "--max-size" in pipe(cli, data, name, "json", "--max-size", "1K", status=1).err
