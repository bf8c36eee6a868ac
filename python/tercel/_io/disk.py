"""Changing a regular file so that a failure leaves the old file, or whole messages."""

import errno
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from .compression import CHUNK_SIZE, CompressedWrites
from .short_writes import WholeWrites

try:
    import fcntl
except ImportError:
    fcntl = None  # type: ignore[assignment]

_ACCESS_LIST = "system.posix_acl_access"
# These vouch for the old content, or grant it privileges.
_NOT_COPIED = ("security.capability", "security.evm", "security.ima")
# The content of an appended member, which is enough for the compressors to do well.
_MEMBER_SIZE = 4 << 20


@contextmanager
def _if_possible() -> Iterator[None]:
    """Goes on if the system refuses. A signal handler's TimeoutError has no errno, and arrives."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise


def _attribute_names(file: int | str) -> list[str]:
    with _if_possible():
        return os.listxattr(file) if hasattr(os, "listxattr") else []
    return []


def _copy_attributes(path: str, descriptor: int) -> None:
    """An attribute that cannot be set is left out, unless that would change who has access."""
    names = _attribute_names(path)
    if _ACCESS_LIST not in names and _ACCESS_LIST in _attribute_names(descriptor):
        os.removexattr(descriptor, _ACCESS_LIST)  # it came from the folder's default
    # The access list comes last, since it may take away the right to set the others.
    for name in sorted(names, key=lambda name: name == _ACCESS_LIST):
        if name not in _NOT_COPIED:
            with nullcontext() if name == _ACCESS_LIST else _if_possible():
                os.setxattr(descriptor, name, os.getxattr(path, name))


def _copy_access(path: str, old: os.stat_result, descriptor: int, draft: str) -> None:
    """Gives the draft the owner, attributes and mode of the file that it is to replace."""
    for owner in (old.st_uid, -1) if hasattr(os, "fchown") else ():
        with _if_possible():
            os.fchown(descriptor, owner, old.st_gid)
            break
    _copy_attributes(path, descriptor)
    mode = stat.S_IMODE(old.st_mode)
    if os.fstat(descriptor).st_gid != old.st_gid:
        # The rights of one group must not pass to another, which gets no more than anyone.
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    os.chmod(draft, mode)


def _sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # the file system cannot
            raise


def _sync_folder(folder: str) -> None:
    """Makes a rename durable, where the folder can be opened."""
    with _if_possible():
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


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
    folder = os.path.dirname(real)
    draft = os.path.join(folder, f".tercel-{os.urandom(6).hex()}.tmp")
    flags = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        try:
            descriptor = os.open(draft, flags, 0o600 if old else 0o666)
        except OSError as error:
            raise type(error)(error.errno, error.strerror, path) from None
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            if old:
                _copy_access(real, old, descriptor, draft)
            # Without this, a power cut could leave neither the old content nor the new.
            _sync(descriptor)
        os.replace(draft, real)
    except BaseException:
        with _if_possible():
            os.unlink(draft)
        raise
    _sync_folder(folder)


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

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes out. It is not `flock`, which the caller may be holding."""
        try:
            self._lock("LOCK_EX")
            yield
        finally:
            self._lock("LOCK_UN")

    def _lock(self, operation: str) -> None:
        # Without locks, O_APPEND still keeps writes apart on a local file system.
        with _if_possible():
            if fcntl:
                fcntl.lockf(self._file, getattr(fcntl, operation))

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
        with _if_possible():
            end = self._file.tell()
            if os.fstat(self._file.fileno()).st_size == end:
                self._file.truncate(end - count)
