"""What a run may expect of any provider."""

import asyncio
import json
import signal

import pytest

from tests.providers.sites import TOKEN, eventually

pytestmark = pytest.mark.anyio

WAITS = "import time; print('waiting'); time.sleep(600)"


@pytest.fixture
async def provider(site):
    provider = site.provider()
    await provider.prepare(["custom"])
    return provider


@pytest.mark.parametrize(
    ("ending", "code"), [("pass", 0), ("sys.exit(7)", 7), ("os.kill(os.getpid(), 9)", -signal.SIGKILL)]
)
async def test_the_exit_code_comes_after_all_of_the_output(site, provider, ending, code):
    prints = "[print(n, 'é' * 40) for n in range(3000)]; print('last', end='')"
    agent = site.start(provider, f"import os, sys; {prints}; {ending}")
    await agent.handle.started()
    assert await agent.handle.exited() == code
    assert agent.output.decode() == "".join(f"{n} {'é' * 40}\n" for n in range(3000)) + "last"
    assert await agent.handle.stop() == code
    await eventually(lambda: not site.remains(agent.placement))


async def test_an_agent_gets_a_private_bootstrap_and_a_home_but_none_of_hostings_secrets(site, monkeypatch):
    monkeypatch.setenv("AUTH_API_KEYS", "hostings-key")
    provider = site.provider()
    await provider.prepare(["custom"])
    code = """
import json, os, pathlib, sys
bootstrap = pathlib.Path(os.environ["MACP_BOOTSTRAP_FILE"])
(pathlib.Path.home() / "note").write_text("written")
token = json.loads(bootstrap.read_text())["auth_token"]
print(json.dumps([token, bootstrap.stat().st_mode & 0o007, dict(os.environ)]), file=sys.stderr)
"""
    agent = site.start(provider, code)
    await agent.handle.started()
    assert await agent.handle.exited() == 0, agent.output
    token, others_may, variables = json.loads(agent.output)
    assert (token, others_may) == (TOKEN, 0)
    assert "hostings-key" not in variables.values()
    await agent.handle.stop()


@pytest.mark.parametrize(
    ("first", "code"),
    [("pass", -signal.SIGTERM), ("signal.signal(signal.SIGTERM, signal.SIG_IGN)", -signal.SIGKILL)],
    ids=["willing", "stubborn"],
)
async def test_stop_ends_the_agent_and_its_children_and_removes_its_secrets(site, provider, first, code):
    child = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)', sys.argv[1]])"
    agent = site.start(provider, f"import signal, subprocess, sys; {first}; {child}; {WAITS}")
    await agent.handle.started()
    await agent.printed(b"waiting")
    assert site.remains(agent.placement)
    assert await agent.handle.stop() == code
    await eventually(lambda: not site.remains(agent.placement))


@pytest.mark.parametrize("wait", ["started", "exited"])
async def test_a_wait_that_is_cancelled_at_once_leaves_nothing_behind(site, provider, wait):
    agent = site.start(provider, WAITS)
    waiting = asyncio.create_task(getattr(agent.handle, wait)())
    await asyncio.sleep(0)
    waiting.cancel()
    assert await agent.handle.stop() < 0
    await eventually(lambda: not site.remains(agent.placement))


async def test_stopping_one_agent_leaves_another_running(site, provider):
    one, other = site.start(provider, WAITS), site.start(provider, WAITS)
    for agent in (one, other):
        await agent.handle.started()
        await agent.printed(b"waiting")
    ending = asyncio.create_task(other.handle.exited())
    await one.handle.stop()
    assert not ending.done()
    assert await other.handle.stop() == await ending == -signal.SIGTERM


async def test_an_agent_can_be_adopted_exactly_where_it_outlives_hosting(site, provider):
    agent = site.start(provider, WAITS)
    await agent.handle.started()
    await agent.printed(b"waiting")
    await agent.handle.leave()
    await provider.aclose()
    adopted = site.adopt(site.provider(), agent.placement)
    assert (adopted.handle is not None) == provider.outlives_hosting
    if adopted.handle:
        await adopted.handle.started()
        await adopted.printed(b"waiting")
        assert await adopted.handle.stop() == -signal.SIGTERM
        assert adopted.output == b"waiting\n"
    await eventually(lambda: not site.remains(agent.placement))
