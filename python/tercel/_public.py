"""The one place that gives public objects their public `__module__`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def publish(module: str, names: "dict[str, Any]") -> None:
    """Makes what private modules define report `module` as its home, in reprs, help and pickles.

    `names` is the namespace of `module`, or part of it. Objects of the C core name their own.
    """
    for name, value in names.items():
        home = getattr(value, "__module__", None) or ""
        is_private = home.startswith("tercel.") and "._" in home and home != "tercel._core"
        if is_private and name[0] != "_" and getattr(value, "__name__", None) == name:
            value.__module__, value.__qualname__ = module, name
