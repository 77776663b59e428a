"""Weigh the authorities' verdicts on a project, and say whose fault each disagreement is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from harness.analysis.answers import Diagnostic
from harness.grading.authorities import Testimony, ask_engine, ask_wright
from harness.grading.grade import PASSED, Gap, Opinion, Outcome, Owner, distinct, failed, unverified
from harness.grading.tools import Tools
from harness.scenarios.files import Files
from workshop.engines import PRECEDENCE, known_gap
from workshop.lint import lint
from workshop.meaning import first_change
from workshop.reader import MAX_CHARACTERS, read
from workshop.tree import Program, Reading

MAX_DIAGNOSTICS = 50
_UNAVAILABLE = ("capability-unavailable", "source-provider-unavailable")
UNSUPPORTED = ("unsupported-", "missing-mapping", *_UNAVAILABLE)
_AMBIGUOUS = ("unsupported-member", "unsupported-directive", "workshop-emission")  # given to typos too
_NAME_CODES = ("unknown-action", "unknown-value", "unknown-event", "unknown-enum-member")
# A name that the engine suggests again is a real one in the wrong place.
_INVENTED = re.compile(r"(?:^unknown |has no member )[^']*'([^']+)'(?!.*'\1')")


@dataclass(frozen=True)
class Validity:
    outcome: Outcome
    program: Program | None = None  # what structural checks run on, if the project could be read whole
    opinions: list[Opinion] = field(default_factory=list)
    diagnostics: list[str] = field(default_factory=list)
    invented_names: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


def judge(language: str, entry: str, files: Files, tools: Tools) -> Validity:
    if entry not in files:
        return Validity(failed(f"{entry} is missing, too large, not a plain file, or a link out of the workspace"))
    try:
        source = files[entry].content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        return Validity(failed(f"{entry} is not UTF-8 text (byte {error.start})"))
    if len(source) > MAX_CHARACTERS:
        return Validity(failed(f"{entry} has over {MAX_CHARACTERS:,} characters, which is more than the game holds"))
    others = [t for t in (ask_engine(tools, files, entry, language), ask_wright(tools, files, entry)) if t]
    if language == "workshop":
        return judge_workshop(entry, source, others)
    return _judge_compiled("opy-rs" if language == "opy" else "deltin-rs", source, others)


def topic_of(message: str) -> str:
    """A message without the names and numbers of one project."""
    return re.sub(r"\d+", "N", re.sub(r"'[^']*'|\"[^\"]*\"", "…", message)).split("\n")[0][:80]


def _faults(others: Sequence[Testimony], engine: Owner) -> Iterator[Gap]:
    """Those that are the product's whatever the source is worth."""
    for opinion in (testimony.opinion for testimony in others if testimony.crashed):
        yield Gap("wright" if opinion.authority == "wright" else engine, "crash", "crash", opinion.message)
    verdicts = {testimony.opinion.accepts: testimony.opinion for testimony in others}
    if (yes := verdicts.get(True)) and (no := verdicts.get(False)):
        evidence = f"{yes.authority} accepts what {no.authority} rejects: {no.message}"
        yield Gap("wright", "disagreement", topic_of(no.message), evidence)


def _known_gaps(others: Sequence[Testimony], engine: Owner, source: str) -> list[Gap]:
    messages = [testimony.opinion.message for testimony in others if testimony.opinion.accepts is False]
    return [Gap(engine, "rejects-valid", gap.id, said) for said in messages if (gap := known_gap(said, source))]


def _unsupported(problems: Sequence[Diagnostic], engine: Owner) -> list[Gap]:
    declared = [problem.message for problem in problems if problem.code.startswith(UNSUPPORTED)]
    return [Gap(engine, "unsupported", topic_of(message), message) for message in declared[:1]]


def _miscompilations(program: Program, others: Sequence[Testimony]) -> Iterator[Gap]:
    by_engine = None
    for testimony in others:
        if testimony.compiled and (change := first_change(program, testimony.compiled)):
            by_engine = by_engine if testimony.opinion.authority == "wright" else change
            owner: Owner = "workshop-rs" if change.is_regrouping or change == by_engine else "wright"
            yield Gap(owner, "miscompiles", PRECEDENCE if change.is_regrouping else "changed-meaning", str(change))


