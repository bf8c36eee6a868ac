"""Telling tables from other iterables. This imports no library of tables: it only looks for those
that are loaded."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any


def is_from(value: object, module: str, *names: str) -> bool:
    library = sys.modules.get(module)
    return any(isinstance(value, getattr(library, name, ())) for name in names)


def is_table(value: object) -> bool:
    cls = type(value)
    if hasattr(cls, "__arrow_c_stream__"):
        # A Series and a ChunkedArray have that too, and are iterables of their values.
        return hasattr(cls, "columns") or hasattr(cls, "schema") or not hasattr(cls, "__iter__")
    return (
        is_from(value, "pandas", "DataFrame")
        or is_from(value, "polars", "LazyFrame")
        or is_from(value, "dask.dataframe", "DataFrame")
        or is_from(value, "pyarrow.dataset", "Dataset", "Scanner")
    )


def tables_in(items: Iterable[Any], has_hooks: bool) -> tuple[bool, Iterator[Any]]:
    """Whether `items` is a table or a stream of batches, and its tables; or else its items.

    With hooks, a batch among the items is theirs to encode.
    """
    if is_table(items):
        return True, iter([items])
    rest = iter(items)
    if has_hooks or "pyarrow" not in sys.modules:
        return False, rest
    first = list(islice(rest, 1))
    is_stream = any(is_from(each, "pyarrow", "RecordBatch", "Table") for each in first)
    return is_stream, chain(first, rest)
