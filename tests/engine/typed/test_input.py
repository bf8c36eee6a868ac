"""Skipping, Raw, views, limits, and what only one format has."""

import datetime as dt
import random
import threading
from decimal import Decimal
from typing import Any

import pytest

import tercel
from support.typed_cases import outcome
from tercel import DecodeError, Raw, Struct, bson, cbor, json, msgpack


class Empty(Struct):
    pass


class Held(Struct):
    a: Raw


class Nest(Struct, tag=True):
    a: "Nest | Other | None" = None


class Other(Struct, tag=True):
    pass


class Full(Struct, tag=True):
    a: list[int]
    s: str
    t: tuple[float, bool, None]
    d: dict[str, dict]


DOCUMENT = {
    "a": [1, -20],
    "s": "x\né😀",
    "t": [1.5, True, None],
    "d": {"k": {"z": 0}},
    "type": "Full",
}


def damaged(data, count):
    rng = random.Random(0)
    for _ in range(count):
        at = rng.randrange(len(data))
        byte = bytes([rng.choice(data + b"\0 0e.+x\xff")])
        yield data[:at] + rng.choice([byte, b""]) + data[at + rng.randint(0, 1) :]


def accepts(fmt, data, annotation):
    try:
        fmt.decode(data, type=annotation)
    except DecodeError as error:
        return None if isinstance(error, tercel.ValidationError) else False
    return True


def test_skipping_checks_as_much_as_decoding(fmt):
    verdicts = set()
    for data in damaged(fmt.encode(DOCUMENT), 1500):
        untyped, skipped = accepts(fmt, data, Any), accepts(fmt, data, Raw)
        accepts(fmt, data, Full | Other)
        # A skipped key need not be hashable.
        if untyped is not None and "hashable" not in str(outcome(fmt.decode, data)):
            assert skipped in (untyped, None), data
        verdicts.add(skipped)
    assert {True, False} <= verdicts


@pytest.mark.parametrize("annotation", [Full, Full | Other, Empty, Held])
def test_every_prefix_is_refused(fmt, annotation):
    data = fmt.encode({**DOCUMENT, "a": {}} if annotation is Held else DOCUMENT)
    fmt.decode(data, type=annotation)
    for size in range(len(data)):
        with pytest.raises(tercel.TruncatedError):
            fmt.decode(data[:size], type=annotation)


def test_malformed_json_is_worded_as_in_msgspec(msgspec):
    def annotations(library):
        full = library.defstruct("Full", list(Full.__annotations__.items()), tag=True)
        other = library.defstruct("Other", [], tag=True)
        return full, full | other, library.defstruct("Empty", []), library.Raw

    pairs = list(zip(annotations(tercel), annotations(msgspec), strict=True))
    for data in damaged(json.encode(DOCUMENT, ensure_ascii=True), 1000):
        if not data.isascii() or b'"type":"' not in data:
            continue
        data += b" " * 12
        assert outcome(json.format, data) == outcome(msgspec.json.format, data)
        for ours, theirs in pairs:
            got = outcome(json.decode, data, type=ours)
            assert got == outcome(msgspec.json.decode, data, type=theirs), data


@pytest.mark.parametrize("annotation", [Empty, Held, Nest | Other])
def test_bad_utf8_is_found_in_what_is_skipped(fmt, annotation):
    for message in ({"a": {"k": "BAD"}}, {"a": {"BAD": 1}}, {"BAD": 1, "a": {}}):
        data = fmt.encode({**message, "type": "Other"}).replace(b"BAD", b"\xe0\x80\x80")
        with pytest.raises(UnicodeDecodeError):
            fmt.decode(data, type=annotation)
        fmt.decode(data, type=annotation, errors="replace")


@pytest.mark.parametrize("annotation", [Empty, Held, Nest, Nest | Other, dict[str, Any]])
def test_max_depth(fmt, annotation):
    message = {"type": "Nest"}
    for _ in range(29):
        message = {"a": message, "type": "Nest"}
    data = fmt.encode(message)
    fmt.decode(data, type=annotation, max_depth=30)
    for limit in (0, 3, 29):
        with pytest.raises(RecursionError):
            fmt.decode(data, type=annotation, max_depth=limit)


@pytest.mark.parametrize("all_errors", [False, True])
def test_deep_input_on_a_small_stack(all_errors):
    cycle = {"type": "Nest"}
    cycle["a"] = cycle
    outcomes = []

    def run():
        for annotation in (Nest, Empty, Nest | Other):
            data = b'{"a":' * 5000
            outcomes.append(outcome(json.decode, data, type=annotation, all_errors=all_errors))
        outcomes.append(outcome(tercel.convert, cycle, Nest, all_errors=all_errors))

    json.Decoder(Nest)
    earlier = threading.stack_size(256 * 1024)
    try:
        thread = threading.Thread(target=run)
        thread.start()
    finally:
        threading.stack_size(earlier)
    thread.join()
    assert [text.split(":")[0] for text in outcomes] == ["DecodeRecursionError"] * 4


