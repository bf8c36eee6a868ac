"""Writing values to streams, in any format."""

import os
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from .._core import Raw
from .._errors import EncodeError
from .compression import CHUNK_SIZE, compression_shown_by, compressor_of
from .disk import Appender
from .files import open_target, read_chunks
from .inlet import encoding_of

# A format that need not count first may still spell an array of fewer items than this differently.
_LOOKAHEAD = 5


def _spool() -> Any:
    from tempfile import SpooledTemporaryFile

    return SpooledTemporaryFile(16 * CHUNK_SIZE)


def _pieces(spool: Any) -> Iterator[bytes]:
    spool.seek(0)
    return iter(partial(spool.read, CHUNK_SIZE), b"")


class _Draft:
    """A message whose earlier bytes may yet be patched. Large blobs are referred to, not copied."""

    def __init__(self, spool: Any) -> None:
        self._spool = spool
        self._blobs: list[tuple[int, memoryview]] = []  # each with its place in the spool
        self._blob_ends: list[int] = []  # in the message

    def store(self, offset: int, data: Any) -> None:
        if passed := bisect(self._blob_ends, offset):
            place = self._blobs[passed - 1][0] + offset - self._blob_ends[passed - 1]
        else:
            place = offset
        if isinstance(data, memoryview) and len(data) >= CHUNK_SIZE:
            self._blobs.append((place, data))
            self._blob_ends.append(offset + len(data))
        else:
            self._spool.seek(place)
            self._spool.write(data)

    def pieces(self) -> Iterator[Any]:
        self._spool.seek(0)
        for place, blob in self._blobs:
            while piece := self._spool.read(min(place - self._spool.tell(), CHUNK_SIZE)):
                yield piece
            yield blob
        yield from iter(partial(self._spool.read, CHUNK_SIZE), b"")


def _stream(
    native: Any, file: Any, encode: Callable[[Callable[[int, Any], object]], object]
) -> None:
    if not native.patches:
        encode(lambda _, data: file.write(data))
        return
    with _spool() as spool:
        draft = _Draft(spool)
        encode(draft.store)
        for piece in draft.pieces():
            file.write(piece)


def dump(native: Any, encoder: Any, obj: Any, target: Any, compression: str | None) -> None:
    with open_target(target, False, compression, native.is_text) as file:
        _stream(native, file, partial(encoder._stream, obj))


def _encoded(encode: Callable[[Any], bytes], items: Iterable[Any]) -> Iterator[bytes]:
    for number, item in enumerate(items, 1):
        try:
            data = encode(item)
        except (EncodeError, TypeError) as error:
            error.add_note(f"in record {number}")
            raise
        yield data


def _dump_array(native: Any, encoder: Any, items: Iterator[Any], file: Any) -> None:
    if not native.counts_first:
        first = list(islice(items, 1 if native.is_text else _LOOKAHEAD))
        _stream(native, file, lambda store: encoder._stream(chain(first, items), store, len(first)))
        return
    with _spool() as spool:
        count = sum(spool.write(data) >= 0 for data in _encoded(encoder.encode, items))
        _stream(native, file, lambda store: encoder._stream(map(Raw, _pieces(spool)), store, count))


def _check_log(path: Any, compression: str | None, is_text: bool) -> None:
    """Refuses a file that could not be read any more once messages were added to it."""
    with open(path, "rb") as file:
        head = file.read(1024)
    found = compression_shown_by(head)
    if found != compression and (found or (is_text and head.startswith((b"{", b"[")))):
        problem = f"compressed with {found}" if found else "not compressed"
        raise ValueError(f"Cannot append to {os.fsdecode(path)}: it is {problem}")
    if is_text and not compression and encoding_of(head)[0] != "utf-8":
        raise ValueError(f"Cannot append to {os.fsdecode(path)}: it is not in UTF-8")


def _lacks_last_newline(path: Any, compression: str | None, first: bytes) -> bool:
    """Whether a log of text, which is not empty, needs a newline before `first` is added."""
    if compression:
        # Finding out takes reading it all, which is worth it only where two words could join.
        last = b"\n"
        for chunk in read_chunks(path, None, compression) if first[0] not in b'{["' else ():
            last = chunk
        return not last.endswith(b"\n")
    with open(path, "rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1) != b"\n"


def _start_append(
    log: Appender, path: Any, compression: str | None, is_text: bool, first: bytes
) -> None:
    if os.path.getsize(path) and os.access(path, os.R_OK):
        # Each look takes the lock anew, since closing a file gives it up.
        with log.locked():
            _check_log(path, compression, is_text)
        with log.locked():
            if is_text and os.path.getsize(path) and _lacks_last_newline(path, compression, first):
                first = b"\n" + first
    log.write(first)


def dump_iter(
    native: Any,
    encoder: Any,
    items: Iterable[Any],
    target: Any,
    array: bool,
    append: bool,
    compression: str | None,
) -> None:
    if array and append:
        raise ValueError("`append` adds separate messages, so it cannot go with `array`")
    if array:
        with open_target(target, False, compression, native.is_text) as file:
            _dump_array(native, encoder, iter(items), file)
        return
    encode = (lambda item: encoder.encode_lines((item,))) if native.is_text else encoder.encode
    dump_messages(encode, items, target, append, compression, native.is_text)


def dump_messages(
    encode: Callable[[Any], bytes],
    items: Iterable[Any],
    target: Any,
    append: bool,
    compression: str | None,
    is_text: bool = True,
    if_empty: bytes = b"",
) -> None:
    """Writes what `encode` makes of each item, in any format, or else `if_empty`."""
    messages = _encoded(encode, iter(items))
    with open_target(target, append, compression, is_text) as file:
        first = next(messages, if_empty)
        if first and isinstance(file, Appender):
            _start_append(file, target, compressor_of(target, compression), is_text, first)
        elif first:
            file.write(first)
        write = file.write
        for message in messages:
            write(message)
