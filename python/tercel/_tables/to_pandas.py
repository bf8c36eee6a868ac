"""Tables as pandas frames whose dtypes follow from the schema alone, as Dask needs."""

from typing import Any

import pandas as pd
import pyarrow as pa

from .columns import Column, columns_of

_is = pa.types


def _dtype(column: Column) -> Any:
    """One of pandas' own where that holds every value, and otherwise Arrow's."""
    type = column.type
    if column.kind == "choice" and _is.is_dictionary(type):
        return pd.CategoricalDtype(column.members)
    if _is.is_string(type) or _is.is_large_string(type):
        return pd.StringDtype("pyarrow")
    is_whole = _is.is_integer(type) or _is.is_boolean(type)
    has_own_null = _is.is_floating(type) or _is.is_timestamp(type) or _is.is_duration(type)
    if has_own_null or (is_whole and not column.nullable):
        return pa.array([], type).to_pandas().dtype
    return pd.ArrowDtype(type)


def empty_frame(type: Any) -> Any:
    columns = [column for column in columns_of(type).children if column.name is not None]
    return pd.DataFrame({column.name: pd.Series([], dtype=_dtype(column)) for column in columns})


def _series(values: Any, dtype: Any) -> Any:
    if isinstance(dtype, pd.ArrowDtype | pd.StringDtype):
        return pd.Series(dtype.__from_arrow__(values))
    return values.to_pandas().astype(dtype)


def read_partition(meta: Any, partition: Any) -> Any:
    table = partition.table()
    columns = {name: _series(table[name], dtype) for name, dtype in meta.dtypes.items()}
    return pd.DataFrame(columns, copy=False)
