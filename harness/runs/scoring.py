"""Give a stored trial its verdict and its process score."""

from collections.abc import Sequence
from hashlib import sha256

import msgspec

from harness.analysis.process import score_process
from harness.analysis.story import Call, Edit, Event, Story
from harness.grading.grade import Gap, Grade, Owner
from harness.grading.grader import Grader
from harness.reports.trials import trial_view
from harness.runs.guides import without_guide
from harness.runs.store import Overrun, Result, Trial, TrialPaths, Verdict, save
from harness.scenarios.files import File, Files, diff, read_files
from harness.scenarios.scenario import Scenario
from proxy.errors import InputError
from proxy.log.records import Note, Peer, Tools

MAX_REGRADED = 20  # snapshots tried in the search for the first that passes


def _why_invalid(trial: Trial, events: Sequence[Event]) -> str | None:
    """Whether the condition held: tools that were on offer must have reached the agent, from a backend that ran."""
    if not trial.arm.tools or trial.setup.agent.kind == "control":
        return None
    calls = [event for event in events if isinstance(event, Call)]
    listed = any(isinstance(event, Tools) for event in events)
    # Wright's tools are listed by the proxy, so only a call shows that its process lives.
    alive = any(call.outcome in ("ok", "tool_error") for call in calls) or (
        listed and trial.arm.backend.kind in ("command", "url")
    )
    if not alive and (lost := [event for event in events if isinstance(event, Note) and event.backend_lost]):
        return f"the backend never answered: {lost[0].message}"
    if not (listed or calls):
        connected = any(isinstance(event, Peer) for event in events)
        return (
            "the agent connected but never listed the tools"
            if connected
            else "the agent never connected to its MCP server"
        )
    return None


def _provider_fault(events: Sequence[Event]) -> str | None:
    for findings in (event.findings for event in events if isinstance(event, Call)):
        for problem in (*findings.diagnostics, *filter(None, [findings.refusal])):
            if problem.is_environmental and problem.code.startswith("provider-"):
                return f"Wright's OverPy provider failed: {problem.code}: {problem.message}"
    return None


def decide(trial: Trial, grade: Grade, events: Sequence[Event]) -> tuple[Verdict, str, Owner | None]:
    if trial.stop == "provider_error":
        return "infra_error", f"the model's provider failed: {trial.stop_reason}", "environment"
    if fault := _provider_fault(events):
        return "infra_error", fault, "environment"
    if trial.stop == "crash":
        return "failed", f"the agent crashed: {trial.stop_reason}", "agent"
    # An agent's own timeout outranks this too, so that no condition sheds its failures.
    if trial.stop != "timeout" and (reason := _why_invalid(trial, events)):
        return "invalid", reason, "environment"
    worst = [check for check in grade.checks if check.status == grade.status != "passed"]
    # What is surely the agent's failure stays one, whatever else is in doubt.
    first = next((check for check in worst if check.owner == "agent"), next(iter(worst), None))
    return (grade.status, f"{first.id}: {first.reason}", first.owner) if first else ("passed", "", None)


def _overrun(
    trial: Trial, scenario: Scenario, final: Files, story: Story, events: Sequence[Event], grader: Grader
) -> Overrun | None:
    """None where snapshots can't tell, as when the work is in a file that isn't watched."""
    edits = [event for event in events if isinstance(event, Edit)]
    given = scenario.given(trial.arm.project_docs)
    if not edits or trial.seconds is None:
        return None
    watched = {name for edit in edits for name in (*edit.before, *edit.after)}
    rest = {name: file for name, file in final.items() if name not in watched}
    if any(file != given.get(name) and not name.endswith(".ow") for name, file in rest.items()):
        return None
    for edit in edits[:MAX_REGRADED]:
        files = rest | {
            name: File(story.content(digest) or b"", final.get(name, File(b"")).executable)
            for name, digest in edit.after.items()
        }
        if edit is edits[-1] or grader.grade(scenario, files).status == "passed":
            later = [event for event in events if isinstance(event, Call) and event.record.time >= edit.time - 0.001]
            return Overrun(round(max(0, trial.started + trial.seconds - edit.time), 3), len(later))
    return None


def score_trial(paths: TrialPaths, trial: Trial, scenario: Scenario, grader: Grader) -> Result:
    if scenario.task_hash != trial.scenario_hash:
        raise InputError(
            f"{paths.folder}: the prompt or the files of {scenario.name} have changed since this trial, so its checks "
            "no longer judge the same task. Restore them, or run the trial again."
        )
    if not paths.workspace.is_dir():
        raise InputError(f"{paths.workspace} is missing. The command that made the run will play this trial again.")
    given = scenario.given(trial.arm.project_docs)
    final = without_guide(read_files(paths.workspace), given, trial.guide.present if trial.guide else ())
    story = Story(paths.log)
    events = list(story.events()) if paths.log.exists() else []
    grade = grader.grade(scenario, final)
    verdict, reason, owner = decide(trial, grade, events)
    if trial.setup.agent.name == "reference" and trial.setup.agent.kind == "control" and verdict == "failed":
        owner = rejecter(grade)
        if owner != "scenario":
            grade = msgspec.structs.replace(
                grade, gaps=[*grade.gaps, Gap(owner, "reference-fails", scenario.name, reason)]
            )
    pages = sorted({event.sha256 for event in events if isinstance(event, Tools)})
    result = Result(
        **msgspec.structs.asdict(trial),
        verdict=verdict,
        reason=reason,
        owner=owner,
        project=grade,
        process=score_process(story, events),
        overrun=_overrun(trial, scenario, final, story, events, grader) if verdict == "passed" else None,
        tools_hash=sha256("".join(pages).encode()).hexdigest() if pages else None,
        checks_hash=scenario.checks_hash,
        engines=grader.tools.versions if scenario.language else {},
    )
    paths.diff.write_bytes((changes := diff(given, final)).encode())
    paths.view.write_bytes(trial_view(result, story, events, changes))
    save(paths.result, result)
    return result


def rejecter(grade: Grade) -> Owner:
    """Who turned down a project that is known to be right."""
    against = [opinion.authority for opinion in grade.opinions if opinion.accepts is False]
    return next((authority for authority in against if authority != "reader"), "scenario")
