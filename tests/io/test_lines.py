"""JSON Lines: what is written as one line, `lines=True`, and where reading resumes."""

import io
import random

import pytest

import tercel
from support.formats import BY_NAME
from support.streams import chunked, cut_at_random, read_past_errors, read_until_error
from support.values import mutations
from tercel._io.reading import spill_rejects

JSON = BY_NAME["json"]


def test_a_raw_with_line_breaks_is_one_line():
    value = {"a": ["x\n"] * 2000}
    raw = tercel.Raw(JSON.encode(value, indent=1).replace(b"\n", b"\r\n"))
    JSON.dump_iter([raw, [raw]], file := io.BytesIO())
    assert file.getvalue() == JSON.Encoder().encode_lines([raw, [raw]])
    assert [JSON.decode(line) for line in file.getvalue().splitlines()] == [value, [value]]
    assert JSON.encode(raw) == bytes(raw)


class Point(tercel.Struct):
    x: int


def summary(events):
    return [(e.record, e.raw) if isinstance(e, tercel.DecodeError) else e for e in events]


def events_of(data, **options):
    """The values, and each error's number and bytes. They must not depend on the chunks."""
    whole = summary(read_past_errors(JSON, [data], **options))
    assert summary(read_past_errors(JSON, chunked(data, 1), **options)) == whole
    return whole


def values_of(data, **options):
    return [event for event in events_of(data, **options) if not isinstance(event, tuple)]


def test_each_line_is_one_record():
    data = b'\xef\xbb\xbf{"x":1}\r\n\n \t\n  2 \n{"x":3} {"x":4}\n"id": 1}\n{"x":\n5}\n6'
    bad = [(5, b'{"x":3} {"x":4}'), (6, b'"id": 1}'), (7, b'{"x":'), (8, b"5}")]
    assert events_of(data, lines=True) == [{"x": 1}, 2, *bad, 6]
    values, error = read_until_error(JSON, [data], lines=True)
    assert (len(values), error.record, error.lineno, error.pos) == (2, 5, 5, data.index(b'{"x":4'))


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"[1] [2]", "holds one value"), (b"[1]\r[2]", "lone CR"), (b"[\n1\n]", 'give `at="$"`')],
)
def test_a_text_that_is_not_lines_is_named(data, cause):
    reported = read_past_errors(JSON, [data], lines=True)[0]
    for error in reported, read_until_error(JSON, [data], lines=True)[1]:
        assert str(error).count(cause) == 1 and "load_iter" not in str(error)


def test_only_the_last_line_can_be_truncated():
    errors = read_past_errors(JSON, [b'{"x":\n{"x":'], lines=True)
    assert [type(error) for error in errors] == [tercel.DecodeError, tercel.TruncatedError]


def test_lines_against_decoding_each():
    data, rng = b'{"x":1}\n{"x":22,"y":[1,"a\\n"]}\r\n\n{"x":3}\n', random.Random(0)
    for number, damaged in enumerate(map(bytes, mutations(data, 5, 600, b'{}[]",:\n\r\\ 1/*'))):
        options = {"type": Point} if number % 2 else {"comments": number % 4 == 0}
        expected = []
        for record, line in enumerate(damaged.split(b"\n"), 1):
            try:
                expected.append(JSON.decode(line, **options))
            except tercel.DecodeError:
                if not is_blank(line, options):
                    expected.append((record, line.rstrip(b" \t\r")))
        for chunks in [damaged], cut_at_random(damaged, rng):
            assert summary(read_past_errors(JSON, chunks, lines=True, **options)) == expected


def is_blank(line, options):
    try:
        return JSON.decode(b"[" + line + b"\n]", comments=options.get("comments", False)) == []
    except tercel.DecodeError:
        return False


