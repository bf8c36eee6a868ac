"""One input of a command."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import chain, islice
from json import detect_encoding
from typing import Any, Self

from .._core import convert
from .._errors import DecodeError, ValidationError
from .._io.files import is_regular_file, read_chunks
from .._io.paths import ONLY_ARRAY, parse_path
from .._io.reading import iterate, spill_rejects
from .._io.streams import MAX_SIZE
from .failures import BAD_DATA, Failure, describe_decode_error, naming_file
from .formats import STANDARD_STREAM, choose_format
from .terminal import Progress
from .user_types import describe_exception

_BLANKS = re.compile(r"\s*+")
_BLANKS_AND_COMMENTS = re.compile(r"(?:\s++|//[^\r\n]*+|/\*.*?(?:\*/|\Z)|/\Z)*+", re.DOTALL)
_LONGEST_HEAD = 1 << 20
_FEEDER_OPTIONS = {"max_size", "on_error", "lines"}


class Input:
    """A context, in which a DecodeError becomes a Failure that names the file.

    `type` is that of each record, or of the one value.
    """

    def __init__(self, path: str, args: Namespace, type: Any = Any) -> None:
        self.path = path
        self.name = "<stdin>" if path == STANDARD_STREAM else path
        self.format = choose_format(path, args.input_format, "--from")
        self.type = type
        self.at: str | None = args.at
        self.max_size: int = args.max_size or MAX_SIZE
        self._yaml_version: str = args.yaml_version
        if self.at is not None and not self.format.streams:
            raise Failure(f"--at does not apply to {self.format.name}, which is read whole")
        try:
            parse_path(self.at)
        except ValueError as error:
            rule = str(error).partition(":\n")[0].removeprefix("`at` ")
            raise Failure(f"--at {rule} of {self.at!r}") from None
        is_file = path != STANDARD_STREAM and is_regular_file(path)
        self.progress = Progress(self.name, os.path.getsize(path) if is_file else None)
        # A read may wait for long, so what is ready should be passed on first.
        self.before_read: Callable[[], None] = lambda: None
        self._has_content = False
        self.chunks = self._read(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.progress.stop()
        if isinstance(error, DecodeError):
            raise Failure(self.describe(error), BAD_DATA) from None
        is_known = isinstance(error, Failure | OSError | ImportError | MemoryError | RecursionError)
        if isinstance(error, Exception) and not is_known and self.type is not Any:
            # From the type's own code, such as `__post_init__`.
            raise Failure(f"{self.name}: {describe_exception(error)}") from None

    @property
    def is_records(self) -> bool:
        """Whether it is a series of values even when there is just one, or none."""
        return self.format.is_lines or self.at is not None

    def describe(self, error: DecodeError, with_excerpt: bool = True) -> str:
        line = describe_decode_error(self.name, error, with_excerpt)
        if not self._has_content and "is empty" not in line:
            return f"{line}; the file is empty"
        if _is_unwanted_array(error) and self.at is None and self.format.streams:
            return f"{line}; if the items of this array are the records, give --at '$'"
        return line

    def no_value(self) -> Failure:
        cause = "" if self._has_content else "the file is empty, so "
        return Failure(f"{self.name}: {cause}there is no value in it", BAD_DATA)

    def _read(self, path: str) -> Iterator[bytes]:
        if path == STANDARD_STREAM and sys.stdin is None:
            raise Failure("standard input is closed")
        source = sys.stdin.buffer if path == STANDARD_STREAM else path
        chunks: Iterator[bytes]
        if self.format.is_table:
            from .tables import read_messages

            chunks = read_messages(self, "json", type=self.type, nan="literal")
        else:
            chunks = read_chunks(source, on_read=self.progress.advance)
        while True:
            self.before_read()
            had_content, self._has_content = self._has_content, True
            with naming_file(self.name):
                chunk = next(chunks, None)
            # If the read fails, as in a damaged archive, the file is not taken for an empty one.
            self._has_content = had_content or bool(
                chunk and not (self.format.is_text and chunk.isspace())
            )
            if chunk is None:
                return
            yield chunk

    def make_rewindable(self, spool: Any) -> Callable[[], None]:
        """Returns a function that starts the input again, once all of it has been read.

        What cannot be opened twice is copied into the file `spool` on the way.
        """
        is_file = self.path != STANDARD_STREAM and is_regular_file(self.path)

        def copied(chunk: bytes) -> bytes:
            spool.write(chunk)
            return chunk

        def rewind() -> None:
            spool.seek(0)
            self.chunks = self._read(self.path) if is_file else read_chunks(spool)

        if is_file:
            self.progress.expect_twice()
        else:
            self.chunks = map(copied, self.chunks)
        return rewind

    def stream_json_array(self) -> None:
        """If it is a JSON document that is an array, reads it as with `--at '$'` from now on.

        Unless the type is that of the array itself.
        """
        if not self.format.is_json_document or self.at is not None or _takes_arrays(self.type):
            return
        blanks = _BLANKS_AND_COMMENTS if self.format.has_comments else _BLANKS
        head, first = b"", ""
        for chunk in self.chunks:
            head += chunk
            text = head.decode(detect_encoding(head), "ignore").lstrip("\0")
            if (first := blanks.sub("", text, 1)[:1]) or len(head) > _LONGEST_HEAD:
                break
        self.chunks = chain([head], self.chunks)
        if first == "[":
            self.at = ONLY_ARRAY

    def _options(self, options: dict[str, Any]) -> dict[str, Any]:
        """The format's own are added, and those that it lacks are left out."""
        options = {"type": self.type, "max_size": self.max_size, **options}
        if self.format.has_comments:
            options |= {"comments": True, "trailing_commas": True}
        if self.format.is_table:
            options["allow_nan"] = True
        if not self.format.is_json:
            options.pop("allow_nan", None)
        if not self.format.is_lines:
            options.pop("lines", None)
        return options

    def load(self, **options: Any) -> Any:
        """The one value of a JSON document, with the options of `load`."""
        return self.format.module.load(self.chunks, **self._options(options))

    def open_stream(
        self, spill: Callable[[bytes, bool], object] | None = None, **options: Any
    ) -> tuple[Any, Any]:
        """A decoder and its feeder, for a format that streams, with the arguments of `values`."""
        options = self._options(options)
        feeding = {name: options.pop(name) for name in _FEEDER_OPTIONS & options.keys()}
        decoder = self.format.module.Decoder(**options)
        feeder = decoder.feeder(self.at, **feeding)
        if spill:
            spill_rejects(feeder, spill)
        return decoder, feeder

    def values(
        self, spill: Callable[[bytes, bool], object] | None = None, **options: Any
    ) -> Iterator[Any]:
        """Each top-level value, or each match of the path, with the options of `load_iter`.

        A format that streams gives `spill` the bytes of its bad records; see `spill_rejects`.
        """
        if self.format.streams:
            return iterate(self.open_stream(spill, **options)[1], self.chunks)
        from . import wrapped

        options = self._options(options)
        if self.format.name == "yaml":
            return wrapped.yaml_values(self.chunks, version=self._yaml_version, **options)
        return wrapped.toml_values(self.chunks, **options)

    def lenient_values(self, **options: Any) -> Iterator[Any]:
        """Accepts NaN in JSON, which many programs write, but not a document that is empty."""
        values = self.values(allow_nan=True, **options)
        if self.format.is_document and not self.is_records:
            first = list(islice(values, 1))
            if not first and not (self._has_content and options.get("on_error")):
                raise self.no_value()
            return chain(first, values)
        return values


def _is_unwanted_array(error: DecodeError) -> bool:
    """Whether the whole value is an array, and the type wants something else."""
    return isinstance(error, ValidationError) and str(error).endswith(", got `array`")


def _takes_arrays(type: Any) -> bool:
    """Whether a type that was given describes an array."""
    try:
        convert([], type)
    except DecodeError as error:
        return not _is_unwanted_array(error)
    return type is not Any
