"""The report as one HTML file that needs no other."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness.analysis.story import Event, Story
from harness.analysis.summary import Summary, grouped
from harness.reports import verdicts, wording
from harness.reports.document import Section, number, percent, points
from harness.reports.loops import every_loop
from harness.reports.timeline import timeline
from harness.reports.trials import checks_lines, pack
from harness.runs.store import Result, TrialPaths
from proxy.errors import inert

_HERE = Path(__file__).parent
_AFTER_THE_GRID = ("Left out of the rates", "Failures by owner", "Product gaps", "Diagnostics", "Tools", "Conditions")


def _write(path: Path, template: str, views: Iterable[bytes], **values: object) -> Path:
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    environment.filters |= {"points": points, "percent": percent, "number": number, "passed_of": wording.passed_of}
    environment.filters |= {"at": lambda share: f"{(share + 1) * 50:.2f}%", "kind": lambda part: type(part).__name__}
    script, style = ((_HERE / name).read_text("utf-8") for name in ("page.js", "page.css"))
    values |= {"script": script, "script_hash": b64encode(sha256(script.encode()).digest()).decode(), "style": style}
    packed = (b64encode(view) for view in views)
    page = environment.get_template(template).stream(values, views=map(bytes.decode, packed))
    page.dump(str(path), "utf-8")
    return path


def _view(paths: TrialPaths, result: Result) -> bytes:
    try:
        return paths.view.read_bytes()
    except OSError:
        return pack({"Checks": checks_lines(result)})


def write_run_page(summary: Summary, trials: Sequence[tuple[TrialPaths, Result]], path: Path) -> Path:
    every = wording.sections(summary)
    rest = {section.title: section for section in every if not section.is_verdict}
    shown = [rest.pop(title) for title in _AFTER_THE_GRID if title in rest]
    whole = {arm.name for arm in summary.arms if not arm.ablates}
    return _write(
        path,
        "run.html",
        (_view(*trial) for trial in trials),
        leads=[section for section in every if section.is_verdict],
        verdict=summary.comparisons[0].verdict if summary.comparisons else "",
        caveat=verdicts.caveat(summary),
        measured=verdicts.measured(summary),
        cards=[row for row in summary.conditions if row.condition in whole],
        ablation=verdicts.ablation(summary),
        arms=[arm.name for arm in summary.arms],
        families=grouped(dict.fromkeys((r.family, r.scenario) for _, r in trials), lambda pair: pair[0]),
        cells=grouped(enumerate(summary.trials), lambda pair: (pair[1].scenario, pair[1].condition)),
        rows={(row.group, row.condition): row for row in summary.scenarios},
        shown=shown,
        folded=[section for section in rest.values() if section.is_detail],
    )


def write_log_page(story: Story, events: Sequence[Event], sections: Sequence[Section], path: Path) -> Path:
    view = pack({"Timeline": timeline(story, events), "Reaction loops": every_loop(story, events, None)})
    return _write(path, "log.html", [view], leads=sections[:1], verdict="", shown=sections[1:])
