import copy
import pickle
import re
import struct
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal, localcontext
from types import MappingProxyType
from uuid import UUID

import pytest

import tercel
from support.child import call_in_child
from support.guarded import GuardedMemory
from support.values import assert_same, mutations, nested
from tercel.bson import (
    Binary,
    Code,
    DateTimeMS,
    Decimal128,
    Encoder,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
    decode,
    encode,
)

# Each value, with its element's type and content.
ELEMENTS = [
    (2**31 - 1, "10", "ffffff7f"),
    (2**31, "12", "0000008000000000"),
    (-(2**31), "10", "00000080"),
    (-(2**63), "12", "0000000000000080"),
    (Int64(1), "12", "0100000000000000"),
    (b"ab", "05", "02000000006162"),
    (Binary(b"ab", 128), "05", "02000000806162"),
    (Binary(b"ab", 2), "05", "0600000002020000006162"),
    (Binary(b"ab", 4), "05", "02000000046162"),
    (UUID(int=1), "05", "1000000004" + "00" * 15 + "01"),
    (ObjectId("0123456789abcdef01234567"), "07", "0123456789abcdef01234567"),
    (datetime(1969, 12, 31, 23, 59, 59, 999_000, tzinfo=UTC), "09", "ffffffffffffffff"),
    (DateTimeMS(253402300800000), "09", "00dc1fd277e60000"),
    (DateTimeMS(-(2**63)), "09", "0000000000000080"),
    (Regex("é", "im"), "0b", "c3a900696d00"),
    (Code("f"), "0d", "020000006600"),
    (Code("f", {"a": None}), "0f", "12000000020000006600080000000a610000"),
    (Timestamp(1, 2), "11", "0200000001000000"),
    (Decimal128("0.1"), "13", "01000000000000000000000000003e30"),
    (MinKey(), "ff", ""),
    (MaxKey(), "7f", ""),
]
VALUES = [value for value, _, _ in ELEMENTS]


def round_trip(value, **options):
    return decode(encode({"v": value}, **options))["v"]


@pytest.mark.parametrize(("value", "kind", "content"), ELEMENTS, ids=map(repr, VALUES))
def test_both_ways(value, kind, content):
    body = bytes.fromhex(f"{kind}7600{content}00")
    message = struct.pack("<i", 4 + len(body)) + body
    assert encode({"v": value}) == message
    decoded = decode(message)["v"]
    assert (decoded, type(decoded)) == (value, type(value))


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_the_classes_are_values(value):
    for twin in copy.deepcopy(value), pickle.loads(pickle.dumps(value)):
        assert (twin, type(twin), hash(twin)) == (value, type(value), hash(value))
    assert VALUES.count(value) == 1


def test_sizes_are_filled_in_after_a_sink_has_taken_them():
    value = {"a": [Code("x" * 200_000, {"b": [Binary(bytes(200_000), 9), *VALUES]}), *VALUES]}
    buffer = bytearray()
    Encoder().encode_into(value, buffer)
    assert buffer == encode(value)
    assert decode(buffer) == value


def test_datetimes_are_cut_to_milliseconds_in_utc():
    for moment in datetime.min, datetime.max, datetime(1969, 12, 31, 23, 59, 59, 999_999):
        cut = moment.replace(microsecond=moment.microsecond // 1000 * 1000, tzinfo=UTC)
        assert_same(round_trip(moment), cut)
    zone = timezone(timedelta(hours=2))
    assert_same(round_trip(datetime(2024, 1, 1, 2, tzinfo=zone)), datetime(2024, 1, 1, tzinfo=UTC))
    assert round_trip(datetime.min.replace(tzinfo=zone)) == DateTimeMS(-62135604000000)


def test_other_types():
    assert round_trip([date(2024, 1, 2), {1: 2}, {3}]) == ["2024-01-02", {"1": 2}, [3]]
    assert round_trip(re.compile(b"a+", re.I | re.S)) == Regex("a+", "is")
    assert round_trip(Decimal("1.50"), decimal_format="string") == "1.50"
    assert round_trip(UUID(int=1), uuid_format="canonical") == str(UUID(int=1))
    assert decode(encode(MappingProxyType({"a": MappingProxyType({})}))) == {"a": {}}


@pytest.mark.parametrize("text", ["-0.00", "9" * 34 + "E+6111", "1E-6176", "NaN", "-Infinity"])
def test_decimals_are_exact_in_any_context(text):
    with localcontext(prec=2, Emin=-3, Emax=3):
        assert str(round_trip(Decimal(text)).to_decimal()) == str(Decimal(text))


@pytest.mark.parametrize(
    "value",
    [
        2**63,
        -(2**63) - 1,
        Int64(2**63),
        Decimal("1" * 35),
        Decimal("1E+7000"),
        Decimal("1E-7000"),
        {"a\0b": 1},
        {"é" * 70 + "\0": 1},
        Regex("a\0"),
        Regex("\ud800"),
        Code("\ud800"),
        Code("f", [1]),
        tercel.Raw(b"\x05\0\0\0"),
    ],
    ids=lambda value: ascii(value)[:24].partition(" object")[0],
)
def test_what_does_not_fit_is_refused_with_its_path(value):
    with pytest.raises(tercel.EncodeError) as caught:
        encode({"a": [value]})
    assert caught.value.__notes__[0].startswith("at `$.a[0]")


@pytest.mark.parametrize("value", [None, 1, "a", b"a", [], (), Int64(1), Code("f", {})], ids=repr)
def test_the_top_level_is_a_mapping(value):
    with pytest.raises(TypeError, match="must be a mapping") as caught:
        encode(value)
    assert isinstance(caught.value, tercel.EncodeError)


def test_scopes_count_as_nesting():
    with pytest.raises(RecursionError):
        encode(nested(1100, lambda inner: {"c": Code("f", inner)}, {}))
    message = encode(nested(20, lambda inner: {"c": Code("f", inner)}, {}))
    with pytest.raises(RecursionError):
        decode(message, max_depth=20)


def test_new_object_ids():
    before = datetime.now(UTC).replace(microsecond=0)
    ids = [ObjectId() for _ in range(1000)]
    assert len(set(ids)) == 1000
    assert before <= ids[0].generation_time <= datetime.now(UTC)
    assert ObjectId(str(ids[0])) == ObjectId(ids[0].binary) == ids[0]


@pytest.mark.parametrize(
    "call",
    [
        "ObjectId(b'short')",
        "ObjectId('z' * 24)",
        "ObjectId(1)",
        "Binary(b'', 256)",
        "Binary('text')",
        "Timestamp(2**32, 0)",
        "Timestamp(0, -1)",
        "DateTimeMS(2**63)",
        "Regex(b'a')",
        "Code(b'f')",
        "Decimal128(1.5)",
    ],
)
def test_misuse_of_the_classes(call):
    with pytest.raises((TypeError, ValueError)):
        eval(call)


def decode_damaged_elements():
    memory, accepted = GuardedMemory(), 0
    for seed, value in enumerate(VALUES):
        for data in mutations(encode({"v": value}), seed, 500, bytes(range(24)) + b"\x7f\x80\xff"):
            try:
                decoded = decode(memory.at_end(data))
            except tercel.DecodeError as error:
                assert 0 <= error.pos <= len(data), data.hex()
            else:
                assert encode(decode(encode(decoded))) == encode(decoded), data.hex()
                accepted += 1
    assert 500 < accepted < 8000


def test_damaged_elements_raise_only_decode_errors():
    call_in_child(decode_damaged_elements)
