"""The formats by name and by extension."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from .. import _core
from .._errors import EncodeError
from .._io.files import format_named_by
from .failures import Failure

STANDARD_STREAM = "-"


@dataclass(frozen=True)
class Format:
    name: str
    module_name: str
    # Whether a file is one value by nature, or records by nature. Binary files may be either.
    is_document: bool = False
    is_lines: bool = False

    @property
    def module(self) -> Any:
        return import_module(f"tercel.{self.module_name}")

    @property
    def is_text(self) -> bool:
        return self.is_document or self.is_lines

    @property
    def streams(self) -> bool:
        return self.module_name in _core.formats

    @property
    def needs_mapping(self) -> bool:
        """Whether nothing else may stand at the top level."""
        try:
            self.module.encode([])
        except (EncodeError, TypeError):
            return True
        return False


FORMATS = {
    "json": Format("json", "json", is_document=True),
    "jsonl": Format("jsonl", "json", is_lines=True),
    **{name: Format(name, name) for name in _core.formats if name != "json"},
    **{name: Format(name, name, is_document=True) for name in ("yaml", "toml")},
}


def choose_format(path: str, chosen: str | None, flag: str) -> Format:
    """The format that `flag` chose, or else the extension's. Standard streams default to JSON."""
    if chosen or path == STANDARD_STREAM:
        return FORMATS[chosen or "json"]
    if found := FORMATS.get(format_named_by(path)):
        return found
    raise Failure(f"{path}: its name does not tell its format; give {flag} {'|'.join(FORMATS)}")
