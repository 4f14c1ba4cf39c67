"""A whole run: read the histories, play every task, and assemble the result."""

import queue
import random
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from vouch_core import clock
from vouch_core.errors import Refused, VouchError, VouchWarning, explain
from vouch_core.net.model_choice import Endpoint
from vouch_core.replay.answer import Answer
from vouch_core.replay.maintainer import offline
from vouch_core.replay.output import check_output
from vouch_core.replay.results.model import SCHEMA_VERSION
from vouch_core.replay.running import document
from vouch_core.replay.running.controls import Controls, Interrupted
from vouch_core.replay.running.document import Json
from vouch_core.replay.running.file_agent import AgentError, FileAgent
from vouch_core.replay.running.freeze import choose_tasks
from vouch_core.replay.running.git_repo import History, HistoryError
from vouch_core.replay.running.journal import Journal, Played
from vouch_core.replay.running.judge import OFFLINE_JUDGE
from vouch_core.replay.running.play import Game, Repo, play
from vouch_core.replay.running.settings import Settings
from vouch_core.replay.running.targets import Selection, Target
from vouch_core.replay.situation import Situation
from vouch_core.text import plural

if TYPE_CHECKING:
    from vouch_core.net.model import ModelClient

__all__ = ["Controls", "Interrupted", "Replay", "lack_of_memory", "run"]

_CANCEL_POLL = 0.1


def run(
    selection: Selection,
    settings: Settings,
    out: Path | None = None,
    controls: Controls | None = None,
) -> Json:
    """Replay `selection`, and write the result to `out` if given. Raises `VouchError`."""
    with ExitStack() as stack:
        replay = Replay(selection, settings, out, controls or Controls(), stack)
        repos = replay.prepare()
        if settings.memory_store and (lack := lack_of_memory(repos[0].games)):
            warnings.warn(lack, VouchWarning, stacklevel=2)
        return replay.finish(replay.result(repos, replay.play(repos)))


def lack_of_memory(games: Sequence[Game]) -> str | None:
    """Why no task has anything to recall, if so."""
    if not games or any(game.informed for game in games):
        return None
    last = games[-1].history.line[games[-1].task.freeze].date
    return (
        f"no approved knowledge for this project predates any freeze (the last is on "
        f"{last:%Y-%m-%d}); try --recent-bias or --after"
    )


def _failed(target: Target, error: VouchError | OSError) -> Repo:
    return Repo(target.about | {"error": explain(error), "tasks": 0, "counts_as_zero": True})


