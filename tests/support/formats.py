"""Every format that the core has, so that a test can run over all of them."""

import runpy
from pathlib import Path

import tercel


def _load(name):
    path = Path(__file__).parents[1] / "formats" / name / "traits.py"
    return runpy.run_path(str(path))["Traits"](name)


FORMATS = list(map(_load, tercel._core.formats))
BY_NAME = {fmt.name: fmt for fmt in FORMATS}
