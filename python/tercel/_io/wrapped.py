"""What the formats that another library parses (YAML and TOML) have in common."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .._errors import (
    DecodeError,
    DecodeRecursionError,
    DecodeSurrogateError,
    DecodeUnicodeError,
    EncodeRecursionError,
)

if sys.version_info >= (3, 12):
    from collections.abc import Buffer as Buffer
elif TYPE_CHECKING:
    from typing_extensions import Buffer as Buffer
else:
    Buffer = bytes | bytearray | memoryview


_MAX_YAML_DEPTH = 256


@cache
def depth_limited(loader: Any) -> Any:
    """libyaml's binding recurses in C without a limit, but calls these around every node."""

    class Loader(loader):  # type: ignore[misc]
        depth = 0

        def descend_resolver(self, parent: object, index: object) -> None:
            self.depth += 1
            if self.depth > _MAX_YAML_DEPTH:
                raise RecursionError("maximum recursion depth exceeded while deserializing YAML")
            super().descend_resolver(parent, index)

        def ascend_resolver(self) -> None:
            self.depth -= 1
            super().ascend_resolver()

    return Loader


def require(module: str, package: str, caller: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ImportError(
            f"`tercel.{caller}` requires {package} be installed.\n\n"
            f"  $ python -m pip install 'tercel[{extra}]'",
            name=module,
        ) from None


def text_or_bytes(buf: Buffer | str) -> bytes | str:
    return buf if isinstance(buf, bytes | str) else bytes(memoryview(buf))


@contextmanager
def parsing(*failures: type[Exception]) -> Iterator[None]:
    """Raises a DecodeError for each way in which a parser refuses its input."""
    try:
        yield
    except DecodeError:
        raise
    except UnicodeDecodeError as error:
        raise DecodeUnicodeError(*error.args) from None
    except UnicodeEncodeError as error:
        raise DecodeSurrogateError(*error.args) from None
    except RecursionError as error:
        raise DecodeRecursionError(*error.args) from None
    except failures as error:
        refusal = DecodeError(str(error))
        if mark := getattr(error, "problem_mark", None):
            refusal.lineno, refusal.colno = mark.line + 1, mark.column + 1
        raise refusal from None


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except RecursionError as error:
        raise EncodeRecursionError(*error.args) from None
