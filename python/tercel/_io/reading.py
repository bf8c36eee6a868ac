"""Reading values from streams, in any format."""

import codecs
import io
import operator
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import closing
from typing import Any

from .._errors import DecodeError, DecodeUnicodeError, TruncatedError, locate_in_stream
from .files import CHUNK_SIZE, is_path, read_chunks
from .paths import parse_path
from .streams import MAX_SIZE

OnError = Callable[[DecodeError], object] | None

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def _checked_size(max_size: int | None) -> int:
    if max_size is not None and operator.index(max_size) < 1:
        raise ValueError(f"`max_size` must be positive, got {max_size}")
    return min(max_size or sys.maxsize, sys.maxsize)


def encoding_of(head: bytes) -> tuple[str, int]:
    """The encoding and the size of its mark. Without one, JSON's first character is ASCII."""
    for mark, name in _MARKS.items():
        if head.startswith(mark):
            return name, len(mark)
    zeros = tuple(byte == 0 for byte in head[:4])
    wide = {(True, True, True, False): "utf-32-be", (False, True, True, True): "utf-32-le"}
    narrow = {(True, False): "utf-16-be", (False, True): "utf-16-le"}
    return wide.get(zeros) or narrow.get(zeros[:2], "utf-8"), 0  # type: ignore[arg-type]


class _Utf8:
    """Turns the chunks of a text, in whichever Unicode encoding, into UTF-8 without a mark."""

    def __init__(self, errors: str, on_mark: Callable[[int], object]) -> None:
        self._errors, self._on_mark = errors, on_mark
        self._head: bytes | None = b""
        self._decoder: codecs.IncrementalDecoder | None = None

    def convert(self, chunk: Any, final: bool = False) -> Iterator[Any]:
        """What is sound comes out before the error for what is not."""
        if isinstance(chunk, str):
            chunk = chunk.encode("utf-8", "surrogatepass")
        if self._head is not None:
            head = self._head + memoryview(chunk).tobytes()
            # Waiting for no more than it must, so that a short first message is not held up.
            if not final and (
                len(head) < 2 or (len(head) < 4 and (head[0] >= 0xEF or 0 in head[:2]))
            ):
                self._head = head
                return
            encoding, mark = encoding_of(head)
            self._head, chunk = None, head[mark:]
            if encoding == "utf-8":
                self._on_mark(mark)
            else:
                self._decoder = codecs.getincrementaldecoder(encoding)(self._errors)
        if self._decoder is None:
            yield chunk
            return
        try:
            yield self._decoder.decode(bytes(chunk), final).encode()
        except UnicodeDecodeError as error:
            yield error.object[: error.start].decode(error.encoding).encode()
            if final:
                raise TruncatedError("Input data was truncated") from None
            raise DecodeUnicodeError(*error.args) from None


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
    ) -> None:
        if on_error is not None and not callable(on_error):
            raise TypeError("on_error must be callable")
        path = parse_path(at)
        if path and not all(isinstance(step, str | int) for step in path):
            raise ValueError(f"`at` must be a path of names and indexes, got {at!r}")
        self._parser = decoder._stream(path, _checked_size(max_size), on_error)
        self._text = _Utf8(decoder.errors, self._parser.pass_over) if is_text else None
        self._error: Exception | None = None
        self._closed = False

    def _take(self, chunk: Any, final: bool = False) -> Iterator[Iterator[Any]]:
        """Yields the records whenever there may be more of them."""
        for piece in self._text.convert(chunk, final) if self._text else (chunk,):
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
    feeder = Feeder(decoder, False, **options)
    feeder._parser.pass_over(offset)
    return feeder


def make_feeder(
    decoder: Any, is_text: bool, args: tuple[Any, ...], kwargs: dict[str, Any] | None
) -> Feeder:
    return Feeder(decoder, is_text, *args, **kwargs or {})


def _chunks(source: Any, is_text: bool) -> Any:
    """A context that gives the chunks."""
    if isinstance(source, io.TextIOBase) and not is_text:
        raise TypeError("This format is binary, so the file must be opened with 'rb'")
    return closing(read_chunks(source))


def iterate(feeder: Feeder, source: Any) -> Iterator[Any]:
    with _chunks(source, feeder._text is not None) as chunks:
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


def load(decoder: Any, is_text: bool, source: Any, max_size: int | None) -> Any:
    limit, data, marks = _checked_size(max_size), bytearray(), [0]
    text = _Utf8(decoder.errors, marks.append) if is_text else None
    with _chunks(source, is_text) as chunks:
        for chunk in chunks:
            for piece in text.convert(chunk) if text else (chunk,):
                data += memoryview(piece).tobytes() if type(piece) is not bytes else piece
            if len(data) > limit:
                raise DecodeError(f"A value is larger than max_size ({limit} bytes)")
    if text:
        data += b"".join(text.convert(b"", True))
    try:
        return decoder.decode(data)
    except DecodeError as error:
        locate_in_stream(error, (marks[-1], 0, 0), None, None, True)
        raise
