import json
import subprocess

import pytest

from harness.backend import STAND_IN
from tests.workshop.sources import MODE


class Session:
    """The stand-in as a real process, in a folder of its own."""

    def __init__(self, folder):
        self.folder, self.process = folder, None

    def start(self, given="mode.ws", **options):
        command, pipe = [*STAND_IN.command, "serve", given], subprocess.PIPE
        self.process = subprocess.Popen(command, cwd=self.folder, stdin=pipe, stdout=pipe, **options)
        return self

    def send(self, line):
        self.process or self.start()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def reply(self, op, **fields):
        return self.send(json.dumps({"op": op, **fields}).encode())

    def ask(self, op, **fields):
        reply = self.reply(op, **fields)
        assert "result" in reply, reply
        return reply["result"]

    def refusal(self, op, **fields):
        return self.reply(op, **fields)["error"]["code"]

    def codes(self, op="check", **fields):
        answer = self.ask(op, **fields)
        return answer["exit"], [row["code"] for row in answer["diagnostics"]]

    def save(self, text, name="mode.ws"):
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def run(self, *arguments):
        return subprocess.run([*STAND_IN.command, *arguments], cwd=self.folder, capture_output=True, text=True)


@pytest.fixture
def wright(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (session := Session(folder)).save(MODE)
    yield session
    if session.process:
        assert session.process.communicate()[0] == b""
        assert session.process.returncode == 0
