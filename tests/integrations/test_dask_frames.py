"""DataFrames and rejects, on the scheduler that runs in this thread."""

import datetime as dt
from pathlib import Path
from typing import Literal

import pytest

import tercel

pytest.importorskip("pyarrow")
pytest.importorskip("pandas")
pytest.importorskip("dask")

import dask
import dask.dataframe
import pandas as pd

from tercel._integrations.partitions import Partition
from tercel.dask import read, read_frame, write


class Row(tercel.Struct, rename="camel"):
    row_id: int
    kind: Literal["a", "b"] = "a"
    text: str = "é"
    limit: int | None = None
    seen: dt.datetime = dt.datetime(2024, 1, 2, tzinfo=dt.UTC)
    tags: list[str] = tercel.field(default_factory=list)


ROWS = [Row(number, limit=2**60 + 1 if number > 7 else None, tags=["t"]) for number in range(10)]
LINES = tercel.json.Encoder().encode_lines(ROWS)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with dask.config.set(scheduler="sync"):
        yield


@pytest.mark.parametrize("blocksize", [60, 400, None])
def test_every_partition_has_the_dtypes_of_the_frame(blocksize):
    Path("a.jsonl").write_bytes(LINES)
    frame = read_frame("a.jsonl", Row, blocksize)
    assert frame.npartitions == read("a.jsonl", Row, blocksize).npartitions
    for part in dask.compute(*frame.to_delayed()):
        pd.testing.assert_series_equal(part.dtypes, frame.dtypes)
    assert frame.row_id.sum().compute() == 45 and frame.limit.max().compute() == 2**60 + 1
    assert list(frame.kind.cat.categories) == ["a", "b"]
    assert frame.tags.compute().tolist() == [["t"]] * 10


def test_every_layout_of_file():
    tercel.json.dump(ROWS, "a.json")
    tercel.cbor.dump_iter(ROWS, "b.cbor.gz")
    assert list(read_frame(["a.json", "b.cbor.gz"], Row).row_id.compute()) == [*range(10)] * 2


def test_lines_with_a_path_are_cut_into_partitions():
    tercel.json.dump_iter([{"rows": ROWS[:2]}] * 5, "a.jsonl")
    options = {"at": "$.rows[*]", "lines": True}
    frame, bag = read_frame("a.jsonl", Row, 300, **options), read("a.jsonl", Row, 300, **options)
    assert frame.npartitions > 2
    assert list(frame.row_id.compute()) == [row.row_id for row in bag] == [0, 1] * 5


def test_errors_name_their_file():
    Path("a.jsonl").write_bytes(LINES + b"{}\n")
    with pytest.raises(tercel.ValidationError, match=rf"a\.jsonl, byte {len(LINES)}"):
        read_frame("a.jsonl", Row, 400).compute()
    with pytest.raises(TypeError, match="must be a Struct"):
        read_frame("a.jsonl", int)


@pytest.mark.parametrize("reader", [read, read_frame])
def test_the_good_and_the_bad_come_from_one_reading(reader, monkeypatch):
    Path("a.jsonl").write_bytes(b'{"rowId":"x"}\n' + LINES + b"{oops\n" + LINES)
    good, bad = reader("a.jsonl", Row, 700, rejects=True)
    readings, original = [], Partition._read
    monkeypatch.setattr(
        Partition,
        "_read",
        lambda self, consume: readings.append(self.start) or original(self, consume),
    )
    ids = good.row_id if reader is read_frame else good.map(lambda row: row.row_id)
    total, errors = dask.compute(ids.sum(), bad.map(lambda error: (error.pos, error.raw)))
    assert (total, errors) == (90, [(9, b'{"rowId":"x"}'), (15 + len(LINES), b"{oops")])
    assert len(readings) == len(set(readings)) == good.npartitions > 2
    assert bad.count().compute() == 2 and len(good.compute()) == 20


def test_a_frame_is_written_as_its_rows():
    Path("a.jsonl").write_bytes(LINES)
    paths = write(read_frame("a.jsonl", Row, 400), "out", type=Row)
    assert b"".join(Path(path).read_bytes() for path in paths) == LINES
    frame = dask.dataframe.from_pandas(pd.DataFrame({"a": [1, 2, 3]}), npartitions=2)
    assert read(write(frame, "*.msgpack")).compute() == [{"a": 1}, {"a": 2}, {"a": 3}]
    assert read(write(frame.a, "*.cbor")).compute() == [1, 2, 3]
    tercel.json.dump_iter(frame, "all.jsonl")
    assert Path("all.jsonl").read_bytes() == b'{"a":1}\n{"a":2}\n{"a":3}\n'
