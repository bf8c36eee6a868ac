"""Reading and writing bags, on the scheduler that runs in this thread."""

import gzip
import os
import pickle
import random

import pytest

import tercel
from support.system import symlink

pytest.importorskip("dask")

import dask.bag
import fsspec

from tercel.dask import read, write


class Row(tercel.Struct):
    id: int
    text: str = ""


ROWS = [Row(number, "é\n😀" * (number % 4)) for number in range(7)]
LINES = tercel.json.Encoder().encode_lines(ROWS)
BOM = b"\xef\xbb\xbf"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with dask.config.set(scheduler="sync"):
        yield
    fsspec.filesystem("memory").store.clear()


def put(path, data):
    with fsspec.open(path, "wb") as file:
        file.write(data)
    return path


LAYOUTS = {
    "plain": LINES,
    "crlf": LINES.replace(b"\n", b"\r\n"),
    "mark": BOM + LINES,
    "blank lines": b"\n \r\n" + LINES.replace(b"\n", b"\n\n \t\n"),
    "no last newline": LINES.rstrip(),
    "shared lines": LINES.replace(b'\n{"id":3', b' {"id":3'),
}


@pytest.mark.parametrize("name", ["a.jsonl", "memory://a.json"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_boundary_loses_or_doubles_a_record(layout, name):
    data = LAYOUTS[layout]
    # Size 1 puts a boundary at every byte, and the others make blocks of several lines.
    for blocksize in 1, 19, 20, 21, 64, len(data) - 1, len(data):
        bag = read(put(name, data), Row, blocksize)
        assert bag.npartitions == -(-len(data) // blocksize)
        assert bag.compute() == ROWS


@pytest.mark.parametrize("seed", range(3))
def test_lines_longer_than_a_block_and_than_a_read(seed):
    rng = random.Random(seed)
    rows = [
        Row(n, "x" * rng.choice([0, 65_500, 300_000]) + "y" * rng.randrange(40)) for n in range(12)
    ]
    tercel.json.dump_iter(rows, "a.ndjson")
    for blocksize in 65_535, "64 KiB", 200_000:
        bag = read("a.ndjson", Row, blocksize)
        assert bag.npartitions > 1 and bag.compute() == rows


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
@pytest.mark.parametrize("data", [b"", b"\n\n\n\n", BOM])
def test_empty_files(name, data):
    assert read(put(name, data), blocksize=2).compute() == []


WHOLE_FILES = {
    "utf16.jsonl": LINES.decode().encode("utf-16"),
    "utf16-unmarked.jsonl": LINES.decode().encode("utf-16-be"),
    "utf32.json": tercel.json.encode(ROWS).decode().encode("utf-32"),
    "indented.jsonl": b"\n".join(tercel.json.encode(row, indent=1) for row in ROWS),
    "array.json": BOM + tercel.json.encode(ROWS) + b"\n",
    "indented-array.json": tercel.json.encode(ROWS, indent=2),
    "array.json.gz": gzip.compress(tercel.json.encode(ROWS)),
    "lines.JSON.GZ": gzip.compress(LINES),
}


@pytest.mark.parametrize("folder", ["", "memory://"])
@pytest.mark.parametrize("name", WHOLE_FILES)
def test_what_cannot_be_cut_is_one_partition(folder, name):
    bag = read(put(folder + name, WHOLE_FILES[name]), Row, 10)
    assert (bag.npartitions, bag.compute()) == (1, ROWS)


@pytest.mark.parametrize("blocksize", [3, None])
def test_which_arrays_are_records(blocksize):
    def records(name, data, **options):
        return read(put(name, data), blocksize=blocksize, **options).compute()

    assert records("a.json", b"[1,2]\n[3]\n") == [[1, 2], [3]]
    assert records("a.json", b"[1,2]\n") == [1, 2]
    assert records("a.jsonl", b"[1,2]\n") == records("a.json", b"[1,2]", format="jsonl") == [[1, 2]]
    assert records("a.log", b'{"a":[1,2]}') == [{"a": [1, 2]}]
    assert records("a.json", b'{"a":[1,2]}', at="$.a") == [1, 2]
    assert records("a.bin", tercel.cbor.encode([1, 2]), format="cbor", at="$") == [1, 2]


def test_globs_folders_and_lists(tmp_path):
    for number, name in enumerate(
        ["d/a.jsonl", "d/b[1].jsonl", "d/sub/c.jsonl", "d/.draft", "d/_SUCCESS"]
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{number}\n{number}\n")
    assert read("d/*.jsonl").compute() == [0, 0, 1, 1]
    assert read("d", blocksize=1).compute() == [0, 0, 1, 1, 2, 2]
    assert read("d/*").distinct().compute() == [4, 0, 1]
    mixed = [put("memory://z.msgpack", b"\x09"), tmp_path / "d/b[1].jsonl", "d/**/c.*"]
    assert read(mixed).compute() == [9, 1, 1, 2, 2]


def test_links_to_files_are_followed(tmp_path):
    put("d/a.jsonl", b"0")
    symlink(tmp_path / put("elsewhere/b.jsonl", b"1"), "d/link.jsonl")
    assert read("d/*.jsonl").compute() == read("d").compute() == read("d/*").compute() == [0, 1]


def test_a_link_back_to_a_folder_is_not_followed():
    put("d/inner/a.jsonl", b"0")
    symlink("..", "d/inner/back")
    assert read("d").compute() == [0]


@pytest.mark.parametrize("folder", ["d", "memory://d"])
def test_a_folder_is_read_at_every_depth(folder):
    names = ["a.jsonl", "day=1/hour=0/b.jsonl", "day=2/c.jsonl", "z.jsonl", "_temporary/d.jsonl"]
    for number, name in enumerate(names):
        put(f"{folder}/{name}", b"%d" % number)
    assert read(folder).compute() == read(f"{folder}/").compute() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("paths", "options", "error"),
    [
        ("absent.jsonl", {}, FileNotFoundError),
        (["a.jsonl", "absent/*"], {}, FileNotFoundError),
        ([], {}, ValueError),
        ("a.jsonl", {"blocksize": 0}, ValueError),
        ("a.jsonl", {"blocksize": 1.5}, TypeError),
        ("a.jsonl", {"format": "yaml"}, ValueError),
        ("a.jsonl", {"at": "rows"}, ValueError),
        ("a.jsonl", {"unknown": 1}, TypeError),
        ("a.jsonl", {"type": list[int] | set[int]}, TypeError),
    ],
)
def test_a_wrong_call_fails_at_once(paths, options, error):
    put("a.jsonl", LINES)
    with pytest.raises(error):
        read(paths, **options)


BAD_LINES = [
    b'{"id":"x"}',
    b'{"id":x}',
    b'{"id":1,"text":"\xff"}',
    b'{"id":1,"te',
    b'{"id":',
    BOM + b'{"id":1}',
    b"\0\0",
]


@pytest.mark.parametrize("blocksize", [1, 50, len(LINES), None])
@pytest.mark.parametrize("bad", BAD_LINES)
def test_an_error_names_the_file_and_the_offset(tmp_path, bad, blocksize):
    path = put(str(tmp_path / "a.jsonl"), LINES + bad + b"\n" + LINES)
    with pytest.raises(tercel.DecodeError) as expected:
        list(tercel.json.load_iter(path, Row))
    with pytest.raises(tercel.DecodeError) as caught:
        read(path, Row, blocksize).compute()
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.filename, error.pos, error.raw) == (path, expected.value.pos, expected.value.raw)
    # A record that is cut short may run into the next line, or into the end of its partition.
    wordings = [str(expected.value), "Input data was truncated"]
    assert str(error) in [f"{path}, byte {error.pos}: {text}" for text in wordings]
    assert isinstance(error, expected.type)
    assert (error.lineno, error.record) == ((None, None) if blocksize else (8, 8))
    assert ("line " in error.__notes__[-1]) == (blocksize is None)

    errors = []
    assert read(path, Row, blocksize, on_error=lambda e: errors.append(e)).compute() == ROWS * 2
    assert str(errors[0]) == str(error)
    assert b"".join(each.raw for each in errors) == bad


def test_a_damaged_archive_is_named():
    with pytest.raises(tercel.TruncatedError, match=r"memory://.*a\.jsonl\.gz"):
        read(put("memory://a.jsonl.gz", gzip.compress(LINES)[:-9])).compute()


def test_a_file_that_changes():
    bag = read(put("a.jsonl", LINES), Row, 50)
    put("a.jsonl", LINES * 2)
    assert bag.compute() == ROWS
    assert read("a.jsonl", Row, 50).name != bag.name
    put("a.jsonl", LINES[: LINES.index(b"\n") + 1])
    with pytest.raises(OSError, match="shrunk"):
        bag.compute()


@pytest.mark.parametrize("optimize", [False, True])
def test_a_bag_may_be_used_twice(optimize):
    bag = read(put("a.jsonl", LINES), blocksize=50)
    assert dask.compute(bag.count(), bag.pluck("id").sum(), optimize_graph=optimize) == (7, 21)
    assert bag.persist().take(1) == ({"id": 0, "text": ""},)


@pytest.mark.parametrize("folder", ["out", "memory://out"])
@pytest.mark.parametrize(
    "name", ["", "*.json", "*.jsonl.gz", "a-*.msgpack.zst", "*.cbor.xz", "*.bson.bz2", "*/a.bon8"]
)
def test_writing(folder, name):
    bag = dask.bag.from_sequence(ROWS * 2, partition_size=1).filter(lambda row: row.id != 3)
    paths = write(bag, f"{folder}/{name}")
    assert len(paths) == 14 and paths == sorted(paths)
    assert read(paths, Row).compute() == read(f"{folder}/{name}", Row).compute() == bag.compute()


def test_what_is_written(tmp_path):
    bag = dask.bag.from_sequence([[1], {"b": 1, "a": 2}, 3], partition_size=2)
    pending = write(bag, tmp_path / "lines", order="sorted", compute=False)
    assert not os.listdir()
    assert pending.compute() == [str(tmp_path / f"lines/part-0000{n}.jsonl") for n in (0, 1)]
    assert (tmp_path / "lines/part-00000.jsonl").read_bytes() == b'[1]\n{"a":2,"b":1}\n'
    assert tercel.json.load(write(bag, "*.json")[0]) == [[1], {"b": 1, "a": 2}]
    assert write(bag, "all.cbor.gz")[1].endswith(f"all.cbor.gz{os.sep}part-00001.cbor.gz")


@pytest.mark.parametrize("folder", ["out", "memory://out"])
def test_a_failed_or_shorter_write_spoils_nothing(folder):
    write(dask.bag.from_sequence([1, 2], partition_size=1), folder)
    with pytest.raises(FileExistsError, match="part-00001"):
        write(dask.bag.from_sequence([3]), folder)
    with pytest.raises(TypeError) as caught:
        write(dask.bag.from_sequence([1, object(), object()], partition_size=2), folder)
    assert "part-0000" in caught.value.__notes__[-1]
    assert read(folder).compute() == [1, 2]
