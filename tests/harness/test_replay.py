import json
import shutil
import sys

import pytest

from tests.harness.gaps.live import faulty_wright, rule, session
from tests.support import cli, write

BROKEN, MENDED = rule("Heal", "Set Max Helth(Event Player, 1)"), rule("Heal", "Set Max Health(Event Player, 1)")
SERVER = """
import json, sys, time, pathlib
for request in map(json.loads, sys.stdin):
    result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
    if request["method"] == "tools/call":
        pathlib.Path(request["params"]["arguments"]["path"]).write_text(sys.argv[1])
        result = {"content": [{"type": "text", "text": json.dumps({"at": time.time()})}], "structuredContent": {"by": sys.argv[1]}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""  # noqa: E501


def state(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in [folder, *folder.rglob("*")]
    }


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "project", {"mode.ws": BROKEN})


@pytest.fixture
def log(project, tmp_path):
    with session(project, tmp_path / "log", "--backend", "builtin") as call:
        call("wright_check")
        write(project, {"mode.ws": MENDED})
        call("wright_check")
        call("wright_rules", rule=0, snapshot=json.loads(call("wright_project"))["snapshot"])
        call("wright_compile", output=str(project / "out.ow"))
        assert "output-exists" in call("wright_compile", output="out.ow")
        (project / "out.ow").unlink()
        call("wright_compile", output="out.ow")
    return tmp_path / "log"


def replayed(*arguments, **options):
    return json.loads(cli("replay", "--json", *arguments, **options).stdout)


@pytest.mark.parametrize("options", [[], ["--no-sandbox"]])
def test_the_same_backend_changes_nothing_and_the_workspace_is_never_touched(project, log, options):
    write(project, {"mode.ws": "since changed", "out.ow": "the person's own"})
    before = state(project)

    done = cli("replay", log, "--backend", "builtin", "--gate", *options)

    assert "0 of 7 answers changed" in done.stdout
    assert state(project) == before


def test_a_changed_answer_is_shown_and_fails_only_the_gate(project, log, tmp_path):
    fault = 'for row in result.get("diagnostics", []) if op == "check" else []: row["message"] = "new words"'
    env = faulty_wright(tmp_path / "bin", fault)
    shutil.rmtree(project)

    shown = cli("replay", log, "--no-sandbox", env=env).stdout

    assert '+   "message": "new words"' in shown
    assert "#1 wright_check" in shown
    assert "1 of 7 answers changed" in shown
    cli("replay", log, "--no-sandbox", "--gate", env=env, code=1)
    assert not project.exists()


def test_versions_and_counts_of_loads_are_no_change(log, tmp_path):
    fault = (
        'if "wright" in (result or ()): result["wright"]["version"] = "9.9.9"\n'
        "    if self._loaded and self._loaded.snapshot < 100: self._loaded.snapshot += 100"
    )

    assert replayed(log, "--no-sandbox", env=faulty_wright(tmp_path / "bin", fault))["changes"] == []


def test_a_call_that_writes_outside_the_workspace_is_not_sent(project, tmp_path):
    write(project, {"mode.ws": MENDED})
    with session(project, tmp_path / "log", "--backend", "builtin") as call:
        call("wright_check")
        for output in (str(tmp_path / "elsewhere.ow"), "../elsewhere.ow"):
            call("wright_compile", output=output, force=True)
    (tmp_path / "elsewhere.ow").unlink()

    outcome = replayed(tmp_path / "log", "--backend", "builtin", "--no-sandbox")

    assert (outcome["replayed"], outcome["write_outside"]) == (1, 2)
    assert not (tmp_path / "elsewhere.ow").exists()


def test_a_log_without_its_files_cannot_pass_the_gate(log):
    min(log.with_name("log.files").iterdir(), key=lambda blob: b"Helth" not in blob.read_bytes()).unlink()

    assert "Left out 1 call" in cli("replay", log, "--backend", "builtin", "--gate", code=3).stdout


def test_a_whole_run_is_replayed(tmp_path):
    cli("run", "--agent", "mechanic", "--backend", "builtin", "--scenario", "repair-typo", "--trials", 2,
        "--out", tmp_path / "run")  # fmt: skip
    before = state(tmp_path / "run")

    outcome = replayed(tmp_path / "run", "--backend", "builtin", "--gate")

    assert (outcome["replayed"], outcome["changes"]) == (6, [])
    assert state(tmp_path / "run") == before


def test_another_servers_calls_go_to_the_command_given_with_paths_moved_to_the_copy(project, tmp_path):
    server = [sys.executable, write(tmp_path, {"server.py": SERVER}) / "server.py"]
    with session(project, tmp_path / "log", "--", *server, "old") as call:
        call("save", path=str(project / "saved"))

    (change,) = replayed(tmp_path / "log", "--no-sandbox", "--ignore", "at", "--", *server, "new")["changes"]

    assert [line for line in change["diff"] if line[0] in "+-"] == ['- "by": "old"', '+ "by": "new"']
    assert (project / "saved").read_text() == "old"
    assert "after `--`" in cli("replay", tmp_path / "log", "--backend", "builtin", code=2).stderr
