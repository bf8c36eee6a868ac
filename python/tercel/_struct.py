"""field(), and the parts of defining a Struct class that the C core leaves to Python."""

from __future__ import annotations

import sys

from ._core import NODEFAULT, UNSET, Factory, Field, Struct, StructMeta, UnsetType, defstruct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, NoReturn, TypedDict, TypeVar, Unpack, overload

    _T = TypeVar("_T")

    class FieldOptions(TypedDict, total=False):
        name: str | None
        aliases: Iterable[str]
        exclude: bool
        extra: bool
        flatten: bool
        secret: bool


__all__ = [
    "NODEFAULT",
    "UNSET",
    "Factory",
    "Struct",
    "StructMeta",
    "UnsetType",
    "computed",
    "defstruct",
    "field",
]


# What other libraries call the options of a field, and tercel's form of each.
_FOREIGN_OPTIONS = {
    "alias": "`name=` gives its name in messages, and `aliases=[...]` further ones to accept",
    "serialization_alias": "`name=` gives its name in messages",
    "validation_alias": "`aliases=[...]` gives further names to accept",
    "factory": "`default_factory=` makes a default",
    "repr": "`secret=True` keeps a value out of the repr",
}
# Objects that look as if they configured a field, by their package and class.
_FOREIGN_DEFAULTS = {
    ("pydantic", "FieldInfo"): "`tercel.field(...)`, with constraints in `Annotated[T, Meta(...)]`",
    ("dataclasses", "Field"): "`tercel.field(...)`",
    ("attr", "_CountingAttr"): "`tercel.field(...)`",
    ("tercel", "Meta"): "`Annotated[T, Meta(...)]`",
}


if TYPE_CHECKING:

    @overload
    def field(*, default: _T, **options: Unpack[FieldOptions]) -> _T: ...
    @overload
    def field(*, default_factory: Callable[[], _T], **options: Unpack[FieldOptions]) -> _T: ...
    @overload
    def field(**options: Unpack[FieldOptions]) -> Any: ...


def field(
    *,
    default: Any = NODEFAULT,
    default_factory: Any = NODEFAULT,
    name: str | None = None,
    aliases: Iterable[str] = (),
    exclude: bool = False,
    extra: bool = False,
    flatten: bool = False,
    secret: bool = False,
    **unknown: object,
) -> Any:
    """Configure a field of a Struct.

    Args:
        default: Its default.
        default_factory: A function without arguments that makes a default for each instance.
        name: Its name in messages. It wins over the class's `rename`.
        aliases: Further names that decoding accepts.
        exclude: Never encode it. It is still decoded if a message has it.
        extra: It is a dict that collects a message's unknown keys, which are written back.
        flatten: It is a Struct whose own fields are written in, and read from, this object.
        secret: Keep its value out of `repr` and out of errors. It is still encoded.
        **unknown: Any other keyword is refused, with advice if another library has it.

    Returns:
        What to assign to the field in the body of the class.

    Raises:
        TypeError: A keyword is unknown, or there are both a `default` and a `default_factory`.

    Examples:
        >>> class Login(tercel.Struct):
        ...     user: str = tercel.field(name="userName")
        ...     password: str = tercel.field(secret=True)
        >>> tercel.json.decode(b'{"userName": "ada", "password": "hunter2"}', type=Login)
        Login(user='ada', password='***')
    """
    options = {keyword: value for keyword, value in locals().items() if keyword != "unknown"}
    for keyword in unknown:
        from ._meta import Meta

        hint = _FOREIGN_OPTIONS.get(keyword)
        if keyword in Meta.__slots__:
            hint = f"write `Annotated[T, Meta({keyword}=...)]`"
        problem = f"field() got an unexpected keyword argument {keyword!r}"
        raise TypeError(f"{problem}; {hint}" if hint else problem)
    if isinstance(extra, str) and extra in ("forbid", "ignore"):
        raise TypeError(
            "`extra` is True for a dict that keeps unknown fields. They are ignored by default, "
            "and `class C(Struct, forbid_unknown_fields=True)` refuses them"
        )
    return Field(**options)


# mypy, which takes this name for true, understands only `property` itself as a read-only attribute.
MYPY = False
if MYPY:
    computed = property
