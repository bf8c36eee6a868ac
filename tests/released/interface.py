"""The public interface as plain data, and what makes a later one incompatible with it."""

import builtins
import contextlib
import importlib
import inspect
import io
import pkgutil
import re

import tercel
from tercel._cli import main

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")
_LITERALS = (bool, int, float, str, bytes, type(None))


def public_modules():
    found = [module.name for module in pkgutil.walk_packages(tercel.__path__, "tercel.")]
    return ["tercel", *sorted(name for name in found if "._" not in name)]


def public_objects(module_name):
    module = importlib.import_module(module_name)
    names = getattr(module, "__all__", None)
    if names is None:
        names = [name for name, value in vars(module).items() if name[0] != "_" and _is_own(value)]
    return {name: getattr(module, name) for name in names}


def _is_own(value):
    return (getattr(value, "__module__", None) or "").partition(".")[0] == "tercel"


def _parameter(parameter):
    """Like "KEYWORD_ONLY strict=True". A default that is not a literal is shown as "..."."""
    text = f"{parameter.kind.name} {parameter.name}"
    if parameter.default is parameter.empty:
        return text
    return (
        f"{text}={parameter.default!r}" if type(parameter.default) in _LITERALS else f"{text}=..."
    )


def signature_of(function):
    try:
        return [_parameter(each) for each in inspect.signature(function).parameters.values()]
    except (TypeError, ValueError):
        return None


def describe_module(module_name):
    """Maps each public name, and each public member of a class, to what a caller relies on."""
    described = {}
    for name, value in public_objects(module_name).items():
        entry = described[name] = {}
        if type(value) is int:
            entry["value"] = value
        if not _is_own(value):
            continue
        if callable(value) and (signature := signature_of(value)) is not None:
            entry["signature"] = signature
        if isinstance(value, type):
            entry["bases"] = [cls.__name__ for cls in value.__mro__[1:-1] if cls.__name__[0] != "_"]
            entry["bases"] = [base for base in entry["bases"] if base in _public_bases()]
            members = {member for cls in value.__mro__ if _is_own(cls) for member in vars(cls)}
            for member in sorted(member for member in members if member[0] != "_"):
                signature = signature_of(getattr(value, member))
                described[f"{name}.{member}"] = {"signature": signature} if signature else {}
    return described


def _public_bases():
    return {*dir(builtins), *tercel.__all__, *tercel.inspect.__all__, "JSONDecodeError"}


def _help(*command):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main([*command, "--help"])
    return re.sub(r"\x1b\[[0-9;]*m", "", out.getvalue())


def describe_commands():
    """Maps each command of the program to its flags."""
    commands = ["", *re.findall(r"^    ([a-z][\w-]*)", _help(), re.MULTILINE)]
    return {
        command: re.findall(r"^  (?:-\w.*?, )?(--[\w-]+)", _help(*command.split()), re.MULTILINE)
        for command in commands
    }


def _parse(signature):
    return [re.fullmatch(r"(\w+) (\w+)(?:=(.*))?", text).groups() for text in signature]


def broken_calls(old_signature, new_signature):
    """Why a call that fitted the old signature might not fit the new one, or mean the same."""
    old, new = _parse(old_signature), _parse(new_signature)
    positional = [each for each in new if each[0] in POSITIONAL]
    keywords = {each[1]: each for each in new if each[0] in (POSITIONAL[1], "KEYWORD_ONLY")}
    matched, problems = [], []
    for index, (kind, name, default) in enumerate(old):
        if kind in VARIADIC:
            successor = next((each for each in new if each[0] == kind), None)
        elif kind in POSITIONAL:
            successor = positional[index] if index < len(positional) else None
            if kind != "POSITIONAL_ONLY" and successor != keywords.get(name):
                successor = None
        else:
            successor = keywords.get(name)
        matched.append(successor)
        if successor is None:
            problems.append(f"`{name}` is gone or has moved")
        elif default is not None and successor[2] is None:
            problems.append(f"`{name}` is now required")
        elif default not in (None, "...", successor[2]):
            problems.append(f"the default of `{name}` has changed")
    added = [each for each in new if each not in matched and each[0] not in VARIADIC]
    return problems + [f"`{name}` is new and required" for _, name, default in added if not default]
