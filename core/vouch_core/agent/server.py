"""The MCP server: `Tools`, on the official SDK."""

from collections.abc import Callable
from functools import wraps
from importlib.metadata import version

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from vouch_core.agent.tools import Answer, Tools
from vouch_core.errors import VouchError, explain
from vouch_core.kb.store import KnowledgeBase

_INSTRUCTIONS = (
    "This project keeps reviewed knowledge. Before you investigate how it builds, tests or merges,"
    " ask kb_context. When you learn something that later sessions need, register its evidence"
    " (kb_register_source_from_path for a file, kb_register_source for other text) and cite that"
    " id in kb_propose_claim. A person reviews every proposal; you cannot approve one."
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
        server.add_tool(_explained(getattr(tools, name)), f"kb_{name}", annotations=hints)
    return server


def _explained(tool: Callable[..., Answer]) -> Callable[..., Answer]:
    """The SDK shows the model the text of a `ToolError` only."""

    @wraps(tool)
    def call(**arguments: object) -> Answer:
        try:
            return tool(**arguments)
        except (VouchError, OSError) as error:
            raise ToolError(explain(error)) from error

    return call
