"""Steps that some file systems refuse, and that the work can do without."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def if_possible() -> Iterator[None]:
    """Goes on if the system refuses. A signal handler's TimeoutError has no errno, and arrives."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
