"""Comments and trailing commas in streams of JSON."""

import itertools
import random

import pytest

import tercel
from support.formats import BY_NAME
from support.streams import chunked, cut_at_random, read_past_errors, read_until_error
from support.values import mutations

JSON = BY_NAME["json"]
LAX = {"comments": True, "trailing_commas": True}
GAPS = [
    "",
    "",
    " ",
    "\n",
    "/**/",
    '/* "]} \\*/',
    "/***/",
    "/*/*/",
    "/* a\n[b\n**/",
    '// "{\\\n',
    "//\r\n",
]
TOKENS = '{ "x" : [ 1 , "/*" , ] , "a" : [ 2 , { "b//" : true , } , -3.5 , null , "\\"/" , ] , }'
VALUE = {"x": [1, "/*"], "a": [2, {"b//": True}, -3.5, None, '"/']}


def text_of(rng):
    return "".join(rng.choice(GAPS) + token for token in TOKENS.split()) + rng.choice(GAPS)


def test_comments_anywhere():
    rng = random.Random(0)
    for _ in range(100):
        one = text_of(rng).encode()
        data = one + b" 5/**/6 " + text_of(rng).encode() + b"// the end"
        for chunks in [data], chunked(data, 1), cut_at_random(data, rng):
            assert list(JSON.load_iter(chunks, **LAX)) == [VALUE, 5, 6, VALUE]
        for chunks in [one * 2], chunked(one * 2, 1):
            assert list(JSON.load_iter(chunks, at="$.a", **LAX)) == VALUE["a"] * 2
            assert dict(JSON.load_iter(chunks, at="$[*]", keys=True, **LAX)) == VALUE
        assert JSON.load(cut_at_random(one, rng), at="/a/1", **LAX) == VALUE["a"][1]


@pytest.mark.parametrize("at", [None, "$[*][*]"])
def test_damage_gives_the_same_in_any_chunks(at):
    def outcome(chunks, **options):
        errors = []
        values, last = read_until_error(JSON, chunks, on_error=errors.append, at=at, **options)
        return values, [(type(e), e.record, e.pos, e.lineno) for e in [*errors, last] if e]

    rng = random.Random(1)
    data = (text_of(rng) + "\n[1]\n" + text_of(rng)).encode()
    for number, damaged in enumerate(map(bytes, mutations(data, 3, 400, b'/*\n"[]{}, \\'))):
        options = {**LAX, "max_size": rng.randrange(1, 200) if number % 2 else None}
        whole = outcome([damaged], **options)
        for chunks in chunked(damaged, 1), cut_at_random(damaged, rng):
            assert outcome(chunks, **options) == whole, (damaged, options)


@pytest.mark.parametrize("at", [None, "$"])
@pytest.mark.parametrize("data", [b"[1] /* open", b"[1] /* open *", b"[1, /* open ]", b"[[1 /*]]"])
def test_an_unclosed_comment(data, at):
    assert type(read_until_error(JSON, [data], at=at, **LAX)[1]) is tercel.TruncatedError


@pytest.mark.parametrize("at", [None, "$"])
def test_each_option_is_named_and_stands_alone(at):
    for data, option, other in (b"[1 /**/]", *LAX), (b"[1,]", *reversed(LAX)):
        assert f"`{option}=True`" in str(read_until_error(JSON, [data], at=at, **{other: True})[1])
        assert read_until_error(JSON, [data], at=at, **{option: True})[1] is None
    for data in b"[,]", b"[1,,]", b"[1 /]", b"[1] /":
        assert read_until_error(JSON, [data], at=at, **LAX)[1]


def test_positions_are_those_of_the_input():
    data = "/* é\n */ [1] // a\n[2, /* é */ ?]".encode()
    for at in None, "$":
        error = read_until_error(JSON, chunked(data, 2), at=at, **LAX)[1]
        assert (error.pos, error.lineno, error.colno) == (data.index(b"?"), 3, 13)


@pytest.mark.parametrize("start", [b"/*", b"//", b'{"a": [/*', b'{"b": [/*', b'{"a": [[/*'])
@pytest.mark.parametrize("at", [None, "$.a"])
def test_an_endless_comment_is_refused(start, at):
    chunks = itertools.chain([start], itertools.repeat(b"x" * 100, 1000))
    assert "max_size" in str(read_until_error(JSON, chunks, at=at, max_size=500, **LAX)[1])
    assert len(list(chunks)) > 990


def test_comments_on_lines():
    data = b"// head\n[1,] // one\n /* a */ /* b */\n/* open\n2 */\n/**/3"
    first, *errors, last = read_past_errors(JSON, [data], lines=True, **LAX)
    assert (first, [error.record for error in errors], last) == ([1], [4, 5], 3)
