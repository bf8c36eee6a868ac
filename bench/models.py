"""Races decoding with the model layer against the same models in pydantic, on JSON."""

import random
from collections.abc import Callable
from datetime import datetime
from types import GenericAlias
from typing import Annotated, Any, Literal

import tercel
from race import Runner, Table, race, wanted

COUNT = 1000
ADDRESS = ["street", "city", "postcode"]


def _orders() -> bytes:
    rng = random.Random(1)

    def word() -> str:
        return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(3, 12)))

    def order() -> dict[str, Any]:
        card = {"kind": "card", "last4": str(rng.randint(1000, 9999)), "brand": word()}
        transfer = {"kind": "transfer", "iban": word() + word(), "days": rng.randint(1, 5)}
        return {
            "id": rng.randrange(10**7),
            rng.choice(["email", "mail"]): f"{word()}@{word()}.org",
            "name": word(),
            "placed": rng.randrange(16 * 10**11, 17 * 10**11),
            **{key: word() for key in ADDRESS},
            "payment": rng.choice([card, transfer]),
            "total": round(rng.uniform(1, 500), 2),
        }

    return tercel.json.encode([order() for _ in range(COUNT)])


def _trimmed(name: str) -> str:
    return name.strip()


def _lowered(email: str) -> str:
    return email.lower()


def _payment(tagged: bool) -> Any:
    members: dict[str, list[tuple[str, Any]]] = {
        "card": [("last4", str), ("brand", str)],
        "transfer": [("iban", str), ("days", int)],
    }
    card, transfer = (
        tercel.defstruct(kind, fields, tag_field="kind", tag=kind)
        if tagged
        else tercel.defstruct(kind, [("kind", Literal[kind]), *fields])
        for kind, fields in members.items()
    )
    return card | transfer


def _our_order(validated: bool) -> Any:
    address = tercel.defstruct("Address", [(key, str) for key in ADDRESS])
    email = Annotated[str, tercel.After(_lowered)] if validated else str
    name = Annotated[str, tercel.Before(_trimmed)] if validated else str
    fields = [
        ("id", int),
        ("email", email, tercel.field(aliases=["mail"])),
        ("name", name),
        ("placed", Annotated[datetime, tercel.Meta(epoch="ms")]),
        ("address", address, tercel.field(flatten=True)),
        ("payment", _payment(tagged=False)),
        ("total", float),
    ]
    return tercel.defstruct("Order", fields)  # type: ignore[arg-type]


def _their_order(validated: bool) -> Any:
    """pydantic cannot flatten, so the address's fields are the order's own, its fastest form. It
    reads a count of milliseconds by itself."""
    import pydantic

    model: Any = pydantic.create_model
    card = model("Card", kind=Literal["card"], last4=str, brand=str)
    transfer = model("Transfer", kind=Literal["transfer"], iban=str, days=int)
    email = Annotated[str, pydantic.AfterValidator(_lowered)] if validated else str
    return model(
        "Order",
        id=int,
        email=(email, pydantic.Field(validation_alias=pydantic.AliasChoices("email", "mail"))),
        name=Annotated[str, pydantic.BeforeValidator(_trimmed)] if validated else str,
        placed=datetime,
        **dict.fromkeys(ADDRESS, str),
        payment=(card | transfer, pydantic.Field(discriminator="kind")),
        total=float,
    )


def _runner(call: Callable[[Any], object], given: object) -> Runner:
    return Runner(call, lambda: [given] * 3)


def race_models(seconds: float) -> None:
    import pydantic

    data = _orders()
    table = Table(f"Models: {COUNT:,} orders with aliases, a flattened part, an epoch and a union")
    for case, validated in ("decode", False), ("decode, 2 validators", True):
        ours = tercel.json.Decoder(list[_our_order(validated)])  # type: ignore[misc]
        orders: Any = GenericAlias(list, _their_order(validated))
        theirs = pydantic.TypeAdapter(orders)
        if ours.decode(data)[0].placed != theirs.validate_json(data)[0].placed:
            raise AssertionError("the two models read different times")
        runners = {"tercel": _runner(ours.decode, data)}
        runners["pydantic"] = _runner(theirs.validate_json, data)
        if wanted(case):
            table.add(case, race(runners, seconds), 3)

    table = Table("A union by a literal field, against a tagged one", ours=["literal"])
    payments = [order["payment"] for order in tercel.json.decode(data)]
    for module in tercel.json, tercel.msgpack:
        runners = {
            name: _runner(
                module.Decoder(list[_payment(name == "tagged")]).decode,  # type: ignore[misc]
                module.encode(payments),
            )
            for name in ("literal", "tagged")
        }
        table.add(module.__name__, race(runners, seconds), 3)
