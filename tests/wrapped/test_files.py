"""YAML and TOML in files and streams."""

import gzip
import io
import random
from datetime import date

import pytest

import tercel
from tercel import DecodeError, ValidationError

pyyaml = pytest.importorskip("yaml")
pytest.importorskip("tomli_w")
yaml = tercel.yaml

either = pytest.mark.parametrize("module", [yaml, tercel.toml], ids=["yaml", "toml"])


class Job(tercel.Struct):
    name: str
    due: date = date(2030, 1, 2)


@either
@pytest.mark.parametrize("name", ["job", "job.gz", "job.xz"])
def test_a_path(module, tmp_path, name):
    module.dump(Job("é"), tmp_path / name)
    assert module.load(tmp_path / name, Job) == module.load(str(tmp_path / name), type=Job)
    assert module.load(tmp_path / name) == {"name": "é", "due": date(2030, 1, 2)}
    with pytest.raises(TypeError):
        module.dump({"a": object()}, tmp_path / name)
    assert module.load(tmp_path / name, Job) == Job("é")


@either
def test_open_files_and_options(module):
    for file in io.BytesIO(), io.StringIO():
        module.dump({"b": 1j, "a": "1"}, file, enc_hook=lambda _: "2", order="sorted")
        file.seek(0)
        assert list(module.load(file, dict[str, int], strict=False).items()) == [("a", 1), ("b", 2)]
    module.dump({"a": 1}, packed := io.BytesIO(), compression="gzip")
    assert gzip.decompress(packed.getvalue()) == module.encode({"a": 1})
    assert module.load([packed.getvalue()], compression="gzip") == {"a": 1}
    with pytest.raises(DecodeError, match="compressed with gzip"):
        module.load([packed.getvalue()])
    with pytest.raises(DecodeError, match="max_size"):
        module.load([module.encode({"a": 1})], max_size=3)
    assert module.load([]) == module.decode("")


@either
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_encodings(module, encoding):
    text = module.encode(Job("é")).decode().replace("\n", "\r\n")
    assert module.load([text.encode(encoding)], Job) == Job("é")


def test_load_names_the_cause():
    with pytest.raises(ValidationError, match="is empty"):
        yaml.load([], Job)
    with pytest.raises(DecodeError, match="load_iter"):
        yaml.load([b"a\n---\nb"])


PIECES = [
    "---\na: 1\n",
    "--- # note\n- '---'\n- |\n  ---\n  ...\n",
    "--- [1,\n 2]\n...\n",
    "---\n",
    "---\n# nothing\n\n...\n# after\n",
    "--- text\n---more\n",
    "---\nb: 2\n...\n%YAML 1.1\n# note\n%TAG !e! tag:yaml.org,2002:\n--- !e!str 3\n",
    "---\nc: 3\n%YAML 1.1\n---\n- é\n",
    "--- &a {d: 4}\n",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=ascii)
def test_documents_are_those_of_pyyaml_in_any_chunks(newline):
    rng = random.Random(0)
    for _ in range(60):
        text = rng.choice(["", "# start\n\n", "first: 0\n", "%YAML 1.1\n--- 0\n"])
        text += "".join(rng.choices(PIECES, k=rng.randrange(5)))
        text = (text if rng.random() < 0.5 else text.rstrip("\n")).replace("\n", newline)
        data, size = text.encode(), rng.choice([1, 2, 5, 1000])
        chunks = [data[at : at + size] for at in range(0, len(data), size)]
        assert list(yaml.load_iter(chunks)) == list(pyyaml.safe_load_all(text)), text


def test_a_document_comes_before_the_rest_is_read():
    def chunks():
        yield b"a: 1\n...\n"
        yield b"b: 2\n---\n"
        raise ConnectionError

    documents = yaml.load_iter(chunks())
    assert (next(documents), next(documents)) == ({"a": 1}, {"b": 2})


def test_bad_documents():
    texts = [
        b"name: NO\n",
        b"---\nname: 1\n",
        b"---\nname: [\n  }\n",
        b"--- \xe9\n",
        b"---\nname: z",
    ]
    errors = []
    assert list(yaml.load_iter(texts, Job, on_error=errors.append)) == [Job("NO"), Job("z")]
    assert [(error.record, error.raw) for error in errors] == list(enumerate(texts, 1))[1:4]
    assert [error.lineno for error in errors] == [None, 6, 7] and "line 6" in str(errors[1])
    assert errors[2].pos == len(b"".join(texts[:3])) + 4
    documents = yaml.load_iter(texts, Job)
    assert next(documents) == Job("NO")
    with pytest.raises(ValidationError, match="record 2, which starts at line 2"):
        next(documents)


def test_max_size_and_version():
    documents = yaml.load_iter([b"--- NO\n" * 3, *[b"x" * 10] * 9], max_size=20, version="1.2")
    assert [next(documents), next(documents)] == ["NO", "NO"]
    with pytest.raises(DecodeError, match="max_size"):
        next(documents)


@pytest.mark.parametrize("name", ["log.yaml", "log.yaml.gz"])
def test_dump_iter(tmp_path, name):
    path, values = tmp_path / name, [{"a": 1}, "text", None, [], "---\n\n", 7]
    yaml.dump_iter(iter(values), path)
    yaml.dump_iter(values, path, append=True)
    assert list(yaml.load_iter(path)) == values * 2
    yaml.dump_iter([], path)
    assert list(yaml.load_iter(path)) == []
    for items in values, [[date.max] * 2] * 2, []:
        yaml.dump_iter(iter(items), path, array=True)
        assert yaml.load(path) == items
    with pytest.raises(TypeError, match="record 2"):
        yaml.dump_iter([1, object()], path)
    assert yaml.load(path) == []


def test_appending_to_a_file_without_a_last_newline(tmp_path):
    (path := tmp_path / "log.yaml").write_text("a: b")
    yaml.dump_iter([1], path, append=True)
    assert list(yaml.load_iter(path)) == [{"a": "b"}, 1]
