"""The least of hosting's channel that lets an agent become its `command`: `python channel.py HOST PORT`."""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Channel(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"files": {}}')

    def do_POST(self):
        self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    ThreadingHTTPServer((sys.argv[1], int(sys.argv[2])), Channel).serve_forever()
