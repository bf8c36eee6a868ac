"""`compression=`, fsspec's files, and sources that are not what they are taken for."""

import asyncio
import gzip
import io
import random
import sys

import pytest

import tercel
from support.child import run_python
from support.compressors import EXTENSIONS, module_of
from support.formats import BY_NAME
from support.streams import chunked, read_until_error, stream_of

JSON = BY_NAME["json"]
ROWS = [{"n": n, "text": "é" * n} for n in range(5)]


def test_any_source_and_target(fmt, compression, tmp_path):
    module, data, path = module_of(compression), stream_of(fmt, ROWS), tmp_path / "a.gz.data"
    fmt.dump_iter(ROWS[:2], path, compression=compression)
    fmt.dump_iter(ROWS[2:], path, append=True, compression=compression)
    fmt.dump_iter(ROWS, file := io.BytesIO(), compression=compression)
    packed = path.read_bytes()
    assert module.decompress(packed) == module.decompress(file.getvalue()) == data
    for source in path, io.BytesIO(packed), [bytearray(packed)], chunked(packed, 1):
        assert list(fmt.load_iter(source, compression=compression)) == ROWS

    feeder = fmt.Decoder().feeder(compression=compression)
    assert feeder.feed(packed[:20]) + feeder.feed(packed[20:]) + feeder.close() == ROWS

    async def read():
        reader = asyncio.StreamReader()
        reader.feed_data(packed)
        reader.feed_eof()
        return [row async for row in fmt.aload_iter(reader, compression=compression)]

    assert asyncio.run(read()) == ROWS
    fmt.dump(ROWS[4], file := io.BytesIO(), compression=compression)
    assert fmt.load([file.getvalue()], compression=compression) == ROWS[4]


def test_much_content_from_few_bytes(compression):
    text = "x" * 1_000_000 + random.Random(0).randbytes(70_000).hex()
    JSON.dump(text, file := io.BytesIO(), compression=compression)
    assert JSON.load([file.getvalue()], compression=compression) == text


def test_none_overrides_the_name(fmt, tmp_path):
    fmt.dump_iter(ROWS, path := tmp_path / "a.gz", compression=None)
    assert path.read_bytes() == stream_of(fmt, ROWS)
    assert list(fmt.load_iter(path, compression=None)) == ROWS


@pytest.mark.parametrize("wrong", ["gz", "", True, ["gzip"]])
def test_an_unknown_compression_is_refused_at_the_call(wrong, tmp_path):
    for call in JSON.load, JSON.load_iter, JSON.aload_iter:
        with pytest.raises(ValueError, match="`compression` must be"):
            call([b"1"], compression=wrong)
    for call in JSON.dump, JSON.dump_iter:
        with pytest.raises(ValueError, match="`compression` must be"):
            call([1], tmp_path / "a", compression=wrong)
    assert not list(tmp_path.iterdir())


def test_a_text_file_cannot_be_compressed():
    with pytest.raises(TypeError, match="'wb'"):
        JSON.dump(1, io.StringIO(), compression="gzip")
    with pytest.raises(TypeError, match="'rb'"):
        JSON.load(io.StringIO("1"), compression="gzip")


def test_a_missing_zstd_names_its_extra():
    hidden = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    code = f"import sys, tercel; sys.modules[{hidden!r}] = None; "
    done = run_python("-c", code + "tercel.json.load([b'1'], compression='zstd')")
    assert "tercel[zstd]" in done.stderr.splitlines()[-1]


def test_compressed_bytes_under_a_plain_name(fmt, compression, tmp_path):
    packed = module_of(compression).compress(stream_of(fmt, ROWS * 50))
    (path := tmp_path / "a.jsonl").write_bytes(packed)
    for source in path, *[chunked(packed, 1)] * (fmt is JSON):
        values, error = read_until_error(fmt, source, on_error=pytest.fail)
        assert values == [] and f'compression="{compression}"' in str(error)
    with pytest.raises(tercel.DecodeError, match=compression):
        fmt.load(path)
    with pytest.raises(ValueError, match=f"compressed with {compression}"):
        fmt.dump_iter(ROWS, path, append=True)
    assert path.read_bytes() == packed


def test_a_plain_log_takes_no_compressed_member(tmp_path):
    JSON.dump_iter(ROWS, path := tmp_path / "log")
    with pytest.raises(ValueError, match="not compressed"):
        JSON.dump_iter(ROWS, path, append=True, compression="gzip")


def test_messages_that_only_look_compressed():
    document = {"a": "x" * (0x088B1F - 13)}
    data = tercel.bson.encode(document)
    assert data.startswith(gzip.compress(b"")[:3]) and tercel.bson.load([data]) == document
    numbers = tercel.msgpack.load_iter([b"\xfd7zXZ\0"], compression=None)
    assert list(numbers) == [-3, 55, 122, 88, 90, 0]


@pytest.mark.parametrize("told", [None, "infer"])
def test_fsspec(fmt, told, tmp_path):
    fsspec = pytest.importorskip("fsspec")
    for name in "a", "a.xz":
        path = str(tmp_path / name)
        fmt.dump_iter(ROWS[:2], fsspec.open(path, "wb", compression=told))
        fmt.dump_iter(ROWS[2:], fsspec.open(path, "ab", compression=told), append=True)
        with pytest.raises(ValueError, match="'ab'"):
            fmt.dump_iter(ROWS, fsspec.open(path, "wb"), append=True)
        with pytest.raises(ValueError, match="not to read"):
            fmt.load(fsspec.open(path, "wb"))
        source = fsspec.open(path, compression=told)
        assert list(fmt.load_iter(source)) == list(fmt.load_iter(path)) == ROWS
    with open(path, "ab") as file:
        file.write(b"not a member of this file")
    assert "Cannot decompress" in str(read_until_error(fmt, source)[1])


def test_fsspec_with_its_own_encoding_and_compression(tmp_path):
    fsspec = pytest.importorskip("fsspec")
    for name in "a.json", "a.zip":
        options = {"encoding": "latin-1", "compression": "infer"}
        JSON.dump(ROWS, fsspec.open(str(tmp_path / name), "wt", **options))
        assert JSON.load(fsspec.open(str(tmp_path / name), "rt", **options)) == ROWS


def test_each_mistaken_source_names_its_cause(fmt, tmp_path):
    for name in "empty", *(f"empty.{EXTENSIONS[each]}" for each in ("gzip", "xz")):
        (tmp_path / name).touch()
        with pytest.raises(tercel.TruncatedError, match="is empty"):
            fmt.load(tmp_path / name)
    with pytest.raises(FileNotFoundError, match=r"URL.*fsspec"):
        fmt.load("s3://bucket/rows.json")
    with pytest.raises(FileNotFoundError, match="URL"):
        fmt.dump({}, "s3://bucket/rows.json")
    with pytest.raises(OSError, match="`decode` reads text") as caught:
        fmt.load('{"password": "hunter2"}')
    assert "hunter2" not in str(caught.value)
    for call in fmt.load, lambda folder: fmt.dump({}, folder):
        with pytest.raises(IsADirectoryError):
            call(tmp_path)
