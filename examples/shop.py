"""A small FastAPI app. Run it with `uvicorn --app-dir examples shop:app`, and open /docs."""

from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from typing import Annotated

from fastapi import FastAPI, HTTPException

from tercel import Meta, Struct, field
from tercel.starlette import StreamingJSONResponse, install, query


class Item(Struct):
    """One line of an order."""

    name: Annotated[str, Meta(min_length=1)]
    price: Annotated[Decimal, Meta(ge=0, le=1_000_000)]
    count: Annotated[int, Meta(gt=0, le=1000)] = 1


class Order(Struct, forbid_unknown_fields=True):
    customer: str
    items: Annotated[list[Item], Meta(min_length=1)]


class Receipt(Struct):
    number: int
    placed: datetime
    total: Decimal
    order: Order


class Sale(Receipt):
    """What the shop keeps. A route that is declared to return a Receipt sends no more than that."""

    margin: Decimal = field(secret=True)


class Search(Struct):
    customer: str | None = None
    limit: Annotated[int, Meta(ge=1, le=100)] = 20


class Problem(Struct):
    detail: str


app = FastAPI(title="Shop")
install(app, max_size=64 << 10)
sales: dict[int, Sale] = {}


@app.post("/orders", status_code=201)
async def place_order(order: Order) -> Receipt:
    total = sum((item.price * item.count for item in order.items), Decimal())
    number = len(sales) + 1
    sales[number] = Sale(number, datetime.now(UTC), total, order, margin=total / 5)
    return sales[number]


@app.get("/orders/{number}", responses={404: {"model": Problem}})
async def show_order(number: int) -> Receipt:
    if number not in sales:
        raise HTTPException(404, f"There is no order {number}")
    return sales[number]


@app.get("/receipts")
async def find_receipts(search: Annotated[Search, query(Search)]) -> list[Receipt]:
    found = (sale for sale in sales.values() if search.customer in (None, sale.order.customer))
    return list(islice(found, search.limit))


@app.get("/orders")
async def export_receipts() -> StreamingJSONResponse:
    receipts = [Receipt(s.number, s.placed, s.total, s.order) for s in sales.values()]
    return StreamingJSONResponse(receipts, lines=True)
