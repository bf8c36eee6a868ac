"""A parser's error does not quote the input if the type has a secret."""

import traceback

import pytest

from tercel import DecodeError, Struct, field, toml, yaml

pytest.importorskip("yaml")

SECRET = "hunter2"


class Login(Struct):
    key: object = field(secret=True)


class Open(Struct):
    key: object


def shown(error):
    chain = [error.with_traceback(None)]
    while chain[-1].__context__:
        chain.append(chain[-1].__context__.with_traceback(None))
    states = [{k: v for k, v in vars(each).items() if k != "raw"} for each in chain]
    return repr((traceback.format_exception(error), chain, states))


def refusal(read, *arguments, **options):
    with pytest.raises(DecodeError) as caught:
        read(*arguments, **options)
    return caught.value


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (yaml, "key: !hunter2"),
        (yaml, "key: !!int hunter2"),
        (yaml, "key: !!float hunter2"),
        (yaml, "key: !!python/name:hunter2"),
        (toml, "key = {hunter2 = 1, hunter2 = 2}"),
        (toml, "[key.hunter2]\n[key.hunter2]"),
    ],
)
def test_what_the_parser_would_quote(format, text):
    plain = refusal(format.decode, text, type=Open)
    assert SECRET in str(plain)
    errors = [refusal(format.decode, text, type=type) for type in (Login, list[Login] | None)]
    errors.append(refusal(format.load, [text.encode()], Login))
    if format is yaml:
        errors.append(refusal(list, yaml.load_iter([text.encode()], Login)))
    for error in errors:
        assert SECRET not in shown(error)
        assert "'***'" in str(error) and f"line {plain.lineno}" in str(error)
        assert (error.lineno, error.colno) == (plain.lineno, plain.colno)


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (yaml, "key: *hunter2"),
        (yaml, "key: 'hunter2"),
        (yaml, "key: [hunter2}"),
        (yaml, "key: hunter2\x07"),
        (yaml, "key: hunter2\ud800"),
        (yaml, b"key: hunter2\xe9"),
        (yaml, "key: hunter2: x"),
        (yaml, "key: !!binary hunter2é"),
        (toml, 'key = "hunter2'),
        (toml, 'key = "hunter2\x07"'),
        (toml, b'key = "hunter2\xe9"'),
    ],
    ids=range(11),
)
def test_text_beside_the_fault(format, text):
    assert SECRET not in shown(refusal(format.decode, text, type=Login))


@pytest.mark.parametrize(("format", "text"), [(toml, "key 1"), (toml, "key = 'a"), (toml, "a = ?")])
def test_a_message_without_input_is_whole(format, text):
    assert str(refusal(format.decode, text, type=Login)) == str(refusal(format.decode, text))
