"""One agent's whole life, in a process forked from a warm template or started as `python -m moot_agent`."""

import contextlib
import os
import sys
import tempfile
import traceback
from pathlib import Path

import msgspec

from moot_agent import frameworks, tracing
from moot_agent.channel import Channel, unpack
from moot_agent.errors import AgentError
from moot_agent.judge import load_judge
from moot_agent.modes import driver_for
from moot_agent.programs import become, prepare_program
from moot_agent.session import Session, SessionOver
from moot_shared.contracts.bootstrap import BOOTSTRAP_VARIABLE, Bootstrap

_BOOTSTRAP = msgspec.json.Decoder(Bootstrap)


def main() -> int:
    """Returns the exit code. After a failure, the last line on stderr says what went wrong."""
    try:
        bootstrap = read_bootstrap()
        with tracing.joined(bootstrap.moot.traceparent):
            _live(bootstrap)
    except AgentError as error:
        _report(str(error))
        return error.exit_code
    except (Exception, SystemExit) as error:  # even sys.exit(0) in an agent leaves its peers waiting
        traceback.print_exc()
        _report(f"{type(error).__name__}: {error}")
        return 1
    return 0


def _report(message: str) -> None:
    sys.stdout.flush()
    print(" ".join(message.split()), file=sys.stderr, flush=True)


def read_bootstrap() -> Bootstrap:
    if not (path := os.environ.get(BOOTSTRAP_VARIABLE)):
        raise AgentError(f"{BOOTSTRAP_VARIABLE} is not set; agents are started by hosting, as with `moot run`")
    try:
        return _BOOTSTRAP.decode(Path(path).read_bytes())
    except (OSError, msgspec.DecodeError) as error:
        raise AgentError(f"cannot read the bootstrap file {path}: {error}") from error


def _live(bootstrap: Bootstrap) -> None:
    agent = bootstrap.moot.agent
    channel = Channel(bootstrap.moot.channel_url, bootstrap.moot.channel_token, bootstrap.moot.traceparent)
    home = Path.cwd()
    _forget_template(home)
    code = home / "code"
    if agent.entrypoint or agent.assessor or agent.command:
        unpack(channel.fetch_bundle(), code)
        (workplace := code / (agent.cwd or "")).mkdir(parents=True, exist_ok=True)
        os.chdir(workplace)
    if program := agent.command or agent.assessor:
        prepare_program(agent, program, code)
    if agent.command:
        become(agent.command, bootstrap, channel, home)

    play = driver_for(bootstrap.mode)
    if agent.entrypoint:
        frameworks.preload(agent.framework)
        os.environ.update(agent.env)  # after the kit's switches, so that an author can turn their own tracing on
    judge = load_judge(agent, code)
    with contextlib.closing(Session(bootstrap, channel)) as session, contextlib.suppress(SessionOver):
        if bootstrap.initiator:
            session.start(bootstrap.initiator.session_start)
        channel.ready()
        session.subscribe()
        play(session, judge)


def _forget_template(home: Path) -> None:
    """Drops the state that every fork of one template would otherwise share."""
    os.environ.update(frameworks.SWITCHES)
    tempfile.tempdir = str(home)
    sys.dont_write_bytecode = True  # the code is unpacked for this run alone
    frameworks.isolate_crewai(home / "crewai")
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
