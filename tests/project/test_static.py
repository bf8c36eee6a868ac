"""What mypy and pyright make of a user's program."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tercel

# A checker must complain about the lines marked wrong, and about no others.
PROGRAM = """
from asyncio import StreamReader
from collections.abc import AsyncIterator
from typing import Annotated, Any, Generic, TypeVar, assert_type

import tercel

T = TypeVar("T")

class User(tercel.Struct, rename="camel", order=True):
    name: Annotated[str, tercel.Meta(max_length=9)]
    groups: set[str] = tercel.field(default_factory=set)
    age: int | tercel.UnsetType = tercel.UNSET

class Page(tercel.Struct, Generic[T], frozen=True, kw_only=True):
    items: list[T]
    size: int = tercel.field(name="n")

class Typo(tercel.Struct):
    size: int = tercel.field(default="1")  # wrong

Email = Annotated[str, tercel.Before(str.strip), tercel.After(str.lower)]
Hex = Annotated[bytes, tercel.Codec(str, decode=bytes.fromhex, encode=bytes.hex)]

class Order(tercel.Struct, validate=True):
    email: Email = tercel.field(aliases=["mail"])
    user: User = tercel.field(flatten=True)
    key: Hex = tercel.field(secret=True, default=b"")
    rest: dict[str, Any] = tercel.field(extra=True, default_factory=dict)

    @tercel.computed
    def size(self) -> Annotated[float, tercel.Meta(finite=True, strict=False)]:
        return len(self.key)

order = Order(email="a", user=User("ada"))
assert_type(order.email, str)
assert_type(order.size, float)
assert_type(tercel.validate(order), None)
assert_type(tercel.json.schema(Order, dialect="llm"), dict[str, Any])
order.size = 1.0  # wrong
Order(mail="a", user=User("ada"))  # wrong
Order("a", User("ada"), size=1.0)  # wrong
tercel.After(1)  # wrong
tercel.Codec(str, bytes.fromhex)  # wrong
tercel.Meta(epoch="h")  # wrong
tercel.json.schema(Order, dialect="other")  # wrong

data = tercel.json.encode(User("ada"), indent=2)
assert_type(tercel.json.decode(data, type=list[User]), list[User])
assert_type(tercel.json.decode("1"), Any)
assert_type(tercel.msgpack.decode(memoryview(data), type=Page[User]), Page[User])
assert_type(tercel.cbor.decode(tercel.Raw(data), type=list[User], strict=False), list[User])
assert_type(tercel.bson.Decoder(User).decode(data), User)
assert_type(tercel.json.Decoder(list[User]).decode_lines("[]"), list[list[User]])
assert_type(tercel.yaml.decode(data, type=list[User]), list[User])
assert_type(tercel.toml.decode(data, type=User), User)
assert_type(tercel.convert([], list[User]), list[User])
assert_type(tercel.structs.replace(User("a"), name="b"), User)
assert_type(tercel.json.schema(User), dict[str, Any])
assert_type(tercel.json.format("1"), str)
assert_type(tercel.json.load("users.json", list[User]), list[User])
assert_type(next(tercel.cbor.load_iter(open("users.cbor", "rb"), type=User)), User)
assert_type(tercel.msgpack.Decoder(User).feeder().feed(data), list[User])
tercel.json.dump_iter([1], open("numbers.jsonl", "w"))
either: tercel.json.Decoder[int | str] = tercel.json.Decoder(int | str)
tercel.json.Decoder[list[int]](list[int])

def check(user: User, page: Page[int], cls: type[tercel.Struct], unknown: object) -> None:
    if user.age is not tercel.UNSET:
        assert_type(user.age, int)
    if tercel.inspect.is_struct(unknown):
        assert_type(unknown.__struct_fields__, tuple[str, ...])
    assert_type(cls.__struct_config__.frozen, bool)
    assert_type(user < user, bool)
    cls(1, a=2)
    page.size = 1  # wrong

assert_type(Page(items=[1], size=1), Page[int])
User()  # wrong
User(1)  # wrong
User("ada", other=1)  # wrong
Page[int](items=[1])  # wrong
Page[int]([1], 1)  # wrong
tercel.json.encode(1, order="random")  # wrong
tercel.json.Encoder(uuid_format="bytes")  # wrong
tercel.msgpack.encode(1, indent=2)  # wrong
tercel.msgpack.decode("text")  # wrong
tercel.Meta(gt="1")  # wrong
print(tercel.other)  # wrong

