"""Races on streams of records, and their memory and time at sizes that dwarf the buffers."""

import gzip
import os
import random
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tercel
from documents import constant
from race import Runner, Table, print_row, race

MB = 1_000_000
Reader = Callable[[Path], Iterable[Any]]

# Each runs in a fresh interpreter, with `source`, `target` and `count` defined.
_JOBS = {
    "load_iter": "assert sum(1 for _ in tercel.json.load_iter(source)) == count",
    "dump_iter": (
        "rows = list(itertools.islice(tercel.json.load_iter(source), 1000))\n"
        "tercel.json.dump_iter(itertools.islice(itertools.cycle(rows), count), target('jsonl'))"
    ),
    "convert": (
        "from tercel._cli import main\nassert main(['convert', source, target('msgpack')]) == 0"
    ),
}
# A layout of `_write_document`, then the arguments of load_iter and the call of ijson that agree.
_PATHS: dict[str, tuple[str, dict[str, Any], str, str]] = {
    "items": ("array", {"at": "$.rows[*]"}, "items", "rows.item"),
    "one field of each": ("array", {"at": "$.rows[*].user"}, "items", "rows.item.user"),
    "two wildcards": ("array", {"at": "$.rows[*].tags[*]"}, "items", "rows.item.tags.item"),
    "object entries": ("object", {"at": "$.rows[*]", "keys": True}, "kvitems", "rows"),
}
_CHILD = """
import itertools, sys, time
source, count = sys.argv[1], int(sys.argv[2])
def target(name):
    return source.replace("in.jsonl", "out." + name)
{setup}
start = time.perf_counter()
{job}
print(time.perf_counter() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


@dataclass
class Event:
    id: int
    user: str
    action: str
    amount: float
    ok: bool
    tags: list[str]


def events(count: int) -> Iterator[dict[str, Any]]:
    """Records of about 100 bytes."""
    rng = random.Random(0)
    for number in range(count):
        yield {
            "id": number,
            "user": f"user{rng.randrange(100_000)}",
            "action": rng.choice(["view", "click", "buy"]),
            "amount": round(rng.uniform(0, 500), 2),
            "ok": rng.random() < 0.9,
            "tags": rng.sample(["new", "mobile", "eu", "promo"], rng.randrange(4)),
        }


def _cases(documents: Mapping[str, list[bytes]]) -> dict[str, list[Any]]:
    """A few megabytes each: generated events, and the records that the documents hold."""
    cases = {"events": list(events(30_000))}
    for name, messages in documents.items():
        values = [tercel.json.decode(message) for message in messages]
        if len(values) == 1:
            holders = [values[0], *(values[0].values() if isinstance(values[0], dict) else ())]
            values = max((each for each in holders if isinstance(each, list)), key=len, default=[])
        if len(values) >= 20 and isinstance(values[0], dict | list):
            cases[name] = values * (1 + 3 * MB // len(tercel.json.encode(values)))
    return cases


def _race_readers(
    readers: Mapping[str, Reader], path: Path, expected: list[Any], seconds: float
) -> dict[str, float]:
    def runner(read: Reader) -> Runner:
        return Runner(lambda source: deque(read(source), maxlen=0), constant([path]))

    for name, read in readers.items():
        if list(read(path)) != expected:
            raise SystemExit(f"{name} gives a wrong result")
    return race({name: runner(read) for name, read in readers.items()}, seconds)


def race_streams(documents: Mapping[str, list[bytes]], seconds: float) -> None:
    import ijson  # type: ignore[import-untyped]
    import msgspec
    import orjson

    def with_file(read: Callable[[Any], Iterable[Any]]) -> Reader:
        def reader(path: Path) -> Iterator[Any]:
            with path.open("rb", buffering=1 << 16) as file:
                yield from read(file)

        return reader

    items = ijson.get_backend("yajl2_c").items
    line_readers: dict[str, Reader] = {
        "tercel": tercel.json.load_iter,
        "orjson": with_file(partial(map, orjson.loads)),
        "msgspec": with_file(partial(map, msgspec.json.Decoder().decode)),
    }
    typed_readers: dict[str, Reader] = {
        "tercel": lambda path: tercel.json.load_iter(path, Event),
        "msgspec": with_file(partial(map, msgspec.json.Decoder(Event).decode)),
    }
    item_readers: dict[str, Reader] = {
        "tercel": lambda path: tercel.json.load_iter(path, at="$.rows"),
        "ijson": with_file(partial(items, prefix="rows.item", use_float=True)),
    }
    cases = _cases(documents)
    with TemporaryDirectory() as folder:
        path = Path(folder, "data")
        table = Table("Read JSON Lines")
        for case, rows in cases.items():
            tercel.json.dump_iter(rows, path)
            table.add(case, _race_readers(line_readers, path, rows, seconds))
        table.summarize()
        tercel.json.dump_iter(cases["events"], path)
        expected = [Event(**row) for row in cases["events"]]
        times = _race_readers(typed_readers, path, expected, seconds)
        Table("Read JSON Lines as dataclasses").add("events", times)
        table = Table("Read the items of one array")
        for case, rows in cases.items():
            tercel.json.dump({"rows": rows}, path)
            table.add(case, _race_readers(item_readers, path, rows, seconds))
        table.summarize()


def _measure(job: str, source: Path, count: int, setup: str = "") -> tuple[float, float]:
    """The seconds of `job`, and the peak of resident memory in megabytes."""
    env = {**os.environ, "PYTHONPATH": str(Path(tercel.__file__).parents[1])}
    command = [sys.executable, "-c", _CHILD.format(setup=setup, job=job), str(source), str(count)]
    seconds, kib = subprocess.check_output(command, env=env).split()
    return float(seconds), int(kib) * 1024 / MB


def measure_streams(sizes: Sequence[int]) -> None:
    """`sizes` are in megabytes of JSON Lines."""
    if sys.platform != "linux":
        print("\nThe memory of streams is measured on Linux only")
        return
    block = tercel.json.Encoder().encode_lines(events(per_block := 50_000))
    with TemporaryDirectory() as folder:
        plain, packed = Path(folder, "in.jsonl"), Path(folder, "in.jsonl.gz")
        _, bare = _measure("pass", plain, 0)
        print(f"\nStreams: time, and peak memory above the bare interpreter's {bare:.1f} MB")
        for size in sizes:
            blocks = max(1, round(size * MB / len(block)))
            with plain.open("wb") as file:
                file.writelines([block] * blocks)
            with plain.open("rb") as original, gzip.open(packed, "wb", 1) as output:
                shutil.copyfileobj(original, output)
            for name, job in _JOBS.items():
                for kind, source in ("plain", plain), ("gzip", packed):
                    seconds, peak = _measure(f"import tercel\n{job}", source, blocks * per_block)
                    case = f"{name}, {kind}, {blocks * len(block) / MB:.0f} MB"
                    print(f"{case:<28}{seconds:>8.2f} s{peak - bare:>8.1f} MB", flush=True)


def _write_document(path: Path, layout: str, megabytes: int) -> None:
    """One object, whose "rows" are events in an array, or in an object under unique keys."""
    rows = [tercel.json.encode(row) for row in events(10_000)]
    with path.open("wb") as file:
        file.write(b'{"rows":[' if layout == "array" else b'{"rows":{')
        number = 0
        while file.tell() < megabytes * MB:
            keyed = (b'"event-%d":%s' % pair for pair in enumerate(rows, number))
            file.write(b"," * bool(number) + b",".join(rows if layout == "array" else keyed))
            number += len(rows)
        file.write(b"]}" if layout == "array" else b"}}")


def measure_paths(sizes: Sequence[int]) -> None:
    """Wildcards against ijson's C back end, each in a fresh interpreter. `sizes` are in MB."""
    if sys.platform != "linux":
        print("\nThe memory of streams is measured on Linux only")
        return
    print("\nPaths in one large document: seconds, and the process's peak memory in MB")
    print_row("", ["tercel", "peak", "ijson", "peak", "x tercel"], 32)
    with TemporaryDirectory() as folder:
        for size in sizes:
            for name, (layout, options, function, prefix) in _PATHS.items():
                if not (path := Path(folder, f"{layout}-{size}.json")).exists():
                    _write_document(path, layout, size)
                count = sum(1 for _ in tercel.json.load_iter(path, **options))
                ours = f"tercel.json.load_iter(source, **{options})"
                theirs = f"backend.{function}(open(source, 'rb'), {prefix!r}, use_float=True)"
                (seconds, peak), (rival, its_peak) = (
                    _measure(f"assert sum(1 for _ in {values}) == count", path, count, setup)
                    for setup, values in (
                        ("import tercel; tercel.json.load([b'0'])", ours),
                        ("import ijson; backend = ijson.get_backend('yajl2_c')", theirs),
                    )
                )
                figures = seconds, peak, rival, its_peak, rival / seconds
                print_row(f"{name}, {size} MB", [f"{each:.2f}" for each in figures], 32)
