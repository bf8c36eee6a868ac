"""Skipping accepts and refuses what reading does, whether a scanner or the reader does the work."""

import itertools
import random
from typing import Any

import pytest

import tercel
from support.formats import BY_NAME
from support.guarded import GuardedMemory
from support.shared import shared_files

MEMORY = GuardedMemory()


class Few(tercel.Struct):
    first: Any = None
    middle: Any = None
    last: Any = None


class Late(tercel.Struct, tag=True):
    last: Any = None


class Other(tercel.Struct, tag=True):
    pass


WORDS = ["", "a", "middle", "é", "€uro", "😀", 'q"q', "\\", "\n", "[{,:}]", "x" * 70, "日本語" * 30]
SCALARS = [None, True, False, 0, -1, 300, 2**40, -0.5, 1e300, 1.25e-7, 12345.678, *WORDS]


def random_value(rng, depth):
    kind = rng.randrange(4 if depth else 2)
    if kind < 2:
        return rng.choice(SCALARS)
    items = [random_value(rng, depth - 1) for _ in range(rng.randrange(5))]
    return items if kind == 2 else {rng.choice(WORDS) + str(i): v for i, v in enumerate(items)}


def random_record(rng):
    keys = [f"{rng.choice(WORDS)}{i}" for i in range(rng.randrange(12))]
    keys += rng.sample(Few.__struct_fields__, rng.randrange(4))
    rng.shuffle(keys)
    return {key: random_value(rng, 3) for key in keys}


def random_message(rng, fmt, value):
    if fmt.name != "json":
        return fmt.encode(value)
    return fmt.encode(value, indent=rng.choice([None, 0, 9]), ensure_ascii=rng.random() < 0.4)


def damaged(rng, message):
    data = bytearray(message)
    at = rng.randrange(len(data))
    byte = rng.choice([*b'"\\,:[]{} \n0-.eu', rng.randrange(256), data[at] ^ 1 << rng.randrange(8)])
    how = rng.randrange(7)
    data[at : len(data) if how == 0 else at + (how > 2)] = b"" if how in (0, 3) else [byte]
    return bytes(data)


def outcome(decode, message, **options):
    try:
        return decode(message, **options)
    except tercel.DecodeError as error:
        return error


def test_a_few_fields_are_those_of_the_whole(fmt):
    rng = random.Random(1)
    for _ in range(400):
        record = random_record(rng)
        expected = Few(*map(record.get, Few.__struct_fields__))
        assert fmt.decode(random_message(rng, fmt, record), type=Few) == expected
        tagged = random_message(rng, fmt, {**record, "type": "Late"})
        assert fmt.decode(tagged, type=Late | Other) == Late(expected.last)


def test_damage_is_found_where_reading_finds_it(fmt):
    rng, refused = random.Random(2), 0
    for _ in range(4000):
        message = damaged(rng, random_message(rng, fmt, random_record(rng)))
        whole = outcome(fmt.decode, message)
        for kind in (tercel.Raw, Few):
            skipped = outcome(fmt.decode, message, type=kind)
            if not isinstance(whole, Exception):
                assert not isinstance(skipped, Exception) or isinstance(
                    skipped, tercel.ValidationError
                ), message
                if isinstance(skipped, Few):
                    assert repr(skipped) == repr(Few(*map(whole.get, Few.__struct_fields__)))
            elif not isinstance(whole, tercel.ValidationError) and "hashable" not in str(whole):
                # What a value means, such as the content of a tag, is not looked at in skipping.
                refused += 1
                assert isinstance(skipped, Exception) or is_about_meaning(whole), message
    assert refused > 1000


def is_about_meaning(error):
    return any(word in str(error) for word in ("reference", "shared", "imestamp", "tag"))


def assert_skipped_as_formatted(message):
    """`format` reads every token, and words its errors as skipping does."""
    expected = outcome(tercel.json.format, message)
    skipped = outcome(tercel.json.decode, MEMORY.at_end(message), type=tercel.Raw)
    if isinstance(expected, Exception):
        assert (type(skipped), str(skipped)) == (type(expected), str(expected)), message
        assert skipped.pos == expected.pos
    else:
        assert bytes(skipped) == message.strip(), message