def test_a_path_takes_or_refuses_a_line_whole():
    lines = [
        b'{"a": [{"x": 1}, {"x": 2}]}',
        b'{"a": [{"x": 3}, {"x": "no"}]}',
        b'{"a": [{"x": 4}], "b": oops}',
        b'{"b": 1}',
        b'{"a": []}',
        b' {"a": [{"x": 5}]} ',
    ]
    data, bad = b"\n".join(lines), [(n + 1, lines[n]) for n in (1, 2, 3)]
    assert events_of(data, type=Point, at="$.a", lines=True) == [Point(1), Point(2), *bad, Point(5)]
    errors = read_past_errors(JSON, [data], type=Point, at="$.a", lines=True)[2:5]
    assert [(error.lineno, error.colno) for error in errors] == [(2, 24), (3, 24), (4, 8)]
    assert list(JSON.load_iter([lines[0]], at="$.a[*].x", keys=True, lines=True)) == [
        (0, 1),
        (1, 2),
    ]
    assert list(JSON.load_iter([], at="$.a", lines=True)) == []


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_max_size_of_a_line(newline):
    data = newline.join([b"12345", b"123456", b"7" * 9000, b"8"])
    assert list(JSON.load_iter([data], lines=True, max_size=6, on_error=id)) == [12345, 123456, 8]
    for chunks in [data], chunked(data, 1):
        first, *errors, last = read_past_errors(JSON, chunks, lines=True, max_size=5)
        assert (first, [error.record for error in errors], last) == (12345, [2, 3], 8)


def test_binary_formats_have_no_lines():
    with pytest.raises(TypeError, match="JSON"):
        tercel.msgpack.load_iter([], lines=True)


def spilled(fmt, chunks, **options):
    rejects, errors = [b""], []

    def spill(piece, is_last):
        rejects[-1] += piece
        rejects.extend([b""] * is_last)

    feeder = fmt.Decoder(Point).feeder(on_error=errors.append, max_size=6000, **options)
    spill_rejects(feeder, spill)
    values = [value for chunk in chunks for value in feeder.feed(chunk)] + feeder.close()
    assert len(errors) == len(rejects) - 1
    return values, rejects[:-1]


@pytest.mark.parametrize("size", [100, 1 << 20])
def test_the_exact_bytes_of_rejected_records(fmt, size):
    good, gap = fmt.encode({"x": 1}), b"\n" * (fmt is JSON)
    bad = [fmt.encode({"x": "a" * count}) for count in (1, 20_000)]
    bad += [b"oops" + b" !" * 9000, b'{"x": 1,}'] * (fmt is JSON)
    bad.append(fmt.encode({"x": "a" * 5000})[:-3])
    data = b"".join(good + gap + each + gap for each in bad)
    for options in {}, *[{"lines": True}] * (fmt is JSON):
        assert spilled(fmt, chunked(data, size), **options) == ([Point(1)] * len(bad), bad)


@pytest.mark.parametrize("before", [b"", b'{"a":0}\n', b'{\n"a":0}\n'])
def test_records_taken_for_the_items_of_a_bad_line_are_read(before):
    events = events_of(before + b'{"a":[\n{"a":\n{"a":3}\n{"a":4}\n')[bool(before) :]
    first = 1 + bool(before)
    assert events == [(first, b'{"a":['), (first + 1, b'{"a":'), {"a": 3}, {"a": 4}]


@pytest.mark.parametrize(
    "bad",
    [
        b'{\n"a": 1\n"b": 2\n}',
        b'{"a": [\n{"b": 1}\n{"b": 2}\n]}',
        b'[\n{"b": 1},\noops,\n{"b": 2}\n]',
        b'{\n  "a": "open,\n  "b": [\n    1\n  ]\n}',
        b"[\n1\n2\n3\n]",
    ],
)
@pytest.mark.parametrize("before", [b"", b"[0]\n"])
def test_a_bad_record_whose_brackets_balance_is_skipped_whole(before, bad):
    assert events_of(before + bad + b"\n[1]\n") == [[0]] * bool(before) + [
        (1 + bool(before), bad),
        [1],
    ]