@pytest.mark.parametrize("annotation", [dict[str, Any], Nest, Nest | Other, Empty])
def test_duplicate_keys(fmt, annotation):
    for message, old, new in [
        ({"type": "Nest", "a": None, "X": None}, b"X", b"a"),
        ({"type": "Nest", "TYPE": "Nest"}, b"TYPE", b"type"),
        ({"type": "Nest", "z": 1, "X": 2}, b"X", b"z"),
        ({"type": "Nest", "z": [{"k": 1, "X": 2}]}, b"X", b"k"),
    ]:
        data = fmt.encode(message)
        fmt.decode(data, type=annotation, duplicate_keys="error")
        fmt.decode(data.replace(old, new), type=annotation)
        with pytest.raises(DecodeError, match="Duplicate key"):
            fmt.decode(data.replace(old, new), type=annotation, duplicate_keys="error")


def test_raw_is_a_view_of_the_input(fmt):
    buffer = bytearray(fmt.encode({"a": {"k": "old"}, "b": 1}))
    raw = fmt.decode(buffer, type=Held).a
    at = buffer.index(b"old")
    buffer[at : at + 3] = b"new"
    assert fmt.decode(raw) == {"k": "new"}
    with pytest.raises(BufferError):
        buffer.clear()


def test_raw_json_has_no_outer_whitespace():
    assert json.decode(' {"a":  [ "é" ]\n}', type=Held).a == Raw('[ "é" ]')


def test_only_a_bson_document_can_be_raw():
    with pytest.raises(tercel.ValidationError, match="only one can be Raw"):
        bson.decode(bson.encode({"a": 1}), type=Held)


@pytest.mark.parametrize("module", [msgpack, cbor, bson])
def test_a_memoryview_is_not_a_copy(module):
    buffer = bytearray(module.encode({"a": b"old"}))
    view = module.decode(buffer, type=dict[str, memoryview])["a"]
    view[:] = b"new"
    assert module.decode(buffer) == {"a": b"new"}


def test_skipping_calls_no_hook():
    def hook(*arguments):
        raise AssertionError

    for keys in ("last", "error"):
        options = {"type": Empty, "duplicate_keys": keys}
        assert json.decode(b'{"a": [1.5]}', float_hook=hook, **options) == Empty()
        data = msgpack.encode({"a": [msgpack.Ext(1, b"")]})
        assert msgpack.decode(data, ext_hook=hook, **options) == Empty()
        assert (
            cbor.decode(cbor.encode({"a": cbor.Tag(999, 1)}), tag_hook=hook, **options) == Empty()
        )


def test_float_hook_is_for_untyped_floats_only():
    result = json.decode(b"[1.50, 1.50, 1.50]", type=tuple[float, Any, Decimal], float_hook=str)
    assert repr(result) == "(1.5, '1.50', Decimal('1.50'))"


def test_a_timestamp_is_what_the_type_asks_for():
    moment = dt.datetime(1970, 1, 1, 0, 0, 1, tzinfo=dt.UTC)
    data = msgpack.encode(moment)
    assert msgpack.decode(data, type=dt.datetime | msgpack.Ext) == moment
    assert msgpack.decode(data, type=msgpack.Ext, ext_hook=max) == msgpack.Ext(-1, b"\0\0\0\1")


@pytest.mark.parametrize("module", [msgpack, cbor])
def test_untyped_arrays_become_tuples_where_they_must_hash(module):
    assert module.decode(module.encode([[1, [2]]]), type=set) == {(1, (2,))}
    assert module.decode(module.encode({(1, (2,)): 3}), type=dict[tuple, int]) == {(1, (2,)): 3}


def test_cbor_references():
    cbor2 = pytest.importorskip("cbor2")
    shared = {"a": [1], "s": "repeated", "t": [1.0, True, None], "d": {}, "type": "Full"}
    wanted = [Full([1], "repeated", (1.0, True, None), {})] * 3
    for option in ("value_sharing", "string_referencing"):
        data = cbor2.dumps([shared] * 3, **{option: True})
        assert cbor.decode(data, type=list[Full | Other]) == wanted


def test_a_shared_cbor_value_is_converted_once_for_each_type():
    """Otherwise this list, which holds itself four times, would make 4**30 others."""
    annotation = Any
    for _ in range(30):
        annotation = list[annotation]
    result = cbor.decode(bytes.fromhex("84" + "d81c84" + "d81d00" * 7), type=annotation)
    assert result[1] is result[2] and len(result[3][3][3]) == 4


def test_bson_classes():
    values = (
        bson.ObjectId(),
        bson.Int64(1),
        bson.Int64(2**40),
        bson.Regex("a", "i"),
        bson.Decimal128("1.5"),
    )
    annotation = dict[str, tuple[tuple(map(type, values))]]
    assert repr(bson.decode(bson.encode({"v": values}), type=annotation)["v"]) == repr(values)
    plain = bson.decode(bson.encode({"v": values[1::3]}), type=dict[str, tuple[int, Decimal]])
    assert repr(plain["v"]) == "(1, Decimal('1.5'))"
