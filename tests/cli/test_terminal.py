"""`show` and `schema`, and what all commands share."""

import json
import math
import re
import sys
from pathlib import Path

import pytest

import tercel
from tercel._cli import terminal

HOSTILE = "\x1b[2J\x07\x7f\x9b31m\u202e\u2028"


def is_harmless(text):
    return all(line.isprintable() for line in text.split("\n"))


def test_show(cli, fmt):
    value = {"é": [1, {"b": None}]}
    result = cli("show", "-", "--from", fmt.name, stdin=fmt.encode(value) * 2)
    assert result.out == (json.dumps(value, indent=2, ensure_ascii=False) + "\n") * 2


def test_show_hides_nothing(cli):
    data = tercel.cbor.encode({1: -math.inf, "1": tercel.cbor.Tag(99, b"a")})
    shown = json.loads(cli("show", "-", "--from", "cbor", stdin=data).out)
    assert shown == {"1_": "-Infinity", "1": {"tag": 99, "value": "YQ=="}}


def test_show_prints_what_precedes_an_error(cli):
    result = cli("show", "-", stdin=b"1\n2\n]", status=1)
    assert result.out == "1\n2\n"
    assert result.err.startswith("tercel: error: <stdin>:3:1: ")


def test_color(cli, monkeypatch):
    def show(*options, **how):
        return cli("show", "-", *options, stdin=rb'{"a\":": ["b\\", "1", -1e+30, true]}', **how).out

    plain, colored = show(), show(terminal=["stdout"])
    assert "\x1b" not in plain
    colors = re.findall(r"\x1b\[([\d;]+)m[^\x1b]*\x1b\[0m", colored)
    assert colors == ["1;34", "32", "32", "36", "35"]
    assert re.sub(r"\x1b\[[\d;]+m", "", colored) == plain
    assert show("--color", "never", terminal=["stdout"]) == plain
    monkeypatch.setenv("NO_COLOR", "1")
    assert show(terminal=["stdout"]) == plain
    assert show("--color", "always") == colored


@pytest.mark.parametrize("command", [("show", "-", "--color", "never"), ("convert", "-", "-")])
def test_controls_in_data_are_escaped(cli, command):
    value = {HOSTILE: HOSTILE}
    out = cli(*command, stdin=tercel.json.encode(value), terminal=["stdout"]).out
    assert is_harmless(out) and json.loads(out) == value


def test_controls_in_messages_are_escaped(cli):
    name = f"{HOSTILE}\n.jsonl"
    if sys.platform == "win32":  # which allows none of the first controls in a name
        name = re.sub("[\0-\x1f]", "", name)
    Path(name).write_text(json.dumps({"name": "a", "role": HOSTILE, HOSTILE: math.nan}))
    for result in [
        cli("check", name, "--type", "models:User", status=1),
        cli("convert", name, "out.json", status=1),
        cli("show", name + HOSTILE, status=2),
        cli("show", name, HOSTILE, status=2),
    ]:
        assert is_harmless(result.out + result.err) and "\\x9b" in result.out + result.err


def test_binary_is_kept_from_the_terminal(cli):
    result = cli("convert", "-", "-", "--to", "cbor", stdin=b"1", terminal=["stdout"], status=2)
    assert result.data == b""


def test_schema(cli):
    out = cli("schema", "models:Users").out
    assert json.loads(out) == tercel.json.schema(sys.modules["models"].Users)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required"),
        ("frobnicate", "invalid choice"),
        ("convert a.json", "OUT"),
        ("convert a.json b.txt", "give --to"),
        ("convert a.json b.cbor --indent 2", "--indent"),
        ("convert a.json no/b.json", "no/b.json: No such file"),
        ("convert none.json b.json", "none.json: No such file"),
        ("convert a.json . --to json", "Is a directory"),
        ("show . --from json", "Is a directory"),
        ("show a.json --from xml", "invalid choice"),
        ("show a.json --max-size lots", "not a size"),
        ("show a.toml --at $.a", "--at"),
        ("schema User", "pkg.module:Name"),
        ("schema models.py:User", "pkg.module:Name"),
        ("schema nowhere:User", "No module named 'nowhere'"),
        ("schema broken:User", "SyntaxError"),
        ("schema models:Nobody", "has no Nobody"),
        ("schema models:Ambiguous", "cannot use"),
        ("schema models:Opaque", "has no schema"),
    ],
)
def test_a_mistake_is_one_line(cli, command, message):
    Path("a.json").write_text("{}")
    Path("broken.py").write_text("def")
    result = cli(*command.split(), status=2)
    assert result.err.startswith("tercel: error: ") and message in result.err


@pytest.mark.parametrize("command", ["show -", "infer -", "infer - --from cbor", "convert - -"])
def test_empty_input(cli, command):
    assert "no value" in cli(*command.split(), status=1).err


def test_a_missing_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "yaml", None)
    assert "tercel[yaml]" in cli("show", "-", "--from", "yaml", status=2).err


def test_help_and_version(cli):
    assert cli("--version").out == f"tercel {tercel.__version__}\n"
    assert all(name in cli("--help").out for name in tercel._core.formats)
    for command in ("convert", "show", "check", "schema", "infer"):
        assert f"examples:\n  tercel {command} " in cli(command, "--help").out


def test_progress(cli, monkeypatch):
    pytest.importorskip("rich")
    Path("[a].jsonl").write_bytes(b"{}\n")
    command = ("convert", "[a].jsonl", "b.cbor")
    assert cli(*command, terminal=["stderr"]).err == ""
    monkeypatch.setattr(terminal, "PROGRESS_DELAY", 0)
    bar = cli(*command, terminal=["stderr"]).err
    assert "[a].jsonl" in bar and "3/3 bytes" in bar
    assert cli(*command).err == ""
    monkeypatch.setenv("NO_COLOR", "1")
    assert not re.search(r"\x1b\[3\d", cli(*command, terminal=["stderr"]).err)
    monkeypatch.setitem(sys.modules, "rich", None)
    assert cli(*command, terminal=["stderr"]).err == ""
