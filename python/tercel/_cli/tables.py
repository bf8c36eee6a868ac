"""Parquet and Arrow files, as the input or the output of a command."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from .. import cbor
from .._errors import EncodeError
from .._extras import needing
from .._io.compression import compressor_of
from .._io.files import is_regular_file, read_chunks
from .failures import BAD_DATA, Failure, naming_file
from .formats import STANDARD_STREAM, Format
from .table_types import type_of_records

with needing("arrow", "a Parquet or Arrow file"):
    import pyarrow as pa
    from pyarrow import ipc, parquet

    from .._tables.columns import Column, columns_of
    from .._tables.reading import ROWS, TableReader
    from .._tables.writing import TableWriter

if TYPE_CHECKING:
    from .reading import Input
    from .terminal import Output

# A row group of Parquet ends at either.
_GROUP_ROWS, _GROUP_BYTES = 1 << 20, 64 << 20
_NEEDS_LOSSY = ("JSON cannot hold", "BSON cannot hold a time")


@contextmanager
def _seekable(path: str) -> Iterator[Any]:
    """Both formats keep their index at the end, so a pipe or a compressed file is spooled."""
    if is_regular_file(path) and path != STANDARD_STREAM and not compressor_of(path):
        with open(path, "rb") as file:
            yield file
        return
    with TemporaryFile() as spool:
        spool.writelines(read_chunks(sys.stdin.buffer if path == STANDARD_STREAM else path))
        spool.seek(0)
        yield spool


def _open_batches(file: Any, format: Format, advance: Callable[[int], None]) -> Iterator[Any]:
    """The first is empty, so that even a file without rows shows its schema."""
    size, head = os.fstat(file.fileno()).st_size, file.read(6)
    file.seek(0)
    total = None
    if format.name == "parquet":
        reader = parquet.ParquetFile(file)
        schema, batches = reader.schema_arrow, reader.iter_batches()
        total = reader.metadata.num_rows
    elif head == b"ARROW1":
        reader = ipc.open_file(file)
        schema, batches = reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    else:
        batches = ipc.open_stream(file)
        schema = batches.schema
    yield pa.record_batch([pa.nulls(0, field.type) for field in schema], schema)
    rows = shown = 0
    for batch in batches:
        batch.validate(full=True)
        rows += len(batch)
        done = size * rows // total if total else file.tell()
        advance(done - shown)
        shown = done
        yield batch


def _read_batches(source: Input) -> Iterator[Any]:
    with naming_file(source.name), _seekable(source.path) as file:
        try:
            yield from _open_batches(file, source.format, source.progress.advance)
        except (pa.ArrowException, OSError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            problem = f"cannot be read as {source.format.name}: {error}"
            raise Failure(f"{source.name}: {problem}", BAD_DATA) from None


def _splits_a_millisecond(array: Any) -> bool:
    """Whether a timestamp, at any depth, has digits that BSON has no room for."""
    if pa.types.is_dictionary(array.type):
        return _splits_a_millisecond(array.dictionary_decode())
    if pa.types.is_struct(array.type):
        return any(map(_splits_a_millisecond, array.flatten()))
    if pa.types.is_map(array.type):
        return _splits_a_millisecond(array.items)
    if hasattr(array, "flatten"):
        return _splits_a_millisecond(array.flatten())
    if not pa.types.is_timestamp(array.type) or array.type.unit in ("s", "ms"):
        return False
    whole = array.cast(pa.timestamp("ms", array.type.tz), safe=False).cast(array.type)
    return not whole.equals(array)


def _in_whole_milliseconds(batches: Iterator[Any]) -> Iterator[Any]:
    for batch in batches:
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            if _splits_a_millisecond(column):
                raise ValueError(
                    f"BSON cannot hold a time finer than a millisecond, as column {name!r} has"
                )
        yield batch


def read_messages(
    source: Input, format: str, exact: bool = False, **options: Any
) -> Iterator[bytes]:
    """The rows as messages, a few whole ones at a time. `exact` refuses what BSON would cut."""
    batches = _read_batches(source)
    if exact and format == "bson":
        batches = _in_whole_milliseconds(batches)
    try:
        yield from TableWriter(format, options, False).messages(batches)
    except (EncodeError, TypeError, ValueError) as error:
        notes = [note for note in getattr(error, "__notes__", ()) if note.startswith("in record")]
        advice = "; --lossy changes it" if str(error).startswith(_NEEDS_LOSSY) else ""
        problem = " ".join([str(error), *notes])
        raise Failure(f"{source.name}: {problem}{advice}", BAD_DATA) from None


class _Sink:
    """An `Output` as the file that pyarrow expects."""

    closed = False

    def __init__(self, output: Output) -> None:
        self._output = output

    def write(self, data: Any) -> None:
        self._output.write(bytes(data))


def _groups(batches: Iterator[Any]) -> Iterator[Any]:
    group: list[Any] = []
    rows = size = 0
    for batch in batches:
        group.append(batch)
        rows, size = rows + len(batch), size + batch.get_total_buffer_size()
        if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
            yield pa.Table.from_batches(group)
            group, rows, size = [], 0, 0
    if rows:
        yield pa.Table.from_batches(group)


def _write(
    schema: Any, batches: Iterator[Any], target: Format, output: Output, dictionaries_vary: bool
) -> None:
    try:
        if target.name == "parquet":
            with parquet.ParquetWriter(_Sink(output), schema) as writer:
                for group in _groups(batches):
                    writer.write_table(group)
            return
        if dictionaries_vary:
            # An Arrow file has one dictionary for each column, so all its values must be known.
            batches = pa.Table.from_batches(batches, schema).unify_dictionaries().to_batches()
        with ipc.new_file(_Sink(output), schema) as writer:
            for batch in filter(len, batches):
                writer.write(batch)
    except pa.ArrowException as error:
        if isinstance(error, MemoryError):
            raise
        raise Failure(f"{target.name} cannot hold it: {error}", BAD_DATA) from None


def _has_open_dictionary(column: Column) -> bool:
    is_open = pa.types.is_dictionary(column.type) and column.kind != "choice"
    return is_open or any(map(_has_open_dictionary, column.children))


def _values(source: Input, **options: Any) -> Iterator[Any]:
    """The records. The items of a YAML document are records if it is the only one."""
    values = source.lenient_values(**options)
    if source.format.streams:
        return values
    documents = list(values)
    return iter(documents[0] if [*map(type, documents)] == [list] else documents)


def _inferred(source: Input, spool: Any, options: dict[str, Any]) -> Any:
    """Goes through the whole input. The second reading reports the bad records."""
    rewind = source.make_rewindable(spool)
    quietly = {**options, "spill": None, "on_error": id} if "on_error" in options else options
    found = type_of_records(_values(source, **quietly))
    rewind()
    if found is None:
        problem = "a table needs records that are mappings, and there is none with a field"
        raise Failure(f"{source.name}: {problem}; --at can name an array of them", BAD_DATA)
    return found


def _write_records(source: Input, target: Format, output: Output, options: dict[str, Any]) -> None:
    source.stream_json_array()
    with TemporaryFile() as spool:
        type = _inferred(source, spool, options) if source.type is Any else source.type
        try:
            root = columns_of(type)
        except TypeError as error:
            raise Failure(f"cannot make a table of --type: {error}") from None
        if source.format.streams:
            decoder, feeder = source.open_stream(**options, type=type, allow_nan=True)
            reader = TableReader(source.format.module_name, decoder, source.max_size, ROWS, None)
            batches = reader.batches(feeder, source.chunks, "infer", source.at, "lines" in options)
        else:
            reader = TableReader("cbor", cbor.Decoder(type), None, ROWS, 1)
            batches = reader.batches_of(_values(source, **options))
        _write(reader.schema, batches, target, output, _has_open_dictionary(root))


def convert(
    source: Input, target: Format, output: Output, options: dict[str, Any], lossy: bool
) -> bool:
    """Converts to or from a table. `options` are those for the bad records.

    Returns False, having done nothing, if the table is to be read as the JSON Lines of its rows.
    """
    is_copied = source.format.is_table and source.type is Any and not options and not source.at
    if target.is_table and is_copied:
        batches = _read_batches(source)
        schema = next(batches).schema
        _write(schema, batches, target, output, "dictionary<" in str(schema))
    elif target.is_table:
        options = {"duplicate_keys": "last" if lossy else "error", **options}
        _write_records(source, target, output, options)
    elif is_copied and not target.is_document:
        settings = {"nan": "null" if lossy else "error"} if target.is_json else {}
        for messages in read_messages(source, target.module_name, not lossy, **settings):
            output.write(messages)
    else:
        return False
    return True
