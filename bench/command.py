"""Races `tercel convert` against the loop of `load_iter` and `dump_iter` that checks nothing."""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tercel
from race import Table, take_turns
from streams import events
from tercel._cli import main

COUNT = 50_000


def _with_datetimes() -> Iterator[dict[str, Any]]:
    start = datetime(2030, 1, 1, tzinfo=UTC)
    for event in events(COUNT):
        yield event | {"at": start + timedelta(seconds=event["id"])}


def _with_object_ids() -> Iterator[dict[str, Any]]:
    for event in _with_datetimes():
        key = tercel.bson.ObjectId(event["id"].to_bytes(12))
        yield {"_id": key, "event": event, "seen": [event["at"]] * 2}


def _cpu_time(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def _command(source: Path, target: Path, options: list[str]) -> None:
    with contextlib.redirect_stderr(io.StringIO()) as err:
        assert main(["convert", str(source), str(target), *options]) == 0, err.getvalue()


def _module(path: Path) -> Any:
    return getattr(tercel, path.suffix[1:].replace("jsonl", "json"))


def _loop(source: Path, target: Path) -> None:
    _module(target).dump_iter(_module(source).load_iter(source), target)


def race_convert(seconds: float) -> None:
    table = Table("tercel convert, CPU time for a record", ours=["command"])
    cases = {
        "BSON with datetimes": (_with_datetimes(), "bson", "jsonl", ["--lossy"]),
        "nested BSON with ids": (_with_object_ids(), "bson", "jsonl", ["--lossy"]),
        "msgpack with datetimes": (_with_datetimes(), "msgpack", "jsonl", ["--lossy"]),
        "jsonl to msgpack": (events(COUNT), "jsonl", "msgpack", []),
        "jsonl to jsonl": (events(COUNT), "jsonl", "jsonl", []),
    }
    with TemporaryDirectory() as folder:
        for case, (records, read, written, options) in cases.items():
            source = Path(folder, f"in.{read}")
            ours, theirs = (Path(folder, f"{name}.{written}") for name in ("command", "loop"))
            _module(source).dump_iter(records, source)
            jobs = {
                "command": partial(_command, source, ours, options),
                "loop": partial(_loop, source, theirs),
            }
            times = take_turns(
                {name: partial(_cpu_time, job) for name, job in jobs.items()}, seconds
            )
            assert ours.read_bytes() == theirs.read_bytes()
            table.add(case, times, COUNT)
    table.summarize()
