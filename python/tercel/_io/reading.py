"""Reading values from streams, in any format."""

import operator
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from .._core import Raw
from .._errors import DecodeError, TruncatedError, ValidationError, locate_in_stream
from .files import CHUNK_SIZE, is_path
from .inlet import Inlet, after_reading, plain_chunks, source_chunks
from .paths import ONLY_ARRAY, parse_path
from .streams import MAX_SIZE

if TYPE_CHECKING:
    import typing_extensions

    _T = typing_extensions.TypeVar("_T", default=Any)
else:
    _T = TypeVar("_T")

OnError = Callable[[DecodeError], object] | None

# The options that decide whether a text is well formed.
_SYNTAX = ("allow_nan", "comments", "trailing_commas", "errors", "max_depth")
_ARRAY_ADVICE = "To read the items of an array"
KEYS_NEED_A_PATH = '`keys=True` needs a path to take them from, such as `at="$[*]"`'


def checked_size(max_size: int | None) -> int:
    if max_size is not None and operator.index(max_size) < 1:
        raise ValueError(f"`max_size` must be positive, got {max_size}")
    return min(max_size or sys.maxsize, sys.maxsize)


def _checker_for(decoder: Any) -> Any:
    syntax = {name: getattr(decoder, name) for name in _SYNTAX if hasattr(decoder, name)}
    return type(decoder)(Raw, **syntax)


def _holds_an_array(error: DecodeError, lines: bool) -> bool:
    """Whether the first record's error looks like that of one array of all the records."""
    message = str(error)
    if _ARRAY_ADVICE in message:  # `on_error` has raised it again
        return False
    if isinstance(error, ValidationError):
        return not error.path and message.endswith(", got `array`")
    if not error.lineno or not error.raw:
        return False
    return error.raw == b"[" if lines else error.raw.startswith(b"[") and "max_size" in message


def _explain(error: DecodeError, has_path: bool, lines: bool) -> DecodeError:
    """Says so if the stream is probably not laid out as the call expects."""
    if error.record == 1 and (lines or not has_path) and _holds_an_array(error, lines):
        advice = 'give `at="$"`' + " in place of `lines=True`" * lines
        error._stream_message = f"{error}. {_ARRAY_ADVICE}, {advice}"
    elif lines and type(error) is DecodeError and "malformed: trailing characters" in str(error):
        cause = (
            "A lone CR ends no line" if b"\r" in (error.raw or b"") else "A line holds one value"
        )
        error._stream_message = f"{str(error).partition('. ')[0]}. {cause}"
    return error


def _report(on_error: Any, explain: Callable[[DecodeError], object], error: DecodeError) -> None:
    on_error(explain(error))


class Feeder(Generic[_T]):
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
        keys: bool = False,
        lines: bool = False,
        compression: str | None = "infer",
        _single: bool = False,
    ) -> None:
        if on_error is not None and not callable(on_error):
            raise TypeError("on_error must be callable")
        path = parse_path(getattr(decoder, "at", None) if at is None else at)
        if keys and path is None:
            raise ValueError(KEYS_NEED_A_PATH)
        if lines and not is_text:
            raise TypeError("`lines=True` is for JSON; this format has no lines")
        if getattr(decoder, "partial", False):
            raise ValueError("`partial=True` is for `decode`; a stream gives only whole records")
        self._explain = partial(_explain, has_path=path is not None, lines=lines)
        if on_error is not None:
            on_error = partial(_report, on_error, self._explain)
        self._parser = decoder._stream(path, checked_size(max_size), on_error)
        checker = _checker_for(decoder) if lines and path is not None else None
        self._parser.start(keys, lines, _single, _single or at is ONLY_ARRAY, checker)
        self._is_text = is_text
        self._inlet = Inlet(is_text, decoder.errors, self._parser.pass_over, compression)
        self._error: Exception | None = None
        self._closed = False

    def _take(self, chunk: Any, final: bool = False) -> Iterator[Iterator[Any]]:
        """Yields the records whenever there may be more of them."""
        is_plain = self._inlet.is_plain(chunk) and not final
        for piece in (chunk,) if is_plain else self._inlet.pieces(chunk, final):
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
            if isinstance(error, DecodeError):
                self._explain(error)
            if not values:
                raise
        except BaseException:
            self._error = RuntimeError("The feeder was interrupted, and has lost its place")
            raise
        return values

    def feed(self, chunk: Any, /) -> list[_T]:
        """Add the next bytes of the stream.

        Args:
            chunk: Any number of bytes, as `bytes` or any other buffer.

        Returns:
            The records that these bytes complete.

        Raises:
            DecodeError: A record is bad. If good ones precede it, they are returned, and the next
                call raises.
            ValueError: The feeder is closed.
        """
        return self._collect(chunk, False)

    def close(self) -> list[_T]:
        """Say that the stream has ended.

        Returns:
            The records that remain.

        Raises:
            DecodeError: A record is bad. It is a `TruncatedError` if the stream ends inside one.
        """
        values = self._collect(b"", True)
        if self._error:
            raise self._error
        return values


class Stages(NamedTuple):
    """What a feeder does with bytes, in order, for code that does it in the feeder's place."""

    inlet: Inlet
    parser: Any
    explain: Callable[[DecodeError], DecodeError]


def stages_of(feeder: Feeder) -> Stages:
    return Stages(feeder._inlet, feeder._parser, feeder._explain)


def feeder_from(offset: int, decoder: Any, **options: Any) -> Feeder:
    """For the lines of a UTF-8 text from a byte after its start, where no mark can stand."""
    feeder = Feeder(decoder, True, **options)
    feeder._inlet.pass_head()
    feeder._parser.pass_over(offset)
    return feeder


def spill_rejects(feeder: Feeder, spill: Callable[[bytes, bool], object]) -> None:
    """Has `spill(piece, is_last)` called with the exact bytes of each record that goes to
    `on_error`. One over `max_size` comes in several pieces, and is never held whole.

    A line comes without its newline. An error that is about no record, such as a missing step of a
    path outside `lines=True`, has no bytes.
    """
    feeder._parser.spill_rejects(spill)


def make_feeder(
    decoder: Any, is_text: bool, args: tuple[Any, ...], kwargs: dict[str, Any] | None
) -> Feeder:
    return Feeder(decoder, is_text, *args, **kwargs or {})


def iterate(feeder: Feeder, source: Any, compression: str | None = "infer") -> Iterator[Any]:
    try:
        with source_chunks(source, feeder._is_text, compression) as chunks:
            for chunk in chunks:
                for records in feeder._take(chunk):
                    yield from records
        for records in feeder._take(b"", True):
            yield from records
    except DecodeError as error:
        feeder._explain(error)
        raise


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
    try:
        async for chunk in _async_chunks(source):
            for records in feeder._take(chunk):
                for value in records:
                    yield value
        for records in feeder._take(b"", True):
            for value in records:
                yield value
    except DecodeError as error:
        feeder._explain(error)
        raise


def load_at(
    decoder: Any, is_text: bool, source: Any, at: Any, max_size: int | None, compression: str | None
) -> Any:
    """The value at a path of one or more steps. Nothing else of the message is held."""
    left = after_reading(compression)
    feeder = Feeder(decoder, is_text, at, max_size=max_size, compression=left, _single=True)
    try:
        [value] = iterate(feeder, source, compression)
    except ValidationError as error:
        from .._errors.places import place_under

        place_under(error, feeder._parser.steps_taken())
        raise
    return value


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
