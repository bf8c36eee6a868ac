"""Encoding Structs, dataclasses and attrs instances, in every format."""

import dataclasses
import gc
import random
import sys
import uuid
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

import pytest

import tercel
from tercel import UNSET, EncodeError, Struct, defstruct, field


class Point(Struct):
    x: Any
    y: Any = 0


def same_as(fmt, record, plain, **options):
    """Whether a record has the very bytes of the dict or list that it stands for."""
    return fmt.dumps(record, **options) == fmt.dumps(plain, **options)


@pytest.mark.parametrize("key", ["", "k" * 31, "k" * 32, "k" * 300, "größe", "🦅", "a\x7f"])
def test_keys_of_every_kind(fmt, key):
    cls = defstruct("Sample", [("a", int, field(name=key))], tag=7, tag_field='"\n' + key)
    assert same_as(fmt, cls(1), {'"\n' + key: 7, key: 1})


@pytest.mark.parametrize("options", [{"indent": 2}, {"ensure_ascii": True}, {"indent": "\t" * 90}])
def test_json_layout_options(options):
    row = defstruct("Row", ["é"], array_like=True, tag=True)
    value = defstruct("Sample", ["é", "b", "c"], tag=True)(Point(UNSET, UNSET), row(1), UNSET)
    plain = {"type": "Sample", "é": {}, "b": ["Row", 1]}
    assert tercel.json.encode(value, **options) == tercel.json.encode(plain, **options)


def test_output_that_outgrows_the_buffer(fmt):
    wide = defstruct("Wide", [f"field_number_{i}" for i in range(15)], tag=True)
    plain = {"type": "Wide"} | dict.fromkeys(wide.__struct_fields__, 1.5)
    assert same_as(fmt, [wide(*[1.5] * 15)] * 2000, [plain] * 2000)


def test_what_is_left_out(fmt):
    class Sample(Struct, omit_defaults=True, omit_none=True):
        a: Any
        b: Any = 1
        c: Any = []  # noqa: RUF012
        d: Any = field(default=0, exclude=True)

    assert same_as(fmt, Sample(None, d=5), {})
    assert same_as(fmt, Sample(UNSET, True, ()), {"b": True, "c": []})
    assert same_as(fmt, Sample([None], None, [1]), {"a": [None], "c": [1]})


class Open(Struct, tag="open", rename="upper"):
    rest: Any = field(extra=True)
    m: int = 1


def test_extra_keys_are_written_back(fmt):
    value = Open({"z": None, "A": Point(1), "REST": 2})
    plain = {"type": "open", "M": 1, "z": None, "A": {"x": 1, "y": 0}, "REST": 2}
    assert same_as(fmt, value, plain)
    assert same_as(fmt, value, plain, order="sorted")
    assert list(fmt.round_trip(value, order="deterministic")) == ["type", "M", "A", "REST", "z"]
    assert same_as(fmt, Open({5: 6}), {"type": "open", "M": 1, 5: 6})
    assert same_as(fmt, Open(None), {"type": "open", "M": 1})


def test_bad_extra_fields(fmt):
    for key in ("M", "type"):
        with pytest.raises(EncodeError, match=f"holds the key '{key}', which `Open` declares"):
            fmt.dumps(Open({key: 2}))
    with pytest.raises(TypeError, match="must be a dict, got list"):
        fmt.dumps(Open([]))


@pytest.mark.parametrize("module", [tercel.json, tercel.cbor])
def test_canonical_order(module):
    names = ["zz", "b", "aaa", "é"]
    plain = dict(zip(names, range(4), strict=True))
    for record, expected in (
        (defstruct("Sample", names, tag=1)(*range(4)), plain | {"type": 1}),
        (dataclasses.make_dataclass("Sample", names)(*range(4)), plain),
        (Open(plain | {3: 4}), plain | {3: 4, "M": 1, "type": "open"}),
    ):
        assert module.encode(record, canonical=True) == module.encode(expected, canonical=True)


