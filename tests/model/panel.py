"""The test pack's scenarios, and a loopback endpoint that answers as each test tells it to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PACKS = str(Path(__file__).with_name("packs"))
REVIEW, ERRAND = "panel/review@1.0.0", "panel/errand@1.0.0"
KEY = "sk-only-hosting-knows"
NO = json.dumps({"recommendation": "REJECT", "confidence": 0.7, "reason": "the model spoke"})
TEN_TOKENS = {"prompt_tokens": 7, "completion_tokens": 3}


def says(content, usage=TEN_TOKENS, **more):
    return 200, {}, {"choices": [{"message": {"role": "assistant", "content": content, **more}}], "usage": usage}


def calls(name, arguments):
    return says(None, tool_calls=[{"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}])


def fails(status, text="sorry", **headers):
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, {"error": {"message": text}}


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


class Mock(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers(says(NO))

    def answers(self, *replies):
        """These in turn, and then the last for ever. A function is called with the request's body."""
        self.replies, self.asked, self.headers = list(replies), [], []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        mock.asked.append(body)
        mock.headers.append(self.headers)
        reply = mock.replies.pop(0) if len(mock.replies) > 1 else mock.replies[0]
        if self.path != "/v1/chat/completions":
            reply = fails(404)
        status, headers, answer = reply(body) if callable(reply) else reply
        content = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in (headers | {"content-length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def mock_endpoint():
    with Mock() as mock:
        threading.Thread(target=mock.serve_forever, args=[0.02]).start()
        try:
            yield mock
        finally:
            mock.shutdown()
