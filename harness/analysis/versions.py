"""Compare a run with an earlier one, such as of another Wright."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.analysis.comparison import Comparison, compare
from harness.analysis.summary import Summary, gap_rows
from harness.runs.results import load_run
from harness.runs.store import Arm, Manifest, Result, Setup
from proxy.errors import InputError

Run = tuple[Manifest, Sequence[Result]]


def _graders(results: Sequence[Result]) -> dict[str, set[tuple[object, ...]]]:
    """What graded each scenario. Wright is the subject, so its version may differ."""
    found: dict[str, set[tuple[object, ...]]] = {}
    for result in results:
        engines = sorted(item for item in result.engines.items() if item[0] != "wright")
        found.setdefault(result.scenario, set()).add((result.checks_hash, *engines))
    return found


def _obstacles(old: Run, new: Run) -> Iterator[tuple[str, str]]:
    """What differs, and the cure."""
    (before, _), (after, _) = old, new
    if changed := before.scenarios.items() ^ after.scenarios.items():
        yield f"suite (such as in {min(changed)[0]})", "Run both on the same scenarios."
    graders, models = (
        [_graders(run[1]) for run in (old, new)],
        [{r.model for r in run[1] if r.model} for run in (old, new)],
    )
    if changed_names := [name for name in graders[0] if graders[1].get(name, graders[0][name]) != graders[0][name]]:
        yield f"grader (such as of {changed_names[0]})", "Grade both again with `bench-proxy score`."
    if before.setup.agent.name != after.setup.agent.name:
        yield "agent", "Run both with the same one; this is no leaderboard."
    if before.setup.agent.model != after.setup.agent.model or (all(models) and models[0] != models[1]):
        yield "model", "Run both with the same --model; this is no leaderboard."


def _setup_factors(old: Setup, new: Setup) -> list[str]:
    differences = {
        "the agent's version or command": old.agent != new.agent,
        "the time limit": old.timeout != new.timeout,
        "isolation": old.isolated != new.isolated,
        "the OverPy provider": old.opy_provider != new.opy_provider,
    }
    return [name for name, differs in differences.items() if differs]


def against(earlier: Path, summary: Summary, new: Run) -> Summary:
    """The summary, led by a comparison of each condition with itself in the earlier run."""
    manifest, old = load_run(earlier)
    for what, cure in _obstacles((manifest, old), new):
        raise InputError(f"This run and {earlier} differ in {what}, so they can't be compared. {cure}")
    arms = {arm.name: arm for arm in manifest.arms if not arm.ablates}
    # What a new version changes comes first; a baseline only shows the noise.
    if not (shared := sorted((arm for arm in summary.arms if arm.name in arms), key=lambda arm: not arm.tools)):
        raise InputError(f"This run and {earlier} have no condition in common. Run both with the same --condition.")

    def with_itself(arm: Arm) -> Comparison:
        sides = ([result for result in run if result.condition == arm.name] for run in (old, new[1]))
        found = compare((replace(arms[arm.name], name=f"{arm.name} before"), arm), next(sides), next(sides))
        return replace(found, factors=found.factors + _setup_factors(manifest.setup, summary.setup))

    known = {(gap.owner, gap.kind, gap.topic) for gap in gap_rows(old)}
    gaps = [replace(gap, is_new=(gap.owner, gap.kind, gap.topic) not in known) for gap in summary.gaps]
    comparisons = [*map(with_itself, shared), *summary.comparisons]
    return replace(summary, comparisons=comparisons, gaps=gaps, earlier=manifest.setup)
