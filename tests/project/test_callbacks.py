"""What C looks up in Python by name exists."""

import importlib
import sys
from functools import reduce

import pytest

import tercel


@pytest.mark.parametrize(("module", "attribute"), tercel._core._callbacks())
def test_the_entry_resolves(module, attribute):
    if "numpy" in module:
        pytest.importorskip("numpy")
    if "pydantic" in module:
        pytest.importorskip("pydantic")
    if attribute == "frozendict" and sys.version_info < (3, 15):
        pytest.skip("frozendict came with 3.15")
    if attribute == "deferred_annotations" and sys.version_info < (3, 14):
        pytest.skip("annotations are deferred from 3.14")
    found = reduce(getattr, filter(None, attribute.split(".")), importlib.import_module(module))
    assert found is not None
