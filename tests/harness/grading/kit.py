"""Small scenarios, and the authorities that judge them: real engines, and a Wright that says what it is told to."""

import sys
from types import SimpleNamespace

from harness.grading.grader import Grader
from harness.grading.tools import Tools
from harness.scenarios.files import File
from harness.scenarios.scenario import load_scenario
from proxy.subject import Wright
from tests.support import program, write

RAW = 'family = "modification"\nlanguage = "workshop"\nentry = "mode.ws"\n'
OPY = 'family = "modification"\nlanguage = "opy"\nentry = "main.opy"\n'
VALID = '[[check]]\nid = "valid"\nkind = "valid"\n'
HEALS = "[[check]]\nid = 'heals'\nkind = 'pattern'\ncode = 'rule(\"\") { actions { Heal(Event Player, _, 50); } }'\n"

_WRIGHT = """#!{python} -ES
import json, os, sys
told = {told!r}
if sys.argv[1] == "--version":
    sys.exit(print("wright 0.39.1 (wright-driver 0.39.1)"))
if sys.argv[1] == "agent":
    sys.exit(print(json.dumps(dict(contract="wright-agent/v1", tools=[]))))
with open(sys.argv[0] + ".runs", "a") as runs:
    print(*sorted(os.listdir()), file=runs)
for request in map(json.loads, sys.stdin):
    op, problems = request["op"], told["problems"]
    if op == told["dies_on"]:
        sys.exit("thread 'main' panicked")
    if op == "capabilities":
        answer = dict(result=dict(name="wright-tool-service", version="0.39.1", agent_contract="wright-agent/v1",
            operations=["capabilities", "check", "compile", *told["answers"]], languages=told["languages"]))
    elif op in told["answers"]:
        answer = told["answers"][op]
    else:
        if op == "compile" and not problems:
            open(request["output"], "w").write(told["compiled"] or open(sys.argv[2]).read())
        answer = dict(result=dict(command=op, ok=not problems, exit=int(bool(problems)), diagnostics=problems))
    print(json.dumps(answer), flush=True)
"""


def mock_wright(folder, rejects=None, compiled=None, dies_on=None, answers=None, languages=("workshop",)):
    """`rejects` is a code and a message. Each start adds a line of the files that it saw to `wright.runs`."""
    problems = (
        [{"code": rejects[0], "message": rejects[1], "severity": "error", "stage": "frontend"}] if rejects else []
    )
    told = {"problems": problems, "compiled": compiled, "dies_on": dies_on, "answers": answers or {}}
    path = write(folder, {"wright": _WRIGHT.format(python=sys.executable, told=told | {"languages": languages})})
    (path / "wright").chmod(0o755)
    return Wright("wright", (str(path / "wright"),))


def tools(*engines, wright=None):
    """With these engines only, whatever else is installed."""
    chosen = Tools(None, wright)
    vars(chosen)["engines"] = {name: program(name) for name in engines}
    return chosen


def mode(actions, event="Ongoing - Each Player; All; All;", name="Main"):
    return f'rule("{name}")\n{{\n\tevent {{ {event} }}\n\tactions\n\t{{\n\t\t{actions}\n\t}}\n}}\n'


def overpy(actions, name="Main"):
    return f'rule "{name}":\n    @Event eachPlayer\n    {actions}\n'


def scenario(folder, toml, files=None):
    return load_scenario(write(folder / "task", {"scenario.toml": toml, "prompt.md": "Do it.", **(files or {})}))


def as_files(files):
    return {name: File(text if isinstance(text, bytes) else text.encode()) for name, text in files.items()}


def grade(task, files, judges=None):
    """The grade of the start with these files laid over it, and each check's outcome by its id."""
    whole = Grader(judges or tools()).grade(task, {**task.start, **as_files(files)})
    return SimpleNamespace(
        whole=whole,
        gaps=[(gap.owner, gap.kind) for gap in whole.gaps],
        reasons={check.id: check.reason for check in whole.checks},
        **{check.id: (check.status, check.owner) for check in whole.checks},
    )


PASSES, AGENTS_FAULT = ("passed", None), ("failed", "agent")
