"""What importing tercel brings in, and importing it under other names."""

import textwrap

import pytest

from support.child import run_code, run_python


def run(code):
    return run_code("import sys, tercel\n" + textwrap.dedent(code)).split()


def test_no_other_package_is_even_looked_for():
    asked = run_code("""
import sys
class Spy:
    def find_spec(name, path, target=None):
        print(name.partition(".")[0])
sys.meta_path.insert(0, Spy)
import tercel, tercel.compat.json, tercel.compat.orjson
[getattr(tercel, name) for name in dir(tercel) if name not in ("toml", "yaml")]
print("|", *sys.stdlib_module_names)
""")
    names, standard = (set(part.split()) for part in asked.split("|"))
    # `copy` looks for Jython's `org` before Python 3.12.
    assert names - standard - {"org"} == {"tercel"}


@pytest.mark.parametrize("name", ["dask", "django", "flask", "starlette"])
def test_a_missing_framework_is_named_with_its_extra(name):
    done = run_python("-c", f"import sys, tercel; sys.modules[{name!r}] = None; tercel.{name}")
    assert done.stderr.splitlines()[-1].startswith("ModuleNotFoundError")
    assert done.stderr.endswith(f"tercel[{name}]\n")


def test_install_gives_the_same_modules_under_every_spelling():
    code = """
        tercel.compat.install("msgspec")
        finders = list(sys.meta_path)
        tercel.compat.install("msgspec", "msgspec")
        import importlib, importlib.util, pickle
        import msgspec.inspect, msgspec.json as j
        from msgspec import structs, ValidationError
        from msgspec.msgpack import Ext
        from msgspec.structs import fields
        print(
            msgspec is tercel, j is tercel.json, Ext is tercel.msgpack.Ext,
            fields is tercel.structs.fields, ValidationError is tercel.ValidationError,
            importlib.import_module("msgspec._core") is tercel._core,
            msgspec.inspect.__spec__.name == "tercel.inspect",
            importlib.util.find_spec("msgspec") is not None,
            importlib.util.find_spec("msgspec.absent") is None,
            pickle.loads(b"cmsgspec.toml\\nencode\\n.") is tercel.toml.encode,
            sys.meta_path == finders, "orjson" not in sys.modules,
        )
    """
    assert run(code) == ["True"] * 12


@pytest.mark.parametrize("names", ["", "'orjson'"])
def test_install_orjson(names):
    code = f"""
        tercel.compat.install({names})
        import orjson
        print(orjson is tercel.compat.orjson, orjson.dumps([1]), "msgspec" in sys.modules)
    """
    assert run(code) == ["True", "b'[1]'", str(not names)]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("'msgspec', 'orjson'", "RuntimeError: orjson is already imported"),
        (
            "'msgspec', 'json'",
            "ValueError: tercel can be installed as 'msgspec' and 'orjson', not as 'json'",
        ),
        ("['msgspec']", "TypeError: Give each name as a str"),
    ],
)
def test_a_refused_install_changes_nothing(names, message):
    code = f"""
        sys.modules["orjson"] = type(sys)("orjson")
        try:
            tercel.compat.install({names})
        except Exception as error:
            print("msgspec" in sys.modules, f"{{type(error).__name__}}: {{error}}")
    """
    assert " ".join(run(code)).startswith(f"False {message}")
