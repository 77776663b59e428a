"""Route each request to its answer, reloading the project when its file has changed."""

from hashlib import sha256
from pathlib import Path

import msgspec

from workshop.standin import NAME, VERSION, queries, requests
from workshop.standin.lookup import lookup
from workshop.standin.project import Loaded, load_source, require_inside
from workshop.standin.wire import Json, Refusal, envelope
from workshop.writer import write

_DECODER = msgspec.json.Decoder(requests.AnyRequest)


def _capabilities() -> Json:
    operations = list(requests.schemas())
    return {
        "name": NAME,
        "version": VERSION,
        "standIn": "This is bench-proxy's stand-in for Wright, not Wright.",
        "contract": "wright-result/v1",
        "agent_contract": "wright-agent/v1",
        "operations": operations,
        "result_schemas": {name: f"#/$defs/{name[0].upper()}{name[1:]}Result" for name in operations},
        "languages": ["opy", "workshop"],
        "profiles": ["off"],
        "athena_version": "none",
    }


class Service:
    def __init__(self, given: Path) -> None:
        self._given = given
        self._loaded: Loaded | None = None

    def reply(self, line: bytes) -> Json:
        try:
            request = _DECODER.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return {"error": {"code": "malformed-request", "message": str(error)}}
        try:
            return {"result": self.answer(request)}
        except Refusal as refusal:
            return {"error": refusal.error}

    def answer(self, ask: requests.Request) -> Json | list[Json]:
        match ask:
            case requests.Capabilities():
                return _capabilities()
            case requests.Lookup():
                return lookup(ask)
            case requests.Check() | requests.Compile():
                return self.in_envelope(ask)
        project = self._load()
        for problem in project.errors:
            raise Refusal(problem["code"], problem["message"])
        match ask:
            case requests.CallGraph():
                return queries.call_graph(project, ask)
            case requests.Rules():
                result = queries.rules(project, ask)
            case requests.Symbols():
                result = queries.symbols(project, ask)
            case requests.References():
                result = queries.references(project, ask)
            case requests.Lint():
                result = queries.lint(project, ask)
            case requests.Findings():
                result = queries.findings(project, ask)
            case _:
                result = queries.summary(project)
        return result | {"snapshot": project.snapshot}

    def in_envelope(self, ask: requests.Check | requests.Compile | requests.Lint) -> Json:
        """An envelope tells of a project that doesn't load, where other answers refuse."""
        command, everything = str(ask.__struct_config__.tag), isinstance(ask, requests.Compile) or ask.all
        try:
            project = self._load()
            if project.errors:
                return envelope(command, 1, project.diagnostics, {}, everything)
            match ask:
                case requests.Compile():
                    result = _compile(project, ask)
                case requests.Lint():
                    result = queries.lint(project, ask)
                case requests.Check():
                    result = {"program": project.summary, "next": []}
            return envelope(command, 0, project.diagnostics, result, everything)
        except Refusal as refusal:
            return envelope(command, refusal.exit, [refusal.diagnostic], {})

    def _load(self) -> Loaded:
        source, last = load_source(self._given), self._loaded
        if last is None or last.source != source:
            last = self._loaded = Loaded(source, last.snapshot + 1 if last else 1)
        return last


def _compile(project: Loaded, ask: requests.Compile) -> Json:
    output = Path(ask.output or f"{project.path.stem}.ow")
    text = (project.source.workshop if project.is_compiled else write(project.program)).encode()
    try:
        require_inside(output, "output-io")
        if output.exists() and output.samefile(project.path):
            raise Refusal("output-is-input", f"{output} is the source; name another output", exit=2)
        if output.exists() and not (ask.force and output.is_file()):
            raise Refusal("output-exists", f"{output} exists; send force: true to replace it", exit=2)
        output.write_bytes(text)
    except (OSError, ValueError) as error:
        raise Refusal("output-io", f"can't write {output}: {error}", "emission", 4) from None
    facts = {"sha256": sha256(text).hexdigest(), "locale": "en-us", "written_to": str(output)}
    return {"output": facts | {"input_identity": project.identity}}
