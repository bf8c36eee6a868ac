"""Files, pipes and locks on Windows."""

import ctypes
import io
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.system import alarm, named_pipe, only_on_windows
from tercel import json
from tercel._io import windows

pytestmark = only_on_windows


def test_replacing_an_open_file_says_why_not(tmp_path):
    json.dump("old", path := tmp_path / "a")
    with path.open("rb"), pytest.raises(PermissionError, match="open in any program") as caught:
        json.dump("new", path)
    assert os.path.samefile(caught.value.filename, path)
    assert (os.listdir(tmp_path), json.load(path)) == (["a"], "old")


def test_replacing_waits_for_a_file_that_is_open_for_a_moment(tmp_path, monkeypatch):
    json.dump("old", path := tmp_path / "a")
    with path.open("rb") as scanner:
        pauses = []
        monkeypatch.setattr(
            "time.sleep", lambda pause: pauses.append(pause > 0.005 and scanner.close())
        )
        json.dump("new", path)
    assert (len(pauses) > 2, json.load(path)) == (True, "new")


def test_a_stream_that_is_closed_lets_go_of_its_file(tmp_path):
    json.dump_iter(range(100_000), path := tmp_path / "a")
    stream = json.load_iter(path)
    assert next(stream) == 0
    stream.close()
    json.dump("new", path)
    assert json.load(path) == "new"


def test_a_private_file_stays_private_also_while_it_is_written(tmp_path):
    json.dump("old", path := tmp_path / "a")
    usual, descriptor, advapi32 = (
        windows.access_list(str(path)),
        ctypes.c_void_p(),
        ctypes.windll.advapi32,
    )
    # Only the members of Administrators and the file's owner have access, and nothing is inherited.
    assert advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW(
        "D:P(A;;FA;;;BA)(A;;FA;;;OW)", 1, ctypes.byref(descriptor), None
    )
    assert advapi32.SetFileSecurityW(str(path), 4, descriptor)
    private = windows.access_list(str(path))
    assert private != usual

    def rows():
        yield "new"
        assert [windows.access_list(str(each)) for each in tmp_path.iterdir()] == [private] * 2

    json.dump_iter(rows(), path)
    assert (windows.access_list(str(path)), json.load(path)) == (private, "new")


def test_an_append_waits_for_the_lock_and_a_reader_does_not(tmp_path):
    json.dump_iter([1], path := tmp_path / "log")
    with open(path, "ab", buffering=0) as other, ThreadPoolExecutor() as pool:
        with windows.locked(other):
            appending = pool.submit(json.dump_iter, [3], path, append=True)
            with pytest.raises(TimeoutError):
                appending.result(0.3)
            assert json.load(path) == 1
            other.write(b"2\n")
        appending.result()
    assert list(json.load_iter(path)) == [1, 2, 3]


def test_ctrl_c_ends_the_wait_for_a_lock(tmp_path):
    path, is_held, is_over = tmp_path / "log", threading.Event(), threading.Event()

    def hold():
        with open(path, "ab", buffering=0) as file, windows.locked(file):
            is_held.set()
            assert is_over.wait(60)

    with ThreadPoolExecutor() as pool, alarm(signal.default_int_handler) as start:
        holding = pool.submit(hold)
        assert is_held.wait(60)
        with pytest.raises(KeyboardInterrupt):
            start(0.2)
            json.dump_iter([1], path, append=True)
        is_over.set()
        holding.result()
    assert path.read_bytes() == b""


def test_a_signal_handler_may_append_while_its_thread_has_the_lock(tmp_path):
    path = tmp_path / "log"
    with open(path, "ab", buffering=0) as file, ThreadPoolExecutor() as pool, windows.locked(file):
        json.dump_iter([1], path, append=True)
        later = pool.submit(json.dump_iter, [2], path, append=True)
        with pytest.raises(TimeoutError):
            later.result(0.3)
    assert list(json.load_iter(path)) == [1, 2]


def test_a_named_pipe_is_connected_to_once():
    with named_pipe() as (name, pipe):
        json.dump_iter([1, 2], name)
        assert pipe.read(99) == b"1\n2\n"


def test_an_invalid_argument_is_not_always_a_closed_pipe(tmp_path):
    class Refusing(io.FileIO):
        def write(self, data):
            raise OSError(22, "Invalid argument")

    with Refusing(tmp_path / "a", "w") as file, pytest.raises(OSError, match="Invalid argument"):
        json.dump(1, file)
