"""The same bytes, values and messages as msgspec."""

import pytest

import tercel
from support.values import Values, mutations, rich_values

MESSAGE = (
    rb'{"a": [true, false, null, -1.5e+10, 0,12], "\u00e9\ud83d\ude00\n": "xy", "c": {"d":[]}}'
)


def outcome(function, *arguments, **options):
    try:
        return repr(function(*arguments, **options))
    except Exception as error:
        return f"error: {error}"


@pytest.mark.parametrize("order", [None, "deterministic", "sorted"])
def test_output(msgspec, order):
    for value in Values(1).documents(60) + rich_values(2, 300):
        assert tercel.json.encode(value, order=order) == msgspec.json.encode(value, order=order)


def test_damaged_messages(msgspec):
    alphabet = b'{}[]",:\\u0123456789.eE-+ tfn\n\x00\xff\xc3d'
    for data in mutations(MESSAGE, 1, 6000, alphabet):
        data += b" " * 12  # near the end, msgspec calls some malformed input truncated
        assert outcome(tercel.json.decode, data) == outcome(msgspec.json.decode, data), data


def test_truncated_messages(msgspec):
    for size in range(len(MESSAGE)):
        data = MESSAGE[:size]
        assert outcome(tercel.json.decode, data) == outcome(msgspec.json.decode, data), data


@pytest.mark.parametrize("data", [b"[t]", b'["\\u"]', b'"\\ud83d"'])
def test_input_that_more_bytes_cannot_mend_is_not_called_truncated(data):
    with pytest.raises(tercel.DecodeError, match="malformed") as caught:
        tercel.json.decode(data)
    assert not isinstance(caught.value, tercel.TruncatedError)


@pytest.mark.parametrize("indent", [-1, 0, 2, 5])
def test_format(msgspec, indent):
    assert tercel.json.format(MESSAGE, indent=indent) == msgspec.json.format(MESSAGE, indent=indent)


@pytest.mark.parametrize(
    "call",
    [
        "encode(object())",
        "encode({None: 1})",
        "encode({1: 1}, order='sorted')",
        "encode({1, 'a'}, order='sorted')",
        "encode('\\ud800')",
        "encode(1, order='up')",
        "encode(1, enc_hook=1)",
        "encode()",
        "encode(1, 2)",
        "decode(1)",
        "decode(b'1e999')",
        "decode(b'9' * 5000)",
        "decode('\"\\ud800\"')",
        "Encoder(decimal_format='x')",
        "Encoder(uuid_format='x')",
        "Encoder().encode_into(1, bytearray(), -2)",
        "Encoder().encode_into(1, bytearray(), 'x')",
        "Encoder().encode_lines(1)",
        "Decoder(float_hook=1)",
        "Decoder().decode_lines(b'1 2\\n[3][4]')",
    ],
)
def test_misuse(msgspec, call):
    assert outcome(eval, call, {}, vars(tercel.json)) == outcome(eval, call, {}, vars(msgspec.json))
