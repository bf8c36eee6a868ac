"""bytes, bytearray, Buffer and fixed views all receive the same message."""

import mmap
import tracemalloc

import pytest

import tercel
from support.formats import BY_NAME
from support.system import FREE_THREADED
from support.values import Values

STAGING = 128 << 10  # the size of the block in which a message starts
growable = pytest.mark.parametrize("make", [bytearray, tercel.Buffer])


def filled(make, content):
    buffer = make(len(content))
    memoryview(buffer)[:] = content
    return buffer


def assert_every_sink_agrees(fmt, value, **options):
    encoder = fmt.Encoder(**options)
    expected = encoder.encode(value)
    for make in bytearray, tercel.Buffer:
        buffer = filled(make, b"head and more")
        assert encoder.encode_into(value, buffer, 4) is None
        assert bytes(buffer) == b"head" + expected
    view = bytearray(b"\xaa" * (len(expected) + 300))
    assert encoder.encode_into_view(value, view) == len(expected)
    assert view == expected + b"\xaa" * 300
    return expected


def test_random_documents(fmt):
    documents = Values(1, fmt).documents(150)
    for value in *documents[:30], {"all": documents}:
        assert fmt.decode(assert_every_sink_agrees(fmt, value)) == value


def test_empty_things(fmt):
    empties = ["", b"", bytearray(), memoryview(b""), memoryview(tercel.Buffer()), [], {}, ()]
    for value in {}, {"": empties}, *({"": empty} for empty in empties):
        assert len(fmt.decode(assert_every_sink_agrees(fmt, value))) == len(value)


