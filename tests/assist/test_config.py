import json

import pytest

from vouch_core.assist import config, connections


def write(project, **settings):
    (project / "vanguarstew.json").write_text(json.dumps({"version": 1} | settings))


def test_doctor_shows_inert_defaults_and_creates_nothing(project, cli):
    report = json.loads(cli("assist", "doctor").stdout)
    assert report["ok"]
    for name in ("webhooks", "polling", "inference"):
        assert report["checks"][name]["detail"].startswith("off")
    assert [path.name for path in project.iterdir()] == [".git"]


def test_the_environment_beats_dotenv_which_beats_the_file(project, monkeypatch):
    write(project, runtime={"port": 1, "poll_seconds": 1, "max_jobs_per_cycle": 4})
    lines = [
        "\ufeffexport VANGUARSTEW_PORT=2",
        "VANGUARSTEW_POLL_SECONDS = '2'  # a comment",
        "VANGUARSTEW_MODEL=$(touch ran)${HOME}",
        "VANGUARSTEW_DRY_RUN=False",
        "VANGUARSTEW_API_KEY=",
        "another program's line",
    ]
    (project / ".env").write_text("\r\n".join(lines))
    monkeypatch.setenv("VANGUARSTEW_PORT", "3")
    loaded = config.load(project)
    runtime = loaded.runtime
    assert (runtime.port, runtime.poll_seconds, runtime.max_jobs_per_cycle) == (3, 2, 4)
    assert (loaded.switches.model, loaded.switches.dry_run) == ("$(touch ran)${HOME}", False)


LIVE = {"VANGUARSTEW_DRY_RUN": "no", "VANGUARSTEW_ALLOW_EXTERNAL_INFERENCE": "yes"}


@pytest.mark.parametrize(
    ("settings", "variables", "cause"),
    [
        ({"runtime": {"host": "0.0.0.0"}}, {}, "runtime.host"),
        ({}, {"VANGUARSTEW_HOST": "::"}, "VANGUARSTEW_HOST"),
        ({}, {"VANGUARSTEW_DRY_RUN": "maybe"}, "VANGUARSTEW_DRY_RUN"),
        ({"version": 2}, {}, "version"),
        ({"api_key": "do-not-print"}, {}, "api_key: not a setting"),
        ({"repositories": [{"name": "https://example.invalid/a/b"}]}, {}, "owner/name"),
        ({"repositories": [{"name": "a/b", "knowledge_base": "gone"}]}, {}, "gone"),
        ({}, LIVE | {"VANGUARSTEW_API_KEY": "do-not-print"}, "VANGUARSTEW_MODEL"),
    ],
)
def test_a_bad_setting_is_named(project, cli, settings, variables, cause):
    write(project, **settings)
    done = cli("assist", "doctor", code=1, **variables)
    report = json.loads(done.stdout)
    assert not report["ok"]
    assert cause in report["error"]
    assert "do-not-print" not in done.stdout + done.stderr


def test_a_dotenv_cannot_point_the_users_own_token_elsewhere(project, monkeypatch):
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "the-users-own")
    (project / ".env").write_text("VANGUARSTEW_GITHUB_API_BASE=https://example.invalid/api")
    assert connections.github_site(config.load(project)).token() is None
    monkeypatch.setenv("VANGUARSTEW_GITHUB_API_BASE", "https://example.invalid/api")
    assert connections.github_site(config.load(project)).token() == "the-users-own"
