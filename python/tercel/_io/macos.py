"""Where macOS needs more than POSIX. The numbers are those of its headers."""

import errno
import fcntl
import os
import struct
from functools import cache
from typing import Any

from .optional import if_possible

_F_GETLK, _F_FULLFSYNC = 7, 51
_F_UNLCK, _F_WRLCK = 2, 3
_COPYFILE_ACL, _COPYFILE_XATTR = 1, 4
# struct flock: l_start, l_len, l_pid, l_type and l_whence.
_FLOCK = "qqihh"


def sync_to_medium(descriptor: int) -> bool:
    """Here `fsync` leaves the data in the drive's cache, which may store a later rename first.

    Returns False on a file system that has only `fsync`, such as a network's.
    """
    try:
        fcntl.fcntl(descriptor, _F_FULLFSYNC)
    except OSError as error:
        if error.errno in (None, errno.EIO, errno.ENOSPC, errno.EDQUOT):
            raise
        return False
    return True


@cache
def _fcopyfile() -> Any:
    import ctypes

    function = ctypes.CDLL(None).fcopyfile
    function.argtypes = ctypes.c_int, ctypes.c_int, ctypes.c_void_p, ctypes.c_uint32
    return function


def copy_attributes(path: str, descriptor: int) -> None:
    """Copies the extended attributes and the access list, as far as the system allows."""
    with if_possible(), open(path, "rb", buffering=0) as old:
        # The access list comes last, since it may take away the right to set the others.
        for what in _COPYFILE_XATTR, _COPYFILE_ACL:
            _fcopyfile()(old.fileno(), descriptor, None, what)


def is_flocked(descriptor: int) -> bool:
    """Whether anyone holds an `flock` on the file.

    Here that blocks `lockf`, also in the process that holds it, which would then wait for ever.
    """
    wanted = struct.pack(_FLOCK, 0, 0, 0, _F_WRLCK, os.SEEK_SET)
    _, _, holder, kind, _ = struct.unpack(_FLOCK, fcntl.fcntl(descriptor, _F_GETLK, wanted))
    return bool(kind != _F_UNLCK and holder == -1)
