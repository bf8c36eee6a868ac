"""Standard output and error: escapes, colour and the progress bar."""

import io
import os
import re
import sys
import time
from contextlib import suppress
from typing import IO, Any, Self

from .._io.short_writes import WholeWrites
from .failures import Failure, naming_file

if sys.platform == "win32":
    from .._io import windows

# Controls other than tab and newline, line separators, and what reorders bidirectional text.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_JSON_TOKEN = re.compile(
    r'(?P<key>"(?:[^"\\]++|\\.)*+"(?=:))|(?P<text>"(?:[^"\\]++|\\.)*+")'
    r"|(?P<number>-?\d[\d.eE+-]*)|(?P<constant>true|false|null)"
)
_COLORS = {"key": "1;34", "text": "32", "number": "36", "constant": "35"}
_LONGEST_MESSAGE = 2000

PROGRESS_DELAY = 0.5


def is_terminal(stream: IO[Any] | None) -> bool:
    if stream is None or not stream.isatty():
        return False
    if sys.platform == "win32":
        with suppress(io.UnsupportedOperation):  # it has no descriptor
            return windows.is_console(stream)
    return True


def _shows_color(terminal: IO[Any]) -> bool:
    if sys.platform == "win32":
        with suppress(io.UnsupportedOperation):
            return windows.enable_escapes(terminal)
    return True


def wants_color(choice: str) -> bool:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    if choice == "never" or (choice == "auto" and plain):
        return False
    return (is_terminal(sys.stdout) and _shows_color(sys.stdout)) or choice == "always"


def escape_controls(text: str) -> str:
    """Harmless on a terminal. JSON keeps its meaning, since these can only stand in its strings."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _harmless(data: bytes) -> bytes:
    """A rejected record need not be UTF-8."""
    return escape_controls(data.decode(errors="backslashreplace")).encode()


def one_line(message: str) -> str:
    if len(message) > _LONGEST_MESSAGE:
        half = _LONGEST_MESSAGE // 2
        message = f"{message[:half]}...{message[-half:]}"
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in message)


def render_json(data: bytes, color: bool) -> bytes:
    text = escape_controls(data.decode())
    if color:
        text = _JSON_TOKEN.sub(lambda m: f"\x1b[{_COLORS[str(m.lastgroup)]}m{m[0]}\x1b[0m", text)
    return text.encode() + b"\n"


def complain(message: str) -> None:
    if sys.stderr is not None:
        print(f"tercel: {one_line(message)}", file=sys.stderr)


class Output:
    """Gathers small writes. Standard output gets UTF-8 whatever the locale is."""

    _CAPACITY = 1 << 16

    def __init__(self, file: Any = None, to_terminal: bool = False, name: str = "") -> None:
        if file is None and sys.stdout is None:
            raise Failure("standard output is closed")
        self._file = file or sys.stdout.buffer
        self._name = name
        self._is_standard = file is None
        self._to_terminal = to_terminal
        self._pending = bytearray()

    def write(self, data: bytes) -> None:
        self._pending += _harmless(data) if self._to_terminal else data
        if len(self._pending) >= self._CAPACITY:
            self.flush()

    def flush(self) -> None:
        data, self._pending = self._pending, bytearray()
        with naming_file(self._name):
            # With `python -u`, standard output is raw, and may write short.
            writes = WholeWrites(self._file)
            writes.write(data)
            if self._is_standard:
                writes.flush_target()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()


class Progress:
    """A bar on standard error, once the work has lasted, given a terminal and rich."""

    def __init__(self, label: str, total: int | None) -> None:
        self._label, self._total, self._done = label, total, 0
        self._due = time.monotonic() + PROGRESS_DELAY if is_terminal(sys.stderr) else None
        self._bar: Any = None

    def expect_twice(self) -> None:
        """Says that the input will be read a second time."""
        self._total = self._total and 2 * self._total

    def advance(self, size: int) -> None:
        self._done += size
        if self._due is not None and time.monotonic() >= self._due:
            self._due = None
            self._start()
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=self._done)

    def stop(self) -> None:
        """Removes the bar for good."""
        bar, self._bar, self._due = self._bar, None, None
        if bar is not None:
            bar.stop()

    def _start(self) -> None:
        try:
            from rich import console, progress
        except ImportError:
            return
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.DownloadColumn(),
            progress.TransferSpeedColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._bar.add_task(one_line(self._label), total=self._total, completed=self._done)
        self._bar.start()
