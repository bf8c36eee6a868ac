"""What the encoder asks about a class when it first meets it.

Most models have no codec, and those must not pay for finding that out. So their annotations are
only looked over here, with no import, and `_types.encoding` is left the few that might have one.
"""

from __future__ import annotations

import sys
from _weakref import ref

from ._core import StructMeta
from ._meta import Codec, Meta
from ._struct import computed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_ModuleType = type(sys)
_MethodType: Any = type((lambda _: None).__get__(0))
_NOT_NAMES = {code: " " for code in range(128) if not (chr(code).isalnum() or chr(code) == "_")}
_FORM_MODULES = ("typing", "typing_extensions", "builtins", "types", "annotationlib")

# The models whose fields are known to have no codec, by their ids.
_plain: dict[int, ref[type]] = {}


def _text_may_hold_codec(text: str, scope: dict[str, Any], seen: set[str]) -> bool:
    """Judges by what each word names, in the scope or in a module or class named before it."""
    scopes = [scope]
    for word in text.translate(_NOT_NAMES).split():
        if word == "epoch":
            return True
        for value in [each[word] for each in scopes if word in each]:
            if issubclass(type(value), (_ModuleType, type)):
                scopes.append(vars(value))
            if _may_hold_codec(value, scope, seen):
                return True
    return False


def _may_hold_codec(hint: Any, scope: dict[str, Any], seen: set[str]) -> bool:
    """A model answers for its own fields, but a TypedDict or a named tuple cannot.

    A word in a string may happen to name a lazy proxy, so only the `type` of a stranger is asked.
    """
    kind = type(hint)
    if issubclass(kind, type):
        is_model = issubclass(hint, (dict, tuple)) and hint not in (dict, tuple)
        return is_model or hint is Codec
    if issubclass(kind, _ModuleType):
        return False
    if kind.__module__ not in _FORM_MODULES or kind is type(_is_marker):
        # A function or some other object may give any annotation.
        return callable(hint) or _is_marker(hint)
    hint = getattr(hint, "__forward_arg__", hint)
    if isinstance(hint, str):
        is_new = hint not in seen
        seen.add(hint)
        return is_new and _text_may_hold_codec(hint, scope, seen)
    if type(hint).__name__ == "TypeAliasType" or any(
        map(_is_marker, getattr(hint, "__metadata__", ()))
    ):
        return True
    parts = [getattr(hint, name, None) for name in ("__origin__", "__supertype__", "__bound__")]
    parts += hint if isinstance(hint, tuple) else getattr(hint, "__args__", ())
    return any(_may_hold_codec(part, scope, seen) for part in parts if part is not None)


def _is_marker(value: object) -> bool:
    return type(value) is Codec or (type(value) is Meta and value.epoch is not None)


def _written_hints(cls: type) -> Iterable[Any]:
    """The class's own annotations, the arguments of its bases, and attrs' `type=`."""
    body = vars(cls)
    yield from body.get("__orig_bases__", ())
    yield from (attribute.type for attribute in body.get("__attrs_attrs__", ()))
    if sys.version_info >= (3, 14):
        yield from type.__dict__["__annotations__"].__get__(cls).values()  # noqa: RUF063
    else:
        yield from body.get("__annotations__", {}).values()


def _fields_may_hold_codec(cls: type) -> bool:
    # Without this module there is no `Annotated`.
    if "typing" not in sys.modules:
        return False
    for owner in cls.__mro__:
        if not owner.__flags__ & 1 << 9:  # Py_TPFLAGS_HEAPTYPE: the others have no annotations
            continue
        module = getattr(sys.modules.get(owner.__module__), "__dict__", {})
        try:
            for hint in _written_hints(owner):
                # A string may name what the class's body defines.
                is_text = isinstance(hint, str)
                if _may_hold_codec(hint, module, set()) or (
                    is_text and _names_marker_in(hint, owner, module)
                ):
                    return True
        except (NameError, AttributeError, TypeError, ImportError, LookupError, ValueError):
            # It is for the compiler to keep the fields that can be evaluated.
            return True
    return False


def _names_marker_in(text: str, owner: type, module: dict[str, Any]) -> bool:
    body = vars(owner)
    words = text.translate(_NOT_NAMES).split()
    return any(_may_hold_codec(body[word], module, set()) for word in words if word in body)


def _has_own_rules(cls: type) -> bool:
    if getattr(cls, "__tercel_codec__", None) is not None:
        return True
    if isinstance(cls, StructMeta) and any(
        options.get("flatten") for options in cls.__struct_field_options__
    ):
        return True
    members = (value for owner in cls.__mro__[:-1] for value in vars(owner).values())
    return any(issubclass(kind, computed) for kind in set(map(type, members)))


def form_of_class(cls: type, new_form: Any) -> Any:
    """The form of a model or of a class with a codec, which it then keeps, or None for none."""
    key = id(cls)
    has_rules = _has_own_rules(cls)
    if not has_rules and key in _plain:
        return None
    if has_rules or _fields_may_hold_codec(cls):
        from ._types.encoding import own_form

        if (form := own_form(cls, new_form)) is not None:
            return form
    # The callback is `_plain.pop(key, reference)`. It is not written in Python, where the exception
    # of a signal handler could be raised and lost.
    _plain[key] = ref(cls, _MethodType(_plain.pop, key))
    return None


def members_equal_their_values(cls: Any) -> bool:
    """Whether each member of an enum of ints, also one yet to be made, is the int of its value."""
    makes_own = getattr(cls._missing_, "__module__", None) != "enum"
    return not makes_own and all(
        type(member._value_) is int and int.__eq__(member, member._value_)
        for member in cls._member_map_.values()
    )
