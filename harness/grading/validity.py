"""Weigh the authorities' verdicts on a project, and say whose fault each disagreement is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from harness.grading.authorities import Testimony
from harness.grading.grade import PASSED, Gap, Opinion, Outcome, Owner, failed, unverified
from workshop.engines import PRECEDENCE, known_gap
from workshop.meaning import first_change
from workshop.reader import read
from workshop.tree import Program, Reading

_NAME_CODES = ("unknown-action", "unknown-value", "unknown-event", "unknown-enum-member")
_OPY_NAME_CODES = (*_NAME_CODES, "unknown-identifier", "unknown-member", "unknown-keyword")
UNSUPPORTED = ("unsupported-", "missing-mapping", "capability-unavailable")


@dataclass(frozen=True)
class Validity:
    outcome: Outcome
    program: Program | None = None  # what structural checks run on, if the project could be read whole
    opinions: list[Opinion] = field(default_factory=list)
    diagnostics: list[str] = field(default_factory=list)
    invented_names: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


def topic_of(message: str) -> str:
    """A message without the names and numbers of one project."""
    return re.sub(r"\d+", "N", re.sub(r"'[^']*'|\"[^\"]*\"", "…", message)).split("\n")[0][:80]


def _gaps(others: Sequence[Testimony], engine: Owner, source: str, is_valid: bool) -> Iterator[Gap]:
    """`is_valid` is whether anything says that the game takes the source."""
    for testimony in others:
        opinion = testimony.opinion
        if testimony.crashed:
            yield Gap("wright" if opinion.authority == "wright" else engine, "crash", "crash", opinion.message)
        elif opinion.accepts is False and is_valid and (gap := known_gap(opinion.message, source)):
            yield Gap(engine, "rejects-valid", gap.id, opinion.message)
        elif is_valid and (declared := [d for d in testimony.diagnostics if d.code.startswith(UNSUPPORTED)]):
            yield Gap(engine, "unsupported", topic_of(declared[0].message), declared[0].message)
    verdicts = {t.opinion.accepts: t.opinion for t in others}
    if True in verdicts and False in verdicts:
        evidence = (
            f"{verdicts[True].authority} accepts what {verdicts[False].authority} rejects: {verdicts[False].message}"
        )
        yield Gap("wright", "disagreement", topic_of(verdicts[False].message), evidence)


def _distinct(gaps: Sequence[Gap]) -> list[Gap]:
    return list({(gap.owner, gap.kind, gap.topic): gap for gap in reversed(gaps)}.values())[::-1]


def _is_whole(reading: Reading) -> bool:
    return not any(problem.code in ("parse-error", "unknown-locale", "input-too-large") for problem in reading.errors)


def judge_workshop(entry: str, source: str, others: Sequence[Testimony]) -> Validity:
    reading = read(source)
    lines = [
        "{}:{}:{}: ".format(entry, *reading.position(p.start)) + f"{p.severity} {p.code}: {p.message}"
        for p in reading.problems
    ]
    errors = [line for line, problem in zip(lines, reading.problems, strict=True) if problem.severity == "error"]
    names = [reading.text[p.start : p.end] for p in reading.errors if p.code in _NAME_CODES]
    accepted = [t.opinion for t in others if t.opinion.accepts]
    rejected = [t.opinion for t in others if t.opinion.accepts is False and not known_gap(t.opinion.message, source)]
    if not errors:
        outcome = PASSED
        if rejected and not accepted:
            outcome = failed(
                f"the reader accepts it, but {rejected[0].authority} says: {rejected[0].message}", "undetermined"
            )
    elif not accepted:
        outcome = failed(errors[0])
    elif len(names) == len(errors):
        outcome = Outcome(
            "passed", f"{accepted[0].authority} knows names that our older vocabulary lacks: {', '.join(names)}"
        )
    else:
        outcome = unverified(f"{accepted[0].authority} accepts it, but the reader says: {errors[0]}", "bench-proxy")
    gaps = list(_gaps(others, "workshop-rs", source, not errors))
    for testimony in others if not errors else ():
        if testimony.compiled and (change := first_change(reading.program, testimony.compiled)):
            blamed: Owner = (
                "workshop-rs" if testimony.opinion.authority != "wright" or change.is_regrouping else "wright"
            )
            gaps.append(
                Gap(
                    blamed,
                    "miscompiles",
                    PRECEDENCE if change.is_regrouping else "changed-meaning",
                    str(change),
                )
            )
    return Validity(
        outcome,
        reading.program if _is_whole(reading) else None,
        [Opinion("reader", not errors, "".join(errors[:1])), *(t.opinion for t in others)],
        lines[:50],
        sorted(set(names)) if outcome.status == "failed" else [],
        _distinct(gaps),
    )


def judge_overpy(source: str, others: Sequence[Testimony]) -> Validity:
    """Only the engine can compile OverPy, so there is no reader to say what the game would take."""
    opinions = [testimony.opinion for testimony in others]
    decided = sorted((t for t in others if t.opinion.accepts is not None), key=lambda t: not t.opinion.accepts)
    if not decided:
        crashed = any(testimony.crashed for testimony in others)
        reason = opinions[0].message if opinions else "no OverPy compiler; install opy-cli or Wright"
        return Validity(
            unverified(reason, "opy-rs" if crashed else "environment"),
            None,
            opinions,
            gaps=list(_gaps(others, "opy-rs", source, False)),
        )
    best = decided[0]
    message, program = best.opinion.message, None
    if best.opinion.accepts:
        reading = read(best.compiled)
        outcome, program = PASSED, reading.program if best.compiled and _is_whole(reading) else None
    elif known_gap(message, source):
        outcome = unverified(f"a known gap keeps it from compiling: {message}", "opy-rs")
    else:
        ambiguous = any(problem.code.startswith(UNSUPPORTED) for problem in best.diagnostics)
        outcome = failed(message, "undetermined" if ambiguous else "agent")
    names = [
        name for d in best.diagnostics if d.code in _OPY_NAME_CODES for name in re.findall("'([^']+)'", d.message)[:1]
    ]
    lines = [f"{d.where}: {d.severity} {d.code}: {d.message}" for d in best.diagnostics]
    return Validity(
        outcome,
        program,
        opinions,
        lines[:50],
        names,
        _distinct(list(_gaps(others, "opy-rs", source, outcome.owner != "agent"))),
    )
