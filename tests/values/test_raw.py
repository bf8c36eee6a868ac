import copy
import pickle

import pytest

from tercel import Raw

SOURCES = ["[1]", b"[1]", bytearray(b"[1]"), memoryview(b"x[1]x")[1:4], memoryview(b"[ 1 ]")[::2]]


@pytest.mark.parametrize("source", SOURCES, ids=type)
def test_it_holds_the_bytes_of_its_source(source):
    raw = Raw(source)
    assert (bytes(raw), len(raw), memoryview(raw).readonly) == (b"[1]", 3, True)
    assert raw == Raw(b"[1]") == raw.copy() == copy.copy(raw) == pickle.loads(pickle.dumps(raw))
    assert raw != Raw(b"[2]")
    assert raw != b"[1]"


def test_empty_and_wide_sources():
    assert bytes(Raw()) == bytes(Raw("")) == bytes(Raw(bytearray())) == b""
    assert not Raw()
    assert bytes(Raw('"é😀"')) == '"é😀"'.encode()


@pytest.mark.parametrize("call", ["Raw(1)", "Raw(b'', b'')", "Raw(msg=b'')", "hash(Raw())"])
def test_misuse(call):
    with pytest.raises(TypeError):
        eval(call)


def test_it_is_a_view_until_it_is_copied():
    source = bytearray(b"[1]")
    raw = Raw(source)
    copied = raw.copy()
    source[1:2] = b"2"
    assert (bytes(raw), bytes(copied)) == (b"[2]", b"[1]")
    with pytest.raises(BufferError):
        source.clear()
    del raw
    source.clear()
    assert copied.copy() is copied


@pytest.mark.parametrize("size", [0, 5000, 300_000])
def test_it_is_written_as_it_is(fmt, size):
    inner = {"text": "x" * size}
    raw = Raw(fmt.encode(inner))
    assert fmt.encode(raw) == bytes(raw)
    message = fmt.encode({"a": [raw, 1], "b": raw})
    assert message.count(bytes(raw)) == 2
    assert fmt.decode(message) == {"a": [inner, 1], "b": inner}
