"""The whole product in one command, with nothing to install."""

import time
from pathlib import Path

from harness.analysis.loops import find_loops
from harness.analysis.story import Story
from harness.analysis.summary import summarise
from harness.cli.options import print_lines
from harness.cli.playing import Limits, play_run, show_run
from harness.reports.page import write_run_page
from harness.reports.timeline import loop_lines
from harness.runs.results import load_trials
from harness.runs.rig import Request
from harness.scenarios.scenario import load_suite
from proxy.conditions import load_condition


def run_demo(out: Path | None) -> None:
    conditions = [load_condition(name) for name in ("repo", "wright")]
    request = Request("mechanic", conditions, load_suite(patterns=["repair-*"]), backend="builtin", timeout=20)
    print("A script repairs broken game modes, without tools (repo) and with them (wright).")
    run = out or Path("logs", time.strftime("demo-%Y%m%d-%H%M%S"))
    play_run(request, Limits(trials=2), run)
    show_run(run)
    manifest, trials = load_trials(run)
    played = [(paths, result) for paths, result in trials if result.process.loops]
    paths, _ = max(
        played, key=lambda pair: (pair[1].verdict == "passed", -len(pair[1].process.loops), pair[1].scenario)
    )
    story = Story(paths.log)
    print_lines([("", ""), ("head", "One reaction loop"), *loop_lines(story, find_loops(story, story.events())[0])])
    stuck = next((paths for paths, result in played if result.verdict != "passed"), paths)
    suggestions = {
        "Open the whole report": write_run_page(
            summarise(manifest, [result for _, result in trials]), trials, run / "report.html"
        ),
        "See a loop that doesn't succeed": f"bench-proxy calls --loops {stuck.folder}",
        "Connect your own agent": "bench-proxy config claude-code --condition wright --backend builtin",
        "Measure a real agent and Wright": "bench-proxy run --agent claude-code --scenario smoke",
    }
    print_lines(
        [
            ("", ""),
            ("head", "What to try next"),
            *(("", f"  {what + ':':34}{how}") for what, how in suggestions.items()),
        ]
    )
