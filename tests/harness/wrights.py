"""Mock Wrights: the stand-in under Wright's name, with one habit changed."""

import os
import sys

_SCRIPT = """#!{python}
import json, os, sys
from pathlib import Path
from workshop.standin import __main__ as cli, service

def answered(request, reply):
    result = reply.get("result")
    {change}
    return reply

def reply(self, line, usual=service.Service.reply):
    answer = usual(self, line)
    if json.loads(line)["op"] == "capabilities":
        del answer["result"]["standIn"]
        answer["result"] |= {{"name": "wright-tool-service", "version": "0.39.1"}}
    store = Path(os.environ.get("WRIGHT_PROVIDER_DATA_DIR", "/nowhere"))
    if sys.argv[-1].endswith(".opy") and not (store / "providers/opy/active").is_file():
        return {{"error": {{"code": "provider-offline", "message": "no network"}}}}
    return answered(json.loads(line)["op"], answer)

service.Service.reply = reply
os.environ["PATH"] = {path!r}
{start}
if sys.argv[1] == "--version":
    print("wright 0.39.1 (wright-driver 0.39.1)")
elif sys.argv[1:] == ["update", "provider", "opy"]:
    folder = Path(os.environ["WRIGHT_PROVIDER_DATA_DIR"], "providers/opy")
    folder.mkdir(parents=True)
    (folder / "active").write_text("0.3.33\\n")
else:
    sys.exit(cli.main())
"""


def script(change="", start=""):
    """`change` is a statement on `request`, `reply` and `result`, and `start` one that runs first."""
    return _SCRIPT.format(python=sys.executable, change=change, start=start, path=os.environ["PATH"])


def mock_wright(folder, change="", start=""):
    path = folder / "wright"
    path.write_text(script(change, start))
    path.chmod(0o755)
    return path
