"""Runs a second at one and two hosting replicas, with agents that wait one second on a model."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import click
import httpx

from bench.cluster import replicas
from bench.runs import complete_run, sustained

_ANSWER = json.dumps({"recommendation": "APPROVE", "confidence": 0.9, "reason": "it looks fine"})


class SlowModel(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        time.sleep(1)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"role": "assistant", "content": _ANSWER}}]}).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


@click.command(help=__doc__)
@click.option("--slots", type=click.IntRange(1), default=3, show_default=True, help="Of each replica.")
@click.option("--seconds", type=click.FloatRange(1), default=30, show_default=True)
def main(slots: int, seconds: float) -> None:
    rates = []
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowModel) as model:
        model.socket.listen(256)
        threading.Thread(target=model.serve_forever, daemon=True).start()
        settings = {"MOOT_MODEL_URL": f"http://127.0.0.1:{model.server_port}/v1", "MOOT_MODEL": "slow"}
        for count in (1, 2):
            with (
                replicas(count, MOOT_RUN_SLOTS=str(slots), **settings) as (hosting, _),
                httpx.Client(base_url=hosting[0].url, timeout=90, trust_env=False) as http,
            ):
                sustained(http, slots * count * 2, 1)  # so that every replica has imported the frameworks
                if complete_run(http) < 1:
                    raise click.ClickException("the agents did not wait on the model")
                rates.append(sustained(http, slots * count * 2, seconds))
        model.shutdown()
    one, two = rates
    print(f"{slots} slots each: {one:.2f} runs a second on one replica, {two:.2f} on two ({two / one:.2f}x)")


if __name__ == "__main__":
    main()
