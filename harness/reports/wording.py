"""Put a run's summary into words and tables, once for every format."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from harness.analysis.comparison import Comparison, Estimate
from harness.analysis.intervals import NOTHING_KNOWN, Interval
from harness.analysis.process import score_process
from harness.analysis.story import Story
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
from harness.reports.document import UNKNOWN, Section, Table, listed, number, percent, plural, points, size
from proxy.log.records import Header

GRID = "Scenarios"
K = TypeVar("K", bound=str)


def _range(interval: Interval) -> str:
    return f"{points(interval[0])} to {points(interval[1])}"


def _tally(counts: Mapping[K, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items(), key=lambda item: -item[1])) or UNKNOWN


def _rates(estimate: Estimate) -> str:
    return f"{percent(estimate.baseline_rate)} to {percent(estimate.rate)}"


def headline(c: Comparison) -> str:
    if c.difference is None:
        return f"{c.condition} and {c.baseline} have no scored scenario in common."
    change = f"the pass rate goes from {_rates(c)} ({points(c.difference)} points)"
    scope = "this scenario" if c.scenarios == 1 else f"these {c.scenarios} scenarios"
    if c.verdict == "inconclusive":
        return f"{c.condition} against {c.baseline} is inconclusive on {scope}: {change}."
    return f"Against {c.baseline}, {c.condition} {c.verdict} on {scope}: {change}."


def explain(c: Comparison) -> Iterator[str | Table]:
    if c.difference is None:
        return
    if c.interval == NOTHING_KNOWN:
        yield "An interval needs two scored trials of every scenario under both conditions. Raise --trials."
    else:
        yield Table(
            ["Question", f"{c.confidence:.0%} interval, points", "Answer"],
            [
                ["Does it help on these scenarios?", _range(c.interval), c.verdict],
                ["Would it help on others like them?", _range(c.general_interval), c.general_verdict],
            ],
        )
    notes = [f"The two differ in: {', '.join(c.factors)}." if c.factors else "The two differ in no factor."]
    if c.verdict == "inconclusive" and c.interval != NOTHING_KNOWN:
        needed = f"About {c.trials_needed} trials of each scenario would decide a difference of this size."
        notes.append(needed if c.trials_needed else "More trials are unlikely to decide a difference this small.")
    if c.by_wrights_verdict:
        notes.append(
            f"By Wright's own verdict on validity, the pass rate would go from {_rates(c.by_wrights_verdict)}."
        )
    if c.as_exported:
        count = plural(c.as_exported.scenarios, "as-exported scenario")
        notes.append(f"On the {count} alone it goes from {_rates(c.as_exported)}: {c.as_exported.verdict}.")
    notes += [f"The answer hangs on {doubt}." for doubt in c.hangs_on]
    named = {"Got worse": c.worse, "Separate nothing": c.separate_nothing, "Not scored under both": c.unpaired}
    yield " ".join(notes + [f"{label}: {listed(names)}." for label, names in named.items() if names])


def measured(summary: Summary) -> str:
    setup = summary.setup
    backends = dict.fromkeys(
        str(backend) for backend in (*(a.backend for a in summary.arms if a.tools), setup.wright) if backend
    )
    engines = [f"{name} {version}" for name, version in summary.engines.items() if name != "wright"]
    words = f"Measured: the agent {setup.agent}, with {' and '.join(backends) or 'no server'}, in "
    words += f"{plural(len(summary.trials), 'trial')}, {'isolated' if setup.isolated else 'not isolated'}."
    return words + (f" Engines: {', '.join(engines)}." if engines else "")


def caveats(summary: Summary) -> list[str]:
    setup, notes = summary.setup, []
    if setup.agent.kind in ("script", "control"):
        notes.append("The agent is a script, not a model, so this says nothing about real agents.")
    if any(arm.backend.kind == "builtin" for arm in summary.arms):
        notes.append("The backend is the stand-in, not Wright, so this says nothing about Wright.")
    return notes


def _rate_cells(row: Row) -> list[str]:
    scored = row.verdicts.get("passed", 0) + row.verdicts.get("failed", 0)
    rates = f"{row.verdicts.get('passed', 0)}/{scored}", percent(row.pass_rate), percent(row.pass_k)
    return [*rates, number(row.tokens), number(row.seconds, 1), number(row.rounds, 1)]


def _rate_head(rows: Sequence[Row]) -> list[str]:
    ks = {row.k for row in rows} - {0}
    return ["Passed", "Rate", f"pass^{min(ks) if len(ks) == 1 else 'k'}", "Tokens", "Seconds", "Rounds"]


def _breakdown(title: str, label: str, rows: Sequence[Row]) -> Section:
    return Section(
        title,
        [Table([label, "Condition", *_rate_head(rows)], [[r.group, r.condition, *_rate_cells(r)] for r in rows])],
        True,
    )


def grid(summary: Summary) -> Table:
    names = [arm.name for arm in summary.arms if not arm.ablates]

    def cell(row: Row | None) -> str:
        others = (
            {verdict: n for verdict, n in row.verdicts.items() if verdict not in ("passed", "failed")} if row else {}
        )
        return _rate_cells(row)[0] + (f" ({_tally(others)})" if others else "") if row else UNKNOWN

    rows = {
        name: {row.condition: row for row in some}
        for name, some in grouped(summary.scenarios, lambda row: row.group).items()
    }
    return Table(["Scenario", *names], [[name, *(cell(row.get(arm)) for arm in names)] for name, row in rows.items()])


def diagnostics_table(rows: Sequence[DiagnosticRow]) -> Table:
    def cells(row: DiagnosticRow) -> list[str]:
        others = {end: count for end, count in row.ends.items() if end != "resolved"}
        name = row.code + (f" (false: {row.false_alarm})" if row.false_alarm else "")
        resolved = percent(row.ends.get("resolved", 0) / row.seen)
        return [name, number(row.seen), resolved, number(row.rounds, 1), number(row.seconds, 1), _tally(others)]

    return Table(["Diagnostic", "Seen", "Resolved", "Rounds", "Seconds", "Otherwise"], list(map(cells, rows)))


def tools_parts(rows: Sequence[ToolRow]) -> list[str | Table]:
    def cells(row: ToolRow) -> list[str]:
        uptake = percent(min(1, row.used_in / row.offered_in)) if row.offered_in else UNKNOWN
        times = number(row.median_ms, 1), number(row.p95_ms, 1)
        return [row.tool, uptake, number(row.calls), *times, size(row.median_bytes), _tally(row.failures)]

    used, unused = [cells(row) for row in rows if row.calls], [row.tool for row in rows if not row.calls]
    table = Table(["Tool", "Uptake", "Calls", "Median ms", "p95 ms", "Result", "Failures"], used)
    return [*[table] * bool(used), *[f"Never called: {listed(unused, 30)}."] * bool(unused)]


def _left_out(summary: Summary) -> list[str | Table]:
    rows = [[c.condition, c.verdict, number(c.trials), c.example] for c in summary.left_out]
    parts: list[str | Table] = [Table(["Condition", "Verdict", "Trials", "Mostly because"], rows)] if rows else []
    if (missing := summary.planned - len(summary.trials)) > 0:
        parts.append(f"{plural(missing, 'trial')} not played or damaged. The command that made the run resumes it.")
    for reason, names in grouped(summary.unsupported, summary.unsupported.__getitem__).items():
        parts.append(f"Unsupported, so not run: {listed(names, 4)} ({reason}).")
    return parts


def _cost(summary: Summary) -> Table:
    def cells(row: ConditionRow) -> list[str]:
        goals = row.goals
        four = (
            number(goals.tokens),
            number(goals.active_ms and goals.active_ms / 1000, 1),
            number(goals.semantic_steps, 1),
        )
        after = number(row.seconds_after_right, 1), number(row.calls_after_right, 1)
        return [row.condition, *four, percent(goals.deterministic_ratio), *after, percent(row.guide_opened)]

    head = ["Condition", "Tokens", "Seconds", "Judgement steps", "Scripted share"]
    return Table(
        [*head, "Seconds after right", "Calls after right", "Opened guide"], list(map(cells, summary.conditions))
    )


def _tables(summary: Summary) -> Iterator[Section]:
    def table(title: str, head: list[str], rows: list[list[str]], is_detail: bool = False) -> Section:
        return Section(title, [Table(head, rows)] if rows else [], is_detail)

    conditions = summary.conditions
    lacks = {arm.name: arm.ablates[1] for arm in summary.arms if arm.ablates}
    ablations = [[lacks[c.baseline], points(c.difference), _range(c.interval), c.verdict] for c in summary.ablations]
    yield table(
        f"What each tool adds, corrected for {plural(len(lacks), 'comparison')}",
        ["Tool", "Points", "Interval", "Answer"],
        ablations,
    )
    yield table(
        "Conditions",
        ["Condition", *_rate_head(conditions), "Uptake"],
        [[r.condition, *_rate_cells(r), percent(r.uptake)] for r in conditions],
    )
    yield Section(GRID, [grid(summary)] if summary.scenarios else [])
    yield Section("Left out of the rates", _left_out(summary))
    failures = [[c.owner or UNKNOWN, c.condition, number(c.trials), c.example] for c in summary.failures]
    yield table(
        "Failures by owner",
        ["Owner", "Condition", "Trials", "Most often"],
        sorted(failures, key=lambda row: row[0]),
        True,
    )
    gaps = [[gap.owner, gap.kind, gap.topic + " (new)" * gap.is_new, number(gap.trials)] for gap in summary.gaps]
    yield table("Product gaps", ["Owner", "Kind", "Topic", "Trials"], gaps)
    yield Section("Diagnostics", [diagnostics_table(summary.diagnostics)] if summary.diagnostics else [], True)
    yield Section("Tools", tools_parts(summary.tools), True)
    habits = [[r.condition, _tally(r.styles), _tally(r.flags), number(r.shell_tries)] for r in conditions]
    yield table("Ways of working", ["Condition", "Styles", "Flags", "Shell tries at Wright"], habits, True)
    yield Section("Cost of a trial", [_cost(summary)], True)
    yield _breakdown("By family", "Family", summary.families)
    yield _breakdown("By language", "Language", summary.languages)
    yield _breakdown("By scenario", "Scenario", summary.scenarios)


def sections(summary: Summary, with_caveats: bool = True) -> list[Section]:
    notes = caveats(summary) if with_caveats else []
    found = [Section("Experiment: " * c.is_experiment + headline(c), list(explain(c))) for c in summary.comparisons]
    if not found:
        row = summary.conditions[0]
        found = [Section(f"Under {row.condition} the pass rate is {percent(row.pass_rate)}.", [])]
    found[0] = Section(found[0].title, [*found[0].parts, measured(summary), *([" ".join(notes)] if notes else [])])
    return found + [section for section in _tables(summary) if section.parts]


def log_sections(log: Path) -> list[Section]:
    """One log has no verdicts, only how the agent worked."""
    events = list((story := Story(log)).events())
    process = score_process(story, events)
    served = dict.fromkeys(f"{e.backend} under {e.condition}" for e in events if isinstance(e, Header))
    rounds = (
        "" if process.correction_rounds is None else f", in {plural(process.correction_rounds, 'correction round')}"
    )
    notes = f"Measured: {listed(served)}. Style: {process.style}. Flags: {listed(process.flags) or 'none'}."
    found = [
        Section(f"{plural(process.calls, 'call')} and {plural(process.edits, 'edit')}{rounds}.", [notes]),
        Section("Diagnostics", [diagnostics_table(diagnostic_rows(process.loops))] if process.loops else []),
        Section("Tools", tools_parts(tool_rows([process]))),
    ]
    return [section for section in found if section.parts]
