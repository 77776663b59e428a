"""Run a command beside the scripted model, with no network but loopback, an empty HOME and a dummy key."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from tests.harness.agents.model import Model
from tests.support import ROOT, installed, program

PORT, KEY = 8100, "dummy-key-0123456789"
URL = f"http://127.0.0.1:{PORT}"
_OPENAI = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{URL}/v1"}
LOGINS = {
    "claude-code": {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": URL},
    "codex": _OPENAI,
    "gemini": {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": URL},
    "opencode": _OPENAI,
    "copilot": {"COPILOT_PROVIDER_API_KEY": KEY, "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1"},
    "qwen": _OPENAI,
}


def agent_path(agent):
    return f"{installed(f'agents/{agent}/node_modules/.bin')}:{Path(program('node')).parent}:/usr/bin:/bin"


def in_lab(agent, folder, command, script=(), status=None, env=None, stdin=""):
    """The finished process, and the bodies of the requests that the model got."""
    (folder / "home").mkdir(exist_ok=True)
    env = {"PATH": agent_path(agent), "HOME": str(folder / "home"), **LOGINS[agent], **(env or {})}
    alone = [program("bwrap"), "--dev-bind", "/", "/", "--unshare-net"]
    job = json.dumps([str(folder), list(map(str, command)), list(script), status])
    inside = [sys.executable, "-m", "tests.harness.agents.lab", job]
    done = subprocess.run(
        [*alone, "--die-with-parent", *inside],
        cwd=ROOT,
        env=env,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=600,
    )
    return done, json.loads((folder / "requests.json").read_text())


if __name__ == "__main__":
    folder, command, script, status = json.loads(sys.argv[1])
    model = Model(PORT, script, status)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    code = subprocess.run(command, cwd=folder, env=os.environ | {"PWD": folder}).returncode
    Path(folder, "requests.json").write_text(json.dumps(model.requests))
    sys.exit(code)
