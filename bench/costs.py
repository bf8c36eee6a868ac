"""What the costliest small inputs take, and how long a long call keeps a signal waiting."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

import tercel
from race import duration, print_row, wanted

MOST_SECONDS, MOST_BYTES, MOST_GROWTH, CAP = 1.0, 100e6, 15, 2 << 30
LONGEST_WAIT = 0.1
Call = Callable[[], object]


def _from_tests(name: str) -> Any:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    return import_module(f"support.{name}")


def _read_and_write(message: bytes, annotation: Any, encode: Callable[..., bytes]) -> None:
    encode(tercel.cbor.decode(message, type=annotation))


def _cycle(scale: int, encode: Callable[..., Any]) -> Call:
    tag = tercel.cbor.Tag
    # This stands for 7 MB at the first scale, and at the second is refused before it is encoded.
    parts = [tag(28, "x" * 1000), tag(28, [tag(29, 1)] * 80), *[tag(29, 2)] * (85 * scale)]
    return partial(_read_and_write, tercel.cbor.encode(tag(28, [*parts, tag(29, 0)])), Any, encode)


def _expansion(name: str, scale: int) -> Call:
    message, annotation = _from_tests("expansions").expansions(scale)[name]
    return partial(_read_and_write, message, annotation, tercel.cbor.encode)


def _colliding(scale: int) -> list[int]:
    return [n * (2**61 - 1) for n in range(1, 5000 * scale + 1)]


def _colliding_map(scale: int) -> Call:
    entries = [tercel.cbor.encode(key) + b"\0" for key in _colliding(scale)]
    return partial(tercel.cbor.decode, b"\xbf" + b"".join(entries) + b"\xff")


def _colliding_uuids(scale: int) -> Call:
    entries = ",".join(f'"{UUID(int=key)}":0' for key in _colliding(scale))
    return partial(tercel.json.decode, f"{{{entries}}}", type=dict[UUID, int])


def _aliases(scale: int) -> Call:
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 11 * scale)]
    text = "\n".join(["a0: &a0 [x]", *lines])
    return lambda: tercel.json.encode(tercel.yaml.decode(text))


def _long_choices(scale: int) -> Call:
    message = tercel.json.encode(["x" * 500_000 * scale] * 4)
    return partial(tercel.json.decode, message, type=list[Literal["a"]], all_errors=True)


def _cases() -> dict[str, Callable[[int], Call]]:
    """Each makes its call at a scale."""
    decode = tercel.json.decode
    return {
        **{name: partial(_expansion, name) for name in _from_tests("expansions").expansions()},
        "a cycle to JSON": partial(_cycle, encode=tercel.json.encode),
        "a cycle to MessagePack": partial(_cycle, encode=tercel.msgpack.encode),
        "a cycle to builtins": partial(_cycle, encode=tercel.to_builtins),
        "line breaks, all_errors": lambda scale: partial(
            decode,
            b"\n" * 10_000_000 * scale + tercel.json.encode(["x"] * 100),
            type=list[int],
            all_errors=True,
        ),
        "one hash: UUID keys": _colliding_uuids,
        "one hash: a set": lambda scale: partial(
            decode, tercel.json.encode(_colliding(scale)), type=set[int]
        ),
        "one hash: a CBOR map": _colliding_map,
        "a dotted TOML key": lambda scale: partial(
            tercel.toml.decode, ".".join("a" * 10_000 * scale) + " = 1"
        ),
        "YAML aliases": _aliases,
        "long invalid choices": _long_choices,
    }


def _status_bytes(name: str) -> int:
    return int(Path("/proc/self/status").read_text().partition(f"{name}:")[2].split()[0]) * 1024


def _measure_here(name: str, scale: int) -> None:
    """The time includes reading the error's text and notes."""
    import resource  # Windows has none, and must be able to run the other suites

    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    call, times, verdict = _cases()[name](scale), list[float](), "done"
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _status_bytes("VmRSS")
    while len(times) < 3 and sum(times) < MOST_SECONDS:
        start = time.process_time()
        try:
            call()
        except (tercel.TercelError, MemoryError) as error:
            verdict = "refused" if isinstance(error, tercel.TercelError) else "NO MEMORY"
            str((error, getattr(error, "__notes__", None)))
        times.append(time.process_time() - start)
    print(json.dumps([verdict, min(times), _status_bytes("VmHWM") - before]))


def _measure(name: str, scale: int) -> Any:
    command = [sys.executable, __file__, name, str(scale)]
    try:
        return json.loads(subprocess.check_output(command, timeout=60))
    except subprocess.TimeoutExpired:
        return "NO END", 60.0, 0


def measure_costs() -> None:
    """Linux only. Each input runs in a process of its own."""
    print(f"\nCostly inputs, under a cap of {CAP >> 30} GB")
    print_row("", ["", "time", "memory", "ten times", "growth"], 30)
    for name in filter(wanted, _cases()):
        (verdict, seconds, memory), (larger_verdict, larger, _) = (
            _measure(name, scale) for scale in (1, 10)
        )
        growth = larger / seconds
        is_within = seconds <= MOST_SECONDS and memory <= MOST_BYTES and growth <= MOST_GROWTH
        has_ended = {verdict, larger_verdict} <= {"done", "refused"}
        cells = [verdict, duration(seconds), f"{memory / 1e6:.0f} MB", duration(larger)]
        print_row(name, [*cells, f"{growth:.1f}", "" if is_within and has_ended else "OVER"], 30)


def _longest_wait(call: Call) -> tuple[float, float]:
    """The longest time between two runs of a handler whose signal is always waiting, and the whole
    time. Freeing the result is not part of the call."""
    moments = [time.process_time()]
    signal.signal(signal.SIGPROF, lambda *_: moments.append(time.process_time()))
    signal.setitimer(signal.ITIMER_PROF, 0.002, 0.002)
    with suppress(tercel.TercelError):
        _kept = call()
    signal.setitimer(signal.ITIMER_PROF, 0)
    moments.append(time.process_time())
    return max(later - earlier for earlier, later in pairwise(moments)), moments[-1] - moments[0]


def _long_calls(count: int) -> Iterator[tuple[str, Iterator[tuple[str, Call]]]]:
    calls = _from_tests("long_calls")
    for fmt in _from_tests("formats").FORMATS:
        yield fmt.name, calls.format_calls(fmt, count)
        yield f"{fmt.name} streams", calls.stream_calls(fmt, count)
    yield "objects", calls.other_calls(count)


def measure_signal_waits(count: int = 1_000_000) -> None:
    print(f"\nThe longest wait of a signal in calls on {count:,} items, and any over 100 ms")
    print_row("", ["wait", "in a call of"], 50)
    for group, calls in _long_calls(count):
        waits = {name: _longest_wait(call) for name, call in calls} if wanted(group) else {}
        for rank, name in enumerate(sorted(waits, key=waits.__getitem__, reverse=True)):
            if rank == 0 or waits[name][0] > LONGEST_WAIT:
                print_row(f"{group}, {name}", map(duration, waits[name]), 50)


if __name__ == "__main__":
    _measure_here(sys.argv[1], int(sys.argv[2]))
