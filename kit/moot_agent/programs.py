"""The surroundings of an agent that is a program of its own: an `assessor` or a `command`."""

import os
import shutil
import sys
from pathlib import Path
from typing import NoReturn

from moot_agent.channel import Channel
from moot_agent.errors import AgentError
from moot_shared.contracts.agent import Agent
from moot_shared.contracts.bootstrap import Bootstrap


def prepare_program(agent: Agent, command: list[str], code: Path) -> None:
    """Sets this process's environment for the program, and fails early where it cannot be run."""
    own_python = Path(sys.executable).parent
    if Path(shutil.which("python3") or "").parent != own_python:  # so that a bare `python` has the SDK and the kit
        os.environ["PATH"] = os.pathsep.join([str(own_python), *os.get_exec_path()])
    imports = [agent.env.get("PYTHONPATH"), str(code), os.environ.get("PYTHONPATH")]
    os.environ.update(agent.env, PYTHONPATH=os.pathsep.join(filter(None, imports)))
    if not shutil.which(command[0]):
        raise AgentError(
            f"cannot run '{command[0]}': it is not on the PATH, or not executable; "
            "install it or, for a file in the agent's folder, write ./NAME and make it executable"
        )


def become(command: list[str], bootstrap: Bootstrap, channel: Channel, home: Path) -> NoReturn:
    """Hands the process to a program that speaks MACP itself."""
    os.environ.setdefault("MACP_LOG_LEVEL", "info")
    os.environ.update(_variables(bootstrap))
    if authority := bootstrap.moot.root_certificates:
        roots = home / "runtime-ca.pem"
        roots.write_text(authority)
        os.environ["GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"] = str(roots)  # the bootstrap format has no place for it
    channel.ready()
    os.execvp(command[0], command)


def _variables(bootstrap: Bootstrap) -> dict[str, str]:
    """What the playground tells a worker besides its bootstrap file."""
    return {
        "MACP_FRAMEWORK": bootstrap.metadata.framework,
        "MACP_PARTICIPANT_ID": bootstrap.participant_id,
        "MACP_RUN_ID": bootstrap.metadata.run_id,
        "MACP_SESSION_ID": bootstrap.session_id,
        "MACP_RUNTIME_ADDRESS": bootstrap.runtime_url,
        "MACP_RUNTIME_TOKEN": bootstrap.auth_token,
        "MACP_RUNTIME_TLS": str(bootstrap.secure).lower(),
        "MACP_RUNTIME_ALLOW_INSECURE": str(bootstrap.allow_insecure).lower(),
        "MACP_AGENT_EXECUTION": bootstrap.moot.agent_execution,
        # Empty means no listener. Hosting stops agents itself, so none needs an open port that asks for no key.
        "MACP_CANCEL_CALLBACK_HOST": "",
        "MACP_CANCEL_CALLBACK_PORT": "",
        "MACP_CANCEL_CALLBACK_PATH": "",
    }
