"""Changing a regular file so that a failure leaves the old file, or whole messages."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from .compression import CHUNK_SIZE, CompressedWrites
from .optional import if_possible
from .short_writes import WholeWrites
from .system import system

# The content of an appended member, which is enough for the compressors to do well.
_MEMBER_SIZE = 4 << 20


@contextmanager
def replacing(path: str) -> Iterator[Any]:
    """A file that takes the place of `path` once it is complete."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    real = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(real), f".tercel-{os.urandom(6).hex()}.tmp")
    try:
        try:
            descriptor = system.create_draft(draft, real if old else None)
        except OSError as error:
            raise type(error)(error.errno, error.strerror, path) from None
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            # Without its sync, a power cut could leave neither the old content nor the new.
            system.finish_draft(descriptor, real, old)
        system.rename(draft, real)
    except BaseException:
        with if_possible():
            os.unlink(draft)
        raise


class _Counted:
    def __init__(self, file: io.FileIO) -> None:
        self._file, self.count = file, 0

    def write(self, data: Any) -> int:
        taken = self._file.write(data)
        self.count += taken
        return taken


class Appender:
    """Adds to a log in batches of whole messages. Each `write` must be given whole messages.

    A batch, which is one member if the log is compressed, goes to the end of the file in one write
    and under a lock, so the batches of several writers do not mix. One that fails is taken back.
    """

    def __init__(self, file: io.FileIO, compression: str | None) -> None:
        self._file, self._compression = file, compression
        self._batch: list[bytes] = []
        self._size = 0
        self._capacity = _MEMBER_SIZE if compression else CHUNK_SIZE

    def locked(self) -> AbstractContextManager[None]:
        """Keeps other processes out."""
        return system.locked(self._file)

    def write(self, message: bytes) -> None:
        self._batch.append(message)
        self._size += len(message)
        if self._size >= self._capacity:
            self._add_batch()

    def finish(self) -> None:
        # A compressed file without a member would pass for one that was cut.
        if self._batch or not os.fstat(self._file.fileno()).st_size:
            self._add_batch()

    def _add_batch(self) -> None:
        data, self._batch, self._size = b"".join(self._batch), [], 0
        if self._compression:
            member = CompressedWrites(packed := io.BytesIO(), self._compression)
            member.write(data)
            member.finish()
            data = packed.getvalue()
        written = _Counted(self._file)
        with self.locked():
            try:
                WholeWrites(written).write(data)
            except BaseException:
                if 0 < written.count < len(data):
                    self._take_back(written.count)
                raise

    def _take_back(self, count: int) -> None:
        """Unless a writer that takes no lock has added to the file since."""
        with if_possible():
            end = self._file.tell()
            if os.fstat(self._file.fileno()).st_size == end:
                self._file.truncate(end - count)
