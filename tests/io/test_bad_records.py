"""Errors in streams, `on_error` and `max_size`."""

import gzip
import itertools
import pickle

import pytest

import tercel
from support.formats import BY_NAME
from support.streams import chunked, joined, read_past_errors, read_until_error, stream_of

JSON = BY_NAME["json"]


class Point(tercel.Struct):
    x: int
    y: int = 0


def test_an_invalid_record(fmt):
    rows = [{"x": 1}, {"x": 2}, {"x": "a", "y": "b"}, {"x": 4}]
    data, start = stream_of(fmt, rows), len(stream_of(fmt, rows[:2]))
    with pytest.raises(tercel.ValidationError) as alone:
        fmt.decode(fmt.encode(rows[2]), type=Point, all_errors=True)

    values, error = read_until_error(fmt, chunked(data, 5), type=Point, all_errors=True)
    assert values == [Point(1), Point(2)]
    assert (str(error), error.raw) == (str(alone.value), fmt.encode(rows[2]))
    assert [(e.record, e.pos - start) for e in error.errors] == [
        (3, e.pos) for e in alone.value.errors
    ]
    assert "record 3" in error.__notes__[-1]

    first, second, error, fourth = read_past_errors(fmt, [data], type=Point)
    assert (first, second, error.record, fourth) == (Point(1), Point(2), 3, Point(4))


def test_a_malformed_record_that_is_well_framed(fmt):
    good, bad = fmt.encode({"a": 1}), fmt.encode({"a": 1, "z": 2}).replace(b"z", b"a")
    data = joined(fmt, [good, bad, good])
    first, error, third = read_past_errors(fmt, [data], duplicate_keys="error")
    assert first == third == {"a": 1}
    assert (error.record, error.raw) == (2, bad)
    assert pickle.loads(pickle.dumps(error)).record == 2


BAD_LINES = [
    *[b"{oops}", b'{"a": 1', b'{"a": "open', b'{"a": [1, 2}', b'{"a": 1,}', b"not json at all"],
    *[b'{"a":', b"[1, 2,", b"{", b"}", b"]", b'"open', b'{"a": "K\xf6ln"}', b"// note", b"\0\0\0"],
    *[b"{'a': 1}", b'{"a": "ends\\', b'{"a": NaN}', b"tru", b"-", b"[" * 2000],
]


