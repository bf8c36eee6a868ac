"""Memory stays flat on streams that are larger than the bound."""

import gzip
import itertools
import sys
from pathlib import Path

import pytest

import tercel
from support.child import UNDER_ASAN, call_in_child

ROW = {"text": "x" * 10_000}
COUNT = 2500


def peak_mib():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) >> 10


def stream_25_megabytes(fmt, folder):
    before, path = peak_mib(), Path(folder, "rows")
    fmt.dump_iter(itertools.repeat(ROW, COUNT), path)
    assert sum(row == ROW for row in fmt.load_iter(path)) == COUNT
    assert sum(1 for _ in fmt.load_iter(path, tercel.Raw)) == COUNT
    if not fmt.needs_document:
        fmt.dump_iter(itertools.repeat(ROW, COUNT), path, array=True)
        assert sum(row == ROW for row in fmt.load_iter(path, at="$")) == COUNT
    fmt.dump({"skipped": [ROW] * COUNT, "a": [1]}, path)
    assert list(fmt.load_iter(path, at="$.a")) == [1]

    with open(path, "rb") as file, gzip.open(packed := f"{path}.gz", "wb", 1) as output:
        output.writelines(iter(lambda: file.read(1 << 16), b""))
    errors = []
    assert list(fmt.load_iter(packed, max_size=1 << 20, on_error=errors.append)) == []
    assert ["max_size" in str(error) for error in errors] == [True]
    path.unlink()
    print(peak_mib() - before)


@pytest.mark.skipif(UNDER_ASAN or sys.platform != "linux", reason="measures resident memory")
def test_memory(fmt, tmp_path):
    assert int(call_in_child(stream_25_megabytes, fmt, str(tmp_path))) < 15
