"""Writes YAML that versions 1.1 and 1.2 read alike, with PyYAML's safe dumper."""

from datetime import datetime
from typing import Any

import yaml

from .common import YAML_TYPES, Numeral, with_whole_minutes, writing
from .yaml_scalars import TAG_PREFIX, core_kind

_SAFE_DUMPER: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
# Booleans in the specification of YAML 1.1 and to some readers, though not to PyYAML.
_SHORT_BOOLEANS = {"y", "Y", "n", "N"}


class _Dumper(_SAFE_DUMPER):  # type: ignore[misc]
    def represent_text(self, text: str) -> Any:
        """PyYAML itself quotes what it would read as another type."""
        is_misread = core_kind(text) != "str" or text in _SHORT_BOOLEANS
        return self.represent_scalar(TAG_PREFIX + "str", text, "'" if is_misread else None)

    def represent_entries(self, entries: dict[Any, Any]) -> Any:
        node = self.represent_dict(entries)
        # As keys, `y` and `n` are everyday names, which people write without quotes.
        for key, _ in node.value:
            if key.id == "scalar" and key.value in _SHORT_BOOLEANS:
                key.style = None
        return node

    def represent_moment(self, moment: datetime) -> Any:
        return self.represent_datetime(with_whole_minutes(moment))

    def represent_numeral(self, numeral: Numeral) -> Any:
        return self.represent_scalar(TAG_PREFIX + "float", str(numeral))


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(dict, _Dumper.represent_entries)
_Dumper.add_representer(Numeral, _Dumper.represent_numeral)
# For subclasses too, such as freezegun's, with which PyYAML may even have been imported.
for _entry in zip(YAML_TYPES, [_Dumper.represent_moment, _Dumper.represent_date], strict=True):
    _Dumper.add_representer(*_entry)
    _Dumper.add_multi_representer(*_entry)


class _ItemDumper(_Dumper):
    """The items of one array are written apart, and each would start again from `&id001`."""

    def ignore_aliases(self, _: object) -> bool:
        return True


def write(plain: object, role: str) -> bytes:
    """`role` is "alone", "document" (one of a stream) or "item" (one of an array)."""
    with writing():
        text: bytes = yaml.dump(
            [plain] if role == "item" else plain,
            Dumper=_ItemDumper if role == "item" else _Dumper,
            explicit_start=role == "document",
            encoding="utf-8",
            allow_unicode=True,
            sort_keys=False,
        )
    return text
