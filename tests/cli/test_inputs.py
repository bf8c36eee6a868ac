"""What the commands read: digits, dialects, paths, damage, and mistakes."""

import bz2
import gzip
import lzma
from pathlib import Path

import pytest

import tercel

DIGITS = [
    "12345678901234567.89",
    "1.10",
    "-0.0",
    "0.1000000000000000055511151231257827",
    "2.5e-400",
]
SPELLINGS = {"json": '{"a":[%s]}', "jsonl": '{"a":[%s]}', "yaml": "a: [%s]", "toml": "a = [%s]"}


@pytest.fixture
def wrapped():
    pytest.importorskip("yaml"), pytest.importorskip("tomli_w")


@pytest.mark.parametrize("source", SPELLINGS)
@pytest.mark.parametrize("target", [*SPELLINGS, "show"])
def test_numbers_keep_their_digits(cli, wrapped, source, target):
    # Records are no table, even if there is just one.
    source = "json" if (source, target) == ("jsonl", "toml") else source
    data = (SPELLINGS[source] % ",".join(DIGITS)).encode()
    command = ("show", "-") if target == "show" else ("convert", "-", "-", "--to", target)
    words = cli(*command, "--from", source, stdin=data).out.translate(dict.fromkeys(b"[],", " "))
    assert [word for word in words.split() if word[-1].isdigit()] == DIGITS


def test_numbers_take_the_targets_spelling(cli, wrapped):
    def convert(text, source, target):
        return cli("convert", "-", "-", "--from", source, "--to", target, stdin=text).out

    assert convert(b"[1E5, 2e-1]", "json", "yaml") == "- 1.0e+5\n- 2.0e-1\n"
    assert convert(b"[+.50, 01., 1_0.1, 1:30.5]", "yaml", "json") == '["+.50",1.0,10.1,90.5]\n'
    assert convert(b"a = +1_0e0_2", "toml", "json") == '{"a":10.0e+02}\n'


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
@pytest.mark.parametrize("command", ["check {}", "show {}", "infer {}", "convert {} out.cbor"])
def test_a_damaged_log(cli, module, command):
    members = [bytearray(module.compress(b'{"batch":%d}\n' % n * 50)) for n in range(3)]
    members[1][len(members[1]) // 2] ^= 4
    name = "log.jsonl" + {gzip: ".gz", bz2: ".bz2", lzma: ".xz"}[module]
    Path(name).write_bytes(b"".join(members))
    result = cli(*command.format(name).split(), status=1)
    assert "compress" in result.out + result.err and "empty" not in result.out + result.err


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("check empty.json", 1, "it is empty"),
        ("show empty.json", 1, "the file is empty"),
        ("infer empty.jsonl", 1, "the file is empty"),
        ("check empty.toml --type models:User", 1, "the file is empty"),
        ("show folder", 2, "Is a directory"),
        ("convert users.json folder", 2, "Is a directory"),
        ("show https://example.invalid/users", 2, "is a URL"),
        ("convert users.json s3://bucket/users.json", 2, "is a URL"),
        ("check users.json --type models:User", 1, "give --at '$'"),
        ("convert users.json a.cbor --type models:User", 1, "give --at '$'"),
        ("convert users.json users.csv", 2, "cannot write csv"),
        ("show users.csv.gz", 2, "cannot read csv"),
        ("show users.xml", 2, "no format .xml"),
        ("show latin.json", 1, "position 9"),
        ("show latin.json", 1, "not UTF-8"),
        ("check packed.jsonl", 1, "compressed with gzip; give it a name that ends in .gz"),
        ("show comment.json", 1, "--from jsonc"),
        ("check comma.json", 1, "--from jsonc"),
        ("show comma.json", 1, ", in `[1,]`"),
        ("show users.json --at $.a[", 2, "position 3 of '$.a['"),
    ],
)
def test_the_cause_is_named(cli, command, status, cause):
    Path("folder").mkdir()
    for name, data in {
        **dict.fromkeys(["empty.json", "empty.jsonl", "empty.toml"], b""),
        "users.json": b'[{"name": "a"}]',
        "latin.json": b'{"a":"caf\xe9"}',
        "packed.jsonl": gzip.compress(b"1\n"),
        "comment.json": b"// note\n1",
        "comma.json": b"[1,]",
    }.items():
        Path(name).write_bytes(data)
    result = cli(*command.split(), status=status)
    [line] = (result.out + result.err).splitlines()
    assert cause in line


def test_check_shows_an_invalid_value_on_a_terminal(cli):
    command = ("check", "-", "--type", "models:User")
    out = cli(*command, stdin=b'{"name": 17}', terminal=["stdout"], status=1).out
    assert out.endswith(' - at `$.name`, in `{"name": 17}`\n')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_jsonc(cli, encoding):
    Path("a.jsonc").write_text('// [\n/* { */ [{"a": 1, /* b */}, "//",] // end', encoding)
    assert cli("check", "a.jsonc").out == ""
    assert cli("convert", "a.jsonc", "-", "--to", "jsonl").out == '{"a":1}\n"//"\n'
    cli("convert", "a.jsonc", "a.jsonc")
    assert Path("a.jsonc").read_text() == '[{"a":1},"//"]\n'


def test_wildcards(cli, fmt):
    data = fmt.encode({"pages": {"a": {"rows": [1, 2]}, "b": {}, "c": {"rows": [3]}}})
    command = ("convert", "-", "-", "--from", fmt.name, "--at")
    assert cli(*command, "$.pages[*].rows[*]", stdin=data).out == "[1,2,3]\n"
    assert cli(*command, "/pages/c/rows", stdin=data).out == "[3]\n"


def test_check_takes_whole_lines(cli):
    Path("a.jsonl").write_text('1\n2 3\n\n{"a":\n4}\n')
    lines = cli("check", "a.jsonl", status=1).out.splitlines()
    assert [line.split(":")[1] for line in lines] == ["2", "4", "5"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("json", b'{"a": 1, "a": 2}'),
        ("jsonl", b'{"a": 1, "a": 2}'),
        ("msgpack", b"\x82\xa1a\x01\xa1a\x02"),
        ("yaml", b"a: 1\na: 2"),
        ("yaml", b"{NO: 1, OFF: 2}"),
        ("yaml", b"1.5: 1\n1.50: 2"),
        ("yaml", b"&a [*a]"),
        ("yaml", b"a: 0x" + b"f" * 5000),
        ("toml", b"a = 0x" + b"f" * 5000),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_check_refuses_what_convert_does(cli, wrapped, name, data):
    cli("convert", "-", "-", "--from", name, stdin=data, status=1)
    cli("check", "-", "--from", name, stdin=data, status=1)


def test_yaml(cli, wrapped):
    def convert(*options):
        text = b"a: &a {b: NO}\nc: {<<: *a, b: 010}\n---\n[22:22]\n"
        return cli("convert", "-", "-", "--from", "yaml", *options, stdin=text).out

    assert convert() == '[{"a":{"b":false},"c":{"b":8}},[1342]]\n'
    assert convert("--yaml-version", "1.2") == '[{"a":{"b":"NO"},"c":{"b":10}},["22:22"]]\n'
    assert convert("--to", "yaml") == "---\na:\n  b: false\nc:\n  b: 8\n---\n- 1342\n"
    assert cli("show", "-", "--from", "yaml").out == "null\n"
    command = ("convert", "-", "-", "--from", "yaml", "--lossy")
    assert tercel.json.decode(cli(*command, stdin=b"a: 1\na: 2").data) == {"a": 2}
