"""The `tercel` command."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from .arguments import build_parser
from .failures import BAD_DATA, MISTAKE, Failure, describe_os_error
from .terminal import complain

# As a shell reports a process that these signals ended.
_INTERRUPTED, _CLOSED_PIPE = 130, 141
# Room for Python code to walk the deepest value that a decoder returns.
_RECURSION_LIMIT = 5000


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns the exit status."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        args = build_parser().parse_args(argv)
        status: int = import_module(f"{__name__}.{args.command}").run(args)
        return status
    except Failure as failure:
        return _fail(str(failure), failure.status)
    except BrokenPipeError:
        return _CLOSED_PIPE
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        return _fail(describe_os_error(error), MISTAKE)
    except ImportError as error:
        return _fail(" ".join(str(error).split()), MISTAKE)
    except RecursionError:
        return _fail("the data is nested too deeply, or holds itself", BAD_DATA)
    except MemoryError:
        return _fail("out of memory", BAD_DATA)
    finally:
        sys.setrecursionlimit(limit)


def _fail(message: str, status: int) -> int:
    complain(f"error: {message}")
    return status


def run() -> NoReturn:
    """The entry point of a process."""
    # Unwinding removes a half-written temporary file. Windows sends no SIGTERM, but has Ctrl-Break.
    ending = getattr(signal, "SIGBREAK", signal.SIGTERM)
    signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(main())
    finally:
        try:
            if sys.stdout:
                sys.stdout.flush()
        except OSError:
            # Or the interpreter would try again as it exits, and print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
