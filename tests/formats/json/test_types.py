"""How JSON spells the types that it does not have."""

import base64
import enum
import random
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import pytest

from tercel.json import decode, encode


class Colour(enum.Enum):
    RED = "red"


class Level(enum.IntEnum):
    HIGH = 3


def zone(**length):
    return timezone(timedelta(**length))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (datetime(2024, 5, 6, 7, 8, 9, 1200), "2024-05-06T07:08:09.001200"),
        (datetime(1, 1, 1, tzinfo=UTC), "0001-01-01T00:00:00Z"),
        (datetime.max, "9999-12-31T23:59:59.999999"),
        (datetime(2024, 5, 6, tzinfo=zone(hours=5, minutes=45)), "2024-05-06T00:00:00+05:45"),
        (datetime(2024, 5, 6, tzinfo=zone(minutes=-1)), "2024-05-06T00:00:00-00:01"),
        (date(987, 6, 5), "0987-06-05"),
        (time(1, 2, 3), "01:02:03"),
        (time(23, 0, 0, 1, zone(hours=-8)), "23:00:00.000001-08:00"),
        (timedelta(0), "P0D"),
        (timedelta(days=2), "P2D"),
        (timedelta(seconds=90, microseconds=500), "PT90.0005S"),
        (timedelta(microseconds=-1), "-PT0.000001S"),
        (timedelta.max, "P999999999DT86399.999999S"),
        (timedelta.min, "-P999999999D"),
        (Decimal("1.50"), "1.50"),
        (Colour.RED, "red"),
        (b"\xfb\xff", "+/8="),
    ],
    ids=repr,
)
def test_as_a_value_and_as_a_key(value, text):
    assert encode({value: value}).decode() == f'{{"{text}":"{text}"}}'


def test_numbers_as_keys():
    value = {1: 0, -(2**70): 0, 2.5: 0, 1e16: 0, Level.HIGH: Level.HIGH}
    assert encode(value) == b'{"1":0,"-1180591620717411303424":0,"2.5":0,"1e16":0,"3":3}'


@pytest.mark.parametrize("key", [None, (1,), frozenset(), object()], ids=type)
def test_other_keys_are_refused(key):
    with pytest.raises(TypeError, match="Only dicts with str-like or number-like keys") as caught:
        encode({"a": {key: 1}})
    assert caught.value.__notes__ == ["at `$.a (in a key)`"]


def test_base64_at_every_length():
    data = random.Random(1).randbytes(200_000)
    for size in [*range(200), 6143, 6144, 6145, len(data)]:
        expected = base64.b64encode(data[:size]).decode()
        blobs = [data[:size], bytearray(data[:size]), memoryview(data)[:size]]
        assert decode(encode(blobs)) == [expected] * 3
