"""The fast ways of writing a class's instances, against the plain path, and as classes change."""

import copy
import dataclasses
import enum
import gc
import json
import pickle
import random
import struct
import uuid
import weakref
from collections import OrderedDict, defaultdict, namedtuple
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal, localcontext
from typing import Any, ClassVar
from zoneinfo import ZoneInfo, available_timezones

import pytest

import tercel
from tercel import UNSET
from tercel.compat import json as compat_json
from tercel.compat import orjson as compat_orjson

# Any type_hooks forbid every way.
PLAINLY = {"type_hooks": {complex: str}}

ZONES = [ZoneInfo(name) for name in {"Europe/Oslo", "Asia/Kolkata"} & available_timezones()]
ZONES.sort(key=str)


class Text(str):
    pass


class Whole(int):
    pass


class Real(float):
    pass


class Odd(int, enum.Enum):
    """Its members are not their values."""

    def __new__(cls, number, label):
        member = int.__new__(cls, number)
        member.first = member.second = None
        member._value_ = label
        return member

    A = 1, "a"
    B = 2, 20


Mixed = enum.Enum("Mixed", {"A": "é\n", "B": 2**40, "C": 1.5, "D": None, "E": (1, 2), "F": True})
Level = enum.IntEnum("Level", {"LOW": -1, "HIGH": 2**40})
Bits = enum.IntFlag("Bits", "A B C")
Word = enum.StrEnum("Word", "one two")
Pair = namedtuple("Pair", "a b")


@dataclasses.dataclass
class Loose:
    a: Any
    _b: Any = 2
    shared: ClassVar[int] = 3


@dataclasses.dataclass(slots=True)
class Slotted:
    a: Any
    _b: Any = 2


Wide = dataclasses.make_dataclass("Wide", [f"f{n}" for n in range(40)])


