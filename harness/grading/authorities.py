"""Ask the engines and the real Wright what they make of a project."""

from dataclasses import dataclass
from functools import partial

from harness.analysis.answers import Diagnostic, diagnostic, read_result
from harness.grading.grade import Opinion
from harness.grading.tools import Tools, copy_of
from harness.scenarios.files import MAX_FILE, Files
from proxy.files import read_inside
from workshop.engines import OPY_CLI, WORKSHOP_CLI, compile_overpy, emit_workshop

_OUTPUT = ".bench-compiled.ow"


@dataclass(frozen=True)
class Testimony:
    opinion: Opinion
    compiled: str | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    crashed: bool = False  # as opposed to being kept from an answer by the machine


def ask_engine(tools: Tools, files: Files, entry: str, language: str) -> Testimony | None:
    name, ask = (OPY_CLI, compile_overpy) if language == "opy" else (WORKSHOP_CLI, emit_workshop)
    if name not in tools.engines or language == "ostw":
        return None
    with copy_of(files if language == "opy" else {entry: files[entry]}) as copy:
        answer = ask(partial(tools.engine, name, copy), entry)
    opinion = Opinion("opy-rs" if language == "opy" else "workshop-rs", answer.accepted, answer.message)
    return Testimony(opinion, answer.workshop, tuple(map(diagnostic, answer.diagnostics)), answer.accepted is None)


def ask_wright(tools: Tools, files: Files, entry: str) -> Testimony | None:
    """The stand-in is the reader and the engine again, so it is no authority."""
    if not tools.wright or tools.wright.kind != "wright":
        return None
    with copy_of({name: file for name, file in files.items() if not name.startswith(_OUTPUT)}) as copy:
        answers, output = tools.ask_backend(
            copy, entry, [{"op": "check", "all": True}, {"op": "compile", "output": _OUTPUT}]
        )
        written = read_inside(copy, _OUTPUT, MAX_FILE)
    if len(answers) < 2:
        said = output.stderr.decode(errors="replace").strip()[-500:]
        return Testimony(Opinion("wright", None, f"it {output.ending}: {said}"), crashed=True)
    results = [read_result("check", {}, answer.get("result")) for answer in answers]
    found = [diagnostic(answer["error"]) for answer in answers if isinstance(answer.get("error"), dict)]
    found = list(dict.fromkeys([*found, *(d for result in results for d in result.diagnostics)]))
    # Late releases mix lint findings in, and a finding doesn't make a project invalid.
    errors = [problem for problem in found if problem.severity == "error" and not problem.is_finding]
    message = "; ".join(f"{problem.code}: {problem.message}" for problem in errors[:5])
    if any(problem.is_environmental for problem in errors):
        return Testimony(Opinion("wright", None, message))
    if any(problem.code in ("catalog-error", "workshop-error") for problem in errors):
        return Testimony(Opinion("wright", None, message), crashed=True)
    opinion = Opinion("wright", not errors and all(result.ok or result.diagnostics for result in results), message)
    return Testimony(opinion, None if written is None else written.decode(errors="replace"), tuple(found))
