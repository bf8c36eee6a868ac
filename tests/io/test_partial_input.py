"""`partial=True` outside `decode`."""

import pytest

from tercel import json


def test_load_takes_a_cut_file():
    assert json.load([b'{"a": [1, ', b'"b'], partial=True) == {"a": [1, "b"]}
    assert json.load([b'{"a": [1, ', b'"b'], partial=True, at="$.a") == [1, "b"]


def test_streams_refuse_it_at_once():
    for start in json.load_iter, json.aload_iter:
        with pytest.raises(ValueError, match="`partial=True` is for `decode`"):
            start([b"[1"], partial=True)
    with pytest.raises(ValueError, match="`partial=True` is for `decode`"):
        json.Decoder(partial=True).feeder()
