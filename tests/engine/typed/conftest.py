import pytest

import tercel
from support.formats import FORMATS


class Route:
    """One way into the typed decoder: a format, or convert."""

    def __init__(self, fmt):
        self.fmt, self.name = fmt, fmt.name if fmt else "convert"
        # BSON's values travel in a one-field document, which paths show.
        self.root = "$.v" if fmt and fmt.needs_document else "$"

    def __call__(self, value, annotation, **options):
        """Sends the value this way, and reads it as the annotation."""
        if not self.fmt:
            return tercel.convert(value, annotation, **options)
        data = self.fmt.dumps(value)
        if not self.fmt.needs_document:
            return self.fmt.decode(data, type=annotation, **options)
        document = tercel.defstruct("Document", [("v", annotation)])
        return self.fmt.decode(data, type=document, **options).v

    def error(self, value, annotation, **options):
        with pytest.raises(tercel.ValidationError) as caught:
            self(value, annotation, **options)
        return caught.value

    def message(self, error):
        text = str(error).replace(f"`{self.root}", "`$")
        return text.removesuffix(" - at `$`") if self.root != "$" else text

    def path(self, error):
        return error.path[self.root != "$" :]

    def refusal(self, value, annotation, **options):
        return self.message(self.error(value, annotation, **options))


@pytest.fixture(params=[*FORMATS, None], ids=lambda fmt: fmt.name if fmt else "convert")
def route(request):
    """Runs a test once for each format, and for convert."""
    return Route(request.param)
