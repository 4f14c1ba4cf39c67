"""A real server on loopback that answers GET from a table, as GitHub or the platform would."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

STALL = object()


@contextmanager
def github_server(routes):
    """Serve `routes`, by path or `path?page=2`: JSON, `(status, headers, JSON)`, `STALL`, or a
    function that gives one of those. Yields the server, with `url`, `routes` and `requests`."""
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.path, self.headers))
            url = urlsplit(self.path)
            page = parse_qs(url.query).get("page")
            route = url.path + (f"?page={page[0]}" if page else "")
            reply = server.routes.get(route, (404, {}, {"message": "Not Found"}))
            reply = reply() if callable(reply) else reply
            if reply is STALL:
                closing.wait()
                return
            status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
            data = json.dumps(body).encode()
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(data))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.routes, server.requests = dict(routes), []
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        closing.set()
        server.shutdown()
        server.server_close()
