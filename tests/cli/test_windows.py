"""The command among the devices, consoles and shells of Windows."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support.child import child_environment, code_that_calls
from support.system import named_pipe, only_on_windows
from tercel._cli import terminal
from tercel._io import windows

pytestmark = only_on_windows


def test_nul_is_no_terminal(cli):
    for name in "NUL", "nul":
        cli("convert", "-", name, "--to", "cbor", "--rejects", "NUL", stdin=b"1")
    command = [sys.executable, "-m", "tercel", "convert", "-", "-", "--to", "cbor"]
    subprocess.run(
        command, input=b"1", stdout=subprocess.DEVNULL, env=child_environment(), check=True
    )


def look_at_the_console():
    with open("CONOUT$", "wb") as console:
        assert terminal.is_terminal(console)
        sys.stdout = console
        assert terminal.wants_color("auto")
        assert windows._console_mode(console) & windows._ENABLE_VIRTUAL_TERMINAL_PROCESSING


def call_in_console(function, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", code_that_calls(function, *arguments)],
        env={**child_environment(), "NO_COLOR": "", "TERM": ""},
        capture_output=True,
        creationflags=subprocess.CREATE_NO_WINDOW,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def test_a_console_is_a_terminal_and_is_told_to_show_colours():
    call_in_console(look_at_the_console)


def press_keys(event, folder):
    """It has a console to itself and the command, so that the keys reach nobody else."""
    kernel32 = ctypes.windll.kernel32
    kernel32.SetConsoleCtrlHandler(None, False)  # a job in the background ignores Ctrl-C
    for number in signal.SIGINT, signal.SIGBREAK:
        signal.signal(number, lambda *_: None)
    command = [sys.executable, "-m", "tercel", "convert", "-", "out.cbor"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, bufsize=0) as child:
        while len(os.listdir(folder)) < 2 and child.poll() is None:
            time.sleep(0.01)
        time.sleep(0.05)
        if not kernel32.GenerateConsoleCtrlEvent(event, 0):
            child.kill()
            return
        # Windows does not interrupt a read from a pipe.
        with suppress(OSError):
            while True:
                child.stdin.write(b"1\n")
    print(child.returncode)


@pytest.mark.parametrize(("event", "status"), [(0, 130), (1, 149)], ids=["Ctrl-C", "Ctrl-Break"])
def test_an_interruption_leaves_the_old_file(tmp_path, event, status):
    (target := tmp_path / "out.cbor").write_bytes(b"old")
    printed = call_in_console(press_keys, event, str(tmp_path))
    if not printed and event == signal.CTRL_BREAK_EVENT:
        pytest.skip("this console cannot send Ctrl-Break, as Wine's cannot")
    assert int(printed) == status
    assert (os.listdir(tmp_path), target.read_bytes()) == (["out.cbor"], b"old")


def test_check_expands_wildcards(cli):
    os.mkdir("logs[1]")
    for name, text in {"a.json": "1", "b.json": "?", "c.json": "?", "d.txt": "?"}.items():
        Path("logs[1]", name).write_text(text)
    lines = cli("check", r"logs[1]\*.json", status=1).out.splitlines()
    assert [line.partition(":")[0] for line in lines] == [r"logs[1]\b.json", r"logs[1]\c.json"]
    assert "*.cbor" in cli("check", "*.cbor", status=2).err


def test_rejects_are_not_the_output_in_another_case(cli):
    assert "the output too" in cli("convert", "-", "a.json", "--rejects", "A.JSON", status=2).err


def test_a_named_pipe_is_connected_to_once(cli):
    with named_pipe() as (name, pipe):
        cli("convert", "-", name, "--to", "jsonl", "--rejects", "bad", stdin=b"1 2")
        assert pipe.read(99) == b"1\n2\n"
