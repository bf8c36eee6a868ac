"""Write the formats' stubs, and copy the texts of shared arguments into docstrings.

Usage: python tools/make_stubs.py [--check]

The sources are in tools/stubs. With `--check` nothing is written, and stale files are an error.
"""

import ast
import re
import sys
import textwrap
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from string import Template
from typing import Any

SOURCES = Path(__file__).resolve().parent / "stubs"
PACKAGE = SOURCES.parent.parent / "python" / "tercel"
WIDTH = 100

Argument = dict[str, Any]
Borrowers = dict[str, str]


def load(name: str) -> dict[str, Any]:
    return tomllib.loads((SOURCES / name).read_text(encoding="utf-8"))


ARGUMENTS: dict[str, list[Argument]] = load("arguments.toml") | load("more_arguments.toml")
FORMATS = load("formats.toml")

# The functions and classes that take texts, by the group of arguments that they take them from.
CODERS = {
    "encoding": "encode encode_str Encoder dump dump_iter to_builtins",
    "decoding": "decode Decoder load load_iter aload_iter load_batches feeder convert",
}
HANDWRITTEN = {
    "_coders.pyi": CODERS,
    "_core.pyi": CODERS,
    "_core_structs.pyi": {"struct": "Struct defstruct"},
    "yaml.py": CODERS,
    "toml.py": CODERS,
    "dask.py": {"decoding": "read read_frame"},
    "compat/json.py": {"json": "JSONEncoder JSONDecoder dump dumps loads"},
    "compat/msgpack/_cmsgpack.pyi": {"msgpack": "unpackb Unpacker"},
}
STREAM_PARAMETERS = [
    "max_size: int | None = 268435456",
    "on_error: OnError = None",
    "lines: bool = False",
    'compression: Compression = "infer"',
]
# A stream of records has an `at` of its own, and is never partial.
NOT_FOR_STREAMS = ("at", "partial")


def text_of(name: str, group: str, module: str, function: str) -> str | None:
    for argument in ARGUMENTS[group]:
        modules, functions = argument.get("modules"), argument.get("functions")
        applies = module in (modules or [module]) and function in (functions or [function])
        if argument["name"] == name and applies:
            return str(argument["text"])
    return None


def wrap(words: Iterable[str], indent: str, hanging: str) -> str:
    """Fills lines, and breaks none inside a word, even one that has spaces."""
    text = " ".join(word.replace(" ", "\0") for word in words)
    wrapper = textwrap.TextWrapper(WIDTH, indent, hanging, break_on_hyphens=False)
    return wrapper.fill(text).replace("\0", " ")


def explain(docstring: str, indent: str, group: str, module: str, function: str) -> str:
    """Gives each entry of a shared argument its text. The others keep their own."""

    def rewrite(entry: re.Match[str]) -> str:
        text = text_of(entry[1], group, module, function)
        if text is None:
            return entry[0]
        words = re.findall(r"(?:`[^`]*`|\S)+", " ".join(text.split()))
        return wrap([f"{entry[1]}:", *words], indent, indent + "    ")

    return re.sub(rf"^{indent}(\w+): .*(?:\n{indent}    .*)*", rewrite, docstring, flags=re.M)


def with_shared_texts(source: str, module: str, borrowers: Borrowers) -> str:
    groups = {name: group for group, names in borrowers.items() for name in names.split()}
    definitions = [
        node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        if node.name in groups and ast.get_docstring(node)
    ]
    lines = source.split("\n")
    for node in sorted(definitions, key=lambda node: -node.lineno):
        docstring = node.body[0]
        span = slice(docstring.lineno - 1, docstring.end_lineno)
        indent = " " * (docstring.col_offset + 4)
        text = explain("\n".join(lines[span]), indent, groups[node.name], module, node.name)
        lines[span] = text.split("\n")
    return "\n".join(lines)


def options_of(group: str, module: str) -> list[Argument]:
    options = [argument for argument in ARGUMENTS[group] if "annotation" in argument]
    return [option for option in options if module in option.get("modules", [module])]


def parameter(option: Argument) -> str:
    return "{name}: {annotation} = {default}".format(**option)


def properties(options: list[Argument]) -> str:
    """Those that the base class lacks, because not every format has the option."""
    shared = ("decimal_format", "uuid_format")
    own = [option for option in options if "modules" in option and option["name"] not in shared]
    return "\n".join("@property\ndef {name}(self) -> {annotation}: ...".format(**o) for o in own)


