"""The functions of system.py, for Linux, macOS and their like."""

import errno
import fcntl
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from . import macos
from .optional import if_possible

ON_MACOS = sys.platform == "darwin"
_ACCESS_LIST = "system.posix_acl_access"
# These vouch for the old content, or grant it privileges.
_NOT_COPIED = ("security.capability", "security.evm", "security.ima")


def file_type(path: str) -> int:
    with if_possible():
        return stat.S_IFMT(os.stat(path).st_mode)
    return 0


def create_draft(draft: str, old: str | None) -> int:
    return os.open(draft, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666)


def _attribute_names(file: int | str) -> list[str]:
    with if_possible():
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
            with nullcontext() if name == _ACCESS_LIST else if_possible():
                os.setxattr(descriptor, name, os.getxattr(path, name))


def _copy_access(path: str, old: os.stat_result, descriptor: int) -> None:
    """Gives the draft the owner, attributes and mode of the file that it is to replace."""
    for owner in old.st_uid, -1:
        with if_possible():
            os.fchown(descriptor, owner, old.st_gid)
            break
    (macos.copy_attributes if ON_MACOS else _copy_attributes)(path, descriptor)
    mode = stat.S_IMODE(old.st_mode)
    if os.fstat(descriptor).st_gid != old.st_gid:
        # The rights of one group must not pass to another, which gets no more than anyone.
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    os.fchmod(descriptor, mode)


def finish_draft(descriptor: int, path: str, old: os.stat_result | None) -> None:
    if old:
        _copy_access(path, old, descriptor)
    if ON_MACOS and macos.sync_to_medium(descriptor):
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # the file system cannot
            raise


def rename(draft: str, path: str) -> None:
    os.replace(draft, path)
    # This makes the new name durable, where the folder can be opened.
    with if_possible():
        descriptor = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def locked(file: io.FileIO) -> Iterator[None]:
    """It is not `flock`, which the caller may be holding.

    Without a lock, O_APPEND still keeps writes apart on a local file system.
    """
    try:
        with if_possible():
            if not (ON_MACOS and macos.is_flocked(file.fileno())):
                fcntl.lockf(file, fcntl.LOCK_EX)
        yield
    finally:
        with if_possible():
            fcntl.lockf(file, fcntl.LOCK_UN)
