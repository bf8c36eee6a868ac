"""What a format's stream functions call. pyarrow is imported only once there is a table."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

from .._extras import needing
from .._io import writing
from .frames import tables_in


def _name_of(native: Any) -> str:
    name: str = native.__name__.removeprefix("tercel.")
    return name


def load_batches(native: Any, *arguments: Any) -> Any:
    with needing("arrow", "`load_batches`"):
        from . import reading

    return reading.load_batches(_name_of(native), *arguments)


def _table_writer(format: str, options: dict[str, Any], as_array: bool) -> Any:
    try:
        with needing("arrow", "writing a table"):
            from .writing import TableWriter
    except ModuleNotFoundError as error:
        raise TypeError(str(error)) from None
    return TableWriter(format, options, as_array)


def rows_or_items(items: Iterable[Any], type: Any, has_hooks: bool) -> tuple[Iterable[Any], Any]:
    """For a format without a writer in C: a table's rows as dicts, and the type that is left."""
    are_tables, items = tables_in(items, has_hooks)
    if not are_tables:
        return items, type
    return _table_writer("json", {"type": type}, False).values(items), Any


def dump_iter(
    native: Any,
    options: dict[str, Any],
    items: Iterable[Any],
    target: Any,
    array: bool,
    append: bool,
    compression: str | None,
) -> None:
    """Writes the rows if `items` is a table, and otherwise the items."""
    are_tables, items = tables_in(items, bool(options.get("enc_hook") or options.get("type_hooks")))
    if not are_tables:
        encoder = native.Encoder(**options)
        writing.dump_iter(native, encoder, items, target, array, append, compression)
        return
    writer = _table_writer(_name_of(native), options, array)
    with closing(writer.items(items) if array else writer.messages(items)) as rows:
        if array:
            writing.dump_iter(native, writer.encoder, rows, target, array, append, compression)
        else:
            writing.dump_messages(bytes, rows, target, append, compression, native.is_text)