def test_every_kind_of_item_across_the_end_of_the_first_block(fmt):
    tail = {"k" * 60: ["v" * 63, -1 / 3, -(2**62), "é€😀\n" * 9, {"in": [[], {}, None]}] * 3}
    for padding in range(STAGING - 1200, STAGING + 50, 23):
        # Short strings, as a long one has a path of its own.
        value = {"pad": ["x" * 1000] * (padding // 1003) + ["y" * (padding % 1003)], "tail": tail}
        assert fmt.decode(assert_every_sink_agrees(fmt, value)) == value


@pytest.mark.parametrize("size", [4095, 4096, STAGING - 256, STAGING, 3 * STAGING + 1, 5 << 20])
def test_large_blobs_and_strings(fmt, size):
    blob = Values(size).randbytes(size)
    items = ["x" * size, "€" * (size // 3)] + [blob] * fmt.has_bytes
    for item in items:
        for value in {"only": item}, {"a": 1, "b": [item, {"c": item}], "d": 2}:
            assert fmt.decode(assert_every_sink_agrees(fmt, value)) == value
    expected = fmt.dumps(blob)
    spread = bytearray(2 * size)
    spread[::2] = blob
    for other in bytearray(blob), memoryview(blob), memoryview(spread)[::2]:
        assert assert_every_sink_agrees(fmt, fmt.wrap(other)) == expected


def test_indented_json():
    value = Values(2).documents(150)
    for indent in 2, 1000:
        message = assert_every_sink_agrees(BY_NAME["json"], value, indent=indent)
        assert tercel.json.decode(message) == value


@growable
def test_offsets(fmt, make):
    encoder, value = fmt.Encoder(), {"a": 1}
    message = fmt.encode(value)
    for offset, head in (0, b""), (1, b"a"), (2, b"ab"), (-1, b"ab"), (5, b"ab\0\0\0"):
        buffer = filled(make, b"ab")
        encoder.encode_into(value, buffer, offset)
        assert bytes(buffer) == head + message
    encoder.encode_into(value, buffer)
    encoder.encode_into(value, buffer, offset=-1)
    assert bytes(buffer) == message * 2


@growable
@pytest.mark.parametrize("size", [100, 1 << 20])
def test_a_gap_never_shows_old_content(fmt, make, size):
    buffer = filled(make, b"\xff" * size)
    fmt.Encoder().encode_into({}, buffer)
    fmt.Encoder().encode_into({}, buffer, size - 20)
    empty = fmt.encode({})
    assert bytes(buffer) == empty.ljust(size - 20, b"\0") + empty


def test_a_bytearray_whose_head_was_deleted(fmt):
    buffer = bytearray(b"x" * 1000)
    for size in range(0, 3000, 150):
        del buffer[:-10]
        expected = buffer + fmt.dumps("y" * size)
        fmt.Encoder().encode_into(fmt.wrap("y" * size), buffer, -1)
        assert buffer == expected


@growable
@pytest.mark.parametrize("size", [1, 3 * STAGING])
@pytest.mark.parametrize("offset", [4, -1, 50])
def test_an_error_leaves_earlier_content_and_no_part_of_the_message(fmt, make, size, offset):
    buffer = filled(make, b"headtail")
    with pytest.raises(TypeError):
        fmt.Encoder().encode_into({"a": "x" * size, "b": object()}, buffer, offset)
    assert bytes(buffer) in ((b"head", b"headtail") if offset == 4 else (b"headtail",))


@growable
def test_an_exported_buffer_is_not_resized(fmt, make):
    for size in 1, 100:
        buffer = make(size)
        with memoryview(buffer), pytest.raises(BufferError):
            fmt.Encoder().encode_into({"a": 1}, buffer)
        assert len(buffer) == size


@growable
def test_a_buffer_is_encoded_into_itself(fmt, make):
    buffer = filled(make, b"content")
    fmt.Encoder().encode_into({"k": buffer}, buffer, -1)
    assert bytes(buffer) == b"content" + fmt.encode({"k": b"content"})


@growable
def test_a_loop_allocates_nothing(fmt, make):
    if make is bytearray and not tercel.build_info()["internals"]:
        pytest.skip("the public API reallocates a bytearray that shrinks")
    if FREE_THREADED:
        pytest.skip("without the GIL, the message is finished before the buffer is locked")
    encoder, buffer = fmt.Encoder(), make()
    values = [{"k": ["é€" * 50] * count} for count in (400, 1, 20, 400, 0)]
    encoder.encode_into(values[0], buffer)
    tracemalloc.start()
    try:
        for value in values:
            encoder.encode_into(value, buffer)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 500


def test_appending_grows_a_bytearray_geometrically(fmt):
    encoder, buffer, capacities = fmt.Encoder(), bytearray(), set()
    for _ in range(10_000):
        encoder.encode_into({"k": "x" * 50}, buffer, -1)
        capacities.add(buffer.__alloc__())
    assert buffer == fmt.encode({"k": "x" * 50}) * 10_000
    assert len(capacities) < 100


def test_bad_arguments(fmt):
    encoder = fmt.Encoder()
    for target in b"", memoryview(bytearray(9)), [], None:
        with pytest.raises(TypeError):
            encoder.encode_into({}, target)
    for view in bytes(9), memoryview(bytearray(20))[::2], None:
        with pytest.raises(TypeError):
            encoder.encode_into_view({}, view)
    with pytest.raises(ValueError, match="offset"):
        encoder.encode_into({}, bytearray(), -2)
    for offset in 2**62, 2**63 - 1, 2**64:
        with pytest.raises((MemoryError, OverflowError)):
            encoder.encode_into({}, tercel.Buffer(), offset)


@pytest.mark.parametrize("size", [0, 5000, 3 * STAGING])
def test_a_view_that_is_too_small(fmt, size):
    value = {"k": b"x" * size, "end": 1}
    length = len(fmt.encode(value))
    for room in 0, length // 2, length - 1:
        memory = bytearray(length)
        with pytest.raises(tercel.EncodeError, match="does not fit"):
            fmt.Encoder().encode_into_view(value, memoryview(memory)[:room])
        assert not any(memory[room:])


def test_a_file_that_is_mapped(fmt, tmp_path):
    path = tmp_path / "mapped"
    path.write_bytes(bytes(100))
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as view:
        length = fmt.Encoder().encode_into_view({"a": [1]}, view)
    assert path.read_bytes()[:length] == fmt.encode({"a": [1]})
