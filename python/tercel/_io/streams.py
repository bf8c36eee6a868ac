"""The stream functions of a format's module. What they need is imported when they are called."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Iterable, Iterator
    from typing import Any

    from .reading import OnError

MAX_SIZE = 256 << 20


def bind(native: Any) -> tuple[Callable[..., Any], ...]:
    """Returns load, dump, load_iter, aload_iter, dump_iter and load_batches for a format."""

    def load(
        source: Any,
        type: Any = ...,
        *,
        at: str | None = None,
        max_size: int | None = None,
        compression: str | None = "infer",
        **options: Any,
    ) -> Any:
        """Decode the one message in a path, a file or an iterable of bytes.

        With `at`, only the value at that path is held, and `type` and `max_size` describe it.
        """
        from . import paths, reading

        if paths.parse_single_path(at) and not options.get("partial"):
            return reading.load_at(
                decoder(type, options), native.is_text, source, at, max_size, compression
            )
        if at is not None:
            options["at"] = at
        return reading.load(decoder(type, options), native.is_text, source, max_size, compression)

    def dump(obj: Any, target: Any, *, compression: str | None = "infer", **options: Any) -> None:
        """Encode one message to an object with `write`, or replace the file at a path with it."""
        from . import writing

        writing.dump(native, native.Encoder(**options), obj, target, compression)

    def load_iter(
        source: Any,
        type: Any = ...,
        at: str | None = None,
        *,
        max_size: int | None = MAX_SIZE,
        on_error: OnError = None,
        keys: bool = False,
        lines: bool = False,
        compression: str | None = "infer",
        **options: Any,
    ) -> Iterator[Any]:
        """Decode each message, or each match of the path `at`, in constant memory.

        A path without a wildcard names an array, whose items are the matches. With `keys`, each
        comes as (key, value). With `lines`, each line of JSON is taken or refused whole.
        `type` describes one value, and `max_size` bounds it. `on_error` is given the DecodeError of
        each bad record, after which reading goes on.
        """
        from . import inlet, reading

        feeder = decoder(type, options).feeder(
            at,
            max_size=max_size,
            on_error=on_error,
            keys=keys,
            lines=lines,
            compression=inlet.after_reading(compression),
        )
        return reading.iterate(feeder, source, compression)

    def aload_iter(
        source: Any,
        type: Any = ...,
        at: str | None = None,
        *,
        max_size: int | None = MAX_SIZE,
        on_error: OnError = None,
        keys: bool = False,
        lines: bool = False,
        compression: str | None = "infer",
        **options: Any,
    ) -> AsyncIterator[Any]:
        """`load_iter` for an async iterable of bytes, or an object with an async `read`."""
        from . import reading

        feeder = decoder(type, options).feeder(
            at,
            max_size=max_size,
            on_error=on_error,
            keys=keys,
            lines=lines,
            compression=compression,
        )
        return reading.iterate_async(feeder, source)

    def dump_iter(
        items: Iterable[Any],
        target: Any,
        array: bool = False,
        append: bool = False,
        *,
        compression: str | None = "infer",
        **options: Any,
    ) -> None:
        """Encode each item as a message of its own, or all as one array, in constant memory.

        `append` adds messages to the end of a file, in place. Of a table, each row is an item.
        """
        from .._tables import entry

        entry.dump_iter(native, options, items, target, array, append, compression)

    def load_batches(
        source: Any,
        type: Any,
        at: str | None = None,
        *,
        rows: int = 65536,
        threads: int | None = None,
        max_size: int | None = MAX_SIZE,
        on_error: OnError = None,
        lines: bool = False,
        compression: str | None = "infer",
        **options: Any,
    ) -> Any:
        """Read the records that `load_iter` would yield, as a `pyarrow.RecordBatchReader`.

        `type` is a Struct, a dataclass or a TypedDict, and a batch has at most `rows`.
        `threads=None` uses the processors that the process may use.
        """
        from .._tables import entry

        stream = {"at": at, "max_size": max_size, "on_error": on_error, "lines": lines}
        return entry.load_batches(
            native, decoder(type, options), source, rows, threads, compression, stream
        )

    def decoder(type: Any, options: dict[str, Any]) -> Any:
        return native.Decoder(**options) if type is ... else native.Decoder(type, **options)

    return load, dump, load_iter, aload_iter, dump_iter, load_batches
