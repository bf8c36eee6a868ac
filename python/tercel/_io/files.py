"""Sources and targets: paths, fsspec's open files, pipes, sockets and iterables."""

import errno
import io
import os
import re
import stat
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from .._errors import DecodeUnicodeError
from .compression import CHUNK_SIZE as CHUNK_SIZE
from .compression import EXTENSIONS, CompressedWrites, decompressed
from .compression import compressor_of as compressor_of
from .disk import Appender, replacing
from .short_writes import WholeWrites
from .system import system

_FORMAT_ALIASES = {"ndjson": "jsonl", "geojson": "json", "yml": "yaml", "mpk": "msgpack"}


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and not _is_unopened(source)


def is_regular_file(path: str) -> bool:
    return system.file_type(path) == stat.S_IFREG


def _is_unopened(source: object) -> bool:
    """Whether it is what `fsspec.open` returns, which opens its file only in a `with`."""
    return all(hasattr(source, name) for name in ("fs", "path", "compression", "__enter__")) and (
        not hasattr(source, "read")
    )


def format_named_by(path: str) -> str:
    """The extension before any of compression, in its usual spelling. It may be no format's."""
    stem, extension = os.path.splitext(path.lower())
    if extension in EXTENSIONS:
        extension = os.path.splitext(stem)[1]
    return _FORMAT_ALIASES.get(extension[1:], extension[1:])


