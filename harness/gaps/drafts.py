"""Write each gap up for its owner."""

import json
import re
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness.analysis.summary import grouped
from harness.backend import STAND_IN
from harness.gaps.evidence import ENTRY, collect, key_of, raw_source, shown_by
from harness.gaps.sightings import Sighting
from harness.grading.grade import GapKind, Owner
from harness.grading.tools import Tools
from harness.reports.document import escape_markdown, listed, plural
from proxy import VERSION
from proxy.errors import inert
from workshop.engines import KNOWN_GAPS, OPY_CLI, WORKSHOP_CLI
from workshop.reduction import reduce

MIN_UNRESOLVED = 2  # failed attempts before a diagnostic is worth an issue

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


def _script(sighting: Sighting, files: dict[str, str], entry: str) -> str:
    lines = ['cd "$(mktemp -d)"']
    for name, text in files.items():
        mark = "END" + "_" * (max(map(len, re.findall("END(_*)", text)), default=-1) + 1)
        lines += [f"mkdir -p {shlex.quote(f'./{Path(name).parent}')}"] * ("/" in name)
        lines += [f"cat > {shlex.quote(f'./{name}')} <<'{mark}'", text.replace("\r\n", "\n").rstrip(), mark]
    gap, path = sighting.gap, shlex.quote(f"./{entry}")
    is_overpy, verb = entry.endswith(".opy"), "emit" if gap.kind == "miscompiles" else "parse"
    if gap.owner in ("workshop-rs", "opy-rs") or gap.kind == "disagreement":
        lines.append(f"{OPY_CLI} compile {path}" if is_overpy else f"{WORKSHOP_CLI} {verb} {path} --locale en-US")
    if gap.owner not in ("workshop-rs", "opy-rs"):
        request = sighting.request or {"op": "compile" if gap.kind == "miscompiles" else "check"}
        request = {key: value for key, value in request.items() if key not in ("output", "force")}
        program = shlex.join(STAND_IN.command) if gap.owner == "bench-proxy" else "wright"
        lines.append(f"printf '%s\\n' {shlex.quote(json.dumps(request))} | {program} serve {path}")
    return "\n".join(lines)


def _draft(sightings: Sequence[Sighting], tools: Tools, total: int) -> str:
    first = sightings[0]
    gap, source = first.gap, raw_source(first)
    if source and (cut := reduce(source, partial(shown_by, first, tools))):
        gap, files, entry = shown_by(first, tools, cut[0]) or gap, {ENTRY: cut[0]}, ENTRY
        note = "The source is cut down to the parts that still show it."
    else:
        entry = first.entry
        files = {
            name: file.text for name, file in (first.files() or {}).items() if name == entry or name.endswith(".opy")
        }
        note = "The source is whole, since it couldn't be cut down and shown again here."
    title, expected = _WORDS[gap.kind]
    topic = next((known.summary for known in KNOWN_GAPS if known.id == gap.topic), gap.topic)
    versions = {name: version for sighting in sightings for name, version in sighting.versions.items()}
    places = dict.fromkeys("/".join(Path(sighting.where).parts[-3:]) for sighting in sightings)
    facts = {
        "Owner": gap.owner,
        "Versions": ", ".join(f"{name} {version}" for name, version in (versions | {"bench-proxy": VERSION}).items()),
        "Frequency": f"in {len(places)} of {plural(total, 'call log')}: {listed(places, 3)}",
    }
    parts = [
        f"# {title}: {escape_markdown(topic)}",
        "\n".join(f"- **{name}:** {escape_markdown(value)}" for name, value in facts.items()),
        f"## Expected\n\n{expected}",
        f"## Actual\n\n{_fenced(gap.evidence)}",
        f"## To reproduce\n\n{note}\n\n{_fenced(_script(first, files, entry), 'sh')}",
    ]
    return "\n\n".join(parts) + "\n"


def write_drafts(target: Path, folder: Path) -> list[tuple[Owner, Path]]:
    sightings, tools, total = collect(target)
    drafts = []
    for (owner, kind, topic), some in sorted(grouped(sightings, lambda sighting: key_of(sighting.gap)).items()):
        if kind != "unresolved" or len(some) >= MIN_UNRESOLVED:
            slug = re.sub("[^a-z0-9]+", "-", f"{kind} {topic}".lower()).strip("-")[:80]
            (path := folder / owner / f"{slug}.md").parent.mkdir(parents=True, exist_ok=True)
            path.write_text(_draft(some, tools, total), "utf-8")
            drafts.append((owner, path))
    return drafts
