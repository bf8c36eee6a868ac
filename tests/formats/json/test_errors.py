import pytest

import tercel
from tercel.json import decode


def error_for(data, **options):
    with pytest.raises(tercel.DecodeError) as caught:
        decode(data, **options)
    return caught.value


@pytest.mark.parametrize(
    ("before", "rest", "problem"),
    [
        ("", "?", "invalid character"),
        ("[1,\n 2,\n ", "]", "trailing comma in array"),
        ('{"a": 1,', "}", "trailing comma in object"),
        ("[1 ", "2]", "expected ',' or ']'"),
        ('{"é😀": 1 ', '"b"', "expected ',' or '}'"),
        ('{\r\n"a" ', "1}", "expected ':'"),
        ("{", "1: 2}", "object keys must be strings"),
        ("[tru", "x]", "invalid character"),
        ("[0", "1]", "invalid number"),
        ("[1.", "]", "invalid number"),
        ('\n\n"ab\\', 'x"', "invalid escape character in string"),
        ('"\\u12', 'g4"', "invalid character in unicode escape"),
        ('"ab', '\\udc00"', "invalid utf-16 surrogate pair"),
        ('"ab', '\n"', "invalid character"),
        ("{}\n", "{}", "trailing characters"),
        ("1", "\0", "trailing characters"),
    ],
)
def test_the_position_is_the_offending_bytes(before, rest, problem):
    for data in before + rest, (before + rest).encode(), before + rest + " " * 80:
        error = error_for(data)
        assert type(error) is tercel.DecodeError
        assert str(error).startswith(f"JSON is malformed: {problem} (byte ")
        assert error.pos == len(before.encode())
        assert error.lineno == before.count("\n") + 1
        assert error.colno == len(before.rpartition("\n")[2]) + 1


def test_every_prefix_is_truncated():
    data = rb' {"a": [true, false, null, -1.5e+10, 0], "\u00e9\ud83d\ude00\n": "%s", "c": NaN}'
    data %= "é€😀".encode()
    for size in range(len(data)):
        error = error_for(data[:size], allow_nan=True)
        assert (type(error), error.pos) == (tercel.TruncatedError, size)


def test_the_note_has_the_place_and_the_excerpt_has_the_text():
    error = error_for('{"a": [1,\n  {"b c": ?}]}')
    assert error.__notes__ == ["at `$.a[1]['b c']`, byte 20, line 2, column 11"]
    assert error.excerpt == '  {"b c": ?}]}\n          ^'


def test_the_note_is_short_for_a_long_line():
    error = error_for("[" * 500 + '{"' + "k" * 5000 + '":' + " " * 5000 + "?" * 5000)
    assert len(error.__notes__[0]) < 500


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\xef\xbb\xbf{}", "byte-order mark"),
        ("{}".encode("utf-16"), "UTF-16"),
        ("{}".encode("utf-16-le"), "UTF-16"),
        ("{}".encode("utf-32-be"), "UTF-32"),
        (b"\x1f\x8b\x08\x00", "gzip"),
        (b"[1, // one\n]", "no comments"),
        (b"[1 /* one */]", "`comments=True`"),
        (b"[1,]", "`trailing_commas=True`"),
        (b'{"a": 1, }', "`trailing_commas=True`"),
        (b"{'a': 1}", "double quotes"),
        (b"[NaN]", "allow_nan"),
        (b"[-Infinity]", "allow_nan"),
        (b'{"city": "K\xf6ln"}', "not UTF-8"),
    ],
)
def test_the_note_names_a_likely_cause(data, cause):
    assert cause in error_for(data).__notes__[0]


@pytest.mark.parametrize("before", [b'{"city": "K', b'{"city": "\\u00e9\\n\xc3\xa9', b'{"K'])
def test_bad_utf8_has_its_own_position(before):
    error = error_for(before + b'\xf6ln": 1}')
    assert isinstance(error, UnicodeDecodeError)
    assert error.pos == len(before)


@pytest.mark.parametrize("source", [None, 1, ["1"]])
def test_the_input_must_be_text_or_a_buffer(source):
    with pytest.raises(TypeError):
        decode(source)
