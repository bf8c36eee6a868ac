"""The README and the manual: their examples run, their links lead somewhere, and none is lost."""

import pkgutil
import re
import runpy
import sys
import tomllib

import pytest

import tercel
from support.child import PYTHONPATH
from support.shared import ROOT

PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted((ROOT / "docs").glob("*.md"))]
USERS_PAGES = [page for page in PAGES if page.name != "architecture.md"]
# The packages whose modules are named otherwise.
MODULES = {"attrs": "attr", "pymongo": "bson", "pyyaml": "yaml", "backports.zstd": "backports"}
MODULES["djangorestframework"] = "rest_framework"
# What a page's shell commands import, where a skip could not come from the ImportError.
COMMANDS_NEED = {"tutorial.md": "yaml", "data-pipeline.md": "pyarrow", "cli.md": "pyarrow"}

runner = runpy.run_path(str(ROOT / "tools/run_examples.py"))
blocks, run_page = runner["blocks"], runner["run_page"]
site = runpy.run_path(str(ROOT / "tools/gather_site.py"))
NAVIGATION = list(site["listed_pages"]())


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def languages(page):
    return {block.language for block in blocks(page)}


def optional_modules():
    """Those of the packages that the project declares. Only they may be missing."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    groups = settings["project"]["optional-dependencies"] | settings["dependency-groups"]
    specs = [spec for group in groups.values() for spec in group if isinstance(spec, str)]
    names = {re.match(r"[\w.-]+", spec)[0].lower().replace("-", "_") for spec in specs}
    return names | {MODULES[name] for name in names & MODULES.keys()}


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", PYTHONPATH)

    def follow(page):
        if "console" in languages(page) and sys.platform == "win32":
            pytest.skip("the commands are for a POSIX shell")
        try:
            return run_page(page)
        except ImportError as error:
            if error.name not in optional_modules() or sys.modules.get(error.name):
                raise
            pytest.skip(f"could not import {error.name!r}")

    return follow


@each_of([page for page in PAGES if languages(page) - {"sh", "text"}])
def test_examples(page, follow):
    if page.name in COMMANDS_NEED:
        pytest.importorskip(COMMANDS_NEED[page.name])
    assert follow(page) > 0


@pytest.mark.parametrize(
    ("block", "error"),
    [
        ("python\nassert 1 == 2", AssertionError),
        ("pycon\n>>> 1 + 1\n3", AssertionError),
        ("pycon\n>>> 1 + 1", AssertionError),
        ("pycon\n>>> 1 / 0\n1", ZeroDivisionError),
        ("pycon\n>>> 1\nTraceback (most recent call last):\nKeyError: 1", AssertionError),
        ("pycon\n>>> {}[2]\nTraceback (most recent call last):\nKeyError: 1", AssertionError),
        ("pycon\n1 + 1", ValueError),
        ("console\n$ echo a\nb", AssertionError),
        ("console\n$ false | cat", AssertionError),
        ("console\n$ true  # exits with 1", AssertionError),
        ("console\necho a", ValueError),
        ("py\n1", ValueError),
        ("\n1", ValueError),
    ],
)
def test_a_wrong_example_fails(block, error, follow, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```{block}\n```\n")
    with pytest.raises(error):
        follow(page)


@pytest.mark.parametrize(
    "source", ["import nunpy", "import tercel.jsno", "import pytest.x", "from pytest import x"]
)
def test_a_mistyped_import_is_no_reason_to_skip(source, follow, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```python\n{source}\n```\n")
    with pytest.raises((ImportError, pytest.skip.Exception)) as caught:
        follow(page)
    assert isinstance(caught.value, ImportError)


@each_of(USERS_PAGES)
def test_no_example_hides_in_a_block_that_is_not_run(page):
    unrun = "".join(block.text for block in blocks(page) if block.language in ("sh", "text"))
    assert re.findall(r"^(?:\$|>>>|tercel|import) .*", unrun, re.MULTILINE) == []


@each_of([*PAGES, ROOT / "CONTRIBUTING.md"])
def test_links_within_the_project(page):
    """`make docs` checks the anchors too."""
    assert [path for path in site["linked_files"](page) if not path.exists()] == []


@each_of(USERS_PAGES)
def test_no_term_of_the_implementation(page):
    assert (
        re.findall(r"(?i)(?<![a-z])(?:twin|plan|detour)s?(?![a-z])", page.read_text("utf-8")) == []
    )


def test_the_site_and_the_readme_list_every_page_in_one_order():
    written = [name for name in NAVIGATION if not name.startswith("reference/")]
    assert sorted(ROOT / name for name in written) == sorted([*PAGES, ROOT / "CONTRIBUTING.md"])
    table = (ROOT / "README.md").read_text("utf-8").split("## Documentation")[1]
    assert ["README.md", *re.findall(r"\]\((.+?\.md)\)", table)] == written


def test_the_reference_has_every_public_module():
    found = [
        module.name
        for package in (tercel, tercel.compat)
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
    public = ["tercel", *(name for name in found if "._" not in name)]
    generated = [m[1] for name in NAVIGATION if (m := re.fullmatch(r"reference/(.+)\.md", name))]
    assert sorted(generated) == sorted(public)
    index = (ROOT / "docs/reference.md").read_text("utf-8")
    assert re.findall(r"^\| `(.+?)`", index, re.MULTILINE) == generated
