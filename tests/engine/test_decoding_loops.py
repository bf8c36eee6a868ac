"""What every loop of the decoder owes: a look for signals, and a bound on keys that collide."""

import _thread
import gc
import operator
import signal
import sys
import time
from functools import partial

import pytest

import tercel

COUNT = 5000
MODULUS = 2**61 - 1


@pytest.fixture
def on_signal():
    previous = signal.getsignal(signal.SIGINT)
    yield partial(signal.signal, signal.SIGINT)
    signal.signal(signal.SIGINT, previous)


def call_with_signal_pending(function):
    """No bytecode runs between the two calls, so only `function` can run the handler early."""
    return list(map(operator.call, [_thread.interrupt_main, function]))[1]


LONG_VALUES = {
    "flat list": [7] * COUNT,
    "short lists": [[[7] * 20] * 20] * 20,
    "shaped dicts": [[{"a": 7, "b": 7}] * 50] * 50,
    "wide dict": {f"k{i}": 7 for i in range(COUNT)},
}


@pytest.mark.parametrize("value", LONG_VALUES.values(), ids=LONG_VALUES)
def test_a_handler_runs_in_the_middle_of_a_call(fmt, on_signal, value):
    message = bytearray(fmt.encode({"v": value, "last": "before"}))
    states = []

    def handler(number, frame):
        states.append(gc.isenabled())
        message[:] = message.replace(b"before", b"after!")

    on_signal(handler)
    assert call_with_signal_pending(partial(fmt.decode, message)) == {"v": value, "last": "after!"}
    assert states == [True]
    assert gc.isenabled()


class Last(tercel.Struct):
    last: str


@pytest.mark.parametrize("value", LONG_VALUES.values(), ids=LONG_VALUES)
def test_a_handler_runs_while_skipping(fmt, on_signal, value):
    message = bytearray(fmt.encode({"v": [value] * 20, "last": "before"}))
    on_signal(lambda *_: message.__setitem__(slice(None), message.replace(b"before", b"after!")))
    assert call_with_signal_pending(partial(fmt.Decoder(Last).decode, message)) == Last("after!")


@pytest.mark.parametrize("value", LONG_VALUES.values(), ids=LONG_VALUES)
def test_an_interrupt_ends_the_call_and_leaks_nothing(fmt, value):
    decode = partial(fmt.decode, fmt.dumps(value))
    blocks = []
    for _ in range(6):
        with pytest.raises(KeyboardInterrupt):
            call_with_signal_pending(decode)
        blocks.append(sys.getallocatedblocks())
    assert blocks[-1] - blocks[-2] < 20
    assert gc.isenabled()


def test_every_look_for_signals_lets_a_handler_run(on_signal):
    """The hook uses up the interval between looks, and then leaves a signal pending."""
    message = bytearray(tercel.json.encode([[7] * COUNT, 0.5, 0.25, [7] * COUNT, "before"]))
    on_signal(lambda *_: message.__setitem__(slice(None), message.replace(b"before", b"after!")))
    actions = iter([partial(time.sleep, 0.05), _thread.interrupt_main])
    hook = partial(next, map(operator.call, actions))
    assert tercel.json.decode(message, float_hook=hook)[-1] == "after!"


def test_a_handler_may_turn_the_collector_off(on_signal):
    on_signal(lambda *_: gc.disable())
    try:
        call_with_signal_pending(partial(tercel.json.decode, tercel.json.encode([7] * COUNT)))
        assert not gc.isenabled()
    finally:
        gc.enable()


def cbor_map(keys):
    entries = b"".join(tercel.cbor.encode(key) + b"\x00" for key in keys)
    return b"\xbf" + entries + b"\xff"


def colliding(count):
    return [MODULUS * i for i in range(10, 10 + count)]


@pytest.mark.parametrize("others", [0, 3000])
@pytest.mark.parametrize("wrap", [int, lambda n: ("x", n)], ids=["ints", "tuples"])
def test_keys_of_one_hash_are_refused_past_the_limit(others, wrap):
    keys = [wrap(n) for n in [*range(2**70, 2**70 + others), *colliding(257)]]
    assert list(tercel.cbor.decode(cbor_map(keys[:-1]))) == keys[:-1]
    with pytest.raises(tercel.DecodeError, match=r"More than 256 .* same hash") as caught:
        tercel.cbor.decode(cbor_map(keys))
    assert caught.value.pos == len(cbor_map(keys[:-1])) - 1


def test_a_repeated_key_is_no_collision():
    keys = [key for i in range(1000) for key in (f"k{i}", (1, 2))]
    assert len(tercel.cbor.decode(cbor_map(keys))) == 1001


def test_each_map_has_its_own_count():
    message = b"\x83" + cbor_map([*range(100), *colliding(250)]) * 3
    assert [len(each) for each in tercel.cbor.decode(message)] == [350] * 3


def test_an_error_in_a_keys_hash_is_kept_as_the_cause():
    class Unhashable:
        def __hash__(self):
            raise TypeError("mine")

    with pytest.raises(tercel.DecodeError, match="must be hashable") as caught:
        tercel.msgpack.decode(b"\x81\xd4\x01\x00\x00", ext_hook=lambda *_: Unhashable())
    assert "mine" in str(caught.value.__cause__)
