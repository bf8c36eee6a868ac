"""Leaks, allocation failure, and what results cost to keep."""

import ctypes
import os
import random
import sys
import tracemalloc
from functools import partial
from pathlib import Path

import pytest

import tercel
from support.allocator import Allocator, repeat
from support.child import call_in_child
from support.formats import BY_NAME, FORMATS
from support.system import (
    FREE_THREADED,
    MEASURES_RESIDENT,
    UNDER_ASAN,
    compile_library,
    measures_resident,
    resident_bytes,
)
from support.typed_cases import portrait
from support.workloads import workload

# `make leaks` asks for 100,000.
CALLS = int(os.environ.get("TERCEL_LEAK_CALLS", "60"))

each_workload = pytest.mark.parametrize("fmt", [*FORMATS, None], ids=[*BY_NAME, "objects"])


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return compile_library("allocator", tmp_path_factory.mktemp("allocator"))


def attempt(call):
    """The result, or the error."""
    try:
        return call()
    except Exception as error:
        return error.with_traceback(None)


def summary(outcome):
    if not isinstance(outcome, Exception):
        return portrait(outcome)
    notes = getattr(outcome, "__notes__", None)
    return type(outcome), str(outcome), notes, len(getattr(outcome, "errors", ()))


def checked_calls(allocator, fmt):
    """The workload, having seen that each call ends as it is meant to."""
    for name, error_class, call in workload(fmt):
        outcome = attempt(call)
        is_error = isinstance(outcome, Exception)
        assert isinstance(outcome, error_class) if error_class else not is_error, (name, outcome)
        allocator.watch(call, uses_numpy=name.startswith("arrays"))
        yield name, partial(attempt, call)


