"""Ordinary values that are easily refused or lost, cycles, signals, and encoding to a str."""

import dataclasses
import io
from collections import ChainMap, OrderedDict, UserDict
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from types import MappingProxyType
from typing import Annotated, Any

import pytest

import tercel
from support.child import call_in_child
from support.system import alarm
from tercel import EncodeError
from tercel.compat import json as compat_json
from tercel.compat import orjson as compat_orjson

BASES = [
    (datetime, (2024, 2, 29, 1, 2, 3, 4, UTC)),
    (date, (2024, 2, 29)),
    (time, (1, 2, 3)),
    (timedelta, (-1, 2, 3)),
    (Decimal, ("1.50",)),
]


@pytest.mark.parametrize(("base", "arguments"), BASES)
def test_a_subclass_is_encoded_as_its_base_after_the_hook(fmt, base, arguments):
    value, plain = type("Sub", (base,), {"__str__": lambda _: "no"})(*arguments), base(*arguments)
    assert fmt.dumps({value: value}) == fmt.dumps({plain: plain})
    assert tercel.to_builtins(value) == tercel.to_builtins(plain)
    kept = tercel.to_builtins(value, builtin_types=[base])
    assert (type(kept), kept) == (base, plain)
    assert tercel.json.encode(value, enc_hook=lambda _: 1) == b"1"


def test_pandas_values(fmt):
    pd = pytest.importorskip("pandas")
    values = [pd.Timestamp("2024-01-02T03:04:05.000006Z"), pd.NaT, pd.NA]
    values += [pd.Timedelta(-90, unit="s").as_unit(unit) for unit in ("s", "ms", "ns")]
    plain = [datetime(2024, 1, 2, 3, 4, 5, 6, UTC), None, None, *[timedelta(seconds=-90)] * 3]
    assert fmt.dumps(values) == fmt.dumps(plain)


def test_nanoseconds_are_kept():
    pd = pytest.importorskip("pandas")
    stamp = pd.Timestamp(1_000_000_007, tz="UTC")
    assert tercel.to_builtins([stamp, pd.Timedelta(-7)]) == [
        "1970-01-01T00:00:01.000000007Z",
        "-PT0.000000007S",
    ]
    assert tercel.cbor.encode(stamp).endswith(b"\x1e1970-01-01T00:00:01.000000007Z")
    assert tercel.msgpack.encode(stamp) == b"\xd7\xff" + (7 << 34 | 1).to_bytes(8)
    nanos = Annotated[datetime, tercel.Meta(epoch="ns")]
    assert tercel.to_builtins([stamp, pd.NaT], type=list[nanos]) == [1_000_000_007, None]
    with pytest.raises(EncodeError, match="year 33658 is out of range"):
        tercel.json.encode(pd.Timestamp(pytest.importorskip("numpy").datetime64(10**12, "s")))


def test_mappings_and_views(fmt):
    source = {"a": 1}
    for mapping in MappingProxyType(source), UserDict(source), ChainMap(source):
        assert fmt.round_trip(mapping) == source
    for mapping in source, OrderedDict(source), UserDict(source):
        views = [mapping.keys(), mapping.values(), mapping.items()]
        assert fmt.round_trip(views) == [["a"], [1], [["a", 1]]]


def test_an_object_id_is_its_hex_text_where_there_is_no_such_type():
    identity = tercel.bson.ObjectId("0123456789abcdef01234567")
    for module in tercel.json, tercel.msgpack, tercel.cbor, tercel.bon8:
        assert module.decode(module.encode([identity])) == ["0123456789abcdef01234567"]


def test_bools_as_keys():
    assert tercel.json.encode({True: "on", False: "off"}) == b'{"true":"on","false":"off"}'
    assert tercel.to_builtins({True: 1}, str_keys=True) == {"true": 1}


def test_keys_that_become_equal_are_refused():
    with pytest.raises(EncodeError, match="both become '1'"):
        tercel.to_builtins({1: "a", "1": "b"}, str_keys=True)
    with pytest.raises(EncodeError, match="both become '2024-01-01'"):
        tercel.to_builtins({date(2024, 1, 1): 0, "2024-01-01": 1})


@pytest.mark.parametrize("slots", [False, True])
def test_a_default_that_init_does_not_set(fmt, slots):
    fields = ["a", ("b", int, dataclasses.field(default=2, init=False))]
    assert fmt.round_trip(dataclasses.make_dataclass("Sample", fields, slots=slots)(1)) == {
        "a": 1,
        "b": 2,
    }


