import contextlib
import itertools
import random
import socket
import time

_PORTS = itertools.cycle(random.SystemRandom().sample(range(12_000, 32_000), 20_000))


def until(condition, timeout=20, what=None):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up after {timeout} s waiting for {what or condition}")
        time.sleep(0.01)
    return value


def free_port():
    """One below the range that the kernel hands out, so that nothing takes it between now and its use."""
    while True:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port := next(_PORTS))):
            return port


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
