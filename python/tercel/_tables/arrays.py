"""Wraps the buffers that C has filled as pyarrow's arrays.

A dictionary with a small index limits the rows of a batch. Such a column stays *wide*, as plain
values, until `narrowed_batches` knows where each batch ends.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any

import pyarrow as pa

from .columns import Column

# Takes the next entries of what `ColumnBuilder.drain` returns, and gives the array.
Wrap = Callable[[Iterator[list[Any]]], Any]


def _converted(array: Any, type: Any) -> Any:
    if isinstance(type, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(type, _converted(array, type.storage_type))
    if pa.types.is_dictionary(type) and not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    if pa.types.is_list_view(type) or pa.types.is_large_list_view(type):
        # pyarrow's cast to these gives wrong sizes.
        cls = pa.ListViewArray if pa.types.is_list_view(type) else pa.LargeListViewArray
        sizes = array.value_lengths().fill_null(0)
        return cls.from_arrays(array.offsets[:-1], sizes, array.values, type, mask=array.is_null())
    return array.cast(type)


def _wide_type(column: Column) -> Any:
    if not column.is_narrow:
        return column.type
    fields = [
        child.field.with_type(_wide_type(child))
        for child in column.children
        if child.name is not None
    ]
    if column.kind == "map":
        return pa.map_(*fields[0].type)
    if column.kind == "list":
        return pa.list_(fields[0].type)
    return pa.struct(fields) if column.kind == "model" else column.storage


def _narrowed(array: Any, column: Column) -> Any:
    """For a wide array that is no slice. Raises ArrowInvalid if a dictionary overflows."""
    if not column.is_narrow:
        return array
    if kept := [child for child in column.children if child.name is not None]:
        parts = map(array.field, range(len(kept))) if column.kind == "model" else [array.values]
        buffers = array.buffers()[: column.storage.num_buffers]
        children = list(map(_narrowed, parts, kept))
        array = pa.Array.from_buffers(column.storage, len(array), buffers, children=children)
    return array if array.type == column.type else _converted(array, column.type)


def _fitting(rows: Any, root: Column) -> Iterator[Any]:
    """Halves the rows until they fit. A record that would not fit by itself has been refused."""
    try:
        batch = pa.RecordBatch.from_struct_array(_narrowed(pa.concat_arrays([rows]), root))
    except pa.ArrowInvalid:
        if len(rows) == 1:
            raise
    else:
        yield batch
        return
    yield from _fitting(rows[: len(rows) // 2], root)
    yield from _fitting(rows[len(rows) // 2 :], root)


def narrowed_batches(root: Column, batches: Generator[Any, None, None]) -> Iterator[Any]:
    def narrowed() -> Iterator[Any]:
        with closing(batches):
            for batch in batches:
                yield from _fitting(batch.to_struct_array(), root)

    return narrowed() if root.is_narrow else batches


def wrapper(column: Column) -> Wrap:
    type = _wide_type(column)
    storage = type if column.is_narrow else column.storage
    children = [(wrapper(child), child.name is not None) for child in column.children]
    dictionary = pa.array(column.members, storage.value_type) if column.members else None
    count, is_null, needs_cast = storage.num_buffers, pa.types.is_null(storage), storage != type

    def wrap(entries: Iterator[list[Any]]) -> Any:
        length, *buffers = next(entries)
        if dictionary is not None:
            array = pa.DictionaryArray.from_buffers(storage, length, buffers[:2], dictionary)
        elif is_null:
            array = pa.nulls(length)
        else:
            arrays = [(child(entries), is_kept) for child, is_kept in children]
            kept = [array for array, is_kept in arrays if is_kept]
            array = pa.Array.from_buffers(storage, length, buffers[:count], children=kept)
        return _converted(array, type) if needs_cast else array

    return wrap
