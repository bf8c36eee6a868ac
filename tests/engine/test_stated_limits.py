"""What docs/limits.md and docs/errors.md state, where no other test shows it."""

import datetime as dt
import re
from pathlib import Path

import pytest

import tercel

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    ("module", "message"),
    [(tercel.cbor, "a3 0100 f93c0001 f502"), (tercel.msgpack, "83 0100 ca3f80000001 c302")],
)
def test_equal_keys_of_different_types_are_one_key(module, message):
    assert repr(module.decode(bytes.fromhex(message))) == "{1: 2}"
    with pytest.raises(tercel.DecodeError, match="Duplicate key"):
        module.decode(bytes.fromhex(message), duplicate_keys="error")


@pytest.mark.parametrize(("text", "cls"), [("2016-12-31T", dt.datetime), ("", dt.time)])
def test_a_leap_second_is_refused(text, cls):
    assert tercel.convert(f"{text}23:59:59Z", cls).second == 59
    with pytest.raises(tercel.ValidationError):
        tercel.convert(f"{text}23:59:60Z", cls)


def test_the_table_of_codes_has_only_codes_that_exist():
    section = (ROOT / "docs/errors.md").read_text("utf-8").split("## Codes")[1].split("```")[0]
    cells = [row.split("|")[2] for row in section.splitlines() if row.startswith("| ")][1:]
    listed = set(re.findall(r"`(\w+)`", " ".join(cells)))
    files = [*(ROOT / "src").rglob("*.[ch]"), *(ROOT / "python").rglob("*.py")]
    quoted = set(re.findall(r'"(\w+)"', " ".join(file.read_text("utf-8") for file in files)))
    assert len(listed) > 50
    assert listed <= quoted
