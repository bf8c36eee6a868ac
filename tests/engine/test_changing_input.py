"""Input that is overwritten while it is being decoded.

The writer is another process, through shared memory. A thread would not do: while a call holds the
GIL, no other thread runs.
"""

import ast
import itertools
import mmap
import os
import random
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tercel
from support.child import call_in_child, code_that_calls
from support.values import sample_value


class Row(tercel.Struct):
    name: str
    tags: tercel.Raw


class Sample(tercel.Struct):
    rows: list[Row]
    numbers: list[float]


def shared_memory(path):
    with open(path, "r+b") as file:
        return mmap.mmap(file.fileno(), 0)


def keep_overwriting(folder):
    """Runs in the other process, until the parent closes its standard input, or crashes."""
    changes = ast.literal_eval(input())
    threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0))).start()
    message = shared_memory(Path(folder, "message"))
    count = memoryview(shared_memory(Path(folder, "count"))).cast("Q")
    for at, byte, original in itertools.cycle(changes):
        message[at] = byte
        message[at] = original
        count[0] += 1


@contextmanager
def overwritten(folder, data, changes):
    """A copy of the data, in which another process makes and undoes each change of a place to a
    byte, again and again. With it comes a view of how many it has made."""
    Path(folder, "message").write_bytes(data)
    Path(folder, "count").write_bytes(bytes(8))
    count = memoryview(shared_memory(Path(folder, "count"))).cast("Q")
    command = [sys.executable, "-c", code_that_calls(keep_overwriting, folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as writer:
        print([(at, byte, data[at]) for at, byte in changes], file=writer.stdin, flush=True)
        while not count[0]:
            assert writer.poll() is None
            time.sleep(0.01)
        yield shared_memory(Path(folder, "message")), count
    assert writer.returncode == 0


def race(count, call, times):
    """Makes the call that many times, and on until the writer has been at work during some.

    Where the two share a core, it is at work only during a call that was preempted.
    """
    overlaps = 0
    while times > 0 or overlaps < 20:
        before = count[0]
        with suppress(tercel.DecodeError):
            call()
        times, overlaps = times - 1, overlaps + (count[0] != before)


def decode_while_overwritten(fmt, folder):
    original = fmt.encode(sample_value(fmt))
    rng = random.Random(0)
    changes = [(rng.randrange(len(original)), rng.randrange(256)) for _ in range(5000)]
    with overwritten(folder, original, changes) as (message, count):
        for annotation in Any, Sample, tercel.Raw:
            race(count, lambda of=annotation: fmt.decode(message, type=of), 2000)
    assert fmt.decode(original) == sample_value(fmt)


def test_overwritten_input_gives_a_value_or_a_decode_error(fmt, tmp_path):
    call_in_child(decode_while_overwritten, fmt, str(tmp_path))


def cache_keys_while_overwritten(fmt, folder):
    def encoded(number, letter):
        return fmt.encode({"rows": [{f"{letter}{number}": 1, f"é{number}": 2}] * 3})

    # Only a key's first appearances fill the caches, so each call has new ones.
    numbers = iter(range(10**6, 10**7))
    first = encoded(10**6, "a")
    at = first.find(b"a1000000")

    def decode_new_keys():
        number = next(numbers)
        message[:] = encoded(number, "a")
        for _ in range(3):
            with suppress(tercel.DecodeError):
                fmt.decode(message)
        steady = bytearray(encoded(number, "a"))
        for steady[at] in b"ab":
            assert fmt.encode(fmt.decode(steady)) == steady

    with overwritten(folder, first, [(at, ord("b"))]) as (message, count):
        race(count, decode_new_keys, 2000)


def test_overwritten_keys_do_not_spoil_later_calls(fmt, tmp_path):
    call_in_child(cache_keys_while_overwritten, fmt, str(tmp_path))
