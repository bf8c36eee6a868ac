"""Decoders, the cache of plans, and what plans own."""

import contextlib
import dataclasses
import gc
import inspect
import os
import pickle
import random
import re
import sys
import weakref
from functools import partial
from typing import Annotated, Any, Literal

import pytest

import tercel
from support.child import call_in_child
from support.formats import BY_NAME, FORMATS
from support.typed_cases import Cases, dec_hook, outcome
from tercel import Meta, Struct, Untagged, convert, json
from tercel._types import compiler


def test_decoder_interface(fmt):
    decoder = fmt.Decoder(dict[str, int], strict=0)
    assert (decoder.type, decoder.strict, decoder.dec_hook) == (dict[str, int], False, None)
    assert repr(decoder) == f"tercel.{fmt.name}.Decoder(dict[str, int])"
    assert pickle.loads(pickle.dumps(decoder)).decode(fmt.encode({"a": "1"})) == {"a": 1}
    assert fmt.Decoder().type is Any
    assert fmt.Decoder[int].__origin__ is fmt.Decoder
    assert {"type", "type_hooks", "all_errors"} <= set(inspect.signature(fmt.Decoder).parameters)
    with pytest.raises(TypeError, match=r"type `list \| set` is not supported"):
        fmt.Decoder(list | set)


def test_equal_annotations_that_differ_have_their_own_plans():
    class A(Struct):
        pass

    class B(Struct):
        pass

    assert convert([1], list[Literal[1]])[0] is not True
    assert convert([True], list[Literal[True]])[0] is True
    assert convert([[1], 2], tuple[tuple[int], int]) == ((1,), 2)
    assert convert([[1, 2]], tuple[tuple[int, int]]) == ((1, 2),)
    # The list keeps typing's own cache, which goes by equality, out of it.
    assert type(convert({}, Annotated[A | B, Untagged, []])) is A
    assert type(convert({}, Annotated[B | A, Untagged, []])) is B


def test_an_annotation_that_is_written_out_is_compiled_once(monkeypatch):
    class Fresh(Struct):
        pass

    compiled, compile_ = [], compiler.Compiler.compile
    monkeypatch.setattr(compiler.Compiler, "compile", lambda *a: compiled.append(1) or compile_(*a))
    gc.collect()
    for _ in range(5):
        assert json.decode(b'{"a": [{}]}', type=dict[str, list[Fresh | None]]) == {"a": [Fresh()]}
    assert len(compiled) == 1


@pytest.mark.parametrize(("uses", "collections"), [(1, 1), (100, 2)])
@pytest.mark.parametrize("make", [tercel.defstruct, dataclasses.make_dataclass])
def test_the_cache_lets_classes_go(make, uses, collections):
    cls = make("Passing", [("a", int)])
    for _ in range(uses):
        convert([{"a": 1}], list[cls])
    alive = weakref.ref(cls)
    del cls
    for _ in range(collections):
        gc.collect()
    assert alive() is None


def test_decoders_with_regexes_in_cycles_are_freed():
    """Under ASan this also shows that nothing is freed twice, or used afterwards."""
    pattern = "^cycle-[0-9]+$"
    regex = re.compile(pattern)

    def make_cycle():
        # The list keeps the annotation out of typing's cache.
        text = Annotated[str, Meta(pattern=pattern, max_length=9), []]

        class Node(Struct):
            name: text
            pair: tuple[text, int] | float = 1.0
            by_name: dict[text, list[text]] = tercel.field(default_factory=dict)

        Node.decoder = json.Decoder(list[Node], dec_hook=lambda cls, value: Node)
        gc.collect(0)
        assert Node.decoder.decode(b'[{"name": "cycle-1"}]') == [Node("cycle-1")]
        with pytest.raises(tercel.ValidationError, match="matching regex"):
            Node.decoder.decode(b'[{"name": "cycle-1", "by_name": {"x": []}}]')
        return weakref.ref(Node)

    make_cycle()
    gc.collect()
    gc.collect()
    references = sys.getrefcount(regex)
    classes = [make_cycle() for _ in range(50)]
    gc.collect()
    gc.collect()
    assert [cls() for cls in classes] == [None] * 50
    assert sys.getrefcount(regex) == references


