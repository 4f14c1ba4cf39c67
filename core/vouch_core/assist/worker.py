"""The service's one working thread: poll, then run jobs, a cycle at a time."""

import logging
import threading
import time
from contextlib import ExitStack

from vouch_core import secrets
from vouch_core.assist import connections
from vouch_core.assist.config import Config
from vouch_core.assist.drafting import draft_decision
from vouch_core.assist.drafts import Drafts
from vouch_core.assist.jobs import Job, Jobs, State
from vouch_core.errors import VouchError, explain
from vouch_core.net.github import GitHub, RateLimited
from vouch_core.net.http import NetworkError
from vouch_core.net.model import ModelClient
from vouch_core.text import one_line, plural

log = logging.getLogger("vouch_core.assist")

# Nothing wakes the worker for `assist retry`, or when a rate limit ends.
_LOOK_AGAIN_SECONDS = 2


class Worker:
    """A client is made only for what is switched on, so nothing else can be called."""

    def __init__(self, config: Config, resources: ExitStack) -> None:
        self._config = config
        self.jobs, self._drafts = Jobs(config.folder), Drafts(config.folder)
        self._stopping, self._woken = threading.Event(), threading.Event()
        self._github: GitHub | None = None
        self._model: ModelClient | None = None
        self._quiet_until = 0.0
        if config.polls or not config.why_deferred:
            site = connections.github_site(config)
            self._github = resources.enter_context(GitHub(site, cancel=self._stopping))
        if not config.why_deferred:
            endpoint = connections.model_endpoint(config)
            self._model = resources.enter_context(ModelClient(endpoint, cancel=self._stopping))

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def run(self) -> None:
        """Until `stop`. Raises `VouchError` if the queue cannot be written."""
        runtime = self._config.runtime
        next_cycle, allowance = 0.0, 0
        while not self._stopping.is_set():
            self._woken.clear()
            if time.monotonic() >= next_cycle:
                next_cycle = time.monotonic() + runtime.poll_seconds
                allowance = runtime.max_jobs_per_cycle
                self._poll()
            allowance = self._work(allowance)
            self._woken.wait(min(_LOOK_AGAIN_SECONDS, next_cycle - time.monotonic()))

    def _poll(self) -> None:
        if not (self._github and self._config.polls):
            return
        for repository in self._config.repositories:
            try:
                pulls = self._github.open_pulls(repository.name)
            except NetworkError as error:
                log.warning("polling %s: %s", repository.name, _safe(error))
                continue
            for pull in sorted(pulls, key=lambda pull: pull.number):
                if not pull.draft:
                    self.jobs.add(repository.name, pull.number, pull.head.sha, "poll")

    def _work(self, allowance: int) -> int:
        """Run the webhooks' jobs and up to `allowance` polled ones; return what is left of it."""
        if not (self._github and self._model):
            why = self._config.why_deferred or ""
            if count := self.jobs.move("queued", "deferred", why):
                log.info("%s deferred: %s", plural(count, "job"), why)
            return allowance
        while not self._stopping.is_set() and time.monotonic() >= self._quiet_until:
            if not (job := self.jobs.claim(polled_too=allowance > 0)):
                break
            state: State
            try:
                state, note = self._attempt(job, self._github, self._model)
            except RateLimited as limit:
                self._quiet_until = time.monotonic() + limit.seconds
                state, note = "queued", _safe(limit)
            except (VouchError, OSError) as error:
                state, note = (
                    ("queued", "") if self._stopping.is_set() else ("failed", _safe(error))
                )
            self.jobs.finish(job, state, note)
            # The log is not private, so it gets no word of a draft or of a model's answer.
            log.info("job %s %s", job.id, state)
            allowance -= job.source == "poll" and state in ("succeeded", "failed")
        return allowance

    def _attempt(self, job: Job, github: GitHub, model: ModelClient) -> tuple[State, str]:
        # The draft is written before the job is marked, so a death between the two costs nothing.
        if self._drafts.has(job.id):
            return "succeeded", ""
        if not (repository := self._config.repository(job.repository)):
            return "skipped", "the repository is no longer listed"
        pull = github.pull(job.repository, job.number)
        if pull.state != "open" or pull.draft:
            return "skipped", "the pull request is closed or not ready for review"
        if pull.head.sha != job.head:
            self.jobs.add(job.repository, job.number, pull.head.sha, job.source)
            return "skipped", "the pull request is at another commit"
        files = github.files(job.repository, job.number)
        kb = connections.knowledge_base(self._config, repository)
        self._drafts.save(draft_decision(job, pull, files, kb, model))
        return "succeeded", ""


def _safe(error: Exception) -> str:
    return one_line(secrets.mask(explain(error)), 300)
