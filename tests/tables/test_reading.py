"""Batches, threads, and the ways in which reading stops."""

import datetime as dt
import gc
import gzip
import itertools
import os
import signal
import threading
import warnings
from decimal import Decimal
from typing import Annotated, Any, Literal

import pytest

import tercel
from support.child import run_code
from support.system import alarm
from support.tables import ID, UTC
from tercel import Meta, Struct, field

pa = pytest.importorskip("pyarrow")


class Row(Struct):
    id: int
    text: str = ""


def lines(ids):
    return b"".join(b'{"id":%r,"text":"row"}\n' % id for id in ids).replace(b"None", b"null")


def endless():
    return (lines(range(start, start + 100)) for start in itertools.count(0, 100))


def helpers():
    return [thread for thread in threading.enumerate() if thread.name == "tercel"]


def ids_in(batches):
    return [id for batch in batches for id in batch["id"].to_pylist()]


class Place(Struct):
    city: str
    zip: int = 0


class Everything(Struct, rename="camel", tag=True, kw_only=True):
    user_id: Annotated[int, Meta(ge=1)] = field(aliases=["uid"])
    price: Annotated[float, Meta(gt=0, multiple_of=0.01)]
    name: Annotated[str, Meta(max_length=3)]
    seen: Annotated[dt.datetime, Meta(epoch="ms")]
    when: dt.datetime
    day: dt.date
    key: type(ID)
    amount: Annotated[Decimal, Meta(gt=0), pa.decimal128(9, 2)]
    blob: bytes
    place: Place = field(flatten=True)
    places: list[Place | None]
    counts: dict[int, float]
    kind: Literal["a", "b"] = "b"
    tags: list[str] = tercel.field(default_factory=list)
    anything: Any = None


def test_plain_records_never_reach_the_ordinary_decoder(fmt, monkeypatch):
    now = dt.datetime(2024, 1, 2, tzinfo=UTC)
    record = {"type": "Everything", "uid": 1, "price": 19.99, "name": "ééé", "seen": 1000}
    record |= {"when": now, "day": now.date(), "key": ID, "amount": "1.5", "blob": b"b"}
    record |= {"city": "c", "places": [None, {"city": "d"}], "counts": {1: 2, 3: 4}}
    record |= {"anything": {"a": [1]}, "unknown": [{"é": now}]}
    message = fmt.encode(record) + b"\n" * (fmt.name == "json")
    monkeypatch.setattr("tercel._tables.reading.record_maker", lambda *_: pytest.fail)
    for source, at in ([message * 3], None), ([fmt.encode({"a": [record] * 3})], "$.a"):
        assert fmt.load_batches(source, Everything, at=at).read_all().to_pylist() == 3 * [
            {
                "user_id": 1,
                "price": 19.99,
                "name": "ééé",
                "seen": dt.datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC),
                "when": now,
                "day": now.date(),
                "key": str(ID),
                "amount": Decimal("1.50"),
                "blob": b"b",
                "place": {"city": "c", "zip": 0},
                "places": [None, {"city": "d", "zip": 0}],
                "counts": [(1, 2.0), (3, 4.0)],
                "kind": "b",
                "tags": [],
                "anything": '{"a":[1]}',
            }
        ]


@pytest.mark.usefixtures("small_blocks")
def test_threads_take_nearly_all_of_a_binary_stream(fmt, monkeypatch):
    from tercel._tables import reading

    parsed, place = [], reading._Order._place
    monkeypatch.setattr(
        reading._Order,
        "_place",
        lambda self, batch, start, end: (
            parsed.append(end - start if batch is None else 0),
            place(self, batch, start, end),
        ),
    )
    chunks = [
        fmt.encode(Row(id, "\x82" * (id % 9))) + b"\n" * (fmt.name == "json") for id in range(2000)
    ]
    assert ids_in(fmt.load_batches(chunks, Row)) == list(range(2000))
    assert sum(parsed) < 100


def test_records_that_are_longer_than_a_block(fmt):
    rows = [Row(id, "x" * size) for id, size in enumerate([1, 2_500_000, 1, 1, 300_000] * 2)]
    chunks = [fmt.encode(row) + b"\n" * (fmt.name == "json") for row in rows]
    table = fmt.load_batches(chunks, Row).read_all()
    assert table.to_pylist() == list(map(tercel.structs.asdict, rows))


def test_what_needs_python_runs_once_for_each_record(fmt):
    seen, numbers = [], itertools.count()

    class Checked(Struct):
        id: int
        number: int = field(default_factory=numbers.__next__)

        def __post_init__(self):
            seen.append((self.id, threading.current_thread()))
            self.id *= 2

    table = fmt.load_batches([fmt.encode({"id": id}) for id in (1, 2)], Checked).read_all()
    assert table.to_pydict() == {"id": [2, 4], "number": [0, 1]}
    assert seen == [(1, threading.current_thread()), (2, threading.current_thread())]


def test_hooks_and_extra_fields():
    class Open(Struct):
        name: str
        rest: dict[str, int] = field(extra=True)

    source = [b'{"name":"a"}\n{"name":"b","x":1,"rest":2}\n']
    table = tercel.json.load_batches(source, Open, type_hooks={str: str.upper}).read_all()
    assert table["name"].to_pylist() == ["A", "B"]
    table = tercel.json.load_batches(source, Open).read_all()
    assert table["rest"].to_pylist() == [[], [("x", 1), ("rest", 2)]]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("threads", [1, 4])
