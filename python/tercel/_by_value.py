"""Lets cloudpickle send a Struct class that its receiver cannot import, as from a notebook.

cloudpickle makes an empty class and then fills it in, but the fields of a Struct are fixed when its
class is made. It asks no hook about classes, so importing this module wraps its method.
"""

import os
from abc import update_abstractmethods
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import cloudpickle  # type: ignore[import-untyped]

from ._core import NODEFAULT, Factory, StructConfig, StructMeta
from ._struct import field
from ._types.annotations import own_annotations, type_hints

# A class keeps its token in every process, so that instances come back as the sender's own.
_TOKENS: WeakKeyDictionary[type, bytes] = WeakKeyDictionary()
_ORIGINALS: WeakValueDictionary[bytes, type] = WeakValueDictionary()
_COPIES: WeakValueDictionary[bytes, type] = WeakValueDictionary()

_NEEDED_FIRST = ("__module__", "__doc__", "__orig_bases__", "__post_init__")
_MADE_ANEW = {
    *("__slots__", "__dict__", "__weakref__", "__tercel_cached_hash__", "_abc_impl"),
    *("__annotate__", "__annotate_func__", "__annotations_cache__"),
}
# A subclass cannot turn these off, even by saying what its base said.
_SLOT_OPTIONS = ("dict", "weakref", "cache_hash")


def _declarations(cls: Any, names: list[str]) -> dict[str, dict[str, Any]]:
    """The arguments of `field` for each name."""
    defaults = dict(zip(cls.__struct_fields__[::-1], cls.__struct_defaults__[::-1], strict=False))
    keys = dict(zip(cls.__struct_fields__, cls.__struct_encode_fields__, strict=True))
    options = dict(zip(cls.__struct_fields__, cls.__struct_field_options__, strict=True))
    declarations = {}
    for name in names:
        default = defaults.get(name, NODEFAULT)
        declarations[name] = {
            **options[name],
            **({} if options[name]["extra"] or options[name]["flatten"] else {"name": keys[name]}),
            **({"default_factory": default.factory} if isinstance(default, Factory) else {}),
            **({} if isinstance(default, Factory) else {"default": default}),
        }
    return declarations


def _options(cls: Any, names: list[str]) -> dict[str, Any]:
    config = cls.__struct_config__
    options = {name: getattr(config, name) for name in dir(StructConfig) if name[0] != "_"}
    if config.tag is None:
        options["tag"] = False
    options["kw_only"] = any(name not in cls.__match_args__ for name in names)
    return {name: value for name, value in options.items() if value or name not in _SLOT_OPTIONS}


def _reduce(cls: Any) -> tuple[Any, ...]:
    token = _TOKENS.setdefault(cls, os.urandom(16))
    if token not in _COPIES:
        _ORIGINALS[token] = cls
    annotations = dict(own_annotations(cls))
    names = [name for name in annotations if name in cls.__struct_fields__]
    # The receiver lacks the module in which quoted annotations are looked up.
    with suppress(NameError):
        annotations.update(type_hints(cls, names))
    members = {
        name: value
        for name, value in vars(cls).items()
        if name not in _MADE_ANEW and name not in names
    }
    body = {name: members.pop(name) for name in _NEEDED_FIRST if name in members}
    body["__qualname__"] = cls.__qualname__
    outline = type(cls), cls.__name__, cls.__bases__, body
    arguments = token, outline, _declarations(cls, names), _options(cls, names)
    # What may refer back to the class is set once it exists.
    return _rebuild, arguments, {**members, "__annotations__": annotations}, None, None, _fill_in


def _rebuild(
    token: bytes, outline: tuple[Any, ...], fields: dict[str, Any], options: dict[str, Any]
) -> type:
    if (known := _ORIGINALS.get(token, _COPIES.get(token))) is not None:
        return known
    meta, name, bases, body = outline
    body = {**body, "__annotations__": dict.fromkeys(fields, Any)}
    body.update({name: field(**arguments) for name, arguments in fields.items()})
    # Not `meta(...)`: whatever a metaclass does to a definition, it has done to this one.
    cls = _COPIES.setdefault(token, StructMeta.__new__(meta, name, bases, body, **options))
    _TOKENS[cls] = token
    # Its members, which come later, may include both its methods and instances of it.
    if getattr(cls, "__abstractmethods__", None):
        type.__setattr__(cls, "__abstractmethods__", frozenset())
    return cls


def _fill_in(cls: type, members: dict[str, Any]) -> None:
    if _TOKENS[cls] not in _ORIGINALS:
        for name, value in members.items():
            type.__setattr__(cls, name, value)
        update_abstractmethods(cls)


_reduce_others = cloudpickle.Pickler.reducer_override


def _reducer_override(pickler: Any, obj: Any) -> Any:
    reduced = _reduce_others(pickler, obj)
    return (
        _reduce(obj) if reduced is not NotImplemented and isinstance(obj, StructMeta) else reduced
    )


cloudpickle.Pickler.reducer_override = _reducer_override
