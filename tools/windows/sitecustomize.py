"""Hides from the standard library what Wine 8 would abort in. It can do without both."""

import sys
from importlib import import_module

vars(import_module("_winapi")).pop("CopyFile2", None)
sys.modules["_wmi"] = None  # type: ignore[assignment]
