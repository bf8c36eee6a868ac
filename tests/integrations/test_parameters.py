"""Models from the query string, a form, headers and cookies."""

import enum
from dataclasses import dataclass
from datetime import date
from typing import Annotated

import pytest

from tercel import Meta, Struct, field

pytest.importorskip("fastapi")
pytest.importorskip("httpx")

from fastapi import Cookie, Depends, FastAPI, Form, Header, Query, UploadFile, WebSocket
from fastapi.testclient import TestClient
from starlette.applications import Starlette
from starlette.routing import Route
from starlette.websockets import WebSocketDisconnect

from tercel.starlette import JSONResponse, add_schemas, form, headers, install, query


class Order(enum.Enum):
    NEW = "new"
    OLD = "old"


class Page(Struct):
    limit: Annotated[int, Meta(ge=1, description="How many")] = 10


class Search(Struct, forbid_unknown_fields=True):
    text: str = field(aliases=["q"])
    page: Page = field(flatten=True)
    ids: list[int] | None = None
    since: date | None = None
    order: Order = Order.NEW
    exact: bool = False


class Client(Struct, forbid_unknown_fields=True):
    x_token: Annotated[str, Meta(min_length=2)]
    x_tag: tuple[int, ...] = ()


PAIRS = "q=5&limit=3&limit=4&ids=1&ids=2&since=2020-01-02&order=old&exact=on"
FOUND = {
    "text": "5",
    "limit": 4,
    "ids": [1, 2],
    "since": "2020-01-02",
    "order": "old",
    "exact": True,
}
URLENCODED = {"content-type": "application/x-www-form-urlencoded"}


def serve(annotation, installed=True):
    app = FastAPI()
    (install if installed else add_schemas)(app)

    @app.post("/")
    def take(value: annotation):
        return value

    return TestClient(app)


def serve_plainly(read):
    async def take(request):
        return JSONResponse(await read(request))

    return TestClient(Starlette(routes=[Route("/", take, methods=["POST"])]))


def clients(read, model, marker):
    yield serve(Annotated[model, read(model)], installed=False)
    yield serve(Annotated[model, read(model)])
    yield serve(Annotated[model, Depends(read(model))])
    yield serve(Annotated[model, marker()])
    yield serve_plainly(read(model))


def faults(reply):
    assert reply.status_code == 422, reply.text
    return [(each["type"], *each["loc"]) for each in reply.json()["detail"]]


@pytest.mark.parametrize(
    ("read", "marker", "place"), [(query, Query, "query"), (form, Form, "body")]
)
def test_pairs(read, marker, place):
    def send(pairs):
        if read is query:
            return client.post(f"/?{pairs}")
        return client.post("/", content=pairs, headers=URLENCODED)

    for client in clients(read, Search, marker):  # noqa: B007
        assert send(PAIRS).json() == FOUND
        assert send("text=%FF+%C3%A9&ids=7").json().items() >= {"text": "\ufffd é"}.items()
        assert sorted(faults(send("limit=0&ids=1&ids=x&order=no&other=1"))) == [
            ("enum", place, "order"),
            ("extra_forbidden", place, "other"),
            ("greater_than_equal", place, "limit"),
            ("int_parsing", place, "ids", 1),
            ("missing", place, "text"),
        ]


def test_headers():
    for client in clients(headers, Client, Header):
        reply = client.post("/", headers=[("X-Token", "ab"), ("x-tag", "1"), ("X-TAG", "2")])
        assert reply.json() == {"x_token": "ab", "x_tag": [1, 2]}
        assert faults(client.post("/", headers={"x-tag": "a"})) == [
            ("int_parsing", "header", "x-tag", 0),
            ("missing", "header", "x-token"),
        ]


def test_cookies_and_an_optional_model():
    client = serve(Annotated[Page | None, Cookie()])
    assert client.post("/").json() is None
    assert client.post("/", headers={"cookie": "limit=2; other=1"}).json() == {"limit": 2}
    reply = client.post("/", headers={"cookie": "limit=0"})
    assert faults(reply) == [("greater_than_equal", "cookie", "limit")]


def test_a_forms_empty_inputs_and_its_refusals():
    client = serve(Annotated[Search, form(Search, max_size=100)])
    reply = client.post("/", data={"text": "", "limit": "", "ids": "", "since": ""})
    assert reply.json().items() >= {"text": "", "limit": 10, "since": None, "exact": False}.items()
    assert faults(client.post("/")) == [("missing", "body", "text")]
    assert client.post("/", data={"text": "a" * 96}).status_code == 413
    assert client.post("/", json={"text": "a"}).status_code == 415


