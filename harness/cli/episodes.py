"""The command that measures a recorded Copilot CLI session."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from harness.cli import options as o
from proxy.errors import CannotMeasure, InputError, inert, say


def episode(
    skill: Annotated[str | None, Option(metavar="NAME", help="The skill whose run is measured.")] = None,
    mode: Annotated[Literal["episode", "session"], Option(help="One run of the skill, or everything.")] = "episode",
    number: Annotated[
        int | None, Option("--episode", metavar="N", help="Which run, counted from 0.  [default: the latest]")
    ] = None,
    session_dir: Annotated[
        Path | None, Option(metavar="DIR", help="A session's folder.  [default: this repository's latest]")
    ] = None,
    events: Annotated[Path | None, Option(metavar="FILE", help="A session's events.jsonl.")] = None,
    out_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write.  [default: the skill's benchmarks folder]")
    ] = None,
    set_baseline: Annotated[bool, Option("--set-baseline", help="Make this run the baseline.")] = False,
    classes: Annotated[Path | None, Option(metavar="FILE", help="A TOML file with more step classes.")] = None,
    template: Annotated[Path | None, Option(metavar="FILE", help="A Markdown layout for the report.")] = None,
    own_skill: Annotated[
        str, Option(metavar="NAME", help="The skill that runs this command, which is left out.")
    ] = "agentic-workflow-benchmark",
    json: Annotated[bool, Option("--json", help="Print JSON, as is done into a pipe.")] = False,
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
    if mode == "session" and number is not None:
        raise InputError("--episode picks one run of a skill, and --mode session takes them all. Give one of the two.")
    classify, layout, root = Classifier(classes), read_text(template) if template else None, places.project_root()
    folder = out_dir or places.report_folder(root, skill)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give another with --out-dir.")
    try:
        log = EventLog(events or (session_dir or places.latest_session(root)) / places.EVENTS)
        metrics = measure(log, mode, skill, -1 if number is None else number, own_skill, classify)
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
