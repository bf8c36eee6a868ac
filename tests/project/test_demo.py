import pytest

from support.child import run_python
from support.shared import ROOT

DEMO = ROOT / "examples" / "demo.py"


def test_the_sample_makes_the_round_trip():
    done = run_python(DEMO)
    assert done.returncode == 0, done.stderr
    assert "bytes of JSON\nThe round trip is exact" in done.stdout
    assert done.stdout.count("MB/s") == 4


def test_json_lines_are_recognised(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(b'{"a": 1}\r\n\r\n[2.5, "x"]\r\n')
    done = run_python(DEMO, path)
    assert "bytes of JSON Lines\nThe round trip is exact" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, ": No such file or directory"),
        (b"", ":1:1: Input data was truncated"),
        (b'{\n  "a": ?}', ":2:8: JSON is malformed: invalid character (byte 9)"),
        (b'{"a": 1}\n{"a": }\n', ":2:7: JSON is malformed: invalid character (byte 15)"),
    ],
)
def test_bad_input_gives_one_line(tmp_path, content, message):
    path = tmp_path / "bad.json"
    if content is not None:
        path.write_bytes(content)
    done = run_python(DEMO, path)
    assert (done.returncode, done.stdout, done.stderr) == (1, "", f"{path}{message}\n")