def leaf_makers(rng):
    def moment():
        minutes, seconds = rng.randint(-1439, 1439), rng.randint(-90, 90)
        zones = [timezone(timedelta(minutes=minutes)), timezone(timedelta(seconds=seconds))]
        zone = rng.choice([None, UTC, *zones, *ZONES])
        value = datetime(2, 1, 1, tzinfo=zone) + timedelta(microseconds=rng.randrange(3 * 10**17))
        return value.replace(microsecond=rng.choice([0, 1, value.microsecond]))

    def decimal():
        digits = rng.randrange(10 ** rng.randint(1, 21))
        return Decimal(f"{rng.choice('-+')}{digits}e{rng.randint(-19, 1)}")

    def text():
        letters = rng.choice(["abc !#[]", 'ab"\\\n\x1f\x7f' + "x" * 40, "aé", "a🦅"])
        return Text("".join(rng.choices(letters, k=rng.choice([*range(10), 16, 33, 64, 65]))))

    return [
        moment,
        lambda: moment().date(),
        lambda: moment().timetz(),
        lambda: timedelta(microseconds=rng.randint(-(10**13), 10**13) // 10 ** rng.randrange(9)),
        lambda: uuid.UUID(int=rng.getrandbits(rng.choice([0, 30, 120, 128, 128]))),
        decimal,
        text,
        lambda: Whole(rng.randint(-(2**52), 2**52)),
        lambda: Real(rng.random()),
        *(lambda cls=cls: rng.choice(list(cls)) for cls in (Odd, Mixed, Level, Word)),
        lambda: Bits(rng.randrange(8)),
    ]


def sample(rng, makers, depth=0):
    def inner():
        return sample(rng, makers, depth + 1)

    def entries():
        return {key: inner() for key in rng.sample(["a", "b", "é", "long" * 9, "aa", "🦅"], 3)}

    def ordered():
        value = OrderedDict(entries())
        value.move_to_end(rng.choice(list(value)))
        return value

    def with_gap():
        value = {"gone": 0, **entries()}
        del value["gone"]
        return value

    def loose():
        value = Loose(inner())
        return rng.choice([lambda v: v, copy.copy, lambda v: vars(v) and v])(value)

    if depth > 2 or rng.random() < 0.3:
        return rng.choice(makers)()
    make = rng.choice(makers)
    return rng.choice(
        [
            lambda: [make() for _ in range(5)] + [inner()],
            lambda: Pair(inner(), inner()),
            lambda: defaultdict(list, entries()),
            lambda: Slotted(inner(), rng.choice([1, UNSET])),
            lambda: Wide(inner(), *range(39)),
            lambda: vars(Loose(inner())),
            lambda: {make() for _ in range(4)} if depth else [],
            entries,
            ordered,
            with_gap,
            loose,
        ]
    )()


def outcome(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except (TypeError, tercel.EncodeError) as error:
        return type(error), str(error)


@pytest.mark.parametrize("options", [{}, {"order": "sorted"}, {"uuid_format": "hex"}], ids=str)
def test_each_way_gives_the_bytes_of_the_plain_path(fmt, options):
    rng = random.Random(1)
    makers = leaf_makers(rng)
    for _ in range(120):
        value = sample(rng, makers)
        assert outcome(fmt.dumps, value, **options) == outcome(
            fmt.dumps, value, **options, **PLAINLY
        )


def test_keys_and_other_writers_agree_with_the_plain_path():
    rng = random.Random(2)
    makers = leaf_makers(rng)
    for _ in range(150):
        value = [sample(rng, makers), {rng.choice(makers)(): 0, rng.randint(-(10**18), 10**18): 1}]
        for function, options in (
            (tercel.json.encode, {"indent": 2, "ensure_ascii": True}),
            (tercel.json.encode, {"decimal_format": "number"}),
            (tercel.msgpack.encode, {"uuid_format": "bytes"}),
            (tercel.to_builtins, {}),
        ):
            ours = outcome(function, value, **options)
            assert ours == outcome(function, value, **options, **PLAINLY)


@pytest.mark.parametrize(
    "names", ["", "SORT_KEYS INDENT_2", "NAIVE_UTC OMIT_MICROSECONDS", "UTC_Z NON_STR_KEYS"]
)
def test_the_ways_of_the_orjson_drop_in(names):
    orjson = pytest.importorskip("orjson")
    option = sum(getattr(orjson, f"OPT_{name}") for name in names.split())
    rng = random.Random(3)
    # orjson drops a leading zero from some fractions of a time.
    makers = [make for make in leaf_makers(rng) if type(make()) is not time]
    for _ in range(150):
        value = [sample(rng, makers), {rng.choice(makers)(): 0} if "KEYS" in names[-4:] else 0]
        ours, theirs = (outcome(m.dumps, value, str, option) for m in (compat_orjson, orjson))
        assert ours == theirs


@pytest.mark.parametrize("sort_keys", [False, True])
def test_the_ways_of_the_json_drop_in(sort_keys):
    rng = random.Random(4)
    makers = [make for make in leaf_makers(rng) if isinstance(make(), (str, int, float))]
    for _ in range(200):
        value = sample(rng, makers, 1)
        ours, theirs = (outcome(m.dumps, value, sort_keys=sort_keys) for m in (compat_json, json))
        assert ours == theirs


def test_leaves_have_pythons_text():
    rng = random.Random(5)
    makers = leaf_makers(rng)
    for make, text in (makers[1], date.isoformat), (makers[4], str), (makers[5], str):
        values = [make() for _ in range(500)]
        assert json.loads(tercel.json.encode(values)) == list(map(text, values))
        assert tercel.msgpack.decode(tercel.msgpack.encode(values)) == list(map(text, values))
    assert tercel.json.encode(time(1, 2, 3, 4)) == b'"01:02:03.000004"'
    with localcontext(capitals=0):
        assert tercel.json.encode({Decimal("1e9"): Decimal("1e9")}) == b'{"1E+9":"1E+9"}'


def test_floats_in_batches_are_those_written_singly():
    rng = random.Random(6)
    values = [rng.uniform(-1, 1) * 10 ** rng.randint(-7, 17) for _ in range(20_000)]
    values += [round(value, rng.randrange(9)) for value in values]
    values += [sign * 2.0**n for n in range(-20, 55) for sign in (1, -1)]
    values += [k * 10.0**n for n in range(-6, 17) for k in (1, 0.99999999, 1 - 2**-53, 1.00000001)]
    values += struct.unpack("500d", rng.randbytes(4000))
    assert tercel.json.encode(values) == b"[%s]" % b",".join(map(tercel.json.encode, values))


@pytest.mark.parametrize("count", [2, 16, 17, 64, 65, 500])
def test_keys_are_sorted_as_python_sorts_them(count):
    rng = random.Random(count)
    for _ in range(20):
        prefix = rng.choice(["", "common_", "common_prefix"])
        letters = rng.choice(["ab", "a\0\xff", "a\xff\u0100\U0001f985"])
        keys = [prefix + "".join(rng.choices(letters, k=rng.randrange(11))) for _ in range(count)]
        rows = [dict.fromkeys(keys, 0)] * 3 + [dict.fromkeys(reversed(keys), 0)] * 2
        for row in json.loads(tercel.json.encode(rows, order="sorted")):
            assert list(row) == sorted(set(keys))


def test_a_class_that_changes_between_and_during_calls():
    @dataclasses.dataclass
    class Sample:
        a: Any
        argument: dataclasses.InitVar[int] = 0

    def meddle(_):
        Sample.a = property(lambda _: "property")
        return 0

    first, second = Sample(1), Sample(2)
    assert tercel.to_builtins([first, second]) == [{"a": 1}, {"a": 2}]
    second.argument = 5
    assert tercel.to_builtins([first, second]) == [{"a": 1}, {"a": 2, "argument": 5}]
    assert tercel.to_builtins([first, ..., first], enc_hook=meddle) == [
        {"a": 1},
        0,
        {"a": "property"},
    ]


def test_a_class_that_changes_without_end():
    cls = dataclasses.make_dataclass("Counted", ["a"], namespace={"count": 0})
    for n in range(1200):
        cls.count += 1
        assert tercel.json.encode([cls(n)] * 2) == b'[{"a":%d},{"a":%d}]' % (n, n)


def test_more_classes_than_the_cache_holds_and_none_is_kept():
    classes = [tercel.defstruct("S", [f"f{n}"]) for n in range(700)]
    classes += [dataclasses.make_dataclass("D", [f"f{n}"]) for n in range(700, 720)]
    expected = [{f"f{n}": 0} for n in range(720)]
    assert json.loads(tercel.json.encode([cls(0) for cls in classes] * 2)) == expected * 2
    references = list(map(weakref.ref, classes))
    del classes
    gc.collect()
    gc.collect()
    assert not any(reference() for reference in references)


@pytest.mark.parametrize("cls", [Loose, Slotted])
def test_a_hook_that_empties_the_instance(fmt, cls):
    def meddle(_):
        del value.a, value._b
        if cls is Loose:
            value.__dict__ = {}
        gc.collect()
        return 0

    value = cls(..., [str(10**30)])
    assert fmt.round_trip(value, enc_hook=meddle) == {"a": 0, "_b": [str(10**30)]}


def test_a_hook_that_empties_a_sorted_dict(fmt):
    value = {str(10**20): [str(10**30)], "0": ...}
    assert fmt.round_trip(value, order="sorted", enc_hook=lambda _: value.clear()) == {
        "0": None,
        str(10**20): [str(10**30)],
    }


def test_attrs_instances_keep_their_own_order_and_extras():
    cls = pytest.importorskip("attrs").make_class("Sample", ["a", "_b", "c"])
    usual, reordered, larger = cls(1, 2, 3), cls(1, 2, 3), cls(1, 2, 3)
    del reordered.a
    reordered.a = 1
    assert tercel.json.encode([usual, reordered]) == b'[{"a":1,"c":3},{"c":3,"a":1}]'
    larger.d = 4
    assert tercel.json.encode([usual, larger]) == b'[{"a":1,"c":3},{"a":1,"c":3,"d":4}]'
    assert tercel.json.encode(pickle.loads(pickle.dumps(Loose(1)))) == b'{"a":1,"_b":2}'


def test_to_builtins_makes_sound_dicts_of_repeated_keys():
    rows = [{"a": n, "b": [n]} for n in range(4)] + [{"a": 0, "c": 0}, {"a": 0, 1: 0}] * 3
    copies = tercel.to_builtins(rows)
    assert copies == rows
    for each in copies:
        each["self"] = each
        assert (each.pop("a") in range(4), len(each), gc.is_tracked(each)) == (True, 2, True)


@pytest.mark.skipif(not ZONES, reason="there is no time zone database")
def test_zones_give_the_offset_of_each_moment():
    start = datetime(2024, 10, 26, tzinfo=ZONES[-1])
    values = [(start + timedelta(hours=n // 2)).replace(fold=n % 2) for n in range(120)]
    assert json.loads(tercel.json.encode(values)) == [value.isoformat() for value in values]


@pytest.mark.parametrize("define", [tercel.defstruct, dataclasses.make_dataclass])
def test_a_run_of_models_notices_what_hooks_do_to_its_list(fmt, define):
    cls = define("Row", ["a"])

    def move(_):
        rows.extend(range(1000))
        del rows[3:]
        rows[2] = "last"
        return 0

    rows = [cls(1), cls(...), cls(3)]
    assert fmt.round_trip(rows, enc_hook=move) == [{"a": 1}, {"a": 0}, "last"]
    rows = [cls(1), cls(...), cls(3)]
    with pytest.raises(TypeError) as caught:
        tercel.json.encode(rows)
    assert caught.value.__notes__ == ["at `$[1].a`"]
    with pytest.raises(tercel.EncodeError, match="changed size"):
        fmt.dumps(rows, enc_hook=lambda _: rows.clear())
