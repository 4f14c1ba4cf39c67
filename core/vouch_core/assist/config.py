"""vanguarstew's runtime settings. The environment beats `.env`, which beats the JSON file."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from dotenv.parser import parse_stream
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError

from vouch_core.assist.home import CONFIG_NAME, DATA_DIR, PREFIX, service_folder
from vouch_core.errors import BadFile, Refused
from vouch_core.storage import jsonio
from vouch_core.storage.files import MIB, read_text


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Runtime(_Section):
    data_dir: str = Field(default=DATA_DIR, min_length=1)
    host: Literal["127.0.0.1"] = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
    poll_seconds: int = Field(default=300, ge=1, le=86_400 * 365)
    max_jobs_per_cycle: int = Field(default=1, ge=1)
    poll_enabled: bool = False


class Repository(_Section):
    name: str = Field(pattern=r"^[A-Za-z0-9_-][A-Za-z0-9_.-]*/[A-Za-z0-9_.-]+$")
    enabled: bool = True
    knowledge_base: str | None = None


class _File(_Section):
    version: Literal[1]
    runtime: Runtime = Field(default_factory=Runtime)
    repositories: tuple[Repository, ...] = ()


class Switches(_Section):
    """What only the environment can set, so that no secret or opt-in is committed with the JSON."""

    dry_run: bool = True
    allow_external_inference: bool = False
    offline: bool = False
    model: str = ""
    api_base: str = Field(default="", repr=False)
    api_key: SecretStr = SecretStr("")
    github_api_base: str = ""
    github_token: SecretStr = SecretStr("")
    webhook_secret: SecretStr = SecretStr("")


class Config(_Section):
    home: Path
    """The folder that relative paths start from."""
    file: Path | None
    env_file: Path | None
    runtime: Runtime
    switches: Switches
    repositories: tuple[Repository, ...]
    """The enabled ones."""

    @property
    def folder(self) -> Path:
        return service_folder(self.home, self.runtime.data_dir)

    @property
    def polls(self) -> bool:
        return self.runtime.poll_enabled and not self.switches.dry_run

    @property
    def why_deferred(self) -> str | None:
        """Why jobs wait instead of running, if they do."""
        switches = self.switches
        if switches.dry_run:
            return f"dry run; set {PREFIX}DRY_RUN=false"
        if not switches.allow_external_inference:
            return f"inference is off; set {PREFIX}ALLOW_EXTERNAL_INFERENCE=true"
        if switches.offline or switches.api_key.get_secret_value() == "offline":
            return f"offline; unset {PREFIX}OFFLINE and give a real {PREFIX}API_KEY"
        return None

    def repository(self, name: str) -> Repository | None:
        return next((r for r in self.repositories if r.name.lower() == name.lower()), None)


S = TypeVar("S", bound=_Section)


def load(folder: Path, file: Path | None = None, env_file: Path | None = None) -> Config:
    """The settings in `file`, else in `folder`. With no files at all, the inert defaults."""
    file = file or _existing(folder / CONFIG_NAME)
    home = Path(os.path.abspath(file.parent if file else folder))
    env_file = env_file or _existing(home / ".env")
    stored = _read_file(file) if file else _File(version=1)
    variables = {
        name.removeprefix(PREFIX).lower(): value.strip()
        for source in (_read_dotenv(env_file) if env_file else {}, os.environ)
        for name, value in source.items()
        if name.startswith(PREFIX) and value.strip()
    }
    return Config(
        home=home,
        file=file,
        env_file=env_file,
        runtime=_overridden(Runtime, stored.runtime.model_dump(), variables),
        switches=_overridden(Switches, {}, variables),
        repositories=tuple(entry for entry in stored.repositories if entry.enabled),
    )


def _existing(path: Path) -> Path | None:
    # A folder named `.env` is somebody's virtual environment.
    return path if os.path.lexists(path) and not path.is_dir() else None


def _read_file(path: Path) -> _File:
    try:
        stored = _File.model_validate(jsonio.read(path, MIB))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        unknown = f"not a setting of this file; secrets and opt-ins are {PREFIX}* variables"
        cause = {"extra_forbidden": unknown, "string_pattern_mismatch": "write it as owner/name"}
        cause["model_type"] = "must be a JSON object"
        raise BadFile(path, f"{place}: {cause.get(first['type'], first['msg'])}") from None
    names = [entry.name.lower() for entry in stored.repositories]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise BadFile(path, f"{repeated} is listed twice; keep one")
    return stored


def _read_dotenv(path: Path) -> dict[str, str]:
    """Nothing is expanded or run. Lines that belong to other programs are not judged."""
    values = {}
    for key, value, original, failed in parse_stream(io.StringIO(read_text(path, MIB))):
        if (failed or (key and value is None)) and PREFIX in original.string:
            raise BadFile(path, f"near line {original.line}: write NAME=value")
        if key and value is not None:
            values[key] = value
    return values


def _overridden(section: type[S], values: dict[str, Any], variables: Mapping[str, str]) -> S:
    given = {name: variables[name] for name in section.model_fields if name in variables}
    try:
        return section.model_validate(values | given)
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused(f"{PREFIX}{str(first['loc'][0]).upper()}: {first['msg']}") from None
