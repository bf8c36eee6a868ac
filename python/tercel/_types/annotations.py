"""The annotations of a class, with forward references evaluated and type variables filled in."""

from __future__ import annotations

import operator
import sys
import types
import typing
from collections.abc import Callable, Collection, Iterator
from typing import (
    Annotated,
    Any,
    ForwardRef,
    ParamSpec,
    TypeVar,
    TypeVarTuple,
    get_args,
    get_origin,
)

# What each type parameter stands for. A TypeVarTuple stands for a tuple of annotations.
Bindings = dict[Any, Any]


def is_typing_form(obj: object, name: str) -> bool:
    """Whether `obj` is `typing.<name>`, or its backport."""
    return obj is not None and (
        obj is getattr(typing, name, None)
        or obj is getattr(sys.modules.get("typing_extensions"), name, None)
    )


def is_typeddict(cls: type) -> bool:
    return issubclass(cls, dict) and hasattr(cls, "__total__")


def default_of(parameter: Any) -> tuple[Any, ...]:
    """The default of a type parameter, in a tuple that is empty if it has none."""
    if not (hasattr(parameter, "has_default") and parameter.has_default()):
        return ()
    default = parameter.__default__
    if isinstance(parameter, ParamSpec):
        return (default,)
    return (evaluate({"": default}, parameter.__module__, {})[""],)


def rewrite(annotation: Any, replace: Callable[[Any], Any]) -> Any:
    """`annotation` with `replace` applied to each part that is no class and has no arguments."""
    if isinstance(annotation, type):
        return annotation
    old = getattr(annotation, "__args__", None)
    if type(old) is not tuple:
        return replace(annotation)
    new = tuple([part if type(part) is type else rewrite(part, replace) for part in old])
    if all(map(operator.is_, old, new)):
        return annotation
    origin = get_origin(annotation)
    if origin is Annotated:
        return Annotated[new[0], *annotation.__metadata__]
    if origin in (typing.Union, types.UnionType):
        return typing.Union[new]  # noqa: UP007
    if isinstance(annotation, types.GenericAlias):
        rebuilt: Any = types.GenericAlias(origin, new)
        return typing.Unpack[rebuilt] if annotation.__unpacked__ else rebuilt
    return annotation.copy_with(new)


def bind(owner: object, parameters: tuple[Any, ...], arguments: tuple[Any, ...]) -> Bindings:
    """Pairs the type parameters of a class or alias with its arguments."""
    for start, parameter in enumerate(parameters):
        if isinstance(parameter, TypeVarTuple):
            end = max(start, len(arguments) - (len(parameters) - start - 1))
            arguments = (*arguments[:start], arguments[start:end], *arguments[end:])
    bindings = dict(zip(parameters, arguments, strict=False))
    omitted = parameters[len(arguments) :]
    for parameter in parameters:
        # typing fills in a default as it was written, with the earlier parameters still in it.
        is_default = parameter in omitted or bindings[parameter] is getattr(
            parameter, "__default__", None
        )
        if is_default and (default := default_of(parameter)):
            bindings[parameter] = substitute(default[0], bindings)
    if len(arguments) > len(parameters) or len(bindings) < len(parameters):
        raise TypeError(
            f"Too {'few' if omitted else 'many'} arguments for {owner!r}; "
            f"actual {len(arguments)}, expected {len(parameters)}"
        )
    return bindings


def substitute(annotation: Any, bindings: Bindings) -> Any:
    """`annotation` with its type variables replaced. Those not in `bindings` stay."""
    if isinstance(annotation, TypeVar | ParamSpec):
        return bindings.get(annotation, annotation)
    parameters = getattr(annotation, "__parameters__", None)
    if not isinstance(parameters, tuple) or not any(p in bindings for p in parameters):
        return annotation
    arguments: list[Any] = []
    for parameter in parameters:
        if isinstance(parameter, TypeVarTuple):
            arguments += bindings.get(parameter, parameter)
        else:
            arguments.append(bindings.get(parameter, parameter))
    return annotation[tuple(arguments)]


def evaluate(annotations: dict[str, Any], module: str, local: dict[str, Any]) -> dict[str, Any]:
    """Evaluates the strings in `annotations`, at any depth. `local` goes before the module.

    Where an alias names itself in quotes, a ForwardRef that knows the module is left.
    """
    if all(type(annotation) is type for annotation in annotations.values()):
        return annotations
    # Only in a class are `Final` and `ClassVar` valid.
    holder = type("holder", (), {"__annotations__": annotations})
    namespace = getattr(sys.modules.get(module), "__dict__", {})
    hints = typing.get_type_hints(holder, namespace, local, include_extras=True)

    def anchor(part: Any) -> Any:
        if isinstance(part, ForwardRef):
            return ForwardRef(part.__forward_arg__, module=part.__forward_module__ or module)
        return part

    return {name: rewrite(hint, anchor) for name, hint in hints.items()}


def own_annotations(cls: type) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        import annotationlib

        return annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF)
    else:
        annotations = vars(cls).get("__annotations__")
        return annotations if isinstance(annotations, dict) else {}


def function_annotations(function: Any) -> dict[str, Any]:
    if not hasattr(function, "__code__") and not hasattr(function, "__wrapped__"):
        return {}
    if sys.version_info >= (3, 14):
        import annotationlib

        return annotationlib.get_annotations(function, format=annotationlib.Format.FORWARDREF)
    else:
        return dict(getattr(function, "__annotations__", {}))


