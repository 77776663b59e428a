"""The report as one HTML file that needs no other."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness.analysis.loops import find_loops
from harness.analysis.story import Story
from harness.analysis.summary import Summary, grouped
from harness.reports import wording
from harness.reports.document import Section, Table, points
from harness.reports.timeline import loop_lines, timeline
from harness.reports.trials import pack, result_lines
from harness.runs.store import Result, TrialPaths
from proxy.errors import inert

_HERE = Path(__file__).parent
_FIRST = ("Failures by owner", "Product gaps", "Diagnostics", "Tools")


def _write(path: Path, views: Iterable[bytes], **values: object) -> Path:
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    environment.tests["table"] = lambda part: isinstance(part, Table)
    environment.filters |= {"points": points, "at": lambda share: f"{(share + 1) * 50:.2f}%"}
    script, style = ((_HERE / name).read_text("utf-8") for name in ("page.js", "page.css"))
    template = environment.get_template("page.html")
    packed = (b64encode(view).decode() for view in views)
    digest = b64encode(sha256(script.encode()).digest()).decode()
    template.stream(values, script=script, script_hash=digest, style=style, views=packed).dump(str(path), "utf-8")
    return path


def write_run_page(summary: Summary, trials: Sequence[tuple[TrialPaths, Result]], path: Path) -> Path:
    def views() -> Iterator[bytes]:
        for paths, result in trials:
            yield (
                paths.view.read_bytes() if paths.view.exists() else pack({"Checks": result_lines(result, in_full=True)})
            )

    every = wording.sections(summary, with_caveats=False)
    leads, rest = every[: max(1, len(summary.comparisons))], every[max(1, len(summary.comparisons)) :]
    rest = sorted(
        (s for s in rest if s.title != wording.GRID),
        key=lambda s: (s.title not in _FIRST, s.is_detail and s.title not in _FIRST),
    )
    lacks = {arm.name: arm.ablates[1] for arm in summary.arms if arm.ablates}
    plot = [(f"{c.condition} against {c.baseline}", c) for c in summary.comparisons]
    plot += [(f"what {lacks[c.baseline]} adds", c) for c in summary.ablations]
    cells = grouped(enumerate(summary.trials), lambda pair: (pair[1].scenario, pair[1].condition))
    return _write(
        path,
        views(),
        leads=leads,
        verdict=summary.comparisons[0].verdict if summary.comparisons else "",
        caveats=wording.caveats(summary),
        plot=[(label, comparison) for label, comparison in plot if comparison.difference is not None],
        arms=[arm.name for arm in summary.arms],
        scenarios=grouped(
            dict.fromkeys((result.family, result.scenario) for _, result in trials), lambda pair: pair[0]
        ),
        cells=cells,
        sections=[(section, section.is_detail and section.title not in _FIRST) for section in rest],
    )


def write_log_page(log: Path, sections: Sequence[Section], path: Path) -> Path:
    story = Story(log)
    events = list(story.events())
    loops = (line for loop in find_loops(story, events) for line in (*loop_lines(story, loop), ("", "")))
    view = pack({"Timeline": timeline(story, events), "Reaction loops": loops})
    rest = [(section, False) for section in sections[1:]]
    return _write(path, [view], leads=sections[:1], verdict="", caveats=[], plot=[], scenarios=None, sections=rest)
