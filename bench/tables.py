"""Races reading records into Arrow, and writing tables as records. Peers are given the schema."""

import io
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tercel
from race import Table, take_turns, wanted

MB = 1_000_000
SIZE = 40 * MB
_WORDS = [
    "alpha",
    "bravo",
    "charlie",
    "delta",
    "echo",
    "foxtrot",
    "Zürich",
    "hotel",
    "india",
    "東京",
]


class Flat(tercel.Struct):
    id: int
    time: datetime
    user: str
    path: str
    status: int
    size: int
    seconds: float
    cached: bool
    referrer: str | None


class Address(tercel.Struct):
    city: str
    zip: str
    latitude: float
    longitude: float


class Item(tercel.Struct):
    sku: str
    quantity: int
    price: float


class Nested(tercel.Struct):
    id: int
    customer: str
    address: Address | None
    items: list[Item]
    tags: list[str]
    paid: bool


def _flat(rng: random.Random, id: int) -> Flat:
    return Flat(
        id,
        datetime(2024, 1, 1, tzinfo=UTC) + timedelta(milliseconds=rng.randrange(10**10)),
        f"user{rng.randrange(10**5)}",
        "/" + "/".join(rng.choices(_WORDS, k=rng.randint(1, 5))),
        rng.choice([200, 200, 200, 304, 404, 500]),
        rng.randrange(10 ** rng.randint(2, 7)),
        round(rng.expovariate(5), 4),
        rng.random() < 0.3,
        f"https://{rng.choice(_WORDS)}.example/{rng.randrange(999)}"
        if rng.random() < 0.6
        else None,
    )


def _nested(rng: random.Random, id: int) -> Nested:
    place = rng.uniform(-90, 90), rng.uniform(-180, 180)
    address = Address(rng.choice(_WORDS), f"{rng.randrange(10**5):05}", *place)
    return Nested(
        id,
        " ".join(rng.choices(_WORDS, k=2)),
        address if rng.random() < 0.9 else None,
        [
            Item(f"SKU-{rng.randrange(10**6)}", rng.randint(1, 12), rng.randrange(10**5) / 100)
            for _ in range(rng.randint(0, 5))
        ],
        rng.choices(_WORDS, k=rng.randint(0, 3)),
        rng.random() < 0.8,
    )


SHAPES: dict[str, tuple[type, Callable[[random.Random, int], Any]]] = {
    "flat": (Flat, _flat),
    "nested": (Nested, _nested),
}


def write_files(shape: str, folder: str) -> dict[str, str]:
    """The same records in each format, which take `SIZE` as JSON Lines."""
    rng = random.Random(0)
    records = [SHAPES[shape][1](rng, id) for id in range(20_000)]
    copies = round(SIZE / len(tercel.json.Encoder().encode_lines(records)))
    paths = {}
    for name in "json", "msgpack", "cbor", "bson":
        getattr(tercel, name).dump_iter(records, block := io.BytesIO())
        paths[name] = os.path.join(folder, f"{shape}.{name}")
        Path(paths[name]).write_bytes(block.getvalue() * copies)
    return paths


def _read(format: str, path: str, type: type, threads: int | None = None) -> Any:
    return getattr(tercel, format).load_batches(path, type, threads=threads).read_all()


