"""JSON's escapes. What all formats do with text is in engine/test_text.py."""

import json

import pytest

import tercel
from support.values import WIDTHS, Values, assert_same, strings_with_specials
from tercel.json import decode, encode


def compact(value, **options):
    return json.dumps(value, separators=(",", ":"), **options).encode()


@pytest.mark.parametrize("ensure_ascii", [False, True])
@pytest.mark.parametrize("width", WIDTHS)
def test_special_characters_at_every_offset(width, ensure_ascii):
    strings = strings_with_specials(width)
    keys = dict.fromkeys(strings)
    for value in strings, keys:
        text = compact(value, ensure_ascii=ensure_ascii)
        assert encode(value, ensure_ascii=ensure_ascii) == text
        assert decode(text) == value
    for string in strings:
        assert decode(encode(string, ensure_ascii=ensure_ascii)) == string


@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_every_code_point(ensure_ascii):
    for end in 0x80, 0x100, 0xD800, 0x110000:
        text = "".join(map(chr, [*range(min(end, 0xD800)), *range(0xE000, end)]))
        expected = compact(text, ensure_ascii=ensure_ascii)
        assert encode(text, ensure_ascii=ensure_ascii) == expected
        assert decode(expected) == text


@pytest.mark.parametrize("character", ["\x00", '"', "\x7f", "é", "€", "😀"])
def test_long_runs_of_the_widest_spellings(character):
    for count in 1535, 1536, 1537, 3072, 6143, 6144, 6145, 150_000:
        for ensure_ascii in False, True:
            text = compact(character * count, ensure_ascii=ensure_ascii)
            assert encode(character * count, ensure_ascii=ensure_ascii) == text
            assert decode(text) == character * count


@pytest.mark.parametrize("seed", range(3))
def test_random_documents_against_the_standard_library(seed):
    for document in Values(seed).documents(60):
        assert_same(json.loads(encode(document)), document)
        for options in {}, {"ensure_ascii": False}, {"indent": 3}, {"separators": (" , ", " : ")}:
            text = json.dumps(document, **options)
            assert_same(decode(text), document)
            assert_same(decode(text.encode()), document)


def test_every_escape_is_read():
    assert decode(rb'"\"\\\/\b\f\n\r\t\u0000\u00e9\u00E9\uD83D\ude00"') == '"\\/\b\f\n\r\t\0éé😀'


def test_no_other_escape_is_read():
    for byte in set(range(256)) - set(b'"\\/bfnrt'):
        with pytest.raises(tercel.DecodeError):
            decode(b'"\\%c" ' % byte + b" " * 8)
    for byte in set(range(256)) - set(b"0123456789abcdefABCDEF"):
        for place in range(4):
            with pytest.raises(tercel.DecodeError):
                decode(b'"\\u%s%c%s"' % (b"0" * place, byte, b"0" * (3 - place)))


@pytest.mark.parametrize("lead", [b"", b"\\n", "é".encode()])
def test_a_raw_control_character_is_refused_at_every_offset(lead):
    for offset in range(135):
        with pytest.raises(tercel.DecodeError) as caught:
            decode(b'"%s%s%c%s"' % (lead, b"a" * offset, offset % 32, b"a" * (offset % 3 * 40)))
        assert caught.value.pos == 1 + len(lead) + offset


def test_whitespace_of_every_length():
    for length in range(135):
        gap = (" \t\r\n" * 40)[length % 4 :][:length]
        tokens = ["", "{", '"a"', ":", "[", "1", ",", "{", "}", "]", ",", '"b"', ":", "0", "}", ""]
        assert decode(gap.join(tokens)) == {"a": [1, {}], "b": 0}


def test_nothing_else_is_whitespace():
    for byte in set(range(256)) - set(b" \t\r\n"):
        for offset in 1, 2, 31, 64:
            with pytest.raises(tercel.DecodeError):
                decode(b"[1" + b" " * offset + bytes([byte]) + b" " * 70 + b",2]")


@pytest.mark.parametrize(
    ("escapes", "replaced"),
    [
        (r"\ud83d", "\ufffd"),
        (r"\ude00", "\ufffd"),
        (r"a\ud83db", "a\ufffdb"),
        (r"\ud83d\n", "\ufffd\n"),
        (r"\ud83d\u0041", "\ufffdA"),
        (r"\ude00\ud83d", "\ufffd\ufffd"),
        (r"\ud83d\ud83d\ude00", "\ufffd😀"),
    ],
)
def test_escaped_lone_surrogates(escapes, replaced):
    data = f'{{"{escapes}":"{escapes}"}}'
    with pytest.raises(tercel.DecodeError, match="surrogate"):
        decode(data)
    ignored = replaced.replace("\ufffd", "")
    assert decode(data, errors="replace") == {replaced: replaced}
    assert decode(data, errors="ignore") == {ignored: ignored}


def test_a_str_to_decode_may_not_have_a_lone_surrogate():
    with pytest.raises(tercel.DecodeError) as caught:
        decode('["é\ud800"]')
    assert isinstance(caught.value, UnicodeEncodeError)
    assert (caught.value.pos, caught.value.colno) == (4, 4)
    assert decode('["é\ud800"]', errors="replace") == ["é\ufffd"]
    assert decode('["é\ud800"]', errors="ignore") == ["é"]


def test_a_subclass_of_str_is_decoded():
    class Text(str):
        pass

    for character in WIDTHS.values():
        assert decode(Text(f'["{character}"]')) == [character]
