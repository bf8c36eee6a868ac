"""Cutting files into partitions of records, and reading each."""

import errno
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .._core import Raw, formats
from .._errors import DecodeError, locate_in_file
from .._io.files import CHUNK_SIZE, compressor_of, read_chunks, read_decompressed
from .._io.inlet import encoding_of
from .._io.paths import ONLY_ARRAY
from .._io.reading import Feeder, OnError, feeder_from, iterate

_SPACE = b" \t\r\n"
# How much of a file is looked at to tell its layout.
_LONGEST_FIRST_LINE = 256 << 10


def _starts_with_lines(head: bytes) -> bool | None:
    """Whether the first of several lines is a whole value. None if there is only one."""
    line, _, rest = head.strip(_SPACE).partition(b"\n")
    if not rest:
        return None
    try:
        formats["json"].decode(line, type=Raw, allow_nan=True, errors="replace")
    except DecodeError:
        return False
    return True


@dataclass(frozen=True)
class Partition:
    """The records of a file, or those on the lines that start from byte `start` to before `end`.

    It reads them anew each time it is iterated, so a task that holds one can be retried or moved.
    """

    filesystem: Any
    path: str
    # The path as errors give it.
    name: str
    format: str
    size: int
    # Changes when the file does, so that results cached for its old content are not reused.
    version: str
    decoder: Any
    at: str | None
    max_size: int | None
    on_error: OnError
    lines: bool
    start: int = 0
    end: int | None = None

    def split(self, blocksize: int | None) -> list["Partition"]:
        if blocksize is None or self.size <= blocksize or not self._has_lines():
            return [self]
        return [
            replace(self, start=start, end=min(start + blocksize, self.size))
            for start in range(0, self.size, blocksize)
        ]

    def _has_lines(self) -> bool:
        """Whether the file is plain UTF-8 with a record on each line, going by its first."""
        if self.format not in ("json", "jsonl") or compressor_of(self.path):
            return False
        if self.at and not self.lines:
            return False
        with self._opened() as file:
            head = file.read(_LONGEST_FIRST_LINE)
        encoding, mark = encoding_of(head)
        if encoding != "utf-8":
            return False
        verdict = self.lines or _starts_with_lines(head[mark:])
        return self.format == "jsonl" if verdict is None else verdict

    def _opened(self) -> Any:
        return self.filesystem.open(self.path, "rb")

    def _whole(self) -> Generator[bytes, None, None]:
        compressor = compressor_of(self.path)
        with self._opened() as file:
            yield from (
                read_decompressed(file, compressor, self.name) if compressor else read_chunks(file)
            )

    def _lines(self, file: Any, position: int, end: int) -> Iterator[bytes]:
        """From `position`, where the file is, to the end of the line that holds byte `end - 1`."""
        while chunk := file.read(CHUNK_SIZE):
            if (newline := chunk.find(b"\n", max(end - 1 - position, 0))) >= 0:
                yield chunk[: newline + 1]
                return
            position += len(chunk)
            yield chunk
        self._check_reached(position, end)

    def _first_line(self, file: Any, end: int) -> int:
        """Where the first line from `start` begins. It is `end` or more if none does."""
        position = self.start - 1
        file.seek(position)
        while position < end and (chunk := file.read(CHUNK_SIZE)):
            newline: int = chunk.find(b"\n")
            if newline >= 0:
                return position + newline + 1
            position += len(chunk)
        self._check_reached(position, end)
        return end

    def _check_reached(self, position: int, end: int) -> None:
        if position < end:
            raise OSError(errno.EIO, "The file has shrunk since it was listed", self.name)

    def _holds_one_array(self) -> bool:
        """Whether a JSON file is an array, and not lines of which the first is one.

        A first line of more than `_LONGEST_FIRST_LINE` counts as the former. If it is not, reading
        fails where it ends.
        """
        head = b""
        with closing(self._whole()) as chunks:
            for chunk in chunks:
                head += chunk
                if len(head) >= _LONGEST_FIRST_LINE:
                    break
        encoding, mark = encoding_of(head)
        text = head[mark:].decode(encoding, "replace").encode().lstrip(_SPACE)
        return text.startswith(b"[") and not _starts_with_lines(text)

    def __iter__(self) -> Iterator[Any]:
        return self._read(lambda feeder, chunks, _: iterate(feeder, chunks))

    def table(self) -> Any:
        """The records as a pyarrow Table. Dask has the other processors busy with other tasks."""
        from pyarrow import Table

        from .._tables.reading import ROWS, TableReader

        format = "json" if self.format == "jsonl" else self.format
        reader = TableReader(format, self.decoder, self.max_size, ROWS, 1)
        batches = self._read(
            lambda feeder, chunks, at: reader.batches(feeder, chunks, "infer", at, self.lines)
        )
        return Table.from_batches(list(batches), reader.schema)

    def with_rejects(self, read: Callable[["Partition"], Any]) -> tuple[Any, list[DecodeError]]:
        """What `read` makes of the good records, and the errors of the bad ones."""
        errors: list[DecodeError] = []

        def set_aside(error: DecodeError) -> None:
            if self.on_error:
                self.on_error(error)
            errors.append(error.with_traceback(None))

        return read(replace(self, on_error=set_aside)), errors

    def _read(
        self, consume: Callable[[Feeder, Iterator[bytes], Any], Iterator[Any]]
    ) -> Iterator[Any]:
        """`consume` is given a new feeder, its chunks, and the path that it follows."""
        locate = partial(locate_in_file, filename=self.name, read_from_start=self.start == 0)
        on_error = self.on_error
        options = {
            "max_size": self.max_size,
            "lines": self.lines,
            "on_error": on_error and (lambda error: on_error(locate(error))),
        }
        try:
            if self.end is None:
                may_be_array = self.format == "json" and not self.at and not self.lines
                is_array = may_be_array and self._holds_one_array()
                at = ONLY_ARRAY if is_array else self.at
                with closing(self._whole()) as chunks:
                    yield from consume(self.decoder.feeder(at, **options), chunks, at)
                return
            with self._opened() as file:
                first = self._first_line(file, self.end) if self.start else 0
                if first >= self.end:
                    return
                file.seek(first)
                feeder = (
                    feeder_from(first, self.decoder, at=self.at, **options)
                    if first
                    else self.decoder.feeder(self.at, **options)
                )
                yield from consume(feeder, self._lines(file, first, self.end), self.at)
        except DecodeError as error:
            locate(error)
            raise