def _whole(reading: Reading) -> Program | None:
    stopped = any(problem.code in ("parse-error", "unknown-locale", "input-too-large") for problem in reading.errors)
    return None if stopped else reading.program


def _findings(program: Program | None) -> list[str]:
    found = lint(program) if program else ()
    return [f"rule {program.rules[f.rule].name!r}: warning {f.code}: {f.message}" for f in found if program]


def judge_workshop(entry: str, source: str, others: Sequence[Testimony]) -> Validity:
    reading = read(source)
    lines = [
        "{}:{}:{}: ".format(entry, *reading.position(p.start)) + f"{p.severity} {p.code}: {p.message}"
        for p in reading.problems
    ]
    errors = [line for line, problem in zip(lines, reading.problems, strict=True) if problem.severity == "error"]
    names = [problem for problem in reading.errors if problem.code in _NAME_CODES]
    spelt = sorted({reading.text[p.start : p.end].partition("(")[0].strip()[:100] for p in names})
    accepted, rejected = ([t.opinion for t in others if t.opinion.accepts is verdict] for verdict in (True, False))
    gaps = list(_faults(others, "workshop-rs"))
    if not errors:
        # Wright is built on the engine, so it shares a gap of the engine's in whatever words it uses.
        known = _known_gaps(others, "workshop-rs", source)
        gaps += known or _unsupported([d for t in others for d in t.diagnostics], "workshop-rs")
        gaps += _miscompilations(reading.program, others)
        outcome = PASSED
        if rejected and not (accepted or known):
            said = f"{rejected[0].authority} says: {rejected[0].message}"
            outcome = failed(f"the reader accepts it, but {said}", "undetermined")
    elif not accepted:
        outcome = failed(errors[0])
    elif len(names) == len(errors):
        outcome = Outcome(
            "passed", f"{accepted[0].authority} knows what our older vocabulary lacks: {', '.join(spelt)}"
        )
    else:
        outcome = unverified(f"{accepted[0].authority} accepts it, but the reader says: {errors[0]}", "bench-proxy")
    return Validity(
        outcome,
        _whole(reading),
        [Opinion("reader", not errors, "".join(errors[:1])), *(testimony.opinion for testimony in others)],
        (lines + _findings(_whole(reading)))[:MAX_DIAGNOSTICS],
        spelt if outcome.status == "failed" else [],
        distinct(gaps),
    )


def _judge_compiled(engine: Owner, source: str, others: Sequence[Testimony]) -> Validity:
    """Only its engine reads such a language, so nothing else can say what the game would take."""
    opinions, gaps = [testimony.opinion for testimony in others], list(_faults(others, engine))
    decided = [t for verdict in (True, False) for t in others if t.opinion.accepts is verdict]
    if not decided:
        owner = gaps[0].owner if gaps else "environment" if opinions or engine == "opy-rs" else engine
        reason = opinions[0].message if opinions else f"neither Wright nor {engine} is here to compile it"
        return Validity(unverified(reason, owner), None, opinions, gaps=gaps)
    best, known = decided[0], _known_gaps(others, engine, source)
    message, errors = best.opinion.message, [d for d in best.diagnostics if d.severity == "error"]
    names = [] if known else [name for problem in errors for name in _INVENTED.findall(problem.message)[:1]]
    declared = [] if names else _unsupported([d for d in errors if d.code not in _AMBIGUOUS], engine)
    program = None if best.compiled is None or not best.opinion.accepts else _whole(read(best.compiled))
    if best.opinion.accepts:
        outcome = PASSED
    elif known or any(problem.code in _UNAVAILABLE for problem in errors):
        outcome = unverified(f"a gap in {engine} keeps it from compiling: {message}", engine)
    else:
        outcome = failed(message, "undetermined" if declared or not errors or errors[0].code in _AMBIGUOUS else "agent")
    lines = [f"{d.where}: {d.severity} {d.code}: {d.message}" for d in best.diagnostics] + _findings(program)
    return Validity(outcome, program, opinions, lines[:MAX_DIAGNOSTICS], names, distinct(gaps + (known or declared)))
