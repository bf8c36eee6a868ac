"""Flipped bits, cuts and failed writes give the right records or an error."""

import errno
import io
import os
import random
import stat
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import tercel
from support.child import call_in_child, child_environment
from support.compressors import EXTENSIONS, module_of
from support.formats import BY_NAME
from support.streams import read_until_error, stream_of

JSON = BY_NAME["json"]
BATCHES = [[{"n": 10 * batch + n, "text": "é" * n} for n in range(3)] for batch in range(3)]
ROWS = [row for batch in BATCHES for row in batch]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and attributes")


def members_of(fmt, compression):
    files = [io.BytesIO() for _ in BATCHES]
    for batch, file in zip(BATCHES, files, strict=True):
        fmt.dump_iter(batch, file, compression=compression)
    return [file.getvalue() for file in files]


def test_a_flipped_bit(fmt, compression):
    data, rng, refused = b"".join(members_of(fmt, compression)), random.Random(fmt.name), 0
    for place in range(len(data)):
        damaged = bytearray(data)
        damaged[place] ^= 1 << rng.randrange(8)
        options = {"on_error": lambda _: None} if place % 2 else {}
        values, error = read_until_error(fmt, [damaged], compression=compression, **options)
        assert error or values == ROWS, place
        refused += bool(error)
    assert refused > 0.8 * len(data)


def test_a_cut(fmt, compression):
    members = members_of(fmt, compression)
    data = b"".join(members)
    rows_by_end = {len(b"".join(members[:count])): ROWS[: 3 * count] for count in (1, 2)}
    for size in range(1, len(data)):
        values, error = read_until_error(fmt, [data[:size]], compression=compression)
        if size in rows_by_end:
            assert (values, error) == (rows_by_end[size], None)
        else:
            assert type(error) is tercel.TruncatedError and values == ROWS[: len(values)], size


def test_what_lies_between_and_after_members(compression):
    first, second, third = members_of(JSON, compression)

    def read(*parts):
        return read_until_error(JSON, parts, compression=compression)

    assert read(first, second, third, bytes(8)) == (ROWS, None)
    for tail in b"garbage that is no member", b"\0\0\0\0\1", b"x":
        values, error = read(first, second, third, tail)
        assert values == ROWS and error
    for zeros in 3, 4:
        values, error = read(first, bytes(1), bytes(zeros - 1), second, third)
        if compression == "gzip" or (compression, zeros) == ("xz", 4):
            assert (values, error) == (ROWS, None)
        else:
            assert values == BATCHES[0] and "after 1 whole member" in str(error)


class Full(io.BytesIO):
    """Takes `room` bytes and fails. Later writes would succeed."""

    def __init__(self, room):
        self.room = room

    def write(self, data):
        if self.tell() == self.room:
            self.room = -1
            raise OSError(errno.ENOSPC, "full")
        return super().write(data[: self.room - self.tell()] if self.room > 0 else data)


def test_nothing_follows_a_failed_write(compression):
    rows = [random.Random(n).randbytes(20_000) for n in range(60 if compression == "bz2" else 15)]
    with pytest.raises(OSError, match="full"):
        tercel.msgpack.dump_iter(rows, file := Full(1000), compression=compression)
    assert len(file.getvalue()) == 1000


def fail_at_each_byte(folder, extensions):
    import resource

    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fails(limit, fmt, path, **options):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, unlimited[1]))
        try:
            fmt.dump_iter(BATCHES[1], path, **options)
        except OSError as error:
            assert error.errno == errno.EFBIG
            return True
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
        return False

    for fmt in BY_NAME.values():
        for extension in extensions:
            fmt.dump_iter(BATCHES[0], path := os.path.join(folder, f"log.{extension}"))
            size = limit = os.path.getsize(path)
            assert fails(0, fmt, path) and fails(20, fmt, path)
            while fails(limit, fmt, path, append=True):
                assert os.path.getsize(path) == size
                # Starting xz's compressor is slow.
                limit += 13 if extension == "xz" else 1
            assert limit > size + 20
            fmt.dump_iter(BATCHES[2], path, append=True)
            assert list(fmt.load_iter(path)) == ROWS
    assert len(os.listdir(folder)) == len(extensions)


@on_linux
def test_a_write_that_fails_at_any_byte(tmp_path):
    # xz needs 100 MB beyond the gigabyte of addresses that a free-threaded CPython reserves.
    call_in_child(fail_at_each_byte, str(tmp_path), ["plain", "gz", "bz2", "xz"], memory_mib=4096)


@on_linux
def test_a_write_of_zstd_that_fails_at_any_byte(tmp_path):
    module_of("zstd")
    call_in_child(fail_at_each_byte, str(tmp_path), ["zst"])


