import json
import os
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from tests.agent.support import PROGRAM
from tests.kb.support import GUIDE, TOKEN
from vouch_core import KnowledgeBase, secrets
from vouch_core.agent.server import build


class Agent:
    def __init__(self, client):
        self.client = client

    async def ask(self, tool, **arguments):
        result = await self.client.call_tool(f"kb_{tool}", arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(f"kb_{tool}", arguments)
        assert result.is_error
        return result.content[0].text


@asynccontextmanager
async def in_process(store):
    async with Client(build(KnowledgeBase(store.root, actor="claude-code"))) as client:
        yield Agent(client)


async def test_the_sdk_client_proposes_a_claim_and_finds_it_once_approved(store, cli):
    store.configure("review", auto_approve_on_receipt=True, approver_role="trusted-agent")
    environment = os.environ | {"VOUCH_AGENT": "claude-code", "VOUCH_TOOL_PROFILE": "full"}
    process = StdioServerParameters(command=str(PROGRAM), args=["serve"], env=environment)
    async with Client(process) as client:
        agent = Agent(client)
        tools = {tool.name[3:]: tool for tool in (await client.list_tools()).tools}
        assert set(tools) == {
            *("capabilities", "status", "search", "context", "read_page", "list_pending"),
            *("propose_claim", "propose_page", "read_claim"),
            *("register_source", "register_source_from_path"),
        }
        assert tools["search"].annotations.read_only_hint
        assert not tools["propose_claim"].annotations.read_only_hint
        assert len((await agent.ask("capabilities"))["methods"]) == len(tools)

        source = await agent.ask("register_source", content="Sign the CLA first.", title="Rules")
        text = "Merges need a signed CLA."
        filed = await agent.ask("propose_claim", text=text, evidence=[source["id"]])
        [waiting] = (await agent.ask("list_pending"))["items"]
        assert (waiting["id"], waiting["proposed_by"]) == (filed["proposal_id"], "claude-code")
        assert (await agent.ask("status"))["pending_proposals"] == 1
        assert (await agent.ask("search", query="CLA"))["hits"] == []
        await agent.refusal("approve", proposal_id=waiting["id"])

        cli("approve", waiting["id"])

        [hit] = (await agent.ask("search", query="CLA"))["hits"]
        assert (await agent.ask("read_claim", claim_id=hit["id"]))["text"] == text
        [item] = (await agent.ask("context", task="must I sign a CLA?"))["items"]
        assert (item["summary"], item["citations"]) == (text, [source["id"]])


def test_a_client_of_an_earlier_protocol_is_served(store, cli):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    answer = json.loads(cli("serve", input=json.dumps(request) + "\n").stdout)
    assert answer["result"]["protocolVersion"] == "2025-06-18"


async def test_no_file_outside_the_project_or_kept_from_git_is_read(store, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("private")
    (store.project / "link").symlink_to(outside)
    (store.project / ".gitignore").write_text(".env\n")
    (store.project / ".env").write_text("private")
    before = store.files()
    async with in_process(store) as agent:
        for path in (str(outside), "../outside.txt", "link"):
            assert "leads outside" in await agent.refusal("register_source_from_path", path=path)
        for path in (".env", ".git/config", ".vouch/config.yaml"):
            assert "out of git" in await agent.refusal("register_source_from_path", path=path)
        assert "No such file" in await agent.refusal("register_source_from_path", path="absent")
        assert "url" in await agent.refusal("register_source", content="x", url=str(outside))
        assert "not found" in await agent.refusal("read_page", page_id="../../CONTRIBUTING")
        claim = {"text": "A claim.", "evidence": [store.source]}
        assert "file name" in await agent.refusal("propose_claim", **claim, slug_hint="../../x")
        assert store.files() == before
        source = await agent.ask("register_source_from_path", path="CONTRIBUTING.md")
    assert (source["id"], source["byte_size"]) == (store.source, len(GUIDE))


async def test_a_source_is_stored_without_its_credentials(store):
    async with in_process(store) as agent:
        source = await agent.ask("register_source", content=f"Use {TOKEN}.", title=TOKEN)
    assert source["credentials_masked"]
    assert store.files()[f"sources/{source['id']}/content"].decode() == f"Use {secrets.MASK}."
    assert TOKEN.encode() not in b"".join(store.files().values())


async def test_pages_dry_runs_and_refusals(store):
    async with in_process(store) as agent:
        assert "unknown source" in await agent.refusal("propose_claim", text="A", evidence=["no"])
        await agent.ask("propose_page", title="Layout", body="Text", dry_run=True)
        assert store.kb.pending() == []
        filed = await agent.ask("propose_page", title="Layout", body="Text")
        assert "not found" in await agent.refusal("read_page", page_id="layout")
        store.approve(filed["proposal_id"])
        assert (await agent.ask("read_page", page_id="layout"))["body"] == "Text"


async def test_a_bad_file_is_named_and_hides_nothing_else(store):
    (store.root / "claims/torn.yaml").write_text("text: [")
    async with in_process(store) as agent:
        answer = await agent.ask("search", query="agents")
    assert answer["hits"]
    assert "torn.yaml" in answer["unreadable_files"][0]


async def test_what_is_out_of_scope_stays_unseen(store):
    private = {"visibility": "private", "agent": "another"}
    hidden = store.claim("A private note.", scope=private)
    store.propose_claim("Another private note.", scope=private)
    ids = sorted(store.propose_claim(f"Note {number}.") for number in range(3))
    async with in_process(store) as agent:
        assert "not found" in await agent.refusal("read_claim", claim_id=hidden)
        assert (await agent.ask("search", query="private"))["hits"] == []
        latest = await agent.ask("list_pending", limit=2)
        rest = await agent.ask("list_pending", offset=2)
    assert [item["id"] for item in rest["items"] + latest["items"]] == ids
    assert latest["total"] == 3
