"""One input of a command."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from datetime import date, datetime, time
from itertools import chain, islice
from typing import Any, Self

from .._core import convert
from .._errors import DecodeError
from .._io.files import read_chunks
from .._io.paths import ONLY_ARRAY
from .._io.streams import MAX_SIZE
from .failures import BAD_DATA, Failure, describe_decode_error, describe_os_error
from .formats import STANDARD_STREAM, choose_format
from .terminal import Progress

# White space, and the bytes of byte-order marks and of wide encodings.
_BEFORE_JSON = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"
_SUSPECTS = [
    (r"\A\s*```", "the fence of a Markdown code block"),
    (r"[:=]\xa0|\xa0=|(?m:^) *\xa0", "no-break spaces"),
    (r"\r(?!\n)", "lines that end in a lone CR"),
]


class Input:
    """A context, in which a DecodeError becomes a Failure that names the file."""

    def __init__(self, path: str, args: Namespace) -> None:
        self.name = "<stdin>" if path == STANDARD_STREAM else path
        self.format = choose_format(path, args.input_format, "--from")
        self.at: str | None = args.at
        self.max_size: int = args.max_size or MAX_SIZE
        if self.at is not None and not self.format.streams:
            raise Failure(f"--at does not apply to {self.format.name}, which is read whole")
        is_file = path != STANDARD_STREAM and os.path.isfile(path)
        self.progress = Progress(self.name, os.path.getsize(path) if is_file else None)
        # A read may wait for long, so what is ready should be passed on first.
        self.before_read: Callable[[], None] = lambda: None
        self.chunks = self._read(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.progress.stop()
        if isinstance(error, DecodeError):
            raise Failure(describe_decode_error(self.name, error), BAD_DATA) from None

    @property
    def is_records(self) -> bool:
        """Whether it is a series of values even when there is just one, or none."""
        return self.format.is_lines or self.at is not None

    def _read(self, path: str) -> Iterator[bytes]:
        if path == STANDARD_STREAM and sys.stdin is None:
            raise Failure("standard input is closed")
        source = sys.stdin.buffer if path == STANDARD_STREAM else path
        chunks = read_chunks(source, on_read=self.progress.advance)
        while True:
            self.before_read()
            try:
                chunk = next(chunks, None)
            except OSError as error:
                raise Failure(describe_os_error(error, self.name)) from None
            if chunk is None:
                return
            yield chunk

    def stream_json_array(self) -> None:
        """If it is a JSON document that is an array, reads it as with `--at '$'` from now on."""
        if self.format.name != "json" or self.at is not None:
            return
        head = b""
        for chunk in self.chunks:
            head += chunk
            if chunk.strip(_BEFORE_JSON) or len(head) > 1 << 20:
                break
        self.chunks = chain([head], self.chunks)
        if head.lstrip(_BEFORE_JSON).startswith(b"["):
            self.at = ONLY_ARRAY

    def values(self, **options: Any) -> Iterator[Any]:
        """Each top-level value, or each item at the path, with the options of `load_iter`."""
        if not self.format.streams:
            return self._whole(**options)
        try:
            found: Iterator[Any] = self.format.module.load_iter(
                self.chunks, at=self.at, max_size=self.max_size, **options
            )
        except ValueError as error:
            raise Failure(f"--at: {error}") from None
        return found

    def untyped_values(self, **options: Any) -> Iterator[Any]:
        """Accepts NaN in JSON, which many programs write, but not a document that is empty."""
        if self.format.module_name == "json":
            options["allow_nan"] = True
        values = self.values(**options)
        if self.format.is_document and not self.is_records:
            first = list(islice(values, 1))
            if not first:
                raise Failure(f"{self.name}: there is no value in it", BAD_DATA)
            return chain(first, values)
        return values

    def _whole(self, type: Any = Any, all_errors: bool = False, **_: Any) -> Iterator[Any]:
        data = bytearray()
        for chunk in self.chunks:
            data += chunk
            if len(data) > self.max_size:
                raise DecodeError(f"A value is larger than max_size ({self.max_size} bytes)")
        text = _without_mark(data)
        try:
            value = self.format.module.decode(text)
        except DecodeError as error:
            if suspect := _suspect(text if isinstance(text, bytearray) else text.encode()):
                error.add_note(f"the file has {suspect}")
            raise
        if type is not Any:
            value = convert(
                value,
                type,
                builtin_types=(datetime, date, time)[: 3 if self.format.name == "toml" else 2],
                str_keys=self.format.name == "toml",
                all_errors=all_errors,
            )
        yield value


def _suspect(text: bytes | bytearray) -> str | None:
    """What often breaks a file that was pasted or edited, and that parsers do not name."""
    try:
        decoded = text.decode()
    except UnicodeDecodeError:
        return "text that is not UTF-8; it may be in a legacy encoding"
    return next((name for pattern, name in _SUSPECTS if re.search(pattern, decoded)), None)


def _without_mark(data: bytearray) -> bytearray | str:
    """Text, if a byte-order mark tells its encoding."""
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8"):
        if data.startswith("\ufeff".encode(encoding)):
            try:
                return data.decode(encoding)[1:]
            except UnicodeDecodeError as error:
                raise DecodeError(str(error)) from None
    return data
