"""Races a FastAPI route that takes and returns Structs against the same with pydantic's models."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

import tercel
from documents import constant
from race import Runner, Table, race, wanted

# The records in a request, and the requests in a round. None is a record that is in no list.
CASES = {"one record": (None, 200), "1,000 records": (1000, 5)}


def _record(number: int) -> dict[str, Any]:
    return {
        "id": number,
        "name": f"Customer {number}",
        "email": f"customer{number}@example.com",
        "balance": number * 1.25,
        "active": number % 3 > 0,
        "joined": datetime.fromtimestamp(1_700_000_000 + number * 3600, UTC),
        "tags": ["new", "mail"][: number % 3],
    }


def _app(base: Any, is_list: bool) -> Any:
    import annotated_types
    import fastapi

    from tercel.starlette import install

    class Customer(base):  # type: ignore[misc]
        id: Annotated[int, annotated_types.Ge(0)]
        name: Annotated[str, annotated_types.MaxLen(100)]
        email: str
        balance: float
        active: bool
        joined: datetime
        tags: list[str]

    async def echo(customers: Any) -> Any:
        return customers

    model = list[Customer] if is_list else Customer
    echo.__annotations__ = {"customers": model, "return": model}
    app = fastapi.FastAPI()
    if base is tercel.Struct:
        install(app)
    app.post("/")(echo)
    return app


async def _post(app: Any, data: bytes) -> bytes:
    """Calls the app as a server would, so that no client or socket is timed."""
    sent: list[dict[str, Any]] = []

    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": data}

    async def send(message: dict[str, Any]) -> None:
        sent.append(message)

    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(data))]
    scope = {"type": "http", "method": "POST", "path": "/", "query_string": b"", "headers": headers}
    await app(scope, receive, send)
    reply: bytes = sent[1]["body"]
    return reply


class _Server(Runner):
    """`call` is the app. A round's requests share one turn of the event loop."""

    loop: asyncio.Runner

    def run(self, inputs: Sequence[Any]) -> None:
        async def serve() -> None:
            for data in inputs:
                await _post(self.call, data)

        self.loop.run(serve())


def race_routes(seconds: float) -> None:
    import pydantic

    table = Table("A FastAPI route that takes and returns records")
    with asyncio.Runner() as _Server.loop:
        for case, (count, requests) in CASES.items():
            if not wanted(case):
                continue
            data = tercel.json.encode([*map(_record, range(count))] if count else _record(1))
            runners = {}
            for name, base in ("tercel", tercel.Struct), ("pydantic", pydantic.BaseModel):
                app = _app(base, count is not None)
                if _Server.loop.run(_post(app, data)) != data:
                    raise SystemExit(f"The route with {name} did not return what it was sent")
                runners[name] = _Server(app, constant([data] * requests))
            table.add(case, race(runners, seconds), requests)
    table.summarize()
