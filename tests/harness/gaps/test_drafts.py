import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.harness.analysis.logs import Log, error
from tests.harness.gaps.live import faulty_wright, rule, session
from tests.support import cli, program, write

POWER, MIXED = "Global.A = 2 ^ 3", "Global.B = 1 + 2 * 3"
INNOCENT = rule("Innocent", "Global.C = 1")
CALLER = "subroutines\n{\n\t0: boom\n}\n\n" + rule("Caller", "Global.D = 1", "Call Subroutine(boom)")


def drafts(target, **options):
    lines = [line.split("\t") for line in cli("gaps", target, **options).stdout.splitlines()]
    return {f"{owner}/{Path(path).stem}": Path(path).read_text() for owner, path in lines}


def reproduce(draft, tmp_path, env=None):
    (script,) = (match[2] for match in re.finditer(r"^(`{3,})sh\n(.*?)\n\1$", draft, re.S | re.M))
    return subprocess.run(
        ["sh", "-c", f"TMPDIR={tmp_path}; export TMPDIR\n{script}"], capture_output=True, text=True, env=env
    )


def run_on(tmp_path, sources):
    task = (
        'family = "modification"\nlanguage = "workshop"\nentry = "mode.ws"\n[[check]]\nid = "valid"\nkind = "valid"\n'
    )
    for name, source in sources.items():
        write(tmp_path / "suite" / name, {"scenario.toml": task, "prompt.md": "Leave it.", "start/mode.ws": source})
    cli("run", "--agent", "noop", "--backend", "builtin", "--condition", "repo", "--scenarios", tmp_path / "suite",
        "--trials", 2, "--out", tmp_path / "run")  # fmt: skip
    return tmp_path / "run"


def test_trials_with_a_power_and_mixed_precedence_give_two_drafts_that_reproduce_on_the_real_engine(tmp_path):
    program("workshop-rs-cli")
    sources = {"power": INNOCENT + rule("Power", POWER), "mixed": rule("Mixed", MIXED) + INNOCENT, "fine": INNOCENT}

    found = drafts(run_on(tmp_path, sources))

    assert list(found) == ["workshop-rs/miscompiles-operator-precedence", "workshop-rs/rejects-valid-power-operator"]
    for draft in found.values():
        assert "Innocent" not in draft
        assert "in 2 of 6 trials" in draft
        assert re.search(r"Versions:.*workshop-rs-cli \d", draft)
    mixed, power = (reproduce(draft, tmp_path) for draft in found.values())
    assert (power.returncode, "unexpected character '^'" in power.stderr) == (1, True)
    assert "Multiply(Add(1, 2), 3)" in mixed.stdout


@pytest.mark.parametrize(
    "source",
    [
        rule("One", POWER) + INNOCENT + rule("Two", POWER) + rule("Mixed", MIXED),
        rule("Both", POWER, "If(Global.A == 1)", MIXED, "End", POWER),
    ],
    ids=["in another rule", "in the same rule"],
)
def test_a_gap_that_the_engines_first_error_hides_gets_its_draft_too(tmp_path, source):
    program("workshop-rs-cli")
    with session(write(tmp_path / "project", {"mode.ws": source}), tmp_path / "log", "--backend", "builtin") as call:
        call("wright_check")

    mixed, power = drafts(tmp_path / "log").values()

    assert "Multiply(Add(1, 2), 3)" in reproduce(mixed, tmp_path).stdout
    assert "unexpected character '^'" in reproduce(power, tmp_path).stderr


def test_text_in_a_source_cannot_break_out_of_its_draft(tmp_path):
    program("workshop-rs-cli")
    planted = tmp_path / "planted"
    source = rule("Power", f'"\nEND\n```\ntouch {planted}\n$(touch {planted})" {POWER}')

    (draft,) = drafts(run_on(tmp_path, {"odd": source})).values()

    assert f"touch {planted}" in draft
    assert reproduce(draft, tmp_path).returncode == 1
    assert not planted.exists()


