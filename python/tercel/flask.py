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
    """Flask's default provider, with the same attributes and text, which also writes Structs.

    What Flask would refuse is written as `tercel.json` writes it.

    Args:
        app: The application. Assign the provider to its `json`.

    Examples:
        >>> import flask, tercel.flask
        >>> class User(tercel.Struct):
        ...     id: int
        >>> app = flask.Flask("shop")
        >>> app.json = tercel.flask.JSONProvider(app)
        >>> app.json.dumps(User(7))
        '{"id": 7}'
    """

    def dumps(self, obj: Any, **kwargs: Any) -> str:
        """Encode an object as JSON.

        Args:
            obj: The object to encode.
            **kwargs: Those of `json.dumps`.

        Returns:
            The text.

        Raises:
            TypeError: An object is of an unsupported class.
        """
        if default := kwargs.get("default", self.default):
            kwargs["default"] = partial(default_or_ours, default)
        options = {"ensure_ascii": self.ensure_ascii, "sort_keys": self.sort_keys, **kwargs}
        return json.dumps(obj, **options)

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        """Decode JSON.

        Args:
            s: The message, as text or bytes.
            **kwargs: Those of `json.loads`.

        Returns:
            The value.

        Raises:
            ValueError: The message is malformed, or is nested too deeply.
        """
        try:
            return json.loads(s, **kwargs)
        except RecursionError as error:
            # Flask answers 400 to a ValueError, and 500 to anything else.
            raise DecodeRecursionError(*error.args) from None
