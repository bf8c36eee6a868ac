"""Files as people have them, pipes, sockets, the feeder and async sources."""

import asyncio
import bz2
import gc
import gzip
import io
import lzma
import os
import socket
import weakref
from importlib import import_module

import pytest

import tercel
from support.formats import BY_NAME
from support.streams import chunked, read_until_error, stream_of

JSON = BY_NAME["json"]
ROWS = [{"n": n, "text": "é\U0001f985" * n} for n in range(5)]


class Point(tercel.Struct):
    x: int


@pytest.fixture(params=["gz", "bz2", "xz", "zst"])
def packing(request):
    """An extension, and the module for it."""
    if request.param != "zst":
        return request.param, {"gz": gzip, "bz2": bz2, "xz": lzma}[request.param]
    try:
        return "zst", import_module("compression.zstd")
    except ImportError:
        return "zst", pytest.importorskip("backports.zstd")


def test_a_compressed_file_without_records(fmt, packing, tmp_path):
    fmt.dump_iter([], path := tmp_path / f"empty.{packing[0]}")
    assert list(fmt.load_iter(path)) == []


def test_kinds_of_source(fmt, tmp_path):
    path = tmp_path / "data"
    path.write_bytes(stream_of(fmt, ROWS))
    with open(path, "rb") as buffered, open(path, "rb", buffering=0) as raw:
        for source in path, str(path), buffered, raw, io.BytesIO(path.read_bytes()):
            assert list(fmt.load_iter(source)) == ROWS
        assert not buffered.closed and not raw.closed
    with pytest.raises(TypeError, match="decode"):
        fmt.load(fmt.encode({}))
    with pytest.raises(FileNotFoundError):
        fmt.load(tmp_path / "none")


def test_a_text_file(fmt):
    source = io.StringIO("\ufeff" + stream_of(JSON, ROWS).decode())
    if fmt is JSON:
        assert list(fmt.load_iter(source)) == ROWS
    else:
        with pytest.raises(TypeError, match="'rb'"):
            list(fmt.load_iter(source))
        with pytest.raises(TypeError, match="'rb'"):
            fmt.load(io.StringIO("a"))


def test_compressed(fmt, packing, tmp_path):
    extension, module = packing
    path, data = tmp_path / f"a.{extension.upper()}", stream_of(fmt, ROWS)
    path.write_bytes(module.compress(data[:9]) + module.compress(data[9:]))
    assert list(fmt.load_iter(path)) == ROWS
    fmt.dump_iter(ROWS[:2], path)
    fmt.dump_iter(ROWS[2:], path, append=True)
    assert module.decompress(path.read_bytes()) == data
    fmt.dump(ROWS[4], path)
    assert fmt.load(path) == fmt.decode(module.decompress(path.read_bytes())) == ROWS[4]


