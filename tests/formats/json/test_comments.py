"""The options `comments` and `trailing_commas`."""

import random

import pytest

import tercel
from support.guarded import GuardedMemory

decode = tercel.json.Decoder(comments=True, trailing_commas=True).decode
FILLERS = [
    "",
    " ",
    "/**/",
    "/***/",
    '/* " é ] */',
    '// */ " , \n',
    "//\r\n",
    "/* // \n */",
    "/*/*/",
]


def written(rng, value):
    def gap():
        return rng.choice(FILLERS) + rng.choice(FILLERS)

    if isinstance(value, list):
        opener, items, closer = "[", [written(rng, item) for item in value], "]"
    elif isinstance(value, dict):
        items = [f"{written(rng, key)}:{written(rng, item)}" for key, item in value.items()]
        opener, closer = "{", "}"
    else:
        return gap() + tercel.json.encode(value).decode() + gap()
    comma = "," * (bool(items) and rng.random() < 0.5)
    return gap() + opener + ",".join(items) + comma + gap() + closer + gap()


def test_comments_and_commas_go_between_any_tokens():
    value = {"a//b": ["/* no */", '\\"', "\\", ",]", {}, []], "": {"x": [1, -2.5, None, [True]]}}
    rng, memory = random.Random(1), GuardedMemory()
    for _ in range(300):
        text = written(rng, value) + rng.choice(["", "// the end"])
        assert decode(text) == decode(memory.at_end(text.encode())) == value, text


@pytest.mark.parametrize(
    "text", ["[,]", "{,}", "[1,,]", '{"a":,}', "1,", "[1/**/2]", "t/**/rue", "[1 / 2]", "#\n1"]
)
def test_what_is_still_malformed(text):
    with pytest.raises(tercel.DecodeError) as caught:
        decode(text)
    assert not isinstance(caught.value, tercel.TruncatedError)


@pytest.mark.parametrize("text", ["1 /*", "[1] /* *", "[1, /*/", "1 /", "// only", "/**/", "[1,"])
def test_what_is_truncated(text):
    with pytest.raises(tercel.TruncatedError):
        decode(text)


def test_each_option_allows_only_its_own():
    with pytest.raises(tercel.DecodeError, match="trailing comma"):
        tercel.json.decode("[1, /**/ ]", comments=True)
    with pytest.raises(tercel.DecodeError, match="invalid character"):
        tercel.json.decode("[/**/ 1,]", trailing_commas=True)


@pytest.mark.parametrize("all_errors", [False, True])
def test_positions_are_those_of_the_input(all_errors):
    text = '/* one\n é */ [1, /* € */ "x",]'.encode()
    with pytest.raises(tercel.ValidationError) as caught:
        tercel.json.decode(
            text, type=list[int], comments=True, trailing_commas=True, all_errors=all_errors
        )
    error = caught.value
    assert (error.pos, error.lineno, error.colno) == (text.index(b'"'), 2, 19)


def test_a_comment_must_be_utf8():
    with pytest.raises(UnicodeDecodeError) as caught:
        decode(b"1 /* caf\xe9 */")
    assert caught.value.pos == 8
    assert tercel.json.decode(b"1 /* caf\xe9 */", comments=True, errors="replace") == 1


def test_a_raw_holds_plain_json_and_the_input_is_untouched():
    data = bytearray(b'{"a": [1,/*x*/], "b": 2}')
    options = {"comments": True, "trailing_commas": True}
    raw = tercel.json.decode(data, type=tercel.Raw, at="$.a", **options)
    assert bytes(raw) == b"[1      ]"
    assert data == b'{"a": [1,/*x*/], "b": 2}'
    assert tercel.json.Decoder(**options).decode_lines("[1,] // a\n// b\n2") == [[1], 2]
