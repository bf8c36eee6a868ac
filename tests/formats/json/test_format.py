import json

import pytest

import tercel
from support.values import Values
from tercel.json import format

LAYOUTS = {
    -1: {"separators": (",", ":")},
    0: {},
    1: {"indent": 1},
    2: {"indent": 2},
    70: {"indent": 70},
}


@pytest.mark.parametrize("indent", LAYOUTS)
def test_layouts_are_the_standard_librarys(indent):
    for document in Values(indent).documents(25):
        expected = json.dumps(document, ensure_ascii=False, **LAYOUTS[indent])
        text = json.dumps(document, ensure_ascii=False, indent="\t")
        assert format(text, indent=indent) == expected
        assert format(bytearray(text.encode()), indent=indent) == expected.encode()


def test_tokens_keep_their_spelling():
    text = r'{"\u0061":[1.00,1E+400,-0,"\/",123456789012345678901234567890],"a":{}}'
    assert format(format(text), indent=-1) == text


def test_the_default_is_two_spaces():
    assert format(b"[1,[ ]]") == b"[\n  1,\n  []\n]"


def test_a_large_message():
    rows = [{"id": n, "text": "x" * (n % 5000)} for n in range(0, 20_000, 97)]
    assert format(json.dumps(rows)) == json.dumps(rows, indent=2)


@pytest.mark.parametrize("data", [b"", b"[1,]", b'{"a" 1}', b"1 2", b'"\xff"', b'{"\xff":1}'])
def test_errors_are_those_of_decode(data):
    errors = []
    for function in format, tercel.json.decode:
        with pytest.raises(tercel.DecodeError) as caught:
            function(data)
        errors.append((type(caught.value), str(caught.value), caught.value.pos))
    assert errors[0] == errors[1]


def test_depth_is_limited():
    assert format("[" * 1024 + "]" * 1024, indent=-1) == "[" * 1024 + "]" * 1024
    with pytest.raises(RecursionError):
        format("[" * 1025 + "]" * 1025)


def test_an_absurd_indent_is_refused():
    with pytest.raises((MemoryError, OverflowError)):
        format("[1]", indent=2**62)
