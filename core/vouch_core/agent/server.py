"""The MCP server: `Tools`, on the official SDK."""

from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from vouch_core.agent.event import without_private
from vouch_core.agent.mcp_limit import Answer, fitted
from vouch_core.agent.tools import Tools
from vouch_core.errors import VouchError, explain
from vouch_core.kb.store import KnowledgeBase
from vouch_core.text import one_line

_LONGEST_ERROR = 2000
_INSTRUCTIONS = (
    "This project keeps reviewed knowledge. Before you investigate how it builds, tests or merges,"
    " ask kb_context. When you learn something that later sessions need, call kb_propose_claim with"
    " one sentence that stands alone, and the path and quote that show it. A person reviews every"
    " proposal; you cannot approve one."
)


def build(kb: KnowledgeBase) -> MCPServer:
    """A server for `kb`, whose actor is recorded as the proposer. `.run()` serves on stdio."""
    release = version("vouch-tui")
    server = MCPServer("vouch", instructions=_INSTRUCTIONS, version=release, log_level="WARNING")
    tools = Tools(kb, release)
    for name in (*Tools.READING, *Tools.ADDING):
        hints = ToolAnnotations(
            read_only_hint=name in Tools.READING, destructive_hint=False, open_world_hint=False
        )
        server.add_tool(_served(kb, getattr(tools, name)), f"kb_{name}", annotations=hints)
    return server


def _served(kb: KnowledgeBase, tool: Callable[..., Answer]) -> Callable[..., Answer]:
    """Fit a tool's answer to the client. The SDK shows the model only a `ToolError`'s text."""

    @wraps(tool)
    def call(**arguments: object) -> Answer:
        try:
            kb.settle()
            with kb.index.scanning_once():
                return fitted(tool(**_public(arguments)))
        except (VouchError, OSError) as error:
            raise ToolError(one_line(explain(error), _LONGEST_ERROR)) from error

    return call


def _public(value: Any) -> Any:
    """Drop what is between `<private>` tags from every text in a tool's arguments."""
    if isinstance(value, dict):
        return {without_private(key): _public(one) for key, one in value.items()}
    if isinstance(value, list):
        return [_public(one) for one in value]
    return without_private(value) if isinstance(value, str) else value
