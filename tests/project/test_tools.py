import pytest

from support.child import run_python
from support.shared import ROOT


@pytest.mark.parametrize(
    ("source", "include", "objection"),
    [
        ("engine/a.h", '"io/out.h"', None),
        ("cpy/a.h", "<Python.h>", None),
        ("formats/json/a.c", '"formats/json/b.h"', None),
        ("io/a.c", '"engine/b.h"', "engine/ is built on io/"),
        ("text/a.c", "<Python.h>", "only cpy/"),
        ("engine/a.c", "<internal/pycore_dict.h>", "only cpy/"),
        ("base/a.c", '"../io/out.h"', "relative path"),
        ("formats/json/a.c", '"formats/cbor/b.h"', "belongs in the engine"),
        ("other/a.c", "<stddef.h>", "its folder is not one of"),
    ],
)
def test_the_check_of_includes(tmp_path, source, include, objection):
    path = tmp_path / source
    path.parent.mkdir(parents=True)
    path.write_text(f"#include {include}\n")
    done = run_python(ROOT / "tools" / "check_layers.py", tmp_path)
    assert done.returncode == bool(objection)
    assert objection in done.stderr if objection else not done.stderr


TABLE = """
    X(word_error, "tercel._errors", "word") X(tag_class, "tercel.cbor._values", "Tag")
    X(make_feeder, "tercel._io.reading", "make_feeder")
"""


@pytest.mark.parametrize(
    ("source", "code", "objection"),
    [
        ("io/a.c", 'TC_CALL(word_error, "()");', None),
        ("formats/cbor/a.c", "TC_CALLBACK(tag_class);", None),
        ("module/a.c", "tc_convert(); TC_CALLBACK(make_feeder);", None),
        ("engine/a.c", "/* tc_convert() */", None),
        ("engine/a.c", "TC_CALLBACK(tag_class);", "formats/ is built on engine/"),
        ("formats/json/a.c", "TC_CALLBACK(tag_class);", "belongs in the engine"),
        ("engine/a.c", "TC_CALLBACK(make_feeder);", "module/ is built on engine/"),
        ("engine/a.c", "tc_convert();", "calls tc_convert"),
        ("engine/a.c", 'PyImport_ImportModule("uuid");', "by name"),
        ("engine/a.c", 'strcmp(type->tp_name, "tercel.msgpack.Ext");', "by name"),
    ],
)
def test_the_check_of_calls(tmp_path, source, code, objection):
    definition = "int tc_convert(void) {\n}\n"
    for name, text in {
        "cpy/callbacks.h": TABLE,
        "formats/cbor/b.c": definition,
        source: code,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    done = run_python(ROOT / "tools" / "check_layers.py", tmp_path)
    assert done.returncode == bool(objection)
    assert objection in done.stderr if objection else not done.stderr
