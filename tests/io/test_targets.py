"""`dump` and `dump_iter`."""

import array
import bz2
import gzip
import io
import lzma
import os
import socket
import stat
from collections import OrderedDict, deque
from dataclasses import dataclass

import pytest

import tercel
from support.formats import BY_NAME
from support.streams import stream_of
from support.system import ON_WINDOWS, symlink

JSON = BY_NAME["json"]
ROWS = [{"n": n, "text": "é\U0001f985" * n} for n in range(8)]
LARGE = {
    "rows": ROWS * 500,
    "floats": [n / 7 for n in range(30_000)],
    "ints": list(range(60_000)),
    "texts": ["a", "", "é\n" * 70_000, "b" * 200_000, "c"],
    "map": {str(n): None for n in range(20_000)},
}


class Sink:
    """Keeps what it is given, without copying it."""

    def __init__(self, most=None, action=lambda: None):
        self.pieces, self.most, self.action = [], most, action

    def write(self, data):
        self.action()
        self.pieces.append(memoryview(data)[: self.most])
        return self.most and len(self.pieces[-1])

    @property
    def data(self):
        return b"".join(self.pieces)


@pytest.mark.parametrize("most", [None, 1000], ids=["whole", "short"])
def test_dump_writes_what_encode_gives(fmt, most):
    blobs = [bytes(range(256)) * 1000, bytearray(5000), array.array("d", range(1000))]
    value = {**LARGE, "blobs": blobs if fmt.has_bytes or fmt is JSON else []}
    for options in {}, {"order": "sorted"}, *[{"indent": 1}, {"canonical": True}] * (fmt is JSON):
        fmt.dump(value, sink := Sink(most), **options)
        assert sink.data == fmt.encode(value, **options)


def test_dump_goes_through_a_bounded_buffer(fmt):
    for value in (
        [1.5] * 300_000,
        [7] * 2_000_000,
        [None] * 2_000_000,
        ["ab"] * 500_000,
        ROWS * 9000,
    ):
        fmt.dump(fmt.wrap(value), sink := Sink())
        assert max(map(len, sink.pieces)) < 1 << 19


@pytest.mark.parametrize("name", [name for name, fmt in BY_NAME.items() if fmt.has_bytes])
def test_a_large_blob_is_not_copied(name):
    blob = bytes(range(256)) * 8192
    value = {"a": [1, blob, {"b": [blob, bytes(5000), blob], "c": "x" * 200_000}], "d": 2}
    BY_NAME[name].dump(value, sink := Sink())
    assert any(piece.obj is blob for piece in sink.pieces)
    assert sink.data == BY_NAME[name].encode(value)


@pytest.mark.parametrize("count", [0, 1, 4, 5, 16, 24, 300])
def test_dump_iter(fmt, count):
    rows = [{"n": n} for n in range(count)]
    fmt.dump_iter(iter(rows), sink := Sink(3 if count < 99 else None))
    assert sink.data == stream_of(fmt, rows)
    if fmt.needs_document:
        with pytest.raises((TypeError, ValueError), match=r"array|mapping"):
            fmt.dump_iter(rows, Sink(), array=True)
        return
    for items in rows, ["a"] * count:
        fmt.dump_iter(iter(items), sink := Sink(), array=True)
        assert fmt.decode(sink.data) == items


def test_json_options_in_dump_iter():
    for rows in ROWS, []:
        JSON.dump_iter(iter(rows), sink := Sink(), array=True, indent=2)
        assert sink.data == JSON.encode(rows, indent=2)
    JSON.dump_iter(ROWS, sink := Sink(), indent=2)
    assert list(JSON.load_iter([sink.data])) == ROWS


def test_text_files_and_sockets_as_targets(fmt):
    near, far = socket.socketpair()
    with near, far:
        fmt.dump_iter(ROWS, near)
        assert far.recv(9999) == stream_of(fmt, ROWS)
    if fmt is JSON:
        fmt.dump(LARGE, text := io.StringIO())
        assert text.getvalue() == fmt.encode(LARGE).decode()
    else:
        with pytest.raises(TypeError, match="'wb'"):
            fmt.dump({}, io.StringIO())


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_pipe_whose_reader_has_gone(buffering):
    reading, writing = os.pipe()
    os.close(reading)
    with pytest.raises(OSError) as caught, open(writing, "wb", buffering) as pipe:
        JSON.dump(LARGE, pipe)
    # Closing a buffered pipe may fail again.
    assert BrokenPipeError in (caught.type, type(caught.value.__context__))


def test_a_target_that_takes_nothing(fmt):
    with pytest.raises(OSError):
        fmt.dump({}, Sink(0))


@pytest.mark.parametrize("name", ["a", "a.gz"])
@pytest.mark.parametrize("exists", [True, False])
def test_a_failure_leaves_things_as_they_were(fmt, tmp_path, name, exists):
    def interrupted():
        yield LARGE
        raise KeyboardInterrupt

    path = tmp_path / name
    if exists:
        path.write_bytes(b"old")
    with pytest.raises(TypeError):
        fmt.dump({**LARGE, "z": object()}, path)
    with pytest.raises(KeyboardInterrupt):
        fmt.dump_iter(interrupted(), path)
    with pytest.raises(TypeError) as caught:
        fmt.dump_iter([{}, {"a": object()}], path)
    assert "in record 2" in caught.value.__notes__
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"] * exists


