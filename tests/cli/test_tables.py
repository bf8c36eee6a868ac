"""Parquet and Arrow files on the command line."""

import datetime as dt
import gzip
from pathlib import Path

import pytest

import tercel

pa = pytest.importorskip("pyarrow")

from pyarrow import ipc, parquet  # noqa: E402

NOON = dt.datetime(2024, 1, 2, 12, tzinfo=dt.UTC)
USERS = b'{"name":"a","age":1,"role":"admin"}\n{"name":"b","age":0,"role":"guest"}\n'
each_kind = pytest.mark.parametrize("name", ["t.parquet", "t.arrow"])


def table_in(name):
    return parquet.read_table(name) if name.endswith("parquet") else ipc.open_file(name).read_all()


@each_kind
def test_with_a_type_both_ways(cli, name):
    cli("convert", "-", name, "--from", "jsonl", "--type", "models:User", stdin=USERS)
    assert pa.types.is_dictionary(table_in(name)["role"].type)
    assert cli("convert", name, "-", "--to", "jsonl").data == USERS
    assert cli("convert", name, "-", "--to", "jsonl", "--type", "models:User").data == USERS
    assert cli("check", name, "--type", "models:User").out == ""
    assert '"role": "guest"' in cli("show", name).out
    cli("convert", name, "users.json")
    assert tercel.json.load("users.json") == list(tercel.json.load_iter([USERS]))


@pytest.mark.parametrize("piped", [False, True])
def test_columns_are_inferred_from_the_whole_input(cli, piped):
    first = {"n": 1, "mixed": 1, "in ner": {"a": [1]}, "none": None, "empty": {}}
    last = {"n": 1.5, "mixed": "x", "in ner": {"b": True, "a": [None]}, "late": "é"}
    tercel.json.dump_iter([first] * 3000 + [last], "in.jsonl")
    source = ["-", "--from", "jsonl"] if piped else ["in.jsonl"]
    cli("convert", source[0], "t.parquet", *source[1:], stdin=Path("in.jsonl").read_bytes())
    assert table_in("t.parquet")[-2:].to_pydict() == {
        "n": [1.0, 1.5],
        "mixed": ["1", '"x"'],
        "in ner": [{"a": [1], "b": None}, {"a": [None], "b": True}],
        "none": [None, None],
        "empty": ["{}", None],
        "late": [None, "é"],
    }


@pytest.mark.parametrize("name", ["in.json", "in.yaml", "in.msgpack", "in.cbor.gz", "in.bson"])
def test_from_each_kind_of_input(cli, name):
    rows = [{"id": 1, "at": NOON}, {"id": 2, "at": NOON}]
    module = getattr(tercel, name.split(".")[1])
    (module.dump if name in ("in.json", "in.yaml") else module.dump_iter)(rows, name)
    cli("convert", name, "t.arrow")
    at = "2024-01-02T12:00:00Z" if name == "in.json" else NOON
    assert table_in("t.arrow").to_pydict() == {"id": [1, 2], "at": [at, at]}


def test_a_wide_table_keeps_its_columns(cli):
    tercel.json.dump({"rows": [{f"c{number}": number for number in range(300)}]}, "in.json")
    cli("convert", "in.json", "t.arrow", "--at", "$.rows")
    assert table_in("t.arrow").num_columns == 300


def test_between_tables_and_through_pipes(cli):
    words = [pa.array([word]).dictionary_encode() for word in "ab"]
    table = pa.table({"word": pa.chunked_array(words), "at": [NOON, NOON]})
    with ipc.new_stream("in.arrow", table.schema) as writer:
        writer.write(table)
    cli("convert", "in.arrow", "t.arrow")
    data = cli("convert", "t.arrow", "-", "--to", "parquet").data
    Path("t.parquet.gz").write_bytes(gzip.compress(data))
    for source in ["-", "--from", "parquet"], ["t.parquet.gz"]:
        cli("convert", source[0], "out.cbor", *source[1:], stdin=data)
        assert list(tercel.cbor.load_iter("out.cbor")) == table.to_pylist()


@pytest.mark.parametrize("typed", [["--type", "models:User"], []])
def test_bad_records(cli, typed):
    bad = b'{"name":"c","age":%d}\n{oops\n[1]\n' % 2**63
    Path("in.jsonl").write_bytes(USERS + bad + USERS)
    assert "in.jsonl:" in cli("convert", "in.jsonl", "t.parquet", *typed, status=1).err
    assert not Path("t.parquet").exists()
    result = cli("convert", "in.jsonl", "t.parquet", *typed, "--rejects", "bad.jsonl")
    assert "rejected 3 records; the first: in.jsonl:3:1: A column of type int64" in result.err
    assert Path("bad.jsonl").read_bytes() == bad and len(table_in("t.parquet")) == 4


def test_what_goes_wrong_is_one_line(cli):
    Path("junk.parquet").write_bytes(b"PAR1 not really")
    Path("in.json").write_bytes(b"[1, 2]")
    parquet.write_table(pa.table({"name": [1.0, float("nan")]}), "t.parquet")
    for arguments, status, message in [
        (["convert", "junk.parquet", "out.jsonl"], 1, "junk.parquet: cannot be read as parquet"),
        (["convert", "absent.arrow", "out.jsonl"], 2, "absent.arrow: No such file"),
        (["convert", "in.json", "out.arrow"], 1, "records that are mappings"),
        (["convert", "in.json", "out.arrow", "--type", "models:Users"], 2, "must be a Struct"),
        (["convert", "t.parquet", "out.jsonl"], 1, "cannot hold NaN in record 2; --lossy"),
        (["convert", "t.parquet", "o.cbor", "--type", "models:User"], 1, "t.parquet:1:"),
    ]:
        error = cli(*arguments, status=status).err
        assert message in error and error.count("\n") == 1, error
    assert (
        "binary"
        in cli("convert", "in.json", "-", "--to", "arrow", terminal=["stdout"], status=2).err
    )
    assert cli("convert", "t.parquet", "-", "--to", "jsonl", "--lossy").out.endswith(":null}\n")


@pytest.mark.parametrize("nest", [lambda at: at, lambda at: [{"at": at}]], ids=["flat", "nested"])
def test_bson_cuts_a_time_only_with_lossy(cli, nest):
    parquet.write_table(pa.table({"when": [nest(NOON)]}), "whole.parquet")
    parquet.write_table(pa.table({"when": [nest(NOON.replace(microsecond=1))]}), "fine.parquet")
    cli("convert", "whole.parquet", "whole.bson")
    refused = cli("convert", "fine.parquet", "fine.bson", status=1)
    assert "column 'when' has; --lossy changes it" in refused.err
    cli("convert", "fine.parquet", "fine.bson", "--lossy")
    assert tercel.bson.load("fine.bson") == tercel.bson.load("whole.bson") == {"when": nest(NOON)}