def test_json_errors_are_the_readers_own():
    rng = random.Random(3)
    for _ in range(3000):
        message = random_message(rng, BY_NAME["json"], random_record(rng))
        assert_skipped_as_formatted(damaged(rng, message))


PIECES = b"""
    0 -0 01 -01 - 1. .5 1.5.5 1e5 1e 1E+5 1e400 +1 1-1 0x1 123456789012345678901234567890123456
    1234567890123456789012345678901.5 12345678901234567890123456789012.5 true tru truee null nul
    false alse fals NaN "\\u00e9" "\\u00g9" "\\ud83d\\ude00" "\\ud83d" "\\ude00" "\\ud83d\\u0041"
    "\\ud83d\\ud83d\\ude00" "\\\\" "\\\\\\"" "\\x" "\xc3\xa9" "\xc3" "\xa9" "\xed\xa0\x80" "\x01"
    \xc3\xa9 [] {} [} {] [,] [1,] {"a"} {"a":} {"a":1,} {1:1} {"a"::1} {"a":1:2} ["a":1] {"a","b"}
    {"a":"b":"c"} {[]:1} "a""b" 1"a" "a"1 [][] \\"
""".split()


@pytest.mark.parametrize("piece", PIECES)
def test_json_at_every_place_in_a_block(piece):
    for gap in range(30, 66):
        for padding in (b"", b" " * 70):
            assert_skipped_as_formatted(b"[" + b" " * gap + piece + padding + b"]")
        assert_skipped_as_formatted(b'{"' + b"k" * gap + b'":' + piece + b',"z":0}')


def test_the_json_test_suite_inside_an_array():
    for path in shared_files("vectors/json", "**/*.json"):
        if path.stat().st_size < 2000:
            assert_skipped_as_formatted(b"[0," + path.read_bytes() + b" " * 40 + b",0]")


@pytest.mark.parametrize("offset", [0, 29, 30, 31])
def test_utf8_is_checked_exactly(offset):
    edges = [0x41, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC2]
    tails = [b"", b"\x80", b"\xbf\x80", b"\x80\x80\x80", b"A", b"\x80A"]
    decode = tercel.msgpack.Decoder(tercel.Raw).decode
    for lead, second, tail in itertools.product(range(0x80, 0x100), edges, tails):
        text = b"\xc3\xa9" * (offset // 2) + b"a" * (offset % 2) + bytes([lead, second]) + tail
        message = b"\x92\xd9" + bytes([len(text)]) + text + b"\xc4\x30" + b"\x80" * 0x30
        is_valid = text.decode(errors="ignore").encode() == text
        assert isinstance(outcome(decode, message), tercel.Raw) == is_valid, text


def test_an_escaped_key_is_not_passed():
    message = b'{"a":0,"b":0,"c":0,"m\\u0069ddle":5,"d\\n":0,"e":0,"last" : 6}'
    assert tercel.json.decode(message, type=Few) == Few(None, 5, 6)


@pytest.mark.parametrize("depth", [2, 3, 31, 32, 33, 34, 35, 70])
@pytest.mark.parametrize("wrap", [lambda v: [0, v], lambda v: {"a": 0, "b": v}])
def test_the_limit_on_depth_is_exact(fmt, depth, wrap):
    value = []
    for _ in range(depth - 2):
        value = wrap(value)
    message = fmt.encode({"a": 0, "b": 0, "c": value, "last": 1})
    for kind in (tercel.Raw, Few):
        fmt.decode(message, type=kind, max_depth=depth)
        with pytest.raises(RecursionError):
            fmt.decode(message, type=kind, max_depth=depth - 1)


def test_more_than_one_scan_reaches(fmt):
    record = {"a": 0, "b": 0, "c": [["é" * 1000 + "x" * 99_000] * 100], "d": 0, "last": 1}
    message = fmt.encode(record)
    assert fmt.decode(message, type=Few) == Few(last=1)
    if fmt.delimits_text:
        before, _, after = message.rpartition("é".encode())
        with pytest.raises(UnicodeDecodeError):
            fmt.decode(before + b"\xc3x" + after, type=Few)
