"""Functions for working with Structs."""

from typing import TYPE_CHECKING, Annotated, Any, get_origin

from ._core import (
    NODEFAULT,
    Factory,
    Struct,
    StructConfig,
    StructMeta,
    asdict,
    astuple,
    force_setattr,
    replace,
)
from ._struct import field

if TYPE_CHECKING:
    from inspect import Signature

__all__ = ["FieldInfo", "StructConfig", "asdict", "astuple", "fields", "force_setattr", "replace"]


class FieldInfo(Struct):
    """One field of a Struct class, as `fields` describes it.

    Attributes:
        name: Its name in Python.
        encode_name: Its name in messages.
        type: Its annotation.
        default: Its default, or `NODEFAULT`.
        default_factory: The function that makes its default, or `NODEFAULT`.
    """

    name: str
    encode_name: str
    type: Any
    default: Any = field(default_factory=lambda: NODEFAULT)
    default_factory: Any = field(default_factory=lambda: NODEFAULT)

    @property
    def required(self) -> bool:
        """Whether the field has no default of either kind."""
        return self.default is NODEFAULT and self.default_factory is NODEFAULT


def _declarations(cls: Any, annotation: Any) -> list[tuple[str, Any, Any]]:
    """Each field's name, type and default, which may be a Factory or NODEFAULT."""
    from ._types.annotations import type_hints

    names, defaults = cls.__struct_fields__, cls.__struct_defaults__
    hints = type_hints(annotation, names)
    padded = (NODEFAULT,) * (len(names) - len(defaults)) + defaults
    return [(name, hints[name], default) for name, default in zip(names, padded, strict=True)]


def fields(type_or_instance: Struct | type[Struct]) -> tuple[FieldInfo, ...]:
    """Describe the fields of a Struct.

    Args:
        type_or_instance: A Struct class, a generic one with its arguments, or an instance.

    Returns:
        A `FieldInfo` for each field, in order.

    Raises:
        TypeError: The argument is not a Struct.

    Examples:
        >>> class User(tercel.Struct, rename="camel"):
        ...     user_id: int
        >>> [(each.encode_name, each.type) for each in tercel.structs.fields(User)]
        [('userId', <class 'int'>)]
    """
    annotation: Any = type_or_instance
    if isinstance(type(annotation), StructMeta):
        annotation = type(annotation)
    elif get_origin(annotation) is Annotated:
        annotation = annotation.__origin__
    cls: Any = annotation
    if not isinstance(cls, StructMeta):
        cls = getattr(annotation, "__origin__", None)
    if not isinstance(cls, StructMeta):
        raise TypeError("Must be called with a struct type or instance")
    return tuple(
        FieldInfo(name, key, hint, default_factory=default.factory)
        if isinstance(default, Factory)
        else FieldInfo(name, key, hint, default)
        for key, (name, hint, default) in zip(
            cls.__struct_encode_fields__, _declarations(cls, annotation), strict=True
        )
    )


def _signature(cls: Any) -> "Signature":
    """A class's __signature__."""
    from inspect import Parameter, Signature

    positional = len(cls.__match_args__)
    return Signature(
        [
            Parameter(
                name,
                Parameter.POSITIONAL_OR_KEYWORD if index < positional else Parameter.KEYWORD_ONLY,
                default=Parameter.empty if default is NODEFAULT else default,
                annotation=hint,
            )
            for index, (name, hint, default) in enumerate(_declarations(cls, cls))
        ]
    )
