"""Put a run's comparisons into words."""

from collections.abc import Iterator

from harness.analysis.comparison import Comparison, Estimate
from harness.analysis.intervals import Interval
from harness.analysis.summary import Summary
from harness.reports.document import Bar, Bullets, Part, Plot, Section, listed, percent, plural, points


def _rates(estimate: Estimate) -> str:
    return f"from {percent(estimate.baseline_rate)} to {percent(estimate.rate)}"


def _bar(label: str, c: Comparison, interval: Interval, verdict: str) -> Bar:
    return Bar(label, c.difference or 0, None if c.too_few or not c.scenarios else interval, verdict)


def headline(c: Comparison) -> str:
    if c.difference is None:
        return f"{c.condition} and {c.baseline} have no scored scenario in common."
    change = f"the pass rate goes {_rates(c)} ({points(c.difference)} points)"
    scope = "this scenario" if c.scenarios == 1 else f"these {c.scenarios} scenarios"
    verb = "is inconclusive" if c.verdict == "inconclusive" else c.verdict
    return f"Against {c.baseline}, {c.condition} {verb} on {scope}: {change}."


def _undecided(c: Comparison) -> Iterator[str]:
    if len(c.too_few) == c.scenarios:
        yield "One trial gives no interval. It takes two of each scenario under each condition."
    elif c.too_few:
        yield f"There is no interval, since a condition has only one scored trial of {listed(c.too_few)}."
    if c.more_trials:
        more = plural(c.more_trials, "more trial")
        yield f"About {more} would decide a difference of this size: run again with --trials {c.trials_needed}."
    else:
        yield "More trials are unlikely to decide a difference this small. That doesn't show that there is none."


def _notes(c: Comparison) -> Iterator[str]:
    yield f"The two differ in: {', '.join(c.factors)}." if c.factors else "The two differ in no recorded factor."
    if c.verdict == "inconclusive":
        yield from _undecided(c)
    if c.by_wrights_verdict:
        judge = "Wright" if c.judge == "wright" else "Wright's engine"
        effect = "The answer hangs on this" if "validity" in c.hangs_on else "The answer is the same"
        yield f"With {judge} as the judge of validity, it goes {_rates(c.by_wrights_verdict)}. {effect}."
    if "undetermined" in c.hangs_on:
        yield "The answer hangs on the undetermined failures: were they passes, it would be another."
    if c.as_exported:
        count = plural(c.as_exported.scenarios, "as-exported scenario")
        yield f"On the {count} alone it goes {_rates(c.as_exported)}: {c.as_exported.verdict}."
    named = {
        "Got worse": c.worse,
        "Separate nothing, since all trials pass or all fail": c.separate_nothing,
        "Left out, since they weren't scored under both": c.unpaired,
    }
    yield from (f"{label}: {listed(names)}." for label, names in named.items() if names)


def _verdict(c: Comparison) -> Section:
    bars = [
        _bar("Does it help on these scenarios?", c, c.interval, c.verdict),
        _bar("Would it help on others like them?", c, c.general_interval, c.general_verdict),
    ]
    parts: list[Part] = [Plot("Question", bars, c.confidence), Bullets(list(_notes(c)))] if c.scenarios else []
    return Section("Experiment: " * c.is_experiment + headline(c), parts, is_verdict=True)


def verdicts(summary: Summary) -> list[Section]:
    """One for each comparison, and never none."""
    row = summary.conditions[0]
    alone = "no trial was scored" if row.pass_rate is None else f"the pass rate is {percent(row.pass_rate)}"
    return list(map(_verdict, summary.comparisons)) or [Section(f"Under {row.condition} {alone}.", [], is_verdict=True)]


def ablation(summary: Summary) -> Section:
    lacks = {arm.name: arm.ablates[1] for arm in summary.arms if arm.ablates}
    bars = [_bar(lacks[c.baseline], c, c.interval, c.verdict) for c in summary.ablations if c.scenarios]
    legend = (
        "The pass rate with every tool, less that without this one, on these scenarios. "
        f"The intervals are widened for {plural(len(lacks), 'comparison')}, so that all hold together at 95%."
    )
    parts = [Plot("Tool", bars, summary.ablations[0].confidence)] if bars else []
    return Section("What each tool adds", parts, legend=legend)


def measured(summary: Summary) -> list[str]:
    setup = summary.setup
    served = dict.fromkeys(str(arm.backend) for arm in summary.arms if arm.tools)
    engines = [f"{name} {version}" for name, version in summary.engines.items()]
    isolation = "isolated" if setup.isolated else "not isolated"
    facts = [f"{plural(len(summary.trials), 'trial')} of the agent {setup.agent}, {isolation}."]
    facts.append(f"Tools from {' and '.join(served) or 'no server'}.")
    facts += [f"Graded with {', '.join(engines)}."] if engines else []
    if earlier := summary.earlier:
        facts.append(f"The run before had {earlier.agent}{f' and {earlier.wright}' if earlier.wright else ''}.")
    return facts


def caveat(summary: Summary) -> str:
    is_script = summary.setup.agent.kind in ("script", "control")
    is_stand_in = any(arm.backend.kind == "builtin" for arm in summary.arms)
    if is_script and is_stand_in:
        return "A script and a stand-in were measured, so this says nothing about real agents or about Wright."
    if is_script:
        return "A script was measured, not a model, so this says nothing about real agents."
    return "The stand-in was measured, so this says nothing about Wright." * is_stand_in
