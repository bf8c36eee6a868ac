"""Threads, forks and subinterpreters. Each runs in a child, since a fault there is a crash."""

import gc
import os
import random
import signal
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import pytest

import tercel
from support.child import call_in_child, run_code
from support.values import Values, sample_value
from tercel.compat import json, orjson

THREADS = 8
# Each thread's stack and malloc arena take address space.
CAPS = {"memory_mib": 8192, "timeout": 120}


class Row(tercel.Struct, tag=True):
    id: int
    parts: list[Any] = tercel.field(default_factory=list)
    rest: dict[str, Any] = tercel.field(extra=True)


def on_threads(work, count=THREADS):
    sys.setswitchinterval(1e-5)
    start = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda number: (start.wait(), work(number)), range(count)))


@contextmanager
def meanwhile(*actions):
    """Each action is repeated on a thread of its own until the block ends."""
    done = threading.Event()

    def keep_doing(action):
        while not done.is_set():
            action()

    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(len(actions)) as pool:
        runs = [pool.submit(keep_doing, action) for action in actions]
        try:
            yield
        finally:
            done.set()
        for run in runs:
            run.result()


@pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED") or sys.version_info < (3, 14),
    reason="needs free-threaded CPython",
)
def test_importing_leaves_the_gil_off():
    assert run_code("import sys, tercel; print(sys._is_gil_enabled())") == "False\n"


def share_codecs(fmt):
    # The hooks let other threads in even where there is a GIL.
    encoder = fmt.Encoder(enc_hook=lambda number: int(number.real))
    untyped, typed = fmt.Decoder(), fmt.Decoder(dict[str, list[Row]])
    common = sample_value(fmt)

    def work(number):
        for round, document in enumerate(Values(number, fmt).documents(150, 2)):
            value = {"own": document, "common": common}
            assert untyped.decode(encoder.encode(value)) == value
            rows = [Row(n, [round], {f"key{number}": n}) for n in range(number + 1)]
            message = encoder.encode({"rows": [Row(complex(number)), *rows]})
            expected = {"rows": [Row(number), *rows]}
            assert typed.decode(message) == expected
            assert fmt.decode(message, type=dict[str, list[Row]]) == expected
            with pytest.raises(tercel.ValidationError) as caught:
                typed.decode(encoder.encode({"rows": [*rows, Row("x")]}))
            assert caught.value.path == ("rows", number + 1, "id")
            if round % 50 == number:
                gc.collect()

    on_threads(work)


def test_eight_threads_share_an_encoder_and_a_decoder(fmt):
    call_in_child(share_codecs, fmt, **CAPS)


def define_and_decode():
    def work(number):
        for round in range(30):
            cls = tercel.defstruct("Own", [(f"f{number}", list[int])])
            value = [cls([round])]
            assert tercel.json.decode(tercel.json.encode(value), type=list[cls]) == value
            assert tercel.convert(tercel.to_builtins(value), list[cls]) == value

    with meanwhile(gc.collect):
        on_threads(work)


def test_classes_and_plans_are_made_on_many_threads():
    call_in_child(define_and_decode, **CAPS)


def encode_while_mutated(fmt):
    rng, items, table, members, row = random.Random(0), [], {}, set(), Row(0)
    rows = [[0.5, 1.5] for _ in range(20)]
    value = {"list": items, "dict": table, "set": members, "row": row, "rows": rows}

    def mutate():
        fresh = rng.choice([rng.random(), f"é{rng.random()}", [rng.random()], {"k": [10**12]}, 1j])
        items.append(fresh)
        table[f"key{rng.randrange(40)}"] = row.rest[f"key{rng.randrange(4)}"] = row.id = fresh
        members.add(rng.random())
        row.parts = [fresh]
        rng.choice(rows)[:] = [rng.random() for _ in range(rng.choice([2, 2, 2, 50]))]
        if rng.random() < 0.05:
            rng.choice([items, table, members, row.rest]).clear()

    encoders = [fmt.Encoder(enc_hook=str).encode, fmt.Encoder(enc_hook=str, order="sorted").encode]
    encoders.append(lambda value: fmt.encode(tercel.to_builtins(value, enc_hook=str)))
    if fmt.name == "json":
        encoders.append(lambda value: json.dumps(value, default=lambda _: None))
        encoders.append(lambda value: orjson.dumps(value, default=lambda _: None))
    # Each result is an error or a whole message.
    with meanwhile(mutate, mutate):
        for encode in encoders:
            whole = 0
            while whole < 300:
                with suppress(RuntimeError, TypeError):
                    assert fmt.decode(encode(value)).keys() == value.keys()
                    whole += 1


def test_other_threads_mutate_what_is_being_encoded(fmt):
    call_in_child(encode_while_mutated, fmt, **CAPS)


def fork_while_busy(fmt):
    encoder, decoder = fmt.Encoder(), fmt.Decoder(dict[str, list[Row]])

    # Each has its own value: without the GIL, CPython can leave a contended dict locked in a child.
    def round_trips():
        value = {"rows": [Row(n, ["é"]) for n in range(50)]}
        message = encoder.encode(value)
        return fmt.decode(message, type=dict[str, list[Row]]) == decoder.decode(message) == value

    assert round_trips()
    with meanwhile(round_trips, round_trips):
        for _ in range(10):
            if (child := os.fork()) == 0:
                try:
                    signal.alarm(30)
                    gc.collect()
                    os._exit(0 if round_trips() else 1)
                finally:
                    os._exit(2)
            assert os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forking_while_other_threads_work(fmt):
    call_in_child(fork_while_busy, fmt, **CAPS)


@pytest.mark.parametrize("before", ["", "import tercel"])
def test_a_subinterpreter_is_refused_and_spoils_nothing(before):
    name = "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    pytest.importorskip(name)
    inner = "try: import tercel\nexcept ImportError as error: print(error, flush=True)"
    printed = run_code(
        f"{before}\nimport {name} as interpreters\n"
        f"interpreters.run_string(sub := interpreters.create(), {inner!r})\n"
        "interpreters.destroy(sub)\n"
        "import tercel; print(tercel.json.decode(b'[1]', type=list[int]))",
        **CAPS,
    )
    assert "subinterpreters" in printed and printed.endswith("[1]\n")
