import pytest

from tests.net.github_server import github_server
from vouch_core.errors import VouchError
from vouch_core.net.github import GitHub, RateLimited
from vouch_core.net.github_site import Site
from vouch_core.net.http import NetworkError

PULLS = "/repos/acme/widgets/pulls"


def pull(number):
    branch = {"ref": "main", "sha": "a" * 40}
    return {"number": number, "state": "open", "head": branch, "base": branch}


@pytest.fixture(autouse=True)
def no_gh(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


def test_pages_are_followed_under_an_enterprise_prefix(monkeypatch):
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "enterprise")
    with github_server({f"/api/v3{PULLS}?page=2": [pull(2)]}) as server:
        link = f'<{server.url}/api/v3{PULLS}?page=2>; rel="next", <{server.url}/x>; rel="last"'
        server.routes[f"/api/v3{PULLS}"] = (200, {"Link": link}, [pull(1)])
        monkeypatch.setenv("GITHUB_API_URL", f"{server.url}/api/v3")
        with GitHub() as github:
            assert [found.number for found in github.open_pulls("acme/widgets")] == [1, 2]
    path, headers = server.requests[0]
    assert path.endswith("?state=open&per_page=100")
    assert (headers["Authorization"], headers["X-GitHub-Api-Version"]) == (
        "Bearer enterprise",
        "2022-11-28",
    )


@pytest.mark.parametrize("pointer", ["Location", "Link"])
def test_no_redirect_or_page_leads_to_another_host(pointer):
    with github_server({PULLS: []}) as other, github_server({}) as server:
        target = other.url + PULLS
        moved = (301, {"Location": target}, {})
        paged = (200, {"Link": f'<{target}>; rel="next"'}, [])
        server.routes[PULLS] = moved if pointer == "Location" else paged
        with (
            GitHub(Site(api=server.url)) as github,
            pytest.raises(NetworkError, match="may not go"),
        ):
            github.open_pulls("acme/widgets")
    assert other.requests == []


def test_nothing_more_is_sent_while_rate_limited():
    with (
        github_server({PULLS: (403, {"Retry-After": "600"}, {})}) as server,
        GitHub(Site(api=server.url)) as github,
    ):
        for _ in range(2):
            with pytest.raises(RateLimited) as raised:
                github.open_pulls("acme/widgets")
    assert len(server.requests) == 1 and 0 < raised.value.seconds <= 600


@pytest.mark.parametrize("name", ["../user", "acme/..", "acme/widgets/../../x", "acme/w?x=1"])
def test_a_repository_name_cannot_reach_another_endpoint(name):
    with (
        github_server({}) as server,
        GitHub(Site(api=server.url)) as github,
        pytest.raises(NetworkError),
    ):
        github.pull(name, 1)
    assert server.requests == []


@pytest.mark.parametrize(
    ("variables", "site", "token"),
    [
        ({}, ("github.com", "https://api.github.com"), "public"),
        ({"GH_HOST": "git.example"}, ("git.example", "https://git.example/api/v3"), None),
        ({"GH_HOST": "acme.ghe.com"}, ("acme.ghe.com", "https://api.acme.ghe.com"), "public"),
        (
            {"GITHUB_API_URL": "https://git.example/api/v3/"},
            ("git.example", "https://git.example/api/v3"),
            None,
        ),
    ],
)
def test_a_token_is_for_its_own_host_only(monkeypatch, variables, site, token):
    for name, text in {"GITHUB_TOKEN": "public", **variables}.items():
        monkeypatch.setenv(name, text)
    assert (Site.configured(), Site.configured().token()) == (site, token)


def test_gh_is_asked_last_and_plain_http_is_refused(monkeypatch, tmp_path):
    (tmp_path / "gh").write_text('#!/bin/sh\necho "token-for-$4"\n')
    (tmp_path / "gh").chmod(0o755)
    assert Site().token() == "token-for-github.com"
    monkeypatch.setenv("GITHUB_API_URL", "http://git.example/api/v3")
    with pytest.raises(VouchError, match="https"):
        Site.configured()
