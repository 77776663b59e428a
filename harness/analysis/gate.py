"""Decide whether a run lets a release through."""

from harness.analysis.summary import Summary

MIN_SCORED = 0.8  # of each condition's trials; with fewer, those left out could hide anything


def judge_gate(summary: Summary, min_pass_rate: float | None) -> tuple[int, list[str]]:
    """An exit code, and the reasons for any but 0."""
    thin = []
    for row in summary.conditions:
        scored = row.verdicts.get("passed", 0) + row.verdicts.get("failed", 0)
        planned = max(summary.planned // len(summary.arms), sum(row.verdicts.values()))
        if not scored or scored < MIN_SCORED * planned:
            thin.append(f"only {scored} of {planned} trials were scored under {row.condition}")
    thin += [f"{c.condition} and {c.baseline} share no scored scenario" for c in summary.comparisons if not c.scenarios]
    if thin:
        return 3, thin
    reasons = [f"{c.condition} hurts against {c.baseline}" for c in summary.comparisons if c.verdict == "hurts"]
    reasons += [f"a new product gap for {gap.owner}: {gap.kind}, {gap.topic}" for gap in summary.gaps if gap.is_new]
    # The floor is for the conditions under test, not for a baseline, a condition without tools or an ablation.
    whole = [arm for arm in summary.arms if not arm.ablates]
    tested = {arm.name for arm in [arm for arm in whole[1:] if arm.tools] or [a for a in whole if a.tools] or whole}
    for row in summary.conditions:
        if row.condition in tested and (row.pass_rate or 0) < (min_pass_rate or 0) - 1e-9:
            reasons.append(f"{row.condition} passes {row.pass_rate:.0%}, under the floor of {min_pass_rate:.0%}")
    if reasons:
        return 1, reasons
    # Without an interval nothing can be said to hurt, however far it fell.
    falls = [c for c in summary.comparisons if c.too_few and (c.difference or 0) < 0]
    unjudged = [f"{c.condition} passes less often than {c.baseline}, but one trial gives no interval" for c in falls]
    return 3 * bool(unjudged), unjudged
