"""However a stream is cut into chunks, the same values and errors come out."""

import random

import pytest

import tercel
from support.formats import BY_NAME
from support.streams import chunked, cut_at_random, read_until_error, stream_of
from support.values import Values, assert_same, mutations

JSON = BY_NAME["json"]
TRICKY = ['"', "\\", '\\"', "]}", "[{", "\n", ",", "é\U0001f985", "", "\\" * 65, 'x"' * 40]


def sample(fmt, seed):
    rng = Values(seed)

    def make(depth):
        roll = rng.random()
        if depth and roll < 0.25:
            return [make(depth - 1) for _ in range(rng.choice([0, 1, 2, 4, 5, 17]) // depth)]
        if depth and roll < 0.5:
            return {rng.choice(TRICKY) + str(n): make(depth - 1) for n in range(rng.randrange(6))}
        text = "".join(rng.choices(TRICKY, k=rng.randrange(4)))
        number = rng.choice([-1, 1]) * rng.getrandbits(rng.choice([3, 7, 15, 30]))
        blob = rng.randbytes(rng.choice([0, 3, 300])) if fmt.has_bytes else None
        return rng.choice([None, True, False, text, text, number, rng.random(), blob])

    return [make(3) for _ in range(12)]


def splits(data, seed):
    rng = random.Random(seed)
    return [[data], chunked(data, 1), *(cut_at_random(data, rng) for _ in range(6))]


def test_messages(fmt):
    for seed in range(15):
        values = [fmt.wrap(value) for value in sample(fmt, seed)]
        for chunks in splits(stream_of(fmt, values), seed):
            assert_same(list(fmt.load_iter(chunks)), values)


def test_items(fmt):
    for seed in range(15):
        values, other = sample(fmt, seed), sample(fmt, -seed - 1)
        data = fmt.encode({"x": other, "a": [other, {"a": 1, "b": values, "c": other}], "z": "z"})
        for chunks in splits(data, seed):
            assert_same(list(fmt.load_iter(chunks, at="$.a[1].b")), values)


@pytest.mark.parametrize("indent", [None, 0, 2, "\t"])
@pytest.mark.parametrize("gap", [b" ", b"\r\n", b"\n\n  "])
def test_json_layouts(indent, gap):
    for seed in range(4):
        values = sample(JSON, seed)
        data = gap.join(JSON.encode(value, indent=indent) for value in values)
        for chunks in splits(data, seed):
            assert_same(list(JSON.load_iter(chunks)), values)
        for chunks in splits(JSON.encode(values, indent=indent), seed):
            assert_same(list(JSON.load_iter(chunks, at="$")), values)


def test_json_with_any_white_space():
    """No placing of newlines in valid JSON may pass for a broken line."""
    rng = random.Random(0)
    values = [{"a": [1, {"b": []}, "c", [True], {}], "d": None}, [[], [1]], {}, "s", 5]
    tokens = '{ "a" : [ 1 , { "b" : [ ] } , "c" , [ true ] , { } ] , "d" : null } [ [ ] , [ 1 ] ]'
    for seed in range(200):
        gaps = rng.choice([["", "\n"], ["", "", "", "", "\n"], ["", " ", "\r\n", "\n\n "]])
        text = "".join(token + rng.choice(gaps) for token in tokens.split()) + '{}"s"5'
        data = ("{}\n" * (seed % 2) + text).encode()
        for chunks in [data], cut_at_random(data, rng):
            assert list(JSON.load_iter(chunks)) == [{}] * (seed % 2) + values


def outcome(fmt, chunks, keep_going, **options):
    errors = []
    values, last = read_until_error(
        fmt, chunks, on_error=errors.append if keep_going else None, **options
    )
    facts = [(type(e), e.record, e.pos, e.lineno, e.colno) for e in [*errors, last] if e]
    # A binary record that is both too large and malformed is blamed for whichever shows first.
    return repr(values), facts if fmt is JSON or not options["max_size"] else bool(facts)


@pytest.mark.parametrize("at", [None, "$.a"])
def test_damaged_streams(fmt, at):
    values = [{"id": n, "s": 'a"\\é', "l": [1.5, [], {"k": None}]} for n in range(4)]
    data = fmt.encode({"x": values[0], "a": values, "z": [1]}) if at else stream_of(fmt, values)
    alphabet = b'{}[]",:\n\\ 1tx\xc3' if fmt.name == "json" else bytes(range(256))
    rng, failures = random.Random(1), 0
    for number, damaged in enumerate(mutations(data, 2, 400, alphabet)):
        damaged, options = bytes(damaged), {"at": at, "max_size": 50 if number % 5 == 0 else None}
        whole = outcome(fmt, [damaged], number % 2, **options)
        failures += bool(whole[1])
        for chunks in chunked(damaged, 1), cut_at_random(damaged, rng):
            assert outcome(fmt, chunks, number % 2, **options) == whole, (damaged, options)
    assert failures > 100


def test_every_prefix_of_messages(fmt):
    values = [{"a": [1, "é\n", 2.5, None]}, {"b": {"c": 70_000}}, {"d": "text"}]
    data = stream_of(fmt, values)
    starts = [len(stream_of(fmt, values[:count])) for count in range(len(values) + 1)]
    ends = [start + len(fmt.encode(value)) for start, value in zip(starts, values, strict=False)]
    for size in range(len(data) + 1):
        found, error = read_until_error(fmt, [data[:size]])
        assert found == values[: sum(end <= size for end in ends)]
        if size in starts or size in ends:
            assert error is None
        else:
            assert (type(error), error.record) == (tercel.TruncatedError, len(found) + 1)


@pytest.mark.parametrize("keep_going", [False, True])
def test_every_prefix_of_a_document(fmt, keep_going):
    values = [12345, "é\n", {"a": [1]}, True, 2.5]
    data = fmt.encode({"x": ["y"], "a": values, "z": {"y": 1}})
    for size in range(len(data)):
        on_error = pytest.fail if keep_going else None
        found, error = read_until_error(fmt, [data[:size]], at="$.a", on_error=on_error)
        assert type(error) is tercel.TruncatedError, size
        assert found == values[: len(found)]
        with pytest.raises(tercel.TruncatedError):
            fmt.load([data[:size]])
    assert found == values


def test_chunks_of_any_buffer_type(fmt):
    values = [{"n": n} for n in range(20)]
    data = stream_of(fmt, values)

    def reusing_one_buffer():
        buffer = bytearray()
        for chunk in chunked(data, 3):
            buffer[:] = chunk
            yield buffer

    doubled = memoryview(bytes(byte for byte in data for _ in range(2)))
    for source in reusing_one_buffer(), [memoryview(data)], [doubled[::2]]:
        assert list(fmt.load_iter(source)) == values


def test_what_decode_accepts_a_stream_accepts(fmt):
    """Damage that leaves a message valid gives spellings that no encoder writes."""
    data = fmt.encode({"x": [[], {"é": "b"}], "a": [1, "é", "", 2.5, [300, "c"], {"d": None}, -99]})
    rng, valid = random.Random(3), 0
    for damaged in map(bytes, mutations(data, 4, 4000)):
        try:
            value = fmt.decode(damaged, duplicate_keys="error")
        except tercel.DecodeError:
            continue
        valid += 1
        assert repr(list(fmt.load_iter(cut_at_random(damaged, rng)))) == repr([value])
        if isinstance(value, dict) and isinstance(value.get("a"), list):
            items = fmt.load_iter(cut_at_random(damaged, rng), at="$.a")
            assert repr(list(items)) == repr(value["a"])
    assert valid > 50
