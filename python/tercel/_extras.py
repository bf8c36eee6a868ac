"""Importing the packages that only an extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str, user: str | None = None) -> Iterator[None]:
    """Says which extra has the package that an import inside it lacks.

    `user` names what needs it, if that is not the module `tercel.<extra>`.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        user = user or f"tercel.{extra}"
        message = f"{error}; {user} needs the `{extra}` extra: tercel[{extra}]"
        raise ModuleNotFoundError(message, name=error.name) from error
