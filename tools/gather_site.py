"""Gather the site's pages in the folder that zensical.toml names, and add the reference's.

The pages keep their places relative to each other, so their links work in both the site and the
repository.
"""

import re
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SETTINGS = tomllib.loads((ROOT / "zensical.toml").read_text("utf-8"))["project"]
# What pages use or link to, apart from other pages.
ASSETS = ["docs/site.css", "docs/speed.svg", "examples/shop.py", "LICENSE"]
# Their Encoder and Decoder inherit their methods from private classes.
FORMATS = ["tercel.json", "tercel.msgpack", "tercel.cbor", "tercel.bson", "tercel.bon8"]


def listed_pages(entry: Any = SETTINGS["nav"]) -> Iterator[str]:
    if isinstance(entry, str):
        yield entry
    else:
        for item in entry.values() if isinstance(entry, dict) else entry:
            yield from listed_pages(item)


def reference_page(module: str) -> str:
    options = "    options:\n      inherited_members: true\n" if module in FORMATS else ""
    return f"---\ntitle: {module}\n---\n\n::: {module}\n{options}"


def manual_page(name: str) -> str:
    text = (ROOT / name).read_text("utf-8")
    if name == "docs/reference.md":
        text = re.sub(r"^\| `(.+?)`", r"| [`\1`](../reference/\1.md)", text, flags=re.MULTILINE)
    # In a table's code, GitHub needs a backslash before `|`, and Python-Markdown would show it.
    return re.sub(r"^\|.*", lambda row: row[0].replace(r"\|", "|"), text, flags=re.MULTILINE)


def main() -> None:
    folder = ROOT / SETTINGS["docs_dir"]
    shutil.rmtree(folder, ignore_errors=True)
    for name in [*listed_pages(), *ASSETS]:
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if name in ASSETS:
            shutil.copyfile(ROOT / name, target)
        elif name.startswith("reference/"):
            target.write_text(reference_page(target.stem), "utf-8")
        else:
            target.write_text(manual_page(name), "utf-8")


if __name__ == "__main__":
    main()
