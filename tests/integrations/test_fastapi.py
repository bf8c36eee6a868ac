"""Routes that take and return Structs, after `install`."""

import asyncio
import functools
import gzip
import json
from collections.abc import AsyncIterable, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace
from typing import Annotated, Any, Literal

import pytest

from tercel import After, Codec, EncodeError, Invalid, Meta, Struct, computed, field

fastapi = pytest.importorskip("fastapi")
pytest.importorskip("httpx")

import pydantic
from fastapi import APIRouter, BackgroundTasks, Body, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError, ResponseValidationError
from fastapi.routing import APIRoute
from fastapi.testclient import TestClient
from starlette.responses import JSONResponse

import tercel.starlette
from tercel.starlette import body, form, install


class Item(Struct):
    name: str
    count: Annotated[int, Meta(ge=1)] = 1


class Public(Struct):
    name: str


class Private(Public):
    password: str


class Team(Struct):
    members: list[Public]


class Model(pydantic.BaseModel):
    size: int


TEA = {"name": "tea", "count": 1}


@pytest.fixture
def app():
    app = FastAPI()
    install(app, max_size=10_000)
    return app


@pytest.fixture
def client(app):
    return TestClient(app)


@pytest.fixture
def echo(app):
    @app.post("/")
    async def echo(item: Item) -> Item:
        assert type(item) is Item
        return item


def faults(reply):
    assert reply.status_code == 422, reply.text
    return [(each["type"], *each["loc"]) for each in reply.json()["detail"]]


def test_a_struct_goes_in_and_comes_out(echo, client):
    reply = client.post("/", json={"name": "tea"})
    assert reply.content == b'{"name":"tea","count":1}'
    assert dict(reply.headers) == {"content-length": "24", "content-type": "application/json"}


def test_the_bytes_are_not_parsed_by_anything_else(app, client):
    class Price(Struct):
        exact: Decimal
        cents: Annotated[str, Codec(int, decode=str, encode=int)]

    @app.post("/")
    def echo(prices: "dict[str, Item] | None" = None, *, price: Price) -> Price:
        assert price.cents == "5"
        return price

    sent = b'{"price":{"exact":0.12345678901234567890123,"cents":5}}'
    reply = client.post("/", content=sent, headers={"content-type": "application/json"})
    assert reply.json() == {"exact": "0.12345678901234567890123", "cents": 5}


@pytest.mark.parametrize("kind", ["application/json", "text/plain", None])
@pytest.mark.parametrize(
    "data", [b'{"name": ', b'{"name": "\xff"}', b'{"count": 0, x}', b"{} 1", b" ", b"[" * 5000]
)
def test_malformed_json(echo, client, data, kind):
    reply = client.post("/", content=data, headers={"content-type": kind} if kind else {})
    assert (reply.status_code, reply.json()["detail"][0]["type"]) == (400, "json_invalid")


@pytest.mark.parametrize("value", [b"1e999", b"NaN", b'"\\ud800"', b"9" * 5000, b"[[]]", b"-0.0"])
def test_no_value_makes_the_error_itself_fail(echo, client, value):
    data = b'{"name": 1, "count": %b}' % value
    reply = client.post("/", content=data, headers={"content-type": "application/json"})
    assert reply.status_code in (400, 422)


@pytest.mark.parametrize("send", [bytes, lambda data: iter([data])], ids=["sized", "chunked"])
def test_the_size_is_bounded(echo, client, send):
    data = json.dumps(TEA).encode()
    assert client.post("/", content=send(data.ljust(10_000))).json() == TEA
    assert client.post("/", content=send(data.ljust(10_001))).status_code == 413


def test_a_browser_must_say_that_it_sends_json(echo, client):
    headers = {"origin": "http://127.0.0.1"}
    assert client.post("/", json=TEA, headers=headers).status_code == 200
    assert client.post("/", content=json.dumps(TEA), headers=headers).status_code == 415


