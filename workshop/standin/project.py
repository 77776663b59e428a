"""One load of the project, with its parts in Wright's shapes."""

import os
from collections import Counter
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from workshop.lint import lint
from workshop.reader import MAX_CHARACTERS, read
from workshop.standin.overpy import compile_project
from workshop.standin.wire import Json, Refusal
from workshop.symbols import Reference, references
from workshop.tree import Node, Problem, Rule, Setting

EXTENSIONS = (".ws", ".ow", ".workshop")
ORIGIN = {"kind": "workshop", "locale": "en-us"}
_KINDS = {"global": "globalVariable", "player": "playerVariable", "subroutine": "subroutine"}


def find_entry(given: Path) -> Path:
    if given.is_dir():
        for main in filter(Path.is_file, (given / "main.opy", given / "src/main.opy")):
            return main
        found = sorted(p for p in given.iterdir() if p.suffix.lower() in EXTENSIONS and not p.name.startswith("."))
        if len(found) != 1:
            code = "input-kind-ambiguous" if found else "input-kind-unknown"
            raise Refusal(code, f"{given} holds {len(found)} Workshop files; it must hold one, or name the file")
        return found[0]
    if given.suffix.lower() in (".ostw", ".del"):
        raise Refusal("source-provider-unavailable", "nothing can read DEL or OSTW yet", "internal", 4)
    if given.suffix.lower() not in (*EXTENSIONS, ".txt", ".opy"):
        raise Refusal(
            "input-kind-unknown", f"{given} is neither Workshop (.ws, .ow, .workshop, .txt) nor OverPy (.opy)"
        )
    return given


def require_inside(path: Path, code: str) -> None:
    """A link that an agent planted must not lead out of the project."""
    here = Path.cwd()
    if path.absolute().is_relative_to(here) and ".." not in path.parts:
        if not Path(os.path.realpath(path)).is_relative_to(here):
            raise Refusal(code, f"{path} is a link out of the project; replace it with a file")


def _read(path: Path) -> bytes:
    require_inside(path, "input-io")
    if not path.is_file():
        raise Refusal("input-io", f"there is no file {path}")
    with path.open("rb") as source:
        if len(content := source.read(4 * MAX_CHARACTERS + 1)) > 4 * MAX_CHARACTERS:
            raise Refusal("input-too-large", f"{path} has over {MAX_CHARACTERS:,} characters; split it")
    return content


class Source(NamedTuple):
    """All that a load depends on."""

    path: Path
    content: bytes
    workshop: str
    compiler_said: list[Json] | None = None  # for OverPy


def load_source(given: Path) -> Source:
    try:
        content = _read(path := find_entry(given))
        if path.suffix.lower() == ".opy":
            return Source(path, content, *compile_project(os.path.relpath(path)))
        return Source(path, content, content.decode())
    except OSError as error:
        raise Refusal("input-io", f"can't read {given}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise Refusal("input-io", f"{given} is not UTF-8 (byte {error.start}); save it as UTF-8") from None


class Loaded:
    def __init__(self, source: Source, snapshot: int) -> None:
        self.source, self.path, self.snapshot = source, source.path, snapshot
        self.identity = sha256(source.content).hexdigest()
        self.reading = read(source.workshop)
        self.program = self.reading.program
        self.is_compiled = source.compiler_said is not None

    @property
    def errors(self) -> list[Json]:
        return [row for row in self.diagnostics if row["severity"] == "error"]

    def span(self, part: Node | Rule | Problem) -> Json:
        start, end = (
            dict(zip(("line", "col"), self.reading.position(at), strict=True)) for at in (part.start, part.end)
        )
        # We have no map from compiled text back to OverPy.
        return {
            "file": 0,
            "path": "<provider-artifact>" if self.is_compiled else str(self.path),
            "start": start,
            "end": end,
        }

    @cached_property
    def diagnostics(self) -> list[Json]:
        if self.source.compiler_said is not None:
            return self.source.compiler_said
        return [
            {"code": p.code, "stage": "frontend", "severity": p.severity, "message": p.message, "span": self.span(p)}
            | {"source": ORIGIN}
            for p in self.reading.problems
        ]

    @cached_property
    def rules(self) -> list[Json]:
        names, seen = Counter(rule.name for rule in self.program.rules), Counter[str]()
        rows = []
        for index, rule in enumerate(self.program.rules):
            seen[rule.name] += 1
            address = f"{rule.name}#{seen[rule.name]}" if names[rule.name] > 1 else rule.name
            rows.append(
                {"id": index, "name": rule.name, "address": address, "event": rule.event.name, "span": self.span(rule)}
            )
        return rows

    @cached_property
    def uses(self) -> dict[tuple[str, str], list[Reference]]:
        found: dict[tuple[str, str], list[Reference]] = {}
        for reference in references(self.program):
            found.setdefault((_KINDS[reference.node.kind], reference.node.name), []).append(reference)
        return found

    @cached_property
    def symbols(self) -> list[Json]:
        rows = [(kind, name, self.span(uses[0].node)) for (kind, name), uses in self.uses.items()]
        rows += [("rule", rule["name"], rule["span"]) for rule in self.rules]
        return [
            {"id": index, "kind": kind, "name": name, "span": span} for index, (kind, name, span) in enumerate(rows)
        ]

    @cached_property
    def findings(self) -> list[Json]:
        return [
            {"code": f.code, "severity": "warning", "message": f.message, "span": self.span(f.node), "rule": f.rule}
            | {"ruleAddress": self.rules[f.rule]["address"], "action": None, "value": None}
            | {"evidence": "static-indicator", "boundedness": f.boundedness, "repeated": None}
            for f in lint(self.program)
        ]

    @cached_property
    def summary(self) -> Json:
        kinds = Counter(kind for kind, _ in self.uses)
        origin = ORIGIN | ({"kind": "opy"} if self.is_compiled else {})
        return {"origin": origin, "files": 1, **{f"{k}s": kinds[k] for k in _KINDS.values()}, "rules": len(self.rules)}

    @property
    def settings(self) -> list[Json] | None:
        def row(setting: Setting) -> Json:
            children = {} if setting.children is None else {"children": list(map(row, setting.children))}
            return {"name": setting.name} | ({} if setting.value is None else {"value": setting.value}) | children

        return None if self.program.settings is None else list(map(row, self.program.settings))
