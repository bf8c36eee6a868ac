"""Every public function, class and method explains itself, the same way wherever it is shown."""

import doctest
import importlib
import inspect
import pydoc
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import tercel
from released.interface import public_modules, public_objects

ROOT = Path(__file__).parents[2]
IMPLEMENTATION_WORDS = re.compile(r"\b(twin|plan|detour|kernel)s?\b", re.IGNORECASE)


def is_own(value):
    owner = getattr(value, "__objclass__", value)
    return (getattr(owner, "__module__", None) or "").partition(".")[0] == "tercel"


def import_or_skip(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("tercel"):
            raise
        pytest.skip(str(error))


def callables_of(module):
    """A module's functions, classes and their methods, by the path that a program spells."""
    import_or_skip(module)
    found = {}
    for name, value in public_objects(module).items():
        if not (callable(value) and is_own(value)):
            continue
        found[f"{module}.{name}"] = value
        for member in dir(value) if isinstance(value, type) else ():
            method = None if member[0] == "_" else getattr(value, member)
            # A FrozenDict has one private method under the names of all that would change it.
            if inspect.isroutine(method) and is_own(method) and method.__name__[0] != "_":
                found[f"{module}.{name}.{member}"] = method
    return found


@pytest.fixture(params=public_modules())
def module(request):
    return request.param


def parameters_of(value):
    if value in (tercel.Struct, tercel.StructMeta, tercel.computed):
        return {}  # A class statement or a decorator calls these.
    try:
        parameters = inspect.signature(value).parameters
    except ValueError:
        assert isinstance(value, type), f"{value} has no signature"
        return {}
    return {name: each for name, each in parameters.items() if name != "self" and name[0] != "_"}


def explained_in(docstring, headings="Args|Keyword Args|Attributes"):
    sections = re.findall(rf"^(?:{headings}):\n((?:    .*\n?)+)", docstring, re.MULTILINE)
    return set(re.findall(r"^    \**(\w+): .*\w", "".join(sections), re.MULTILINE))


def stream_options(format, function):
    """What the `**options` of a format's stream function may be."""
    if function.__name__.startswith("dump"):
        return parameters_of(format.Encoder).keys()
    return parameters_of(format.Decoder).keys() - (
        set() if function is format.load else {"partial"}
    )


def test_the_walk_finds_every_kind_of_callable():
    found = callables_of("tercel") | callables_of("tercel.json") | callables_of("tercel.bson")
    assert found.keys() >= {
        "tercel.Struct",
        "tercel.Raw.copy",
        "tercel.field",
        "tercel.json.load_iter",
        "tercel.json.schema",
        "tercel.json.Decoder.feeder",
        "tercel.bson.Decimal128.from_bid",
    }
    assert {"tercel.compat.msgpack", "tercel.dask", "tercel.structs"} <= set(public_modules())


def test_help_explains_each_argument(module):
    problems = []
    for path, value in callables_of(module).items():
        docstring, parameters = inspect.cleandoc(value.__doc__ or ""), parameters_of(value)
        if not docstring or docstring != pydoc.getdoc(value):
            problems.append(f"{path} has no docstring")
        arguments = parameters.keys()
        if "options" in arguments and hasattr(sys.modules[module], "Encoder"):
            arguments = arguments - {"options"} | stream_options(sys.modules[module], value)
        if missing := arguments - explained_in(docstring):
            problems.append(f"{path} does not explain {missing}")
        if arguments and (unknown := explained_in(docstring, "Args") - arguments):
            problems.append(f"{path} has no {unknown}")
        problems += [f"{path} says {word}" for word in IMPLEMENTATION_WORDS.findall(docstring)]
    assert problems == []


def test_struct_explains_each_option():
    options = parameters_of(tercel.defstruct).keys()
    of_defstruct = {"name", "fields", "bases", "module", "namespace"}
    assert explained_in(tercel.Struct.__doc__) == options - of_defstruct


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    jedi = pytest.importorskip("jedi")
    jedi.settings.cache_directory = str(tmp_path_factory.mktemp("jedi"))
    project = jedi.Project(Path(tercel.__file__).parent, smart_sys_path=False)
    environment = jedi.InterpreterEnvironment()
    return lambda code: jedi.Script(code, project=project, environment=environment)


def test_jedi_shows_what_help_does(script, module):
    callables = callables_of(module)
    program = script("\n".join([f"import {module}", *callables]))
    wrong = []
    for line, (path, value) in enumerate(callables.items(), 2):
        # Some editors hover with the one, and some with the other.
        for look_up in (program.help, program.infer):
            shown = [name.docstring(raw=True) for name in look_up(line, len(path))]
            if pydoc.getdoc(value) not in shown:
                wrong.append((path, look_up.__name__, [text[:40] for text in shown]))
    assert wrong == []


def test_jedi_follows_a_decoder_to_its_feeder(script):
    program = script("import tercel\ntercel.json.Decoder(int).feeder().feed")
    assert [explained_in(name.docstring(raw=True)) for name in program.help()] == [{"chunk"}]


@pytest.fixture(scope="module")
def reference():
    griffe = pytest.importorskip("griffe")
    extensions = griffe.load_extensions(str(ROOT / "tools" / "griffe_stubs.py"))
    paths = [ROOT / "python"]
    return griffe.load("tercel", search_paths=paths, extensions=extensions, allow_inspection=False)


def test_the_reference_shows_what_help_does(reference, module):
    wrong = [
        path
        for path, value in callables_of(module).items()
        for docstring in [reference[path.removeprefix("tercel.")].docstring]
        if docstring is None or docstring.value != pydoc.getdoc(value)
    ]
    assert wrong == []


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        """An example leaves out the notes that follow the message of an error."""
        if want.startswith("tercel.ValidationError: "):
            return got.startswith(want)
        return super().check_output(want, got, optionflags)


def test_examples(module, tmp_path, monkeypatch):
    """Those of each docstring run in an empty folder, with only `tercel` imported."""
    failures, missing = [], set()
    for path, value in callables_of(module).items():
        monkeypatch.chdir(tempfile.mkdtemp(dir=tmp_path))
        names = {"tercel": tercel, "__name__": "__main__"}
        test = doctest.DocTestParser().get_doctest(value.__doc__ or "", names, path, None, 0)
        try:
            doctest.DebugRunner(Checker(), verbose=False).run(test, compileflags=0)
        except doctest.DocTestFailure as failure:
            failures.append((path, failure.example.source, failure.got))
        except doctest.UnexpectedException as failure:
            error = failure.exc_info[1]
            if isinstance(error, ModuleNotFoundError):
                missing.add(str(error))
            else:
                failures.append((path, failure.example.source, repr(error)))
    assert failures == []
    if missing:
        pytest.skip("; ".join(sorted(missing)))


def test_every_example_is_in_a_public_docstring():
    """Otherwise nothing would run it."""
    prompts = re.compile(r"^ *(>>> .*)", re.MULTILINE)
    shown = set()
    for module in public_modules():
        for value in callables_of(module).values():
            shown.update(prompts.findall(value.__doc__ or ""))
    sources = (ROOT / "python").rglob("*.py*")
    texts = [path.read_text(encoding="utf-8") for path in sources if path.suffix != ".pyc"]
    assert set(prompts.findall("\n".join(texts))) == shown


@pytest.mark.parametrize("name", ["Encoder", "Decoder"])
def test_a_signature_has_the_options_and_defaults_of_the_core(fmt, name):
    """The signature comes from the stub, and the attributes from the options that C parses."""
    cls = getattr(importlib.import_module(f"tercel.{fmt.name}"), name)
    attributes = [name for name, each in vars(cls).items() if inspect.isgetsetdescriptor(each)]
    defaults = {name: getattr(cls(), name) for name in attributes} | {"type": ...}
    assert {name: each.default for name, each in parameters_of(cls).items()} == defaults


def test_the_generated_files_are_current():
    command = [sys.executable, ROOT / "tools" / "make_stubs.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