def _readers(path: str, type: type) -> dict[str, Callable[[], Any]]:
    import duckdb
    import polars
    import pyarrow.json

    import tercel.arrow

    schema = tercel.arrow.schema(type)
    # polars parses times much faster once they are read as text, and given their format.
    times = [field.name for field in schema if pyarrow.types.is_timestamp(field.type)]
    as_read = {
        **polars.DataFrame(schema.empty_table()).schema,
        **dict.fromkeys(times, polars.String),
    }
    parsed = [polars.col(name).str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ") for name in times]
    # pyarrow refuses a null struct whose fields are not nullable.
    loose = pyarrow.schema(_nullable(field) for field in schema)
    parse = pyarrow.json.ParseOptions(explicit_schema=loose)
    connection = duckdb.connect()
    relation = connection.from_arrow(schema.empty_table())
    columns = dict(zip(relation.columns, map(str, relation.types), strict=True))
    return {
        "tercel": partial(_read, "json", path, type),
        "pyarrow": partial(pyarrow.json.read_json, path, parse_options=parse),
        "polars": lambda: polars.read_ndjson(path, schema=as_read).with_columns(parsed),
        "duckdb": lambda: connection.read_json(
            path, columns=columns, format="newline_delimited"
        ).to_arrow_table(),
    }


def _nullable(field: Any) -> Any:
    import pyarrow

    type = field.type
    if pyarrow.types.is_struct(type):
        type = pyarrow.struct(map(_nullable, type))
    elif pyarrow.types.is_list(type):
        type = pyarrow.list_(_nullable(type.value_field))
    return pyarrow.field(field.name, type)


def _timed(call: Callable[[], Any], clock: Callable[[], float]) -> float:
    start = clock()
    call()
    return clock() - start


def _race(
    rows: dict[str, list[tuple[str, dict[str, float]]]],
    title: str,
    case: str,
    calls: Mapping[str, Callable[[], Any]],
    seconds: float,
) -> None:
    """Adds a row of wall time and one of CPU time, from the same rounds."""
    cpu: dict[str, list[float]] = {name: [] for name in calls}

    def timer(name: str) -> float:
        start = time.process_time()
        wall = _timed(calls[name], time.perf_counter)
        cpu[name].append(time.process_time() - start)
        return wall

    walls = take_turns({name: partial(timer, name) for name in calls}, seconds)
    rows.setdefault(f"{title}: wall time", []).append((case, walls))
    medians = {name: sorted(each)[len(each) // 2] for name, each in cpu.items()}
    rows.setdefault(f"{title}: CPU time", []).append((case, medians))


def _child(code: str, *arguments: str) -> "subprocess.Popen[str]":
    folders = Path(tercel.__file__).parents[1], Path(__file__).parent
    return subprocess.Popen(
        [sys.executable, "-c", code, *arguments],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


_ON_REQUEST = """
import sys, tables
for _ in sys.stdin:
    print(len(tables._read("json", sys.argv[1], tables.SHAPES[sys.argv[2]][0], 1)), flush=True)
"""


def _scaling(shape: str, path: str, seconds: float) -> str:
    """Two processes that each read the file show how far two threads could get."""
    type = SHAPES[shape][0]
    with _child(_ON_REQUEST, path, shape) as first, _child(_ON_REQUEST, path, shape) as second:

        def in_both() -> None:
            for child in first, second:
                print(file=child.stdin, flush=True)
            for child in first, second:
                assert child.stdout and child.stdout.readline()

        calls = {n: partial(_read, "json", path, type, int(n)) for n in "12"} | {"both": in_both}
        timers = {name: partial(_timed, call, time.perf_counter) for name, call in calls.items()}
        times = take_turns(timers, seconds)
    threads, processes = times["1"] / times["2"], 2 * times["1"] / times["both"]
    return f"{shape}: two threads get {threads:.2f}x one, and two processes {processes:.2f}x"


def _writers(table: Any, target: str) -> dict[str, Callable[[], Any]]:
    """Both write the same frame to the same open file."""
    import polars

    frame = polars.DataFrame(table)

    def write(dump: Callable[[Any], Any]) -> None:
        with open(target, "wb") as file:
            dump(file)

    return {
        "tercel": partial(write, partial(tercel.json.dump_iter, frame)),
        "polars": partial(write, frame.write_ndjson),
    }


def race_tables(seconds: float) -> None:
    rows: dict[str, list[tuple[str, dict[str, float]]]] = {}
    scaling = []
    with TemporaryDirectory() as folder:
        for shape, (type, _) in SHAPES.items():
            if not wanted(shape):
                continue
            paths = write_files(shape, folder)
            table = _read("json", paths["json"], type)
            if wanted(task="decode"):
                readers = _readers(paths["json"], type)
                if wrong := [name for name, read in readers.items() if len(read()) != len(table)]:
                    raise SystemExit(f"{wrong[0]} gives a wrong result")
                _race(rows, "JSON Lines to Arrow", shape, readers, seconds)
                formats = {name: partial(_read, name, path, type) for name, path in paths.items()}
                _race(rows, "Other formats to Arrow", shape, formats, seconds)
                scaling.append(_scaling(shape, paths["json"], seconds))
            if wanted(task="encode"):
                writers = _writers(table, os.path.join(folder, "out.jsonl"))
                _race(rows, "Arrow to JSON Lines", shape, writers, seconds)
    for title, cases in rows.items():
        ours = ("msgpack", "cbor", "bson") if title.startswith("Other") else ("tercel",)
        printed = Table(title, ours)
        for case, times in cases:
            printed.add(case, times)
        printed.summarize()
    print("", *scaling, sep="\n")


_STREAMING = """
import re, sys, pyarrow, tables, tercel.arrow
def kib(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
before = kib("VmRSS")
for batch in tercel.json.load_batches(sys.argv[1], tables.SHAPES[sys.argv[2]][0]):
    pass
print(kib("VmHWM") - before)
"""


def _peaks(folder: str) -> Iterator[str]:
    for shape in filter(wanted, SHAPES):
        data = Path(write_files(shape, folder)["json"]).read_bytes()
        for copies in 1, 10:
            with open(path := os.path.join(folder, "large.jsonl"), "wb") as file:
                file.writelines([data] * copies)
            kib = int(_child(_STREAMING, path, shape).communicate()[0])
            yield f"{shape}, {copies * len(data) / MB:.0f} MB: {kib * 1024 / MB:.1f} MB"


def measure_table_memory() -> None:
    if sys.platform != "linux":
        print("\nThe memory of batches is measured on Linux only")
        return
    with TemporaryDirectory() as folder:
        print("\nPeak memory above the imports while batches stream", *_peaks(folder), sep="\n")
