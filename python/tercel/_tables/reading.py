"""From a stream of records to record batches.

The stream is cut into blocks, which threads turn into rows on speculation. The stream's own parser
then goes through each block in order. It is told to pass over the runs of records that became rows,
and reads the rest as it would for `load_iter`, so errors and their places are the same.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from .._core import ColumnBuilder, formats
from .._errors import DecodeError, ValidationError
from .._io.inlet import Inlet, after_reading, source_chunks
from .._io.reading import Feeder, stages_of
from . import blocks
from .arrays import narrowed_batches, wrapper
from .cells import record_maker, too_large
from .columns import columns_of, schema_of
from .intake import intake_of
from .workers import map_in_order, thread_count

ROWS = 65536


# Records that became rows: their start and end in a part of a block, their count, and their lines.
_Run = tuple[int, int, int, int]


class _Piece(NamedTuple):
    """Rows of a batch, or with None those of the builder that the parser appends to."""

    batch: Any
    start: int
    end: int


class TableReader:
    """Reads streams of one type, with one decoder's options."""

    def __init__(
        self, format: str, decoder: Any, max_size: int | None, rows: int, threads: int | None
    ) -> None:
        if operator.index(rows) < 1:
            raise ValueError(f"`rows` must be positive, got {rows}")
        self._rows, self._threads = operator.index(rows), thread_count(threads)
        self._is_text = formats[format].is_text
        root = columns_of(decoder.type)
        intake = intake_of(root, format, decoder)
        self.schema = schema_of(root)
        self._wrap, self._narrow = wrapper(root), partial(narrowed_batches, root)
        self._is_fast = intake.takes != "nothing"
        self._to_cell = record_maker(root, format)
        self._settings = (
            *(format, intake, self._to_cell, partial(too_large, format)),
            min(max_size or sys.maxsize, sys.maxsize),
            *(decoder.max_depth, getattr(decoder, "allow_nan", False)),
        )
        self._idle_builders: list[ColumnBuilder] = []

    def _drained(self, builder: ColumnBuilder) -> Any:
        entries = iter(builder.drain(pa.allocate_buffer))
        return pa.RecordBatch.from_struct_array(self._wrap(entries))

    def _chunks(
        self, inlet: Inlet, source: Any, compression: str | None
    ) -> Generator[bytes, None, None]:
        with source_chunks(source, self._is_text, compression, blocks.BLOCK_SIZE) as chunks:
            for chunk in chunks:
                yield from map(bytes, inlet.pieces(chunk, False, blocks.BLOCK_SIZE))
        yield from map(bytes, inlet.pieces(b"", True))

    def _speculate(self, block: blocks.Block) -> tuple[blocks.Block, Any, list[list[_Run]]]:
        if not block.is_aligned:
            return block, None, [[] for _ in block.parts]
        try:
            builder = self._idle_builders.pop()
        except IndexError:
            builder = ColumnBuilder(*self._settings)
        runs = list(map(builder.fill, block.parts))
        batch = self._drained(builder)
        self._idle_builders.append(builder)
        return block, batch, runs

    def batches(
        self, feeder: Feeder, source: Any, compression: str | None, at: Any, lines: bool
    ) -> Iterator[Any]:
        """`feeder` is new, and has `at` and `lines`. An error comes after the rows before it."""
        batches = self._wide_batches(feeder, source, compression, at, lines)
        return self._narrow(batches)

    def _wide_batches(
        self, feeder: Feeder, source: Any, compression: str | None, at: Any, lines: bool
    ) -> Generator[Any, None, None]:
        inlet, parser, explain = stages_of(feeder)
        find_cut, threads = None, 1
        if self._is_fast and at is None:
            prober = ColumnBuilder(*self._settings)
            find_cut = blocks.after_last_line if self._is_text else prober.find_cut
            threads = self._threads
        order = _Order(self, parser, lines and at is not None)
        try:
            with closing(self._chunks(inlet, source, compression)) as chunks:
                cut = blocks.blocks_of(chunks, find_cut)
                with closing(map_in_order(self._speculate, cut, threads)) as results:
                    for block, batch, runs in results:
                        yield from order.go_through(block, batch, runs)
        except Exception as error:
            if isinstance(error, DecodeError):
                explain(error)
            yield from order.flush(True)
            raise

    def batches_of(self, records: Iterable[Any]) -> Iterator[Any]:
        """For records that are decoded already."""
        return self._narrow(self._wide_batches_of(records))

    def _wide_batches_of(self, records: Iterable[Any]) -> Generator[Any, None, None]:
        builder = ColumnBuilder(*self._settings)
        for number, record in enumerate(records, 1):
            try:
                is_full = builder.append(self._to_cell(record))
            except ValidationError as error:
                error.record, error.pos = number, None
                raise
            if is_full or len(builder) == self._rows:
                yield self._drained(builder)
        if len(builder):
            yield self._drained(builder)