@pytest.mark.skipif(ON_WINDOWS, reason="Windows has access lists in place of modes")
def test_permissions(fmt, tmp_path):
    path = tmp_path / ("n" * 255)
    before = os.umask(0o027)
    try:
        fmt.dump({}, path)
        assert stat.S_IMODE(path.stat().st_mode) == 0o640
        path.chmod(0o604)
        fmt.dump(ROWS[1], path)
    finally:
        os.umask(before)
    assert (stat.S_IMODE(path.stat().st_mode), fmt.load(path)) == (0o604, ROWS[1])


def test_a_link_is_followed(tmp_path):
    JSON.dump("old", path := tmp_path / "a")
    path.chmod(0o604)
    mode = path.stat().st_mode
    symlink(path, link := tmp_path / "link")
    JSON.dump("new", link)
    assert (link.is_symlink(), path.stat().st_mode, JSON.load(path)) == (True, mode, "new")


def test_rewriting_the_file_being_read(fmt, tmp_path):
    fmt.dump_iter(ROWS * 2000, path := tmp_path / "a")
    fmt.dump_iter(({"n": row["n"]} for row in fmt.load_iter(path)), path)
    assert list(fmt.load_iter(path)) == [{"n": n} for n in range(8)] * 2000


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_in_place_and_at_once(fmt, tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe:

        def rows():
            for row in ROWS:
                yield row
                assert pipe.read(999) == stream_of(fmt, [row])

        fmt.dump_iter(rows(), path)
        fmt.dump(ROWS[1], path)
        assert pipe.read(999) == fmt.encode(ROWS[1])
    assert path.is_fifo()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize(("extension", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_pipe(tmp_path, extension, module):
    os.mkfifo(path := tmp_path / f"pipe.{extension}")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe:
        JSON.dump_iter(ROWS, path)
        assert module.decompress(pipe.read(9999)) == stream_of(JSON, ROWS)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal device")
def test_a_device_is_written_in_place():
    controller, device = os.openpty()
    with open(controller, "rb", buffering=0) as screen, open(device, "wb"):
        JSON.dump([1], os.ttyname(device))
        assert screen.read(99) == b"[1]"


def test_append(fmt, tmp_path):
    fmt.dump_iter(ROWS[:2], path := tmp_path / "log", append=True)
    inode = path.stat().st_ino
    with pytest.raises(TypeError):
        fmt.dump_iter([*ROWS[2:], {**LARGE, "z": object()}], path, append=True)
    assert (path.read_bytes(), path.stat().st_ino) == (stream_of(fmt, ROWS), inode)
    with pytest.raises(ValueError, match="append"):
        fmt.dump_iter([], path, array=True, append=True)


@pytest.mark.parametrize("name", ["a", "a.gz"])
@pytest.mark.parametrize("value", [2, True, None, "a", {}])
def test_append_after_a_last_line_with_no_newline(tmp_path, name, value):
    JSON.dump(1, path := tmp_path / name)
    JSON.dump_iter([value], path, append=True)
    assert list(JSON.load_iter(path)) == [1, value]


class Box(tercel.Struct):
    first: object
    second: object


@dataclass
class Crate:
    first: object
    second: object


def fresh(count):
    """Nothing else refers to these, so emptying their container frees them."""
    makers = [lambda n: f"{n}" * 99, lambda n: [n + 0.5] * 99, lambda n: {f"{n}" * 99: 2**40 + n}]
    return [makers[n % 3](n) for n in range(count)] + [f"{count}é" * 50_000]


CONTAINERS = {
    "list": lambda: fresh(2000),
    "floats": lambda: [n + 0.5 for n in range(100_000)],
    "dict": lambda: {f"{n}" * 50: value for n, value in enumerate(fresh(2000))},
    "keys": lambda: {f"{n}" * 100_000: [n] for n in range(5)},
    "ordered": lambda: OrderedDict((str(n), value) for n, value in enumerate(fresh(2000))),
    "set": lambda: {f"{n}" * 50 for n in range(3000)},
    "deque": lambda: deque(fresh(2000)),
    "struct": lambda: Box(fresh(2000), fresh(9)),
    "dataclass": lambda: Crate(fresh(2000), fresh(9)),
}


@pytest.mark.parametrize("kind", CONTAINERS)
@pytest.mark.parametrize("order", [None, "sorted"])
def test_a_target_that_empties_the_object(fmt, kind, order):
    """The message is whole, or there is an error. Under ASan this finds any use of freed memory."""
    outer = {"v": [CONTAINERS[kind]()]}

    def empty():
        for inner in outer.pop("v", []):
            if isinstance(inner, Box | Crate):
                inner.first.clear()
                inner.first = inner.second = None
            else:
                inner.clear()

    try:
        fmt.dump(outer, sink := Sink(action=empty), order=order)
    except RuntimeError:
        pass
    else:
        assert list(fmt.decode(sink.data)) == ["v"]
    assert not outer


def test_a_target_that_resizes_a_blob(fmt):
    if not fmt.has_bytes and fmt is not JSON:
        pytest.skip("the format has no blobs")
    blob = bytearray(b"x" * 500_000)
    expected = fmt.encode({"a": blob})
    try:
        fmt.dump({"a": blob}, sink := Sink(action=blob.clear))
    except BufferError:
        assert len(blob) == 500_000
    else:
        assert sink.data == expected


def test_a_target_that_encodes(fmt):
    fmt.dump(LARGE, sink := Sink(action=lambda: fmt.dump({"rows": ROWS * 50}, Sink())))
    assert sink.data == fmt.encode(LARGE)
