"""The Python examples in the README and the manual run, each page in one namespace."""

import re
import sys
import tomllib
import types

import pytest

from support.child import PYTHONPATH
from support.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# The packages whose modules are named otherwise.
MODULES = {"attrs": "attr", "pymongo": "bson", "pyyaml": "yaml", "backports.zstd": "backports"}
MODULES["djangorestframework"] = "rest_framework"


def optional_modules():
    """Those of the packages that the project declares. Only they may be missing."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    groups = settings["project"]["optional-dependencies"] | settings["dependency-groups"]
    specs = [spec for group in groups.values() for spec in group if isinstance(spec, str)]
    names = {re.match(r"[\w.-]+", spec)[0].lower().replace("-", "_") for spec in specs}
    return names | {MODULES[name] for name in names & MODULES.keys()}


def run_example(source, filename, namespace):
    try:
        exec(compile(source, filename, "exec"), namespace)
    except ImportError as error:
        if error.name not in optional_modules() or sys.modules.get(error.name):
            raise
        pytest.skip(f"could not import {error.name!r}")


@pytest.mark.parametrize(
    "source", ["import nunpy", "import tercel.jsno", "import pytest.x", "from pytest import x"]
)
def test_a_mistyped_import_is_no_reason_to_skip(source):
    with pytest.raises((ImportError, pytest.skip.Exception)) as caught:
        run_example(source, "example", {})
    assert isinstance(caught.value, ImportError)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_examples(page, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    examples = list(EXAMPLE.finditer(text))
    assert len(examples) == text.count("```python"), "an example is indented, or is not closed"
    # A real module, so that pickling and forward references can find its classes.
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", PYTHONPATH)
    for example in examples:
        source = "\n" * text.count("\n", 0, example.start(1)) + example[1]
        run_example(source, str(page), vars(module))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_within_the_project(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
