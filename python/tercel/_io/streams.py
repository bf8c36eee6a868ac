"""The stream functions of a format's module. What they need is imported when they are called."""

from __future__ import annotations

from .._core import formats

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Iterable, Iterator
    from typing import Any

    from .reading import OnError

MAX_SIZE = 256 << 20


def interface_of(format: str) -> dict[str, Any]:
    """The functions and classes of a format's module, by name.

    The module adds them to its globals. If it assigned them one by one, editors would look for
    their docstrings at the assignments, and not in its stub.
    """
    native = formats[format]
    names = {name: each for name, each in vars(native).items() if name[0] != "_" and callable(each)}
    for function in _stream_functions(native):
        function.__doc__ = native._docstring(function.__name__)
        names[function.__name__] = function
    return names


def _stream_functions(native: Any) -> tuple[Callable[..., Any], ...]:
    def load(
        source: Any,
        type: Any = ...,
        *,
        at: str | None = None,
        max_size: int | None = None,
        compression: str | None = "infer",
        **options: Any,
    ) -> Any:
        from . import paths, reading

        if paths.parse_single_path(at) and not options.get("partial"):
            return reading.load_at(
                decoder(type, options), native.is_text, source, at, max_size, compression
            )
        if at is not None:
            options["at"] = at
        return reading.load(decoder(type, options), native.is_text, source, max_size, compression)

    def dump(obj: Any, target: Any, *, compression: str | None = "infer", **options: Any) -> None:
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
        from .._tables import entry

        stream = {"at": at, "max_size": max_size, "on_error": on_error, "lines": lines}
        return entry.load_batches(
            native, decoder(type, options), source, rows, threads, compression, stream
        )

    def decoder(type: Any, options: dict[str, Any]) -> Any:
        return native.Decoder(**options) if type is ... else native.Decoder(type, **options)

    return load, dump, load_iter, aload_iter, dump_iter, load_batches
