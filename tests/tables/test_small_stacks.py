"""The threads that read a table have the system's default stack, which on musl is 128 KiB."""

import threading
from typing import Any

import pytest

import tercel
from support.child import call_in_child
from support.values import nested

pytest.importorskip("pyarrow")


class Row(tercel.Struct):
    id: int
    kept: Any = None


def read_deep_records(fmt):
    from tercel._tables import blocks, reading

    depths = [1, 30, 31, 32, 33, 100, 500, 1000] * 8
    records = [
        {"id": index, key: nested(depth)}
        for index, depth in enumerate(depths)
        for key in ("kept", "skipped")
    ]
    data = b"".join(fmt.encode(record) + b"\n" * (fmt.name == "json") for record in records)
    blocks.BLOCK_SIZE = 4096
    alone = fmt.module.load_batches([data], Row, threads=1).read_all()
    assert len(alone) == len(records)

    speculate, has_helped = reading.TableReader._speculate, threading.Event()

    def speculate_with_help(reader, block):
        if threading.current_thread() is threading.main_thread():
            assert has_helped.wait(60)
            return speculate(reader, block)
        result = speculate(reader, block)
        has_helped.set()
        return result

    reading.TableReader._speculate = speculate_with_help
    threading.stack_size(128 << 10)
    assert fmt.module.load_batches([data], Row, threads=4).read_all() == alone


def test_a_helpers_small_stack_does_not_lower_the_depth_limit(fmt):
    call_in_child(read_deep_records, fmt, memory_mib=8192)