assert_type(tercel.json.load("a", User, at="/0", comments=True, partial=True), User)
assert_type(next(tercel.bson.load_iter("a", User, "$", keys=True, strict=False)), tuple[Any, User])
assert_type(tercel.cbor.aload_iter(StreamReader(), User, tag_hook=max), AsyncIterator[User])
assert_type(tercel.yaml.load("a", User, version="1.2", at="/0"), User)
tercel.json.load_batches("a", User, allow_nan=True)
tercel.json.dump(1, "a", indent=2)
tercel.cbor.dump_iter([1], "a", canonical=True, type=int)
tercel.toml.dump({}, "a", order="sorted")
tercel.compat.msgpack.packb(1, datetime=True)
tercel.json.load("a", User, stirct=False)  # wrong
tercel.json.load_iter("a", User, partial=True)  # wrong
tercel.msgpack.load_iter("a", comments=True)  # wrong
tercel.cbor.aload_iter(StreamReader(), User, taghook=max)  # wrong
tercel.bson.load_batches("a", User, max_dept=3)  # wrong
tercel.json.dump(1, "a", ident=2)  # wrong
tercel.bon8.dump_iter([1], "a", order="random")  # wrong
tercel.yaml.load("a", User, verison="1.2")  # wrong
tercel.yaml.dump(1, "a", indent=2)  # wrong
tercel.toml.load("a", stirct=False)  # wrong
tercel.toml.dump({}, "a", oder="sorted")  # wrong
tercel.convert(1, int, stirct=False)  # wrong
tercel.defstruct("A", [], frozn=True)  # wrong
tercel.compat.msgpack.packb(1, date_time=True)  # wrong
tercel.compat.msgpack.pack(1, open("a", "wb"), date_time=True)  # wrong
tercel.compat.msgpack.unpack(open("a", "rb"), uselist=False)  # wrong

from tercel import dask, starlette

def integrate(bag: Any, app: Any) -> None:
    dask.read("a", int, strict=False, comments=True)
    dask.read_frame("a", int, tag_hook=max)
    dask.write(bag, "a", uuid_format="bytes")
    starlette.body(int, strict=False)
    starlette.install(app, allow_nan=True)
    starlette.query(int, all_errors=False)
    starlette.add_schemas(app, schema_hook=None)
    dask.read("a", int, stirct=False)  # wrong
    dask.read_frame("a", int, taghook=max)  # wrong
    dask.write(bag, "a", ident=2)  # wrong
    starlette.body(int, stirct=False)  # wrong
    starlette.install(app, tag_hook=max)  # wrong
    starlette.query(int, stirct=False)  # wrong
    starlette.form(int, stirct=False)  # wrong
    starlette.headers(int, stirct=False)  # wrong
    starlette.add_schemas(app, hook=None)  # wrong
"""
WRONG = {number for number, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# wrong")}


@pytest.fixture
def run(tmp_path):
    """Runs a checker on the program, beside a copy of the package's Python files."""
    (tmp_path / "program.py").write_text(PROGRAM)
    compiled = shutil.ignore_patterns("__pycache__", "*.so", "*.pyd")
    shutil.copytree(Path(tercel.__file__).parent, tmp_path / "tercel", ignore=compiled)

    def run(checker, *options):
        pytest.importorskip(checker)
        command = [sys.executable, "-m", checker, *options, "program.py"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_mypy(run):
    done = run("mypy", "--strict", "--follow-imports=silent", "--cache-dir=cache")
    lines = {int(number) for number in re.findall(r"^program.py:(\d+): error", done.stdout, re.M)}
    assert lines == WRONG, done.stdout + done.stderr


def test_pyright(run):
    if not shutil.which("node"):
        pytest.skip("pyright needs Node.js")
    done = run("pyright", "--outputjson", "--pythonpath", sys.executable)
    assert done.stdout.startswith("{"), done.stdout + done.stderr
    found = json.loads(done.stdout)["generalDiagnostics"]
    lines = {item["range"]["start"]["line"] + 1 for item in found if item["severity"] == "error"}
    assert lines == WRONG, done.stdout
