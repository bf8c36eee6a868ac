import copy
import math
import pickle
import struct
import sys
import threading
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal, localcontext
from fractions import Fraction
from ipaddress import ip_address, ip_interface, ip_network
from uuid import UUID

import pytest

import tercel
from support.child import call_in_child
from support.values import assert_same, mutations
from tercel.cbor import UNDEFINED, FrozenDict, Simple, Tag, decode, encode

BOTH_WAYS = [
    (23, "17"),
    (24, "1818"),
    (-25, "3818"),
    (2**63, "1b8000000000000000"),
    (2**64 - 1, "1bffffffffffffffff"),
    (-(2**63) - 1, "3b8000000000000000"),
    (-(2**64), "3bffffffffffffffff"),
    (2**64, "c249010000000000000000"),
    (-(2**64) - 1, "c349010000000000000000"),
    (1.5, "fb3ff8000000000000"),
    (Decimal("273.15"), "c48221196ab3"),
    (Decimal("-1.00E+5"), "c482033863"),
    (Fraction(-1, 3), "d81e822003"),
    (UUID(int=1), "d82550" + "00" * 15 + "01"),
    (date(1940, 10, 9), "d903ec6a" + b"1940-10-09".hex()),
    (datetime(2013, 3, 21, 20, 4, tzinfo=UTC), "c074" + b"2013-03-21T20:04:00Z".hex()),
    (ip_address("192.0.2.1"), "d83444c0000201"),
    (ip_network("192.0.2.0/24"), "d83482181843c00002"),
    (ip_interface("192.0.2.1/24"), "d8348244c00002011818"),
    (ip_network("2001:db8::/32"), "d8368218204420010db8"),
    (ip_address("fe80::1%eth0"), "d8368350fe80" + "00" * 13 + "01f66465746830"),
    ({1}, "d901028101"),
    ({frozenset({(1,)}): 0}, "a1d9010281810100"),
    ({(1, (2,)): 0}, "a18201810200"),
    ({FrozenDict({1: (2,)}): 0}, "a1a101810200"),
    ({Tag(99, (1,)): [2]}, "a1d86381018102"),
    (Tag(2**64 - 1, Tag(6, None)), "dbffffffffffffffffc6f6"),
    ([Simple(0), Simple(19), Simple(32), UNDEFINED], "84e0f3f820f7"),
]
READ_ONLY = [
    ("1b0000000000000001", 1),
    ("c240", 0),
    ("c25f41014100ff", 256),
    ("c120", datetime(1969, 12, 31, 23, 59, 59, tzinfo=UTC)),
    ("c1f93e00", datetime(1970, 1, 1, 0, 0, 1, 500_000, tzinfo=UTC)),
    ("c0781e" + b"1999-12-31T23:59:59.999999600Z".hex(), datetime(2000, 1, 1, tzinfo=UTC)),
    ("c5822003", Decimal("1.5")),
    ("c5820203", Decimal(12)),
    ("d8643929b3", date(1940, 10, 9)),
    ("d9d9f7d9d9f701", 1),
    ("5fff", b""),
    ("7f6062c3a96161ff", "éa"),
    ("9f9fffbfffff", [[], {}]),
    ("bf7f6161ff019f01ff02ff", {"a": 1, (1,): 2}),
    ("d901029f0101ff", {1}),
]


@pytest.mark.parametrize(("value", "data"), BOTH_WAYS, ids=[data[:24] for _, data in BOTH_WAYS])
def test_both_ways(value, data):
    assert encode(value).hex() == data
    assert_same(decode(bytes.fromhex(data)), value)


@pytest.mark.parametrize(("data", "value"), READ_ONLY, ids=[data[:24] for data, _ in READ_ONLY])
def test_other_spellings(data, value):
    assert_same(decode(bytes.fromhex(data)), value)


def all_examples():
    items = [data for _, data in BOTH_WAYS] + [data for data, _ in READ_ONLY]
    return list(map(bytes.fromhex, items))


def test_every_prefix_is_truncated():
    for data in all_examples():
        for size in range(len(data)):
            with pytest.raises(tercel.TruncatedError):
                decode(data[:size])


def decode_damaged_tags():
    refused = 0
    for seed, original in enumerate(all_examples()):
        for data in mutations(original, seed, 250):
            try:
                value = decode(data)
            except tercel.DecodeError as error:
                assert 0 <= error.pos <= len(data), data.hex()
                refused += 1
            else:
                assert len(encode(decode(encode(value)))) == len(encode(value)), data.hex()
    assert 1000 < refused < 10_000


def test_damaged_tags_raise_only_decode_errors():
    call_in_child(decode_damaged_tags)


def test_every_float16():
    values = struct.unpack(">65536e", b"".join(bits.to_bytes(2) for bits in range(65536)))
    message = b"\x9a\0\1\0\0" + b"".join(b"\xf9" + bits.to_bytes(2) for bits in range(65536))
    assert repr(decode(message)) == repr(list(values))


@pytest.mark.parametrize(
    ("data", "position"),
    [
        ("ff", 0),
        ("8207ff", 2),
        ("a1ff", 1),
        ("bf01ff", 2),
        ("c6ff", 1),
        ("1c", 0),
        ("1f", 0),
        ("df01", 0),
        ("fc", 0),
        ("f81f", 0),
        ("5f6161ff", 1),
        ("7f7fffff", 1),
        ("7f61c361a9ff", 2),
    ],
)
def test_malformed(data, position):
    with pytest.raises(tercel.DecodeError) as caught:
        decode(bytes.fromhex(data))
    assert not isinstance(caught.value, tercel.TruncatedError)
    assert caught.value.pos == position


