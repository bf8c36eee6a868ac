"""`at=`."""

from datetime import UTC, datetime

import pytest

import tercel
from support.streams import chunked, read_until_error
from tercel import bson, cbor, msgpack
from tercel._io.paths import ONLY_ARRAY


class Point(tercel.Struct):
    x: int


DOCUMENT = {
    "ab": [0],
    "other": {"a": [0]},
    "a": [[1], {"b": [2, 3]}, []],
    "": [4],
    'é. "]': [5],
    "0": [6],
    "text": "no",
    "long" * 1000: 0,
}


@pytest.mark.parametrize(
    ("at", "items"),
    [
        ("$.a", DOCUMENT["a"]),
        ("$.a[0]", [1]),
        ('$["a"][1].b', [2, 3]),
        ("$.a[2]", []),
        ('$[""]', [4]),
        (r'$["\u00e9. \"]"]', [5]),
        ("$.0", [6]),
    ],
)
def test_steps(fmt, at, items):
    assert list(fmt.load_iter(chunked(fmt.encode(DOCUMENT), 7), at=at)) == items


@pytest.mark.parametrize(
    ("at", "path"),
    [
        ("$", ()),
        ("$.b", ()),
        ("$[0]", ()),
        ("$.a[3]", ("a",)),
        ("$.a.b", ("a",)),
        ("$.text", ("text",)),
        ("$.a[1].c", ("a", 1)),
    ],
)
def test_a_missing_step(fmt, at, path):
    values, error = read_until_error(fmt, [fmt.encode(DOCUMENT)], at=at)
    assert (values, type(error), error.path) == ([], tercel.ValidationError, path)


@pytest.mark.parametrize("at", ["", "a", ".a", "$a", "$.", "$[-1]", "$[**]", "$['a']", '$["\\x"]'])
def test_a_bad_path_is_refused_at_the_call(at):
    with pytest.raises(ValueError, match="`at` must be"):
        tercel.json.load_iter([], at=at)


def test_type_describes_one_item(fmt):
    data = fmt.encode({"a": [{"x": 1}, {"x": "no"}, {"x": 3}]})
    errors = []
    assert list(fmt.load_iter([data], Point, "$.a", on_error=errors.append)) == [Point(1), Point(3)]
    assert [(error.record, error.path) for error in errors] == [(2, ("x",))]


def test_a_path_applies_to_each_message(fmt):
    assert list(fmt.load_iter([fmt.encode({"a": [1, 2]}) * 2], at="$.a")) == [1, 2, 1, 2]


def test_a_stream_that_was_guessed_to_be_one_array_has_no_second_message():
    values, error = read_until_error(tercel.json, [b"[1]\n[2]"], at=ONLY_ARRAY)
    assert values == [1] and "trailing" in str(error)


def test_a_json_key_with_escapes():
    assert list(tercel.json.load_iter([rb'{"\u0061\u0062" : [1]}'], at="$.ab")) == [1]


@pytest.mark.parametrize(
    ("module", "items"),
    [
        (msgpack, [msgpack.Ext(1, b"x" * size) for size in (0, 1, 2, 3, 4, 8, 16, 300, 70_000)]),
        (cbor, [cbor.Tag(99, cbor.Tag(300, [1])), cbor.Simple(99), cbor.UNDEFINED, 2**70, {1}]),
        (bson, [bson.ObjectId(), bson.Regex("a", "i"), bson.Code("a"), bson.Code("a", {"b": 1})]),
        (bson, [bson.MinKey(), bson.Decimal128("1"), bson.Timestamp(1, 2), bson.Binary(b"a", 2)]),
    ],
)
def test_a_formats_own_types_as_items_and_skipped(module, items):
    items = [*items, datetime(2020, 1, 1, tzinfo=UTC), 2**40, b"x"]
    data = module.encode({**{f"k{n}": item for n, item in enumerate(items)}, "a": items})
    assert list(module.load_iter(chunked(data, 1 + len(data) // 500), at="$.a")) == items


def test_cbor_of_indefinite_lengths():
    data = bytes.fromhex("d9d9f7 bf 6178 9f5f4101ff9fffff 7f6161ff 9f 01 829fff02 bf0102ff ff ff")
    assert list(cbor.load_iter(chunked(data, 1), at="$.a")) == [1, [[], 2], {1: 2}]
    assert list(cbor.load_iter(chunked(data * 2, 1))) == [cbor.decode(data)] * 2


@pytest.mark.parametrize(
    "data",
    [
        "d90100 82 63616263 82 63646566 d81900",  # ["abc", ["def", the first string]]
        "82 d81c 8101 82 d81c 8102 d81d00",  # [[1], [[2], the first shared value]]
    ],
)
def test_cbor_references_between_items_are_right_or_refused(data):
    data = bytes.fromhex(data)
    values, error = read_until_error(cbor, [data], at="$")
    assert values == cbor.decode(data)[: len(values)]
    assert len(values) == 2 or "reference" in str(error)