def test_error_gives_the_path(fmt):
    row = defstruct("Row", ["a"], array_like=True, tag=True)
    holder = dataclasses.make_dataclass("Holder", ["held"])
    with pytest.raises(TypeError, match="type object is unsupported") as caught:
        fmt.encode(Point(holder(row(object()))))
    assert "$.x.held[1]" in caught.value.__notes__[0]


@pytest.mark.parametrize("options", [{}, {"array_like": True}])
@pytest.mark.parametrize("order", [None, "sorted"])
def test_deleted_fields_and_cycles(fmt, options, order):
    value = defstruct("Sample", ["a"], **options)(1)
    value.a = value
    with pytest.raises(RecursionError):
        fmt.dumps(value, order=order)
    del value.a
    with pytest.raises(AttributeError, match="Struct field 'a' is unset"):
        fmt.dumps(value, order=order)


def test_hook_that_changes_the_struct(fmt):
    def hook(_):
        value.x, value.y = None, UNSET
        value.__class__ = defstruct("Other", [], bases=(Point,))
        gc.collect()
        return 1

    value = defstruct("Own", [], bases=(Point,))(object(), [2])
    if fmt.counts_come_first:
        with pytest.raises(EncodeError, match="changed size"):
            fmt.dumps(value, enc_hook=hook)
    else:
        assert fmt.round_trip(value, enc_hook=hook) == {"x": 1}


@pytest.mark.parametrize("slots", [False, True])
def test_dataclasses(fmt, slots):
    @dataclasses.dataclass(slots=slots)
    class Sample:
        z: Any
        gone: int
        _private: int = 2
        unset: Any = UNSET
        shared: ClassVar[int] = 3
        argument: dataclasses.InitVar[int] = 4

    value = Sample(Point(1), 0)
    del value.gone
    assert fmt.round_trip(value) == {"z": {"x": 1, "y": 0}, "_private": 2}
    assert list(fmt.round_trip(value, order="sorted")) == ["_private", "z"]


def test_dataclass_field_behind_a_property(fmt):
    @dataclasses.dataclass
    class Sample:
        a: int

    value = Sample(2)
    Sample.a = property(lambda self: 10 // vars(self)["a"])
    assert fmt.round_trip(value) == {"a": 5}
    vars(value)["a"] = 0
    with pytest.raises(ZeroDivisionError):
        fmt.dumps(value)


@pytest.mark.parametrize("slots", [False, True])
def test_attrs_instances(fmt, slots):
    attrs = pytest.importorskip("attrs")
    cls = attrs.make_class("Sample", ["a", "_hidden", "unset", "z"], slots=slots)
    assert fmt.round_trip(cls(1, 2, UNSET, [3])) == {"a": 1, "z": [3]}


@pytest.mark.parametrize("define", [defstruct, dataclasses.make_dataclass])
@pytest.mark.parametrize("order", [None, "sorted"])
def test_references_are_returned(fmt, define, order):
    item = [1]
    cls = define("Wide", [f"f{i}" for i in range(20)])
    good, bad = cls(*[item] * 20), cls(*[item] * 19, object())

    def counts():
        # Without the GIL, the classes that were written are kept until a collection starts.
        gc.collect(0)
        return sys.getrefcount(item), sys.getrefcount(cls)

    before = counts()
    fmt.dumps(good, order=order)
    with pytest.raises(TypeError):
        fmt.dumps(bad, order=order)
    assert counts() == before


def test_uuids_and_datetimes_have_pythons_text():
    rng = random.Random(1)
    subclass = type("Identity", (uuid.UUID,), {})
    for _ in range(2000):
        identity = rng.choice([uuid.UUID, subclass])(int=rng.getrandbits(rng.choice([8, 122, 128])))
        moment = datetime(1, 1, 1, tzinfo=UTC) + timedelta(microseconds=rng.randrange(315 * 10**15))
        texts = [str(identity), moment.isoformat().replace("+00:00", "Z")]
        assert tercel.json.decode(tercel.json.encode([identity, moment])) == texts
        assert tercel.json.encode(identity, uuid_format="hex") == b'"%s"' % identity.hex.encode()
