"""Reads YAML and TOML for a command, with the options that `load_iter` has in the other formats."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from .. import yaml
from .._errors import DecodeError, ValidationError
from .._wrapped import toml_loader
from .._wrapped.common import read_whole
from .._wrapped.yaml_stream import load_documents

OnError = Callable[[DecodeError], object] | None

# What often breaks a file that was pasted or edited, and that the parsers do not name.
_SUSPECTS = [
    (rb"\A\s*```", "the fence of a Markdown code block"),
    (rb"[:=]\xc2\xa0|\xc2\xa0=|(?m:^) *\xc2\xa0", "no-break spaces"),
    (rb"\r(?!\n)", "lines that end in a lone CR"),
]


def _naming_suspects(decode: Callable[..., Any], text: bytes, *arguments: Any) -> Any:
    try:
        return decode(text, *arguments)
    except DecodeError as error:
        # A lone CR is sound in YAML, so it explains no invalid value.
        suspects = _SUSPECTS[:-1] if isinstance(error, ValidationError) else _SUSPECTS
        if suspect := next((name for sign, name in suspects if re.search(sign, text)), None):
            error.add_note(f"the file has {suspect}")
        raise


def yaml_values(
    chunks: Iterable[bytes], max_size: int, on_error: OnError = None, **options: Any
) -> Iterator[Any]:
    """Its documents. A file that has none is null, as it is for `decode`."""
    reader = yaml._reader(refuses_cycles=True, **options)
    documents = 0

    def decode(text: bytes, first_line: int) -> Any:
        nonlocal documents
        documents += 1
        return _naming_suspects(reader.decode, text, first_line)

    yield from load_documents(decode, chunks, max_size, on_error)
    if not documents:
        yield reader.decode(b"")


def toml_values(
    chunks: Iterable[bytes], max_size: int, on_error: OnError = None, **options: Any
) -> Iterator[Any]:
    # TOML itself forbids a repeated key.
    options.pop("duplicate_keys", None)
    text = read_whole(chunks, max_size, "infer")
    try:
        value = _naming_suspects(partial(toml_loader.decode, **options), text)
    except DecodeError as error:
        if on_error is None:
            raise
        error.raw = text
        on_error(error)
    else:
        yield value
