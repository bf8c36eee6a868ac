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
# Their Encoder and Decoder inherit their methods from private classes.
FORMATS = ["tercel.json", "tercel.msgpack", "tercel.cbor", "tercel.bson", "tercel.bon8"]
# No public module has this class, since only `Decoder.feeder` makes one.
FEEDER = """
::: tercel._io.reading.Feeder
    options: {show_root_full_path: false, heading_level: 2, merge_init_into_class: false}
"""


def listed_pages(entry: Any = SETTINGS["nav"]) -> Iterator[str]:
    if isinstance(entry, str):
        yield entry
    else:
        for item in entry.values() if isinstance(entry, dict) else entry:
            yield from listed_pages(item)


def reference_page(module: str) -> str:
    options = {
        "inherited_members": module in FORMATS,
        # orjson's flags have no docstrings of their own.
        "show_if_no_docstring": module == "tercel.compat.orjson",
    }
    page = f"---\ntitle: {module}\n---\n\n::: {module}\n    options: {options}\n"
    return page + FEEDER * (module == "tercel")


def manual_page(name: str) -> str:
    text = (ROOT / name).read_text("utf-8")
    if name == "docs/reference.md":
        text = re.sub(r"^\| `(.+?)`", r"| [`\1`](../reference/\1.md)", text, flags=re.MULTILINE)
    # In a table's code, GitHub needs a backslash before `|`, and Python-Markdown would show it.
    return re.sub(r"^\|.*", lambda row: row[0].replace(r"\|", "|"), text, flags=re.MULTILINE)


def linked_files(page: Path) -> list[Path]:
    """What the page shows or links to in the project, whether or not it exists."""
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose)
    return [(page.parent / target).resolve() for target in targets]


def main() -> None:
    files = {name: (ROOT / name).read_bytes() for name in SETTINGS["extra_css"]}
    for name in listed_pages():
        if name.startswith("reference/"):
            files[name] = reference_page(Path(name).stem).encode()
            continue
        files[name] = manual_page(name).encode()
        # Zensical checks links to pages. A link to any other missing file fails here.
        for path in linked_files(ROOT / name):
            if path.suffix != ".md":
                files[path.relative_to(ROOT).as_posix()] = path.read_bytes()
    folder = ROOT / SETTINGS["docs_dir"]
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


if __name__ == "__main__":
    main()
