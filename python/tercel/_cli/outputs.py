"""The files that a command writes, which are replaced together or not at all."""

import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from .._io.compression import compressor_of
from .._io.files import open_target
from .._io.system import system
from .failures import naming_file
from .formats import STANDARD_STREAM
from .terminal import Output, is_terminal


def names_a_terminal(path: str) -> bool:
    if path == STANDARD_STREAM:
        return is_terminal(sys.stdout)
    if system.file_type(path) != stat.S_IFCHR:
        return False
    with open(path, "wb") as device:
        return is_terminal(device)


@contextmanager
def _draft(path: str) -> Iterator[Any]:
    with naming_file(path), open_target(path, compression=None) as file:
        yield file


@contextmanager
def _output(path: str, draft: Any) -> Iterator[Output]:
    """When it ends, the system has all of the bytes, so that a full disk has shown."""
    with naming_file(path):
        with (
            open_target(draft, compression=compressor_of(path)) as file,
            Output(file, names_a_terminal(path), path) as output,
        ):
            yield output
        if hasattr(draft, "flush"):
            draft.flush()


@contextmanager
def open_outputs(*paths: str | None) -> Iterator[list[Any]]:
    """An `Output` for each path, and None for None. All are complete before any is replaced."""
    with ExitStack() as drafts, ExitStack() as writing:
        outputs: list[Output | None] = []
        for path in paths:
            if path is None:
                outputs.append(None)
            elif path == STANDARD_STREAM:
                outputs.append(writing.enter_context(Output(None, names_a_terminal(path))))
            else:
                draft = drafts.enter_context(_draft(path))
                outputs.append(writing.enter_context(_output(path, draft)))
        yield outputs
