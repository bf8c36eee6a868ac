"""RFC 8949's deterministic encoding (section 4.2.1)."""

import contextlib
import math
import struct

import pytest

import tercel
from support.formats import BY_NAME
from support.values import Values
from tercel.cbor import Encoder, decode, encode

canonical = Encoder(canonical=True).encode


def shortest(value):
    for head, code in (b"\xf9", ">e"), (b"\xfa", ">f"):
        with contextlib.suppress(OverflowError):
            if struct.unpack(code, packed := struct.pack(code, value))[0] == value:
                return head + packed
    return b"\xfb" + struct.pack(">d", value)


def reference(value):
    """The deterministic encoding, put together from the ordinary one."""
    if isinstance(value, float):
        return shortest(value)
    if not isinstance(value, list | dict):
        return encode(value)
    size = encode(len(value))
    if isinstance(value, list):
        return bytes([size[0] | 0x80]) + size[1:] + b"".join(map(reference, value))
    entries = sorted((reference(key), reference(item)) for key, item in value.items())
    return bytes([size[0] | 0xA0]) + size[1:] + b"".join(key + item for key, item in entries)


def test_floats_take_the_shortest_form_that_is_exact():
    values = Values(1)
    floats = [*struct.unpack(">65536e", b"".join(bits.to_bytes(2) for bits in range(65536)))]
    floats += struct.unpack(">5000f", values.randbytes(20_000))
    floats += [
        m * 2.0**e for e in range(-152, 130) for m in (1, 1 + 2**-10, 1 + 2**-11, 1 + 2**-24)
    ]
    floats += [65520.0, 1e300, 5e-324, 3.4028235677973366e38]
    floats = [value for value in floats if not math.isnan(value)]
    assert canonical(floats) == reference(floats)
    assert canonical([math.nan, -math.nan]).hex() == "82f97e00f97e00"


def test_random_documents():
    for document in Values(2, BY_NAME["cbor"]).documents(100):
        assert canonical(document) == reference(document)


def test_keys_and_members_are_in_the_order_of_their_bytes():
    keys = [10, 100, -1, "z", "aa", (100,), (-1,), False]
    assert list(decode(canonical(dict.fromkeys(reversed(keys))))) == keys
    assert canonical(set(keys)) == b"\xd9\x01\x02" + encode(keys)


def test_a_hook_sees_each_key_once():
    seen = []
    message = encode({2j: 0, 1j: 0}, canonical=True, enc_hook=lambda z: seen.append(z) or z.imag)
    assert (list(decode(message)), seen) == ([1.0, 2.0], [2j, 1j])


def test_keys_with_the_same_encoding_are_refused():
    with pytest.raises(tercel.EncodeError, match="same encoding"):
        canonical({math.nan: 1, float("nan"): 2})


def test_it_does_not_go_with_order():
    with pytest.raises(ValueError, match="canonical"):
        Encoder(canonical=True, order="sorted")
