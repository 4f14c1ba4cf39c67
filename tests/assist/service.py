"""A running `assist serve`, for the tests and the benchmark."""

import hmac
import json
import os
import re
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx

from tests.assist.samples import DECISION, PULLS, REPOSITORY, SECRET, event, pull, pull_routes
from tests.net.github_server import github_server
from tests.net.model_server import model_server
from vouch_core.assist.drafts import Drafts
from vouch_core.assist.jobs import Jobs

_deliveries = count()
# Otherwise httpx loads every certificate for each request, which takes longer than the answer.
_NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Service:
    """`assist serve` as a real process, between a GitHub and a model on loopback."""

    def __init__(self, project, github):
        self.github, self.answer = github, lambda body: DECISION
        self.jobs, self.drafts = Jobs(project / "data/assist"), Drafts(project / "data/assist")
        self.project, self.process = project, None
        settings = {"version": 1, "runtime": {"port": 0}, "repositories": [{"name": REPOSITORY}]}
        (project / "vanguarstew.json").write_text(json.dumps(settings))

    def start(self, *, live=True, **variables):
        settings = {
            "WEBHOOK_SECRET": SECRET,
            "GITHUB_API_BASE": self.github.url,
            "GITHUB_TOKEN": "github-token-for-tests",
            "MODEL": "model-example",
            "API_BASE": self.model.url,
            "API_KEY": "model-key-for-tests",
            "MAX_JOBS_PER_CYCLE": "50",
        }
        if live:
            settings |= {"DRY_RUN": "false", "ALLOW_EXTERNAL_INFERENCE": "true"}
        settings = {f"VANGUARSTEW_{name}": value for name, value in (settings | variables).items()}
        self.process = subprocess.Popen(
            [Path(sys.executable).with_name("vouch-tui"), "assist", "serve"],
            cwd=self.project,
            env=os.environ | settings | {"GITHUB_API_URL": self.github.url},
            stderr=subprocess.PIPE,
            text=True,
        )
        self.url = self.read_until(r"Listening on (http://127\.0\.0\.1:\d+)")[1]

    def read_until(self, pattern):
        """The log's next line that matches. A service that never logs it is killed."""
        watchdog, seen = threading.Timer(120, self.process.kill), []
        watchdog.start()
        try:
            for line in self.process.stderr:
                seen.append(line)
                if found := re.search(pattern, line):
                    return found
        finally:
            watchdog.cancel()
        raise AssertionError("".join(seen))

    def stop(self, signal="terminate"):
        getattr(self.process, signal)()
        self.process.communicate(timeout=120)
        return self.process.returncode

    def request(self, method, path, **options):
        return httpx.request(
            method,
            self.url + path,
            trust_env=False,
            verify=_NO_CERTIFICATES,
            timeout=120,
            **options,
        )

    def deliver(self, body=None, *, secret=SECRET, delivery=None, kind="pull_request"):
        body = body if isinstance(body, bytes) else json.dumps(body or event()).encode()
        headers = {"X-GitHub-Event": kind, "X-GitHub-Delivery": delivery or f"d{next(_deliveries)}"}
        if secret is not None:
            signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
            headers["X-Hub-Signature-256"] = f"sha256={signature}"
        reply = self.request("POST", "/webhooks/github", content=body, headers=headers)
        return reply.status_code, reply.json()["status"]

    @property
    def states(self):
        return [job.state for job in reversed(self.jobs.all())]


@contextmanager
def service_in(project):
    """A service that is set up but not started. One that is left running is killed."""
    with github_server({PULLS: [pull()], **pull_routes()}) as github:
        service = Service(project, github)
        with model_server(lambda body: service.answer(body)) as service.model:
            try:
                yield service
            finally:
                if service.process and service.process.returncode is None:
                    service.stop("kill")
