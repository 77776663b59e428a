"""Compare a run with an earlier one, such as of another Wright."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.analysis.comparison import compare
from harness.analysis.summary import Summary, gap_rows
from harness.runs.results import load_run
from harness.runs.store import Result
from proxy.errors import InputError

_MUST_AGREE: dict[str, tuple[Callable[[Result], object], str]] = {
    "suite": (lambda r: (r.scenario, r.scenario_hash), "Run both on the same scenarios."),
    "grader": (
        lambda r: (r.checks_hash, *sorted(item for item in r.engines.items() if item[0] != "wright")),
        "Grade both again with `bench-proxy score`.",
    ),
    "agent or model": (
        lambda r: (r.setup.agent.name, r.setup.agent.model),
        "Run both with the same one; this is no model leaderboard.",
    ),
}


def against(earlier: Path, summary: Summary, results: Sequence[Result]) -> Summary:
    """The summary, led by a comparison of each condition with itself in the earlier run."""
    manifest, old = load_run(earlier)
    for what, (fact, cure) in _MUST_AGREE.items():
        if set(map(fact, old)) != set(map(fact, results)):
            raise InputError(f"This run and {earlier} differ in {what}, so they can't be compared. {cure}")
    before, after = ({result.model for result in run} - {None} for run in (old, results))
    if before and after and before != after:
        raise InputError(f"This run and {earlier} differ in model, so they can't be compared. Pin it with --model.")
    arms = {arm.name: arm for arm in manifest.arms if not arm.ablates}
    # What a new version changes comes first; a baseline only shows the noise.
    if not (shared := sorted((arm for arm in summary.arms if arm.name in arms), key=lambda arm: not arm.tools)):
        raise InputError(f"This run and {earlier} have no condition in common. Run both with the same --condition.")
    comparisons = [
        compare(
            (replace(arms[arm.name], name=f"{arm.name} before"), arm),
            [result for result in old if result.condition == arm.name],
            [result for result in results if result.condition == arm.name],
        )
        for arm in shared
    ]
    known = {(gap.owner, gap.kind, gap.topic) for gap in gap_rows(old)}
    gaps = [replace(gap, is_new=(gap.owner, gap.kind, gap.topic) not in known) for gap in summary.gaps]
    return replace(summary, comparisons=comparisons + summary.comparisons, gaps=gaps)
