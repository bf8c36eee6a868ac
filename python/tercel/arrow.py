"""Arrow tables. Each format's `load_batches` reads records into one, and `dump_iter` writes one."""

from typing import Any

from ._extras import needing

with needing("arrow"):
    import pyarrow

    from ._tables.columns import columns_of, schema_of

__all__ = ["schema"]


def schema(type: Any) -> pyarrow.Schema:
    """The schema that `load_batches` gives to records of a Struct, a dataclass or a TypedDict."""
    return schema_of(columns_of(type))
