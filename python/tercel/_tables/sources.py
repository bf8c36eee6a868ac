"""The record batches in each library's tables."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from .frames import is_from, is_table


def _from_pandas(frame: Any) -> Any:
    names = frame.index.names
    if named := [name for name in names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    arrays = []
    for name, series in frame.items():
        try:
            arrays.append(pa.array(series, from_pandas=True))
        except (pa.ArrowException, OverflowError, TypeError) as error:
            raise TypeError(f"Column `{name}` cannot be written: {error}") from error
    return pa.Table.from_arrays(arrays, [str(name) for name in frame.columns])


def _check_polars(dtype: Any, name: str) -> None:
    """polars exports an Object as its address, and a 128-bit int as a type that is not Arrow's."""
    if dtype.base_type().__name__ in ("Object", "Int128", "UInt128"):
        raise TypeError(f"Column `{name}` has the type {dtype}, which cannot be written")
    for field in getattr(dtype, "fields", ()):
        _check_polars(field.dtype, f"{name}.{field.name}")
    if inner := getattr(dtype, "inner", None):
        _check_polars(inner, name)


def batches_in(table: Any) -> Iterator[Any]:
    if isinstance(table, pa.RecordBatch):
        yield table
    elif isinstance(table, pa.RecordBatchReader):
        yield from table
    elif isinstance(table, pa.Table) or is_from(table, "pyarrow.dataset", "Dataset", "Scanner"):
        yield from table.to_batches()
    elif is_from(table, "pandas", "DataFrame"):
        yield from _from_pandas(table).to_batches()
    elif is_from(table, "polars", "LazyFrame"):
        yield from batches_in(table.collect())
    elif is_from(table, "dask.dataframe", "DataFrame"):
        for partition in table.partitions:
            yield from batches_in(partition.compute())
    elif is_table(table):
        for name, dtype in table.schema.items() if is_from(table, "polars", "DataFrame") else ():
            _check_polars(dtype, name)
        yield from pa.RecordBatchReader.from_stream(table)
    else:
        raise TypeError(f"A stream of record batches cannot also hold `{type(table).__name__}`")
