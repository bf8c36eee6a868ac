"""Attributes of an error that are made from the C core's facts when they are first read."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, ClassVar, Protocol

    # Pairs of a kind and a label, innermost first.
    Steps = list[tuple[int, Any]]

    class Facts(Protocol):
        """`tc_facts` of src/io/facts.h."""

        steps: Steps
        position: int  # -1 where there is none
        line: int  # from 1, and so is the column; 0 where there is no text
        column: int
        text: tuple[bytes, bytes]  # a little from before the position, and from there on
        code: str
        context: dict[str, Any]
        choices: dict[Any, Any] | None  # its keys are the allowed values
        reasons: list[tuple[Exception, Facts | None]] | None
        has_fixed_message: bool


# An exception's attributes as they stand. `vars` would first make all that are still to be made.
stored: Callable[[BaseException], dict[str, Any]] = vars(BaseException)["__dict__"].__get__


def words() -> Any:
    from . import wording

    return wording


class Lazy:
    """Like `functools.cached_property`. An error that has no facts has the default."""

    names: ClassVar[list[str]] = []

    def __init__(self, make: Callable[[Any, Facts], Any], default: Callable[[], Any]) -> None:
        self._make, self._default = make, default

    @classmethod
    def of(
        cls, make: Callable[[Any, Facts], Any], default: Callable[[], Any] = lambda: None
    ) -> Any:
        """Typed so that the attribute can be annotated as its value."""
        return cls(make, default)

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        self.names.append(name)

    def __get__(self, error: Any, owner: type | None = None) -> Any:
        if error is None:
            return self._default()
        facts = error._facts
        if facts is not None:
            return stored(error).setdefault(self._name, self._make(error, facts))
        value = self._default()
        # Only a default that can be changed is stored: the error may be about to get its facts.
        if isinstance(value, dict):
            return stored(error).setdefault(self._name, value)
        return stored(error).get(self._name, value)
