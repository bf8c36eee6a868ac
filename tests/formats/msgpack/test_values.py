import copy
import pickle
import struct
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytest

import tercel
from support.values import assert_same
from tercel.msgpack import Decoder, Ext, decode, encode

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (127, "7f"),
        (128, "cc80"),
        (256, "cd0100"),
        (2**16, "ce00010000"),
        (2**32, "cf0000000100000000"),
        (2**64 - 1, "cfffffffffffffffff"),
        (-32, "e0"),
        (-33, "d0df"),
        (-128, "d080"),
        (-129, "d1ff7f"),
        (-(2**15) - 1, "d2ffff7fff"),
        (-(2**31) - 1, "d3ffffffff7fffffff"),
        (-(2**63), "d38000000000000000"),
        (-0.0, "cb8000000000000000"),
        (float("inf"), "cb7ff0000000000000"),
        ({(1, 2): 3}, "8192010203"),
        ({(1, (2, ())): None}, "819201920290c0"),
        (EPOCH, "d6ff00000000"),
        (EPOCH + timedelta(microseconds=1), "d7ff00000fa000000000"),
        (EPOCH - timedelta(microseconds=1), "c70cff3b9ac618ffffffffffffffff"),
    ],
    ids=repr,
)
def test_both_ways(value, expected):
    assert encode(value).hex() == expected
    assert_same(decode(bytes.fromhex(expected)), value)


@pytest.mark.parametrize("value", [2**64, -(2**63) - 1, 10**5000], ids=["high", "low", "huge"])
def test_an_int_that_does_not_fit_is_refused_with_its_path(value):
    with pytest.raises(OverflowError) as caught:
        encode({"a": [value]})
    assert isinstance(caught.value, tercel.EncodeError)
    assert caught.value.__notes__ == ["at `$.a[0]`"]


def test_timestamps_are_exact():
    edges = [datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)]
    edges += [EPOCH + timedelta(0, 2**bits, step) for bits in (31, 32, 34) for step in (-1, 0, 1)]
    edges += [datetime(year, 3, 1, tzinfo=UTC) - timedelta(0, 1) for year in range(1, 10_000, 3)]
    assert_same(decode(encode(edges)), edges)
    zoned = datetime(2024, 1, 1, tzinfo=timezone(-timedelta(hours=3, seconds=7, microseconds=5)))
    assert_same(decode(encode(zoned)), zoned.astimezone(UTC))


def test_a_datetime_that_is_out_of_range_in_utc_is_refused():
    for moment, hours in (datetime.min, 1), (datetime.max, -1):
        with pytest.raises(OverflowError, match="date value out of range"):
            encode(moment.replace(tzinfo=timezone(timedelta(hours=hours))))


@pytest.mark.parametrize(
    "data",
    [
        b"",
        bytes(5),
        struct.pack(">Q", 10**9 << 34),
        struct.pack(">Iq", 10**9, 0),
        struct.pack(">Iq", 0, -62135596801),
        struct.pack(">Iq", 0, 253402300800),
        struct.pack(">Iq", 999_999_999, 2**63 - 1),
        struct.pack(">Iq", 0, -(2**63)),
    ],
    ids=bytes.hex,
)
def test_bad_timestamps(data):
    with pytest.raises(tercel.ValidationError, match=r"(?i)timestamp"):
        decode(encode(Ext(-1, data)))


def test_options_for_decimals_and_uuids():
    number, uuid = Decimal("1.50"), UUID(int=2**127 + 5)
    assert decode(encode([number, uuid])) == ["1.50", str(uuid)]
    assert decode(encode([number, uuid], decimal_format="number", uuid_format="hex")) == [
        1.5,
        uuid.hex,
    ]
    assert decode(encode(uuid, uuid_format="bytes")) == uuid.bytes


@pytest.mark.parametrize("size", [0, 1, 2, 3, 4, 8, 16, 17, 255, 256, 65535, 65536])
def test_extensions(size):
    for code in -128, 0, 127:
        data = bytes([code % 256]) * size
        message = encode(Ext(code, data))
        assert encode(Ext(code, memoryview(data * 2)[::2])) == message
        ext = decode(message)
        assert (ext.code, ext.data, type(ext.data)) == (code, data, bytes)


def test_ext_is_a_value():
    ext = Ext(1, b"x")
    assert ext == Ext(1, bytearray(b"x")) == copy.copy(ext) == pickle.loads(pickle.dumps(ext))
    assert Ext(2, b"x") != ext != Ext(1, b"y")
    with pytest.raises(AttributeError):
        ext.code = 2
    for arguments in (1,), ("1", b""), (1, "text"):
        with pytest.raises(TypeError):
            Ext(*arguments)
    for code in 128, -129, 2**70:
        with pytest.raises(ValueError, match="between -128 and 127"):
            Ext(code, b"")


def test_ext_hook_gets_a_view_of_the_input():
    data = bytearray(encode([Ext(5, b"abc"), EPOCH]))
    (code, view), moment = Decoder(ext_hook=lambda *pair: pair).decode(data)
    assert (code, bytes(view), moment) == (5, b"abc", EPOCH)
    assert view.obj is data
    strided = memoryview(bytes(data)[::-1])[::-1]
    assert decode(strided, ext_hook=lambda _, view: bytes(view))[0] == b"abc"


@pytest.mark.parametrize(
    ("data", "position"), [("c1", 0), ("9201c1", 2), ("818001", 1), ("81918001", 1)]
)
def test_malformed(data, position):
    with pytest.raises(tercel.DecodeError, match="malformed") as caught:
        decode(bytes.fromhex(data))
    assert (type(caught.value), caught.value.pos) == (tercel.DecodeError, position)


def test_keys_that_are_equal_in_python_are_duplicates():
    data = b"\x82\x01\x00\xc3\x01"
    assert decode(data) == {1: 1}
    with pytest.raises(tercel.DecodeError, match="Duplicate key"):
        decode(data, duplicate_keys="error")