else:

    class computed(property):
        """A property that is encoded after the fields of a Struct, a dataclass or an attrs class.

        Decoding ignores its key. Its return annotation gives its codecs and its schema, in which it
        is `readOnly`. Use it as a decorator, as you would `property`.

        Examples:
            >>> class Order(tercel.Struct):
            ...     prices: list[int]
            ...     @tercel.computed
            ...     def total(self) -> int:
            ...         return sum(self.prices)
            >>> tercel.json.encode(Order([1, 2]))
            b'{"prices":[1,2],"total":3}'
        """


def warn_of_default(name: str, value: object) -> None:
    cls = type(value)
    if form := _FOREIGN_DEFAULTS.get((str(cls.__module__).partition(".")[0], cls.__name__)):
        import warnings

        problem = (
            f"The {cls.__name__} given to `{name}` is only its default value, and does nothing"
        )
        warnings.warn(f"{problem}. Use {form}.", UserWarning, stacklevel=2)


def rebuild(cls: Callable[..., Struct], values: dict[str, Any]) -> Struct:
    """Unpickle a Struct that has keyword-only fields. Pickles refer to this by name."""
    return cls(**values)


def refuse_abstract(cls: Any) -> NoReturn:
    names = sorted(cls.__abstractmethods__)
    raise TypeError(
        f"Can't instantiate abstract class {cls.__name__} without an implementation for abstract "
        f"method{'s' if len(names) > 1 else ''} {', '.join(map(repr, names))}"
    )


def is_class_variable(annotation: object, body: dict[str, Any]) -> bool:
    """A string cannot be evaluated yet, so only the name that it starts with is looked up."""
    typing = sys.modules.get("typing")
    if typing is None:
        return False
    if isinstance(annotation, typing.ForwardRef):
        annotation = annotation.__forward_arg__
    if not isinstance(annotation, str):
        if type(annotation) is getattr(typing, "_AnnotatedAlias", None):
            annotation = getattr(annotation, "__origin__", None)
        return getattr(annotation, "__origin__", annotation) is typing.ClassVar
    head, _, rest = annotation.strip("'\" ").partition("[")
    names = head.strip().split(".")
    found: object = sys.modules.get(body.get("__module__", ""))
    for name in names:
        found = vars(found).get(name) if isinstance(found, type(sys)) else None
    if found is typing.Annotated:
        return is_class_variable(rest.partition(",")[0], body)
    # The import may be inside a function, or only for type checkers.
    return found is typing.ClassVar or (found is None and names[-1] == "ClassVar")


if sys.version_info >= (3, 14):

    def deferred_annotations(body: dict[str, Any]) -> object:
        # Annotations go on seeing the body as it was written. In the finished class, the slot of
        # a field such as `date: date` would hide the type.
        body.pop("__classdictcell__", None)
        annotate = body.get("__annotate__") or body.get("__annotate_func__")
        if annotate is None:
            return {}
        try:
            return annotate(1)  # Format.VALUE, which usually spares the import
        except Exception:
            from annotationlib import Format, call_annotate_function

            return call_annotate_function(annotate, Format.FORWARDREF)


def _join_words(name: str, *, title_first: bool) -> str:
    words = [word for word in name.split("_") if word]
    if not words:
        return name + "_"
    underscores = name[: name.index(words[0])]
    first = words[0].title() if title_first else words[0]
    return "".join([underscores, first, *map(str.title, words[1:])])


_STYLES: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "camel": lambda name: _join_words(name, title_first=False),
    "pascal": lambda name: _join_words(name, title_first=True),
    "kebab": lambda name: name.strip("_").replace("_", "-"),
}


def renamed(name: str, rename: Any) -> str:
    """What messages call a field, under a class's `rename`."""
    if isinstance(rename, str):
        if rename not in _STYLES:
            raise ValueError(f"rename='{rename}' is unsupported")
        return _STYLES[rename](name)
    if callable(rename):
        result, source = rename(name), "calling `rename`"
    elif hasattr(type(rename), "__getitem__"):
        try:
            result, source = rename[name], "`rename[field]`"
        except (LookupError, TypeError):
            return name
    else:
        raise TypeError("`rename` must be a str, callable, or mapping")
    if result is None:
        return name
    if type(result) is not str:
        raise TypeError(
            f"Expected {source} to return a `str` or `None`, got `{type(result).__name__}`"
        )
    return result
