"""Shared values (tags 28 and 29) and string references (25 and 256)."""

import contextlib

import pytest

import tercel
from support.child import call_in_child
from support.values import mutations, nested
from tercel.cbor import Tag, decode, encode


def share(value):
    return Tag(28, value)


def shared(number):
    return Tag(29, number)


def namespace(value):
    return Tag(256, value)


def string(number):
    return Tag(25, number)


def read(value):
    return decode(encode(value))


def test_a_shared_value_is_one_object():
    outer, inner, again, keyed = read([share([share([1])]), shared(1), shared(0), {shared(1): 0}])
    assert outer == [[1]]
    assert outer is again
    assert outer[0] is inner
    assert keyed == {(1,): 0}


def test_cycles():
    items = read(share([1, shared(0)]))
    assert items[1] is items
    mapping = read(share({"list": share([shared(0), shared(1)])}))
    assert mapping["list"][0] is mapping
    assert mapping["list"][1] is mapping["list"]


def test_strings_are_numbered_within_their_namespace():
    inner = namespace(["inner", string(0)])
    value = namespace(["no", "yes", b"bin", inner, "é1", {string(0): string(1)}, string(2)])
    assert read(value) == ["no", "yes", b"bin", ["inner"] * 2, "é1", {"yes": b"bin"}, "é1"]


def test_a_string_must_be_longer_to_get_a_higher_number():
    first = [f"{n:03}" for n in range(24)]
    assert read(namespace([*first, "abc", "abcd", string(23), string(24)]))[-2:] == ["023", "abcd"]


def test_rows_whose_keys_are_references():
    rows = [{"name": 0, "size": 0}] + [{string(0): n, string(1): n} for n in range(1, 8)]
    assert read(namespace(rows)) == [{"name": n, "size": n} for n in range(8)]


@pytest.mark.parametrize(
    "value",
    [
        shared(0),
        [shared(0), share(1)],
        [share(1), shared(1)],
        [share(1), shared(-1)],
        [share(1), shared("0")],
        share(shared(0)),
        share(Tag(99, shared(0))),
        share({shared(0): 1}),
        share([Tag(258, [shared(0)])]),
        share([share([shared(0)]), {shared(1): 0}]),
        ["text", string(0)],
        namespace(["ab", string(0)]),
        [namespace("text"), string(0)],
        namespace(["text", namespace(string(0))]),
    ],
    ids=repr,
)
def test_bad_references(value):
    with pytest.raises(tercel.DecodeError, match="malformed"):
        read(value)


def test_references_cannot_nest_past_the_limit():
    def chain(length):
        return [share(0), *(share(nested(100, innermost=shared(n))) for n in range(length))]

    assert len(read(chain(10))) == 11
    with pytest.raises(RecursionError):
        read(chain(11))


def read_bombs():
    doubling = [share([0]), *(share([shared(n), shared(n)]) for n in range(64))]
    wide = [share(list(range(20_000))), *({shared(0): 0} for _ in range(20_000))]
    text = namespace(["x" * 100_000, *[string(0)] * 100_000])
    for value in doubling, [doubling, {shared(64): 0}], wide, text:
        with pytest.raises(tercel.DecodeError, match="References expand the message"):
            read(value)
    assert len(read(doubling[:15])) == 15


def test_expansion_is_bounded():
    call_in_child(read_bombs, memory_mib=512, timeout=60)


def read_damaged_references():
    rows = [share({"key": share([1, shared(0)])}), share((share("text"), string(0))), shared(1)]
    message = encode(namespace([*rows, {shared(2): string(1)}, Tag(258, [shared(3)])]))
    accepted = 0
    for data in mutations(message, 1, 8000, b"\0\1\2\3\x19\x1c\x1d\xd8\x81\x82\x9f\xa1\xc6\xff"):
        with contextlib.suppress(tercel.DecodeError):
            decode(data)
            accepted += 1
    assert 100 < accepted < 7000


def test_damaged_references_raise_only_decode_errors():
    call_in_child(read_damaged_references)


def test_a_reference_is_no_level_when_it_is_skipped_either():
    message = encode(namespace(["text", share(0), string(0), shared(0)]))
    assert decode(message, max_depth=1) == ["text", 0, "text", 0]
    assert bytes(decode(message, type=tercel.Raw, max_depth=1)) == message
    assert len(list(tercel.cbor.load_iter([message], max_depth=1))) == 1
