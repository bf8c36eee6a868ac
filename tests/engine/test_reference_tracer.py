"""A profiler's PyRefTracer is told of the objects that tercel makes without a constructor."""

import ctypes
import sys
from datetime import UTC, datetime
from uuid import UUID

import pytest

import tercel
from support.system import compile_library

pytestmark = pytest.mark.skipif(sys.version_info < (3, 13), reason="needs PyRefTracer")


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """Calls a function, and returns its result with the ids of the objects that were reported."""
    library = ctypes.CDLL(compile_library("tracer", tmp_path_factory.mktemp("tracer")))
    count = ctypes.c_int.in_dll(library, "count")

    def call(function):
        count.value = 0
        ctypes.pythonapi.PyRefTracer_SetTracer(library.record, None)
        try:
            result = function()
        finally:
            ctypes.pythonapi.PyRefTracer_SetTracer(None, None)
        return result, set((ctypes.c_void_p * count.value).in_dll(library, "created"))

    return call


class Row(tercel.Struct):
    moment: datetime
    identifier: UUID


def test_untyped_values_and_messages(fmt, traced):
    value = [[70000, 2**40, 0.5, "text", "é€", {"key": 1}, []]] * 100
    message, seen = traced(lambda: fmt.dumps(value))
    assert id(message) in seen
    rows, seen = traced(lambda: fmt.loads(message))
    assert {id(each) for row in rows for each in (row, *row)} <= seen


def test_typed_values(traced):
    decoder = tercel.json.Decoder(list[Row])
    message = tercel.json.encode([Row(datetime(2030, 1, 2, tzinfo=UTC), UUID(int=2**127))] * 50)
    rows, seen = traced(lambda: decoder.decode(message))
    assert {id(each) for row in rows for each in (row, row.moment, row.identifier.int)} <= seen
