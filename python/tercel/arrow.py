"""Arrow tables. Each format's `load_batches` reads records into one, and `dump_iter` writes one."""

from typing import Any

from ._extras import needing

with needing("arrow"):
    import pyarrow

    from ._tables.columns import columns_of, schema_of

__all__ = ["schema"]


def schema(type: Any) -> pyarrow.Schema:
    """Work out the columns that `load_batches` gives to records of a type.

    Columns have the Python names of the fields. A pyarrow type inside `Annotated` takes the place
    of a field's usual one.

    Args:
        type: A Struct, a dataclass or a TypedDict.

    Returns:
        The Arrow schema.

    Raises:
        TypeError: `type` cannot be the type of a row.

    Examples:
        >>> import tercel.arrow
        >>> class User(tercel.Struct):
        ...     id: int
        ...     name: str | None
        >>> print(tercel.arrow.schema(User))
        id: int64 not null
        name: string
    """
    return schema_of(columns_of(type))