def test_fields_that_only_the_instance_has(fmt):
    row = type("Row", (), {"__dataclass_fields__": {}})()
    row.__dataclass_fields__ = dataclasses.make_dataclass("Shape", ["a"]).__dataclass_fields__
    row.a = 1
    assert fmt.round_trip(row) == {"a": 1}


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_encode_lines_refuses_a_table(library):
    module = pytest.importorskip(library)
    encoder = tercel.json.Encoder()
    with pytest.raises(TypeError, match="dump_iter"):
        encoder.encode_lines(module.DataFrame({"a": [1]}))
    assert encoder.encode_lines(module.Series([1, 2])) == b"1\n2\n"


def refuse_large_cycles(fmt):
    """Written down to the depth limit, each would take gigabytes."""
    cls = tercel.defstruct("Node", ["data", ("next", Any, None)])
    for data in ["a" * 3_000_000], [0.5] * 300_000:
        direct, struct, through = [*data], cls(data), {"data": data}
        direct.append(direct)
        struct.next = struct
        through["next"] = [(OrderedDict(a=through),)]
        for value in direct, struct, through:
            calls = [fmt.dumps, partial(fmt.dumps, order="sorted")]
            calls += [tercel.to_builtins, partial(tercel.json.dump, target=io.BytesIO())]
            for call in calls if fmt.name == "json" else calls[:2]:
                with pytest.raises(RecursionError) as caught:
                    call(value)
                assert isinstance(caught.value, EncodeError)
        if fmt.name == "json":
            with pytest.raises(TypeError, match="Recursion limit"):
                compat_orjson.dumps(direct)
            with pytest.raises(ValueError, match="Circular"):
                compat_json.dumps(direct)


def test_a_large_cycle_is_refused_quickly(fmt):
    call_in_child(refuse_large_cycles, fmt, memory_mib=512)


def test_what_is_shared_or_broken_by_a_hook_is_no_cycle():
    shared = ["a" * 100_000]
    value = shared
    for _ in range(12):
        value = [shared, value]
    assert tercel.json.encode(value).count(b'"') == 26
    looped = [shared, ..., 0]
    turns = [0, looped]
    assert tercel.json.encode(looped, enc_hook=lambda _: turns.pop()).count(b'"') == 4


def interrupt_endless_calls():
    """The drop-ins must not take a handler's ValueError for one of their own."""

    def handler(*_):
        raise raised

    endless = [[[0] * 10**4] * 10**4] * 10**4
    encoders = [tercel.json.encode, tercel.cbor.encode, tercel.to_builtins]
    for encode in [*encoders, compat_orjson.dumps, compat_json.dumps]:
        for raised in KeyboardInterrupt, ValueError:
            with alarm(handler, of_cpu_time=True) as start, pytest.raises(raised):
                start(0.01)
                encode(endless)


def test_a_signal_ends_a_call_that_would_take_hours():
    call_in_child(interrupt_endless_calls, memory_mib=2048)


def test_an_interrupt_in_a_default_arrives():
    def default(_):
        raise KeyboardInterrupt

    for dumps in compat_orjson.dumps, compat_json.dumps:
        with pytest.raises(KeyboardInterrupt):
            dumps([...], default=default)


def test_no_error_shows_a_secret():
    cls = tercel.defstruct("Login", [("password", str, tercel.field(secret=True))])
    for options in {}, {"order": "sorted"}:
        with pytest.raises(EncodeError) as caught:
            tercel.json.encode(cls("hunter2\ud800"), **options)
        assert "hunter2" not in repr(caught.value) + repr(caught.value.args)


@pytest.mark.parametrize("size", [0, 10, 20_000, 300_000])
@pytest.mark.parametrize("last", ["a", "é", "🦅"])
def test_encode_str(size, last):
    value = ["x" * size, last]
    expected = tercel.json.encode(value, indent=1).decode()
    for text in (
        tercel.json.encode_str(value, indent=1),
        tercel.json.Encoder(indent=1).encode_str(value),
    ):
        assert (text, hash(text), text.isascii()) == (expected, hash(expected), last == "a")


def test_encode_str_refuses_a_raw_that_is_no_text():
    with pytest.raises(EncodeError, match="utf-8"):
        tercel.json.encode_str([tercel.Raw(b'"\xff"')])
    assert not hasattr(tercel.msgpack.Encoder(), "encode_str")
