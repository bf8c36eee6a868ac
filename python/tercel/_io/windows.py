"""The functions of system.py for Windows, and its pipes and consoles. It imports anywhere."""

import errno
import io
import os
import re
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from .optional import if_possible

# The names are those of the Windows API.
_ERROR_ACCESS_DENIED, _ERROR_SHARING_VIOLATION, _ERROR_LOCK_VIOLATION = 5, 32, 33
_LOCKFILE_FAIL_IMMEDIATELY, _LOCKFILE_EXCLUSIVE_LOCK = 1, 2
_DACL_SECURITY_INFORMATION, _SE_DACL_PROTECTED = 4, 0x1000
_ENABLE_PROCESSED_OUTPUT, _ENABLE_VIRTUAL_TERMINAL_PROCESSING = 1, 4
_O_BINARY = 0x8000

# A lock also keeps others from reading and writing, so it is on a byte that no file reaches.
_LOCKED_BYTE = 1 << 62
# Virus scanners and indexers open a file for a moment. These pauses add up to about a second.
_PAUSES_BEFORE_RENAMING = [0.001 * 2**n for n in range(10)]
_PIPE_NAME = r"(?i)[\\/]{2}[.?][\\/]pipe[\\/]"


@cache
def _ctypes() -> Any:
    """It is slow to import, and reading a file does not need it."""
    return import_module("ctypes")


@cache
def _library(name: str) -> Any:
    return _ctypes().WinDLL(name, use_last_error=True)


def _call(library: str, function: str, *arguments: object) -> int:
    """Calls a function that returns a BOOL. Gives 0 for success, or else the error's code."""
    return 0 if getattr(_library(library), function)(*arguments) else _ctypes().get_last_error()


def _handle(file: Any) -> Any:
    return _ctypes().c_void_p(import_module("msvcrt").get_osfhandle(file.fileno()))


def file_type(path: str) -> int:
    # Looking at a named pipe would connect to it, and use up the connection that it offers.
    if re.match(_PIPE_NAME, path):
        return stat.S_IFIFO
    with if_possible():
        return stat.S_IFMT(os.stat(path).st_mode)
    return 0


def access_list(path: str) -> bytes | None:
    """A security descriptor that has only the file's access list, if that can be read."""
    ctypes = _ctypes()
    size = ctypes.c_ulong()
    query = "advapi32", "GetFileSecurityW", path, _DACL_SECURITY_INFORMATION
    _call(*query, None, 0, ctypes.byref(size))
    found = ctypes.create_string_buffer(size.value)
    return None if _call(*query, found, size, ctypes.byref(size)) else bytes(found)


def _copy_access_list(old: str, draft: str) -> None:
    """A share may forbid this. That matters if the file was cut off from its folder's list."""
    wanted = access_list(old)
    if wanted and wanted != access_list(draft):
        failure = _call("advapi32", "SetFileSecurityW", draft, _DACL_SECURITY_INFORMATION, wanted)
        if failure and int.from_bytes(wanted[2:4], "little") & _SE_DACL_PROTECTED:
            raise _ctypes().WinError(failure, "Cannot give the new content the file's access list")


def create_draft(draft: str, old: str | None) -> int:
    descriptor = os.open(draft, os.O_RDWR | os.O_CREAT | os.O_EXCL | _O_BINARY)
    try:
        if old:
            _copy_access_list(old, draft)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def finish_draft(descriptor: int, path: str, old: os.stat_result | None) -> None:
    os.fsync(descriptor)


def _has_replaced(draft: str, path: str) -> bool:
    try:
        os.replace(draft, path)
    except PermissionError as error:
        if getattr(error, "winerror", 0) not in (_ERROR_ACCESS_DENIED, _ERROR_SHARING_VIOLATION):
            raise
        return False
    return True


def rename(draft: str, path: str) -> None:
    for pause in 0, *_PAUSES_BEFORE_RENAMING:
        time.sleep(pause)
        if _has_replaced(draft, path):
            return
    # One code stands for both causes.
    reason = "Windows cannot replace a file that is open in any program, or that you may not delete"
    raise PermissionError(errno.EACCES, reason, path)


def _place_of_lock() -> Any:
    """An OVERLAPPED, whose third word is the offset."""
    return (_ctypes().c_uint64 * 4)(0, 0, _LOCKED_BYTE, 0)


def _lock(handle: Any) -> None:
    """Asks again and again, since Ctrl-C would not end a call that waits."""
    flags, pause = _LOCKFILE_FAIL_IMMEDIATELY | _LOCKFILE_EXCLUSIVE_LOCK, 0.0005
    request = "kernel32", "LockFileEx", handle, flags, 0, 1, 0, _place_of_lock()
    # Any other error means that the file system has no locks.
    while _call(*request) == _ERROR_LOCK_VIOLATION:
        time.sleep(pause := min(2 * pause, 0.02))


def _unlock(handle: Any) -> bool:
    """Tells whether it was locked."""
    return not _call("kernel32", "UnlockFileEx", handle, 0, 1, 0, _place_of_lock())


_this_thread = threading.local()


@contextmanager
def locked(file: io.FileIO) -> Iterator[None]:
    """Here appending is a seek and then a write, so threads need the lock as much as processes."""
    handle, outer = _handle(file), getattr(_this_thread, "handle", None)
    # A signal handler that appends must not wait for the call that it has interrupted.
    has_borrowed = outer is not None and _unlock(outer)
    try:
        _this_thread.handle = handle
        _lock(handle)
        yield
    finally:
        _this_thread.handle = outer
        _unlock(handle)
        if has_borrowed:
            _lock(outer)


def is_closed_pipe(file: Any, error: OSError) -> bool:
    """Whether an "invalid argument" means that the reader has gone, as the C library words it."""
    if error.errno != errno.EINVAL or not isinstance(file, io.FileIO | io.BufferedWriter):
        return False
    return stat.S_ISFIFO(os.fstat(file.fileno()).st_mode)


def _console_mode(file: Any) -> int | None:
    mode = _ctypes().c_ulong()
    failure = _call("kernel32", "GetConsoleMode", _handle(file), _ctypes().byref(mode))
    return None if failure else int(mode.value)


def is_console(file: Any) -> bool:
    """`isatty` is true of every character device, such as NUL."""
    return _console_mode(file) is not None


def enable_escapes(file: Any) -> bool:
    """Has a console obey the escapes for colours, which it would print. Tells whether it does."""
    wanted = _ENABLE_PROCESSED_OUTPUT | _ENABLE_VIRTUAL_TERMINAL_PROCESSING
    return not _call(
        "kernel32", "SetConsoleMode", _handle(file), (_console_mode(file) or 0) | wanted
    )
