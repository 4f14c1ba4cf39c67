"""The loopback server, with the worker beside it. It serves no draft, job or setting."""

import asyncio
import fcntl
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from vouch_core.assist import doctor, webhook
from vouch_core.assist.config import Config
from vouch_core.assist.home import make_private
from vouch_core.assist.worker import Worker
from vouch_core.errors import BadFile, Refused, VouchError, explain

log = logging.getLogger("vouch_core.assist")

# GitHub gives up on a delivery after this long.
_DELIVERY_SECONDS = 10
_GRACE_SECONDS = 2


def serve(config: Config, announce: Callable[[str], None]) -> None:
    """Run until SIGINT or SIGTERM. `announce` gets the address once connections are taken."""
    if fault := next((check for check in doctor.examine(config) if not check.ok), None):
        raise Refused(fault.detail)
    with ExitStack() as resources:
        _lock(config, resources)
        listener = resources.enter_context(_listen(config))
        worker = Worker(config, resources)
        worker.jobs.recover()
        if not config.why_deferred:
            worker.jobs.move("deferred", "queued")
        failures: list[str] = []

        def work() -> None:
            try:
                worker.run()
            except (VouchError, OSError) as error:
                failures.append(explain(error))
            finally:
                server.should_exit = True

        thread = threading.Thread(target=work, daemon=True)
        application = _application(config, worker, thread.is_alive)
        server = uvicorn.Server(
            uvicorn.Config(
                application,
                log_level="error",
                lifespan="off",
                ws="none",
                server_header=False,
                proxy_headers=False,
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
        )
        # uvicorn raises the signal again once it has stopped, which would skip what follows.
        for number in (signal.SIGINT, signal.SIGTERM):
            previous = signal.signal(number, server.handle_exit)
            resources.callback(signal.signal, number, previous)
        thread.start()
        announce("http://{}:{}".format(*listener.getsockname()))
        server.run([listener])
        if not thread.is_alive():
            raise VouchError(f"the worker stopped: {failures[0] if failures else 'see above'}")
        worker.stop()
        thread.join(_GRACE_SECONDS)
        worker.jobs.move("running", "queued")


def _lock(config: Config, resources: ExitStack) -> None:
    """The kernel frees this when the process dies, so a restart need not wait out a lease."""
    make_private(config.folder)
    descriptor = os.open(config.folder / "service.lock", os.O_CREAT | os.O_RDWR, 0o600)
    resources.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Refused(f"a service is already running on {config.folder}") from None


def _listen(config: Config) -> socket.socket:
    host, port = config.runtime.host, config.runtime.port
    try:
        return socket.create_server((host, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise Refused(f"cannot listen on {host}:{port}: {cause}; set another port") from None


def _application(config: Config, worker: Worker, is_working: Callable[[], bool]) -> Starlette:
    async def health(request: Request) -> JSONResponse:
        return _answer(200, "ok")

    async def readiness(request: Request) -> JSONResponse:
        ready = is_working() and os.access(worker.jobs.path, os.W_OK)
        return _answer(200, "ready") if ready else _answer(503, "not ready")

    async def delivery(request: Request) -> JSONResponse:
        try:
            async with asyncio.timeout(_DELIVERY_SECONDS):
                body = await _read_body(request)
        except (TimeoutError, ClientDisconnect):
            return _answer(408, "incomplete")
        if body is None:
            return _answer(413, "too large")
        try:
            outcome = await run_in_threadpool(
                webhook.receive, config, worker.jobs, request.headers, body
            )
        except (BadFile, OSError) as error:
            log.error("a delivery was not queued: %s", explain(error))
            return _answer(503, "not queued")
        if outcome.code == 202:
            worker.wake()
        return _answer(*outcome)

    return Starlette(
        routes=[
            Route("/healthz", health),
            Route("/readyz", readiness),
            Route("/webhooks/github", delivery, methods=["POST"]),
        ]
    )


async def _read_body(request: Request) -> bytes | None:
    """None as soon as it proves too large."""
    if int(request.headers.get("content-length", 0)) > webhook.MAX_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > webhook.MAX_BYTES:
            return None
    return bytes(body)


def _answer(code: int, status: str) -> JSONResponse:
    return JSONResponse({"ok": code < 300, "status": status}, code)
