"""A KeyboardInterrupt arrives whenever it is raised, and a long call looks for one."""

import _thread
import operator
import random
import signal
import sys
from contextlib import suppress
from functools import partial

import pytest

from support.child import call_in_child
from support.formats import BY_NAME, FORMATS
from support.long_calls import format_calls, other_calls
from support.system import alarm
from support.workloads import workload

each_workload = pytest.mark.parametrize("fmt", [*FORMATS, None], ids=[*BY_NAME, "objects"])
# A call that runs more Python functions than this is interrupted in a sample of them.
MOST_POINTS = 40


class Interrupter:
    """Raises KeyboardInterrupt inside a call, and tells whether it came out."""

    def __init__(self):
        self.is_armed = self.has_raised = False
        # Python itself drops what a finalizer or a weak reference's callback raises.
        sys.unraisablehook = lambda _: setattr(self, "has_raised", False)

    def interrupt(self, *_):
        if self.is_armed:
            self.is_armed, self.has_raised = False, True
            raise KeyboardInterrupt

    def loses(self, call, arm):
        self.has_raised = False
        try:
            with suppress(Exception):
                self.is_armed = True
                arm()
                call()
            self.is_armed = False
        except KeyboardInterrupt:
            return False
        finally:
            sys.setprofile(None)
        return self.has_raised

    def at_function(self, number):
        """Arms it for the start of the Python function with this number. Counts in `entered`."""
        self.entered = 0

        def profile(frame, event, _):
            if event == "call":
                self.entered += 1
                if self.entered == number:
                    self.interrupt()

        return lambda: sys.setprofile(profile)


def warmed(fmt):
    for name, _, call in workload(fmt):
        with suppress(Exception):
            call()
        yield name, call


def interrupt_each_function(fmt):
    interrupter, rng, tried = Interrupter(), random.Random(1), 0
    for name, call in warmed(fmt):
        interrupter.loses(call, interrupter.at_function(0))
        numbers = range(1, interrupter.entered + 1)
        for number in rng.sample(numbers, min(len(numbers), MOST_POINTS)):
            assert not interrupter.loses(call, interrupter.at_function(number)), (name, number)
            tried += interrupter.has_raised
    assert tried > 200


@each_workload
def test_an_interrupt_in_any_python_function_arrives(fmt):
    call_in_child(interrupt_each_function, fmt)


def interrupt_by_timer(fmt):
    """A real signal also reaches the places where C looks for one."""
    interrupter, rng, tried = Interrupter(), random.Random(1), 0
    with alarm(interrupter.interrupt) as start:
        for name, call in warmed(fmt):
            for _ in range(20):
                arm = partial(start, 10 ** rng.uniform(-5.5, -3.5))
                assert not interrupter.loses(call, arm), name
                tried += interrupter.has_raised
    assert tried > 0


@each_workload
def test_a_signal_at_any_moment_arrives(fmt):
    call_in_child(interrupt_by_timer, fmt)


def lose_one_on_purpose():
    def careless():
        with suppress(BaseException):
            (lambda: None)()

    interrupter = Interrupter()
    assert any(interrupter.loses(careless, interrupter.at_function(n)) for n in range(1, 6))


def test_a_lost_interrupt_would_be_noticed():
    call_in_child(lose_one_on_purpose)


def runs_to_its_end(call):
    """Whether a call ignores a signal that is waiting when it starts."""
    finished = []
    with suppress(KeyboardInterrupt):
        finished.extend(map(operator.call, [_thread.interrupt_main, call]))
        (lambda: None)()
    return len(finished) == 2


def find_deaf_calls(fmt):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert runs_to_its_end(list)
    for name, call in format_calls(fmt, 50_000) if fmt else other_calls(50_000):
        if runs_to_its_end(call):
            print(name)


@each_workload
def test_a_long_call_looks_for_signals(fmt):
    assert call_in_child(find_deaf_calls, fmt) == ""
