"""The recipes of the manual that need a server, a worker or settings of their own.

Each runs in a child, followed by code that uses it. The docs' own test runs their assertions.
"""

import re
import shutil
import socket
import subprocess

import pytest

from support.child import run_code
from support.shared import ROOT


def run_recipe(heading, usage):
    opening, *sections = (ROOT / "docs/recipes.md").read_text("utf-8").split("\n## ")
    (section,) = [each for each in sections if each.startswith(heading)]
    examples = re.findall(r"^```python\n(.*?)^```$", opening + section, re.MULTILINE | re.DOTALL)
    run_code("\n".join([*examples, usage]))


@pytest.fixture
def redis_url(tmp_path):
    pytest.importorskip("redis")
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Ready to accept connections" in line for line in server.stdout)
            yield f"redis://127.0.0.1:{port}"
        finally:
            server.terminate()


def test_a_redis_cache(redis_url):
    usage = f"""
client, calls = redis.Redis.from_url({redis_url!r}), []

def compute():
    calls.append(None)
    return [order]

for _ in range(2):
    assert cached(client, "orders", list[Order], compute) == [order] and len(calls) == 1
assert 0 < client.ttl("orders") <= 300
for stale in tercel.msgpack.encode([{{"number": 0}}]), b"\\xc1":
    client.set("orders", stale)
    assert cached(client, "orders", list[Order], compute) == [order]
assert len(calls) == 3
"""
    run_recipe("A Redis cache", usage)


def test_celery_with_a_worker(redis_url):
    pytest.importorskip("celery")
    usage = f"""
from celery.contrib.testing.worker import start_worker

tasks.conf.update(broker_url={redis_url!r}, result_backend={redis_url!r})
with start_worker(tasks, perform_ping_check=False, shutdown_timeout=60):
    billed = tercel.convert(bill.delay(order, discount=Decimal("0.25")).get(60), Order)
    assert billed == Order(1, Decimal("9.25"), order.placed)
    refused = bill.delay({{"number": 0}}, 0).get(60, propagate=False)
    assert isinstance(refused, tercel.ValidationError) and "$.number" in str(refused), refused
"""
    run_recipe("Celery", usage)


def test_aiohttp():
    pytest.importorskip("aiohttp")
    usage = """
import asyncio
from aiohttp.test_utils import TestClient, TestServer

async def main():
    async with TestClient(TestServer(server), json_serialize=tercel.json.encode_str) as client:
        reply = await client.post("/orders", json=order)
        assert reply.content_type == "application/json"
        assert tercel.json.decode(await reply.read(), type=Order) == order
        assert (await client.post("/orders", json={"number": 0})).status == 422
        assert (await client.post("/orders", data=b"{")).status == 400

asyncio.run(main())
"""
    run_recipe("aiohttp", usage)


def test_django_rest_framework():
    pytest.importorskip("rest_framework")
    usage = """
import django
settings.INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes"]
django.setup()
from django.test import RequestFactory
from django.utils.translation import gettext_lazy
from rest_framework import response, views

class View(views.APIView):
    renderer_classes = [Renderer]

    def post(self, request):
        return response.Response([validated(request, Order), gettext_lazy("placed")])

def post(data):
    return View.as_view()(RequestFactory().post("/", data, "application/json")).render()

reply = post(tercel.json.encode(order))
assert tercel.json.decode(reply.content, type=tuple[Order, str]) == (order, "placed")
reply = post(b'{"number": 0, "total": "1"}')
assert (reply.status_code, [e.code for e in reply.data]) == (400, ["greater_than_equal", "missing"])
assert tercel.json.decode(reply.content)[0] == "Expected `int` >= 1 - at `$.number`"
assert post(b"{").data["detail"].code == "parse_error"
"""
    run_recipe("Django REST framework", usage)
