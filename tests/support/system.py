"""What the tests ask of the operating system, in the form that each one has."""

import ctypes
import os
import shlex
import signal
import subprocess
import sys
import sysconfig
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import pytest

ON_WINDOWS = sys.platform == "win32"
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
UNDER_ASAN = not ON_WINDOWS and hasattr(ctypes.CDLL(None), "__asan_init")
MEASURES_RESIDENT = sys.platform in ("linux", "win32") and not UNDER_ASAN

only_on_windows = pytest.mark.skipif(not ON_WINDOWS, reason="is about Windows")
measures_resident = pytest.mark.skipif(not MEASURES_RESIDENT, reason="measures resident memory")

if ON_WINDOWS:
    kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    _ALL_BITS = ctypes.c_void_p(-1)  # this process, or "wait"


def _memory_counters():
    """The resident bytes at their peak, and now."""
    if ON_WINDOWS:
        counters = (ctypes.c_size_t * 9)()
        assert kernel32.K32GetProcessMemoryInfo(_ALL_BITS, counters, ctypes.sizeof(counters))
        return counters[1], counters[2]
    status = Path("/proc/self/status").read_text()
    return [int(status.split(name)[1].split()[0]) << 10 for name in ("VmHWM:", "VmRSS:")]


def peak_resident_bytes():
    return _memory_counters()[0]


def resident_bytes():
    return _memory_counters()[1]


def forbid_access(address, size):
    """Makes whole pages kill the process when they are touched."""
    pages = ctypes.c_void_p(address), ctypes.c_size_t(size)
    if ON_WINDOWS:
        page_noaccess = 1
        assert kernel32.VirtualProtect(*pages, page_noaccess, ctypes.byref(ctypes.c_ulong()))
    else:
        assert ctypes.CDLL(None).mprotect(*pages, 0) == 0


@contextmanager
def alarm(handler, of_cpu_time=False):
    """Gives a function that has a signal arrive after some seconds, even while C holds the GIL.

    On Windows another thread raises SIGINT, as it does for Ctrl-C, and the time is the clock's.
    """
    if ON_WINDOWS:
        number, timer = signal.SIGINT, ctypes.c_void_p()
        raise_signal = getattr(ctypes.cdll.ucrtbase, "raise")

        def start(seconds):
            # It is forgotten first, since the handler may raise at any point.
            last, timer.value = ctypes.c_void_p(timer.value), None
            if last:
                kernel32.DeleteTimerQueueTimer(None, last, _ALL_BITS)
            if seconds:
                due = raise_signal, ctypes.c_void_p(number), int(seconds * 1000), 0, 0
                assert kernel32.CreateTimerQueueTimer(ctypes.byref(timer), None, *due)
    else:
        number = signal.SIGVTALRM if of_cpu_time else signal.SIGALRM

        def start(seconds):
            signal.setitimer(signal.ITIMER_VIRTUAL if of_cpu_time else signal.ITIMER_REAL, seconds)

    before = signal.signal(number, handler)
    try:
        yield start
    finally:
        start(0)
        signal.signal(number, before)


@contextmanager
def named_pipe():
    """On Windows: the name of a pipe that takes one connection, and the file that reads from it."""
    import _winapi
    import msvcrt

    name = rf"\\.\pipe\tercel-{os.urandom(6).hex()}"
    handle = _winapi.CreateNamedPipe(name, _winapi.PIPE_ACCESS_DUPLEX, 0, 1, 4096, 4096, 0, 0)
    with open(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb", buffering=0) as pipe:
        yield name, pipe


def symlink(target, link):
    """Skips the test where none can be made: Windows needs a privilege, and Wine only pretends."""
    with suppress(OSError) if ON_WINDOWS else nullcontext():
        os.symlink(target, link, Path(link).parent.joinpath(target).is_dir())
    if not os.path.islink(link):
        pytest.skip("cannot make symbolic links")


def compile_library(name, folder):
    """Compiles support/NAME.c with CPython's headers, and returns the library's path.

    Where the compiler cannot be run, TERCEL_COMPILED names a folder that has the result.
    """
    source = Path(__file__).with_name(f"{name}.c")
    file_name = f"_{name}.pyd" if ON_WINDOWS else f"_{name}.so"
    if compiled := os.environ.get("TERCEL_COMPILED"):
        return str(Path(compiled, file_name))
    command = shlex.split(os.environ.get("CC", "clang-cl" if ON_WINDOWS else "cc"))
    command += [f"-I{sysconfig.get_path(part)}" for part in ("include", "platinclude")]
    if ON_WINDOWS:
        command += ["-DPy_GIL_DISABLED"] * FREE_THREADED
        command += ["/LD", "/MD", "/O1", f"/Fe{file_name}", source]
        command += ["/link", f"/libpath:{Path(sys.base_prefix, 'libs')}"]
    else:
        command += ["-undefined", "dynamic_lookup"] * (sys.platform == "darwin")
        command += ["-shared", "-fPIC", "-O1", source, "-o", folder / file_name]
    # A sanitizer's runtime is not for the compiler.
    env = {key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}
    subprocess.run(command, env=env, check=True, cwd=folder if ON_WINDOWS else None)
    return str(folder / file_name)
