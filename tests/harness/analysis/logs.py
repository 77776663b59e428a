"""Call logs with answers in the shapes of Wright's releases, which the stand-in gives only some of."""

import json
from hashlib import sha256

import msgspec

from harness.analysis.loops import find_loops
from harness.analysis.process import score_process
from harness.analysis.story import Story
from proxy.log import records

BROKEN = "first\n\tSet Max Helth(1);\nlast\n"
MENDED = "first\n\tSet Max Health(1);\nlast\n"


def span(line=2, col=2, end=15, path="mode.ws"):
    return {"file": 0, "path": path, "start": {"line": line, "col": col}, "end": {"line": line, "col": end}}


def error(code="unknown-action", message="unknown action", stage="frontend", severity="error", **where):
    return {"code": code, "stage": stage, "severity": severity, "message": message, "span": span(**where)}


def envelope(*diagnostics, result=None, **more):
    ok = all(row["severity"] != "error" for row in diagnostics)
    head = {"wright": {"version": "0.39.1"}, "ok": ok, "exit": int(not ok)}
    return head | {"diagnostics": list(diagnostics), "result": result or {}} | more


_FINDING = {"code": "while-without-wait", "severity": "warning", "message": "never yields", "evidence": "exact"}
FINDING = _FINDING | {"span": span(), "rule": 0, "action": None}
SHORT_FINDING = _FINDING | {"location": "mode.ws:2:2"}


class Log:
    """Each step takes one second."""

    def __init__(self, path, source=BROKEN, kind="wright", entry="mode.ws"):
        self.path, self.kind, self.entry = path, kind, entry
        self.now, self.sessions, self.files = 0, 0, {entry: source}
        records.blob_folder(path).mkdir(parents=True)
        self.start()

    def _add(self, kind, *fields, **more):
        with self.path.open("ab") as file:
            file.write(msgspec.json.encode(kind(f"s{self.sessions}", 1e9 + self.now, *fields, **more)) + b"\n")

    def start(self):
        self.sessions, self.calls = self.sessions + 1, 0
        backend = records.Backend(self.kind, "wright-tool-service", "0.39.1")
        self._add(records.Header, records.FORMAT, 1, "0", "wright", ("*",), (), backend, "/project", self.entry, ())
        return self.edit(self.files[self.entry])

    def edit(self, text, name=None):
        self.now += 1
        self.files[name or self.entry] = text
        hashes = {name: sha256(text.encode()).hexdigest() for name, text in self.files.items()}
        for name, digest in hashes.items():
            (records.blob_folder(self.path) / digest).write_bytes(self.files[name].encode())
        self._add(records.Snapshot, self.now, hashes)
        return self

    def call(self, tool, answer, arguments=None, outcome="ok", client=1):
        self.now, self.calls = self.now + 1, self.calls + 1
        asked = client, self.calls, f"wright_{tool}", msgspec.Raw(json.dumps(arguments or {})), None
        result = json.dumps({"content": [{"type": "text", "text": json.dumps(answer)}]})
        self._add(records.Call, *asked)
        self._add(records.Answer, *asked, outcome, 2.0, len(result), result=msgspec.Raw(result))
        return self

    def check(self, *diagnostics, **options):
        return self.call("check", envelope(*diagnostics), **options)

    def refuse(self, tool, code, message="refused", arguments=None):
        return self.call(tool, {"code": code, "message": message}, arguments, "tool_error")

    @property
    def loops(self):
        return find_loops(story := Story(self.path), story.events())

    @property
    def ends(self):
        return [loop.end for loop in self.loops]

    @property
    def process(self):
        return score_process(story := Story(self.path), list(story.events()))
