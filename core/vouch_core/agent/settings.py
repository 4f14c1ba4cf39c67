"""Claude Code's JSON files: where they are, and how to change one part and keep the rest."""

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vouch_core.errors import BadFile
from vouch_core.storage import jsonio
from vouch_core.storage.files import MIB, read_text, write_atomically

MAX_BYTES = 128 * MIB
PERSONAL = ".claude/settings.local.json"


class Places(NamedTuple):
    user: Path
    shared: Path
    personal: Path
    shared_servers: Path
    user_state: Path
    """`~/.claude.json`, which holds each project's personal MCP servers among much else."""

    @classmethod
    def of(cls, project: Path) -> "Places":
        moved = os.environ.get("CLAUDE_CONFIG_DIR")
        home = Path(moved).expanduser() if moved else Path.home()
        return cls(
            (home if moved else home / ".claude") / "settings.json",
            project / ".claude/settings.json",
            project / PERSONAL,
            project / ".mcp.json",
            home / ".claude.json",
        )

    @property
    def settings(self) -> tuple[Path, Path, Path]:
        """Hooks from all three run. For any other setting, the later file wins."""
        return self.user, self.shared, self.personal


class SettingsFile:
    """A JSON object that is someone else's. One that is absent or blank is empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = read_text(path, MAX_BYTES) if path.exists() else ""
        data = jsonio.load(self._text, path) if self._text.strip() else {}
        if not isinstance(data, dict):
            raise BadFile(path, "not a JSON object")
        self.data: dict[str, Any] = data

    def section(self, *keys: str, create: bool = False) -> dict[str, Any]:
        """The object under `keys`. Unless it exists or is created, changing it has no effect."""
        here = self.data
        for key in keys:
            if create and here.get(key) is None:
                here[key] = {}
            here = {} if here.get(key) is None else here[key]
            if not isinstance(here, dict):
                raise BadFile(self.path, f'"{key}" should be a JSON object')
        return here

    def variables(self) -> Mapping[str, object]:
        return self.data["env"] if isinstance(self.data.get("env"), dict) else {}

    def handlers(self) -> list[tuple[str, object]]:
        """Each hook's event and handler."""
        return [
            (event, handler)
            for event in self.section("hooks")
            for group in self._groups(event)
            for handler in group["hooks"]
        ]

    def add_handler(self, event: str, handler: Mapping[str, object], matcher: str | None) -> None:
        hooks = self.section("hooks", create=True)
        if not isinstance(groups := hooks.get(event) or [], list):
            raise BadFile(self.path, f'"hooks.{event}" should be a JSON array')
        group = ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}
        hooks[event] = [*groups, group]

    def remove_handler(self, event: str, is_it: Callable[[object], bool]) -> None:
        """Remove the first such handler, and whatever that leaves empty."""
        for group in self._groups(event):
            for handler in filter(is_it, group["hooks"]):
                group["hooks"].remove(handler)
                if not group["hooks"]:
                    self.data["hooks"][event].remove(group)
                self.prune("hooks", event)
                return

    def prune(self, *keys: str) -> None:
        """Remove the value under `keys` if it is empty, and so on upwards."""
        if keys and not (parent := self.section(*keys[:-1])).get(keys[-1]):
            parent.pop(keys[-1], None)
            self.prune(*keys[:-1])

    def save(self, *, private: bool = False, keep_empty: bool = True) -> None:
        """Write it with its own indent and line ends, through any link to it."""
        if not self.data and not keep_empty and not self.path.is_symlink():
            self.path.unlink(missing_ok=True)
            return
        indent = re.search(r"^[ \t]+(?=\S)", self._text, re.MULTILINE)
        escaped = self._text.isascii() and "\\u" in self._text
        text = json.dumps(self.data, indent=indent[0] if indent else 2, ensure_ascii=escaped) + "\n"
        text = text.replace("\n", "\r\n") if "\r\n" in self._text else text
        # Half of a surrogate pair goes back as the escape that it came from.
        data = text.encode(errors="backslashreplace")
        write_atomically(self.path.resolve(), data, private=private and not self._text)

    def _groups(self, event: str) -> list[dict[str, Any]]:
        groups = self.section("hooks").get(event)
        return [
            group
            for group in (groups if isinstance(groups, list) else ())
            if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        ]
