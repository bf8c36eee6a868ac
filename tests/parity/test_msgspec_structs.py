"""The same seeded classes and values, given to tercel and to msgspec."""

import copy
import dataclasses
import enum
import gc
import inspect
import random
import re
import sys
import uuid
from collections import namedtuple
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pytest

import tercel

NAMES = ["a", "b_c", "_d", "e_f_", "gH", "type", "kind", "é_x"]
FLAGS = [
    *("frozen", "eq", "order", "kw_only", "array_like", "gc", "weakref", "dict", "cache_hash"),
    *("omit_defaults", "repr_omit_defaults", "forbid_unknown_fields"),
]
CHOICES = {
    "tag": [None, True, False, "t", 7, str.upper],
    "tag_field": [None, "kind", "k", "a"],
    "rename": [
        None,
        "lower",
        "upper",
        "camel",
        "pascal",
        "kebab",
        {"a": "A", "gH": None},
        str.title,
    ],
}
Colour = enum.Enum("Colour", {"red": "r", "green": 2})
Row = namedtuple("Row", "x y")
SCALARS = [
    *(None, True, 0, 1, 2**40, 1.5, "", "text", "€", b"bytes", (), Colour.red, Colour.green),
    *(date(2020, 1, 2), datetime(2020, 1, 2, 3, tzinfo=UTC), time(4, 5), timedelta(1, 2)),
    *(uuid.UUID(int=2**127), Decimal("1.50")),
]


class Mixin:
    pass


class SlimMixin:
    __slots__ = ()


def outcome(function, *args, **kwargs):
    try:
        result = function(*args, **kwargs)
    except Exception as error:
        result = next(c for c in type(error).__mro__ if c.__module__ == "builtins"), str(error)
    return re.sub(r"msgspec| at 0x\w+", lambda m: "tercel" * (m[0] == "msgspec"), repr(result))


def random_field(library, rng, name):
    default = rng.choice(
        [
            *(library.NODEFAULT, None, 1, "text", [], {}, set(), bytearray(), library.UNSET),
            library.field(default_factory=rng.choice([list, tuple, frozenset, str])),
            library.field(default=1, name=rng.choice([None, "A", name, name + "2"])),
            library.field(name=name.upper()),
        ]
    )
    return (name, int) if rng.random() < 0.15 else (name, int, default)


def describe_class(library, cls):
    config = cls.__struct_config__
    return [
        cls.__struct_fields__,
        cls.__struct_encode_fields__,
        repr(cls.__struct_defaults__),
        cls.__match_args__,
        str(inspect.signature(cls)),
        repr(library.structs.fields(cls)),
        cls.__basicsize__,
        [getattr(config, name) for name in [*FLAGS, "tag", "tag_field"] if name != "kw_only"],
    ]


def is_tracked(value):
    """tercel always tracks a Struct that has a `__dict__`."""
    return gc.is_tracked(value) or value.__struct_config__.dict


def describe_instance(library, value, other):
    structs = library.structs
    seen = [is_tracked(value), sys.getsizeof(value), outcome(lambda: hash(value) == hash(other))]
    for function in (repr, copy.copy, copy.deepcopy, structs.asdict, structs.astuple):
        seen.append(outcome(function, value))
    seen += [outcome(value.__rich_repr__), outcome(structs.replace, value, a=[])]
    seen += [outcome(getattr(value, f"__{name}__"), other) for name in ("eq", "ne", "le", "ge")]
    for encode in (library.json.encode, library.msgpack.encode, library.to_builtins):
        seen += [outcome(encode, value, order=order) for order in (None, "sorted")]
    return seen


def class_story(library, seed):
    """Defines a family of classes, uses them, and yields all that can be seen."""
    rng = random.Random(seed)
    classes = [library.Struct]
    for number in range(6):
        bases = rng.sample(classes, min(len(classes), rng.choice([1, 1, 1, 2])))
        bases.sort(key=classes.index, reverse=True)
        if rng.random() < 0.15:
            bases.insert(rng.randrange(2), rng.choice([Mixin, SlimMixin]))
        options = {name: rng.random() < 0.7 for name in FLAGS if rng.random() < 0.15}
        options |= {name: rng.choice(c) for name, c in CHOICES.items() if rng.random() < 0.2}
        fields = [random_field(library, rng, name) for name in rng.sample(NAMES, rng.randrange(4))]
        yield number, [base.__name__ for base in bases], options, [field[0] for field in fields]
        try:
            cls = library.defstruct(f"C{number}", fields, bases=tuple(bases), **options)
        except (TypeError, ValueError):
            # Of several faults, either may be named. MISUSES has the messages.
            yield "refused"
            continue
        classes.append(cls)
        yield describe_class(library, cls)
        pool = [None, 1, 2, "text", [], [1], {}, (), frozenset(), set(), library.UNSET]
        arguments = rng.choices(pool, k=rng.randrange(3))
        yield outcome(cls, *arguments, **dict.fromkeys(rng.sample(NAMES, rng.randrange(2)), 1))
        value, other = (cls(**{n: rng.choice(pool) for n in cls.__struct_fields__}) for _ in "ab")
        yield describe_instance(library, value, other)
        name = rng.choice([*cls.__struct_fields__, "unknown"])
        yield outcome(setattr, value, name, rng.choice(pool)), is_tracked(value)
        yield outcome(delattr, value, name)
        # msgspec may crash on showing or sorting a Struct that has a deleted field.
        uses = [copy.copy, library.structs.astuple, library.json.encode, other.__eq__]
        yield [outcome(use, value) for use in uses if name != "unknown"]


