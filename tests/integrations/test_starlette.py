"""Responses and bodies, against Starlette and FastAPI themselves."""

import asyncio
import enum
import json
import subprocess
import sys
from collections import OrderedDict
from datetime import UTC, date, datetime
from typing import Annotated, Literal

import pytest

import tercel
from support.child import child_environment, run_code
from support.shared import ROOT
from tercel import Meta, Struct

fastapi = pytest.importorskip("fastapi")
httpx = pytest.importorskip("httpx")

import jsonschema
import pydantic
from fastapi.exceptions import RequestValidationError
from starlette import responses
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.routing import Route
from starlette.testclient import TestClient

from tercel.starlette import JSONResponse, StreamingJSONResponse, add_schemas, body


class Pet(Struct, rename="camel"):
    pet_name: str
    kind: Literal["cat", "dog"] = "cat"


class User(Struct, forbid_unknown_fields=True):
    name: str
    age: Annotated[int, Meta(ge=0)]
    pets: list[Pet] = []  # noqa: RUF012
    visits: dict[date, int] = {}  # noqa: RUF012


class Tree(Struct):
    children: list["Tree"]


class Model(pydantic.BaseModel):
    made_at: datetime = pydantic.Field(serialization_alias="madeAt")
    secret: pydantic.SecretStr


class Colour(enum.StrEnum):
    RED = "red"


class Text(str):
    pass


ADA = {"name": "ada", "age": 36, "pets": [{"petName": "tom", "kind": "cat"}], "visits": {}}
MODEL = Model(made_at=datetime(2020, 1, 2, tzinfo=UTC), secret="hidden")


@pytest.mark.parametrize(
    "content",
    [
        None,
        {"a": [1, 2.5, -0.0, 2**70, True, (), 'é\n"\x00\x7f\u2028😀']},
        {None: 1, True: 2, False: 3, 4: 4, 1.5: 5, Colour.RED: Colour.RED},
        OrderedDict(b=Text("text"), a=type("Number", (int,), {})(3)),
    ],
)
def test_the_response_is_starlettes(content):
    arguments = content, 201, {"x-a": "b"}, "application/problem+json"
    ours, theirs = JSONResponse(*arguments), responses.JSONResponse(*arguments)
    assert isinstance(ours, responses.JSONResponse)
    assert (ours.body, ours.raw_headers, ours.status_code) == (theirs.body, theirs.raw_headers, 201)


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ([float("nan")], ValueError),
        ([object()], TypeError),
        ({(1,): 2}, TypeError),
        ("\ud800", UnicodeEncodeError),
    ],
    ids=["nan", "object", "key", "surrogate"],
)
@pytest.mark.parametrize("response", [JSONResponse, responses.JSONResponse])
def test_it_refuses_what_is_not_json(response, content, error):
    with pytest.raises(error):
        response(content)


def test_floats_have_their_own_spelling_and_the_same_value():
    numbers = [1e16, 1e-5, 1e-7]
    assert JSONResponse(numbers).body == b"[1e16,0.00001,1e-7]"
    assert json.loads(JSONResponse(numbers).body) == numbers


def test_structs_and_models_as_content_and_as_what_a_route_returns():
    content = {"pets": [Pet("tom")], "model": MODEL}
    expected = {"pets": ADA["pets"], "model": fastapi.encoders.jsonable_encoder(MODEL)}
    app = fastapi.FastAPI(default_response_class=JSONResponse)
    app.get("/direct")(lambda: JSONResponse(content))
    app.get("/returned")(lambda: content)
    app.get("/model", response_model=Model)(lambda: MODEL)
    client = TestClient(app)
    assert client.get("/direct").json() == client.get("/returned").json() == expected
    assert client.get("/model").json() == {"madeAt": "2020-01-02T00:00:00Z", "secret": "*" * 10}


async def produce(items):
    for item in items:
        yield item


@pytest.mark.parametrize("source", [list, iter, produce])
@pytest.mark.parametrize("count", [0, 1, 2, 300])
@pytest.mark.parametrize("lines", [False, True])
def test_streaming(source, count, lines):
    pets, done = [Pet(f"{number}" * 200) for number in range(count)], []
    task = BackgroundTask(done.append, True)
    reply = TestClient(StreamingJSONResponse(source(pets), background=task, lines=lines)).get("/")
    encoder = tercel.json.Encoder()
    assert reply.content == (encoder.encode_lines(pets) if lines else encoder.encode(pets))
    assert reply.headers["content-type"] == f"application/{'x-ndjson' if lines else 'json'}"
    assert done


