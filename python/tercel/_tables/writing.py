"""From tables to a record for each row."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple

from .._core import Raw, RowWriter, formats
from .._errors import EncodeError
from .columns import columns_of
from .outflow import Outflow, Planner
from .sources import batches_in
from .workers import map_in_order, thread_count

# About what one job writes. Each row of a batch is taken to cost its share of the batch's buffers,
# and this much for each column's key.
JOB_SIZE = 1 << 19
_KEY_SIZE = 12
# After a row that C gives up, so many go to the ordinary encoder, as the next may well be alike.
_HANDED_OVER = 32


class _Job(NamedTuple):
    outflow: Outflow
    writer: RowWriter | None
    rows: range
    before: int  # the rows of the batches before


class _Encoded(NamedTuple):
    data: bytes
    ends: bytes


class TableWriter:
    def __init__(self, format: str, options: dict[str, Any], as_array: bool) -> None:
        """`encoder` has the options but for `type`, since the rows are no instances of it."""
        options = dict(options)
        type = options.pop("type", Any)
        self._format, self._as_array, self._is_text = format, as_array, formats[format].is_text
        self._root = None if type is Any or type is None else columns_of(type)
        self.encoder = encoder = formats[format].Encoder(**options)
        self._planner = Planner(format, encoder)
        restyled = ("type_hooks", "order", "canonical", "ensure_ascii")
        # As an item, a record may be indented, or in BON8 lose the end of its last text.
        differs_as_item = format == "bon8" or getattr(encoder, "indent", None) is not None
        self._is_plain = not (as_array and differs_as_item) and not any(
            getattr(encoder, name, None) for name in restyled
        )

    def _jobs(self, tables: Iterator[Any]) -> Iterator[_Job]:
        before = 0
        for batch in (batch for table in tables for batch in batches_in(table)):
            outflow = self._planner.outflow(batch.to_struct_array(), self._root, "")
            writer = None
            if self._is_plain and outflow.suits_c:
                writer = RowWriter(self._format, self.encoder, outflow.view())
            count = len(batch)
            size = _size_of(batch)
            row_size = size // max(count, 1) + _KEY_SIZE * batch.num_columns + 1
            step = max(JOB_SIZE // row_size, 1)
            for start in range(0, count, step):
                yield _Job(outflow, writer, range(start, min(start + step, count)), before)
            before += count

    def _run(self, job: _Job) -> tuple[_Job, list[_Encoded | range]]:
        """A range is of rows that are left to the ordinary encoder."""
        if job.writer is None:
            return job, [job.rows]
        parts: list[_Encoded | range] = []
        start, end = job.rows.start, job.rows.stop
        while start < end:
            count, data, ends = job.writer.write(start, end, 2 * JOB_SIZE, self._as_array)
            rows = range(start, min(start + (count or _HANDED_OVER), end))
            parts.append(_Encoded(data, ends) if count else rows)
            start = rows.stop
        return job, parts

    def _write(
        self,
        tables: Iterator[Any],
        from_c: Callable[[_Encoded], Any],
        from_python: Callable[[Any], Any],
    ) -> Generator[Any, None, None]:
        with closing(map_in_order(self._run, self._jobs(tables), thread_count(None))) as results:
            for job, parts in results:
                for part in parts:
                    if isinstance(part, _Encoded):
                        yield from from_c(part)
                        continue
                    for row in part:
                        try:
                            item = from_python(job.outflow.get(row))
                        except (EncodeError, TypeError, ValueError) as error:
                            error.add_note(f"in record {job.before + row + 1}")
                            raise
                        yield item

    def messages(self, tables: Iterator[Any]) -> Generator[bytes, None, None]:
        """Each piece is one or more whole messages."""
        encoder = self.encoder
        encode = (lambda row: encoder.encode_lines((row,))) if self._is_text else encoder.encode
        return self._write(tables, lambda part: (part.data,), encode)

    def values(self, tables: Iterator[Any]) -> Iterator[Any]:
        """Each row as a Python value."""
        for job in self._jobs(tables):
            yield from map(job.outflow.get, job.rows)

    def items(self, tables: Iterator[Any]) -> Generator[Any, None, None]:
        """An item for each row, to be encoded in an array."""

        def raws(part: _Encoded) -> list[Raw]:
            ends = pairwise([0, *memoryview(part.ends).cast("I")])
            return [Raw(part.data[start : end - self._is_text]) for start, end in ends]

        return self._write(tables, raws, lambda row: row)


def _size_of(batch: Any) -> int:
    """That of the part of its buffers that a slice uses, where pyarrow can tell."""
    try:
        size: int = batch.nbytes
    except (TypeError, NotImplementedError):
        size = batch.get_total_buffer_size()
    return size