def test_batches_have_the_rows_that_are_asked_for(threads):
    reader = tercel.json.load_batches([lines(range(1003))], Row, rows=10, threads=threads)
    assert isinstance(reader, pa.RecordBatchReader)
    batches = list(reader)
    assert list(map(len, batches)) == [10] * 100 + [3]
    assert ids_in(batches) == list(range(1003))


def test_sources(tmp_path):
    data = lines(range(5))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(data))
    (tmp_path / "a.jsonl").write_bytes(data.decode().encode("utf-16"))
    for source, options in [
        (tmp_path / "a.jsonl.gz", {}),
        (tmp_path / "a.jsonl", {}),
        ([gzip.compress(data)], {"compression": "gzip"}),
        ([b"\xef\xbb\xbf", data[:-1]], {}),
        ([b"/*\n", data, b"*/ // \n", data], {"comments": True}),
    ]:
        assert ids_in(tercel.json.load_batches(source, Row, **options)) == list(range(5))
    assert tercel.json.load_batches([], Row).read_all() == tercel.arrow.schema(Row).empty_table()


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"rows": 0}, ValueError),
        ({"rows": 1.5}, TypeError),
        ({"threads": 0}, ValueError),
        ({"max_size": 0}, ValueError),
        ({"on_error": 1}, TypeError),
        ({"at": "rows"}, ValueError),
        ({"at": "$[*]", "keys": True}, TypeError),
        ({"unheard_of": 1}, TypeError),
    ],
)
def test_wrong_arguments_are_refused_at_once(options, error):
    with pytest.raises(error):
        tercel.json.load_batches([], Row, **options)


@pytest.mark.usefixtures("small_blocks")
def test_an_error_comes_after_the_rows_before_it():
    def broken():
        yield lines(range(500))
        raise OSError("the disk is gone")

    for source, error in (
        (broken(), OSError),
        ([lines([*range(500), None, 1])], tercel.ValidationError),
    ):
        batches = []
        with pytest.raises(error):
            for batch in tercel.json.load_batches(source, Row, threads=3):
                batches.append(batch)
        assert ids_in(batches) == list(range(500)) and not helpers()


@pytest.mark.usefixtures("small_blocks")
def test_on_error_runs_in_the_thread_that_asks():
    calls = []
    reader = tercel.json.load_batches(
        [lines([1, None] * 300)],
        Row,
        threads=3,
        on_error=lambda error: calls.append((error.record, threading.current_thread())),
    )
    asker = threading.Thread(target=reader.read_all)
    asker.start()
    asker.join()
    assert calls == [(record, asker) for record in range(2, 601, 2)]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt])
def test_an_exception_from_on_error_stops_the_threads(error):
    def refuse(_):
        raise error

    source = itertools.chain([lines([*range(500), None])], endless())
    with pytest.raises(error):
        tercel.json.load_batches(source, Row, threads=3, on_error=refuse).read_all()
    assert not helpers()


@pytest.mark.usefixtures("small_blocks")
def test_a_dropped_reader_stops_its_threads_and_closes_its_file(tmp_path):
    (path := tmp_path / "rows.jsonl").write_bytes(lines(range(2000)))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        reader = tercel.json.load_batches(path, Row, threads=3)
        reader.read_next_batch()
        del reader
        gc.collect()
    assert not helpers()


def test_an_interrupt_arrives():
    reader = tercel.json.load_batches(itertools.repeat(lines(range(9999))), Row, threads=2)
    with alarm(signal.default_int_handler) as start, pytest.raises(KeyboardInterrupt):
        start(0.1)
        for _ in reader:
            pass
    del reader
    assert not helpers()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_process_reads_on_and_an_unfinished_reader_delays_no_exit():
    code = """
import os, warnings, tercel
warnings.simplefilter("ignore")
class Row(tercel.Struct):
    id: int
def start():
    reader = tercel.json.load_batches([b'{"id":1}\\n' * 100_000] * 12, Row, threads=3)
    return reader, len(reader.read_next_batch())
reader, first = start()
if (child := os.fork()) == 0:
    os._exit(first + len(reader.read_all()) != 1_200_000)
print(os.waitpid(child, 0)[1], first + len(reader.read_all()))
unfinished = start()
"""
    assert run_code(code, memory_mib=8192) == "0 1200000\n"


def test_a_batch_ends_early_when_defaults_swell_it():
    class Swollen(Struct):
        text: str = "x" * 1_000_000

    sizes = [len(batch) for batch in tercel.json.load_batches([b"{}\n" * 150], Swollen)]
    assert sum(sizes) == 150 and max(sizes) < 75


def test_without_pyarrow():
    code = """
import sys, io, tercel
sys.modules["pyarrow"] = None
class Frame:
    def __arrow_c_stream__(self): ...
json = tercel.json
for call in lambda: json.dump_iter(Frame(), io.BytesIO()), lambda: json.load_batches([], Frame):
    try:
        call()
    except Exception as error:
        print(type(error).__name__, "tercel[arrow]" in str(error))
"""
    assert run_code(code) == "TypeError True\nModuleNotFoundError True\n"