def path_of(module: str, suffix: str) -> Path:
    is_package = (PACKAGE / module).is_dir()
    return (PACKAGE / module / "__init__" if is_package else PACKAGE / module).with_suffix(suffix)


def exports_of(module: str) -> list[str]:
    for node in ast.parse(path_of(module, ".py").read_text(encoding="utf-8")).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return list(ast.literal_eval(node.value))
    raise ValueError(f"tercel.{module} has no __all__")


def format_stub(module: str) -> str:
    encoding, decoding = options_of("encoding", module), options_of("decoding", module)
    streaming = [parameter(each) for each in decoding if each["name"] not in NOT_FOR_STREAMS]
    signatures = {
        "encoding": list(map(parameter, encoding)),
        "decoding": list(map(parameter, decoding)),
        "streaming": STREAM_PARAMETERS + streaming,
    }
    annotations = {option["name"]: option["annotation"] for option in encoding}
    facts = {"imports": "", "log": module} | FORMATS["defaults"] | FORMATS["formats"][module]
    values = {name: value.strip() for name, value in facts.items()} | {
        "module": module,
        "decimals": annotations["decimal_format"],
        "uuids": annotations["uuid_format"],
        "encoder_properties": properties(encoding),
        "decoder_properties": properties(decoding),
    }
    for name, parameters in signatures.items():
        entries = [f"{each.partition(':')[0]}: ..." for each in parameters]
        values[f"{name}_entries"] = "\n".join(entries)
    lists = signatures | {"exports": [f'"{name}"' for name in exports_of(module)]}

    def expand(line: re.Match[str]) -> str:
        """A placeholder that is alone on its line stands for any number of lines."""
        indent, name = line.groups()
        if name in lists:
            return wrap([f"{item}," for item in lists[name]], indent, indent) + "\n"
        return "".join(f"{indent}{each}\n" for each in values[name].splitlines())

    text = (SOURCES / "format.pyi.in").read_text(encoding="utf-8")
    text = re.sub(r"(?s)#if (\w+)\n(.*?)#end\n", lambda part: part[2] * (part[1] == module), text)
    text = Template(re.sub(r"^( *)\$(\w+)\n", expand, text, flags=re.M)).substitute(values)
    return with_shared_texts(text, module, CODERS)


def typed_dict(name: str, options: list[Argument]) -> str:
    """An option that differs between formats may have the value that any of them allows."""
    members: dict[str, dict[str, None]] = {}
    for option in options:
        members.setdefault(option["name"], {})[option["annotation"]] = None
    lines = [f"    {key}: {' | '.join(annotations)}\n" for key, annotations in members.items()]
    return f"\n\nclass {name}(TypedDict, total=False):\n{''.join(lines)}"


def options_module() -> str:
    def of_any_format(group: str) -> list[Argument]:
        return [option for module in FORMATS["formats"] for option in options_of(group, module)]

    streaming = [each for each in of_any_format("decoding") if each["name"] not in NOT_FOR_STREAMS]
    return (
        (SOURCES / "options.py.in").read_text(encoding="utf-8")
        + typed_dict("EncodeOptions", of_any_format("encoding"))
        + typed_dict("RecordOptions", streaming)
        + typed_dict("JsonDecodeOptions", options_of("decoding", "json"))
    )


def wanted_files() -> Iterator[tuple[Path, str]]:
    for module in FORMATS["formats"]:
        yield path_of(module, ".pyi"), format_stub(module)
    yield PACKAGE / "_options.py", options_module()
    for name, borrowers in HANDWRITTEN.items():
        path = PACKAGE / name
        yield path, with_shared_texts(path.read_text(encoding="utf-8"), path.stem, borrowers)


def main() -> None:
    stale = {
        path: text
        for path, text in wanted_files()
        if not path.exists() or path.read_text(encoding="utf-8") != text
    }
    if sys.argv[1:] != ["--check"]:
        for path, text in stale.items():
            path.write_text(text, encoding="utf-8", newline="\n")
    elif stale:
        names = ", ".join(path.relative_to(PACKAGE).as_posix() for path in stale)
        sys.exit(f"Out of step with tools/stubs: {names}. Edit there, and run tools/make_stubs.py")


if __name__ == "__main__":
    main()
