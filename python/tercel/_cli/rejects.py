"""`--rejects`: the bad records of an input, as they were."""

import os
import re
import stat
import sys
from typing import Any

from .._errors import DecodeError
from .._io.system import system
from .failures import Failure
from .formats import STANDARD_STREAM, check_path
from .outputs import names_a_terminal
from .reading import Input
from .terminal import Output, complain

_YAML_START = re.compile(rb"(?<![^\r\n])(?:\xef\xbb\xbf)?---(?![^ \t\r\n])")


def _place(path: str) -> str:
    """The same for any two spellings of a path. Resolving a pipe's name could connect to it."""
    is_pipe = system.file_type(path) == stat.S_IFIFO and sys.platform == "win32"
    return os.path.normcase(path if is_pipe else os.path.realpath(path))


class Rejects:
    """Does nothing if `path` is None. `other` is the command's own output."""

    def __init__(self, path: str | None, source: Input, other: str) -> None:
        self.path, self._source = path, source
        self._count, self.first = 0, ""
        if path is None:
            return
        if path != STANDARD_STREAM:
            check_path(path)
        if _place(path) == _place(other) != _place(os.devnull):
            raise Failure(f"--rejects {path} is the output too; give it a file of its own")
        if not source.format.is_text and names_a_terminal(path):
            raise Failure(f"{source.format.name} is binary; give --rejects a file or a pipe")

    def options(self, output: Output | None) -> dict[str, Any]:
        """Those with which the input's bad records go to `output`."""
        if output is None:
            return {}
        source = self._source

        def spill(piece: bytes, is_last: bool) -> None:
            output.write(bytes(piece) + b"\n" * (is_last and source.format.is_json))

        def on_error(error: DecodeError) -> None:
            if error.raw is None:
                # It is about no record, but about the way to them.
                raise error
            if not source.format.streams:
                output.write(self._whole_document(error.raw))
            self._count += 1
            self.first = self.first or source.describe(error)

        return {"on_error": on_error, "spill": spill, "lines": True}

    def _whole_document(self, text: bytes) -> bytes:
        """A YAML document that followed `...` needs a marker of its own to follow another."""
        return b"---\n" + text if self._count and not _YAML_START.search(text) else text

    def report(self) -> None:
        if self.path is not None:
            count = f"rejected {self._count:,} record{'s' * (self._count != 1)}"
            complain(f"{count}; the first: {self.first}" if self._count else count)
