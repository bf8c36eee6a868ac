"""The public MessagePack test suite."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import tercel
from support.shared import shared_path
from tercel.msgpack import Ext, decode, encode


def from_hex(text):
    return bytes.fromhex(text.replace("-", ""))


def value_of(case):
    """Raises OverflowError for a timestamp that datetime cannot hold."""
    if "bignum" in case:
        return int(case["bignum"])
    if "binary" in case:
        return from_hex(case["binary"])
    if "ext" in case:
        return Ext(case["ext"][0], from_hex(case["ext"][1]))
    if "timestamp" in case:
        seconds, nanoseconds = case["timestamp"]
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(0, seconds, (nanoseconds + 500) // 1000)
    (value,) = (case[name] for name in case if name != "msgpack")
    return value


def test_the_suite():
    groups = json.loads(shared_path("vectors/msgpack/msgpack-test-suite.json").read_bytes())
    out_of_range = 0
    for case in (case for group in groups.values() for case in group):
        spellings = list(map(from_hex, case["msgpack"]))
        try:
            value = value_of(case)
        except OverflowError:
            out_of_range += 1
            with pytest.raises(tercel.ValidationError, match="out of range"):
                decode(spellings[0])
            continue
        assert list(map(decode, spellings)) == [value] * len(spellings)
        if case.get("timestamp", [0, 0])[1] % 1000 == 0:
            assert encode(value) in spellings
        if type(value) is int:
            assert len(encode(value)) == min(len(s) for s in spellings if s[0] not in b"\xca\xcb")
    assert out_of_range == 2
