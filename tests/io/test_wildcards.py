"""Paths in streams, against a plain walk of the decoded value."""

import asyncio
import random
from decimal import Decimal

import pytest

import tercel
from support.streams import chunked, cut_at_random, read_past_errors, read_until_error, stream_of
from support.values import mutations
from tercel import cbor, json, msgpack

KEYS = ["a", "b", "0", "1", "*", "", 'é"\\/~\n', "k" * 40, "long" * 70]
SCALARS = [None, True, 7, -70_000, 2.5, "", "a", "é]", "x" * 50]
KINDS = {dict: "object", list: "array", type(None): "null"}


class Missing(Exception):
    pass


def make(rng, depth):
    roll = rng.random() if depth else 1
    if roll < 0.35:
        return [make(rng, depth - 1) for _ in range(rng.choice([0, 1, 2, 3, 6]))]
    return make_object(rng, depth) if roll < 0.8 else rng.choice(SCALARS)


def make_object(rng, depth):
    return {key: make(rng, depth - 1) for key in rng.sample(KEYS, rng.choice([0, 2, 4, 6]))}


def entries(value):
    return list(value.items() if isinstance(value, dict) else enumerate(value))


def choose_steps(rng, value, wildcards):
    """Mostly steps that exist. `...` is the wildcard."""
    steps = []
    for _ in range(rng.randrange(5)):
        there = entries(value) if isinstance(value, dict | list) else []
        if not there and rng.random() < 0.7:
            break
        step, value = (
            rng.choice(there) if there and rng.random() < 0.9 else (rng.choice([*KEYS, 0, 3]), None)
        )
        steps.append(... if wildcards and rng.random() < 0.45 else step)
    return steps


def spelled(steps, as_pointer):
    if as_pointer:
        return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)
    return "$" + "".join("[*]" if it is ... else f"[{json.encode(it).decode()}]" for it in steps)


def walk(value, steps, as_pointer, key=None, path=()):
    """Yields each match with the last wildcard's key. `path` is None beneath a wildcard."""
    if not steps:
        yield key, value
        return
    step, there = steps[0], entries(value) if isinstance(value, dict | list) else None
    for label, inner in there or []:
        if step is ...:
            yield from walk(inner, steps[1:], as_pointer, label, None)
        elif str(label) == str(step) if as_pointer else label == step:
            yield from walk(
                inner, steps[1:], as_pointer, key, None if path is None else (*path, label)
            )
            return
    if path is not None and (step is not ... or there is None):
        raise Missing(path)


def expected_events(messages, steps, as_pointer):
    """Pairs, and for a message that lacks the path, the path of its error."""
    for message in messages:
        try:
            found = list(walk(message, steps, as_pointer))
            if ... not in steps and not isinstance(found[0][1], list):
                labels, inner = [], message
                for step in steps:
                    labels.append(str(step) if isinstance(inner, dict) else int(step))
                    inner = inner[labels[-1]]
                raise Missing(tuple(labels))
            yield from found if ... in steps else enumerate(found[0][1])
        except Missing as missing:
            yield [*missing.args[0]]