@pytest.mark.parametrize("bad", BAD_LINES, ids=lambda line: repr(line[:14]))
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_bad_line_costs_only_itself(bad, newline):
    for place in range(4):
        if place == 0 and bad[0] == 0:
            continue  # That looks like UTF-32.
        lines = [b'{"n": %d}' % n for n in range(3)]
        lines.insert(place, bad)
        data = newline.join(lines) + newline
        for chunks in [data], chunked(data, 1):
            events = read_past_errors(JSON, chunks)
            error = events.pop(place)
            assert events == [{"n": n} for n in range(3)], place
            assert (error.record, error.lineno, error.raw) == (place + 1, place + 1, bad), place
            values, error = read_until_error(JSON, chunks)
            assert (len(values), error.record, error.lineno) == (place, place + 1, place + 1)


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_line_column_and_byte(size):
    data = '\ufeff"é"\r\n\r\n"é" {"é":\n  [1, ?]}'.encode()
    _, error = read_until_error(JSON, chunked(data, size))
    assert (error.record, error.lineno, error.colno, error.pos) == (3, 4, 7, data.index(b"?"))
    assert f"(byte {error.pos})" in str(error)

    data = '{"é": 1,\n "a": ["é", {"é": ?}]}'.encode()
    _, error = read_until_error(JSON, chunked(data, size), at="$.a")
    assert (error.record, error.lineno, error.colno, error.pos) == (2, 2, 19, data.index(b"?"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'// note\n{"a": [1]}', "comments"),
        (b'{"a": [1, /* note */ 2]}', "comments"),
        (b'{\n  # note\n  "a": [1]}', "comments"),
        (b'{"a": [1] // note\n}', "comments"),
        (b'{"a": [1,\n]}', "trailing comma"),
        (b'{"a": [1],\n}', "trailing comma"),
        (b'{"a": ["K\xf6ln"]}', "legacy encoding"),
        (b"{'a': [1]}", "double quotes"),
        (gzip.compress(b'{"a": [1]}'), "gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(data, cause):
    with pytest.raises(tercel.DecodeError, match=cause):
        JSON.load([data])
    for at in None, "$.a":
        assert cause in str(read_until_error(JSON, [data], at=at)[1]), at


def test_json_lines_given_to_load():
    with pytest.raises(tercel.DecodeError, match="JSON Lines"):
        JSON.load([b'{"a": 1}\n{"a": 2}\n'])


def test_on_error_may_raise(fmt):
    def give_up(error):
        raise KeyError(error.record)

    values = fmt.load_iter([stream_of(fmt, [{"x": 1}, {}, {"x": 3}])], Point, on_error=give_up)
    assert next(values) == Point(1)
    with pytest.raises(KeyError, match="2"):
        next(values)


def test_stop_iteration_in_a_hook_does_not_pass_for_the_end(fmt):
    def stop(_):
        raise StopIteration

    with pytest.raises(RuntimeError):
        list(fmt.load_iter([stream_of(fmt, [{}])], Point, on_error=stop))


def test_max_size_is_exact(fmt):
    rows = [{"a": 1}, {"a": "x" * 100, "b": []}, {"a": 3}]
    data, size = stream_of(fmt, rows), len(fmt.encode(rows[1]))
    for chunks in [data], chunked(data, 1):
        assert list(fmt.load_iter(chunks, max_size=size)) == rows
        first, error, third = read_past_errors(fmt, chunks, max_size=size - 1)
        assert (first, error.record, third) == (rows[0], 2, rows[2])
        assert "max_size" in str(error)
    assert fmt.load([fmt.encode(rows[1])], max_size=size) == rows[1]
    with pytest.raises(tercel.DecodeError, match="max_size"):
        fmt.load([fmt.encode(rows[1])], max_size=size - 1)


@pytest.mark.parametrize("value", ["x" * 100_000, [[]] * 100_000], ids=["text", "array"])
def test_max_size_stops_the_reading_early(fmt, value):
    for read in (lambda *args, **kwargs: list(fmt.load_iter(*args, **kwargs))), fmt.load:
        chunks = iter(chunked(fmt.dumps(value), 1000))
        with pytest.raises(tercel.DecodeError, match="max_size"):
            read(chunks, max_size=5000)
        assert len(list(chunks)) > 90


def test_max_size_does_not_count_what_is_skipped(fmt):
    data = fmt.encode({"big": "x" * 5000, "a": list(range(1000))})
    assert list(fmt.load_iter(chunked(data, 100), at="$.a", max_size=20)) == list(range(1000))


def test_an_oversized_line_that_never_closes_costs_only_itself():
    data = b'{"n": 1}\n{"a": [' + b"1, " * 100 + b'1\n{"n": 3}\n{"n": 4}\n'
    for chunks in [data], chunked(data, 1):
        first, error, *rest = read_past_errors(JSON, chunks, max_size=50)
        assert (first, error.record, rest) == ({"n": 1}, 2, [{"n": 3}, {"n": 4}])


def test_endless_nesting(fmt):
    opening = fmt.encode({"a": 1})[:1] if fmt.needs_document else fmt.encode([[1]])[:1]
    with pytest.raises(tercel.DecodeError):
        list(fmt.load_iter(itertools.repeat(opening * 1000), max_size=100_000))


@pytest.mark.parametrize(
    "options", [{"max_size": 0}, {"max_size": "1"}, {"on_error": 1}, {"at": 1}]
)
def test_bad_arguments(options):
    with pytest.raises((TypeError, ValueError)):
        JSON.load_iter([], **options)