def record_classes(library, rng):
    attrs = pytest.importorskip("attrs")
    classes = []
    for size in (1, 3, 17):
        names = rng.sample([*NAMES, *(f"n{i}" for i in range(10))], size)
        fields = [(name, Any, None) for name in names]
        classes += [
            library.defstruct(
                "S", fields, omit_defaults=True, tag=rng.choice([None, 1]), tag_field="t"
            ),
            library.defstruct("A", fields, array_like=True, frozen=True),
            dataclasses.make_dataclass("D", fields, slots=rng.random() < 0.5),
            attrs.make_class("T", names, slots=rng.random() < 0.5),
        ]
    return classes


def random_value(library, rng, classes, depth):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(SCALARS) if rng.random() < 0.99 else 1j
    items = [random_value(library, rng, classes, depth - 1) for _ in range(rng.randrange(4))]
    shape = rng.randrange(7)
    if shape == 0:
        return rng.choice([list, tuple, lambda items: Row(items, 1)])(items)
    if shape == 1:
        return rng.choice([set, frozenset])(rng.sample(range(100), len(items)))
    if shape == 2:
        # msgspec refuses a bool where keys are text.
        others = [key for key in SCALARS if not isinstance(key, bool)]
        keys = NAMES if rng.random() < 0.7 else [*others, (1, frozenset([2]))]
        return {rng.choice(keys): item for item in items}
    cls = rng.choice(classes)
    return cls(*rng.choices([*items, None, library.UNSET], k=len(cls.__match_args__)))


def encoding_story(library, seed):
    rng = random.Random(seed)
    classes = record_classes(library, rng)
    for _ in range(60):
        value = random_value(library, rng, classes, 3)
        options = {"order": rng.choice([None, "deterministic", "sorted"])}
        options["enc_hook"] = rng.choice([None, repr, repr])
        yield outcome(library.json.encode, value, **options)
        yield outcome(library.msgpack.encode, value, **options)
        options["builtin_types"] = rng.sample([bytes, date, datetime, uuid.UUID, complex, set], 2)
        yield outcome(library.to_builtins, value, str_keys=rng.random() < 0.5, **options)


@pytest.mark.parametrize(
    ("story", "seeds"), [(class_story, range(250)), (encoding_story, range(15))]
)
def test_same_story(msgspec, story, seeds):
    for seed in seeds:
        assert list(story(tercel, seed)) == list(story(msgspec, seed)), f"seed {seed}"


MISUSES = [
    *(f"class A(Struct):\n def {name}(self): ..." for name in ("__init__", "__new__")),
    "class A(Struct):\n __slots__ = ()",
    "class A(Struct):\n __dict__: int",
    "class A(Struct):\n a: list = [1]",
    "class A(Struct):\n a: set = field(default={1})",
    "class A(Struct):\n a: Point = Point(1)",
    "class A(Struct, int): ...",
    "class A(Struct, Exception): ...",
    "class A(Struct, unknown=1): ...",
    "class A(Struct, tag=2**63): ...",
    "class A(Struct, tag=1.5): ...",
    "class A(Struct, tag=True):\n type: int",
    "class A(Struct):\n a: int = 1\n b: int",
    "class A(Struct, rename='lower'):\n a: int\n A: int",
    "class A(Struct, order=True, eq=False): ...",
    "class A(Struct, cache_hash=True): ...",
    "class A(Struct, type('Mixin', (), {}), gc=False): ...",
    *(f"class A(Struct, gc=False, {name}=True): ..." for name in ("dict", "weakref")),
    *(
        f"class A(defstruct('B', [], frozen=True, {name}=True), {name}=False): ..."
        for name in ("dict", "weakref", "cache_hash")
    ),
    "class A(Struct, tag_field=1): ...",
    *(
        f"class A(Struct, rename={rename}):\n a: int"
        for rename in ("1", "'x'", "lambda name: 1", "{'a': 1}", "{'a': '\"'}")
    ),
    "StructMeta('A')",
    "StructMeta('A', (1,), {})",
    "StructMeta('A', (Struct,), {'__annotations__': 1})",
    "StructMeta('A', (Struct,), {'__annotations__': {1: 1}})",
    *(
        f"field({a})"
        for a in ("1", "default=1, default_factory=list", "default_factory=1", "name=1")
    ),
    *(
        f"defstruct('A', {arguments})"
        for arguments in ("1", "[1]", "[('a',)]", "[], bases=[]", "[], module=1", "[], namespace=1")
    ),
    *(f"structs.{name}(1)" for name in ("replace", "asdict", "astuple", "fields", "force_setattr")),
    "structs.replace(Point(1), 2)",
    "Point(1).__replace__(y=1)",
    "Point.__struct_fields__ = ()",
    "type(UNSET)(1)",
    "to_builtins(Raw(b'1'))",
    *(f"to_builtins(1, {name}=1)" for name in ("builtin_types", "enc_hook", "order")),
]


@pytest.mark.parametrize("source", MISUSES)
def test_same_refusal(msgspec, source):
    def refusal(library):
        scope = vars(library) | {
            "structs": library.structs,
            "Point": library.defstruct("Point", "x"),
        }
        return outcome(exec, source, scope)

    assert refusal(tercel) == refusal(msgspec) != "None"
