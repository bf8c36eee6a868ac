"""Reading values from streams, in any format."""

import operator
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import closing
from typing import Any

from .._errors import DecodeError, TruncatedError, locate_in_stream
from .files import CHUNK_SIZE, is_path
from .inlet import Inlet, plain_chunks, source_chunks
from .inlet import encoding_of as encoding_of
from .paths import parse_path
from .streams import MAX_SIZE

OnError = Callable[[DecodeError], object] | None


def checked_size(max_size: int | None) -> int:
    if max_size is not None and operator.index(max_size) < 1:
        raise ValueError(f"`max_size` must be positive, got {max_size}")
    return min(max_size or sys.maxsize, sys.maxsize)


class Feeder:
    """Is fed bytes as they come, and returns the values that they complete."""

    def __init__(
        self,
        decoder: Any,
        is_text: bool,
        /,
        at: str | None = None,
        *,
        max_size: int | None = MAX_SIZE,
        on_error: OnError = None,
        compression: str | None = "infer",
    ) -> None:
        if on_error is not None and not callable(on_error):
            raise TypeError("on_error must be callable")
        path = parse_path(at)
        if path and not all(isinstance(step, str | int) for step in path):
            raise ValueError(f"`at` must be a path of names and indexes, got {at!r}")
        self._parser = decoder._stream(path, checked_size(max_size), on_error)
        self._is_text = is_text
        self._inlet = Inlet(is_text, decoder.errors, self._parser.pass_over, compression)
        self._error: Exception | None = None
        self._closed = False

    def _take(self, chunk: Any, final: bool = False) -> Iterator[Iterator[Any]]:
        """Yields the records whenever there may be more of them."""
        for piece in (
            (chunk,)
            if self._inlet.is_plain(chunk) and not final
            else self._inlet.pieces(chunk, final)
        ):
            self._parser.push(piece)
            yield self._parser
        if final:
            self._parser.finish()
            yield self._parser

    def _collect(self, chunk: Any, final: bool) -> list[Any]:
        if self._error:
            raise self._error.with_traceback(None)
        if self._closed and not final:
            raise ValueError("The feeder is closed")
        self._closed = final
        values: list[Any] = []
        try:
            for records in self._take(chunk, final):
                values.extend(records)
        except Exception as error:
            self._error = error
            if not values:
                raise
        except BaseException:
            self._error = RuntimeError("The feeder was interrupted, and has lost its place")
            raise
        return values

    def feed(self, chunk: Any, /) -> list[Any]:
        """Return the values completed so far. The next call raises an error that follows them."""
        return self._collect(chunk, False)

    def close(self) -> list[Any]:
        """Return the remaining values, or raise TruncatedError if the stream ends inside one."""
        values = self._collect(b"", True)
        if self._error:
            raise self._error
        return values


def feeder_from(offset: int, decoder: Any, **options: Any) -> Feeder:
    """For the lines of a UTF-8 text from a byte after its start, where no mark can stand."""
    feeder = Feeder(decoder, True, **options)
    feeder._inlet.pass_head()
    feeder._parser.pass_over(offset)
    return feeder


def make_feeder(
    decoder: Any, is_text: bool, args: tuple[Any, ...], kwargs: dict[str, Any] | None
) -> Feeder:
    return Feeder(decoder, is_text, *args, **kwargs or {})


def iterate(feeder: Feeder, source: Any, compression: str | None = "infer") -> Iterator[Any]:
    with source_chunks(source, feeder._is_text, compression) as chunks:
        for chunk in chunks:
            for records in feeder._take(chunk):
                yield from records
    for records in feeder._take(b"", True):
        yield from records


async def _async_chunks(source: Any) -> AsyncIterator[Any]:
    # `read` comes first: asyncio's streams iterate by lines, and refuse long ones.
    if hasattr(source, "read"):
        while chunk := await source.read(CHUNK_SIZE):
            yield chunk
    else:
        async for chunk in source:
            yield chunk


async def iterate_async(feeder: Feeder, source: Any) -> AsyncIterator[Any]:
    if is_path(source):
        raise TypeError("An async source is an async iterable of bytes, or has an async `read`")
    async for chunk in _async_chunks(source):
        for records in feeder._take(chunk):
            for value in records:
                yield value
    for records in feeder._take(b"", True):
        for value in records:
            yield value


def load(
    decoder: Any, is_text: bool, source: Any, max_size: int | None, compression: str | None
) -> Any:
    limit, data, marks = checked_size(max_size), bytearray(), [0]
    chunks = plain_chunks(
        source, is_text, compression=compression, errors=decoder.errors, on_mark=marks.append
    )
    with closing(chunks):
        for chunk in chunks:
            data += chunk
            if len(data) > limit:
                raise DecodeError(f"A value is larger than max_size ({limit} bytes)")
    if not data or (is_text and data.isspace()):
        raise _empty(len(data))
    try:
        return decoder.decode(data)
    except DecodeError as error:
        locate_in_stream(error, (marks[-1], 0, 0), None, None, True)
        raise


def _empty(size: int) -> TruncatedError:
    error = TruncatedError("Input data was truncated: it is empty, and holds no message")
    error.pos = size
    return error
