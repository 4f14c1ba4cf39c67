"""What a model adds to review: claims that quote their source, and second opinions."""

import json

import pytest

from tests.app import running
from tests.kb.support import TOKEN, Store
from tests.net.model_server import configure, model_server
from vouch_core.assist.opinion import within_limit
from vouch_core.kb.citations import open_citation

NOTES = f"""# Notes

Releases are cut from the stable branch,
never from main.

<private>The staging host is called walrus.</private>
Deploy with the token {TOKEN} each time.
"""
QUOTE = "Releases are cut from the stable branch, never from main."
CLAIM = {"claim": "Release from stable.", "quote": QUOTE, "type": "workflow"}


@pytest.fixture
def store(project):
    (project / "NOTES.md").write_text(NOTES)
    return Store(project)


@pytest.fixture
def model(project):
    def sensible(body):
        case = json.loads(body["messages"][1]["content"])
        if "text" in case:
            return {"claims": server.claims}
        return {"verdict": "conflict" if "old" in case else "supported", "reason": "\x1b[2JSo."}

    with model_server(lambda body: server.answer(body)) as server:
        server.answer, server.claims = sensible, [CLAIM]
        configure(name="mine", api_base=server.url)
        yield server


def test_only_claims_that_quote_the_document_are_filed(store, model, cli):
    model.claims = [
        CLAIM,
        {"claim": "Release from main.", "quote": QUOTE.replace("never", "always")},
        {"claim": "Staging is walrus.", "quote": "The staging host is called walrus."},
        {"claim": "Anything goes.", "quote": "the"},
        "no object",
    ]
    cli("learn", "NOTES.md", "--dry-run")
    assert model.requests == []
    assert "Release from stable." in cli("learn", "--model", "NOTES.md", "--dry-run").stdout
    assert store.kb.pending() == []

    assert "4 dropped for want of an exact quote" in cli("learn", "--model", "NOTES.md").stderr
    [filed] = store.kb.pending()
    assert (filed.proposed_by, filed.payload["tags"]) == ("model:mine", ["model-written"])
    cited = open_citation(store.kb, filed.payload["evidence"][0])
    assert (cited.receipt, cited.source.locator) == ("verified", "NOTES.md:3")
    assert cited.evidence.quote in NOTES
    sent = json.dumps([request["body"] for request in model.requests])
    assert "walrus" not in sent
    assert TOKEN not in sent
    assert "1 already known" in cli("learn", "--model", "NOTES.md").stderr


def test_a_transcript_is_condensed_without_its_folders(store, model, cli, project):
    said = {"role": "user", "content": f"See /home/casey/app/x.py. {QUOTE}"}
    (project / "s1.jsonl").write_text(json.dumps({"type": "user", "message": said}))
    cli("learn", "--model", "s1.jsonl")
    assert "casey" not in json.dumps(model.requests[0]["body"])
    [filed] = store.kb.pending()
    assert open_citation(store.kb, filed.payload["evidence"][0]).source.locator == "session:s1"


def test_a_late_failure_keeps_what_was_found(store, model, cli, project):
    (project / "NOTES.md").write_text(NOTES + "\n\nMore of the same." * 900)
    model.answer = lambda body: (401, {}, b"no") if model.requests[1:] else {"claims": [CLAIM]}
    assert "1 of 2 parts were not read" in cli("learn", "--model", "NOTES.md").stderr
    assert len(store.kb.pending()) == 1
    assert "HTTP 401" in cli("learn", "--model", "NOTES.md", code=1).stderr
    assert "name each file" in cli("learn", "--model", ".", code=1).stderr
    assert "that you name" in cli("learn", "--model", code=2).stderr


def similar_pair(store):
    old = store.claim("The connection pool closes idle sockets when the server shuts down.")
    return old, store.propose_claim(
        "At shutdown the connection pool logs its idle sockets and closes them."
    )


def test_triage_adds_a_second_opinion_and_writes_nothing(store, model, cli):
    old, _ = similar_pair(store)
    before = store.files()
    assert "model_opinions" not in cli("triage", "--json").stdout
    [item] = json.loads(cli("triage", "--model", "--json").stdout)
    given = [(one["question"], one["related"], one["verdict"]) for one in item["model_opinions"]]
    assert given == [("similar", old, "conflict"), ("evidence", None, "supported")]
    shown = cli("triage", "--model").stdout
    assert "model mine: supported, on its evidence" in shown
    assert "\x1b" not in shown
    assert store.files() == before
    model.answer = lambda body: {"verdict": "approve"}
    failed = cli("triage", "--model", code=1)
    assert "verdict is none of" in failed.stderr
    assert "similar" in failed.stdout


async def test_one_key_gives_an_opinion_on_a_claim(store, model):
    similar_pair(store)
    async with running(store.project, size=(120, 40)) as app:
        assert model.requests == []
        await app.press("Q")
        await app.until(lambda: "A model's opinion" in app.text)
        assert "conflict, beside" in app.text
        assert not app.view.staged_on(app.view.current)


async def test_the_same_key_condenses_a_session(store, model):
    store.propose("page", session="s1", title="session: release", body=QUOTE, type="session")
    async with running(store.project, size=(120, 40)) as app:
        await app.press("Q")
        await app.until(lambda: "Release from stable." in app.text)
    assert {one.session_id for one in store.kb.pending()} == {"s1"}


def test_only_the_first_fifty_claims_are_asked_about():
    assert within_limit(range(50)) == (list(range(50)), None)
    asked, warning = within_limit(range(1200))
    assert (len(asked), warning) == (50, "the model is asked about the first 50 of 1,200 claims")
