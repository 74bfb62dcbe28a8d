import asyncio

import httpx
import pytest

from moot_cli.server import listen, serving, url_of


async def app(scope, receive, send):
    await send({"type": "http.response.start", "status": 204, "headers": []})
    await send({"type": "http.response.body"})


@pytest.mark.anyio
async def test_a_stopping_server_answers_on_a_kept_connection_and_asks_the_client_to_leave():
    listener, stopping = listen("127.0.0.1", 0), asyncio.Event()

    async def drain():
        stopping.set()

    async def ask_again():
        await stopping.wait()
        return await http.get("/")

    async with httpx.AsyncClient(base_url=url_of(listener)) as http, serving(app, listener, drain, linger=True):
        assert "connection" not in (await http.get("/")).headers
        again = asyncio.create_task(ask_again())
    assert (await again).headers["connection"] == "close"
