"""Write each gap up for its owner."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from harness.analysis.faults import gap_key
from harness.analysis.summary import grouped
from harness.backend import STAND_IN
from harness.gaps.showing import ENTRY, shown_by
from harness.gaps.sightings import Evidence, Sighting, collect
from harness.grading.grade import GapKind, Owner
from harness.reports.document import escape_markdown, listed, plural
from proxy import VERSION
from proxy.errors import inert
from workshop.engines import KNOWN_GAPS, OPY_CLI, WORKSHOP_CLI
from workshop.reduction import reduce

_WORDS: dict[GapKind, tuple[str, str]] = {  # a title, and what was expected
    "rejects-valid": ("Rejects what the game exports", "It is accepted, as the game accepts it."),
    "miscompiles": ("Compiled text doesn't mean what its source does", "The output keeps the source's meaning."),
    "disagreement": ("Wright and its engine disagree", "Both give the same verdict."),
    "unsupported": ("A valid construct is declared unsupported", "It is accepted."),
    "crash": ("Crashes or hangs", "An answer."),
    "reference-fails": ("A solution that is known to be right fails", "It passes, as it did."),
    "unresolved": ("Agents repeatedly fail to resolve a diagnostic", "Its message leads to an edit that removes it."),
    "lookup-miss": ("Misses a name that exists", "The name is among the entries."),
    "wrong-answer": ("An answer that the source contradicts", "The answer agrees with the source."),
}


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}{language}\n{inert(text).rstrip()}\n{fence}"


def _commands(sighting: Sighting, entry: str) -> Iterator[str]:
    gap, path = sighting.gap, shlex.quote(f"./{entry}")
    is_engines = gap.owner in ("workshop-rs", "opy-rs")
    if is_engines or gap.kind == "disagreement":
        verb = "emit" if gap.kind == "miscompiles" else "parse"
        yield f"{OPY_CLI} compile {path}" if entry.endswith(".opy") else f"{WORKSHOP_CLI} {verb} {path} --locale en-US"
    if not is_engines:
        request = sighting.request or {"op": "check"}
        if gap.kind == "miscompiles":
            request = {"op": "compile", "output": "compiled.ow"}
        program = shlex.join(STAND_IN.command) if gap.owner == "bench-proxy" else "wright"
        yield f"printf '%s\\n' {shlex.quote(json.dumps(request))} | {program} serve {path}"
        yield from ["cat compiled.ow"] * (gap.kind == "miscompiles")


def _script(sighting: Sighting, files: dict[str, str], entry: str) -> str:
    lines = ['cd "$(mktemp -d)" || exit']
    for name, text in files.items():
        mark = "END" + "_" * (max(map(len, re.findall("END(_*)", text)), default=-1) + 1)
        lines += [f"mkdir -p {shlex.quote(f'./{Path(name).parent}')}"] * ("/" in name)
        lines += [f"cat > {shlex.quote(f'./{name}')} <<'{mark}'", text.replace("\r\n", "\n").rstrip(), mark]
    return "\n".join([*lines, *_commands(sighting, entry)])


def _frequency(sightings: Sequence[Sighting], trials: int | None) -> str:
    places = dict.fromkeys(sighting.where for sighting in sightings)
    if trials is not None:
        return f"in {len(places)} of {plural(trials, 'trial')}: {listed(places, 3)}"
    calls = sum(sighting.request is not None for sighting in sightings)
    return f"in {plural(calls, 'call') if calls else 'the final source'} of {listed(places)}"


def _draft(sightings: Sequence[Sighting], evidence: Evidence) -> str:
    first = sightings[0]
    gap, source, entry = first.gap, first.raw_source, first.entry
    shows = partial(shown_by, gap, first.request, evidence.tools)
    versions = {name: version for sighting in sightings for name, version in sighting.versions.items()}
    if gap.kind == "lookup-miss":
        files, note = {}, "It needs no source."
    elif source and (cut := reduce(source, shows)):
        gap, files, entry = shows(cut) or gap, {ENTRY: cut}, ENTRY
        note, versions = "The source is cut down to the rules that still show it.", evidence.tools.versions | versions
    else:
        whole = first.files() or {}
        files = {name: file.text for name, file in whole.items() if name == entry or name.endswith(".opy")}
        note = "The source is whole, since it couldn't be cut down and shown again here."
        note = note if files else f"The source, {escape_markdown(entry)}, was not stored."
    title, expected = _WORDS[gap.kind]
    topic = next((known.summary for known in KNOWN_GAPS if known.id == gap.topic), gap.topic)
    facts = {
        "Owner": gap.owner,
        "Versions": ", ".join(f"{name} {version}" for name, version in (versions | {"bench-proxy": VERSION}).items()),
        "Frequency": _frequency(sightings, evidence.trials),
    }
    parts = [
        f"# {title}: {escape_markdown(topic)}",
        "\n".join(f"- **{name}:** {escape_markdown(value)}" for name, value in facts.items()),
        f"## Expected\n\n{expected}",
        f"## Actual\n\n{_fenced(gap.evidence)}",
        f"## To reproduce\n\n{note}\n\n{_fenced(_script(first, files, entry), 'sh')}",
    ]
    return "\n\n".join(parts) + "\n"


def write_drafts(target: Path, folder: Path) -> Iterator[tuple[Owner, Path]]:
    evidence, taken = collect(target), Counter[Path]()
    for (owner, kind, topic), some in sorted(grouped(evidence.sightings, lambda one: gap_key(one.gap)).items()):
        stem = folder / owner / re.sub("[^a-z0-9]+", "-", f"{kind} {topic}".lower()).strip("-")[:80]
        taken[stem] += 1
        path = stem.with_suffix(".md" if taken[stem] == 1 else f".{taken[stem]}.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_draft(some, evidence), "utf-8")
        yield owner, path
