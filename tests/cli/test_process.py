"""What takes a process of its own: pipes, signals and memory."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import tercel
from support.child import run_code
from support.system import ON_WINDOWS, measures_resident


def start(*arguments, **options):
    env = {**os.environ, "PYTHONPATH": str(Path(tercel.__file__).parents[1]), "LC_ALL": "C"}
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-m", "tercel", *map(str, arguments)]
    return subprocess.Popen(command, env=env, bufsize=0, **{**pipes, **options})


@pytest.mark.parametrize("command", [("show", "-"), ("convert", "-", "-", "--to", "jsonl")])
def test_a_live_pipe_that_then_closes(command):
    with start(*command) as child:
        child.stdin.write('"é"\n'.encode())
        (watchdog := threading.Timer(60, child.kill)).start()
        assert child.stdout.read(100) == '"é"\n'.encode()
        watchdog.cancel()
        child.stdout.close()
        child.stdin.write(b"2\n")
        child.stdin.close()
        assert (child.stderr.read(), child.wait(60)) == (b"", 141)


@pytest.mark.skipif(ON_WINDOWS, reason="Windows sends no signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_the_old_file(tmp_path, number):
    target = tmp_path / "out.cbor"
    target.write_bytes(b"old")
    # A job in the background of a script inherits an ignored SIGINT.
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with start("convert", "-", target, preexec_fn=restore) as child:
        child.stdin.write(b"1\n")
        while len(os.listdir(tmp_path)) < 2 and child.poll() is None:
            time.sleep(0.01)
        time.sleep(0.05)
        child.send_signal(number)
        assert (child.wait(60), child.stderr.read()) == (128 + number, b"")
    assert (os.listdir(tmp_path), target.read_bytes()) == (["out.cbor"], b"old")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk():
    with open("/dev/full", "wb") as full, start("show", "-", stdout=full) as child:
        _, err = child.communicate(b"1", timeout=60)
    assert (err.splitlines(), child.returncode) == ([b"tercel: error: No space left on device"], 2)


@measures_resident
def test_records_stream(tmp_path):
    with open(tmp_path / "a.jsonl", "wb") as file:
        file.writelines([b'{"text": "%s"}\n' % (b"x" * 4000)] * 10_000)
    grown = run_code(f"""
import os
from support.system import peak_resident_bytes as peak
before = peak()
from tercel._cli import main
os.chdir({str(tmp_path)!r})
for pair in ("a.jsonl", "b.cbor"), ("b.cbor", "c.json"), ("c.json", "d.bson"):
    assert main(["convert", *pair]) == 0
print((peak() - before) >> 20)
""")
    assert (tmp_path / "d.bson").stat().st_size > 40e6
    assert int(grown) < 30
