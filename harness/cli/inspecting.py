"""Commands that read a finished run or log."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli import options as o
from proxy.errors import CannotMeasure, InputError, inert, say

if TYPE_CHECKING:
    from harness.reports.document import Section


def _print(sections: "list[Section]", as_markdown: bool) -> None:
    from harness.reports.document import markdown
    from harness.reports.terminal import print_terminal

    print(markdown(sections), end="") if as_markdown else print_terminal(sections)


def _report_log(log: Path, json: bool, markdown: bool, html: Path | None) -> None:
    from harness.analysis.process import score_process
    from harness.analysis.story import Story
    from harness.reports.wording import log_sections
    from proxy.log.records import Header

    events = list((story := Story(log)).events())
    process = score_process(story, events)
    sections = log_sections([event for event in events if isinstance(event, Header)], process)
    o.print_json({"version": 1, "process": process}) if json else _print(sections, markdown)
    if html:
        from harness.reports.page import write_log_page

        say(f"Wrote {write_log_page(story, events, sections, html)}")


@o.run_or_log
@o.json
@o.option("--markdown", "Print Markdown.")
@o.option("--html FILE", "Write a page that needs no other file.", o.PATH)
@o.option("--baseline OLD", "Compare with an earlier run of the same suite.", o.PATH)
@o.option("--gate", "Exit 1 on a regression, and 3 if too little was scored.")
@o.option("--min-pass-rate RATE", "The gate's floor.", click.FloatRange(0, 1))
def report(
    target: Path,
    json: bool,
    markdown: bool,
    html: Path | None,
    baseline: Path | None,
    gate: bool,
    min_pass_rate: float | None,
) -> None:
    """Say whether the tool helped, and where it didn't, whose gap that is.

    Example: bench-proxy report logs/first --html report.html
    """
    from harness.analysis.gate import judge_gate
    from harness.analysis.summary import summarise
    from harness.analysis.versions import against
    from harness.reports.wording import sections
    from harness.runs.results import load_trials

    if json and markdown:
        raise InputError("Give --json or --markdown, not both.")
    if html and (html.is_dir() or not html.parent.is_dir()):
        raise InputError(f"--html {html}: give a file's name, in a folder that exists.")
    if target.is_file():
        if baseline or gate or min_pass_rate is not None:
            raise InputError(f"{target} is one log, which has no verdicts to compare or gate. Give a run.")
        return _report_log(target, json, markdown, html)
    manifest, trials = load_trials(target)
    results = [result for _, result in trials]
    summary = summarise(manifest, results)
    summary = against(baseline, summary, (manifest, results)) if baseline else summary
    o.print_json(summary) if json else _print(sections(summary), markdown)
    if html:
        from harness.reports.page import write_run_page

        say(f"Wrote {write_run_page(summary, trials, html)}")
    if gate or min_pass_rate is not None:
        code, reasons = judge_gate(summary, min_pass_rate)
        ending = {0: "passes", 1: "fails: ", 3: "has too little to go by: "}[code]
        say(f"The gate {ending}{'; '.join(reasons)}.")
        sys.exit(code)


@o.run_or_log
@o.option("--out DIR", "Where to write.", o.PATH, otherwise="beside the run or log")
def gaps(target: Path, out: Path | None) -> None:
    """Write an issue draft for each product gap, grouped by owner. It files nothing.

    Example: bench-proxy gaps logs/first
    """
    from harness.gaps.drafts import write_drafts

    folder = out or (target.with_name(f"{target.name}.gaps") if target.is_file() else target / "gaps")
    drafts = list(write_drafts(target, folder))
    for owner, path in drafts:
        print(inert(f"{owner}\t{path}"))
    if not drafts:
        say(f"{target} shows no product gap.")


@o.run_or_log
@o.server
@o.backend
@o.wright
@o.option("--gate", "Exit 1 if any answer changed.")
@o.option("--ignore FIELD", "A field that differs whatever the answer means.", multiple=True)
@o.allow_read
@o.no_sandbox
@o.json
def replay(
    target: Path,
    command: Sequence[str],
    backend: o.Backend,
    wright: str | None,
    gate: bool,
    ignore: Sequence[str],
    allow_read: Sequence[Path],
    no_sandbox: bool,
    json: bool,
) -> None:
    """Send recorded calls to another backend, each on the files as they were, and show what changed.

    Example: bench-proxy replay logs/first --wright 0.39.1
    """
    import asyncio

    from harness.backend import choose_backend
    from harness.replay import change_lines, replay

    condition = o.condition_with_server("wright", command, from_anywhere=True)
    chosen = choose_backend(backend, wright)
    outcome = asyncio.run(replay(target, condition, chosen, ignore, allow_read, not no_sandbox))
    o.print_json(outcome) if json else o.print_lines(change_lines(outcome))
    if gate and outcome.changes:
        sys.exit(1)
    if not outcome.replayed or (gate and outcome.not_stored):
        raise CannotMeasure(f"Calls in {target} couldn't be sent. Keep a log's `.files` folder beside it.")


@o.run_or_trial
@o.option("--format", "ATIF v1.8, JUnit XML or CSV.", click.Choice(("atif", "junit", "csv"), False), required=True)
@o.option("--out PATH", "A file or, for ATIF, a folder.", o.PATH, otherwise="stdout, or RUN/atif")
def export(target: Path, format: str, out: Path | None) -> None:
    """Write a run's trials in a format that other tools read.

    Example: bench-proxy export logs/first --format junit --out results.xml
    """
    from harness.reports import exports
    from harness.runs.results import load_trials

    _, trials = load_trials(target)
    if format == "atif":
        for path in exports.write_atif(trials, out or target / "atif"):
            print(inert(str(path)))
        return
    text = (exports.junit if format == "junit" else exports.table)([result for _, result in trials])
    out.write_text(text, "utf-8") if out else print(text, end="")
