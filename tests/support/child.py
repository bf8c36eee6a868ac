"""Running code that could crash, hang or exhaust memory, in a process of its own."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import tercel
from support.system import UNDER_ASAN

# Where a child finds this package and tercel, whatever its working directory.
PYTHONPATH = os.pathsep.join(
    str(Path(file).resolve().parents[1]) for file in (__file__, tercel.__file__)
)


def child_environment():
    return {**os.environ, "PYTHONPATH": PYTHONPATH, "PYTHONIOENCODING": "utf-8"}


def run_python(*arguments, memory_mib=1024, timeout=120, env=None):
    """Runs the interpreter under caps, and returns the completed process.

    ASan reserves terabytes of addresses, so there the cap is on resident memory instead.
    """
    env = {**child_environment(), **(env or {})}
    memory_mib = max(memory_mib, int(env.get("TERCEL_CHILD_MEMORY", 0)))
    command = [sys.executable, "-X", "faulthandler", *map(str, arguments)]
    if UNDER_ASAN:
        env["ASAN_OPTIONS"] = (
            f"{env.get('ASAN_OPTIONS', '')}:allocator_may_return_null=1:quarantine_size_mb=32"
            f":max_allocation_size_mb={memory_mib}:hard_rss_limit_mb={memory_mib + 1024}"
        )
    elif sys.platform == "linux":
        command = ["sh", "-c", f'ulimit -v {memory_mib * 1024}; exec "$@"', "sh", *command]
    return subprocess.run(command, env=env, capture_output=True, encoding="utf-8", timeout=timeout)


def run_code(code, **caps):
    """Runs source code in a child, which must succeed. Returns what it printed."""
    done = run_python("-c", code, **caps)
    assert done.returncode == 0, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def code_that_calls(function, *arguments):
    """Source code that calls a module-level function of a test file. Arguments travel by `repr`."""
    return (
        "import runpy; from support.formats import BY_NAME\n"
        f"runpy.run_path({inspect.getfile(function)!r})[{function.__name__!r}](*{arguments!r})"
    )


def call_in_child(function, *arguments, **caps):
    return run_code(code_that_calls(function, *arguments), **caps)
