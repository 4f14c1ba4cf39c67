import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.net.model_server import HANG_UP, STALL, in_turn, model_server
from vouch_core import clock
from vouch_core.net.http import NetworkError, Reply, Retry, retry_after
from vouch_core.net.model import Endpoint, ModelClient, extract_object

KEY = "sk-invented-0123456789"


class Waits(threading.Event):
    """A cancel flag that notes each wait instead of waiting."""

    def __init__(self):
        super().__init__()
        self.seconds = []

    def wait(self, timeout=None):
        self.seconds.append(timeout)


def client(server, **options):
    return ModelClient(Endpoint("m", server.url, KEY), **{"cancel": Waits(), **options})


def test_sends_a_chat_completion_request():
    with model_server(in_turn("hello")) as server, client(server) as model:
        assert model.ask("be brief", "hi \ud800") == "hello"
    [request] = server.requests
    assert request["path"] == "/v1/chat/completions"
    assert request["headers"]["Authorization"] == f"Bearer {KEY}"
    assert request["body"]["temperature"] == 0
    assert [message["role"] for message in request["body"]["messages"]] == ["system", "user"]


@pytest.mark.parametrize("trouble", [(500, {}, b""), (200, {}, b"<html>"), (200, {}, b""), HANG_UP])
def test_retries_passing_trouble(trouble):
    with model_server(in_turn(trouble, "fine")) as server, client(server) as model:
        assert model.ask("s", "u") == "fine"


def test_waits_as_long_as_the_server_asks():
    waits = Waits()
    with model_server(in_turn((429, {"Retry-After": "7"}, b""), "fine")) as server:
        assert client(server, cancel=waits).ask("s", "u") == "fine"
    assert waits.seconds == [7]


def test_does_not_come_back_early_when_the_wait_is_too_long():
    slow_down = in_turn((429, {"Retry-After": "3600"}, b""))
    with model_server(slow_down) as server, pytest.raises(NetworkError, match="429"):
        client(server).ask("s", "u")
    assert len(server.requests) == 1


def test_reads_retry_after_as_a_date():
    reply = Reply(429, {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, b"")
    with clock.fixed_at(datetime(2015, 10, 21, 7, 27, 30, tzinfo=UTC)):
        assert retry_after(reply) == 30
    assert retry_after(Reply(429, {"retry-after": "soon"}, b"")) is None


def test_silence_times_out():
    with model_server(in_turn(STALL)) as server, pytest.raises(NetworkError, match="timed out"):
        client(server, timeout=0.05, retry=Retry(attempts=1)).ask("s", "u")


def test_a_refusal_is_final_and_never_repeats_the_key():
    body = json.dumps({"error": {"message": f"Incorrect API key: {KEY}"}}).encode()
    with model_server(in_turn((401, {}, body))) as server, pytest.raises(NetworkError) as caught:
        client(server).ask("s", "u")
    assert "401: Incorrect API key: <key>" in str(caught.value)
    assert len(server.requests) == 1


def test_follows_no_redirect():
    with model_server(in_turn("fine")) as other:
        moved = in_turn((307, {"Location": other.url + "/chat/completions"}, b""))
        with model_server(moved) as server, pytest.raises(NetworkError, match="307"):
            client(server).ask("s", "u")
    assert other.requests == []


def test_drops_the_temperature_for_a_model_that_refuses_it():
    def answer(body):
        return (400, {}, b"Unsupported value: 'temperature'") if "temperature" in body else "fine"

    with model_server(answer) as server:
        assert client(server).ask("s", "u") == "fine"


def test_bounds_calls_in_flight():
    pair, active, peaks = threading.Barrier(2, timeout=60), [], []

    def answer(body):
        active.append(1)
        peaks.append(len(active))
        pair.wait()
        active.pop()
        return "fine"

    with model_server(answer) as server, ThreadPoolExecutor(8) as pool:
        model = client(server, concurrency=2)
        assert set(pool.map(lambda _: model.ask("s", "u"), range(8))) == {"fine"}
    assert max(peaks) == 2


def test_the_recorded_address_holds_no_secret():
    endpoint = Endpoint("m", "https://me:pw@example.invalid/v1?key=abc", KEY)
    assert endpoint.public_base == "https://example.invalid/v1"
    assert KEY not in repr(endpoint)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Sure:\n```json\n{"a": 1}\n```\n{"longer": 22222}', {"a": 1}),
        ('I pick {"a": {"b": "}"}} over {"c": 1}.', {"a": {"b": "}"}}),
        ('{"a": 1} then {"a": 2}', {"a": 2}),
        ("[1, 2]", None),
        ('{"a":' * 5000, None),
    ],
    ids=["fence", "longest", "last", "no object", "deep"],
)
def test_extracts_the_object(text, expected):
    assert extract_object(text) == expected


@given(st.text(alphabet='{}[]":,`\n a1\\'))
def test_any_text_gives_an_object_or_nothing(text):
    assert isinstance(extract_object(text), dict | None)
