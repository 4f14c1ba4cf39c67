"""A real chat-completions server on loopback, whose answers a test scripts."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()
STALL = object()


@contextmanager
def model_server(answer):
    """Serve `answer(body)`: text, a dict (sent as JSON text), `(status, headers, bytes)`,
    `HANG_UP` or `STALL`. Yields the server, with `url` and the `requests` it has seen."""
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append({"path": self.path, "headers": self.headers, "body": body})
            reply = answer(body)
            if reply is STALL:
                closing.wait()
            if reply is STALL or reply is HANG_UP:
                return
            if not isinstance(reply, tuple):
                content = reply if isinstance(reply, str) else json.dumps(reply)
                completion = {"choices": [{"message": {"role": "assistant", "content": content}}]}
                reply = (200, {}, json.dumps(completion).encode())
            status, headers, data = reply
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(data))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests = []
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        closing.set()
        server.shutdown()
        server.server_close()


def in_turn(*replies):
    """An `answer` that gives each reply once, and the last for ever."""
    waiting = list(replies)
    return lambda body: waiting.pop(0) if len(waiting) > 1 else waiting[0]
