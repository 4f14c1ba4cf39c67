"""Which GitHub to ask, and with what token. Only the user's environment decides either."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from vouch_core.errors import VouchError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Site(NamedTuple):
    """`host` is the name in people's links; `api` is where requests go."""

    host: str = "github.com"
    api: str = "https://api.github.com"

    @classmethod
    def configured(cls) -> "Site":
        """github.com, unless `GH_HOST` or `GITHUB_API_URL` names another."""
        host = os.environ.get("GH_HOST", "").strip().lower().removeprefix("https://").rstrip("/")
        api = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/")
        if not api:
            host = host or "github.com"
            return cls(host, f"https://api.{host}" if _is_cloud(host) else f"https://{host}/api/v3")
        api_host = _host_of(api)
        if api_host in _LOOPBACK:
            return cls(host or "github.com", api)
        if not api.lower().startswith("https://"):
            raise VouchError("GITHUB_API_URL must start with https://, or name this machine")
        return cls(host or _web_host(api_host), api)

    def token(self) -> str | None:
        """The token that `gh` would use at the API's host. github.com's goes nowhere else."""
        import subprocess

        host = _web_host(_host_of(self.api))
        infix = "" if _is_cloud(host) else "ENTERPRISE_"
        for name in (f"GH_{infix}TOKEN", f"GITHUB_{infix}TOKEN"):
            if token := os.environ.get(name, "").strip():
                return token
        try:
            answer = subprocess.run(
                ["gh", "auth", "token", "--hostname", host],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=20,
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        return answer.stdout.strip() or None if answer.returncode == 0 else None


def _is_cloud(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def _web_host(api_host: str) -> str:
    site = api_host.removeprefix("api.")
    return site if _is_cloud(site) else api_host


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError as error:
        raise VouchError(f"GITHUB_API_URL is not an address: {error}") from None