@pytest.mark.parametrize(
    ("tag", "content"),
    [
        (0, 1),
        (0, "2013-03-21T20:04:00"),
        (0, "2013-02-30T20:04:00Z"),
        (0, "9999-12-31T23:59:59.9999999Z"),
        (1, "1"),
        (1, True),
        (1, math.nan),
        (1, math.inf),
        (1, 2**63),
        (2, "text"),
        (2, b"\xff" * 100_000),
        (4, [1]),
        (4, [1.0, 1]),
        (4, [2**64 - 1, 1]),
        (4, [-(2**63), 1]),
        (5, [10**9, 1]),
        (30, [1, 0]),
        (37, b"short"),
        (52, b"12345"),
        (52, [33, b""]),
        (52, [8, b"\1\1"]),
        (54, [b"1234", 8]),
        (100, 10**7),
        (258, {}),
        (1004, "20240101"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_content_that_does_not_suit_its_tag(tag, content):
    with pytest.raises(tercel.ValidationError, match=rf"tag {tag}\b.* - at `\$\[1\]`") as caught:
        decode(encode([0, Tag(tag, content)]))
    assert caught.value.pos == 2


def test_decimals_ignore_the_context():
    value = Decimal("1234567890.1234567890123456789012345678901234567890e-999990")
    with localcontext(prec=3, Emin=-5):
        assert_same(decode(encode(value)), value)


def test_datetimes():
    assert decode(encode(datetime(2024, 1, 2))) == "2024-01-02T00:00:00"
    for offset in timedelta(hours=-3, minutes=-30), timedelta(minutes=19, seconds=32):
        moment = datetime(1900, 1, 1, microsecond=1, tzinfo=timezone(offset))
        assert decode(encode(moment)) == moment


def test_text_in_place_of_tags():
    value = [Decimal("1.50"), UUID(int=1)]
    message = encode(value, decimal_format="string", uuid_format="hex")
    assert decode(message) == ["1.50", value[1].hex]


@pytest.mark.parametrize("value", [10**5000, Decimal("1" * 5000)], ids=type)
def test_numbers_past_the_limit_on_digits_are_refused(value):
    with pytest.raises(tercel.EncodeError) as caught:
        encode({"a": [value]})
    assert caught.value.__notes__ == ["at `$.a[0]`"]


def test_tag_hook_gets_unknown_tags_from_the_inside_out():
    message = encode([Tag(99, [Tag(98, 1)]), date(2024, 1, 1), {Tag(97, 2): 0}])
    expected = [(99, [(98, 1)]), date(2024, 1, 1), {(97, 2): 0}]
    assert decode(message, tag_hook=lambda *pair: pair) == expected
    for value in {Tag(97, 2): 0}, {Tag(97, 2)}:
        with pytest.raises(tercel.DecodeError):
            decode(encode(value), tag_hook=lambda *_: bytearray())


@pytest.mark.parametrize("value", [Tag(1, (2,)), Simple(3), UNDEFINED, FrozenDict(a=1)], ids=repr)
def test_the_classes_are_values(value):
    for twin in copy.deepcopy(value), pickle.loads(pickle.dumps(value)), eval(repr(value)):
        assert (twin, type(twin), hash(twin)) == (value, type(value), hash(value))
    assert value not in (Tag(2, (2,)), Tag(1, 2), Simple(4), 3, None, FrozenDict(a=2))


@pytest.mark.parametrize(
    "statement",
    [
        "Tag(-1, 0)",
        "Tag(2**64, 0)",
        "Tag('1', 0)",
        "Simple(20)",
        "Simple(31)",
        "Simple(256)",
        "Tag(1, 2).tag = 3",
        "FrozenDict()[1] = 2",
        "FrozenDict().update(a=1)",
    ],
)
def test_misuse_of_the_classes(statement):
    with pytest.raises((TypeError, ValueError, AttributeError)):
        exec(statement)


def test_a_tag_that_holds_itself_is_too_deep():
    tag = Tag(99, [])
    tag.value.append(tag)
    with pytest.raises(RecursionError):
        encode(tag)


def decode_deep_tags_and_keys():
    """Hashing and comparing keys recurses in CPython too."""
    chains = [(b"\xc6", b""), (b"\xd9\xd9\xf7", b""), (b"\xd8\x1c", b""), (b"\xd9\x01\x00", b"")]
    chains += [(b"\xd9\x01\x02\x81", b""), (b"\xa1", b"\0"), (b"\xa1\0", b""), (b"\xc6\x81", b"")]
    outcomes = []

    def run():
        for opener, closer in chains:
            for depth in 10, 60, 150, 330, 495, 1000, 20_000:
                item = opener * depth + b"\0" + closer * depth
                for data in item, b"\xa2" + (item + b"\0") * 2, b"\xd9\x01\x02\x82" + item * 2:
                    try:
                        outcomes.append(type(decode(data)))
                    except RecursionError as error:
                        outcomes.append(isinstance(error, tercel.DecodeError) and depth > 10)

    for limit, stack in (1000, 8 << 20), (10**6, 8 << 20), (10**6, 256 << 10):
        sys.setrecursionlimit(limit)
        threading.stack_size(stack)
        thread = threading.Thread(target=run)
        thread.start()
        thread.join()
    assert len(outcomes) == 3 * len(chains) * 7 * 3
    assert all(outcomes)


def test_deep_tags_and_keys_never_overflow_the_stack():
    call_in_child(decode_deep_tags_and_keys, memory_mib=4096)