@pytest.mark.parametrize(
    "bad",
    [
        b'{"a": [\n{"b": 1},\n{"b": 2},',
        b'{\n  "a": [\n    1,\n    {"b": 2}',
        b'{\n"a": 1,\n"b": "open',
        b'{"a": "open\n  "b"\n  2',
        b']\n  "b"\n"c": 2',
    ],
)
def test_reading_resumes_at_an_unindented_whole_value(bad):
    assert values_of(b"[0]\n" + bad + b"\n[1]\n[2] [3]\n  [4]\n") == [[0], [1], [2], [3], [4]]


def test_any_text_gives_the_same_in_any_chunks():
    def outcome(chunks, **options):
        events = read_past_errors(JSON, chunks, **options)
        return [(type(it), it.record, it.pos) if isinstance(it, Exception) else it for it in events]

    rng = random.Random(2)
    tokens = [
        *(bytes([byte]) for byte in b'[]{}":, 1\\\r\n\n\n'),
        b'"a"',
        b"[1]",
        b'{"v":[1]}',
        b"true",
    ]
    for _ in range(1000):
        # The last line ends whatever is being skipped.
        data = b"".join(rng.choices(tokens, k=rng.randrange(30))) + b'\n"\n' * 9 + b"[]\n[]"
        options = {"max_size": rng.choice([None, rng.randrange(2, 40)])}
        assert outcome(chunked(data, 1), **options) == outcome([data], **options), (data, options)


def test_pretty_records_after_one_that_is_cut():
    rows = [{"n": n, "list": [{"a": n}, [n]], "text": "a b"} for n in range(12)]
    texts = [JSON.encode(row, indent=2) for row in rows]
    for size in range(1, len(texts[1])):
        assert values_of(b"\n".join([texts[0], texts[1][:size], *texts[2:]])) == [
            rows[0],
            *rows[2:],
        ]


def test_any_lines_that_are_cut_cost_only_themselves():
    rng = random.Random(1)
    for _ in range(150):
        rows = [{"n": n, "a": [[n, "]"], {"b": {}}]} for n in range(rng.randrange(2, 25))]
        cut = {n for n in range(len(rows)) if rng.random() < 0.4}
        lines = [JSON.encode(row) for row in rows]
        lines = [it[: rng.randrange(1, len(it))] if n in cut else it for n, it in enumerate(lines)]
        expected = [(n + 1, lines[n]) if n in cut else row for n, row in enumerate(rows)]
        data = b"\n".join(lines) + b"\n"
        for chunks in [data], cut_at_random(data, rng):
            assert summary(read_past_errors(JSON, chunks)) == expected


def test_a_record_may_span_lines_after_a_bad_line():
    assert values_of(b'[1]\n[2\n[3]\n[4,\n5]\n{"a":\n6}') == [[1], [3], [4, 5], {"a": 6}]


def test_a_good_line_after_a_cut_one_is_not_held_back():
    errors = []
    feeder = JSON.Decoder().feeder(on_error=errors.append)
    for bad in b'{"a": 1', b'{"a": "open', b"oops":
        assert feeder.feed(bad + b"\n[1]\n") == [[1]]
    assert len(errors) == 3


def test_a_truncated_document_is_not_taken_for_lines():
    values, error = read_until_error(JSON, [b'[\n{"a": 1},\n{"a": 2}'])
    assert (values, type(error)) == ([], tercel.TruncatedError)


def test_lines_that_only_look_like_records_reach_hooks_once():
    """The fast path decodes a line before it knows that the line is one value."""
    data, seen = b"[0.5]\n[1.5] [2.5]\n[[3.5]\n]\n[4.5]\r\n", []
    expected = [[0.5], [1.5], [2.5], [[3.5]], [4.5]]
    assert values_of(data) == expected
    assert len(list(JSON.load_iter([data], float_hook=seen.append))) == len(seen) == 5