def _evaluate_in(cls: type, annotations: dict[str, Any]) -> dict[str, Any]:
    # The module goes before the class body, as in typing.get_type_hints. Slots, methods and
    # defaults are left out, so that a field called `list` does not hide the type.
    module = getattr(cls, "__module__", "")
    outer = getattr(sys.modules.get(module), "__dict__", {})
    local = {
        name: value
        for name, value in {cls.__name__: cls, **vars(cls)}.items()
        if name not in outer and name not in annotations and not hasattr(type(value), "__get__")
    }
    local.update((p.__name__, p) for p in vars(cls).get("__type_params__", ()))
    return evaluate(annotations, module, local)


def written_bases(cls: type) -> tuple[Any, ...]:
    bases: tuple[Any, ...] = vars(cls).get("__orig_bases__", cls.__bases__)
    return bases


def _class_bindings(cls: type, arguments: tuple[Any, ...]) -> Bindings:
    parameters = vars(cls).get("__parameters__")
    if not isinstance(parameters, tuple):
        # Generic only by way of a base such as `collections.abc.Mapping[K, V]`.
        subscripted = (base for base in written_bases(cls) if get_origin(base))
        parameters = tuple({p: None for base in subscripted for p in base.__parameters__})
    return bind(cls, parameters, arguments) if parameters else {}


def _generic_bases(cls: type, bindings: Bindings) -> Iterator[tuple[type, Bindings]]:
    """The direct bases of `cls`, each with what its own type parameters stand for."""
    for base in written_bases(cls):
        origin = get_origin(base) or base
        if not isinstance(origin, type) or origin in (typing.Generic, typing.Protocol):
            continue
        if origin is base:
            yield origin, {}
        else:
            base = substitute(_evaluate_base(cls, base), bindings)
            yield origin, _class_bindings(origin, get_args(base))


def _evaluate_base(cls: type, base: Any) -> Any:
    """A name that cannot be found matters only if a field uses it, and is refused there."""
    try:
        return _evaluate_in(cls, {"": base})[""]
    except NameError:
        return base


def _bindings_by_class(cls: type, bindings: Bindings) -> dict[type, Bindings]:
    found = {cls: bindings}
    for base, inherited in _generic_bases(cls, bindings):
        for ancestor, theirs in _bindings_by_class(base, inherited).items():
            if not found.get(ancestor):
                found[ancestor] = theirs
    return found


def _own_hints(cls: type, annotations: dict[str, Any], bindings: Bindings) -> dict[str, Any]:
    hints = _evaluate_in(cls, annotations)
    return {name: substitute(hint, bindings) for name, hint in hints.items()} if bindings else hints


def _typeddict_hints(cls: type, bindings: Bindings) -> dict[str, Any]:
    """A TypedDict holds copies of its bases' annotations, and those bases are not in its MRO."""
    annotations = own_annotations(cls)
    hints: dict[str, Any] = {}
    for base, inherited in _generic_bases(cls, bindings):
        if is_typeddict(base):
            theirs = own_annotations(base)
            for name, hint in _typeddict_hints(base, inherited).items():
                if annotations.get(name) == theirs[name]:
                    hints[name] = hint
    own = {name: annotation for name, annotation in annotations.items() if name not in hints}
    hints.update(_own_hints(cls, own, bindings))
    return {name: hints[name] for name in annotations}


def type_hints(annotation: Any, names: Collection[str] | None = None) -> dict[str, Any]:
    """The annotations of a class, or of a generic class with arguments, and of its bases.

    Only those in `names` (by default a Struct's fields, or else all) are evaluated.
    """
    cls = get_origin(annotation) or annotation
    bindings = {} if cls is annotation else _class_bindings(cls, get_args(annotation))
    if is_typeddict(cls):
        return _typeddict_hints(cls, bindings)
    if names is None:
        names = getattr(cls, "__struct_fields__", None)
    wanted = None if names is None else set(names)
    by_class = _bindings_by_class(cls, bindings)
    hints: dict[str, Any] = {}
    for owner in cls.__mro__[:-1]:
        annotations = {
            name: value
            for name, value in own_annotations(owner).items()
            if name not in hints and (wanted is None or name in wanted)
        }
        if annotations:
            hints.update(_own_hints(owner, annotations, by_class.get(owner, {})))
    return hints


def in_class(hint: Any, owner: type, annotation: Any) -> Any:
    """A `hint` from the body of `owner`, as `annotation`, which derives from it, sees it."""
    if type(hint) is type:
        return hint
    cls = get_origin(annotation) or annotation
    bindings = {} if cls is annotation else _class_bindings(cls, get_args(annotation))
    return _own_hints(owner, {"": hint}, _bindings_by_class(cls, bindings).get(owner, {}))[""]


def as_typing_alias(annotation: Any) -> Any:
    """`types.GenericAlias(cls, args)` as the checked `cls[args]` that `Generic` would make."""
    cls = get_origin(annotation)
    if type(annotation) is types.GenericAlias and typing.Generic in cls.__mro__:
        subscript = vars(typing.Generic)["__class_getitem__"].__get__(None, cls)
        return subscript(get_args(annotation))
    return annotation