@pytest.mark.parametrize("lines", [False, True])
def test_streaming_holds_little_and_leaves_a_failed_array_open(lines):
    async def chunks_until_failure():
        chunks = []
        response = StreamingJSONResponse(produce([*["x" * 1000] * 500, object()]), lines=lines)
        with pytest.raises(TypeError):
            async for chunk in response.body_iterator:
                chunks.append(chunk)
        return chunks

    chunks = asyncio.run(chunks_until_failure())
    assert len(chunks[0]) == 1003 and max(map(len, chunks)) < 67_000
    assert len(chunks) == 500 if lines else not chunks[-1].endswith(b"]")


@pytest.mark.parametrize("content", [{"a": 1}, "text", 5])
def test_streaming_refuses_what_has_no_items(content):
    with pytest.raises(TypeError):
        StreamingJSONResponse(content)


read_user = body(User, max_size=200)


def fastapi_app():
    app = fastapi.FastAPI()

    @app.post("/")
    async def create(user: Annotated[User, read_user]):
        return user

    return app


def starlette_app():
    async def create(request):
        return JSONResponse(await read_user(request))

    return Starlette(routes=[Route("/", create, methods=["POST"])])


@pytest.fixture(params=[fastapi_app, starlette_app])
def client(request):
    return TestClient(request.param())


def test_a_valid_body(client):
    assert client.post("/", json=ADA).json() == ADA


def test_every_error_is_reported_at_its_field(client):
    wrong = {"age": -1, "pets": [{}, {"petName": 1}], "visits": {"2020-01-02": "x"}, "a - at `b": 0}
    reply = client.post("/", json=wrong)
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/json")
    assert [(each["type"], each["loc"], each["msg"]) for each in reply.json()["detail"]] == [
        ("value_error", ["body", "age"], "Expected `int` >= 0"),
        ("missing", ["body", "pets", 0, "petName"], "Object missing required field `petName`"),
        ("value_error", ["body", "pets", 1, "petName"], "Expected `str`, got `int`"),
        ("value_error", ["body", "visits", "2020-01-02"], "Expected `int`, got `str`"),
        ("extra_forbidden", ["body", "a - at `b"], "Object contains unknown field `a - at `b`"),
        ("missing", ["body", "name"], "Object missing required field `name`"),
    ]


def test_an_error_in_a_key_has_no_path_in_its_message(client):
    (detail,) = client.post("/", json={**ADA, "visits": {"soon": 1}}).json()["detail"]
    assert detail["loc"][:2] == ["body", "visits"]
    assert detail["msg"] == "Invalid RFC3339 encoded date"


@pytest.mark.parametrize(
    "data", [b"", b'{"name": ', b'{"name": "\xff"}', b'{"age": -1, x}', b"{} 1"]
)
def test_malformed_json(client, data):
    reply = client.post("/", content=data)
    assert (reply.status_code, reply.json()["detail"][0]["type"]) == (400, "json_invalid")


@pytest.mark.parametrize("send", [bytes, lambda data: iter([data])], ids=["sized", "chunked"])
def test_the_size_is_bounded(client, send):
    data = json.dumps(ADA).encode()
    assert client.post("/", content=send(data.ljust(200))).status_code == 200
    reply = client.post("/", content=send(data.ljust(201)))
    assert (reply.status_code, reply.json()) == (
        413,
        {"detail": "The body is larger than 200 bytes"},
    )


@pytest.mark.parametrize(
    ("length", "reads"), [(b"10", 3), (b"x", 3), (b"9" * 5000, 0)], ids=["short", "bad", "huge"]
)
def test_an_endless_body_is_not_read_on(length, reads):
    calls = []

    async def receive():
        calls.append(None)
        return {"type": "http.request", "body": b" " * 100, "more_body": True}

    request = fastapi.Request({"type": "http", "headers": [(b"content-length", length)]}, receive)
    with pytest.raises(Exception, match="413"):
        asyncio.run(read_user(request))
    assert len(calls) == reads


@pytest.mark.parametrize(
    ("kind", "status"),
    [
        ("text/plain", 415),
        ("text/plain; application/json", 415),
        ("", 415),
        ("Application/JSON; charset=utf-8", 200),
        ("application/merge-patch+json", 200),
    ],
)
def test_a_browser_must_say_that_it_sends_json(client, kind, status):
    headers = {"origin": "http://127.0.0.1", "content-type": kind}
    assert client.post("/", content=json.dumps(ADA), headers=headers).status_code == status


def test_each_spelling_of_the_dependency_and_reading_the_body_again():
    app = fastapi.FastAPI()
    lenient = body(User, strict=False, max_size=None)

    @app.post("/")
    async def create(
        request: fastapi.Request,
        first: Annotated[dict, fastapi.Depends(body())],
        second: User = lenient,
        third: User = fastapi.Depends(lenient),  # noqa: B008
    ):
        return [first, second.age, third.age, await request.json()]

    sent = {"name": "a", "age": "3"}
    assert TestClient(app).post("/", json=sent).json() == [sent, 3, 3, sent]
    assert TestClient(app).post("/", content=b"[" * 5000).status_code == 400