class Replay:
    """The steps of a run. What it opens is closed by `stack`."""

    def __init__(
        self,
        selection: Selection,
        settings: Settings,
        out: Path | None,
        controls: Controls,
        stack: ExitStack,
    ) -> None:
        settings.check()
        if out:
            check_output(out, settings.agent, Path((selection.repo_set or {}).get("path", "")))
        if settings.memory_store and selection.shape != "single":
            raise Refused("a knowledge base is one repository's memory: use --repo with it")
        if settings.github_repo and selection.shape != "single":
            raise Refused("--github-repo names one repository: use --repo with it")
        self._snapshot: Path | None = None
        if settings.enrich:
            from vouch_core.replay.running.enrich import snapshot_path

            self._snapshot = snapshot_path(settings, out)
            if out and out.resolve() == self._snapshot.resolve():
                raise Refused("--out and --github-snapshot must be different files")
        if settings.sandbox and settings.agent:
            from vouch_core.replay.running import agent_sandbox

            clones = [target.local_folder for target in selection.targets if not target.is_remote]
            hidden = [*clones, *filter(None, [out, self._snapshot])]
            agent_sandbox.check(settings.agent_python, settings.agent, hidden)
        self._selection, self._settings, self._out = selection, settings, out
        self._controls, self._stack = controls, stack
        self._started = clock.now()
        self._stop = threading.Event()
        self._memory = None
        if settings.memory_store:
            from vouch_core.replay.running.memory import Memory

            self._memory = Memory(settings.memory_store, settings.memory_repository_id)
        self._agent_model = self._connect(settings.agent_endpoint)
        same = settings.live_judge == settings.live_model
        self._judge_model = self._agent_model if same else self._connect(settings.judge_endpoint)
        self._recipe = self._describe()
        self._journal = Journal([self._recipe, [t.public_source for t in selection.targets]])

    def prepare(self) -> list[Repo]:
        """Read each history, and give this shard's games all that they need."""
        repos = list(map(self._prepare, self._selection.targets))
        if self._snapshot:
            repos = self._enrich(repos, self._snapshot)
        return [self._load(position, repo) for position, repo in enumerate(repos)]

    def play(self, repos: Sequence[Repo]) -> dict[str, Played]:
        """Every game's row, by its key. Raises `Interrupted`."""
        keys = {game.key for repo in repos for game in repo.games}
        noted = {} if self._controls.fresh else self._journal.read()
        played = {key: noted[key] for key in keys & noted.keys()}
        if played:
            kept = plural(len(played), "finished task")
            warnings.warn(f"resuming an interrupted run with {kept}", VouchWarning, stacklevel=2)
        try:
            self._controls.progress(len(played), len(keys))
            for repo in repos:
                waiting = [game for game in repo.games if game.key not in played]
                for key, result in self._play_all(waiting):
                    played[key] = result
                    if "error" not in result.row:
                        self._journal.add(key, result)
                    self._controls.progress(len(played), len(keys))
        except KeyboardInterrupt:
            done = f"{len(played):,} of {len(keys):,} tasks"
            raise Interrupted(f"stopped after {done}; run the same again to resume") from None
        finally:
            self._stop.set()
        return played

    def result(self, repos: Sequence[Repo], played: dict[str, Played]) -> Json:
        entries = []
        for repo in repos:
            rows = [played[game.key].row for game in repo.games]
            summary = document.of_rows(rows, sweep=self._settings.sweep)
            entries.append(repo.labels if "error" in repo.labels else repo.labels | summary)
        body = document.assemble(self._selection.shape, entries, self._selection.repo_set)
        about = self.about([played[game.key] for repo in repos for game in repo.games])
        return {"schema_version": SCHEMA_VERSION, **body, "run": about}

    def about(self, tasks: Sequence[Played]) -> Json:
        took = round((clock.now() - self._started).total_seconds(), 3)
        timing = {
            "seconds": took,
            "agent_seconds": {task.row["freeze"]: task.agent_seconds for task in tasks},
            "task_seconds": {task.row["freeze"]: task.task_seconds for task in tasks},
        }
        snapshot = {"github_snapshot": str(self._snapshot) if self._snapshot else None}
        return self._recipe | snapshot | {"date": clock.stamp(self._started), "timing": timing}

    def finish(self, result: Json) -> Json:
        if self._out:
            document.save(result, self._out)
        self._journal.discard()
        return result

    def _connect(self, endpoint: Endpoint | None) -> "ModelClient | None":
        if not endpoint:
            return None
        from vouch_core.net.model import ModelClient

        client = ModelClient(
            endpoint,
            concurrency=self._settings.workers,
            cancel=self._stop,
            waiting=self._controls.waiting,
            transport=self._controls.model_transport,
        )
        return self._stack.enter_context(client)

    def _describe(self) -> Json:
        settings = self._settings
        model, judge = settings.agent_endpoint, settings.judge_endpoint
        digest = None
        if agent := self._file_agent():
            with closing(agent):
                try:
                    digest = agent.start()
                except AgentError as error:
                    raise Refused(f"cannot load the agent {settings.agent}: {error}") from error
        return {
            "tool": f"vouch-tui {version('vouch-tui')}",
            "agent": str(settings.agent or "built-in"),
            "agent_sha256": digest,
            "model": model.model if model else None,
            "api_base": (used.public_base or None) if (used := model or judge) else None,
            "judge": f"model:{judge.model}" if judge else OFFLINE_JUDGE,
            "opponent": settings.baseline,
            "sandbox": settings.sandbox,
            "settings": settings.as_json(),
            "shard": str(settings.shard) if settings.shard else None,
        }

    def _file_agent(self) -> FileAgent | None:
        settings = self._settings
        if not settings.agent:
            return None
        if at := settings.agent_endpoint:
            given = replace(settings, model=at.model, api_base=at.api_base, api_key=at.api_key)
            return FileAgent(settings.agent, given, quiet=self._controls.quiet)
        return FileAgent(settings.agent, settings, quiet=self._controls.quiet)

    def _prepare(self, target: Target) -> Repo:
        settings, labels = self._settings, target.about
        horizon = replace(settings.horizon, days=target.horizon_days or settings.horizon.days)
        try:
            history = History(self._stack.enter_context(target.folder()))
            self._stack.callback(history.close)
            window = replace(settings.window, **target.window)
            tasks = choose_tasks(history.line, settings.tasks, horizon, window)
            if history.is_shallow:
                cut = f"{target.public_source} is a shallow clone; run `git fetch --unshallow`"
                if not tasks:
                    # Skipping it as too small would take it out of the mean.
                    raise HistoryError(cut)
                warnings.warn(cut, VouchWarning, stacklevel=2)
            # Tossed for every task, so that a shard gets the tosses of the whole run.
            coin = random.Random(settings.seed)
            games = [Game(history, task, horizon, coin.random() < 0.5) for task in tasks]
        except (VouchError, OSError) as error:
            return _failed(target, error)
        if not tasks:
            return Repo(labels | {"error": document.TOO_SMALL, "tasks": 0})
        terms = {
            "head": history.line[-1].sha,
            "baseline": settings.baseline,
            "judge": self._recipe["judge"],
            "weights": vars(settings.weights),
            "offline": not settings.is_live,
            "github_enriched": settings.enrich,
            "judge_dual_order": settings.dual_order,
        }
        return Repo(labels | terms, games)

    def _enrich(self, repos: list[Repo], path: Path) -> list[Repo]:
        """Every shard asks for all the tasks, so that one snapshot serves them all."""
        from vouch_core.replay.running.enrich import enrich

        try:
            return enrich(repos, self._settings, path, self._controls)
        except KeyboardInterrupt:
            raise Interrupted(
                "stopped while reading GitHub; run the same again to resume"
            ) from None

    def _load(self, position: int, repo: Repo) -> Repo:
        games = repo.games
        if shard := self._settings.shard:
            games = [game for game in games if shard.holds(position + game.task.number)]
        try:
            if games:
                games[0].history.load_changes(game.task.revealed for game in games)
        except (VouchError, OSError) as error:
            return _failed(self._selection.targets[position], error)
        if memory := self._memory:
            games = [replace(game, memory=memory.before(game)) for game in games]
        return replace(repo, games=games)

    def _play_all(self, games: Sequence[Game]) -> Iterator[tuple[str, Played]]:
        """Daemon threads, because an executor's would hold up a cancel until the model answers."""
        waiting, finished = queue.SimpleQueue[Game](), queue.SimpleQueue[object]()
        for game in games:
            waiting.put(game)
        for _ in range(min(self._settings.workers, len(games))):
            # An agent that has seen the memory must not go on to play without it.
            agents = {False: self._file_agent(), True: self._file_agent()}
            for agent in filter(None, agents.values()):
                self._stack.callback(agent.kill)
            work = partial(self._work, waiting, finished, agents)
            threading.Thread(target=work, daemon=True).start()
        left = len(games)
        while left:
            if self._controls.cancel.is_set():
                raise KeyboardInterrupt
            with suppress(queue.Empty):
                match finished.get(timeout=_CANCEL_POLL):
                    case (str(key), Played() as played):
                        left -= 1
                        yield key, played
                    case Exception() as fault:
                        raise fault

    def _work(
        self,
        waiting: queue.SimpleQueue[Game],
        finished: queue.SimpleQueue[object],
        agents: dict[bool, FileAgent | None],
    ) -> None:
        try:
            while not self._stop.is_set():
                game = waiting.get_nowait()
                solve = partial(self._solve, game, agents[game.memory is not None])
                finished.put((game.key, play(game, solve, self._settings, self._judge_model)))
        except queue.Empty:
            pass
        except Exception as fault:  # A fault of ours, raised again in the caller's thread.
            finished.put(fault)
        finally:
            for agent in filter(None, agents.values()):
                agent.close()

    def _solve(self, game: Game, agent: FileAgent | None, situation: Situation) -> Answer:
        if agent:
            return agent.solve(situation, game.history, game.task.freeze)
        if self._agent_model:
            from vouch_core.replay.maintainer import live

            return live.solve(situation, self._agent_model)
        return offline.solve(situation)
