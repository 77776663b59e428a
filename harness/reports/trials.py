"""Tell one trial's result as lines of text."""

from collections.abc import Iterator, Sequence

from harness.reports.document import plural
from harness.reports.timeline import Line, Tone
from harness.runs.store import Result
from proxy.errors import inert

_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad"}


def _line(status: str, text: str) -> Line:
    return _TONES.get(status, "warn"), inert(f"{status:12}{' '.join(text.split())}")


def detail_lines(result: Result) -> Iterator[Line]:
    project, process = result.project, result.process
    for check in project.checks:
        owner = f" [{check.owner}]" if check.owner else ""
        yield _line(
            check.status, ": ".join(filter(None, (check.id, check.requirement.rstrip("."), check.reason))) + owner
        )
    yield from (_line("unverified", f"only the game can confirm: {claim}") for claim in project.runtime_only)
    yield from (_line("gap", f"{gap.owner}, {gap.kind}: {gap.evidence}") for gap in project.gaps)
    lists: dict[str, Sequence[str]] = {
        "diagnostic": project.diagnostics[:10],
        "invented": project.invented_names,
        "unsafe edit": project.unsafe_edits,
        "not stored": result.left_out,
        "blocked": result.blocked_hosts,
        "flag": process.flags,
    }
    yield from (_line(label, item) for label, items in lists.items() for item in items)
    rounds = [] if process.correction_rounds is None else [plural(process.correction_rounds, "correction round")]
    validated = {True: ["final source validated"], False: ["final source not validated"], None: []}[
        process.final_validated
    ]
    facts = [
        plural(process.calls, "call"),
        process.style,
        *rounds,
        *validated,
        *["timed out"] * (result.stop == "timeout"),
    ]
    yield "dim", f"{'process':12}{', '.join(facts)}; {'isolated' if result.setup.isolated else 'not isolated'}"


def result_lines(result: Result, in_full: bool) -> Iterator[Line]:
    yield _line(result.verdict, f"{result.scenario}/{result.condition}/{result.number} {result.reason}")
    if in_full:
        yield "", ""
        yield from detail_lines(result)
