"""`--rejects` and `--type`."""

import gzip
import os
import random
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

import tercel

BINARY = [name for name in tercel._core.formats if name != "json"]
GOOD = [b'{"name":"a"}', b'{"name":"\xc3\xa9","age":2}']
BAD = [
    b"{oops}",
    b'{"name":"a"} {"name":"b"}',
    b'{"name":[',
    b'"name": "a"}',
    b'{"name":"caf\xe9"}',
    b'{"name":"a","name":"b"}',
    b'{"name":NaN}',
    b'{"name":"' + b"x" * 70_000,
]


def test_each_line_ends_in_exactly_one_file(cli):
    rng = random.Random(0)
    for _ in range(8):
        lines = rng.choices(GOOD * 4 + BAD, k=30)
        Path("in.jsonl").write_bytes(b"\n".join(lines) + rng.choice([b"", b"\n\n"]))
        result = cli("convert", "in.jsonl", "out.jsonl", "--rejects", "bad.jsonl")
        bad = [line for line in lines if line in BAD]
        assert Path("out.jsonl").read_bytes().splitlines() == [x for x in lines if x in GOOD]
        assert Path("bad.jsonl").read_bytes().splitlines() == bad
        place = f"in.jsonl:{lines.index(bad[0]) + 1}:"
        assert result.err.startswith(f"tercel: rejected {len(bad)} records; the first: {place}")


def test_a_line_is_kept_as_it_was_however_large(cli):
    bad = b" [1,  \r\n" + b'"%s"\r\n' % (b"x" * 200_000)
    command = ("convert", "-", "-", "--from", "jsonl", "--max-size", "1K", "--rejects", "bad")
    assert cli(*command, stdin=b"1\r\n" + bad + b"2").out == "[1,2]\n"
    assert Path("bad").read_bytes() == bad


def test_no_rejects_leave_an_empty_file(cli):
    Path("bad").write_text("old")
    result = cli("convert", "-", "-", "--rejects", "bad", stdin=b"[1.10]")
    assert (result.out, result.err) == ("[1.10]\n", "tercel: rejected 0 records\n")
    assert Path("bad").read_text() == ""


@pytest.mark.parametrize("name", BINARY)
def test_binary_records(cli, name):
    encode = getattr(tercel, name).encode
    good, invalid = encode({"name": "a"}), encode({"name": 1})
    cut = encode({"name": "x" * 9000, "age": 1})[:-9]
    Path(f"in.{name}").write_bytes(good + invalid + good + cut)
    result = cli("convert", f"in.{name}", "-", "--type", "models:User", "--rejects", "bad.gz")
    assert tercel.json.decode(result.data) == [{"name": "a", "age": 0, "role": "guest"}] * 2
    assert gzip.decompress(Path("bad.gz").read_bytes()) == invalid + cut


def test_what_the_target_cannot_hold(cli):
    data = b'[{"a": 1}, 7, {"a":  18446744073709551616}]'
    command = ("convert", "-", "-", "--to", "bson", "--rejects", "bad")
    assert cli(*command, stdin=data).data == tercel.bson.encode({"a": 1})
    assert Path("bad").read_bytes() == b'7\n{"a":  18446744073709551616}\n'
    assert "changed 1\n" in cli(*command, "--lossy", stdin=data).err
    assert Path("bad").read_bytes() == b"7\n"


def test_yaml_documents(cli):
    pytest.importorskip("yaml")
    Path("in.yaml").write_text("name: 1\n---\nname: NO\n...\nname: [\n---\nname: b\n")
    command = ("convert", "in.yaml", "-", "--to", "jsonl", "--type", "models:User")
    names = [
        user["name"] for user in tercel.json.load_iter([cli(*command, "--rejects", "bad").data])
    ]
    assert (names, Path("bad").read_text()) == (["NO", "b"], "name: 1\n---\n\nname: [\n")


@pytest.mark.parametrize(
    ("name", "data", "options", "status"),
    [
        ("in.jsonl.gz", gzip.compress(b"1\n{oops}\n" * 9)[:-5], (), 1),
        ("in.json", b'{"b": [1]}', ("--at", "$.a"), 1),
        ("in.jsonl", b"1\n{}\n", ("--type", "models:Fussy"), 2),
        ("in.msgpack", b"\x01\xc1\x01", (), 1),
    ],
    ids=["damaged", "no path", "exception", "no next record"],
)
def test_a_failure_leaves_both_old_files(cli, name, data, options, status):
    for path, content in (name, data), ("out.jsonl", b"old"), ("bad", b"older"):
        Path(path).write_bytes(content)
    cli("convert", name, "out.jsonl", "--rejects", "bad", *options, status=status)
    assert (Path("out.jsonl").read_bytes(), Path("bad").read_bytes()) == (b"old", b"older")
    assert not [each for each in os.listdir() if each.endswith(".tmp")]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("paths", [("kept", "/dev/full"), ("/dev/full", "kept")])
def test_a_full_disk_for_one_file_leaves_the_other(cli, paths):
    Path("kept").write_text("old")
    command = ("convert", "-", paths[0], "--from", "jsonl", "--to", "cbor", "--rejects", paths[1])
    assert "/dev/full: No space" in cli(*command, stdin=b"1\n?\n", status=2).err
    assert Path("kept").read_text() == "old"


@pytest.mark.parametrize("command", ["convert - a.json --rejects ./a.json", "infer - --rejects -"])
def test_rejects_need_their_own_file(cli, command):
    assert "of its own" in cli(*command.split(), status=2).err


def test_infer(cli):
    command = ("infer", "-", "--from", "jsonl", "--rejects", "bad")
    result = cli(*command, stdin=b'{"a":1}\n"b": 2}\n{"a":null}\n')
    assert result.out.endswith("    a: int | None\n") and "rejected 1 record;" in result.err
    assert "every record is bad" in cli(*command, stdin=b"?\n", status=1).err
    assert Path("bad").read_bytes() == b'"b": 2}\n'


SALE = b'{"at":"2030-01-02T03:04:05Z","price":"1.10","counts":{"1":2},"note":{"a":1},"rate":0.5}'


@pytest.mark.parametrize("name", tercel._core.formats)
def test_a_type_gives_values_their_own_form(cli, name):
    command = ("convert", "-", "-", "--type", "models:Sale")
    result = cli(*command, "--to", name, stdin=SALE)
    import models

    moment, module = datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC), getattr(tercel, name)
    sale = models.Sale(moment, Decimal("1.10"), {1: 2}, {"a": 1}, 0.5)
    assert (result.data.rstrip(b"\n"), result.err) == (module.encode(sale), "")
    assert cli(*command, "--from", name, stdin=result.data).data == SALE + b"\n"


def test_a_type_does_not_hide_a_change(cli):
    command = ("convert", "-", "-", "--type", "models:Sale")
    data = SALE.replace(b"05Z", b"05.000001Z")
    assert "this precise at `$.at`" in cli(*command, "--to", "bson", stdin=data, status=1).err
    data = SALE.replace(b"0.5", b"NaN")
    assert "NaN at `$.rate`" in cli(*command, "--to", "jsonl", stdin=data, status=1).err


@pytest.mark.parametrize("type", ["models:User", "models:Users"])
def test_the_type_of_an_array_or_of_its_items(cli, type):
    command = ("convert", "-", "-", "--to", "jsonl", "--type", type)
    assert (
        cli(*command, stdin=b'[{"name":"a","x":1}]').out == '{"name":"a","age":0,"role":"guest"}\n'
    )
    assert "Expected `str`" in cli(*command, stdin=b'[{"name":1}]', status=1).err
