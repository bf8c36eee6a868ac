"""The public test files for JSON."""

import json
import math
import re
import struct

import pytest

import tercel
from support.shared import shared_files
from support.values import assert_same
from tercel.json import Decoder, Encoder, decode, encode

JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# Far from the end of the input, the readers take their fast paths.
PADDINGS = [b"", b" " * 80]


def outcome(function, data):
    try:
        function(data)
    except tercel.DecodeError:
        return "refused"
    return "accepted"


@pytest.mark.parametrize("padding", PADDINGS, ids=len)
def test_valid_documents_are_accepted(padding):
    for path in shared_files("vectors/json", "y_*"):
        data = path.read_bytes() + padding
        expected = json.loads(data)
        assert_same(decode(data), expected)
        assert_same(decode(data.decode()), expected)
        assert_same(decode(tercel.json.format(data)), expected)
        assert_same(json.loads(encode(expected)), expected)


@pytest.mark.parametrize("padding", PADDINGS, ids=len)
@pytest.mark.parametrize("function", [decode, tercel.json.format])
def test_invalid_documents_are_refused(function, padding):
    files = shared_files("vectors/json", "n_*")
    assert [p.name for p in files if outcome(function, p.read_bytes() + padding) != "refused"] == []


def test_doubtful_documents_are_refused_or_read_rightly():
    for path in shared_files("vectors/json", "i_*"):
        if outcome(decode, data := path.read_bytes()) == "accepted":
            assert decode(data) == json.loads(data), path.name


@pytest.mark.parametrize("padding", ["", " " * 80], ids=len)
def test_floats(padding):
    checked = 0
    for path in shared_files("vectors/floats", "*.txt"):
        for line in path.read_text().splitlines():
            _, _, bits, text = line.split()
            if not JSON_NUMBER.fullmatch(text):
                continue
            (expected,) = struct.unpack(">d", bytes.fromhex(bits))
            if text.isdigit():
                assert decode(text + padding) == int(text)
                text += ".0"
            if math.isinf(expected):
                assert outcome(decode, text + padding) == "refused", text
            else:
                assert decode(text + padding).hex() == expected.hex(), text
            checked += 1
    assert checked > 5000


def test_canonical_form():
    for path in shared_files("vectors/canonical-json/input", "*.json"):
        expected = (path.parents[1] / "output" / path.name).read_bytes()
        assert encode(decode(path.read_bytes()), canonical=True) == expected, path.name


def test_the_corpus_is_read_as_the_standard_library_reads_it():
    for path in shared_files("corpus", "*.json"):
        data = path.read_bytes()
        expected = json.loads(data)
        assert decode(data) == expected, path.name
        assert json.loads(encode(expected)) == expected, path.name


def test_the_corpus_of_lines():
    for path in shared_files("corpus", "*.ndjson"):
        data = path.read_bytes()
        expected = [json.loads(line) for line in data.splitlines()]
        assert Decoder().decode_lines(data) == expected
        assert list(map(json.loads, Encoder().encode_lines(expected).splitlines())) == expected
