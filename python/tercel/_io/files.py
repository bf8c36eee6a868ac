"""Sources and targets: paths, compressed files, pipes, sockets and iterables."""

import errno
import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any

from .._errors import DecodeError, DecodeUnicodeError, TruncatedError

CHUNK_SIZE = 1 << 16
_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}
_FORMAT_ALIASES = {"ndjson": "jsonl", "geojson": "json", "yml": "yaml", "mpk": "msgpack"}


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def format_named_by(path: str) -> str:
    """The extension before any of compression, in its usual spelling. It may be no format's."""
    stem, extension = os.path.splitext(path.lower())
    if extension in _COMPRESSORS:
        extension = os.path.splitext(stem)[1]
    return _FORMAT_ALIASES.get(extension[1:], extension[1:])


def compressor_of(path: Any) -> Any:
    """The module that the path's extension asks for, or None."""
    name = _COMPRESSORS.get(os.path.splitext(os.fsdecode(path))[1].lower())
    if name != "compression.zstd":
        return import_module(name) if name else None
    for module in (name, "backports.zstd"):
        with suppress(ImportError):
            return import_module(module)
    raise ImportError("Before Python 3.14, .zst files need the `zstd` extra: tercel[zstd]")


def _read_ready(file: io.BufferedReader, size: int) -> bytes | None:
    """For a descriptor that does not block, `read1` gives b"" both at the end and at a pause."""
    return file.read1(size) or file.read(1)


def _may_pause(file: Any) -> bool:
    try:
        return isinstance(file, io.BufferedReader) and not os.get_blocking(file.fileno())
    except (OSError, AttributeError):
        return False


def _read_all(file: Any) -> Iterator[Any]:
    """Takes what is there and does not wait for a full chunk, since a pipe may pause."""
    read: Callable[[int], Any]
    if isinstance(file, io.TextIOBase):
        read = file.read if file.seekable() else file.readline
    elif _may_pause(file):
        read = partial(_read_ready, file)
    else:
        read = getattr(file, "read1", None) or getattr(file, "read", None) or file.recv
    try:
        while chunk := read(CHUNK_SIZE):
            yield chunk
    except UnicodeDecodeError as error:
        raise DecodeUnicodeError(*error.args) from None
    if chunk is None:
        raise BlockingIOError(errno.EAGAIN, "The source does not block; use Decoder.feeder")


class _Watched(io.RawIOBase):
    def __init__(self, file: Any, on_read: Callable[[int], object]) -> None:
        self._file, self._on_read = file, on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self._on_read(count)
        return count


def read_decompressed(file: Any, compressor: Any, path: Any) -> Iterator[bytes]:
    try:
        with compressor.open(file, "rb") as unpacked:
            yield from _read_all(unpacked)
    except EOFError:
        raise TruncatedError(f"The compressed file {path} was truncated") from None
    except Exception as error:
        # Each module has its own error for bad data. One with an errno is the system's.
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise DecodeError(f"Cannot decompress {path}: {error}") from error


def read_chunks(source: Any, on_read: Callable[[int], object] | None = None) -> Iterator[Any]:
    """The content in pieces: bytes, or strs from a text file. `on_read` is told how many bytes are
    read from a path, before decompression."""
    if is_path(source):
        compressor = compressor_of(source)
        with open(source, "rb", buffering=0) as raw:
            file = _Watched(raw, on_read) if on_read else raw
            if compressor:
                with io.BufferedReader(file) as buffered:
                    yield from read_decompressed(buffered, compressor, os.fsdecode(source))
            else:
                yield from _read_all(file)
    elif hasattr(source, "read") or hasattr(source, "recv"):
        yield from _read_all(source)
    elif isinstance(source, bytes | bytearray | memoryview):
        raise TypeError(
            "A source is a path, a file or an iterable of bytes; give `[data]`, or use `decode`"
        )
    else:
        # Not `yield from`, which would close the caller's generator.
        for chunk in source:  # noqa: UP028
            yield chunk


class _WholeWrites:
    """Gives a target all of each piece, though its `write` may take less."""

    def __init__(self, target: Any) -> None:
        if not hasattr(target, "write") and not hasattr(target, "sendall"):
            raise TypeError(f"A target is a path or has `write`, got {type(target).__name__}")
        self._write = getattr(target, "write", None) or target.sendall
        self._may_block = isinstance(target, io.RawIOBase)

    def flush(self) -> None:
        """Compressors call this. Nothing is held here."""

    def write(self, data: Any) -> None:
        while data:
            taken = self._write(data)
            if taken is None and self._may_block:
                raise BlockingIOError(errno.EAGAIN, "The target does not block, and is full")
            if type(taken) is not int or taken >= len(data):
                return
            if taken <= 0:
                raise OSError(errno.EIO, "The target takes no more bytes")
            data = memoryview(data)[taken:]


class _TextWrites:
    def __init__(self, target: io.TextIOBase) -> None:
        from codecs import getincrementaldecoder

        self._target, self._decode = target, getincrementaldecoder("utf-8")().decode

    def write(self, data: Any) -> None:
        self._target.write(self._decode(bytes(data)))


def _names_a_descriptor(path: str) -> bool:
    """/dev/stdout leads to a regular file when output is redirected. That is not replaced."""
    return os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))


@contextmanager
def _replacing(path: str) -> Iterator[Any]:
    """A file that takes the place of `path` once it is complete."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    real = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(real), f".tercel-{os.urandom(6).hex()}.tmp")
    mode = 0o600 if old else 0o666
    try:
        descriptor = os.open(
            draft, os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), mode
        )
    except OSError as error:
        raise type(error)(error.errno, error.strerror, path) from None
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            if old:
                with suppress(OSError, AttributeError):
                    os.fchown(descriptor, old.st_uid, old.st_gid)
                os.chmod(draft, stat.S_IMODE(old.st_mode))
                # Without this, a power cut could leave neither the old content nor the new.
                os.fsync(descriptor)
        os.replace(draft, real)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


@contextmanager
def _opened(path: str, append: bool) -> Iterator[Any]:
    exists = os.path.exists(path)
    if exists and not os.path.isfile(path):
        # Unbuffered, since someone may be waiting at the other end of a pipe or a device.
        with open(path, "wb", buffering=0) as device:
            yield _WholeWrites(device)
    elif append or (exists and _names_a_descriptor(path)):
        with open(path, "ab") as file:
            yield file
    else:
        with _replacing(path) as file:
            yield file


@contextmanager
def open_target(target: Any, append: bool = False) -> Iterator[Any]:
    """An object whose `write` takes all of the bytes that it is given."""
    if not is_path(target):
        yield _TextWrites(target) if isinstance(target, io.TextIOBase) else _WholeWrites(target)
        return
    path, compressor = os.fsdecode(target), compressor_of(target)
    with ExitStack() as stack:
        file = stack.enter_context(_opened(path, append))
        if compressor and compressor.__name__ == "gzip":
            # Level 9 takes several times as long for a few percent; the header names no draft.
            file = compressor.GzipFile("", "wb", 6, file, mtime=0)
        elif compressor:
            file = compressor.open(file, "wb")
            # Without a write, zstd leaves no frame, and an empty file counts as truncated.
            file.write(b"")
        yield stack.enter_context(io.BufferedWriter(file, CHUNK_SIZE)) if compressor else file
