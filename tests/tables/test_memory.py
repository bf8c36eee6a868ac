"""Leaks and allocation failure in the C under tables. pyarrow only prepares the descriptions."""

import datetime as dt
from functools import partial
from typing import Any, Literal

import pytest

import tercel
from support.allocator import Allocator
from support.child import call_in_child
from support.formats import BY_NAME
from support.system import FREE_THREADED, compile_library

pytest.importorskip("pyarrow")


class Item(tercel.Struct):
    name: str
    kind: Literal["a", "b"] = "b"


class Row(tercel.Struct):
    id: int
    items: list[Item | None]
    counts: dict[str, bool]
    when: dt.date | None = None
    rest: Any = None


RECORD = {
    "id": 1000,
    "items": [{"name": "é\n" * 400}, *[None] * 70],
    "counts": {"a": True, "b": False},
}


def calls_for(fmt):
    from tercel._tables.outflow import Planner
    from tercel._tables.reading import TableReader

    decoder, encoder = fmt.Decoder(Row), fmt.Encoder()
    settings = TableReader(fmt.name, decoder, None, 10, 1)._settings
    message = fmt.encode({**RECORD, "rest": [{"k": 1}]}) + b"\n" * (fmt.name == "json")
    (batch,) = fmt.load_batches([message], Row)
    view = Planner(fmt.name, encoder).outflow(batch.to_struct_array(), None, "").view()

    def read(speculates):
        builder = tercel._core.ColumnBuilder(*settings)
        # A block may give up for lack of memory, and then its records are the parser's.
        if not (speculates and builder.fill(message) and len(builder)):
            parser = decoder.feeder()._parser
            parser.divert(builder)
            parser.push(message)
            parser.finish()
            any(parser)
        return builder.drain(bytearray)

    def write():
        return tercel._core.RowWriter(fmt.name, encoder, view).write(0, 1, 1 << 20, True)

    return [partial(read, True), partial(read, False), write]


def attempt(call):
    try:
        return call()
    except MemoryError:
        return None


def check(library):
    allocator = Allocator(library)
    # Only the engine allocates, so one text and one binary format show it all.
    calls = [call for name in ("json", "cbor") for call in calls_for(BY_NAME[name])]
    for call in (partial(attempt, call) for call in calls):
        expected, refused, failures = call(), [-1], 0
        allocator.watch(call)
        assert expected and not allocator.leaks(call)
        while (result := allocator.starve(call, refused[-1] + 1, False))[0] >= 0:
            assert result[1] in (None, expected), result
            refused.append(result[0])
            failures += result[1] is None

        def starve_each(call=call, numbers=refused[1:]):
            for number in numbers:
                allocator.starve(call, number, False)

        assert failures > 5 and not allocator.leaks(starve_each)


@pytest.mark.skipif(FREE_THREADED, reason="free-threaded CPython crashes without memory")
def test_nothing_leaks_and_lack_of_memory_is_a_memory_error(tmp_path):
    call_in_child(check, compile_library("allocator", tmp_path), memory_mib=8192)
