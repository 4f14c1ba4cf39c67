"""Each real host, with a home of its own, dummy keys, and no network but loopback."""

import json
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tests.hosts import scripted_model

BIN = Path(os.environ["AGENT_HOSTS"]).resolve()
_OURS = Path(sys.executable).parent
URL = f"http://127.0.0.1:{scripted_model.PORT}"
# Whatever a host leaves running ends with the process namespace.
ISOLATED = "bwrap --dev-bind / / --proc /proc --unshare-net --unshare-pid --die-with-parent".split()  # noqa: SIM905


class Session(NamedTuple):
    requests: list[str]
    """All the text of each request to the model."""
    output: str


def texts_in(value):
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif isinstance(value, str):
        yield value


class RealHost:
    """A subclass says how to start the host, and what its tools are called."""

    def __init__(self, project, programs=_OURS):
        """`programs` is the folder that holds `vouch-tui`."""
        self.programs = programs
        self.project, self.home, self._runs = project, Path.home(), count()
        self.prepare()

    def run(self, prompt, *turns, options=(), others=()):
        """Run one session, in which the model takes `turns`. `others` is the rest of its script."""
        script = self.home / "script.json"
        script.write_text(json.dumps({prompt: turns} | dict(others)))
        log = self.home / f"requests-{next(self._runs)}.jsonl"
        (self.home / "tmp").mkdir(exist_ok=True)
        folders = [BIN, self.programs, Path(shutil.which("node")).parent]
        environment = {
            "HOME": str(self.home),
            "PATH": ":".join(map(str, [*folders, "/usr/bin", "/bin"])),
            "TMPDIR": str(self.home / "tmp"),
            "LANG": "C.UTF-8",
            **self.variables,
        }
        command = [sys.executable, scripted_model.__file__, script, log, *self.command, *options]
        done = subprocess.run(
            [shutil.which(ISOLATED[0]), *ISOLATED[1:], *command, *self.asking, prompt],
            cwd=self.project,
            env=environment,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0 and log.exists(), done.stdout + done.stderr
        requests = ["\n".join(texts_in(json.loads(line))) for line in log.read_text().splitlines()]
        return Session(requests, done.stdout + done.stderr)

    def write(self, name, text):
        (self.home / name).parent.mkdir(exist_ok=True)
        (self.home / name).write_text(text)


class ClaudeCode(RealHost):
    name, refusal = "claude-code", "has been denied"
    # No MCP tool is allowed here: the installation has to do that.
    command = (
        "claude",
        "--allowedTools=Read,Edit,Write,Bash",
        "--output-format=stream-json",
        "--verbose",
    )
    asking, resuming = ("-p",), ("--continue",)
    variables = {
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": URL,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }

    def prepare(self):
        trusted = {str(self.project): {"hasTrustDialogAccepted": True}}
        self.write(".claude.json", json.dumps({"projects": trusted}))
        self.variables = self.variables | {"CLAUDE_CODE_TMPDIR": str(self.home / "tmp")}

    def read(self, path):
        return "Read", {"file_path": str(self.project / path)}

    def shell(self, command):
        return "Bash", {"command": command}

    def edit(self, path, old, new):
        return "Edit", {"file_path": str(self.project / path), "old_string": old, "new_string": new}

    def create(self, path, text):
        return "Write", {"file_path": str(self.project / path), "content": text}

    def mcp(self, tool, **given):
        return f"mcp__vouch__{tool}", given


class Codex(RealHost):
    name, refusal = "codex", "A person decides that"
    # A person trusts hooks in the interactive app. This is Codex's own way for automation.
    command = ("codex", "exec", "--dangerously-bypass-hook-trust")
    asking, resuming = (), ("resume", "--last")
    variables = {"SCRIPTED_KEY": "dummy"}

    def prepare(self):
        self.write(
            ".codex/config.toml",
            f"""\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
# A script answers at once, so on a busy machine it would call our server before that has started.
mcp_optional_startup_grace_ms = 30000
sandbox_mode = "workspace-write"
analytics.enabled = false
features = {{ plugins = false, apps = false }}
projects.{json.dumps(str(self.project))}.trust_level = "trusted"

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
env_key = "SCRIPTED_KEY"
""",
        )

    def read(self, path):
        return self.shell(f"sed -n 1,200p {path}")

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False}

    def edit(self, path, old, new):
        return self._patch(f"*** Update File: {path}\n@@\n-{old}\n+{new}")

    def create(self, path, text):
        return self._patch(f"*** Add File: {path}\n+{text}")

    def mcp(self, tool, **given):
        return f"mcp__vouch.{tool}", given

    def scripted(self, call):
        """The same call from JavaScript, as a model makes it in code mode."""
        return "exec", f"text(await tools.{call[0]}({json.dumps(call[1])}))"

    def _patch(self, change):
        return "apply_patch", f"*** Begin Patch\n{change}\n*** End Patch\n"


class Gemini(RealHost):
    name, refusal = "gemini", "A person decides that"
    command = ("gemini", "--approval-mode=auto_edit", "--allowed-tools=run_shell_command")
    asking, resuming = ("-p",), ("--resume=latest",)
    variables = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": URL}

    def prepare(self):
        settings = {
            "model": {"name": "gemini-2.5-pro"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.write(".gemini/settings.json", json.dumps(settings))
        self.write(".gemini/trustedFolders.json", json.dumps({str(self.project): "TRUST_FOLDER"}))

    def read(self, path):
        return "read_file", {"file_path": path}

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Change the line."}
        return "replace", {"file_path": path, **change}

    def create(self, path, text):
        return "write_file", {"file_path": path, "content": text}

    def mcp(self, tool, **given):
        return f"mcp_vouch_{tool}", given