def test_a_failed_item_leaves_a_whole_member(fmt, compression, tmp_path):
    path = tmp_path / f"log.{EXTENSIONS[compression]}"
    with pytest.raises(TypeError):
        fmt.dump_iter([*BATCHES[0], {"a": object()}], path, append=True)
    fmt.dump_iter([], path, append=True)
    fmt.dump_iter(ROWS[3:], path, append=True)
    assert module_of(compression).decompress(path.read_bytes()) == stream_of(fmt, ROWS)


def test_an_append_within_an_append(fmt, tmp_path):
    """What two processes may do, in a known order: the outer batch has begun and is not done."""
    noise = [{"noise": random.Random(n).randbytes(40_000).hex()} for n in range(3)]
    for name in "log", "log.gz":

        def rows(path=tmp_path / name):
            for row, batch in zip(noise, BATCHES, strict=True):
                yield row
                fmt.dump_iter(batch, path, append=True)

        fmt.dump_iter(rows(), tmp_path / name, append=True)
        found = list(fmt.load_iter(tmp_path / name))
        assert sorted(found, key=len) == noise + ROWS


def test_processes_that_append_at_once(tmp_path):
    code = """if True:
        import random, sys, tercel
        print(flush=True), input()
        for n in range(0, 60, 4):
            noise = random.Random(n).randbytes(9000).hex()
            rows = [[sys.argv[1], n + each, noise] for each in range(4)]
            for path in sys.argv[2:]:
                tercel.json.dump_iter(rows, path, append=True)
    """
    paths = [tmp_path / "log.gz", tmp_path / "log"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": child_environment()}
    with (
        subprocess.Popen([sys.executable, "-c", code, "a", *paths], **pipes) as one,
        subprocess.Popen([sys.executable, "-c", code, "b", *paths], **pipes) as other,
    ):
        assert one.stdout.readline() and other.stdout.readline()
        for child in one, other:
            child.stdin.write(b"\n")
            child.stdin.flush()
    for path in paths:
        rows = list(JSON.load_iter(path))
        for name in "ab":
            assert [n for writer, n, _ in rows if writer == name] == list(range(60))


def test_threads_that_append_at_once(tmp_path):
    def append(name):
        for n in range(100):
            JSON.dump_iter([[name, n]], tmp_path / "log", append=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(append, "abc"))
    rows = sorted(JSON.load_iter(tmp_path / "log"))
    assert rows == [[name, n] for name in "abc" for n in range(100)]


@on_linux
def test_a_timeout_arrives_while_an_append_waits_for_its_lock(tmp_path, monkeypatch):
    def lockf(file, operation):
        monkeypatch.undo()
        raise TimeoutError

    monkeypatch.setattr("fcntl.lockf", lockf)
    with pytest.raises(TimeoutError):
        JSON.dump_iter([1], tmp_path / "log", append=True)


def access_list(*entries):
    """Linux's form: a version, and then a kind, permissions and an id for each entry."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


# The owner and user 4242 may read and write. The group may not, though the mode shows the mask.
FOR_ONE_USER = access_list((1, 6, -1), (2, 6, 4242), (4, 0, -1), (16, 6, -1), (32, 0, -1))


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        pytest.skip(f"the file system refuses {name}: {error}")


@on_linux
@pytest.mark.parametrize(
    ("name", "value"), [("user.origin", b"north"), ("system.posix_acl_access", FOR_ONE_USER)]
)
def test_extended_attributes_are_kept(tmp_path, name, value):
    JSON.dump(1, path := tmp_path / "a")
    set_attribute(path, name, value)
    mode = path.stat().st_mode
    JSON.dump(2, path)
    assert (os.getxattr(path, name), path.stat().st_mode, JSON.load(path)) == (value, mode, 2)


@on_linux
def test_a_replaced_file_gains_no_access_list_from_its_folder(tmp_path):
    JSON.dump(1, path := tmp_path / "a")
    set_attribute(tmp_path, "system.posix_acl_default", FOR_ONE_USER)
    JSON.dump(2, path)
    assert "system.posix_acl_access" not in os.listxattr(path)


@on_linux
def test_content_is_synced_before_the_rename_and_the_folder_after(tmp_path, monkeypatch):
    path, seen = tmp_path / "new", []

    def fsync(descriptor):
        status = os.fstat(descriptor)
        seen.append((stat.S_ISDIR(status.st_mode) or status.st_size, path.exists()))

    monkeypatch.setattr(os, "fsync", fsync)
    JSON.dump([1, 2], path)
    assert seen == [(5, False), (True, True)]