def test_damaged_compression(packing, tmp_path):
    extension, module = packing
    path, packed = tmp_path / f"a.{extension}", module.compress(stream_of(JSON, ROWS))
    for size in range(7, len(packed), 5):
        path.write_bytes(packed[:size])
        values, error = read_until_error(JSON, path)
        assert type(error) is tercel.TruncatedError and values == ROWS[: len(values)]
    path.write_bytes(stream_of(JSON, ROWS))
    assert "decompress" in str(read_until_error(JSON, path)[1])


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["bare", "marked"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_encodings_and_line_ends(encoding, mark):
    lines = "\r\n" + "\r\n \r\n".join(JSON.encode(row).decode() for row in ROWS)
    array = JSON.encode(ROWS, indent=2).decode().replace("\n", "\r\n")
    for size in 1, 3, 1000:

        def source(text, size=size):
            return chunked((mark + text).encode(encoding), size)

        assert list(JSON.load_iter(source(lines))) == ROWS
        assert list(JSON.load_iter(source(array), at="$")) == JSON.load(source(array)) == ROWS
        assert (JSON.load(source("1")), JSON.load(source('"一"'))) == (1, "一")
        assert list(JSON.load_iter(source(""))) == []


def test_files_with_marks_joined_into_one():
    values, error = read_until_error(JSON, chunked("\ufeff[1]\n\ufeff[2]\n".encode(), 1))
    assert (values, error.lineno) == ([[1]], 2) and "byte-order mark" in str(error)


def test_damaged_utf16():
    good = "[1]\n[2]\n".encode("utf-16")
    values, error = read_until_error(JSON, [good + b"\0\xd8" + good])
    assert values == [[1], [2]] and isinstance(error, UnicodeDecodeError)
    values, error = read_until_error(JSON, [good + b"["])
    assert values == [[1], [2]] and type(error) is tercel.TruncatedError


@pytest.mark.parametrize("kind", ["socket", "buffered", "raw", "text"])
def test_a_value_is_delivered_as_soon_as_it_is_complete(fmt, kind):
    if kind == "text" and fmt is not JSON:
        return pytest.skip("only JSON is text")
    near, far = socket.socketpair()
    # A reader that waits for more than it needs times out.
    near.settimeout(10)
    modes = {"buffered": ("rb",), "raw": ("rb", 0), "socket": ("rb",)}
    with near, far, near.makefile(*modes.get(kind, ("r",))) as file:
        values = fmt.load_iter(near if kind == "socket" else file)
        for value in [{}, {"a": "b"}, *[fmt.wrap(each) for each in ("", "a", True, None, [1])]]:
            far.sendall(fmt.encode(value) + b"\n" * (kind == "text"))
            assert next(values) == value
        far.close()
        assert list(values) == []


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe(fmt, tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(path, "r+b", buffering=0) as pipe:
        values = fmt.load_iter(path)
        for row in ROWS:
            pipe.write(fmt.encode(row))
            assert next(values) == row
    assert list(values) == []


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_source_that_does_not_block_does_not_pass_for_ended(buffering):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    with (
        open(reading, "rb", buffering) as file,
        open(writing, "wb"),
        pytest.raises(BlockingIOError),
    ):
        list(JSON.load_iter(file))


def test_feeder(fmt):
    feeder, message = fmt.Decoder(Point).feeder(), fmt.encode({"x": 1})
    assert feeder.feed(message * 2 + message[:-1]) == [Point(1)] * 2
    assert feeder.feed(b"") == []
    assert feeder.feed(message[-1:]) == [Point(1)]
    assert feeder.close() == feeder.close() == []
    with pytest.raises(ValueError, match="closed"):
        feeder.feed(message)

    feeder = fmt.Decoder(Point).feeder()
    assert feeder.feed(message[:-1]) == []
    with pytest.raises(tercel.TruncatedError):
        feeder.close()


@pytest.mark.parametrize("then", [lambda feeder: feeder.feed(b""), lambda feeder: feeder.close()])
def test_feeder_returns_good_values_before_it_raises(fmt, then):
    feeder = fmt.Decoder(Point).feeder()
    assert feeder.feed(stream_of(fmt, [{"x": 1}, {}, {"x": 3}])) == [Point(1)]
    for _ in range(2):
        with pytest.raises(tercel.ValidationError):
            then(feeder)


def test_feeder_holds_a_number_until_its_end():
    feeder = JSON.Decoder().feeder()
    assert [feeder.feed(b"12"), feeder.feed(b"3 4"), feeder.close()] == [[], [123], [4]]


def test_feeder_does_not_lose_data_to_an_interruption(fmt):
    def interrupt(_):
        raise KeyboardInterrupt

    feeder = fmt.Decoder(Point).feeder(on_error=interrupt)
    with pytest.raises(KeyboardInterrupt):
        feeder.feed(stream_of(fmt, [{"x": 1}, {}, {"x": 3}]))
    with pytest.raises(RuntimeError, match="interrupted"):
        feeder.close()


def test_a_hook_that_feeds_the_same_feeder(fmt):
    feeder = fmt.Decoder(Point).feeder(on_error=lambda _: feeder.feed(bytes(100_000)))
    with pytest.raises(RuntimeError, match="already"):
        feeder.feed(stream_of(fmt, [{}, {"x": 1}]))


def test_a_feeder_in_a_cycle_is_collected(fmt):
    class Connection:
        def complain(self, error): ...

    connection = Connection()
    connection.feeder = fmt.Decoder().feeder(on_error=connection.complain)
    alive = weakref.ref(connection)
    del connection
    gc.collect()
    assert alive() is None


def test_views_outlive_their_chunk(fmt):
    rows = [{"blob": bytes([n]) * (n * 37)} if fmt.has_bytes else {"n": n} for n in range(60)]
    chunks = chunked(stream_of(fmt, rows), 50)
    kept = list(fmt.load_iter(chunks, tercel.Raw))
    views = list(fmt.load_iter(chunks, dict[str, memoryview if fmt.has_bytes else int]))
    gc.collect()
    assert [bytes(raw) for raw in kept] == [fmt.encode(row) for row in rows]
    assert views == rows


def test_async(fmt):
    data = stream_of(fmt, [*ROWS, {"long": "x" * 200_000}])

    async def pieces(data):
        for chunk in chunked(data, 999):
            yield chunk

    async def main():
        reader = asyncio.StreamReader()
        values = fmt.aload_iter(reader)
        reader.feed_data(fmt.encode({}))
        assert await asyncio.wait_for(anext(values), 10) == {}
        reader.feed_data(data)
        reader.feed_eof()
        assert [value async for value in values] == list(fmt.load_iter([data]))

        document = fmt.encode({"a": [{"x": 1}, {"x": 2}]})
        found = []
        with pytest.raises(tercel.TruncatedError):
            async for point in fmt.aload_iter(pieces(document[:-1]), Point, "$.a"):
                found.append(point)
        assert found[0] == Point(1)

    asyncio.run(main())
