"""One app, written with pydantic's models and with Structs, and its OpenAPI document."""

import enum
import importlib
import json
import random
import subprocess
import sys
from collections import Counter
from datetime import UTC, date, datetime
from typing import Annotated, Literal
from uuid import UUID

import pytest

from tercel import Struct

fastapi = pytest.importorskip("fastapi")
pytest.importorskip("httpx")

import jsonschema
import pydantic
from annotated_types import Ge, Gt, Le, MaxLen, MinLen
from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException
from fastapi.openapi.utils import get_openapi
from fastapi.testclient import TestClient

from tercel.starlette import body, install, query


class Size(enum.Enum):
    SMALL = "S"
    LARGE = "L"


def make_app(base):
    """The two apps differ in `base` and in the calls of `install`."""
    closed = {"forbid_unknown_fields": True} if base is Struct else {"extra": "forbid"}

    class Line(base):
        name: Annotated[str, MinLen(1), MaxLen(5)]
        price: Annotated[float, Gt(0)]
        count: Annotated[int, Ge(1), Le(9)] = 1
        size: Size = Size.SMALL
        note: str | None = None

    class Order(base, **closed):
        """What a customer asks for."""

        id: UUID
        placed: datetime
        lines: Annotated[list[Line], MaxLen(3)]
        channel: Literal["web", "shop"] = "web"
        due: date | None = None
        gift: bool = False
        stock: dict[str, int] | None = None

    class Public(base):
        name: str

    class Account(Public):
        password: str

    class Problem(base):
        detail: str

    class Page(base):
        limit: Annotated[int, Ge(1), Le(9)] = 5
        size: Size | None = None

    app, router = FastAPI(title="Shop"), APIRouter(prefix="/lines")
    if base is Struct:
        install(app)
        install(router)

    @app.put("/orders/{number}", status_code=201, responses={404: {"model": Problem}})
    def put_order(number: int, order: Order, urgent: bool = False) -> Order:
        if number == 3:
            raise HTTPException(404, "No such order")
        return order

    @app.post("/accounts")
    async def sign_up(account: Account) -> Public:
        return account

    @app.post("/pair")
    async def pair(line: Line, account: Account, rank: Annotated[int, Body(ge=2)]) -> list[Line]:
        return [line] * rank

    @app.get("/page")
    async def page(page: Annotated[Page, Depends()]) -> Page:
        return page

    @router.post("/optional")
    async def optional(line: Line | None = None) -> Line | None:
        return line

    @router.post("/named", response_model=dict[str, Line])
    async def named(lines: list[Line]):
        return {each.name: {"name": each.name, "price": each.price} for each in lines}

    filters = [
        {"exclude_none": True},
        {"exclude_defaults": True},
        {"include": {"id": True, "lines": {0: {"name", "price"}}}},
        {"exclude": {"id": True, "lines": {"__all__": {"size"}, -1: True}}},
    ]
    for number, options in enumerate(filters):

        @router.post(f"/{number}", **{f"response_model_{k}": v for k, v in options.items()})
        async def filtered(order: Order) -> Order:
            return order

    @router.get("/unset", response_model=Line, response_model_exclude_unset=True)
    async def unset(count: int = 1):
        return {"name": "tea", "price": 1, "count": min(max(count, 1), 9)}

    app.include_router(router)
    return app


FORMATS = {
    "uuid": str(UUID(int=7)),
    "date-time": "2020-01-02T03:04:05Z",
    "date": "2020-01-02",
}


class Requests:
    """Values that mostly fit a document's schemas. None is one that only lax parsing takes."""

    def __init__(self, document, seed):
        self._schemas, self._random = document["components"]["schemas"], random.Random(seed)

    def _slips(self):
        return self._random.random() < 0.04

    def value(self, schema, as_text=False):
        rng = self._random
        if "$ref" in schema:
            return self.value(self._schemas[schema["$ref"].rpartition("/")[2]], as_text)
        if choices := schema.get("anyOf", schema.get("allOf")):
            return self.value(rng.choice(choices), as_text)
        if self._slips():
            return "junk" if as_text else rng.choice([None, [], {}, [[]]])
        if "enum" in schema:
            return "other" if self._slips() else rng.choice(schema["enum"])
        match schema["type"]:
            case "object":
                return self._object(schema)
            case "array":
                return [self.value(schema["items"]) for _ in range(rng.choice([0, 1, 2, 3, 4]))]
            case "string":
                size = rng.choice([0, 6]) if self._slips() else rng.randint(1, 5)
                return FORMATS.get(schema.get("format")) or "é" * size
            case "integer":
                return rng.choice([0, 10]) if self._slips() else rng.randint(2, 9)
            case "number":
                return rng.choice([0, -1.5]) if self._slips() else rng.randint(1, 99) / 4
            case "boolean":
                return rng.random() < 0.5
        return None

    def _object(self, schema):
        if isinstance(others := schema.get("additionalProperties"), dict):
            return {key: self.value(others) for key in "ab"}
        required = schema.get("required", ())
        keys = [k for k in schema["properties"] if k in required or self._random.random() < 0.5]
        made = {key: self.value(schema["properties"][key]) for key in keys if not self._slips()}
        return made | ({"unknown": 1} if self._slips() else {})

    def request(self, path, operation):
        texts = {"path": {}, "query": {}}
        for each in operation.get("parameters", ()):
            value = self.value(each["schema"], as_text=True)
            if value is not None and (each["required"] or self._random.random() < 0.7):
                texts[each["in"]][each["name"]] = value
        request = {"url": path.format(**texts["path"]), "params": texts["query"]}
        if "requestBody" in operation and not self._slips():
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            request["content"] = json.dumps(self.value(schema))
            request["headers"] = {"content-type": "application/json"}
        return request


