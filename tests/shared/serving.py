import socket
import threading
from contextlib import contextmanager

import httpx
import uvicorn


@contextmanager
def serving(app, port=0):
    """Serves the app on a loopback port, from a thread, and yields a client for it."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="on", ws="none"))
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with httpx.Client(base_url=url, verify=False, trust_env=False, timeout=20) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
