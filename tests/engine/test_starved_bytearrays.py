"""CPython's own way to make a bytearray frees a half-made one if memory runs out."""

import sys
import sysconfig

import pytest

from support.allocator import Allocator
from support.child import call_in_child
from support.system import compile_library


def starve(library, fmt):
    allocator, failures = Allocator(library), 0
    decode, message = fmt.Decoder(dict[str, bytearray]).decode, fmt.encode({"v": bytes(200)})
    sys.stderr = sys.stdout

    def call():
        # Leaves free blocks of a bytearray's size, whose every word is a positive count.
        [b"\1" * size for size in [31] * 50]
        try:
            return decode(message)
        except MemoryError:
            return None

    assert call() == {"v": bytes(200)}
    # The numbers of the allocations settle only after a first failure.
    allocator.starve(call, 0, False)
    refused, outcome = allocator.starve(call, 0, False)
    while refused >= 0:
        failures += outcome is None
        refused, outcome = allocator.starve(call, refused + 1, False)
    assert failures > 1, failures


@pytest.mark.skipif(
    bool(sysconfig.get_config_var("Py_GIL_DISABLED")), reason="it crashes without memory"
)
def test_nothing_is_printed(fmt, tmp_path):
    assert call_in_child(starve, compile_library("allocator", tmp_path), fmt) == ""
