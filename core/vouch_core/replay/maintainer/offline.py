"""The maintainer agent without a model: a plan made from the forecast alone."""

from itertools import islice
from posixpath import splitext

from vouch_core.replay.answer import Answer, Decision, Philosophy, PlanItem
from vouch_core.replay.maintainer.forecast import Forecast, ModuleForecast
from vouch_core.replay.scoring import words
from vouch_core.replay.situation import Situation
from vouch_core.text import plural

# A maintainer prepares for a release, or a kind of work, well before it is more likely than not.
WORTH_PLANNING = 0.2
_FILES_A_MODULE = 2
_RECENT = 50


def solve(situation: Situation) -> Answer:
    forecast = Forecast(situation)
    plan = make_plan(forecast)
    return Answer(plan, infer_philosophy(forecast), decide(forecast, plan))


def infer_philosophy(forecast: Forecast) -> Philosophy:
    situation = forecast.situation
    recent = situation.changes[-_RECENT:]
    if not recent:
        return Philosophy("There is no history to judge by.")
    count = len(recent)
    days = max(1, (recent[-1].date - recent[0].date).days)
    tested = sum(any("test" in path for path in commit.files) for commit in recent)
    documented = sum(any(m.startswith(("doc", "readme")) for m in c.modules) for c in recent)
    prefixed = sum(words.kind_of(commit.subject) not in (None, "release") for commit in recent)
    typical = sorted(len(commit.files) for commit in recent)[count // 2]
    habits = {
        "small changes": typical <= 3,
        "tests with each change": tested > count / 3,
        "documentation kept current": documented > count / 4,
        "conventional commits": prefixed > count / 2,
    }
    pace = "fast-moving" if count >= days else "steady" if count * 7 >= days else "slow-moving"
    version = words.highest_version(situation.releases)
    stage = "with no release yet" if not version else "past 1.0" if version[0] else "before 1.0"
    focus = ", ".join(module.name for module in forecast.worth_naming[:3])
    return Philosophy(
        summary=f"A {pace} project, {stage}.",
        values=tuple(habit for habit, kept in habits.items() if kept),
        merge_bar=f"A typical change touches {plural(typical, 'file')}; "
        f"{tested / count:.0%} come with tests.",
        direction=f"Work is centred on {focus}." if focus else "",
        evidence=(f"{plural(count, 'commit')} in {plural(days, 'day')}",),
    )


def make_plan(forecast: Forecast) -> tuple[PlanItem, ...]:
    """An item for each likely kind of work, then for the other likely modules, within the room."""
    modules, room = forecast.worth_naming, forecast.situation.horizon.commits
    releasing = forecast.release_chance >= WORTH_PLANNING and room > 1
    room -= releasing
    kinds = [kind for kind, chance in forecast.kinds.items() if chance >= WORTH_PLANNING]
    work = [(kind, [forecast.home_of(kind)]) for kind in kinds[:room] if modules]
    for module in modules:
        if any(module in placed for _, placed in work):
            continue
        if len(work) < room:
            work.append(("", [module]))
        else:
            min((placed for _, placed in work), key=len).append(module)
    plan = [_work_item(forecast, placed, kind) for kind, placed in work]
    if releasing:
        reason = f"{forecast.release_chance:.0%} likely, going by the gaps between past releases."
        plan.append(PlanItem("Prepare to ship", "release", rationale=reason))
    return tuple(plan)


def decide(forecast: Forecast, plan: tuple[PlanItem, ...]) -> Decision:
    releasing = any(item.kind == "release" for item in plan)
    odds = ", ".join(f"{module.name} {module.chance:.0%}" for module in forecast.worth_naming)
    return Decision(
        action="release" if forecast.release_chance > 0.5 else "plan",
        version_bump=forecast.next_bump if releasing else None,
        rationale=f"Chance of change within {forecast.situation.horizon}: {odds or 'unknown'}.",
    )


def _work_item(forecast: Forecast, modules: list[ModuleForecast], kind: str) -> PlanItem:
    lead, names = modules[0], ", ".join(forecast.name_for(m.name) for m in modules)
    latest = forecast.latest_touching(lead.name)
    because = (
        f"last changed by “{latest.subject[:80]}”" if latest else "approved knowledge names it"
    )
    return PlanItem(
        # A module called "changelog" in a title would be read as predicting a release.
        title="Keep the record up" if words.is_release(names) else f"Continue in {names}",
        kind=kind,
        theme=names,
        files=tuple(path for module in modules for path in _files_in(forecast, module.name)),
        rationale=f"{lead.name} is {lead.chance:.0%} likely to change; {because}.",
    )


def _files_in(forecast: Forecast, module: str) -> list[str]:
    """The module's busiest files, less any whose name would be read as another module."""
    inside = (path for path in forecast.busy_files if words.module_of(path) == module)
    # Beside a `go.mod`, the extension of every Go file names a module.
    spelled = (path if forecast.is_precise(path) else splitext(path)[0] for path in inside)
    return list(islice(filter(forecast.is_precise, spelled), _FILES_A_MODULE))
