"""What YAML and TOML refuse, and where they say that it is."""

import pytest

import tercel
from support.child import run_code
from tercel import DecodeError


@pytest.fixture
def yaml():
    pytest.importorskip("yaml")
    return tercel.yaml


def refusal(module, text, match, **options):
    with pytest.raises(DecodeError, match=match) as caught:
        module.decode(text, **options)
    return caught.value


@pytest.mark.parametrize("options", [{}, {"type": dict[str, int]}], ids=["untyped", "typed"])
@pytest.mark.parametrize(
    "value",
    [
        "!!timestamp {=: 2020-01-01}",
        "!!timestamp x",
        "!!bool x",
        "!!float ''",
        "!!int [1]",
        "2020-13-01",
        "0x_",
        "=",
        "0x" + "f" * 5000,
        "0b" + "1" * 15000,
        "0" + "7" * 5000,
        "9" * 5000,
        "1" + ":59" * 5000,
        "1" + ":59" * 500 + ".5",
    ],
    ids=lambda value: value[:12],
)
def test_an_impossible_yaml_value_has_its_place(yaml, value, options):
    error = refusal(yaml, f"a: 1\nb: {value}", None, **options)
    assert (error.lineno, error.colno) == (2, 4) and len(str(error)) < 300


@pytest.mark.parametrize("value", ["0x" + "f" * 5000, "[0o" + "7" * 5000 + "]", "9" * 5000])
def test_a_huge_toml_integer_has_its_place(value):
    assert refusal(tercel.toml, f"a = 1\nb = {value}", "digits").lineno == 2


def test_large_values_within_the_limits(yaml):
    digits = "f" * 3500
    assert yaml.decode(f"0x{digits}") == int(digits, 16)
    assert tercel.toml.decode(f"a = 0x{digits}") == {"a": int(digits, 16)}
    assert tercel.toml.decode(f"{'9' * 5000} = 1") == {"9" * 5000: 1}
    assert "a" in tercel.toml.decode(".".join(["a"] * 256) + " = 1")
    dots = "a." * 1000
    text = f"# {dots}\na = '{dots}'\nb = \"\"\"\\\"\"\"\n{dots}\"\"\"\nc = '''\n{dots}''''\n"
    text += f'"{dots}" = [{"1.5, " * 1000}]'
    assert list(tercel.toml.decode(text)) == ["a", "b", "c", dots]


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "[[{}]]", "x = {{{} = 1}}", "{}"])
@pytest.mark.parametrize("part", ["a", '"a.#" ', "\t''"])
def test_the_parts_of_a_toml_key(form, part):
    text = "s = '\"'\n" + form.format(".".join([part] * 257))
    error = refusal(tercel.toml, text, "more than 256 parts")
    assert isinstance(error, RecursionError) and error.lineno == 2


def test_costly_documents_are_refused_in_little_memory(yaml):
    code = """
import tercel

def doubling(first, wrap):
    return first + "".join(f"\\na{n + 1}: &a{n + 1} " + wrap % (f"*a{n}, " * 9) for n in range(30))

for module, text in [
    (tercel.toml, "a." * 100_000 + "a = 1"),
    (tercel.yaml, doubling("a0: &a0 [1]", "[%s]")),
    (tercel.yaml, doubling("a0: &a0 {b: 1}", "{<<: [%s]}")),
    (tercel.yaml, "a: &a " + "x" * 100_000 + "\\nb: [" + "*a, " * 5000 + "]"),
    (tercel.yaml, "".join(f"{n * (2**61 - 1)}: 0\\n" for n in range(1, 300))),
]:
    try:
        module.decode(text)
    except tercel.DecodeError as error:
        print(error.lineno, str(error).splitlines()[0])
"""
    aliases = "aliases make this stand for more than 1,000,000 values"
    assert run_code(code, memory_mib=256).splitlines() == [
        "1 A key has more than 256 parts (at line 1, column 1)",
        f"7 {aliases}",
        f"7 {aliases}",
        f"2 {aliases}",
        "257 more than 256 keys have one hash",
    ]


def test_honest_aliases(yaml):
    text = f"- &a [{'1, ' * 500}]\n" + "- *a\n" * 1000
    assert yaml.decode(text) == [[1] * 500] * 1001


@pytest.mark.parametrize(
    ("name", "text"), [("yaml", "a: 1\nb: 'é café'"), ("toml", "a=1\nb = 'é café'")]
)
def test_latin_1_is_named_with_its_offset(yaml, name, text):
    data = text.encode()[:-3] + b"\xe9'"
    error = refusal(getattr(tercel, name), data, f"position {len(data) - 2}")
    assert (error.pos, error.lineno) == (len(data) - 2, 2)
    assert error.colno == len(text.split("\n")[1]) - 1
    assert "not UTF-8" in error.__notes__[0] and "caf" not in repr(error)


def test_a_toml_error_has_its_place():
    for text, place in ("a = 1\nb = ?", (2, 5)), ("a = 1\nb = [", (2, 6)):
        error = refusal(tercel.toml, text, None)
        assert (error.lineno, error.colno) == place


def test_pyyaml_without_libyaml_quotes_no_input(yaml):
    run_code("""
import yaml, tercel
vars(yaml).pop("CSafeLoader", None), vars(yaml).pop("CSafeDumper", None)
assert tercel.yaml.decode("[NO, 1e3]", type=tuple[str, float]) == ("NO", 1000)
assert tercel.yaml.encode(["1e3"]) == b"- '1e3'\\n"
for text in "{password: hunter2, a: ]", '[hunter2, "\\\\UFFFFFFFF"]', "- " * 1000:
    try:
        tercel.yaml.decode(text)
    except tercel.DecodeError as error:
        assert "hunter2" not in str(error), error
    else:
        raise AssertionError(text)
""")
