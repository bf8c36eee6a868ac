"""Drop-ins for other libraries: `orjson`, `json`, `msgpack`, and `install` for others' code."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_DROP_INS = {
    "msgspec": "tercel",
    "orjson": "tercel.compat.orjson",
    "msgpack": "tercel.compat.msgpack",
}


class _Submodules:
    """Finds `msgspec.x` as the module `tercel.x` itself.

    The ordinary finder would run the file again under the other name, with classes of its own.
    """

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (own_name := cls._own_name(name)) is None:
            return None
        # Only now, since every import comes through here.
        from importlib.util import find_spec, spec_from_loader

        return spec_from_loader(name, cls) if find_spec(own_name) else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """The default placeholder will do, since `exec_module` replaces it."""

    @classmethod
    def exec_module(cls, module: ModuleType) -> None:
        from importlib import import_module

        sys.modules[module.__name__] = import_module(str(cls._own_name(module.__name__)))

    @staticmethod
    def _own_name(name: str) -> str | None:
        package, dot, rest = name.partition(".")
        return f"{_DROP_INS[package]}.{rest}" if dot and _is_installed(package) else None


def _is_installed(name: str) -> bool:
    module = sys.modules.get(name)
    return name in _DROP_INS and module is not None and module is sys.modules.get(_DROP_INS[name])


def install(*names: str) -> None:
    """Make importing msgspec, orjson or msgpack give tercel's module, for the rest of the process.

    That is for libraries that import those themselves. Call it before importing them. Calling it
    again is harmless.

    Args:
        *names: Any of `"msgspec"`, `"orjson"` and `"msgpack"`. By default, the first two.

    Raises:
        RuntimeError: The real package is already imported. Nothing is changed then.
        ValueError: A name is not one of those.
    """
    from importlib import import_module

    names = names or ("msgspec", "orjson")
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"Give each name as a str of its own, got {type(name).__name__}")
        if name not in _DROP_INS:
            raise ValueError(
                f"tercel can be installed as 'msgspec' and 'orjson', not as {name!r}. "
                "It can also be installed as 'msgpack', if that is named."
            )
        if sys.modules.get(name) is not None and not _is_installed(name):
            raise RuntimeError(
                f"{name} is already imported, and the modules that hold it would keep it. Call "
                f"tercel.compat.install({name!r}) before importing anything that uses {name}."
            )
    sys.modules.update({name: import_module(_DROP_INS[name]) for name in names})
    if _Submodules not in sys.meta_path:
        sys.meta_path.insert(0, _Submodules)


if TYPE_CHECKING:
    from . import json as json
    from . import msgpack as msgpack
    from . import orjson as orjson
else:

    def __getattr__(name):
        if name not in ("json", "msgpack", "orjson"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return import_module(f"{__name__}.{name}")