def workload(fmt, seeds, **options):
    """Calls, most of which decode or refuse a generated value."""
    calls = []
    for seed in seeds:
        rng = random.Random(seed)
        case = Cases(tercel, rng).any(3)
        annotation = tercel.defstruct("Top", [("v", case.annotation)])
        for _ in range(3):
            try:
                message = {"v": case.sample(rng)}
                if fmt:
                    decoder = fmt.Decoder(annotation, dec_hook=dec_hook, **options)
                    calls.append((decoder.decode, fmt.encode(message)))
                else:
                    json.Decoder(annotation)  # refuses what convert would
                    calls.append(
                        (partial(convert, type=annotation, dec_hook=dec_hook, **options), message)
                    )
            except (TypeError, tercel.EncodeError):
                continue
    return calls


@pytest.mark.parametrize("all_errors", [False, True])
def test_nothing_leaks(route, all_errors):
    calls = workload(route.fmt, range(25), all_errors=all_errors, strict=all_errors)

    def blocks_after(rounds):
        for _ in range(rounds):
            for function, message in calls:
                try:
                    function(message)
                except tercel.ValidationError:
                    continue
        gc.collect()
        # It keeps the names that C code has looked up.
        getattr(sys, "_clear_internal_caches", getattr(sys, "_clear_type_cache", None))()
        return sys.getallocatedblocks()

    blocks_after(8)
    # A leak grows every time. A cache that is still filling, or another thread, does not.
    assert any(-blocks_after(8) + blocks_after(24) < 20 for _ in range(3))


def fail_each_allocation(name):
    import _testcapi

    class Late(Struct, tag=True):
        first: int | Annotated[list[int] | tuple[str, ...], Untagged] = 0
        rest: dict[str, Any] = tercel.field(extra=True, default_factory=dict)

    fmt = BY_NAME.get(name)
    late = {"first": ["x" * 200], "other": {"k": [1]}, "type": "Late"}
    either = dict[str, list[Late | tercel.defstruct("Other", [], tag=True)]]
    calls = workload(fmt, range(6)) + workload(fmt, range(6, 12), all_errors=True)
    calls.append(
        (fmt.Decoder(either).decode, fmt.encode({"v": [late]}))
        if fmt
        else (partial(convert, type=either), {"v": [late]})
    )
    failures = 0
    for function, message in calls:
        expected, successes, index = outcome(function, message), 0, 0
        while successes < 10:
            sys._getframe()  # CPython loses an exception if it fails to make this while unwinding
            try:
                _testcapi.set_nomemory(index, index + 1)
                try:
                    function(message)
                finally:
                    _testcapi.remove_mem_hooks()
                successes += 1
            except tercel.ValidationError:
                successes += 1
            except MemoryError:
                successes, failures = 0, failures + 1
            index += 1
        assert outcome(function, message) == expected
    assert failures > 100


@pytest.mark.parametrize("name", [fmt.name for fmt in FORMATS] + ["convert"])
def test_allocation_failure(name):
    pytest.importorskip("_testcapi")
    call_in_child(fail_each_allocation, name)


def test_damaged_messages_raise_only_decode_errors(fmt):
    rng = random.Random(0)
    for options in ({}, {"all_errors": True, "strict": False, "duplicate_keys": "error"}):
        for decode, message in workload(
            fmt, range(int(os.environ.get("TERCEL_SEEDS", "40"))), **options
        ):
            for _ in range(15):
                damaged = bytearray(message)
                damaged[rng.randrange(len(message))] = rng.choice(
                    [rng.randrange(256), rng.choice(message)]
                )
                with contextlib.suppress(tercel.DecodeError):
                    decode(damaged)
