"""Races decoding in a loop that keeps results and allocates, as a service does.

A round is timed by the processor's clock, and has enough calls for the second generation to be
collected too, so that work which is only put off still counts.
"""

import gc
import json
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from documents import Documents, Library, compact_libraries, json_libraries, parse
from race import Table, take_turns

CALLS = 12


def keep_and_allocate(decode: Callable[[Any], Any], messages: Sequence[bytes]) -> None:
    recent: deque[object] = deque(maxlen=2)
    for _ in range(CALLS):
        results = [decode(message) for message in messages]
        recent.append((results, [{"n": [n]} for n in range(50)]))


def time_loop(decode: Callable[[Any], Any], messages: Sequence[bytes]) -> float:
    gc.collect(1)
    start = time.process_time()
    keep_and_allocate(decode, messages)
    return time.process_time() - start


def race_loop(
    title: str, libraries: Mapping[str, Library], documents: Documents, seconds: float
) -> None:
    quick = {name: library for name, library in libraries.items() if not library.slow}
    table = Table(title, [name for name in quick if name.startswith("t")])
    for case, as_json in documents.items():
        values = parse(as_json)
        inputs = {name: library.messages(as_json, values) for name, library in quick.items()}
        del values
        for name, library in quick.items():
            if library.decode(inputs[name][0]) != json.loads(as_json[0]):
                raise SystemExit(f"{name} gives a wrong result for {case}")
        timers = {name: partial(time_loop, quick[name].decode, inputs[name]) for name in quick}
        table.add(case, take_turns(timers, seconds), CALLS)
    table.summarize()


def race_allocating(documents: Documents, seconds: float) -> None:
    for name, libraries in ("JSON", json_libraries), ("MessagePack and CBOR", compact_libraries):
        race_loop(f"{name} decode, in a loop that allocates", libraries(), documents, seconds)
