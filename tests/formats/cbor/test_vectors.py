"""The public CBOR test files."""

import json
import math
import re
from datetime import UTC, datetime

import pytest

import tercel
from support.shared import shared_path
from support.values import assert_same
from tercel.cbor import UNDEFINED, Simple, Tag, decode, encode

# What appendix A gives only in diagnostic notation.
DIAGNOSTICS = {
    "Infinity": math.inf,
    "-Infinity": -math.inf,
    "NaN": math.nan,
    "undefined": UNDEFINED,
    "simple(16)": Simple(16),
    "simple(255)": Simple(255),
    '0("2013-03-21T20:04:00Z")': datetime(2013, 3, 21, 20, 4, tzinfo=UTC),
    "1(1363896240)": datetime(2013, 3, 21, 20, 4, tzinfo=UTC),
    "1(1363896240.5)": datetime(2013, 3, 21, 20, 4, 0, 500_000, tzinfo=UTC),
    "23(h'01020304')": Tag(23, b"\1\2\3\4"),
    "24(h'6449455446')": Tag(24, b"dIETF"),
    '32("http://www.example.com")': Tag(32, "http://www.example.com"),
    "h''": b"",
    "h'01020304'": b"\1\2\3\4",
    "{1: 2, 3: 4}": {1: 2, 3: 4},
    "(_ h'0102', h'030405')": b"\1\2\3\4\5",
}


def is_tag_1(data):
    return data[0] == 0xC1


def test_appendix_a():
    for case in json.loads(shared_path("vectors/cbor/appendix_a.json").read_bytes()):
        data = bytes.fromhex(case["hex"])
        if data == b"\xf8\x18":  # well-formed under RFC 7049, but not under RFC 8949
            with pytest.raises(tercel.DecodeError):
                decode(data)
            continue
        expected = case["decoded"] if "decoded" in case else DIAGNOSTICS[case["diagnostic"]]
        assert repr(decode(data)) == repr(expected)
        if case["roundtrip"] and not is_tag_1(data):
            assert encode(expected, canonical=True) == data


def cases(name):
    """The cases of a file that is itself CBOR, checked against its twin in text."""
    found = decode(shared_path(f"vectors/cbor/{name}.cbor").read_bytes())["tests"]
    text = shared_path(f"vectors/cbor/{name}.edn").read_text("utf-8")
    assert len(found) == len(re.findall('"encoded":', text))
    return found


def test_good():
    """`encode` tells deep values apart without Python's recursion, and tells 1 from 1.0."""
    for case in cases("good"):
        data, name = case["encoded"], case["description"]
        assert encode(decode(data)) == encode(case["decoded"]), name
        if case.get("roundtrip", True) and not is_tag_1(data):
            assert encode(decode(data), canonical=True) == data, name


def test_good_numbers_against_their_text():
    text = shared_path("vectors/cbor/good.edn").read_text("utf-8")
    pairs = re.findall(r""""encoded": h'([0-9a-f ]+)',\s+"decoded": (-?\d[\w.+-]*),""", text)
    assert len(pairs) > 60
    for data, number in pairs:
        number = re.sub(r"_\d$", "", number)  # a hint at the width
        if "x" in number:
            expected = float.fromhex(number) if "p" in number else int(number, 16)
        else:
            expected = json.loads(number)
        assert_same(decode(bytes.fromhex(data)), expected)


def test_bad():
    for case in cases("bad"):
        with pytest.raises(tercel.DecodeError):
            decode(case["encoded"])
