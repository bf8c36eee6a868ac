"""Struct instances: their behaviour, their references, and what the collector sees of them."""

import copy
import gc
import pickle
import sys
import weakref
from collections import deque
from typing import Any

import pytest

from support.child import call_in_child
from tercel import Struct, defstruct, field, structs

LAYOUTS = [
    {},
    {"gc": False},
    {"dict": True},
    {"weakref": True},
    {"frozen": True, "cache_hash": True},
]


class Pair(Struct, order=True):
    a: Any
    b: Any = None


class Keyed(Pair, kw_only=True):
    c: Any = 3


@pytest.mark.parametrize("value", [Pair(1, [2]), Keyed(1, [2], c=4)])
def test_copying_and_pickling(value):
    assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == copy.copy(value) == value
    assert copy.copy(value).b is value.b is not copy.deepcopy(value).b


def test_pattern_matching():
    match Keyed(1, 2):
        case Keyed(1, b, c=c):
            assert (b, c) == (2, 3)
        case _:
            pytest.fail("no match")


@pytest.mark.parametrize("text", ["plain", "é", "€", "🦅"])
def test_repr_of_every_width(text):
    assert repr(Pair(text, 1)) == f"Pair(a={text!r}, b=1)"
    assert repr(defstruct(text, ["größe"])(1)) == f"{text}(größe=1)"


def test_comparisons_agree_with_tuples():
    nan = float("nan")
    groups = [
        [0, 1, -1, 2**40, 2**70, int("1000"), int("1000"), 1.0, -0.0, 0.0, nan, float("nan"), True],
        ["", "ab", "".join("ab"), "ac", "é", "".join(["€", "a"]), "€a", "€b", "🦅"],
    ]
    for values in groups:
        for x in values:
            for y in values:
                for name in ("eq", "ne", "lt", "le", "gt", "ge"):
                    method = f"__{name}__"
                    assert getattr(Pair(x, 1), method)(Pair(y, 2)) == getattr((x, 1), method)(
                        (y, 2)
                    )
                assert (Pair(x) == Pair(y)) == ((x,) == (y,))


def test_inequality_follows_a_custom_eq():
    class Loose(Pair):
        def __eq__(self, other):
            return self.a == other.a if isinstance(other, Pair) else NotImplemented

    assert [Loose(1, 2) != other for other in (Loose(1), Loose(2), 1)] == [False, True, True]


def test_hash_is_cached_on_request():
    calls = []

    class Counted:
        def __hash__(self):
            calls.append(self)
            return 7

    for cache, expected in ((False, 2), (True, 1)):
        calls.clear()
        value = defstruct("Frozen", ["a"], frozen=True, cache_hash=cache)(Counted())
        assert hash(value) == hash(value)
        assert len(calls) == expected


def test_hash_of_a_cycle_raises():
    value = defstruct("Frozen", ["a"], frozen=True)(None)
    structs.force_setattr(value, "a", (value,))
    with pytest.raises(RecursionError):
        hash(value)


def test_tracked_only_with_a_container():
    plain = Pair(1, "x")
    for made in (plain, copy.copy(plain), structs.replace(Pair([]), a=()), Pair(a=1.5)):
        assert not gc.is_tracked(made)
    for made in (Pair([]), copy.copy(Pair(1, {})), structs.replace(plain, a=plain)):
        assert gc.is_tracked(made)
    for assign in (setattr, structs.force_setattr):
        value = Pair(1)
        assign(value, "a", 2)
        assert not gc.is_tracked(value)
        assign(value, "a", [])
        assert gc.is_tracked(value)
    assert not gc.is_tracked(defstruct("Loose", ["a"], gc=False)([]))


@pytest.mark.parametrize("base", LAYOUTS)
@pytest.mark.parametrize("own", [{}, {"gc": True}, {"gc": True, "dict": True, "weakref": True}])
def test_references_are_exact(base, own):
    class Token:
        pass

    token = Token()
    parent = defstruct("Parent", ["a"], **base)
    cls = defstruct(
        "Child",
        [("b", Any, token), ("c", Any, field(default_factory=lambda: token))],
        bases=(parent,),
        **own,
    )
    before = sys.getrefcount(token), sys.getrefcount(cls)
    value = cls(token)
    assert sys.getrefcount(token) == before[0] + 3
    for use in (copy.copy, repr, structs.asdict, structs.astuple, structs.replace):
        use(value)
    for arguments in ({"a": token}, {"b": token, "unknown": token}):
        try:
            cls(token, **arguments)
        except TypeError:
            continue
        pytest.fail("the call was accepted")
    del value, arguments
    assert (sys.getrefcount(token), sys.getrefcount(cls)) == before


@pytest.mark.parametrize("options", LAYOUTS)
def test_finalizer_runs_and_may_revive(options):
    kept = []
    cls = defstruct("Sample", ["a"], **options)
    cls.__del__ = lambda self: kept.append(self) if self.a == [1] else None
    cls([1])
    assert [value.a for value in kept] == [[1]]
    kept[0].a.clear()
    kept.clear()
    assert kept == []


def test_weak_references_are_cleared_and_cycles_freed():
    cls = defstruct("Sample", [], bases=(Pair,), weakref=True)
    reference = weakref.ref(cls(1))
    assert reference() is None
    value = cls(1)
    value.a = value
    reference = weakref.ref(value)
    del value
    gc.collect()
    assert reference() is None


def free_long_chains():
    for options in LAYOUTS:
        cls = defstruct("Link", ["next"], **options)
        for wrap in (lambda link: link, lambda link: [link], lambda link: deque([link])):
            last = type("Last", (), {})()
            reference, link = weakref.ref(last), last
            for _ in range(60_000):
                link = cls(wrap(link))
            del last, link
            assert reference() is None


def free_on_a_small_stack():
    import threading
    from concurrent.futures import ThreadPoolExecutor

    threading.stack_size(1 << 20 if sys.version_info < (3, 13) else 4 << 20)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(free_long_chains).result()


def test_long_chains_are_freed():
    call_in_child(free_on_a_small_stack)


def test_values_may_change_the_struct_that_is_being_read():
    class Meddler:
        def meddle(self, *_):
            del left.a, left.b
            left.__class__ = defstruct("Other", [], bases=(Pair,))
            gc.collect()
            return "meddled"

        __eq__ = __repr__ = meddle

    for use in (repr, lambda value: value == type(value)(Meddler(), [1])):
        left = defstruct("Own", [], bases=(Pair,))(Meddler(), [1])
        with pytest.raises(AttributeError, match="Struct field 'b' is unset"):
            use(left)