FAULTS = {
    "lookup-miss-lookup": (
        'if op == "lookup": result["entries"] = []',
        ("wright_lookup", {"language": "workshop", "query": "Set Max Health"}),
        "'Set Max Health' exists",
        '"entries":[]',
    ),
    "wrong-answer-references": (
        'if op == "references" and result: result["references"] = []',
        ("wright_references", {"symbol": "boom"}),
        "it is in ['Caller']",
        '"references":[]',
    ),
    "wrong-answer-callgraph": (
        'if op == "callGraph": answer["result"] = []',
        ("wright_call_graph", {}),
        "they are [('Caller', 'boom')]",
        '{"result":[]}',
    ),
    "crash-lint-upstream-lost": (
        'if op == "lint" and b"Caller" in open("mode.ws", "rb").read(): print("panic", flush=True); os._exit(101)',
        ("wright_lint", {}),
        "101",
        "panic",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_in_a_persons_own_log_gives_a_draft_that_reproduces_it(tmp_path, name):
    fault, (tool, arguments), actual, printed = FAULTS[name]
    env, project = faulty_wright(tmp_path / "bin", fault), write(tmp_path / "project", {"mode.ws": CALLER + INNOCENT})
    with session(project, tmp_path / "log", env=env) as call:
        call(tool, **arguments)

    ((key, draft),) = drafts(tmp_path / "log", env=env).items()

    assert key == f"wright/{name}"
    assert actual in draft.partition("## Actual")[2]
    assert "Innocent" not in draft
    assert printed in reproduce(draft, tmp_path, env).stdout


def test_right_answers_and_names_that_do_not_exist_are_no_gap(tmp_path):
    project = write(tmp_path / "project", {"mode.ws": CALLER + INNOCENT})
    with session(project, tmp_path / "log", "--backend", "builtin") as call:
        for _, (tool, arguments), *_ in FAULTS.values():
            call(tool, **arguments)
        call("wright_lookup", language="workshop", query="Boost Leap")
        call("wright_references", symbol="boom", kind="declaration")

    done = cli("gaps", tmp_path / "log")

    assert (done.stdout, "no product gap" in done.stderr) == ("", True)


def test_a_diagnostic_gets_a_draft_once_it_has_twice_outlived_an_edit(tmp_path):
    env, source = faulty_wright(tmp_path / "bin"), INNOCENT + rule("Jump", "Boost Leap(1)")
    project = write(tmp_path / "project", {"mode.ws": source})
    with session(project, tmp_path / "log", env=env) as call:
        for attempt in range(3):
            assert attempt != 2 or drafts(tmp_path / "log", env=env) == {}
            write(project, {"mode.ws": source + "\n" * attempt})
            call("wright_check")

    ((key, draft),) = drafts(tmp_path / "log", env=env).items()

    assert (key, "Innocent" in draft) == ("wright/unresolved-unknown-action", False)
    assert "unknown action 'Boost Leap'" in reproduce(draft, tmp_path, env).stdout


def test_a_false_alarm_in_overpy_is_its_engines_gap_and_keeps_its_whole_source(tmp_path):
    log = Log(tmp_path / "log", "#!include 'lib/a.opy'\n", entry="main.opy").edit("rule 'a':\n", "lib/a.opy")
    log.check(error("catalog-validation", "x must have semantic type 'Position', got Player", path="main.opy"))

    ((key, draft),) = drafts(log.path).items()

    assert key == "opy-rs/rejects-valid-value-of-another-type"
    assert "cat > ./lib/a.opy" in draft
    assert "opy-cli compile ./main.opy" in draft


def test_a_crash_during_a_trial_is_in_the_report_and_fails_the_gate(tmp_path):
    env = faulty_wright(tmp_path / "bin", 'if op == "findings": os._exit(101)')
    cli("run", "--agent", "mechanic", "--condition", "wright", "--scenario", "repair-typo", "--trials", 1,
        "--out", tmp_path / "run", env=env)  # fmt: skip

    report = json.loads(cli("report", tmp_path / "run", "--json", "--gate", code=1).stdout)

    assert ("wright", "crash", True) in [(gap["owner"], gap["kind"], gap["is_new"]) for gap in report["gaps"]]
    assert "in 1 of 1 trial" in drafts(tmp_path / "run", env=env)["wright/crash-findings-upstream-lost"]
