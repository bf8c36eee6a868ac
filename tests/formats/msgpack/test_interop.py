"""Both ways with other MessagePack libraries."""

import pytest

import tercel
from support.formats import BY_NAME
from support.shared import import_oracle
from support.values import (
    WIDTHS,
    Values,
    assert_same,
    mutations,
    rich_values,
    sample_value,
    strings_with_specials,
)
from tercel.msgpack import Ext, decode, encode

FORMAT = BY_NAME["msgpack"]


@pytest.fixture(params=["msgspec", "ormsgpack", "msgpack"])
def peer(request):
    """Its encoding function and its decoding function."""
    module = import_oracle(request.param)
    if request.param == "msgspec":
        return module.msgpack.encode, module.msgpack.decode
    if request.param == "msgpack":
        return module.packb, lambda data: module.unpackb(data, strict_map_key=False)
    option = module.OPT_NON_STR_KEYS
    return lambda v: module.packb(v, option=option), lambda d: module.unpackb(d, option=option)


@pytest.mark.parametrize("seed", range(3))
def test_random_documents(peer, seed):
    their_encode, their_decode = peer
    for document in Values(seed, FORMAT).documents(50):
        assert encode(document) == their_encode(document)
        assert_same(their_decode(encode(document)), document)
        assert_same(decode(their_encode(document)), document)


def test_strings_and_sizes(peer):
    values = [strings_with_specials(width) for width in WIDTHS]
    for size in 15, 16, 255, 256, 65535, 65536:
        values += [[0] * size, dict.fromkeys(range(size)), bytes(size), "é" * (size // 2) + "a"]
    assert encode(values) == peer[0](values)


def test_timestamps_and_extensions_with_msgpack():
    msgpack = import_oracle("msgpack")
    values = Values(1)
    for _ in range(500):
        moment, code, data = values.moment(), values.randrange(128), values.blob()
        message = msgpack.packb([moment, msgpack.ExtType(code, data)], datetime=True)
        assert encode([moment, Ext(code, data)]) == message
        assert decode(message) == [moment, Ext(code, data)]
    assert decode(msgpack.packb(0.1, use_single_float=True)) == 0.10000000149011612


@pytest.mark.parametrize(
    "options",
    [{}, {"order": "deterministic"}, {"uuid_format": "bytes", "decimal_format": "number"}],
    ids=str,
)
def test_the_standard_librarys_types_with_msgspec(msgspec, options):
    for value in rich_values(1, 300):
        message = msgspec.msgpack.Encoder(**options).encode(value)
        assert encode(value, **options) == message
        assert_same(decode(message), msgspec.msgpack.decode(message))


def test_damaged_messages_with_msgspec(msgspec):
    def outcome(library, data):
        try:
            return True, repr(library.msgpack.decode(data, ext_hook=lambda _, view: bytes(view)))
        except (library.DecodeError, UnicodeDecodeError) as error:
            # tercel does not give the path within a key.
            return False, str(error).partition(" - at `key")[0]

    original = encode([sample_value(FORMAT), Values(1).moment(), Ext(1, b"ab")])
    for data in mutations(original, 1, 4000):
        ours, theirs = outcome(tercel, data), outcome(msgspec, data)
        # tercel refuses a count that the input cannot fill before it reads the first item.
        assert ours == theirs or (ours == (False, "Input data was truncated") and not theirs[0])