def test_load_iter_against_a_plain_walk(fmt):
    rng, matches, misses = random.Random(fmt.name), 0, 0
    for _ in range(250):
        messages = [(make_object if fmt.needs_document else make)(rng, 4) for _ in range(2)]
        steps = choose_steps(rng, messages[0], rng.random() < 0.75)
        as_pointer = bool(steps) and ... not in steps and rng.random() < 0.5
        expected = list(expected_events(messages, steps, as_pointer))
        data, at = stream_of(fmt, messages), spelled(steps, as_pointer)
        for chunks in [data], cut_at_random(data, rng), chunked(data, 1 + len(data) // 150):
            events = read_past_errors(fmt, chunks, at=at, keys=True)
            found = [it if isinstance(it, tuple) else [*it.path] for it in events]
            assert repr(found) == repr(expected), at
        values = list(fmt.load_iter([data], at=at, on_error=lambda _: None))
        assert values == [it[1] for it in expected if isinstance(it, tuple)]
        matches += len(values)
        misses += len(expected) - len(values)
    assert matches > 400 and misses > 50


def outcome(call, *arguments, **options):
    try:
        return call(*arguments, **options)
    except tercel.ValidationError as error:
        return [(str(each), each.path, each.code) for each in error.errors], error.record


def test_load_against_a_plain_walk_and_decode(fmt):
    rng, found = random.Random(fmt.name), 0
    for _ in range(300):
        message = make_object(rng, 4)
        steps = choose_steps(rng, message, False)
        as_pointer = bool(steps) and rng.random() < 0.5
        data, at = fmt.encode(message), spelled(steps, as_pointer)
        try:
            [(_, expected)] = walk(message, steps, as_pointer)
            found += 1
        except Missing:
            expected = outcome(fmt.decode, data, at=at)
        assert outcome(fmt.load, cut_at_random(data, rng), at=at) == expected, at
        typed = {"at": at, "type": dict[str, list[int]], "all_errors": True}
        assert outcome(fmt.load, [data], **typed) == outcome(fmt.decode, data, **typed), at
    assert 150 < found < 290


@pytest.mark.parametrize("at", ["$[*][*]", "$[*].b", "$[*].absent"])
def test_the_search_for_a_key_agrees_with_the_steps_that_it_spares(at):
    """Only a whole chunk takes the fast path, which needs a vector of bytes ahead."""

    def outcome(chunks, **options):
        errors = []
        values, last = read_until_error(json, chunks, on_error=errors.append, at=at, **options)
        return values, [(str(e), e.record, e.pos) for e in [*errors, last] if e]

    row = {"a": 12.5, "é": 'x"', "c": [1, {"b": "]"}], "b": True, "d": -1e30, "k" * 35: "y" * 35}
    data = json.encode([row, row]) + json.encode([row], indent=1)
    for number, damaged in enumerate(map(bytes, mutations(data, 6, 300, b'{}[]",:\n\\ 1e\xc3\1'))):
        options = {"keys": number % 2, "max_size": 36 + number % 3, "max_depth": 3 + number % 7}
        assert outcome([damaged], **options) == outcome(chunked(damaged, 5), **options), damaged


def test_load_reads_one_whole_message(fmt):
    data = fmt.encode({"big": "x" * 5000, "a": {"b": 1}, "z": [2]})
    assert fmt.load([data], int, at="/a/b", max_size=9) == 1
    with pytest.raises(tercel.DecodeError, match="max_size"):
        fmt.load([data], at="$.big", max_size=4000)
    with pytest.raises(tercel.TruncatedError):
        fmt.load([data[:-1]], at="$.a")
    with pytest.raises(tercel.TruncatedError, match="empty"):
        fmt.load([], at="$.a")
    with pytest.raises(tercel.DecodeError, match="trailing"):
        fmt.load([data * 2], at="$.a")
    with pytest.raises(ValueError, match="load_iter"):
        fmt.load([data], at="$.z[*]")


def test_a_repeated_key(fmt):
    data = fmt.map_message([(b"a", 1), (b"b", 2), (b"a", 3)])
    assert list(fmt.load_iter([data], at="$[*]", keys=True)) == [("a", 1), ("b", 2), ("a", 3)]
    assert fmt.load([data], at="$.a") == 1


@pytest.mark.parametrize("module", [msgpack, cbor])
def test_keys_that_are_not_text(module):
    value = {1: "a", b"b": "b", (1, (2,)): "c", None: "d", "1": "e"}
    data = module.encode(value)
    assert list(module.load_iter(chunked(data, 1), at="$[*]", keys=True)) == list(value.items())
    assert module.load([data], at="/1") == "e"


def test_a_key_that_cannot_be_yielded_is_a_bad_record(fmt):
    data = fmt.encode({"a": 1, "k" * 99: 2, "b": 3})
    for chunks in [data], chunked(data, 1):
        first, error, last = read_past_errors(fmt, chunks, at="$[*]", keys=True, max_size=50)
        assert (first, error.record, last) == (("a", 1), 2, ("b", 3))
    if fmt.delimits_text:
        data = fmt.map_message([(b"K\xf6ln", 1), (b"b", 2)])
        error, last = read_past_errors(fmt, [data], at="$[*]", keys=True)
        assert isinstance(error, UnicodeDecodeError) and last == ("b", 2)
        assert next(fmt.load_iter([data], at="$[*]", keys=True, errors="ignore")) == ("Kln", 1)


def test_a_path_does_not_go_into_the_parts_of_a_cbor_value():
    assert list(cbor.load_iter([cbor.encode([Decimal("1.5"), [2]])], at="$[*][*]")) == [2]
    shared = bytes.fromhex("82 d81c 8101 d81d00")
    values, error = read_until_error(cbor, [shared], at="$[*][0]")
    assert values == [1] and "shared value" in str(error)


def test_a_path_that_the_only_message_lacks_is_raised_in_spite_of_on_error(fmt):
    with pytest.raises(tercel.ValidationError, match="`b`; it has `a`"):
        list(fmt.load_iter([fmt.encode({"a": [1]})], at="$.b", on_error=pytest.fail))


def test_keys_need_a_path(fmt):
    with pytest.raises(ValueError, match="keys"):
        fmt.load_iter([], keys=True)


@pytest.mark.parametrize("kind", [list, dict])
@pytest.mark.parametrize("limit", [5, 1024])
def test_depth_is_limited_in_what_is_skipped(fmt, kind, limit):
    def read(depth, size):
        chunks = chunked(fmt.deep_message(depth, kind), size)
        return list(fmt.load_iter(chunks, at="$[*].absent", max_depth=limit))

    for size in 3, 1 << 20:
        assert read(limit, size) == []
        for depth in limit + 1, 3000:
            with pytest.raises(RecursionError):
                read(depth, size)


def test_feeders_and_async_sources(fmt):
    data, expected = stream_of(fmt, [{"a": {"x": 1, "y": 2}}] * 2), [("x", 1), ("y", 2)] * 2
    feeder = fmt.Decoder(int).feeder("$.a[*]", keys=True)
    assert feeder.feed(data) + feeder.close() == expected

    async def read():
        reader = asyncio.StreamReader()
        reader.feed_data(data)
        reader.feed_eof()
        return [pair async for pair in fmt.aload_iter(reader, int, "$.a[*]", keys=True)]

    assert asyncio.run(read()) == expected
    assert fmt.Decoder(at="$.a").feeder().feed(fmt.encode({"a": [1, 2]})) == [1, 2]


class Point(tercel.Struct):
    x: int


def test_an_array_where_records_are_expected(fmt):
    if fmt.needs_document:
        pytest.skip("the format has no array at the top level")
    data = fmt.encode([{"x": 1}] * 9)
    [reported] = read_past_errors(fmt, [data], type=Point)
    for error in reported, read_until_error(fmt, [data], type=Point)[1]:
        assert str(error).count('`at="$"`') == 1
    assert "at=" not in str(read_until_error(fmt, [fmt.encode([[1]])], type=Point, at="$")[1])


def events_of(source, options):
    events = []
    try:
        events.extend(json.load_iter(source, on_error=events.append, **options))
    except tercel.DecodeError as error:
        events.append(error)
    return [(repr(each), getattr(each, "__notes__", None)) for each in events]


@pytest.mark.parametrize("indent", [None, 1])
def test_small_values_are_the_same_whether_or_not_their_ends_are_guessed(indent):
    """Pieces of 200 bytes are too short for a guess, so they take the splitter's way."""
    rng = random.Random(3)
    for _ in range(30):
        values = [make(rng, rng.choice([0, 0, 0, 1, 1, 1, 1, 3])) for _ in range(200)]
        whole = {f"k{n}": value for n, value in enumerate(values)} if rng.random() < 0.5 else values
        data = json.encode(whole, indent=indent)
        options = {"at": "$[*]", "keys": True}
        assert list(json.load_iter([data], **options)) == entries(whole)
        for damaged in mutations(data, rng.random(), 20, b' \n"1x,:]}[{\xff'):
            guessed, split = (
                events_of(source, options) for source in ([damaged], chunked(damaged, 200))
            )
            assert guessed == split
