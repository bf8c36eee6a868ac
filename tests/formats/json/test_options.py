import json
import math
from decimal import Decimal
from uuid import UUID

import pytest

import tercel
from support.values import Values, assert_same, nested
from tercel.json import Decoder, Encoder, decode, encode

NOT_FINITE = [math.nan, math.inf, -math.inf]
LAYOUT = {"a": [], "b": {}, "c": [1, [2.5, {"d": None}], {}], "é": {"f": (True, "x")}, 5: [[]]}


@pytest.mark.parametrize("indent", [0, 1, 2, 4, 33, 300, "", "\t", " \t"])
def test_indent_is_the_standard_librarys(indent):
    for value in LAYOUT, [], 1, nested(70, lambda inner: {"k": [inner, 0]}):
        expected = json.dumps(value, indent=indent, ensure_ascii=False).encode()
        assert encode(value, indent=indent) == expected


def test_indent_goes_with_order_and_hooks():
    options = {"indent": 2, "order": "sorted", "enc_hook": lambda z: {"re": z.real, "im": z.imag}}
    expected = json.dumps({"a": [3, 4], "b": {"im": 2.0, "re": 1.0}}, indent=2)
    assert encode({"b": 1 + 2j, "a": {4, 3}}, **options).decode() == expected


@pytest.mark.parametrize("indent", [-1, 10**30, "x", " \0", "\u00a0", " " * 2000])
def test_indent_must_be_whitespace(indent):
    with pytest.raises(ValueError, match="`indent` must be"):
        Encoder(indent=indent)


def test_nan():
    assert encode(NOT_FINITE) == b"[null,null,null]"
    assert encode(NOT_FINITE, nan="literal") == b"[NaN,Infinity,-Infinity]"
    for value in NOT_FINITE:
        with pytest.raises(tercel.EncodeError, match="JSON cannot hold") as caught:
            encode({"a": [value]}, nan="error")
        assert caught.value.__notes__ == ["at `$.a[0]`"]


@pytest.mark.parametrize("padding", ["", " " * 80], ids=len)
def test_allow_nan(padding):
    assert repr(decode("[NaN,Infinity,-Infinity]" + padding, allow_nan=True)) == "[nan, inf, -inf]"
    for word in "NaN", "Infinity", "-Infinity":
        with pytest.raises(tercel.DecodeError):
            decode(word + padding)
    for word in "nan", "-NaN", "Inf", "+Infinity", "NaNa", "1Infinity", "--Infinity":
        with pytest.raises(tercel.DecodeError):
            decode(word + padding, allow_nan=True)


def test_float_hook_is_given_the_text_of_each_float():
    text = f"[1, 1.10, -0.0, 1E400, {10**30}, 0.{'1' * 40}]"
    expected = [1, "1.10", "-0.0", "1E400", 10**30, "0." + "1" * 40]
    assert decode(text, float_hook=str) == expected
    assert_same(Decoder(float_hook=Decimal).decode(b'{"a": 0.10}'), {"a": Decimal("0.10")})


def test_a_value_error_from_float_hook_is_a_validation_error():
    with pytest.raises(tercel.ValidationError, match=r"invalid literal.* - at `\$\[1\]`") as caught:
        decode(b"[1, 2.5]", float_hook=int)
    assert type(caught.value.__cause__) is ValueError
    with pytest.raises(KeyError):
        decode(b"2.5", float_hook={}.__getitem__)


def test_canonical_keys_are_in_the_order_of_utf16():
    keys = ["", "\n", "1", "10", "2", "a", "é", "😀", "\ufb33"]
    data = encode({int(k) if k.isdigit() else k: 0 for k in reversed(keys)}, canonical=True)
    assert list(decode(data)) == keys


def test_canonical_output_does_not_depend_on_insertion_order():
    values = Values(1)
    entries = list({values.text(): values.double() for _ in range(200)}.items())
    expected = sorted(entries, key=lambda entry: entry[0].encode("utf-16-be"))
    data = encode([dict(entries)], canonical=True)
    assert list(json.loads(data, parse_int=float)[0].items()) == expected
    assert encode([dict(reversed(entries))], canonical=True) == data


@pytest.mark.parametrize("value", [*NOT_FINITE, 2**53 + 1, -(2**53) - 1, 2**70, {1: 0, "1": 0}])
def test_what_canonical_refuses(value):
    with pytest.raises(tercel.EncodeError):
        encode([value], canonical=True)


def test_canonical_takes_the_largest_exact_integers():
    assert decode(encode([2**53, -(2**53)], canonical=True)) == [2**53, -(2**53)]


@pytest.mark.parametrize("other", [{"indent": 0}, {"order": "sorted"}, {"ensure_ascii": True}])
def test_canonical_goes_with_no_other_layout(other):
    with pytest.raises(ValueError, match="canonical"):
        Encoder(canonical=True, **other)
    with pytest.raises(ValueError, match="canonical"):
        encode(1, canonical=True, **other)


def test_decimal_format():
    values = [Decimal("1.10"), Decimal("-1E+3")]
    assert encode(values) == b'["1.10","-1E+3"]'
    assert encode(values, decimal_format="number") == b"[1.10,-1E+3]"
    assert encode(values, decimal_format="number", canonical=True) == b"[1.1,-1000]"
    assert encode(values, decimal_format=int) == b"[1,-1000]"
    with pytest.raises(tercel.EncodeError):
        encode(Decimal("NaN"), decimal_format="number")
    with pytest.raises(TypeError, match="containing a Decimal"):
        encode(values, decimal_format=lambda value: [value])


def test_uuid_format():
    for number in 0, 1, 2**120 - 1, 2**120, 0x0123456789ABCDEF_FEDCBA9876543210, 2**128 - 1:
        value = UUID(int=number)
        assert decode(encode({value: value})) == {str(value): str(value)}
        assert decode(encode({value: value}, uuid_format="hex")) == {value.hex: value.hex}
    with pytest.raises(ValueError, match="`uuid_format` must be"):
        Encoder(uuid_format="bytes")


def test_encode_lines():
    assert Encoder().encode_lines([]) == b""
    assert Encoder().encode_lines(iter([{"a": "\n"}, 2])) == b'{"a":"\\n"}\n2\n'
    assert Encoder(indent=2).encode_lines([[1, 2]]) == b"[1,2]\n"
    assert Encoder().encode_lines([None] * 100_000) == b"null\n" * 100_000
    with pytest.raises(ZeroDivisionError):
        Encoder().encode_lines(1 / n for n in (1, 0))
    with pytest.raises(TypeError) as caught:
        Encoder().encode_lines([1, {"a": object()}])
    assert caught.value.__notes__ == ["at `$[1].a`"]


def test_decode_lines():
    assert Decoder().decode_lines(b"") == Decoder().decode_lines(b" \n\n") == []
    assert Decoder().decode_lines('{"é":1}\r\n\r\n[]\n3') == [{"é": 1}, [], 3]
    with pytest.raises(tercel.DecodeError) as caught:
        Decoder().decode_lines(b"1\n2\n[?]\n")
    assert (caught.value.lineno, caught.value.colno) == (3, 2)
    with pytest.raises(tercel.TruncatedError):
        Decoder().decode_lines(b"1\n[2")


def test_keys_that_differ_only_in_spelling_are_duplicates():
    for _ in range(4):
        assert decode(rb'{"a":1,"\u0061":2}') == {"a": 2}
        with pytest.raises(tercel.DecodeError, match="Duplicate key 'a'"):
            decode(rb'{"a":1,"\u0061":2}', duplicate_keys="error")