def drift(allocator, call, count):
    """What is wrong after that many calls, or None. A leak of one thing in two calls shows."""
    repeat(call, min(count // 4, 2000))
    # The second try is for a cache that was still filling up.
    for _ in range(2):
        before = resident_bytes() if MEASURES_RESIDENT else 0
        blocks, references = allocator.growth(partial(repeat, call, count))
        resident = resident_bytes() - before if MEASURES_RESIDENT else 0
        if max(blocks, abs(references)) < min(count // 2, 100) and resident < 1 << 20:
            return None
    return f"{blocks} blocks, {references} references, {resident} resident bytes"


def find_planted_leaks(library):
    allocator, chain, held = Allocator(library), [None], object()
    raw_malloc = ctypes.pythonapi.PyMem_RawMalloc
    for call in (
        lambda: chain.append((chain.pop(),)),
        lambda: ctypes.pythonapi.Py_IncRef(ctypes.py_object(held)),
        lambda: raw_malloc(ctypes.c_size_t(1)),
    ):
        allocator.watch(call)
        assert allocator.leaks(call)
        assert drift(allocator, call, 60)
    assert not allocator.leaks(list)
    assert not drift(allocator, list, 60)


def test_a_leak_would_be_noticed(library):
    call_in_child(find_planted_leaks, library)


def find_leaks(library, fmt):
    allocator = Allocator(library)
    for name, call in checked_calls(allocator, fmt):
        if problem := drift(allocator, call, CALLS):
            print(f"{name}: {problem}")


@each_workload
def test_nothing_leaks(library, fmt):
    assert call_in_child(find_leaks, library, fmt, timeout=120 + CALLS // 10) == ""


def lacks_only_messages(outcome, expected):
    """Early releases of 3.11 raise an error without its message if there is no memory for that.

    What tercel adds to a message, such as the path, is still there.
    """
    match outcome, expected:
        case Exception(), Exception():
            return type(outcome) is type(expected) and str(expected).endswith(str(outcome))
        # A stream's records, and the message and the other facts of each error that it handed over.
        case (list(records), [(str(), *_), *_] as errors), (list(all_records), list(all_errors)):
            return (
                portrait(records) == portrait(all_records)
                and [error[1:] for error in errors] == [error[1:] for error in all_errors]
                and all(b[0].endswith(a[0]) for a, b in zip(errors, all_errors, strict=True))
            )
    return False


@pytest.mark.parametrize(
    ("outcome", "expected", "accepted"),
    [
        (ValueError(" - at `$`"), ValueError("wrong - at `$`"), True),
        (ValueError("other"), ValueError("wrong"), False),
        (TypeError(), ValueError("wrong"), False),
        (([1], [("", 2)]), ([1], [("wrong", 2)]), True),
        (([], [("", 2)]), ([1], [("wrong", 2)]), False),
        ([1], [1, 2], False),
        (b"", b"{}", False),
    ],
)
def test_what_a_lost_message_excuses(outcome, expected, accepted):
    assert lacks_only_messages(outcome, expected) == accepted


def sweep(allocator, call, persists, may_leak=False):
    """Refuses each allocation in turn: that one alone, or all from it on. Counts MemoryErrors."""
    usual, number, failures = call(), 0, 0
    expected = summary(usual)
    # Changing this leaves the numbers of blocks and references as they are.
    last = (ctypes.c_ssize_t * 2)()

    def starved():
        last[0], outcome = allocator.starve(call, number, persists)
        last[1] = isinstance(outcome, MemoryError)
        if not last[1] and summary(outcome) != expected:
            is_excused = sys.version_info < (3, 11, 7) and lacks_only_messages(outcome, usual)
            assert is_excused, (last[0], summary(outcome), expected)

    while True:
        leak = allocator.leaks(starved)
        assert may_leak or not leak, f"{leak} after allocation {last[0]}"
        if last[0] < 0:
            assert not last[1]
            return failures
        number, failures = last[0] + 1, failures + last[1]


def fail_each_allocation(library, fmt):
    allocator, failures = Allocator(library), 0
    for name, call in checked_calls(allocator, fmt):
        print(name, flush=True)
        # In 3.13.5, PyDict_SetDefault corrupts a dict that cannot grow, and making a class calls
        # it. 3.13.16 passes.
        if name.startswith("definitions") and (3, 13) <= sys.version_info < (3, 13, 16):
            continue
        # These versions leak any class with a metaclass if they run out of memory in making it.
        may_leak = name.startswith("definitions") and sys.version_info < (3, 15)
        failures += sum(sweep(allocator, call, persists, may_leak) for persists in (False, True))
    print(failures)


@pytest.mark.skipif(
    FREE_THREADED, reason="free-threaded CPython 3.14 crashes in PyList_New without memory"
)
@each_workload
def test_allocation_failure(library, fmt):
    assert int(call_in_child(fail_each_allocation, library, fmt).split()[-1]) > 1000


def refuse_pages(fmt):
    """A large Buffer takes its pages from the system, past CPython's allocators."""
    blob, encoder = bytes(32 << 20), fmt.Encoder()
    small, large, feeder = tercel.Buffer(3), tercel.Buffer(1 << 20), fmt.Decoder().feeder()
    for buffer in small, large:
        memoryview(buffer)[:3] = b"abc"
    message = fmt.encode({"v": blob})
    calls = [lambda: tercel.Buffer(len(blob)), lambda: feeder.feed(message)]
    for buffer in small, large:
        calls.append(partial(buffer.resize, len(blob)))
        calls.append(partial(encoder.encode_into, {"v": blob}, buffer, -1))

    import resource

    limits = resource.getrlimit(resource.RLIMIT_AS)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + (4 << 20), limits[1]))
    for call in calls:
        assert isinstance(attempt(call), MemoryError), call
    resource.setrlimit(resource.RLIMIT_AS, limits)

    assert (bytes(small), bytes(large)) == (b"abc", b"abc".ljust((1 << 20), b"\0"))
    # The stream has lost bytes, so it must not go on as if it had not.
    assert isinstance(attempt(feeder.close), MemoryError)
    for buffer in small, large:
        encoder.encode_into({"v": blob}, buffer, 3)
        assert bytes(buffer) == b"abc" + message


@pytest.mark.skipif(UNDER_ASAN or sys.platform != "linux", reason="limits the address space")
@pytest.mark.skipif(FREE_THREADED, reason="a free-threaded CPython reserves addresses ahead")
def test_refused_pages(fmt):
    call_in_child(refuse_pages, fmt)


def keep_results(fmt, exact):
    """Prints the memory that 100,000 results take, or copies of exactly their size."""
    rng = random.Random(1)
    values = [{"k": "x" * round(100 * 100 ** rng.random())} for _ in range(500)]
    messages = [bytearray(fmt.encode(value)) for value in values]
    before = resident_bytes()
    kept = list(map(bytes, messages * 200) if exact else map(fmt.encode, values * 200))
    print(resident_bytes() - before, len(kept))


@measures_resident
def test_kept_results_cost_no_more_than_their_bytes():
    fmt = BY_NAME["json"]
    ours, exact = (int(call_in_child(keep_results, fmt, mode).split()[0]) for mode in (0, 1))
    assert exact > 100_000 * 1000
    assert ours <= 1.15 * exact


def test_no_result_pins_a_larger_buffer(fmt):
    sizes = [2_000_000, 100, 10_000, 140_000, 1_000_000, 135_000, 270_000, 900_000, 131_000]
    for size in sizes:
        value = {"k": ["x" * 98] * (size // 100)}
        tracemalloc.start()
        try:
            result = fmt.encode(value)
            traced = tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
        assert len(result) <= traced <= 1.15 * len(result) + 200
