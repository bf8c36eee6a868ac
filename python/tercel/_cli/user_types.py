"""The type that a command line names."""

import os
import sys
from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from typing import Any

from .. import json
from .._core import Raw, to_builtins
from .failures import Failure
from .fitting import NATIVE_TYPES
from .formats import Format


def describe_exception(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def find_type(reference: str | None) -> Any:
    """Imports `pkg.module:Name`, looking in the current folder first, as `python -m` does."""
    if reference is None:
        return Any
    module_name, _, name = reference.rpartition(":")
    if not module_name or not name or module_name.endswith(".py"):
        raise Failure(f"name a type as pkg.module:Name, not as {reference!r}")
    if os.getcwd() not in sys.path and not sys.flags.safe_path:
        sys.path.insert(0, os.getcwd())
    try:
        module = import_module(module_name)
    except (Exception, SystemExit) as error:
        raise Failure(f"cannot import {module_name}: {describe_exception(error)}") from None
    try:
        found = reduce(getattr, name.split("."), module)
    except AttributeError:
        raise Failure(f"{module_name} has no {name}") from None
    try:
        json.Decoder(found)
    except Exception as error:
        raise Failure(f"cannot use {reference} as a type: {describe_exception(error)}") from None
    return found


def plain_form(type: Any, source: Format) -> Callable[[Any], Any]:
    """Turns a value of the type into dicts and lists, and keeps what some format has a type for."""
    hooks = {Raw: source.module.decode} if source.streams else None
    return partial(to_builtins, type=type, builtin_types=NATIVE_TYPES, type_hooks=hooks)
