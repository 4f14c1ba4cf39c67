"""A stand-in for a model, so that one of the demo's replays has calls to read."""

import json
from typing import Any

import httpx

NAME = "scripted-example"
API_BASE = "https://model.example.invalid/v1"
_CHARACTERS_PER_TOKEN = 4


def transport() -> httpx.MockTransport:
    return httpx.MockTransport(_complete)


def _complete(request: httpx.Request) -> httpx.Response:
    system, user = (message["content"] for message in json.loads(request.content)["messages"])
    answer = json.dumps(_answer(json.loads(user)))
    usage = {
        "prompt_tokens": len(system + user) // _CHARACTERS_PER_TOKEN,
        "completion_tokens": len(answer) // _CHARACTERS_PER_TOKEN,
    }
    choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
    return httpx.Response(200, json={"choices": [choice], "usage": usage})


def _answer(evidence: dict[str, Any]) -> dict[str, Any]:
    """Each step's question holds the answers of the steps before it."""
    if "philosophy" not in evidence:
        return {"summary": "An invented answer: small fixes, each with a test."}
    if "plan" not in evidence:
        files = list(evidence["forecast"]["files"])[:3]
        return {"plan": [{"title": "Finish the work in hand", "kind": "bugfix", "files": files}]}
    return {"action": "plan", "rationale": "An invented answer: no release is due."}
