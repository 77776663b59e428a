"""Write results as ATIF, JUnit XML and CSV."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec.structs import asdict

from harness.analysis.answers import text_of
from harness.analysis.story import Call, Story
from harness.analysis.summary import TrialRow, grouped, trial_row
from harness.runs.store import Result, TrialPaths
from proxy.errors import inert
from proxy.files import read_text
from proxy.messages import Json

_ELEMENTS = {"failed": "failure", "invalid": "error", "infra_error": "error", "unverified": "skipped"}


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _step(call: Call) -> Json:
    record, answer = call.record, call.answer
    id = f"{record.session}-{record.call}"
    arguments = call.arguments if isinstance(call.arguments, dict) else {"value": call.arguments}
    return {
        "source": "agent",
        "message": "",
        "timestamp": _timestamp(record.time),
        "tool_calls": [{"tool_call_id": id, "function_name": record.tool, "arguments": arguments}],
        "observation": {"results": [{"source_call_id": id, "content": text_of(answer) if answer else ""}]},
        "extra": {"outcome": call.outcome, "duration_ms": answer.duration_ms if answer else None},
    }


def trajectory(paths: TrialPaths, result: Result) -> Json:
    agent, tokens = result.setup.agent, result.tokens
    events = Story(paths.log).events() if paths.log.exists() else ()
    steps = [{"source": "user", "message": read_text(paths.prompt), "timestamp": _timestamp(result.started)}]
    steps += [_step(event) for event in events if isinstance(event, Call)]
    metrics: Json = {"total_steps": len(steps)}
    if tokens:  # ATIF counts cached tokens among the prompt's
        metrics |= {"total_prompt_tokens": tokens.total - tokens.output, "total_completion_tokens": tokens.output}
        metrics |= {"total_cached_tokens": tokens.cache_read}
    return {
        "schema_version": "ATIF-v1.8",
        "trajectory_id": f"{result.scenario}/{result.condition}/{result.number}",
        "agent": {"name": agent.name, "version": agent.version or "unknown", "model_name": result.model},
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "notes": "Partial: the prompt and the MCP calls that the proxy saw, without the agent's other steps.",
        "final_metrics": metrics,
        "extra": {"verdict": result.verdict, "reason": result.reason, "backend": str(result.arm.backend)},
    }


def write_atif(trials: Sequence[tuple[TrialPaths, Result]], folder: Path) -> Iterator[Path]:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for paths, result in trials:
        path = folder / f"{result.scenario}--{result.condition}--{result.number}.json".replace("/", "-")
        text = json.dumps(trajectory(paths, result), indent=2, ensure_ascii=False)
        path.write_text(text + "\n", "utf-8", errors="replace")
        yield path


def _xml_text(text: str) -> str:
    return inert(text).translate({0xFFFE: None, 0xFFFF: None})


def junit(results: Sequence[Result]) -> str:
    root = Element("testsuites", name="bench-proxy")
    for condition, some in grouped(results, lambda result: result.condition).items():
        kinds = [_ELEMENTS.get(result.verdict) for result in some]
        counts = {"failures": kinds.count("failure"), "errors": kinds.count("error"), "skipped": kinds.count("skipped")}
        suite = SubElement(
            root, "testsuite", {k: str(n) for k, n in counts.items()}, name=_xml_text(condition), tests=str(len(some))
        )
        properties = SubElement(suite, "properties")
        for name, value in {"agent": some[0].setup.agent, "backend": some[0].arm.backend}.items():
            SubElement(properties, "property", name=name, value=_xml_text(str(value)))
        for result, kind in zip(some, kinds, strict=True):
            case = SubElement(suite, "testcase", classname=_xml_text(result.scenario), name=f"trial {result.number}")
            if result.seconds is not None:
                case.set("time", f"{result.seconds:.3f}")
            if kind:
                SubElement(case, kind, type=result.verdict, message=_xml_text(result.reason))
    indent(root)
    return tostring(root, "unicode", xml_declaration=True) + "\n"


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + inert(value)


def table(results: Sequence[Result]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*TrialRow.__struct_fields__, "family", "language", "agent", "model", "backend"])
    for result in results:
        facts = result.family, result.language, result.setup.agent.name, result.model, str(result.arm.backend)
        writer.writerow(map(_cell, (*asdict(trial_row(result)).values(), *facts)))
    return text.getvalue()
