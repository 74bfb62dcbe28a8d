"""Hosting's side of a model call, with no run around it."""

import asyncio
import threading
import time
from email.utils import formatdate

import pytest

from moot_hosting.models.endpoint import Endpoint
from moot_hosting.settings import HostingSettings
from moot_shared.contracts.model import Message, ModelRequest
from moot_shared.errors import MootError
from tests.model.panel import KEY, fails, mock_endpoint, says
from tests.support.waiting import free_port


@pytest.fixture
def mock():
    with mock_endpoint() as endpoint:
        yield endpoint


def ask(url, **env):
    async def report(kind, data):
        pass

    async def asking():
        endpoint = Endpoint(HostingSettings.from_env({"MOOT_MODEL_URL": url, "MOOT_MODEL": "mock"} | env))
        try:
            return await endpoint.complete(ModelRequest([Message("user", "Hi")], {"type": "object"}), report)
        finally:
            await endpoint.aclose()

    return asyncio.run(asking())


@pytest.mark.parametrize("tail", ["", "/", "/chat/completions"])
def test_the_url_is_taken_as_people_write_it(mock, tail):
    mock.answers(says([{"type": "text", "text": "Hello"}]))
    assert ask(mock.url + tail).content == "Hello"


def test_the_operators_options_are_sent_and_text_mode_sends_no_schema(mock):
    ask(mock.url, MOOT_MODEL_OPTIONS='{"temperature": 0}', MOOT_MODEL_ANSWERS="text")
    messages = [{"role": "user", "content": "Hi"}]
    assert mock.asked == [{"model": "mock", "temperature": 0, "stream": False, "messages": messages}]
    assert "authorization" not in mock.headers[0]


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({"MOOT_MODEL": ""}, "name the model in MOOT_MODEL"),
        ({"MOOT_MODEL_URL": "localhost:8080"}, "MOOT_MODEL_URL is not"),
        ({"MOOT_MODEL_API_KEY": "“sk”"}, "MOOT_MODEL_API_KEY has"),
    ],
)
def test_settings_that_cannot_work_are_refused(mock, env, named):
    with pytest.raises(MootError, match=named):
        ask(mock.url, **env)


@pytest.mark.parametrize("wait", ["3600", formatdate(time.time() + 86400, usegmt=True)], ids=["seconds", "date"])
def test_a_wait_beyond_the_budget_is_not_begun(mock, wait):
    mock.answers(fails(429, retry_after=wait))
    with pytest.raises(MootError, match=r"asked for a wait of .* gave up at try 1"):
        ask(mock.url)


def test_a_silent_model_runs_out_of_time(mock):
    released = threading.Event()
    mock.answers(lambda _: (released.wait(60), says("late"))[1])
    try:
        with pytest.raises(MootError, match="did not answer within"):
            ask(mock.url, MOOT_MODEL_TIMEOUT_MS="100")
    finally:
        released.set()


def test_an_endpoint_that_is_down_is_tried_again_and_named():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(MootError, match=f"could not be reached at {address}.* try 2"):
        ask(f"http://{address}/v1", MOOT_MODEL_RETRIES="1")


@pytest.mark.parametrize("reply", [fails(400, f"no such key {KEY}"), (200, {}, {"choices": [], "echo": KEY})])
def test_what_a_retry_cannot_mend_is_quoted_once_without_the_key(mock, reply):
    mock.answers(reply)
    with pytest.raises(MootError, match=r"\[redacted\]") as raised:
        ask(mock.url, MOOT_MODEL_API_KEY=KEY)
    assert (KEY in raised.value.message, len(mock.asked)) == (False, 1)
