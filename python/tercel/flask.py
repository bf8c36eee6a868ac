"""A JSON provider for Flask: `app.json = tercel.flask.JSONProvider(app)`."""

from functools import partial
from typing import Any

from ._errors import DecodeRecursionError
from ._extras import needing
from ._integrations.web import default_or_ours
from .compat import json

with needing("flask"):
    from flask.json.provider import DefaultJSONProvider

__all__ = ["JSONProvider"]


class JSONProvider(DefaultJSONProvider):
    """Flask's default provider, with the same attributes and text, which also writes Structs."""

    def dumps(self, obj: Any, **kwargs: Any) -> str:
        """Serialize to a string. Keywords are those of `json.dumps`."""
        if default := kwargs.get("default", self.default):
            kwargs["default"] = partial(default_or_ours, default)
        options = {"ensure_ascii": self.ensure_ascii, "sort_keys": self.sort_keys, **kwargs}
        return json.dumps(obj, **options)

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        """Deserialize text or bytes. Keywords are those of `json.loads`."""
        try:
            return json.loads(s, **kwargs)
        except RecursionError as error:
            # Flask answers 400 to a ValueError, and 500 to anything else.
            raise DecodeRecursionError(*error.args) from None
