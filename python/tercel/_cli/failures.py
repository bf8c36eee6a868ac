"""What goes wrong, each as one line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from .._errors import DecodeError
from .._io.compression import EXTENSIONS

BAD_DATA, MISTAKE = 1, 2

# How PyYAML and tomllib put a place into a message.
_YAML_PLACE = re.compile(r'\s*in "<[^"]*>", (?:line \d+, column|position) \d+(?::\n.*\n *\^)?')
_TOML_PLACE = re.compile(r" \(at line \d+, column \d+\)$")
# The library's advice, in the command's terms.
_ADVICE = {
    "`comments=True` accepts": "--from jsonc accepts",
    "`trailing_commas=True` accepts": "--from jsonc accepts",
    "; `load` reads one value": "",
    '`at="$"`': "--at '$'",
    "; `allow_nan=True` accepts them": "",
    "`load_iter` and `decode_lines` read": "--from jsonl reads",
    "larger than max_size": "larger than --max-size",
}
_COMPRESSION_ADVICE = re.compile(r'give `compression="(\w+)"`')


class Failure(Exception):
    """Ends the command with a message and an exit status."""

    def __init__(self, message: str, status: int = MISTAKE) -> None:
        super().__init__(message)
        self.status = status


def describe_os_error(error: OSError, name: str | None = None) -> str:
    name = name or error.filename
    reason = error.strerror or str(error)
    return f"{name}: {reason}" if name else reason


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Turns an OSError into a Failure, unless a reader has merely closed its pipe."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Failure(describe_os_error(error, name)) from None


def _compression_advice(match: re.Match[str]) -> str:
    [extension] = [key for key, name in EXTENSIONS.items() if name == match[1]]
    return f"give it a name that ends in {extension}, or decompress it first"


def _explanations(error: DecodeError) -> list[str]:
    """The notes, without their places."""
    notes = [
        note for note in getattr(error, "__notes__", ()) if not note.startswith("other errors")
    ]
    lines = (line for note in notes for line in note.split("\n"))
    return [
        line.strip()
        for line in lines
        if not line.startswith(("at ", "in record ", "    ")) and line not in str(error)
    ]


def describe_decode_error(name: str, error: DecodeError, with_excerpt: bool) -> str:
    """`name:line:column: message`. In a binary file, the numbers are the record and the byte."""
    message = _TOML_PLACE.sub("", _YAML_PLACE.sub("", str(error)))
    place: tuple[object, ...] = ()
    if error.lineno is not None:
        place = error.lineno, error.colno
    elif error.pos is not None:
        place = error.record or 1, error.pos
    elif error.record and error.record > 1:
        message = f"record {error.record}: {message}"
    message = message.replace("\n", "; ")
    if explanations := _explanations(error):
        message += f" ({' '.join(explanations).rstrip('.')})"
    for advice, ours in _ADVICE.items():
        message = message.replace(advice, ours)
    message = _COMPRESSION_ADVICE.sub(_compression_advice, message)
    # The excerpt's second line points at the column, which the place gives already.
    if text := with_excerpt and (error.excerpt or "").partition("\n")[0].strip():
        message += f", in `{text}`"
    return ":".join(map(str, (name, *place))) + f": {message}"
