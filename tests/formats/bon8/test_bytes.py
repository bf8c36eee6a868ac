"""BON8's exact bytes, and what it refuses."""

import datetime
import decimal
import math
import random
import uuid

import pytest

import tercel
from tercel import bon8

EXAMPLES = [
    ("ab", "61 62 ff"),
    (["ab", "bc"], "82 61 62 ff 62 63 ff"),
    (["a", "b", "c", "d", "e"], "85 61 ff 62 ff 63 ff 64 ff 65 fe"),
    ({"ab": 1, "bc": 2}, "88 61 62 91 62 63 92"),
    ({"": 1, "a": 2}, "88 ff 91 61 92"),
    ({"a": ["b", "c"], "d": 1}, "88 61 82 62 ff 63 ff 64 91"),
    ("", "ff"),
    (["a", "", "", "é", 40], "85 61 ff ff ff c3 a9 c2 00 fe"),
    ([[], {}, None, True], "84 80 86 fa f9"),
    ([False, -1.0, 0.0, 1.0], "84 f8 fb fc fd"),
    (-0.0, "8e 80 00 00 00"),
    (0.5, "8e 3f 00 00 00"),
    (math.inf, "8e 7f 80 00 00"),
    (0.1, "8f 3f b9 99 99 99 99 99 9a"),
    (2.0**128, "8f 47 f0 00 00 00 00 00 00"),
    (0, "90"),
    (39, "b7"),
    (40, "c2 00"),
    (3879, "df 7f"),
    (3880, "e0 00 00"),
    (528167, "ef 7f ff"),
    (528168, "f0 00 00 00"),
    (67637031, "f7 7f ff ff"),
    (67637032, "8c 04 08 0f 28"),
    (2**31 - 1, "8c 7f ff ff ff"),
    (2**31, "8d 00 00 00 00 80 00 00 00"),
    (2**63 - 1, "8d 7f ff ff ff ff ff ff ff"),
    (-1, "b8"),
    (-10, "c1"),
    (-11, "c2 c0"),
    (-1930, "df ff"),
    (-1931, "e0 c0 00"),
    (-264074, "ef ff ff"),
    (-264075, "f0 c0 00 00"),
    (-33818506, "f7 ff ff ff"),
    (-33818507, "8c fd fb f8 75"),
    (-(2**31), "8c 80 00 00 00"),
    (-(2**31) - 1, "8d ff ff ff ff 7f ff ff ff"),
    (-(2**63), "8d 80 00 00 00 00 00 00 00"),
]


@pytest.mark.parametrize(("value", "spelled"), EXAMPLES)
def test_example(value, spelled):
    data = bytes.fromhex(spelled)
    assert bon8.encode(value) == bon8.encode(value, canonical=True) == data
    assert repr(bon8.decode(data)) == repr(value)
    assert list(bon8.load_iter(bytes([byte]) for byte in data * 2)) == [value, value]
    for size in range(len(data)):
        with pytest.raises(tercel.TruncatedError):
            bon8.decode(data[:size])


def test_nan():
    assert bon8.encode(-math.nan, canonical=True).hex() == "8e7f800001"
    assert math.isnan(bon8.decode(bytes.fromhex("8e7f800001")))


@pytest.mark.parametrize(
    "spelled",
    ["fe", "81 fe", "8b 61 fe", "87 91 91", "87 c2 00 91", "91 91", "61 91", "61 ff ff"],
)
def test_malformed(spelled):
    with pytest.raises(tercel.DecodeError) as caught:
        bon8.decode(bytes.fromhex(spelled))
    assert type(caught.value) is tercel.DecodeError


@pytest.mark.parametrize("spelled", ["e2 82 61 ff", "ed a0 80 ff", "e0 80 80 ff", "f5 80 80 80 ff"])
def test_bad_utf8(spelled):
    with pytest.raises(tercel.DecodeError) as caught:
        bon8.decode(b"ab" + bytes.fromhex(spelled))
    assert isinstance(caught.value, UnicodeDecodeError)
    assert caught.value.pos == 2


def test_text_ends_at_every_offset_before_every_kind_of_value():
    followers = [0, 39, -1, -10, 40, -11, 3880, -1931, 528168, -264075, [], 0.1, None, "", "é"]
    for size in range(135):
        for last in "aé€😀":
            value = [item for after in followers for item in ("x" * size + last, after)]
            value += [last * size, 1]
            data = bon8.encode(value)
            assert bon8.decode(data) == value
            assert list(bon8.load_iter([data[:size], data[size:]], at="$")) == value


def test_every_integer_near_the_packed_ranges():
    rng = random.Random(0)
    values = [*range(-5000, 5000), *(rng.randint(-(2**27), 2**27) for _ in range(50_000))]
    assert bon8.decode(bon8.encode(values)) == values


def test_repeated_empty_keys():
    rows = [{"": "a", "b": "", "c": "d"} for _ in range(10_000)]
    row = bytes.fromhex("89 ff 61 ff 62 ff ff 63 ff 64")
    assert bon8.encode(rows) == b"\x85" + row * 10_000 + b"\xfe"


def test_canonical_keys_go_by_their_utf8():
    value = {"\U00010000": 1, "\uffff": 2, "b": 3, "aa": 4}
    assert list(bon8.decode(bon8.encode(value, canonical=True))) == sorted(value, key=str.encode)


@pytest.mark.parametrize(
    ("value", "path"),
    [({"a": ["e\u0301"]}, "$.a[0]"), ([{"e\u0301": 1}], "$[0] (in a key)"), ([2**63], "$[0]")],
)
def test_refused_with_its_path(value, path):
    with pytest.raises(tercel.EncodeError) as caught:
        bon8.encode(value, canonical=True)
    assert caught.value.__notes__ == [f"at `{path}`"]


def test_other_types_are_as_in_json():
    value = (b"\0\xff", b"", uuid.UUID(int=7), decimal.Decimal("1.50"), datetime.date(2024, 5, 6))
    assert bon8.decode(bon8.encode(value)) == tercel.json.decode(tercel.json.encode(value))
    assert bon8.decode(bon8.encode(value), type=tuple[*map(type, value)]) == value


def test_a_raw_stands_alone():
    values = ["a", 1, ["b"], 2, "", -1930, {"c": "é"}, None, "d", "e"]
    raws = bon8.decode(bon8.encode(values), type=list[tercel.Raw])
    assert [bon8.decode(raw) for raw in raws] == values
    assert bon8.decode(bon8.encode(["z", *raws])) == ["z", *values]
