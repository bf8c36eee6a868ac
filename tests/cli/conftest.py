import io
import sys
from dataclasses import dataclass

import pytest

from tercel._cli import main

MODELS = """
import datetime, decimal, enum, tercel

class Role(enum.Enum):
    ADMIN = "admin"
    GUEST = "guest"

class User(tercel.Struct):
    name: str
    age: int = 0
    role: Role = Role.GUEST

class Sale(tercel.Struct):
    at: datetime.datetime
    price: decimal.Decimal
    counts: dict[int, int]
    note: tercel.Raw
    rate: float

class Fussy(tercel.Struct):
    def __post_init__(self):
        raise KeyError("oops")

class Opaque: ...

Users = list[User]
Ambiguous = list[int] | set[int]
"""


@dataclass
class Result:
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()


class Screen(io.BytesIO):
    def isatty(self):
        return True


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder that has a module `models`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    (tmp_path / "models.py").write_text(MODELS)

    def run(*arguments, stdin=b"", terminal=(), status=0):
        buffers = {"stdin": io.BytesIO(stdin)}
        for name in ("stdout", "stderr"):
            buffers[name] = Screen() if name in terminal else io.BytesIO()
        streams = {
            name: io.TextIOWrapper(each, "utf-8", newline="") for name, each in buffers.items()
        }
        with monkeypatch.context() as patch:
            for name, stream in streams.items():
                patch.setattr(sys, name, stream)
            try:
                code = main(arguments)
            except SystemExit as stop:
                code = stop.code
        streams["stdout"].flush()
        streams["stderr"].flush()
        result = Result(code, buffers["stdout"].getvalue(), buffers["stderr"].getvalue().decode())
        assert result.status == status, result
        if result.err.startswith("tercel: error: ") and arguments[:1] != ("check",):
            assert result.err.count("\n") == 1, result
        return result

    yield run
    sys.modules.pop("models", None)
