"""The steps that only macOS takes. Elsewhere, stand-ins answer as its manual pages say."""

import errno
import os
import stat
import struct
import subprocess
import sys

import pytest

from tercel import json

if sys.platform == "win32":
    pytest.skip("Windows has no fcntl to stand in for", allow_module_level=True)

from tercel._io import macos, posix

F_GETLK, F_FULLFSYNC, F_UNLCK, F_WRLCK = 7, 51, 2, 3


@pytest.fixture
def answer(monkeypatch):
    """Takes the path of macOS, with a given function in place of `fcntl`."""
    monkeypatch.setattr(posix, "ON_MACOS", True)
    return lambda function: monkeypatch.setattr("fcntl.fcntl", function)


@pytest.mark.parametrize("refusal", [None, errno.ENOTSUP, errno.ENOTTY, errno.EINVAL])
def test_content_reaches_the_medium_before_the_rename(answer, tmp_path, monkeypatch, refusal):
    path, seen = tmp_path / "new", []

    def fcntl(descriptor, command):
        seen.append((command, os.fstat(descriptor).st_size, path.exists()))
        if refusal:
            raise OSError(refusal, "not here")

    answer(fcntl)
    monkeypatch.setattr(os, "fsync", lambda file: seen.append(stat.S_IFMT(os.fstat(file).st_mode)))
    json.dump([1, 2], path)
    assert seen == [(F_FULLFSYNC, 5, False), *[stat.S_IFREG] * bool(refusal), stat.S_IFDIR]


def test_a_failed_sync_leaves_no_file(answer, tmp_path):
    def fcntl(descriptor, command):
        raise OSError(errno.EIO, "broken")

    answer(fcntl)
    with pytest.raises(OSError, match="broken"):
        json.dump(1, tmp_path / "new")
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("holder", "kind", "waits"), [(0, F_UNLCK, True), (4242, F_WRLCK, True), (-1, F_WRLCK, False)]
)
def test_an_append_waits_for_any_lock_but_an_flock(
    answer, tmp_path, monkeypatch, holder, kind, waits
):
    def fcntl(descriptor, command, wanted):
        assert (command, struct.unpack("qqihh", wanted)) == (F_GETLK, (0, 0, 0, F_WRLCK, 0))
        return struct.pack("qqihh", 0, 0, holder, kind, 0)

    operations = []
    answer(fcntl)
    monkeypatch.setattr("fcntl.lockf", lambda file, operation: operations.append(operation))
    json.dump_iter([1], tmp_path / "log", append=True)
    assert (posix.fcntl.LOCK_EX in operations, json.load(tmp_path / "log")) == (waits, 1)


def test_attributes_are_copied_from_the_old_file_to_the_draft(answer, tmp_path, monkeypatch):
    json.dump("old", path := tmp_path / "a")
    calls = []

    def fcopyfile(source, target, state, flags):
        calls.append((os.pread(source, 9, 0), os.pread(target, 9, 0), state, flags))

    answer(lambda *_: 0)
    monkeypatch.setattr(macos, "_fcopyfile", lambda: fcopyfile)
    json.dump("new", path)
    assert calls == [(b'"old"', b'"new"', None, flags) for flags in (4, 1)]


def test_a_caller_may_hold_an_flock(tmp_path):
    with open(path := tmp_path / "log", "ab") as file:
        posix.fcntl.flock(file, posix.fcntl.LOCK_EX)
        json.dump_iter([1], path, append=True)
    assert json.load(path) == 1


@pytest.mark.skipif(sys.platform != "darwin", reason="needs the tools of macOS")
def test_attributes_and_the_access_list_are_kept(tmp_path):
    json.dump(1, path := tmp_path / "a")
    subprocess.run(["xattr", "-w", "origin", "north", path], check=True)
    subprocess.run(["/bin/chmod", "+a", "nobody deny read", path], check=True)
    json.dump(2, path)
    assert subprocess.check_output(["xattr", "-p", "origin", path]) == b"north\n"
    assert b"deny read" in subprocess.check_output(["/bin/ls", "-le", path])
