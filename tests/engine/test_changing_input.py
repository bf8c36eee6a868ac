"""Input that is overwritten while it is being decoded.

The writer is another process, through shared memory. A thread would not do: while a call holds the
GIL, no other thread runs.
"""

import mmap
import os
import random
import signal
from contextlib import contextmanager, suppress
from typing import Any

import pytest

import tercel
from support.child import call_in_child
from support.values import sample_value

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


class Row(tercel.Struct):
    name: str
    tags: tercel.Raw


class Sample(tercel.Struct):
    rows: list[Row]
    numbers: list[float]


def shared_copy(data):
    memory = mmap.mmap(-1, len(data))
    memory[:] = data
    return memory


@contextmanager
def another_process(action):
    """Repeats the action until the block ends. Gives a view of how often it has done so."""
    count = memoryview(shared_copy(bytes(8))).cast("Q")
    parent = os.getpid()
    if (child := os.fork()) == 0:
        try:
            # It must not outlive a parent that crashes.
            while os.getppid() == parent:
                for _ in range(1000):
                    action()
                    count[0] += 1
        finally:
            os._exit(1)
    try:
        yield count
    finally:
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL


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


def decode_while_overwritten(fmt):
    original = fmt.encode(sample_value(fmt))
    rng, message = random.Random(0), shared_copy(original)
    changes = [(rng.randrange(len(original)), rng.randrange(256)) for _ in range(5000)]

    def overwrite():
        at, byte = rng.choice(changes)
        message[at] = byte
        message[at] = original[at]

    with another_process(overwrite) as count:
        for annotation in Any, Sample, tercel.Raw:
            race(count, lambda of=annotation: fmt.decode(message, type=of), 2000)
    assert fmt.decode(original) == sample_value(fmt)


def test_overwritten_input_gives_a_value_or_a_decode_error(fmt):
    call_in_child(decode_while_overwritten, fmt)


def cache_keys_while_overwritten(fmt):
    def encoded(number, letter):
        return fmt.encode({"rows": [{f"{letter}{number}": 1, f"é{number}": 2}] * 3})

    # Only a key's first appearances fill the caches, so each call has new ones.
    numbers = iter(range(10**6, 10**7))
    message = shared_copy(encoded(10**6, "a"))
    at = message.find(b"a1000000")

    def overwrite():
        message[at] = ord("b")
        message[at] = ord("a")

    def decode_new_keys():
        number = next(numbers)
        message[:] = encoded(number, "a")
        for _ in range(3):
            with suppress(tercel.DecodeError):
                fmt.decode(message)
        steady = bytearray(encoded(number, "a"))
        for steady[at] in b"ab":
            assert fmt.encode(fmt.decode(steady)) == steady

    with another_process(overwrite) as count:
        race(count, decode_new_keys, 2000)


def test_overwritten_keys_do_not_spoil_later_calls(fmt):
    call_in_child(cache_keys_while_overwritten, fmt)
