"""Wraps the buffers that C has filled as pyarrow's arrays."""

from collections.abc import Callable, Iterator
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


def wrapper(column: Column) -> Wrap:
    storage, type = column.storage, column.type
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