def test_a_multipart_form():
    pytest.importorskip("python_multipart")

    class Upload(Struct):
        count: int
        data: bytes
        files: list[UploadFile]

    app = FastAPI()
    install(app)

    @app.post("/")
    async def take(upload: Annotated[Upload, form(Upload)]):
        return [upload.count, list(upload.data), [await each.read() for each in upload.files]]

    @app.post("/beside")
    async def beside(page: Annotated[Page, form(Page)], file: UploadFile):
        return [page.limit, await file.read()]

    client, files = TestClient(app), [("data", b"\xff"), ("files", b"a"), ("files", b"b")]
    assert client.post("/", data={"count": "1"}, files=files).json() == [1, [255], ["a", "b"]]
    assert client.post("/beside", data={"limit": "2"}, files={"file": b"a"}).json() == [2, "a"]
    reply = client.post("/", data={"data": "", "files": "text"}, files={"count": b"1"})
    assert {fault[2] for fault in faults(reply)} == {"count", "data", "files"}
    for kind in "multipart/form-data", "multipart/form-data; boundary=x":
        assert client.post("/", content=b"junk", headers={"content-type": kind}).status_code == 400
    assert list(app.openapi()["paths"]["/"]["post"]["requestBody"]["content"]) == [
        "multipart/form-data"
    ]


def test_depends_checks_a_structs_constraints():
    class Where(Struct):
        shelf: Annotated[int, Meta(le=9)]
        limit: Annotated[int, Meta(ge=1)] = 10

    app = FastAPI()
    install(app)

    @app.get("/{shelf}")
    def find(where: Annotated[Where, Depends()], page: Page = Depends(Page)):  # noqa: B008
        return [where, page]

    client = TestClient(app)
    assert client.get("/3?limit=2").json() == [{"shelf": 3, "limit": 2}, {"limit": 2}]
    assert set(faults(client.get("/10?limit=0"))) == {
        ("less_than_equal", "path", "shelf"),
        ("greater_than_equal", "query", "limit"),
    }
    listed = app.openapi()["paths"]["/{shelf}"]["get"]["parameters"]
    assert [(each["name"], each["in"]) for each in listed] == [
        ("shelf", "path"),
        ("limit", "query"),
    ]


def test_every_part_of_the_request_reports_together():
    app, read_page, calls = FastAPI(), query(Page), []
    install(app)

    @app.post("/{number}")
    def take(
        number: int,
        body: Page,
        client: Annotated[Client, headers(Client)],
        page: Annotated[Page, read_page],
    ):
        calls.append(page)

    client = TestClient(app)
    assert faults(client.post("/x?limit=0", json={"limit": 0})) == [
        ("int_parsing", "path", "number"),
        ("greater_than_equal", "query", "limit"),
        ("missing", "header", "x-token"),
        ("greater_than_equal", "body", "limit"),
    ]
    assert faults(client.post("/1", json={})) == [("missing", "header", "x-token")]
    assert calls == []
    app.dependency_overrides[read_page] = lambda: "replaced"
    client.post("/1?limit=0", json={}, headers={"x-token": "ab"})
    assert calls == ["replaced"]


def test_a_dependency_never_sees_an_invalid_model():
    app, read_page = FastAPI(), query(Page)
    install(app)

    def limit(page: Annotated[Page, read_page]):
        return page.limit

    @app.get("/")
    def take(page: Annotated[Page, read_page], most: Annotated[int, Depends(limit)]):
        return most

    assert TestClient(app).get("/?limit=2").json() == 2
    assert faults(TestClient(app).get("/?limit=0")) == [("greater_than_equal", "query", "limit")]


def test_a_websocket():
    app = FastAPI()

    @app.websocket("/")
    async def talk(socket: WebSocket, page: Annotated[Page, query(Page)]):
        await socket.accept()
        await socket.send_json(page.limit)
        await socket.close()

    with TestClient(app).websocket_connect("/?limit=2") as socket:
        assert socket.receive_json() == 2
    with pytest.raises(WebSocketDisconnect), TestClient(app).websocket_connect("/?limit=0"):
        pass


@pytest.mark.parametrize("installed", [False, True])
def test_openapi(installed):
    def operation(annotation):
        document = serve(annotation, installed).get("/openapi.json").json()
        return document["paths"]["/"]["post"]

    listed = {
        each["name"]: each for each in operation(Annotated[Search, query(Search)])["parameters"]
    }
    assert [name for name, each in listed.items() if each["required"]] == ["text"]
    assert list(listed) == list(FOUND)
    assert (listed["limit"]["description"], listed["limit"]["schema"]["minimum"]) == ("How many", 1)
    listed = operation(Annotated[Client, headers(Client)])["parameters"]
    assert [(e["name"], e["in"]) for e in listed] == [("x-token", "header"), ("x-tag", "header")]
    assert operation(Annotated[Search, form(Search)])["requestBody"]["content"] == {
        URLENCODED["content-type"]: {"schema": {"$ref": "#/components/schemas/Search"}}
    }


def test_any_model_will_do_and_nothing_else():
    @dataclass
    class Point:
        x: float

    assert serve(Annotated[Point, query(Point)]).post("/?x=1.5").json() == {"x": 1.5}
    for wrong in int, list[Page], dict[str, str]:
        with pytest.raises(TypeError, match="named fields"):
            query(wrong)
    with pytest.raises(TypeError, match="strikt"):
        query(Page, strikt=True)