def outcome(reply, long_lists=()):
    """Of a list that is too long, pydantic reports only that, and tercel only its bad items."""
    if reply.status_code != 422:
        return reply.status_code, reply.json()
    errors = set()
    for each in reply.json()["detail"]:
        within = [place for place in long_lists if each["loc"][:-1][: len(place)] == place]
        errors.add(("too_long", *within[0]) if within else (each["type"], *each["loc"]))
    return 422, errors


def long_lists(reply):
    details = reply.json()["detail"] if reply.status_code == 422 else ()
    return [each["loc"] for each in details if each["type"] == "too_long"]


def fits(document, schema, value):
    return jsonschema.Draft202012Validator({**document, **schema}).is_valid(value)


def test_both_apps_answer_alike():
    statuses = Counter()
    with TestClient(make_app(Struct)) as ours, TestClient(make_app(pydantic.BaseModel)) as theirs:
        document = ours.get("/openapi.json").json()
        requests = Requests(document, seed=1)
        for path, operations in document["paths"].items():
            ((method, operation),) = operations.items()
            for _ in range(30):
                request = requests.request(path, operation)
                reply, expected = ours.request(method, **request), theirs.request(method, **request)
                assert outcome(reply, long_lists(expected)) == outcome(expected), request
                statuses[reply.status_code] += 1
                # A filter may leave out a required field.
                if not path[-1].isdigit():
                    content = operation["responses"][str(reply.status_code)]["content"]
                    assert fits(document, content["application/json"]["schema"], reply.json())
    assert statuses[200] > 80 and statuses[422] > 80 and statuses[201]


def test_the_documents_agree():
    app = make_app(Struct)
    ours, theirs = app.openapi(), make_app(pydantic.BaseModel).openapi()
    schemas = ours["components"]["schemas"]
    names = {name.partition("-")[0] for name in theirs["components"]["schemas"]}
    assert set(schemas) == names | {"HTTPRefusal"}
    assert schemas["Order"]["description"] == "What a customer asks for."
    assert schemas["Order"]["properties"]["placed"] == {"type": "string", "format": "date-time"}
    for path, operations in theirs["paths"].items():
        ((method, expected),) = operations.items()
        operation = ours["paths"][path][method]
        assert operation["operationId"] == expected["operationId"]
        assert [(e["name"], e["in"], e["required"]) for e in operation.get("parameters", ())] == [
            (e["name"], e["in"], e["required"]) for e in expected.get("parameters", ())
        ]
        more = {"400", "413", "415"} if "requestBody" in expected else set()
        assert set(operation["responses"]) == set(expected["responses"]) | more
        for status in more | {"422"}:
            assert "$ref" in operation["responses"][status]["content"]["application/json"]["schema"]
    assert (
        "Order" in get_openapi(title="Own", version="1", routes=app.routes)["components"]["schemas"]
    )


class Tree(Struct):
    size: Size
    heights: list[Annotated[int, Ge(0)]] = []  # noqa: RUF012
    label: str | None = None


class Choice(Struct):
    size: Size


def test_shared_classes_keep_their_names():
    class Shirt(pydantic.BaseModel):
        size: Size

    app = FastAPI()
    install(app)

    @app.post("/trees")
    def plant(tree: Tree, choice: Annotated[Choice, query(Choice)]) -> Tree: ...

    @app.post("/shirts")
    def sew(shirt: Shirt) -> Shirt: ...

    @app.post("/old")
    def old(tree: Annotated[Tree, body(Tree)]): ...

    schemas = app.openapi()["components"]["schemas"]
    assert {name for name in schemas if "Error" not in name} == {
        *("Tree", "Shirt", "Size", "Choice", "HTTPRefusal")
    }


def test_a_struct_and_a_model_of_one_name():
    app = FastAPI()
    install(app)
    app.get("/ours", response_model=Choice)(lambda: None)
    app.get("/theirs", response_model=pydantic.create_model("Choice", id=(int, ...)))(lambda: None)
    document = app.openapi()
    for path, value in ("/ours", {"size": "S"}), ("/theirs", {"id": 1}):
        content = document["paths"][path]["get"]["responses"]["200"]["content"]
        assert fits(document, content["application/json"]["schema"], value)


def test_the_document_is_valid():
    pytest.importorskip("openapi_spec_validator").validate(make_app(Struct).openapi())


def test_a_generated_client_works(tmp_path, monkeypatch):
    pytest.importorskip("openapi_python_client")
    app = make_app(Struct)
    (tmp_path / "openapi.json").write_text(json.dumps(app.openapi()))
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    command += ["--path", "openapi.json", "--config", "config.json", "--meta", "none"]
    subprocess.run(command, cwd=tmp_path, check=True)
    monkeypatch.syspath_prepend(tmp_path)
    models = importlib.import_module("shop_client.models")
    put = importlib.import_module("shop_client.api.default.put_order_orders_number_put").sync
    client = importlib.import_module("shop_client").Client("").set_httpx_client(TestClient(app))
    lines = [models.Line(name="tea", price=1.5, size=models.Size.L)]
    order = models.Order(id=UUID(int=7), placed=datetime(2020, 1, 2, tzinfo=UTC), lines=lines)
    answer = put(1, client=client, body=order)
    assert (answer.placed, answer.lines[0].size) == (order.placed, models.Size.L)
    assert put(3, client=client, body=order).detail == "No such order"
    lines[0].price = 0
    assert put(1, client=client, body=order).detail[0].loc == ["body", "lines", 0, "price"]
