"""Cutting a stream into blocks that, if they can, end where a record probably does."""

from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

BLOCK_SIZE = 1 << 20
_HEAD_SIZE = 1 << 13

# Gives a place near the end of some bytes where a record probably starts, or 0.
FindCut = Callable[[bytes], int]


class Block(NamedTuple):
    """`is_aligned` says that each part probably starts where a record does."""

    parts: list[memoryview]
    is_aligned: bool
    is_last: bool = False


def after_last_line(data: bytes) -> int:
    return data.rfind(b"\n") + 1


def _cut(held: list[bytes], find_cut: FindCut | None) -> tuple[list[memoryview], bytes | None]:
    """The parts of a block, and the bytes after them; None if no place was found to cut."""
    *before, chunk = held
    if find_cut and len(chunk) > BLOCK_SIZE // 2:
        # Only the start of a large chunk is copied, to complete the record that the last one began.
        first = find_cut(chunk[: min(_HEAD_SIZE, BLOCK_SIZE // 2)])
        if 0 < first <= (last := first and find_cut(chunk)):
            head = b"".join([*before, chunk[:first]])
            return [memoryview(head), memoryview(chunk)[first:last]], chunk[last:]
    data = b"".join(held)
    last = find_cut(data) if find_cut else 0
    return [memoryview(data)[: last or None]], data[last:] if last else None


def blocks_of(chunks: Iterator[bytes], find_cut: FindCut | None) -> Generator[Block, None, None]:
    """An error from `chunks` comes after a block of the bytes before it."""
    held: list[bytes] = []
    size, is_aligned = 0, find_cut is not None
    try:
        for chunk in chunks:
            held.append(chunk)
            if (size := size + len(chunk)) >= BLOCK_SIZE:
                parts, rest = _cut(held, find_cut)
                held, size = [rest or b""], 0
                yield Block(parts, is_aligned)
                is_aligned = rest is not None
    except Exception:
        yield Block([memoryview(b"".join(held))], is_aligned)
        raise
    yield Block([memoryview(b"".join(held))], is_aligned, True)
