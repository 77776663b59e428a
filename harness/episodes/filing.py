"""Keep a measurement: its report, `latest.json` and the baseline, or a stub that says why there is none."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from harness.episodes import report
from harness.episodes.metrics import Metrics, Mode
from harness.episodes.scorecard import Line, read_baseline, scorecard, why_no_baseline
from harness.reports.document import Section, markdown
from proxy.errors import InputError
from proxy.files import write_whole


class Summary(msgspec.Struct, frozen=True):
    report: str
    mode: Mode
    tokens_total: int | None
    active_ms: float
    semantic_steps: int
    deterministic_steps: int
    deterministic_ratio: float | None
    vs_baseline: list[Line]
    previous_run_exists: bool
    baseline_written: bool
    baseline_refused_reason: str | None
    caveats: list[str]


def _write_stamped(folder: Path, name: str, text: str) -> Path:
    time = datetime.now(UTC)
    while (path := folder / f"{time:%Y%m%d-%H%M%S}-{name}.md").exists():  # two runs in one second
        time += timedelta(seconds=1)
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(path, text.encode())
    return path


def file_gap(folder: Path, skill: str | None, gap: str) -> Path:
    stub = Section(f"Cannot benchmark {skill or 'the session'}", [gap, "Nothing was measured."])
    return _write_stamped(folder, "cannot-benchmark", markdown([stub]))


def file_episode(
    folder: Path, m: Metrics, set_baseline: bool, template: str | None, is_extended: bool
) -> tuple[Summary, list[Section]]:
    suffix = ".session.json" if m.mode == "session" else ".json"
    latest, baseline_path = folder / f"latest{suffix}", folder / f"baseline{suffix}"
    try:
        baseline = read_baseline(baseline_path) if baseline_path.exists() else None
    except InputError:
        if not set_baseline:
            raise
        baseline = None
    lines = scorecard(m, baseline, is_extended)
    refusal = None if set_baseline or baseline else why_no_baseline(m)
    is_baseline = set_baseline or not (baseline or refusal)
    kept = "This run is now the baseline." if is_baseline else f"The baseline is {baseline_path.name}."
    if refusal:
        kept = f"This run was not made the baseline, as {refusal}. --set-baseline makes it one all the same."
    parts = report.contents(m, lines, baseline, kept)
    sections = report.sections(m, parts)
    text = markdown(sections) if template is None else report.fill(template, m, parts, datetime.now(UTC))
    name = "session-report" if m.mode == "session" else f"episode{m.episode_index + 1}-report"
    path, had_latest = _write_stamped(folder, name, text), latest.exists()
    for target in (latest, baseline_path)[: 1 + is_baseline]:
        write_whole(target, msgspec.json.format(msgspec.json.encode(m)) + b"\n")
    summary = Summary(
        os.fsencode(path).decode(errors="replace"),
        m.mode,
        m.tokens.total,
        m.time.active_ms,
        m.steps["semantic"],
        m.steps["deterministic"],
        m.ratios.deterministic_ratio,
        lines,
        had_latest,
        is_baseline,
        refusal,
        list(report.caveats(m, lines, baseline)),
    )
    return summary, sections
