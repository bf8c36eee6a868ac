import random
import sys

import pytest

import tercel
from support.child import call_in_child
from support.system import measures_resident, resident_bytes
from tercel import Buffer

MIB = 1 << 20


def test_a_new_buffer_is_zeros():
    assert len(Buffer()) == 0
    for size in 0, 1, 5000, MIB:
        assert bytes(Buffer(size)) == bytes(Buffer(size=size)) == bytes(size)


@pytest.mark.parametrize("seed", range(3))
def test_it_behaves_as_a_bytearray_would(seed):
    rng = random.Random(seed)
    buffer, model = Buffer(), bytearray()
    encoder = tercel.json.Encoder()
    for step in range(150):
        size = rng.randrange(2 ** rng.randint(1, min(21, 4 + step // 4)))
        action = rng.choice(["resize", "resize", "write", "encode", "clear"])
        if action == "resize":
            buffer.resize(size)
            model = model[:size].ljust(size, b"\0")
        elif action == "write":
            memoryview(buffer)[size:] = model[size:] = b"\xff" * len(model[size:])
        elif action == "encode":
            text = b"x" * rng.choice([3, 5000, 300_000])
            encoder.encode_into(tercel.Raw(text), buffer, size)
            model = model[:size].ljust(size, b"\0") + text
        else:
            buffer.clear()
            model.clear()
        assert len(buffer) == len(model)
        # Looking marks the buffer as written to, so it is not done every time.
        if step % 3 == 0:
            assert bytes(buffer) == model


def test_it_is_not_resized_while_exported():
    buffer = Buffer(10)
    with memoryview(buffer) as view:
        assert (view.readonly, view.format, view.shape) == (False, "B", (10,))
        for change in buffer.clear, lambda: buffer.resize(5), lambda: buffer.resize(20):
            with pytest.raises(BufferError):
                change()
    buffer.resize(20)
    assert len(buffer) == 20


@pytest.mark.parametrize(
    ("size", "error"),
    [(-1, ValueError), (1.0, TypeError), (2**64, OverflowError), (2**62, MemoryError)],
)
def test_bad_sizes(size, error):
    with pytest.raises(error):
        Buffer(size)
    for old_size in 3, MIB:
        buffer = Buffer(old_size)
        with pytest.raises(error):
            buffer.resize(size)
        assert bytes(buffer) == bytes(old_size)


def reserve_far_more_than_is_written():
    encoder = tercel.json.Encoder()
    encoder.encode_into({"warm": "up"}, Buffer())
    before = resident_bytes()
    buffer = Buffer(50 * MIB)
    encoder.encode_into_view({"a": 1}, buffer)
    buffer.resize(200 * MIB)
    encoder.encode_into({"a": 1}, buffer, 100 * MIB)
    buffer.clear()
    buffer.resize(200 * MIB)
    assert resident_bytes() - before < MIB
    memoryview(buffer)[: 8 * MIB : 4096] = b"x" * 2048
    assert resident_bytes() - before >= 7 * MIB


@measures_resident
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux zeroes pages by dropping them")
def test_unwritten_pages_cost_nothing():
    call_in_child(reserve_far_more_than_is_written)