@contextmanager
def _naming_mistaken_paths(path: str) -> Iterator[None]:
    """Says why there is no such file, if the str is a folder or was never meant to be a path."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EACCES and sys.platform == "win32" and os.path.isdir(path):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path) from None
        if error.errno not in (errno.ENOENT, errno.ENAMETOOLONG, errno.EINVAL):
            raise
        if re.match(r"[A-Za-z][A-Za-z0-9+.:-]+://", path):
            reason = "This is a URL, not a path; give `fsspec.open(url)` or an open file instead"
            raise type(error)(error.errno, reason, path) from None
        if re.fullmatch(r"\s*(\{.*\}|\[.*\])\s*", path, re.DOTALL):
            # Not quoted, since it is data and tracebacks reach logs.
            reason = "A str is taken for a path, but this one looks like JSON; `decode` reads text"
            raise type(error)(error.errno, reason) from None
        raise


def _enter_unopened(stack: ExitStack, unopened: Any, compression: str | None) -> tuple[Any, Any]:
    """Returns the file, and the compression that is left for tercel to handle.

    That includes the one that fsspec was asked for where possible, since it checks less.
    """
    own = unopened.compression
    if "b" in unopened.mode and own in EXTENSIONS.values():
        return stack.enter_context(unopened.fs.open(unopened.path, unopened.mode)), own
    by_name = None if own or "b" not in unopened.mode else unopened.path
    compression = compressor_of(by_name, compression)
    return stack.enter_context(unopened), None if compression == own else compression


def _read_ready(file: io.BufferedReader, size: int) -> bytes | None:
    """For a descriptor that does not block, `read1` gives b"" both at the end and at a pause."""
    return file.read1(size) or file.read(1)


def _may_pause(file: Any) -> bool:
    try:
        return isinstance(file, io.BufferedReader) and not os.get_blocking(file.fileno())
    except (OSError, AttributeError):
        return False


def _read_all(file: Any, size: int = CHUNK_SIZE) -> Iterator[Any]:
    """Takes what is there and does not wait for a full chunk, since a pipe may pause."""
    read: Callable[[int], Any]
    if isinstance(file, io.TextIOBase):
        read = file.read if file.seekable() else file.readline
    elif _may_pause(file):
        read = partial(_read_ready, file)
    else:
        read = getattr(file, "read1", None) or getattr(file, "read", None) or file.recv
    try:
        while chunk := read(size):
            yield chunk
    except UnicodeDecodeError as error:
        raise DecodeUnicodeError(*error.args) from None
    if chunk is None:
        raise BlockingIOError(errno.EAGAIN, "The source does not block; use Decoder.feeder")


def _watched(chunks: Iterator[bytes], on_read: Callable[[int], object]) -> Iterator[bytes]:
    for chunk in chunks:
        on_read(len(chunk))
        yield chunk


def read_decompressed(file: Any, compression: str, name: str) -> Iterator[bytes]:
    return decompressed(_read_all(file), compression, name)


def read_chunks(
    source: Any,
    on_read: Callable[[int], object] | None = None,
    compression: str | None = "infer",
    size: int = CHUNK_SIZE,
) -> Generator[Any, None, None]:
    """The content in pieces: bytes, or strs from a text file. `on_read` is told how many bytes are
    read from a path, before decompression."""
    with ExitStack() as stack:
        name = None
        if is_path(source):
            name = os.fsdecode(source)
            compression = compressor_of(name, compression)
            with _naming_mistaken_paths(name):
                chunks = _read_all(stack.enter_context(open(source, "rb", buffering=0)), size)
            chunks = _watched(chunks, on_read) if on_read else chunks
        elif _is_unopened(source):
            if "r" not in source.mode:
                raise ValueError(f"{source.path} is to be opened with {source.mode!r}, not to read")
            name = source.path
            file, compression = _enter_unopened(stack, source, compression)
            chunks = _read_all(file, size)
        elif isinstance(source, bytes | bytearray | memoryview):
            raise TypeError(
                "A source is a path, a file or an iterable of bytes; give `[data]`, or use `decode`"
            )
        else:
            compression = compressor_of(None, compression)
            is_file = hasattr(source, "read") or hasattr(source, "recv")
            chunks = _read_all(source, size) if is_file else iter(source)
        # Not `yield from`, which would close the caller's generator.
        for chunk in decompressed(chunks, compression, name) if compression else chunks:  # noqa: UP028
            yield chunk


class _TextWrites:
    def __init__(self, target: io.TextIOBase) -> None:
        from codecs import getincrementaldecoder

        self._target, self._decode = target, getincrementaldecoder("utf-8")().decode

    def write(self, data: Any) -> None:
        self._target.write(self._decode(bytes(data)))


def _writes_to(file: Any, compression: str | None, is_text: bool) -> Any:
    if not isinstance(file, io.TextIOBase):
        return WholeWrites(file)
    if compression or not is_text:
        what = "Compressed data" if compression else "This format"
        raise TypeError(f"{what} is binary, so the file must be opened with 'wb'")
    return _TextWrites(file)


def _names_a_descriptor(path: str) -> bool:
    """/dev/stdout leads to a regular file when output is redirected. That is not replaced."""
    return os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))


def _enter_path(stack: ExitStack, path: str, append: bool, compression: str | None) -> Any:
    kind = system.file_type(path)
    if kind and kind != stat.S_IFREG:
        # Unbuffered, since someone may be waiting at the other end of a pipe or a device.
        return WholeWrites(stack.enter_context(open(path, "wb", buffering=0)))
    if append:
        return Appender(stack.enter_context(open(path, "ab", buffering=0)), compression)
    if kind and _names_a_descriptor(path):
        return stack.enter_context(open(path, "ab"))
    return stack.enter_context(replacing(path))


@contextmanager
def open_target(
    target: Any, append: bool = False, compression: str | None = "infer", is_text: bool = True
) -> Iterator[Any]:
    """An object whose `write` takes all of the bytes that it is given.

    With `append`, each `write` must be whole messages, as bytes. Without `is_text`, a text file is
    refused.
    """
    with ExitStack() as stack:
        if is_path(target):
            path = os.fsdecode(target)
            compression = compressor_of(path, compression)
            with _naming_mistaken_paths(path):
                file = _enter_path(stack, path, append, compression)
        elif _is_unopened(target):
            if "r" in target.mode or (append and "a" not in target.mode):
                raise ValueError(f"{target.path} must be opened with {'ab' if append else 'wb'!r}")
            file, compression = _enter_unopened(stack, target, compression)
            file = _writes_to(file, compression, is_text)
        else:
            compression = compressor_of(None, compression)
            file = _writes_to(target, compression, is_text)
        if compression and not isinstance(file, Appender):
            file = CompressedWrites(file, compression)
        try:
            yield file
        finally:
            # After a failure too, so that the messages before it can be read.
            if isinstance(file, Appender | CompressedWrites):
                file.finish()
