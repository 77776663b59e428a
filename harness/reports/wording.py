"""Lay a run or a log out as sections, once for every format."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from harness.analysis.process import Process
from harness.analysis.summary import (
    ConditionRow,
    DiagnosticRow,
    Row,
    Summary,
    ToolRow,
    diagnostic_rows,
    grouped,
    tool_rows,
)
from harness.reports import verdicts
from harness.reports.document import UNKNOWN, Bullets, Part, Section, Table, listed, number, percent, plural, size
from proxy.log.records import Header

GRID, MEASURED = "Scenarios", "What was measured"
K = TypeVar("K", bound=str)


def _tally(counts: Mapping[K, int]) -> str:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return listed(f"{count:,} {name}" for name, count in ranked) or "none"


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Part]:
    return [Table(head, rows)] if rows else []


def passed_of(row: Row) -> str:
    passed = row.verdicts.get("passed", 0)
    return f"{passed}/{passed + row.verdicts.get('failed', 0)}"


def _rate_cells(row: Row) -> list[str]:
    rates = passed_of(row), percent(row.pass_rate), percent(row.pass_k)
    return [*rates, number(row.tokens), number(row.seconds, 1), number(row.rounds, 1)]


def _rate_head(k: int) -> list[str]:
    return ["Passed", "Rate", f"pass^{k}", "Tokens", "Seconds", "Rounds"]


def _conditions(rows: Sequence[ConditionRow]) -> Section:
    k, cells = rows[0].k, [[row.condition, *_rate_cells(row), percent(row.uptake)] for row in rows]
    legend = (
        f"pass^{k}: the chance that {k} of {k} tries pass. Tokens, seconds and correction rounds are means. "
        "Uptake: the trials that called a tool. A dash is unknown."
    )
    return Section("Conditions", _table(["Condition", *_rate_head(k), "Uptake"], cells), legend=legend)


def _grid(summary: Summary) -> Section:
    def cell(row: Row | None) -> str:
        if not row:
            return UNKNOWN
        others = {verdict: n for verdict, n in row.verdicts.items() if verdict not in ("passed", "failed")}
        return passed_of(row) + (f" ({_tally(others)})" if others else "")

    names = [arm.name for arm in summary.arms if not arm.ablates]
    rows = {(row.group, row.condition): row for row in summary.scenarios}
    scenarios = dict.fromkeys(row.group for row in summary.scenarios)
    cells = [[scenario, *(cell(rows.get((scenario, name))) for name in names)] for scenario in scenarios]
    return Section(GRID, _table(["Scenario", *names], cells))


def _left_out(summary: Summary) -> Section:
    rows = [[c.condition, c.verdict, number(c.trials), c.example] for c in summary.left_out]
    parts = _table(["Condition", "Verdict", "Trials", "Mostly because"], rows)
    if (missing := summary.planned - len(summary.trials)) > 0:
        parts.append(f"{plural(missing, 'trial')} not played or damaged. The command that made the run resumes it.")
    for reason, names in grouped(summary.unsupported, summary.unsupported.__getitem__).items():
        parts.append(f"Unsupported, so not run: {listed(names, 4)} ({reason}).")
    return Section("Left out of the rates", parts)


def _failures(summary: Summary) -> Section:
    rows = [[c.owner or UNKNOWN, c.condition, number(c.trials), c.example] for c in summary.failures]
    parts = _table(["Owner", "Condition", "Trials", "Most often"], sorted(rows, key=lambda row: row[0]))
    return Section("Failures by owner", parts, is_detail=True)


_GAPS = "Faults of the product, whether or not the work succeeded. The gaps command drafts an issue for each."


def _gaps(summary: Summary) -> Section:
    rows = [[gap.owner, gap.kind, gap.topic + " (new)" * gap.is_new, number(gap.trials)] for gap in summary.gaps]
    return Section("Product gaps", _table(["Owner", "Kind", "Topic", "Trials"], rows), legend=_GAPS)


def _diagnostics(rows: Sequence[DiagnosticRow]) -> Section:
    def cells(row: DiagnosticRow) -> list[str]:
        name = row.code + (f" (false: {row.false_alarm})" if row.false_alarm else "")
        resolved = UNKNOWN if row.false_alarm else percent(row.ends.get("resolved", 0) / row.seen)
        others = {end: count for end, count in row.ends.items() if end != "resolved" or row.false_alarm}
        return [name, number(row.seen), resolved, number(row.rounds, 1), number(row.seconds, 1), _tally(others)]

    head = ["Code", "Seen", "Resolved", "Rounds", "Seconds", "Other endings"]
    legend = "Those most often left unresolved come first. Rounds and seconds are medians of the resolved."
    if any(row.false_alarm for row in rows):
        legend += " A false one comes from a known gap of the engine, and doesn't count against the agent."
    stuck = [row for row in rows if not row.false_alarm and row.ends.keys() - {"resolved", "unknown"}][:3]
    examples = [Bullets([f"An unresolved {row.code}: {row.example}" for row in stuck])] if stuck else []
    return Section("Diagnostics", [*_table(head, list(map(cells, rows))), *examples], is_detail=True, legend=legend)


def _tools(rows: Sequence[ToolRow], with_uptake: bool = True) -> Section:
    def cells(row: ToolRow) -> list[str]:
        uptake = percent(min(1, row.used_in / row.offered_in)) if row.offered_in else UNKNOWN
        cost = number(row.median_ms, 1), number(row.p95_ms, 1), size(row.median_bytes), size(row.max_bytes)
        return [row.tool, *[uptake] * with_uptake, number(row.calls), *cost, _tally(row.failures)]

    head = ["Tool", *["Uptake"] * with_uptake, "Calls", "Median ms", "p95 ms", "Median size", "Largest", "Failures"]
    parts = _table(head, [cells(row) for row in rows if row.calls])
    if unused := [row.tool for row in rows if not row.calls]:
        parts.append(f"Never called: {listed(unused, 30)}.")
    return Section("Tools", parts, is_detail=True)


def _extras(summary: Summary) -> Iterator[Section]:
    def cost(row: ConditionRow) -> list[str]:
        goals = row.goals
        spent = number(goals.tokens), number(goals.active_ms and goals.active_ms / 1000, 1)
        steps = number(goals.semantic_steps, 1), percent(goals.deterministic_ratio)
        after = number(row.seconds_after_right, 1), number(row.calls_after_right, 1)
        return [row.condition, percent(row.pass_rate), *spent, *steps, *after, percent(row.guide_opened)]

    habits = [[r.condition, _tally(r.styles), _tally(r.flags), number(r.shell_tries)] for r in summary.conditions]
    yield Section(
        "Ways of working", _table(["Condition", "Styles", "Flags", "Shell tries at Wright"], habits), is_detail=True
    )
    head = ["Condition", "Rate", "Tokens", "Seconds", "Judgement steps", "Scripted", "Late seconds", "Late calls"]
    legend = "Means. Late: after the first snapshot that passes."
    yield Section(
        "Cost of a trial",
        _table([*head, "Read guide"], list(map(cost, summary.conditions))),
        is_detail=True,
        legend=legend,
    )
    for label, rows in (("Family", summary.families), ("Language", summary.languages), ("Scenario", summary.scenarios)):
        head = [label, "Condition", *_rate_head(summary.conditions[0].k)]
        cells = [[row.group, row.condition, *_rate_cells(row)] for row in rows]
        yield Section(f"By {label.lower()}", _table(head, cells), is_detail=True)


def sections(summary: Summary) -> list[Section]:
    tables = [
        verdicts.ablation(summary),
        Section(MEASURED, [Bullets([*verdicts.measured(summary), *filter(None, [verdicts.caveat(summary)])])]),
        _conditions(summary.conditions),
        _grid(summary),
        _left_out(summary),
        _failures(summary),
        _gaps(summary),
        _diagnostics(summary.diagnostics),
        _tools(summary.tools),
        *_extras(summary),
    ]
    return verdicts.verdicts(summary) + [section for section in tables if section.parts]


def log_sections(headers: Sequence[Header], process: Process) -> list[Section]:
    """One log has no verdicts, only how the agent worked."""
    title = f"{plural(process.calls, 'call')} and {plural(process.edits, 'edit')}"
    if true := [loop.end for loop in process.loops if not loop.false_alarm]:
        title += f", with {true.count('resolved')} of {plural(len(true), 'diagnostic')} resolved"
    served = dict.fromkeys(f"{header.backend}, under {header.condition}" for header in headers)
    rounds = "" if process.correction_rounds is None else f", {plural(process.correction_rounds, 'correction round')}"
    notes = [f"Tools from {listed(served) or 'no server'}.", f"Style: {process.style}{rounds}."]
    notes += [f"Flags: {listed(process.flags)}."] if process.flags else []
    gaps = _table(["Owner", "Kind", "Topic"], [[gap.owner, gap.kind, gap.topic] for gap in process.gaps])
    tables = [
        _diagnostics(diagnostic_rows(process.loops)),
        _tools(tool_rows([process]), with_uptake=False),
        Section("Product gaps", gaps, legend=_GAPS),
    ]
    return [Section(f"{title}.", [Bullets(notes)], is_verdict=True), *(section for section in tables if section.parts)]