class _Order:
    """Puts the rows of the threads and those of the parser in the order of the stream."""

    def __init__(self, reader: TableReader, parser: Any, may_retract: bool) -> None:
        """`may_retract` says that a record can yet be refused for one that follows on its line."""
        builder = ColumnBuilder(*reader._settings, may_retract)
        self._reader, self._parser, self._builder = reader, parser, builder
        # Gives, for each record that is appended, whether the builder is full.
        self._appending = map(builder.append, parser) if may_retract else parser
        self._pieces: list[_Piece] = []
        self._placed = 0  # of the builder's rows
        self._left_over: list[Any] = []  # a batch that is short of its rows
        parser.divert(builder)

    def _place(self, batch: Any, start: int, end: int) -> None:
        if self._pieces and self._pieces[-1].batch is batch and self._pieces[-1].end == start:
            start = self._pieces.pop().start
        if end > start:
            self._pieces.append(_Piece(batch, start, end))

    def _place_parsed(self) -> None:
        self._place(None, self._placed, len(self._builder))
        self._placed = len(self._builder)

    def _parse(self) -> Iterator[Any]:
        while any(self._appending):
            yield from self.flush(True)
        self._place_parsed()

    def go_through(self, block: blocks.Block, batch: Any, runs: list[list[_Run]]) -> Iterator[Any]:
        row = 0
        for part, its_runs in zip(block.parts, runs, strict=True):
            position = 0
            for start, end, rows, lines in its_runs:
                if start > position:
                    self._parser.push(part[position:start])
                    position = start
                    yield from self._parse()
                if self._parser.pass_records(end - start, rows, lines):
                    self._place(batch, row, row + rows)
                    position = end
                row += rows
            if position < len(part):
                self._parser.push(part[position:])
                yield from self._parse()
        if block.is_last:
            self._parser.finish()
            yield from self._parse()
        yield from self.flush(block.is_last)

    def flush(self, wholly: bool) -> Iterator[Any]:
        """Unless `wholly`, rows that are left over by full batches wait to start the next."""
        self._place_parsed()
        parsed: Any = self._reader._drained(self._builder) if self._placed else None
        slices = [
            (parsed if batch is None else batch).slice(start, end - start)
            for batch, start, end in self._pieces
        ]
        self._pieces, self._placed = [], 0
        group, self._left_over = self._left_over, []
        room, most = self._reader._rows - sum(map(len, group)), self._reader._rows
        is_cut = False
        for batch in slices:
            while len(batch) >= room:
                yield from _joined([*group, batch.slice(0, room)])
                batch, group, room, is_cut = batch.slice(room), [], most, True
            if len(batch):
                group.append(batch)
                room -= len(batch)
        if is_cut and not wholly:
            self._left_over = group
        else:
            yield from _joined(group)


def _joined(batches: list[Any]) -> list[Any]:
    """As one batch, unless their offsets would overflow."""
    try:
        return [pa.concat_batches(batches)] if len(batches) > 1 else batches
    except (pa.ArrowInvalid, pa.ArrowCapacityError):
        return batches


def load_batches(
    format: str,
    decoder: Any,
    source: Any,
    rows: int,
    threads: int | None,
    compression: str | None,
    stream_options: dict[str, Any],
) -> Any:
    reader = TableReader(format, decoder, stream_options["max_size"], rows, threads)
    feeder = decoder.feeder(compression=after_reading(compression), **stream_options)
    batches = reader.batches(
        feeder, source, compression, stream_options["at"], stream_options["lines"]
    )
    return pa.RecordBatchReader.from_batches(reader.schema, batches)
