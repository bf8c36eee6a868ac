"""Memory stays flat on large streams, time in proportion, and interrupts are heard."""

import gzip
import itertools
from pathlib import Path

import pytest

import tercel
from support.child import call_in_child, run_code
from support.system import (
    FREE_THREADED,
    measures_resident,
    peak_resident_bytes,
    resident_bytes,
)

ROW = {"text": "x" * 10_000}
COUNT = 2500


def peak_mib():
    return peak_resident_bytes() >> 20


def stream_25_megabytes(fmt, folder):
    before, path = peak_mib(), Path(folder, "rows")
    fmt.dump_iter(itertools.repeat(ROW, COUNT), path)
    assert sum(row == ROW for row in fmt.load_iter(path)) == COUNT
    assert sum(1 for _ in fmt.load_iter(path, tercel.Raw)) == COUNT
    if not fmt.needs_document:
        fmt.dump_iter(itertools.repeat(ROW, COUNT), path, array=True)
        assert sum(row == ROW for row in fmt.load_iter(path, at="$")) == COUNT
    fmt.dump({"skipped": [ROW] * COUNT, "a": [1]}, path)
    assert list(fmt.load_iter(path, at="$.a")) == fmt.load(path, at="$.a") == [1]
    assert sum(key + 1 for key, _ in fmt.load_iter(path, at="$[*][*].text", keys=True)) > COUNT

    with open(path, "rb") as file, gzip.open(packed := f"{path}.gz", "wb", 1) as output:
        output.writelines(iter(lambda: file.read(1 << 16), b""))
    errors = []
    assert list(fmt.load_iter(packed, max_size=1 << 20, on_error=errors.append)) == []
    assert ["max_size" in str(error) for error in errors] == [True]
    path.unlink()
    print(peak_mib() - before)


@measures_resident
def test_memory(fmt, tmp_path):
    assert int(call_in_child(stream_25_megabytes, fmt, str(tmp_path))) < 15


def feed_one_large_record(fmt):
    message, feeder = fmt.encode({"a": "x" * 40_000_000}), fmt.Decoder().feeder()
    before = resident_bytes()
    assert len(feeder.feed(message + message[:3])) == 1
    print((resident_bytes() - before) >> 20)


@measures_resident
@pytest.mark.skipif(FREE_THREADED, reason="a free-threaded CPython keeps freed pages")
def test_a_feeder_gives_back_the_memory_of_a_large_record(fmt):
    assert int(call_in_child(feed_one_large_record, fmt)) < 10


def test_going_back_after_bad_lines_has_an_allowance():
    """Each opening line swallows all the rest, and reading that anew each time would be quadratic.
    That the allowance has run out shows in a record of three lines being taken line by line."""
    bad = b"[\n[" + b" " * 1000 + b"]\n,\n"
    for count, read_as in (1, [[7]]), (300, [7]):
        data = bad * 3 + b"[\n[7]\n]\n,\n" + bad * count
        values = list(tercel.json.load_iter([data], on_error=id))
        assert values == [[]] * 3 + [read_as] + [[]] * count


def test_signal_handlers_run_while_the_parser_works_through_its_window():
    """The parser is given all at once here, as it has after going back over a long bad record."""
    code = """if True:
        import signal, tercel
        from support.system import alarm
        parser, values = tercel.msgpack.Decoder().feeder()._parser, []
        parser.push(bytes(30_000_000))
        try:
            with alarm(signal.default_int_handler, of_cpu_time=True) as start:
                start(0.01)
                values.extend(parser)
        except KeyboardInterrupt:
            print(len(values))
    """
    assert 0 < int(run_code(code)) < 30_000_000
