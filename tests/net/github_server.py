"""A real server on loopback that answers GET from a table, as GitHub or the platform would."""

import json
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from tests.net.loopback import QuietHandler, serving

STALL = object()


@contextmanager
def github_server(routes):
    """Serve `routes`, by path or `path?page=2`: JSON, `(status, headers, JSON)`, `STALL`, or a
    function that gives one of those. Yields the server, with `url`, `routes` and `requests`."""

    class Handler(QuietHandler):
        def do_GET(self):
            server.requests.append((self.path, self.headers))
            url = urlsplit(self.path)
            page = parse_qs(url.query).get("page")
            route = url.path + (f"?page={page[0]}" if page else "")
            reply = server.routes.get(route, (404, {}, {"message": "Not Found"}))
            reply = reply() if callable(reply) else reply
            if reply is STALL:
                server.closing.wait()
                return
            status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
            self.reply(status, headers, json.dumps(body).encode())

    with serving(Handler) as server:
        server.routes = dict(routes)
        yield server