def test_an_apps_handlers_and_overrides_apply():
    app = fastapi_app()
    app.add_exception_handler(RequestValidationError, lambda _, e: JSONResponse(len(e.errors())))
    assert TestClient(app).post("/", json={}).json() == 2
    app.dependency_overrides[read_user] = lambda: "replaced"
    assert TestClient(app).post("/").json() == "replaced"


def test_openapi():
    app, router = fastapi.FastAPI(), fastapi.APIRouter()
    add_schemas(app)

    def owner(user: Annotated[User, read_user]):
        return user

    @router.put("/users/{number:int}", status_code=201, response_model=None)
    def put(number: int, user: Annotated[User, fastapi.Depends(owner)]) -> list[Pet]: ...

    @router.post("/trees", response_model=None)
    def plant(tree: Annotated[Tree, body(Tree)]) -> JSONResponse: ...

    @router.post("/hidden", include_in_schema=False)
    def hidden(tree: Annotated[Tree, body(Tree)]): ...

    app.include_router(router, prefix="/v1")
    document = TestClient(app).get("/openapi.json").json()
    assert document == app.openapi()
    fastapi.openapi.models.OpenAPI.model_validate(document)
    assert list(document["paths"]) == ["/v1/users/{number}", "/v1/trees"]

    def accepts(part, value):
        schema = part["content"]["application/json"]["schema"]
        return jsonschema.Draft202012Validator({**document, **schema}).is_valid(value)

    users, trees = (
        document["paths"]["/v1/users/{number}"]["put"],
        document["paths"]["/v1/trees"]["post"],
    )
    assert accepts(users["requestBody"], ADA) and not accepts(
        users["requestBody"], {**ADA, "age": -1}
    )
    assert accepts(users["responses"]["201"], ADA["pets"]) and not accepts(
        users["responses"]["201"], [{}]
    )
    assert accepts(trees["requestBody"], {"children": [{"children": []}]})
    assert not accepts(trees["requestBody"], {"children": [{}]})
    for data in b"{", b"{}":
        reply = TestClient(app).post("/v1/trees", content=data)
        assert accepts(trees["responses"][str(reply.status_code)], reply.json())


def test_openapi_keeps_a_model_that_has_the_name_of_a_struct():
    app = fastapi_app()
    app.get("/model", response_model=pydantic.create_model("User", id=(int, ...)))(lambda: None)
    add_schemas(app)
    document = app.openapi()
    schemas = document["components"]["schemas"]
    assert (schemas["User"]["required"], schemas["tercel.User"]["required"]) == (
        ["id"],
        ["name", "age"],
    )
    content = document["paths"]["/"]["post"]["requestBody"]["content"]
    assert content["application/json"]["schema"] == {"$ref": "#/components/schemas/tercel.User"}


def test_starlette_without_fastapi():
    code = """
import asyncio, sys
sys.modules["fastapi"] = None
from starlette.requests import Request
from tercel.starlette import JSONResponse, body
async def receive():
    return {"type": "http.request", "body": b"[1]"}
request = Request({"type": "http", "headers": []}, receive)
print(JSONResponse(asyncio.run(body(set[int])(request))).body)
"""
    assert run_code(code) == "b'[1]'\n"


def test_the_example_under_uvicorn():
    pytest.importorskip("uvicorn")
    code = """if True:
        import socket, uvicorn
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config("shop:app", access_log=False)).run([listener])
    """
    options = {"cwd": ROOT / "examples", "env": child_environment(), "stdout": subprocess.PIPE}
    server = subprocess.Popen([sys.executable, "-c", code], **options)
    try:
        with server.stdout:
            port = int(server.stdout.readline())
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False
        ) as client:
            order = {"customer": "ada", "items": [{"name": "tea", "price": "1.10", "count": 3}]}
            placed = client.post("/orders", json=order)
            assert (placed.status_code, placed.json()["total"]) == (201, "3.30")
            assert client.get("/orders/1").content == placed.content
            assert client.get("/orders").content == placed.content + b"\n"
            assert "margin" not in placed.json()
            assert client.get("/receipts?customer=ada").json() == [placed.json()]
            assert client.get("/receipts?limit=0").status_code == 422
            assert client.get("/orders/2").status_code == 404
            assert client.post("/orders", content=b"{").status_code == 400
            assert len(client.post("/orders", json={"items": [{}]}).json()["detail"]) == 3
            assert {"Order", "Item", "Receipt"} <= set(
                client.get("/openapi.json").json()["components"]["schemas"]
            )
            assert client.post("/orders", content=iter([b" " * 40_000] * 2)).status_code == 413
    finally:
        server.terminate()
        server.wait(30)
