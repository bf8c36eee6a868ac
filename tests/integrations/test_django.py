"""The response, against Django's own."""

import json
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pytest

import tercel

django = pytest.importorskip("django")

from django import http
from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.test import Client, override_settings
from django.urls import path
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy

from tercel.django import JsonResponse

if not settings.configured:
    settings.configure()
django.setup()

MOMENT = datetime(2020, 1, 2, 3, 4, 5, 678901, tzinfo=UTC)
VALUES = {
    "times": [MOMENT, date(2020, 1, 2), time(1, 2, 3, 456789), timedelta(-1, 5, 7)],
    "texts": [gettext_lazy("Yes"), mark_safe("<b>"), "é😀", Decimal("1.10"), uuid.UUID(int=5)],
    "numbers": {1: 1e16, 2.5: 1e-7, 3: float("inf"), 4: 2**70},
}


class Note(tercel.Struct):
    text: object
    when: datetime = MOMENT


class Pair(tercel.Struct, array_like=True):
    left: int


class WithDefault(DjangoJSONEncoder):
    def default(self, o):
        return float(o) if isinstance(o, Decimal) else super().default(o)


class WithInit(DjangoJSONEncoder):
    def __init__(self, *, width=3, **options):
        super().__init__(**{**options, "indent": width, "sort_keys": True})


class WithEncode(DjangoJSONEncoder):
    def encode(self, o):
        return ")]}',\n" + super().encode(o)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"status": 201, "reason": "Made", "headers": {"x-a": "b"}, "content_type": "a/b"},
        {"json_dumps_params": {"indent": 2, "sort_keys": True, "ensure_ascii": False}},
        {"json_dumps_params": {"separators": (",", ":"), "default": str}},
        {"json_dumps_params": {"ensure_ascii": False}, "charset": "utf-16"},
        {"encoder": WithDefault},
        {"encoder": WithInit, "json_dumps_params": {"width": 1}},
        {"encoder": WithEncode},
        {"encoder": None, "json_dumps_params": {"default": str}},
    ],
)
def test_the_response_is_djangos(arguments):
    ours, theirs = JsonResponse(VALUES, **arguments), http.JsonResponse(VALUES, **arguments)
    assert isinstance(ours, http.JsonResponse)
    assert (ours.serialize(), ours.status_code, ours.reason_phrase) == (
        theirs.serialize(),
        theirs.status_code,
        theirs.reason_phrase,
    )


@pytest.mark.parametrize(
    ("data", "arguments"),
    [
        ([1], {}),
        (Pair(1), {}),
        ({"a": object()}, {}),
        ({(1,): 2}, {}),
        ({"a": time(1, tzinfo=UTC)}, {}),
        ({"a": float("nan")}, {"json_dumps_params": {"allow_nan": False}}),
        ({}, {"json_dumps_params": {"unknown": 1}}),
    ],
)
def test_the_errors_are_djangos(data, arguments):
    with pytest.raises((TypeError, ValueError)) as theirs:
        http.JsonResponse(data, **arguments)
    with pytest.raises(theirs.type) as ours:
        JsonResponse(data, **arguments)
    assert str(ours.value) == str(theirs.value)


@pytest.mark.parametrize("encoder", [DjangoJSONEncoder, WithEncode, json.JSONEncoder])
def test_structs(encoder):
    content = JsonResponse([Note(Pair(1))], encoder, False).content
    assert content.endswith(b'[{"text": [1], "when": "2020-01-02T03:04:05.678901Z"}]')


urlpatterns = [path("", lambda request: JsonResponse(Note(gettext_lazy("Yes"))))]


def test_a_view():
    class Urls:
        urlpatterns = urlpatterns

    with override_settings(ROOT_URLCONF=Urls, ALLOWED_HOSTS=["testserver"]):
        assert Client().get("/").json() == {"text": "Yes", "when": "2020-01-02T03:04:05.678901Z"}


def test_safe_is_passed_on_only_if_it_is_given(monkeypatch):
    calls = []
    monkeypatch.setattr(
        "django.http.JsonResponse.__init__",
        lambda self, data, encoder, *others, **named: calls.append(
            (others, named.get("safe", ...))
        ),
    )
    JsonResponse({})
    JsonResponse(tercel.defstruct("Empty", [])())
    JsonResponse([], safe=False)
    JsonResponse({}, None, True)
    assert calls == [((), ...), ((), ...), ((), False), ((), True)]
