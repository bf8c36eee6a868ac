"""MongoDB's BSON corpus."""

import json

import pytest

import tercel
from support.shared import import_oracle, shared_files
from support.values import assert_same
from tercel.bson import Decimal128, decode, encode


def cases(section, pattern="*.json"):
    found = [
        case
        for path in shared_files("vectors/bson", pattern)
        for case in json.loads(path.read_bytes()).get(section, [])
    ]
    assert found
    return found


def test_valid_documents_come_back_in_canonical_form():
    for case in cases("valid"):
        # A deprecated type comes back as its successor.
        expected = bytes.fromhex(case.get("converted_bson", case["canonical_bson"]))
        for name in case.keys() & {"canonical_bson", "degenerate_bson"}:
            assert encode(decode(bytes.fromhex(case[name]))) == expected, case["description"]


@pytest.mark.parametrize("name", ["string", "boolean", "null", "int32", "array", "document"])
def test_plain_values(name):
    def plain(mapping):
        return int(mapping["$numberInt"]) if "$numberInt" in mapping else mapping

    for case in cases("valid", f"{name}.json"):
        expected = json.loads(case["canonical_extjson"], object_hook=plain)
        assert_same(decode(bytes.fromhex(case["canonical_bson"])), expected)


def test_malformed_documents():
    for case in cases("decodeErrors"):
        with pytest.raises(tercel.DecodeError):
            decode(bytes.fromhex(case["bson"]))


def test_decimal128_to_and_from_text():
    for case in cases("valid", "decimal128-*.json"):
        data = bytes.fromhex(case["canonical_bson"])
        texts = [
            json.loads(case[name])["d"]["$numberDecimal"]
            for name in ("canonical_extjson", "degenerate_extjson")
            if name in case
        ]
        assert str(decode(data)["d"]) == texts[0], case["description"]
        if not case.get("lossy"):
            assert {encode({"d": Decimal128(text)}) for text in texts} == {data}, texts


def test_text_that_is_not_a_decimal128():
    for case in cases("parseErrors", "decimal128-*.json"):
        with pytest.raises(ValueError):
            Decimal128(case["string"])


def test_every_value_is_what_pymongo_reads():
    pymongo = import_oracle("bson")
    options = pymongo.CodecOptions(
        tz_aware=True, datetime_conversion=pymongo.DatetimeConversion.DATETIME_AUTO
    )
    for case in cases("valid"):
        data = bytes.fromhex(case["canonical_bson"])
        theirs = pymongo.decode(data, options)
        assert encode(theirs) == encode(decode(data)), case["description"]