@pytest.mark.parametrize("annotation", [Item, Annotated[Any, body()], Annotated[Any, form(Item)]])
def test_a_client_that_disconnects(app, annotation):
    @app.post("/")
    async def take(item: annotation): ...

    waiting = [{"type": "http.request", "body": b"{", "more_body": True}]
    sent = []

    async def receive():
        return waiting.pop() if waiting else {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": "/", "headers": [], "query_string": b""}
    asyncio.run(app(scope, receive, send))
    assert sent[0]["status"] == 400


def test_the_errors_of_path_query_and_body_come_together(app, client):
    @app.put("/{number}")
    def put(number: int, limit: int, items: list[Item]): ...

    reply = client.put("/x", json=[{"count": 0}, 5])
    assert faults(reply) == [
        ("int_parsing", "path", "number"),
        ("missing", "query", "limit"),
        ("greater_than_equal", "body", 0, "count"),
        ("missing", "body", 0, "name"),
        ("model_attributes_type", "body", 1),
    ]
    assert reply.json()["detail"][2] == {
        "type": "greater_than_equal",
        "loc": ["body", 0, "count"],
        "msg": "Expected `int` >= 1",
        "input": 0,
        "ctx": {"ge": 1},
    }


def test_a_validators_own_code_and_a_secret(app, client):
    def refuse(text):
        error = Invalid("Too {weak}", code="weak")
        error.context = {"odd": object, "nan": float("nan")}
        raise error

    class Login(Struct):
        password: Annotated[str, After(refuse)] = field(secret=True)

    @app.post("/")
    def log_in(login: Login): ...

    reply = client.post("/", json={"password": "hunter2"})
    assert faults(reply) == [("weak", "body", "password")]
    assert "hunter2" not in reply.text


def test_an_apps_handler_and_the_request_still_see_json(app, client):
    @app.post("/")
    async def both(item: Item, request: Request):
        return [item, await request.json(), (await request.body()).decode()]

    app.add_exception_handler(RequestValidationError, lambda _, error: JSONResponse(error.body))
    assert client.post("/", json={"count": 2}).json() == {"count": 2}
    for headers in {}, {"content-type": "application/json"}:
        reply = client.post("/", content=b'{"name": "tea"}', headers=headers)
        assert reply.json() == [TEA, {"name": "tea"}, '{"name": "tea"}']


def test_an_optional_body(app, client):
    @app.post("/optional")
    def optional(item: Item | None = None) -> Item | None:
        return item

    @app.post("/required")
    def required(item: Item): ...

    assert client.post("/optional", headers={"origin": "http://127.0.0.1"}).content == b"null"
    assert client.post("/optional", content=b"null").content == b"null"
    assert client.post("/optional", json=TEA).json() == TEA
    assert faults(client.post("/required")) == [("missing", "body")]


def test_several_bodies_are_embedded(app, client):
    @app.post("/")
    def several(
        item: Item,
        model: Model,
        rank: Annotated[int, Body()],
        others: list[Item] = Body([], alias="more", max_length=1),  # noqa: B008
    ):
        return [item, model, rank, others]

    sent = {"item": TEA, "model": {"size": 1}, "rank": 2, "more": [TEA]}
    assert client.post("/", json=sent).json() == list(sent.values())
    assert faults(client.post("/", json={"item": {}, "model": {}, "more": [TEA] * 2})) == [
        ("missing", "body", "item", "name"),
        ("missing", "body", "model", "size"),
        ("missing", "body", "rank"),
        ("too_long", "body", "more"),
    ]
    assert ("missing", "body", "item") in faults(client.post("/", json=[]))
    headers = {"content-type": "application/json"}
    assert client.post("/", content=b'{"item": {', headers=headers).status_code == 400


@pytest.mark.parametrize("kind", ["function", "coroutine", "generator", "async generator", "class"])
def test_a_dependency_takes_the_body_once_and_can_be_overridden(app, client, kind):
    calls = []

    def function(item: Item):
        calls.append(item)
        return item

    async def coroutine(item: Item):
        return function(item)

    def generator(item: Item):
        yield function(item)

    async def async_generator(item: Item):
        yield function(item)

    class Holder:
        def __init__(self, item: Item):
            self.name = function(item).name

    inner = locals().get(kind.replace(" ", "_"), Holder)

    def outer(value: Annotated[Any, Depends(inner)]):
        return value.name

    @app.post("/", dependencies=[Depends(inner)])
    def take(name: str = Depends(outer)):
        return name

    assert (client.post("/", json=TEA).json(), calls) == ("tea", [Item("tea")])
    assert set(faults(client.post("/", json={}))) == {("missing", "body", "name")}
    app.dependency_overrides[print] = repr
    assert client.post("/", json=TEA).json() == "tea"
    app.dependency_overrides[inner] = lambda: Item("other")
    assert client.post("/").json() == "other"


def test_a_union_needs_no_tags(app, client):
    @app.post("/")
    def echo(values: list[Team | Item]) -> list[Team | Item]:
        return values

    assert client.post("/", json=[TEA, {"members": []}]).json() == [TEA, {"members": []}]
    assert client.post("/", json=[{}]).status_code == 422


@pytest.mark.parametrize("value", [{"name": "a"}, {"name": "a", "password": "b"}])
def test_a_union_takes_the_member_that_requires_most(app, client, value):
    @app.post("/")
    def echo(either: Public | Private) -> Public | Private:
        return either

    app.get("/", response_model=Public | Item)(lambda: Item("tea"))
    assert client.post("/", json=value).json() == value
    assert client.get("/").json() == TEA


@pytest.mark.parametrize(
    "value",
    [
        Private("ada", "hunter2"),
        {"name": "ada", "password": "hunter2"},
        SimpleNamespace(name="ada", password="hunter2"),
        Item("ada"),
    ],
    ids=["subclass", "dict", "row", "another Struct"],
)
def test_only_the_declared_fields_are_sent(app, client, value):
    @app.get("/one")
    def one() -> Public:
        return value

    app.get("/many", response_model=list[Public])(lambda: iter([value]))
    app.get("/team", response_model=Team)(lambda: {"members": [value]})
    assert client.get("/one").json() == {"name": "ada"}
    assert client.get("/many").json() == [{"name": "ada"}]
    assert client.get("/team").json() == {"members": [{"name": "ada"}]}


@pytest.mark.parametrize(
    ("model", "value"),
    [
        (Public, None),
        (Public, "hunter2"),
        (Public, [Private("ada", "hunter2")]),
        (Public, {"password": "hunter2"}),
        (Team, Private("ada", "hunter2")),
        (list[Public], Private("ada", "hunter2")),
        (Team, Team([{"password": "hunter2"}])),
        (Team, Team([Model(size=1)])),
        (Team, Team(Private("ada", "hunter2"))),
    ],
)
def test_a_response_of_the_wrong_class_is_a_server_error(app, client, model, value):
    app.get("/", response_model=model)(lambda: value)
    with pytest.raises((ResponseValidationError, EncodeError)):
        client.get("/")


@pytest.mark.parametrize("awaits", [False, True])
def test_statuses_cookies_headers_and_background_tasks(app, client, awaits):
    done = []

    def stamp(response: Response):
        response.headers["x-stamp"] = "1"

    def make(status: int, reply: Response, tasks: BackgroundTasks) -> Item:
        reply.status_code = status or None
        reply.set_cookie("a", "1")
        reply.set_cookie("b", "2")
        tasks.add_task(done.append, status)
        return Item("tea")

    @functools.wraps(make)
    async def make_later(**values):
        return make(**values)

    app.get("/", status_code=201, dependencies=[Depends(stamp)])(make_later if awaits else make)
    app.get("/plain", response_model=Item, dependencies=[Depends(stamp)])(lambda: TEA)
    app.get("/own", response_model=Item)(lambda: Response(b"mine", 202))
    reply = client.get("/?status=0")
    assert (reply.status_code, reply.json(), reply.headers["x-stamp"]) == (201, TEA, "1")
    assert dict(reply.cookies) == {"a": "1", "b": "2"}
    assert client.get("/?status=202").status_code == 202
    assert client.get("/?status=304").content == b""
    assert done == [0, 202, 304]
    assert client.get("/plain").headers["x-stamp"] == "1"
    assert client.get("/own").content == b"mine"


def test_a_plain_function_runs_outside_the_event_loop(app, client):
    @app.get("/")
    def blocking() -> Item:
        with pytest.raises(RuntimeError):
            asyncio.get_running_loop()
        return Item("tea")

    assert client.get("/").json() == TEA


class Envelope(JSONResponse):
    def render(self, content):
        return super().render({"data": content})


def test_routers_and_their_classes_of_response(app, client):
    inner, outer, other = APIRouter(prefix="/inner"), APIRouter(), APIRouter()
    for router in inner, other:
        install(router)

        @router.post("/echo", response_model_exclude={"count"})
        def filtered(item: Item) -> Item:
            return item

        @router.post("/")
        def echo(item: Item) -> Public:
            return Private(item.name, "hunter2")

    outer.include_router(inner, prefix="/outer")
    app.include_router(outer)
    app.include_router(other, default_response_class=Envelope)
    assert client.post("/outer/inner/", json=TEA).json() == {"name": "tea"}
    assert client.post("/outer/inner/echo", json=TEA).json() == {"name": "tea"}
    assert client.post("/outer/inner/", content=b"{").status_code == 400
    assert client.post("/", json=TEA).json() == {"data": {"name": "tea"}}


def test_an_apps_own_class_of_route():
    class Inflating(Request):
        async def body(self):
            return gzip.decompress(await super().body())

    class Route(APIRoute):
        def get_route_handler(self):
            proceed = super().get_route_handler()

            async def handle(request):
                return await proceed(Inflating(request.scope, request.receive))

            return handle

    app = FastAPI()
    app.router.route_class = Route
    install(app)
    install(app, max_size=100, strict=False)

    @app.post("/")
    def echo(item: Item) -> Item:
        return item

    client, headers = TestClient(app), {"content-type": "application/json"}
    data = b'{"name": "tea", "count": "1"}'
    assert client.post("/", content=gzip.compress(data), headers=headers).json() == TEA
    assert client.post("/", content=gzip.compress(data.ljust(101))).status_code == 413


def test_filters_know_renamed_flattened_and_computed_fields(app, client):
    class Stamp(Struct):
        at: datetime | None = None

    class Entry(Struct, rename="camel"):
        long_name: str
        stamp: Stamp = field(flatten=True)

        @computed
        def size(self) -> int:
            return len(self.long_name)

    def route(path, **options):
        app.get(path, response_model=Entry, **options)(lambda: Entry("ab", Stamp()))
        return client.get(path).json()

    assert route("/a", response_model_exclude={"long_name", "size"}) == {"at": None}
    assert route("/b", response_model_exclude_unset=True) == {"longName": "ab", "size": 2}
    assert route("/c", response_model_by_alias=False) == {"long_name": "ab", "at": None, "size": 2}


@pytest.mark.skipif(not hasattr(fastapi, "sse"), reason="this FastAPI does not stream generators")
def test_the_items_of_a_generator(app, client):
    @app.post("/")
    def repeat(item: Item) -> Iterable[Public]:
        yield from [Private(item.name, "hunter2")] * item.count

    @app.get("/")
    async def produce() -> AsyncIterable[Public]:
        yield Private("ada", "hunter2")

    assert client.post("/", json=TEA | {"count": 2}).content == b'{"name":"tea"}\n' * 2
    assert client.get("/").content == b'{"name":"ada"}\n'


def test_other_routes_and_other_apps_are_unchanged(app):
    def echo(model: Model, since: datetime = datetime(2020, 1, 1, tzinfo=UTC)) -> Model:
        return model

    plain = FastAPI()
    for each in app, plain:
        each.post("/")(echo)
    assert type(plain.routes[-1]) is APIRoute and app.routes[-1].endpoint is echo
    assert app.openapi() == plain.openapi()
    for data in b'{"size": "1"}', b"{", b"{}", b" " * 20_000:
        ours, theirs = (
            TestClient(each).post("/", content=data, headers={"content-type": "application/json"})
            for each in (app, plain)
        )
        assert (ours.status_code, ours.content) == (theirs.status_code, theirs.content)


def test_mistakes_are_refused_at_once(app, monkeypatch):
    with pytest.raises(TypeError, match="FastAPI app or an APIRouter, got str"):
        install("app")
    with pytest.raises(TypeError, match="strikt"):
        install(app, strikt=False)
    with pytest.raises(ValueError, match="max_size"):
        install(app, max_size=0)
    monkeypatch.delattr(APIRoute, "get_route_handler")
    with pytest.raises(RuntimeError, match=f"FastAPI {fastapi.__version__}.*get_route_handler"):
        install(app)


def test_a_response_of_an_unknown_class_is_a_plain_type_error():
    with pytest.raises(TypeError, match="type object is not JSON serializable") as caught:
        tercel.starlette.JSONResponse([object()])
    assert type(caught.value) is TypeError


def test_a_forgotten_install_is_named(app):
    def take(item: Item): ...

    router, late = APIRouter(), FastAPI()
    for each in router, late:
        each.post("/items")(take)
    with pytest.raises(TypeError, match=r"`item` of the route '/items'.*install"):
        app.include_router(router)
    with pytest.raises(TypeError, match="before adding the route"):
        install(late)


def test_the_dependency_of_an_including_router_takes_a_struct(app, client):
    router, seen = APIRouter(), []

    def note(item: Item):
        seen.append(item)

    router.post("/")(lambda: None)
    app.include_router(router, dependencies=[Depends(note)])
    assert faults(client.post("/", json={})) == [("missing", "body", "name")]
    assert (client.post("/", json=TEA).status_code, seen) == (200, [Item("tea")])


def test_a_returned_instance_is_not_validated_again(app, client):
    class Note(Struct):
        text: Annotated[str, After(lambda text: text + "!")]

    class Signed(Note):
        author: str

    app.get("/", response_model=list[Note])(lambda: [Note("a"), Signed("b", "ada")])
    assert client.get("/").json() == [{"text": "a"}, {"text": "b"}]


@pytest.mark.parametrize("model", [Any, dict, dict[str, Any], dict[str, list[Any]]])
def test_a_struct_where_any_value_may_be_returned(app, client, model):
    plain = FastAPI()
    for each in app, plain:
        each.get("/", response_model=model)(lambda: {"items": [Item("tea"), Model(size=1)]})
    assert client.get("/").json() == {"items": [TEA, {"size": 1}]}
    assert app.openapi() == plain.openapi()


def test_the_options_of_body_stay_with_their_parameter(app, client):
    class Cat(Struct):
        kind: Literal["cat"]

    class Dog(Struct):
        kind: Literal["dog"]

    @app.post("/pets")
    def pet(pet: Annotated[Cat | Dog, Body(discriminator="kind")]) -> Cat | Dog:
        return pet

    @app.post("/items")
    def item(item: Annotated[Item, Body(description="Any")] = Item("tea")) -> Item:  # noqa: B008
        return item

    assert client.post("/pets", json={"kind": "dog"}).json() == {"kind": "dog"}
    assert faults(client.post("/pets", json={"kind": "eel"})) == [("union_tag_invalid", "body")]
    assert faults(client.post("/pets", json={})) == [("union_tag_not_found", "body")]
    assert client.post("/items").json() == TEA
    assert not {"default", "description"} & app.openapi()["components"]["schemas"]["Item"].keys()


def test_a_missing_item_has_its_index(app, client):
    @app.post("/")
    def take(pair: tuple[Item, int]): ...

    assert faults(client.post("/", json=[TEA])) == [("missing", "body", 1)]
