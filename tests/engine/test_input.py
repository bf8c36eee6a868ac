"""Input that is cut off, damaged, oddly stored, or beside memory that must not be read."""

import array
import mmap
import re
import tracemalloc

import pytest

import tercel
from support.child import call_in_child, run_python
from support.formats import FORMATS
from support.guarded import GuardedMemory
from support.values import WIDTHS, Values, mutations, sample_value


def outcome(fmt, data):
    try:
        return repr(fmt.decode(data))
    except tercel.DecodeError as error:
        assert 0 <= error.pos <= len(data), bytes(data)
        return type(error), str(error)


def test_every_prefix_is_truncated(fmt):
    for value in sample_value(fmt), *Values(1, fmt).documents(4, depth=1):
        message = fmt.encode(value)
        for size in range(len(message)):
            with pytest.raises(tercel.TruncatedError):
                fmt.decode(message[:size])


def test_a_second_message_is_never_dropped(fmt):
    message = fmt.encode({"a": 1})
    for extra in message, b"\0":
        with pytest.raises(tercel.DecodeError, match="trailing") as caught:
            fmt.decode(message + extra)
        assert (type(caught.value), caught.value.pos) == (tercel.DecodeError, len(message))


def test_every_kind_of_buffer(fmt):
    value = sample_value(fmt)
    message = fmt.encode(value)
    spread = bytearray(2 * len(message))
    spread[::2] = message
    shared = mmap.mmap(-1, len(message))
    shared[:] = message
    buffers = [
        bytearray(message),
        type("Subclass", (bytes,), {})(message),
        array.array("B", message),
        memoryview(spread)[::2],
        memoryview(message[::-1])[::-1],
        memoryview(message).cast("B", (1, len(message))),
        tercel.Raw(message),
        shared,
        *(memoryview(bytes(offset) + message + b"\xff")[offset:-1] for offset in range(1, 9)),
    ]
    assert [fmt.decode(buffer) for buffer in buffers] == [value] * len(buffers)
    shared.close()  # fails if it is still exported


@pytest.mark.parametrize(
    "empty",
    [b"", bytearray(), array.array("d"), memoryview(b"ab")[:0:2], tercel.Buffer()],
    ids=type,
)
def test_empty_input_is_truncated(fmt, empty):
    with pytest.raises(tercel.TruncatedError):
        fmt.decode(empty)


def test_only_json_takes_a_str(fmt):
    if fmt.name == "json":
        assert fmt.decode("{}") == {}
    else:
        with pytest.raises(TypeError):
            fmt.decode("{}")


def decode_boasts(fmt):
    messages = list(map(bytes.fromhex, fmt.boasts))
    messages += [bytes.fromhex(head * 100) + b"\xff" * 70_000 for head in fmt.nested_boasts]
    fmt.decode(fmt.encode({}))
    tracemalloc.start()
    for message in messages:
        with pytest.raises(tercel.DecodeError):
            fmt.decode(message)
    # Room for what the nested heads declare would take 50 MB.
    assert tracemalloc.get_traced_memory()[1] < 4_000_000


@pytest.mark.parametrize("fmt", [fmt for fmt in FORMATS if fmt.boasts], ids=lambda fmt: fmt.name)
def test_nothing_is_allocated_for_a_declared_length(fmt):
    call_in_child(decode_boasts, fmt, memory_mib=512)


def read_beside_guard_pages(fmt):
    memory = GuardedMemory()
    values = [c * count for c in [*WIDTHS.values(), "\n"] for count in range(70)]
    values += [10**digits // 7 for digits in range(19)] + [0.1, -1 / 3, 1e-300, True, None]
    messages = [fmt.dumps(value) for value in values]
    # Four times each, so that the last is matched against a shape.
    messages += [fmt.map_message([(b"k" * size, 1)]) for size in range(70) for _ in range(4)]
    whole = fmt.encode(sample_value(fmt))
    messages += [whole[:size] for size in range(len(whole) + 1)]
    if fmt.name == "json":
        messages += [b"1" * size + tail for size in range(60) for tail in (b"", b".", b".5", b"e")]
        messages += [b"0." + b"1" * size for size in range(60)]
        messages += [b" " * size + tail for size in range(70) for tail in (b"", b"]", b"1 ")]
        messages += [rb'"\ud83d\ude00"'[:size] for size in range(15)]
    for message in messages:
        expected = outcome(fmt, message)
        assert outcome(fmt, memory.at_end(message)) == expected
        assert outcome(fmt, memory.at_start(message)) == expected


def write_beside_guard_pages(fmt):
    memory, encoder = GuardedMemory(), fmt.Encoder()
    for size in [*range(140), 4095, 4096, 4097]:
        blob = b"7" * size
        for place in memory.at_start, memory.at_end:
            assert fmt.dumps(place(blob)) == fmt.dumps(blob)
            if not fmt.needs_document:
                assert fmt.encode(tercel.Raw(place(blob))) == blob
            expected = fmt.encode({"k": "x" * size})
            view = place(bytes(len(expected)))
            assert encoder.encode_into_view({"k": "x" * size}, view) == len(expected)
            assert view == expected


def decode_damaged_messages(fmt):
    """Bad input raises only DecodeError, and what is accepted can be encoded."""
    memory = GuardedMemory()
    originals = [sample_value(fmt), *Values(2, fmt).documents(5, depth=1)]
    accepted = 0
    for seed, value in enumerate(originals):
        for message in mutations(fmt.encode(value), seed, 600 if seed else 4000):
            if isinstance(outcome(fmt, memory.at_end(message)), str):
                fmt.decode(fmt.encode(fmt.decode(message)))
                accepted += 1
    assert 100 < accepted < 6000


@pytest.mark.parametrize(
    "check", [read_beside_guard_pages, write_beside_guard_pages, decode_damaged_messages]
)
def test_beside_guard_pages(fmt, check):
    call_in_child(check, fmt)


def test_the_guard_pages_are_real():
    done = run_python(
        "-c",
        "import ctypes; from support.guarded import GuardedMemory\n"
        "last = ctypes.c_char.from_buffer(GuardedMemory().at_end(b'x'))\n"
        "print(ctypes.string_at(ctypes.addressof(last), 1), flush=True)\n"
        "ctypes.string_at(ctypes.addressof(last), 2)",
    )
    assert done.stdout == "b'x'\n"
    assert re.search("Segmentation fault|Bus error|access violation", done.stderr)
