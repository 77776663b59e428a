"""The command that measures a recorded Copilot CLI session."""

import sys
from pathlib import Path
from typing import Literal

import click

from harness.cli import options as o
from proxy.errors import CannotMeasure, InputError, inert, say


@o.option("--skill NAME", "The skill whose run is measured.")
@o.option(
    "--mode", "One run of the skill, or everything.", click.Choice(("episode", "session"), False), default="episode"
)
@o.option("--episode N", "Which run, counted from 0.", click.INT, otherwise="the latest")
@o.option("--session-dir DIR", "A session's folder.", o.PATH, otherwise="this repository's latest")
@o.option("--events FILE", "A session's events.jsonl.", o.PATH)
@o.option("--out-dir DIR", "Where to write.", o.PATH, otherwise="the skill's benchmarks folder")
@o.option("--set-baseline", "Make this run the baseline.")
@o.option("--classes FILE", "A TOML file with more step classes.", o.PATH)
@o.option("--template FILE", "A Markdown layout for the report.", o.PATH)
@o.option("--own-skill NAME", "The skill that runs this, which is left out.", default="agentic-workflow-benchmark")
@o.option("--json", "Print JSON, as is done into a pipe.")
def episode(
    skill: str | None,
    mode: Literal["episode", "session"],
    episode: int | None,
    session_dir: Path | None,
    events: Path | None,
    out_dir: Path | None,
    set_baseline: bool,
    classes: Path | None,
    template: Path | None,
    own_skill: str,
    json: bool,
) -> None:
    """Measure one run of a skill, or a whole session, from Copilot CLI's log.

    Example: bench-proxy episode --skill release-notes
    """
    from harness.analysis.goals import Classifier
    from harness.episodes import filing, places
    from harness.episodes.events import EventLog
    from harness.episodes.metrics import measure
    from harness.reports.terminal import print_terminal
    from proxy.files import read_text

    skill = inert(skill or "").strip() or None
    if mode == "episode" and not skill:
        raise InputError("Say what to measure: --skill NAME, or --mode session.")
    if mode == "session" and episode is not None:
        raise InputError("--episode picks one run of a skill, and --mode session takes them all. Give one of the two.")
    classify, layout, root = Classifier(classes), read_text(template) if template else None, places.project_root()
    folder = out_dir or places.report_folder(root, skill)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give another with --out-dir.")
    try:
        log = EventLog(events or (session_dir or places.latest_session(root)) / places.EVENTS)
        metrics = measure(log, mode, skill, -1 if episode is None else episode, own_skill, classify)
    except CannotMeasure as gap:
        say(f"Wrote {filing.file_gap(folder, skill, str(gap))}")
        raise
    summary, sections = filing.file_episode(folder, metrics, set_baseline, layout, is_extended=bool(classes))
    if json or not sys.stdout.isatty():
        for caveat in summary.caveats:
            say(caveat)
        o.print_json(summary)
    else:
        print_terminal(section for section in sections if not section.is_detail)
        print(inert(f"\nThe whole report: {summary.report}"))
