"""The whole product in one command, with nothing to install."""

import shlex
import time
from pathlib import Path

from harness.analysis.loops import find_loops
from harness.analysis.story import Story
from harness.analysis.summary import summarise
from harness.cli.options import print_lines
from harness.cli.playing import Limits, play_run, show_run
from harness.reports.loops import loop_lines
from harness.reports.page import write_run_page
from harness.runs.results import load_trials
from harness.runs.rig import Request
from harness.scenarios.scenario import load_suite
from proxy.conditions import load_condition
from proxy.errors import CannotMeasure


def run_demo(out: Path | None) -> None:
    conditions = [load_condition(name) for name in ("repo", "wright")]
    request = Request("mechanic", conditions, load_suite(patterns=["repair-*"]), backend="builtin", timeout=20)
    print("A script repairs broken game modes, without tools (repo) and with them (wright).")
    run = out or Path("logs", time.strftime("demo-%Y%m%d-%H%M%S"))
    play_run(request, Limits(trials=2), run)
    show_run(run)
    manifest, trials = load_trials(run)
    page = write_run_page(summarise(manifest, [result for _, result in trials]), trials, run / "report.html")
    if not (looped := [(paths, result) for paths, result in trials if result.process.loops]):
        raise CannotMeasure("No trial saw a diagnostic. `bench-proxy doctor --backend builtin` may say why.")
    # The simplest loop that succeeded reads best.
    best, _ = max(looped, key=lambda t: (t[1].verdict == "passed", -len(t[1].process.loops), t[1].scenario))
    stuck = next((paths for paths, result in looped if result.verdict != "passed"), best)
    story = Story(best.log)
    print_lines([("", ""), ("head", "One reaction loop")])
    print_lines((tone, f"  {text}") for tone, text in loop_lines(story, find_loops(story, story.events())[0]))
    suggestions = {
        "Open the whole report": page,
        "See a loop that doesn't succeed": f"bench-proxy calls --loops {shlex.quote(str(stuck.folder))}",
        "Connect your own agent": "bench-proxy config claude-code --condition wright --backend builtin",
        "Measure a real agent and Wright": "bench-proxy run --agent claude-code --scenario smoke",
    }
    print_lines([("", ""), ("head", "What to try next")])
    print_lines(("", f"  {what + ':':34}{how}") for what, how in suggestions.items())
