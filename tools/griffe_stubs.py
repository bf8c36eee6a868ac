"""An extension that lets griffe, which reads the package for the site, see all that stubs say."""

from typing import Any

import griffe


class Stubs(griffe.Extension):
    def on_members(self, *, obj: griffe.Object, **kwargs: Any) -> None:
        if not isinstance(obj, griffe.Module | griffe.Class):
            return
        # In a stub, overloads have no implementation. The last one takes every call.
        for name, overloads in list(obj.overloads.items()):
            if overloads:
                obj.set_member(name, overloads[-1])
                del obj.overloads[name]
        # griffe takes the parameters of a class from `__init__` alone.
        if "__new__" in obj.members and "__init__" not in obj.members:
            constructor = obj.members.pop("__new__")
            constructor.name = "__init__"
            obj.set_member("__init__", constructor)

    def on_class(self, *, cls: griffe.Class, **kwargs: Any) -> None:
        # A constructor that is another library's is not loaded, so its parameters are unknown.
        if cls.docstring and cls.bases and not cls.parameters:
            options = {"warn_unknown_params": False, "warn_missing_types": False}
            cls.docstring.parsed = cls.docstring.parse("google", **options)
