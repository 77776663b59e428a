"""Stored runs with chosen results, for the statistics that real trials would take minutes to reach."""

from harness.agents import Identity
from harness.analysis.process import Process
from harness.grading.grade import CheckResult, Grade
from harness.runs.store import MANIFEST, Arm, Manifest, Result, Setup, TrialPaths, save, trial_folder
from proxy.log.records import Backend

WRIGHT = Backend("wright", "wright-tool-service", "0.39.1")
SETUP = Setup(Identity("codex", "profile", "1.0", "model-1"), WRIGHT, None, True, 900)
_VERDICTS = {"P": "passed", "F": "failed", "U": "unverified", "I": "invalid", "E": "infra_error"}


def arm(name, backend=WRIGHT):
    has_tools = name not in ("repo", "bare")
    guide = "skill" if name.endswith("-skill") else "none"
    return Arm(name, ("*",) * has_tools, (), name != "bare", guide, backend if has_tools else Backend("none"), name)


def result(scenario, condition, number, letter, **changes):
    verdict = _VERDICTS[letter]
    status = verdict if verdict in ("passed", "unverified") else "failed"
    owner = {"passed": None, "failed": "agent"}.get(verdict, "environment")
    fields = {
        "family": "diagnosis", "language": "workshop", "entry": "mode.ws", "tags": (), "scenario_address": scenario,
        "scenario_hash": "task", "arm": arm(condition), "setup": SETUP, "platform": "Linux", "bench_proxy": "0",
        "started": 1e9, "seconds": 2.0, "verdict": verdict, "reason": f"it was {verdict}", "owner": owner,
        "project": Grade([CheckResult(status, id="valid", kind="valid", requirement="")]),
        "process": Process(0, {}, [], 0, None, None, "no-tool", [], []),
        "overrun": None, "tools_hash": None, "checks_hash": "checks", "engines": {},
    }  # fmt: skip
    return Result(scenario=scenario, condition=condition, number=number, **fields | changes)


def results(table, **changes):
    """`table` gives each condition a word for each scenario, with a letter for each trial, such as "PPF FFE"."""
    return [
        result(f"s{index}", condition, number, letter, **changes)
        for condition, words in table.items()
        for index, word in enumerate(words.split())
        for number, letter in enumerate(word, 1)
    ]


def manifest(played):
    arms = list({one.condition: one.arm for one in played}.values())
    scenarios = {one.scenario: one.scenario_hash for one in played}
    return Manifest(played[0].setup, arms, scenarios, max(one.number for one in played))


def store(run, played):
    for one in played:
        paths = TrialPaths(trial_folder(run, one.scenario, one.condition, one.number))
        paths.folder.mkdir(parents=True)
        save(paths.result, one)
    save(run / MANIFEST, manifest(played))
    return run
