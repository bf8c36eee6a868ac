"""The table of kinds, and that of adapted types."""

import decimal
import uuid
from importlib import import_module
from types import MappingProxyType

import pytest

import tercel
from tercel import ValidationError, bson, convert
from tercel._types import adapted, kinds
from tercel._types.resolve import resolve


def test_the_core_has_the_same_kinds():
    # The core knows these two classes only once it has needed them.
    convert(["1", "0" * 32], tuple[decimal.Decimal, uuid.UUID])
    ours, cores = kinds.SCALARS | kinds.ARRAYS | kinds.MAPS, tercel._core._kinds()
    assert ours.keys() == cores.keys()
    for name, (label, cls) in cores.items():
        if cls is not None:
            assert kinds.is_class(cls, ours[name].classes[0])
            assert resolve(cls).kind == name
        assert (label == "array") == (ours[name].form == "array")
        assert (label == "object") == (ours[name].form == "map")


def test_every_kind_has_a_description():
    assert {kind.description for kind in kinds.KINDS.values()} <= {*tercel.inspect.__all__}


def test_every_setting_has_its_wording():
    settings = {setting for kind in kinds.KINDS.values() for setting in kind.settings}
    assert settings == kinds.SETTING_TARGETS.keys() <= {*tercel.Meta.__slots__}


def test_a_class_that_borrows_a_name_is_not_that_kind():
    assert resolve(type("date", (), {"__module__": "datetime"})).kind == "custom"


@pytest.mark.parametrize("row", adapted.ROWS, ids=lambda row: row.path)
def test_every_row_names_a_class(row):
    module, _, name = row.path.rpartition(".")
    cls = getattr(import_module(module), name)
    assert (adapted.adapter_for(cls) is None) == (row.wire is None)
    assert row.encode is None or adapted.encoder_for(cls) is row.encode


def test_one_row_is_all_that_a_type_needs(fmt, monkeypatch):
    from fractions import Fraction

    # A class of its own, so that no cache knows it.
    cls = type("Share", (Fraction,), {})
    row = adapted.Row("fractions.Fraction", str, str, schema={"format": "fraction"})
    monkeypatch.setattr(adapted, "ROWS", (*adapted.ROWS, row))
    data = fmt.encode({"v": cls(1, 3)})
    assert fmt.decode(data) == {"v": "1/3"}
    assert fmt.decode(data, type=dict[str, cls]) == {"v": cls(1, 3)}
    assert tercel.json.schema(cls) == {"type": "string", "format": "fraction"}


def test_mappings_and_their_views(fmt):
    entries = {"a": 1}
    values = [MappingProxyType(entries), entries.keys(), entries.values(), entries.items()]
    assert fmt.round_trip(values) == [entries, ["a"], [1], [["a", 1]]]


def test_an_object_id_is_text_where_a_format_lacks_it(fmt):
    oid = bson.ObjectId(b"123456789012")
    data = fmt.encode({"v": oid})
    assert fmt.decode(data) == {"v": oid if fmt.name == "bson" else str(oid)}
    for annotation in bson.ObjectId, bson.ObjectId | int | None:
        assert fmt.decode(data, type=dict[str, annotation]) == {"v": oid}
    with pytest.raises(ValidationError, match="24 hexadecimal digits"):
        fmt.decode(fmt.encode({"v": "12"}), type=dict[str, bson.ObjectId])


def test_text_in_a_union_stays_text():
    assert convert("0" * 24, bson.ObjectId | str) == "0" * 24
    assert tercel.json.schema(bson.ObjectId)["pattern"] == "^[0-9a-fA-F]{24}$"
