"""Seeing which addresses a command and all its children try."""

import re
import shlex
from contextlib import contextmanager

from tests.support.parts import program

_ADDRESS = re.compile(r'_port=htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"(?:::ffff:)?([^"]+)"')


@contextmanager
def watched(shell):
    """Yields a set, which holds each (host, port) that the shell's command tried once the block has ended."""
    log, script, contacts = shell.folder / "strace.log", shell.folder / "watched", set()
    calls = "trace=connect,sendto,sendmsg,sendmmsg"
    command = [
        program("strace", "to see connections"),
        "-f",
        "--seccomp-bpf",
        "-e",
        calls,
        "-o",
        str(log),
        shell.program,
    ]
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o700)
    shell.program = str(script)
    yield contacts
    contacts.update((host, int(port)) for port, host in _ADDRESS.findall(log.read_text()))
