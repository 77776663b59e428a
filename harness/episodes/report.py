"""Put an episode's figures into words and tables."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from harness.episodes.metrics import Metrics
from harness.episodes.scorecard import Baseline, Line
from harness.reports.document import Section, Table, escape_markdown, listed, markdown, number, plural
from proxy.errors import InputError, choices

Parts = Sequence[str | Table]
_TITLES = {
    "SCORECARD": "Scorecard",
    "REMEDIES": "Remedies",
    "CANDIDATES": "Candidates for a script",
    "BOUNDARIES": "Boundaries",
    "EPISODE_BREAKDOWN": "Breakdown by skill",
    "TOKENS_TABLE": "Tokens",
    "TIME_TABLE": "Time",
    "STEPS_TABLE": "Steps",
    "RATIOS_TABLE": "Ratios",
    "NOTES": "Notes",
}


def _moment(time: datetime) -> str:
    return time.isoformat(timespec="seconds").replace("+00:00", "Z")


def _seconds(ms: float | None) -> str:
    return number(ms and ms / 1000, 1)


def _figure(metric: str, value: float | None) -> str:
    return number(value, 4 if metric.endswith("_ratio") else 0)


def _scorecard(lines: Sequence[Line]) -> Table:
    def cells(line: Line) -> list[str]:
        value, base, delta = (_figure(line.metric, figure) for figure in (line.value, line.baseline, line.delta))
        return [line.goal, line.metric, value, base, "+" * ((line.delta or 0) > 0) + delta, line.trend]

    return Table(["Goal", "Metric", "Value", "Baseline", "Change", "Trend"], list(map(cells, lines)))


def caveats(m: Metrics, lines: Sequence[Line], baseline: Baseline | None) -> Iterator[str]:
    if m.degenerate.is_degenerate:
        yield (
            f"This episode is degenerate: {', and '.join(m.degenerate.reasons)}. It may measure the loading of a "
            "skill, not its work. Try --mode session."
        )
    if m.episode.cut_short:
        yield f"The run was cut short: it ends on an event of the type {m.episode.cut_short}."
    if m.tokens.total is None:
        yield "Tokens are unknown: the log has no usage records for this stretch."
    elif m.llm_calls_without_usage:
        yield f"Tokens are a lower bound: {plural(m.llm_calls_without_usage, 'model call')} recorded no usage."
    if m.bad_event_lines:
        yield f"Skipped {plural(m.bad_event_lines, 'line')} of the log that could not be read."
    if baseline and baseline.is_old:
        yield (
            f"The baseline is of the older schema {baseline.schema_version}, whose total counts the cache twice. Its "
            "tokens are recomputed as input plus output. To replace it, give --set-baseline."
        )
    for reason in dict.fromkeys(filter(None, (line.not_compared for line in lines))):
        yield f"Not compared: {listed(line.metric for line in lines if line.not_compared == reason)}, as {reason}."


def _notes(m: Metrics, lines: Sequence[Line]) -> Iterator[str]:
    if any(line.trend != "n/a" for line in lines):
        yield (
            "This sets one run against one, and doesn't check that either did its job. "
            "`bench-proxy run` repeats a task and grades it."
        )
    if m.tokens_source == "session.shutdown":
        yield "The log has no usage records, so the tokens are the totals that the CLI wrote at shutdown."
    elif m.shutdown_tokens not in (None, m.tokens.total):
        yield f"At shutdown the CLI counted {number(m.shutdown_tokens)} tokens, which differs from its usage records."
    if m.mode == "episode" and m.other_skill_invokes:
        yield f"Other skills in this session: {listed(m.other_skill_invokes)}."


def contents(m: Metrics, lines: Sequence[Line], baseline: Baseline | None, kept: str) -> dict[str, Parts]:
    """By the names that a template knows them by. `kept` says what became of the baseline."""

    def table(head: list[str], rows: list[list[str]]) -> Parts:
        return [Table(head, rows)] if rows else []

    def figures(head: str, rows: dict[str, str], unit: str = "Value") -> Parts:
        return table([head, unit], [[name, value] for name, value in rows.items()])

    tokens, time, ratios = m.tokens, m.time, m.ratios
    boundaries = [
        [b.skill, _moment(b.timestamp), "sub-agent" if b.subagent else "chain", number(b.tokens), number(b.tool_steps)]
        for b in m.episode.boundaries
    ]
    stretches = [
        [s.skill, _moment(s.start), _seconds(s.wall_clock_ms), number(s.tokens), number(s.tool_steps)]
        for s in m.episode_breakdown
    ]
    kinds = {"command": "repeated command", "tool": "unknown tool"}
    candidates = [[kinds[c.kind], c.text, number(c.count)] for c in m.script_candidates]
    token_rows = {
        "Input": tokens.input,
        "of which read from the cache": tokens.cache_read,
        "of which written to the cache": tokens.cache_write,
        "Output": tokens.output,
        "Total": tokens.total,
        "of which by sub-agents": m.sub_agent_tokens.total,
        "Reasoning, not added": tokens.reasoning,
        "Model calls": m.llm_calls,
    }
    time_rows = {
        "Wall clock": time.wall_clock_ms,
        "Waiting for the person": time.wait_ms,
        "of which in ask_user": time.ask_user_wait_ms,
        "Active": time.active_ms,
        "In tools, summed": time.tool_ms,
        "In the model, summed": time.llm_ms,
    }
    ratio_rows = {
        "Deterministic share": number(ratios.deterministic_ratio, 4),
        "Workflow control share": number(ratios.workflow_control_ratio, 4),
        "Decision points": number(ratios.decision_points),
        "Scored steps": number(ratios.scored_steps),
        "Tokens for a semantic step": number(ratios.tokens_per_semantic_step, 1),
        "Active seconds for a semantic step": _seconds(ratios.active_ms_per_semantic_step),
    }
    premium = {"Premium requests": number(m.cost["reported"], 2)}
    return {
        "CAVEATS": list(caveats(m, lines, baseline)),
        "SCORECARD": [_scorecard(lines)],
        "REMEDIES": [f"{line.goal}: {line.remedy}" for line in lines if line.remedy],
        "CANDIDATES": table(["Kind", "What", "Steps"], candidates),
        "BOUNDARIES": table(["Skill", "Loaded", "Merged as", "Tokens", "Steps"], boundaries),
        "EPISODE_BREAKDOWN": table(["Skill", "Loaded", "Seconds", "Tokens", "Steps"], stretches),
        "TOKENS_TABLE": figures("Tokens", {name: number(n) for name, n in token_rows.items()} | premium),
        "TIME_TABLE": figures("Time", {name: _seconds(ms) for name, ms in time_rows.items()}, "Seconds"),
        "STEPS_TABLE": figures("Class", {name: number(count) for name, count in m.steps.items()}, "Steps"),
        "RATIOS_TABLE": figures("Ratio", ratio_rows),
        "NOTES": [kept, *_notes(m, lines)],
    }


def sections(m: Metrics, parts: dict[str, Parts]) -> list[Section]:
    title = f"{m.skill}: episode {m.episode_index + 1} of {m.episode_count}" if m.mode == "episode" else "The session"
    measured = (
        f"From {_moment(m.episode.start)} to {_moment(m.episode.end)} in {m.session_dir}. "
        f"Copilot CLI version: {m.cli_version}. Models: {listed(m.models) or 'unknown'}."
    )
    rest = [
        Section(heading, parts[name], is_detail=name.endswith("_TABLE"))
        for name, heading in _TITLES.items()
        if parts[name]
    ]
    return [Section(title, [*parts["CAVEATS"], measured]), *rest]


def fill(template: str, m: Metrics, parts: dict[str, Parts], now: datetime) -> str:
    """A report in the user's own layout, where `{{NAME}}` stands for a fact or a part."""
    facts = {
        "SKILL_NAME": m.skill or "session",
        "SESSION_DIR": m.session_dir,
        "MODE": m.mode,
        "EPISODE_INDEX": str(m.episode_index + 1),
        "EPISODE_COUNT": str(m.episode_count),
        "EPISODE_START": _moment(m.episode.start),
        "EPISODE_END": _moment(m.episode.end),
        "GENERATED_AT": _moment(now),
        "CLI_VERSION": m.cli_version,
        "MODELS": ", ".join(m.models) or "unknown",
    }
    texts = {name: escape_markdown(fact) for name, fact in facts.items()}
    texts |= {
        name: markdown([Section("-", some or ["None."])]).partition("\n\n")[2].strip() for name, some in parts.items()
    }
    head, rule, rows = texts["SCORECARD"].split("\n", 2)
    texts |= {"SCORECARD_HEADER": f"{head}\n{rule}", "SCORECARD_ROWS": rows}

    def text(found: re.Match[str]) -> str:
        if (name := found[1].upper()) not in texts:
            raise InputError(f"--template: there is no {found[0]}. {choices(name, map(str.lower, texts))}")
        return texts[name]

    return re.sub(r"\{\{ *(\w+) *\}\}", text, template)
