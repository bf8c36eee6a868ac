"""Deep nesting and cycles."""

import sys
import threading
from collections import OrderedDict, deque
from concurrent.futures import ThreadPoolExecutor

import pytest

import tercel
from support.child import call_in_child
from support.system import UNDER_ASAN
from support.values import nested

LIMIT = 1024


class Box:
    def __init__(self, content):
        self.content = content


def unbox(box):
    return box.content


WRAPPERS = {
    "list": lambda inner: [inner],
    "tuple": lambda inner: (inner,),
    "dict": lambda inner: {"0": inner},
    "ordered": lambda inner: OrderedDict(k=inner),
}


def depth_of(value):
    depth = 1
    while value:
        value = value["0"] if isinstance(value, dict) else value[0]
        depth += 1
    return depth


def assert_too_deep(base, function, *arguments, **options):
    with pytest.raises(RecursionError) as caught:
        function(*arguments, **options)
    assert isinstance(caught.value, base)


@pytest.mark.parametrize("kind", [list, dict])
def test_decoding_stops_at_the_limit(fmt, kind):
    assert depth_of(fmt.decode(fmt.deep_message(LIMIT, kind))) == LIMIT
    for depth in LIMIT + 1, 50_000:
        assert_too_deep(tercel.DecodeError, fmt.decode, fmt.deep_message(depth, kind))


@pytest.mark.parametrize("kind", [list, dict])
@pytest.mark.parametrize("limit", [0, 1, 2, 15, 16, 17, 100])
def test_max_depth(fmt, kind, limit):
    if limit:
        assert depth_of(fmt.decode(fmt.deep_message(limit, kind), max_depth=limit)) == limit
    message = fmt.deep_message(limit + 1, kind)
    assert_too_deep(tercel.DecodeError, fmt.decode, message, max_depth=limit)


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("innermost", [[], {}], ids=type)
def test_encoding_stops_at_the_limit(fmt, wrapper, innermost):
    value = nested(LIMIT - 2, WRAPPERS[wrapper], innermost)
    assert fmt.decode(fmt.encode({"0": value})).keys() == {"0"}
    assert_too_deep(tercel.EncodeError, fmt.encode, {"0": [value]})


def cycles():
    for container in [], {}, OrderedDict(), deque():
        if isinstance(container, dict):
            container["self"] = container
        else:
            container.append(container)
        yield container
    box = Box(None)
    box.content = box
    yield from (box, {box: 1}, {box})


@pytest.mark.parametrize("options", [{}, {"order": "sorted"}], ids=str)
def test_cycles(fmt, options):
    def hook(value):
        if not isinstance(value, Box):
            raise NotImplementedError
        return value.content

    for value in cycles():
        if options and isinstance(value, dict) and "self" not in value:
            continue  # only str keys can be sorted
        assert_too_deep(tercel.EncodeError, fmt.dumps, value, enc_hook=hook, **options)


def test_the_note_for_a_cycle_is_short(fmt):
    with pytest.raises(tercel.EncodeError) as caught:
        fmt.encode({"a": next(cycles())})
    (note,) = caught.value.__notes__
    assert note.startswith("at `$.a[0][0]")
    assert len(note) < 200


def exhaust_the_stack(fmt):
    """Each call must return, or raise the too-deep error."""

    def encode_again(box):
        return tercel.Raw(fmt.encode({"k": nested(12, innermost=box)}, enc_hook=encode_again))

    def decode_again(_):
        return tercel.json.decode(b"[" * 12 + b"1.0" + b"]" * 12, float_hook=decode_again)

    calls = [(fmt.dumps, Box(None), {"enc_hook": encode_again})]
    calls += [(tercel.json.decode, b"1.0", {"float_hook": decode_again})]
    calls += [
        (fmt.dumps, value, {"enc_hook": unbox}) for value in cycles() if type(value) is not deque
    ]
    for depth in 100, LIMIT - 1, 100_000:
        for kind in list, dict:
            calls.append((fmt.decode, fmt.deep_message(depth, kind), {}))
    modes = [{}, {"order": "sorted"}] + [{"canonical": True}] * hasattr(fmt.Encoder, "canonical")
    for wrapper in WRAPPERS.values():
        calls += [(fmt.dumps, nested(LIMIT - 1, wrapper), mode) for mode in modes]
    if fmt.name == "json":
        calls.append((tercel.json.format, fmt.deep_message(LIMIT, list), {}))
    if fmt.has_any_keys:
        # CPython hashes and compares tuples by recursion.
        key = fmt.deep_message(LIMIT - 1, list)
        head = fmt.encode({1: 0, 2: 0})[:1]
        calls.append((fmt.decode, head + (key + b"\0") * 2, {}))
    outcomes = []

    def run():
        for function, argument, options in calls:
            try:
                outcomes.append(type(function(argument, **options)))
            except RecursionError as error:
                outcomes.append(error)

    sys.setrecursionlimit(10**7)
    for size in 256 << 10, 8 << 20:
        threading.stack_size(size)
        thread = threading.Thread(target=run)
        thread.start()
        thread.join()
    assert len(outcomes) == 2 * len(calls)
    assert all(isinstance(outcome, RecursionError) for outcome in outcomes[:2])


def reach_the_limit_on_a_megabyte(fmt):
    def round_trip(kind):
        message = fmt.deep_message(LIMIT, kind)
        return depth_of(fmt.decode(fmt.encode(fmt.decode(message))))

    threading.stack_size(1 << 20)
    with ThreadPoolExecutor(1) as pool:
        assert list(pool.map(round_trip, [list, dict])) == [LIMIT, LIMIT]


@pytest.mark.skipif(UNDER_ASAN, reason="ASan's frames are larger")
def test_the_default_stack_of_windows_is_enough(fmt):
    call_in_child(reach_the_limit_on_a_megabyte, fmt, memory_mib=4096)


def test_the_c_stack_never_overflows(fmt):
    call_in_child(exhaust_the_stack, fmt, memory_mib=4096)
