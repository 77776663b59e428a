import json
import os
import pty
import re
import subprocess

import pytest

from tests.harness.episodes.logs import CAPTURED, load, shell, step, usage, write_log
from tests.support import BENCH_PROXY, cli, program, write

WORK = load(0, "a") + usage(1) + shell(2, "pytest", 3) + step(4, "edit") + step(10, "jira-find")


@pytest.fixture
def episode(tmp_path):
    def run(events, *more, code=0):
        log = write_log(tmp_path, events)
        done = cli("episode", "--events", log, "--skill", "a", "--out-dir", "out", *more, cwd=tmp_path, code=code)
        return done if code else json.loads(done.stdout)

    return run


def stored(path):
    return json.loads(path.read_text())


def test_the_files_have_the_keys_that_the_skills_users_know(tmp_path):
    cli("episode", "--events", CAPTURED, "--skill", "lab-skill", "--out-dir", tmp_path)

    latest = stored(tmp_path / "latest.json")
    tokens = "input output cache_read cache_write reasoning total"
    tables = {
        "episode": "start end wall_clock_ms boundaries mechanical_end",
        "tokens": tokens,
        "sub_agent_tokens": tokens,
        "cost": "reported",
        "time": "wall_clock_ms active_ms tool_ms llm_ms ask_user_wait_ms",
        "steps": "semantic deterministic query_read workflow_control uncertain total",
        "ratios": "deterministic_ratio workflow_control_ratio decision_points scored_steps tokens_per_semantic_step "
        "active_ms_per_semantic_step",
        "degenerate": "is_degenerate reasons session_tool_steps_outside",
    }
    plain = "schema_version mode skill session_dir episode_index episode_count cli_version models llm_calls "
    plain += "uncertain_tool_samples bad_event_lines other_skill_invokes episode_breakdown"
    assert set(plain.split()) <= set(latest)
    assert all(set(keys.split()) <= set(latest[name]) for name, keys in tables.items())
    assert latest == stored(tmp_path / "baseline.json")
    assert re.fullmatch(r"\d{8}-\d{6}-episode1-report\.md", next(tmp_path.glob("*.md")).name)


def test_the_first_sound_run_is_the_baseline_until_another_is_set(episode, tmp_path):
    first = episode(load(0, "a") + usage(1))
    assert not (tmp_path / "out/baseline.json").exists() and "degenerate" in first["baseline_refused_reason"]
    assert "degenerate" in (tmp_path / first["report"]).read_text().split("\n\n")[1]
    assert episode(WORK)["baseline_written"]

    worse = episode(WORK + usage(5))

    assert stored(tmp_path / "out/baseline.json")["tokens"]["total"] == 1050
    assert stored(tmp_path / "out/latest.json")["tokens"]["total"] == worse["tokens_total"] == 2100
    report = (tmp_path / worse["report"]).read_text()
    assert "| 2,100 | 1,050 | +1,050 | regressed |" in report and "Fewer tokens: Model calls went from 1 to 2" in report
    episode(load(0, "a") + usage(1, 7, 0), "--set-baseline")
    assert stored(tmp_path / "out/baseline.json")["tokens"]["total"] == 7
    assert len(list(tmp_path.glob("out/*-report.md"))) == 4


def test_the_two_modes_keep_their_own_files(episode, tmp_path):
    episode(WORK)

    summary = episode(WORK + usage(5), "--mode", "session")

    assert summary["report"].endswith("-session-report.md") and summary["vs_baseline"][0]["baseline"] is None
    totals = {path.name: stored(path)["tokens"]["total"] for path in tmp_path.glob("out/*.json")}
    assert totals == {
        "latest.json": 1050,
        "baseline.json": 1050,
        "latest.session.json": 2100,
        "baseline.session.json": 2100,
    }


def test_an_old_baseline_draws_a_warning_and_is_left_as_it_is(episode, tmp_path):
    old = '\ufeff{"schema_version": 2, "tokens": {"input": 1000, "output": 50, "cache_read": 900, "total": 1950}}'
    write(tmp_path, {"out/baseline.json": old})

    summary = episode(WORK)

    assert summary["vs_baseline"][0]["trend"] == "unchanged" and "older schema 2" in summary["caveats"][0]
    assert (tmp_path / "out/baseline.json").read_text() == old


def test_a_damaged_baseline_is_replaced_only_when_asked(episode, tmp_path):
    write(tmp_path, {"out/baseline.json": "<<<<<<< HEAD"})

    assert re.search("baseline.json is not a baseline.*--set-baseline", episode(WORK, code=2).stderr)
    assert episode(WORK, "--set-baseline")["baseline_written"]


@pytest.mark.parametrize(
    ("arguments", "gap"),
    [
        (["--events", "none"], "none is missing"),
        (["--session-dir", "."], "events.jsonl is missing"),
        (["--events", "empty"], "It is empty"),
        (["--events", "wide"], "UTF-8"),
        (["--events", CAPTURED, "--skill", "other"], "never invoked"),
        (["--events", CAPTURED, "--episode", 1], "out of range"),
        ([], "holds no session"),
    ],
)
def test_a_gap_exits_3_with_a_stub_that_names_it(tmp_path, monkeypatch, arguments, gap):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    write(tmp_path, {"empty": "\n", "wide": CAPTURED.read_text().encode("utf-16")})

    done = cli("episode", "--skill", "lab-skill", "--out-dir", "out", *arguments, cwd=tmp_path, code=3)

    (stub,) = (tmp_path / "out").iterdir()
    assert stub.name.endswith("-cannot-benchmark.md") and gap in stub.read_text() and gap in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ([], "--skill NAME, or --mode session"),
        (["--mode", "session", "--episode", 0], "one of the two"),
        (["--skill", "../x"], "Give --out-dir"),
        (["--skill", "x", "--out-dir", CAPTURED], "not a folder"),
    ],
)
def test_a_mistake_in_the_options_writes_nothing(tmp_path, arguments, cure):
    assert cure in cli("episode", "--events", CAPTURED, *arguments, cwd=tmp_path, code=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("skill", "place"),
    [("skills/A", "skills/A/benchmarks"), (".github/skills/a", ".github/skills/a/benchmarks"), ("x/a", "benchmarks/a")],
)
def test_the_report_goes_beside_the_skill_from_anywhere_in_the_repository(tmp_path, skill, place):
    write(tmp_path, {".git/HEAD": "", f"{skill}/SKILL.md": ""})
    write_log(tmp_path / "deep", WORK)

    cli("episode", "--session-dir", ".", "--skill", "a", cwd=tmp_path / "deep")

    assert (tmp_path / place / "latest.json").exists()


@pytest.mark.parametrize("remote", ["git@example.com:Me/Tool.git", "https://example.com/me/tool"])
@pytest.mark.parametrize("match", ["repository: me/tool\ngit_root: /gone", "git_root: >-\n  {root}"])
def test_the_repositorys_latest_session_is_found(tmp_path, monkeypatch, remote, match):
    root, sessions = tmp_path / "a project", tmp_path / "copilot/session-state"
    monkeypatch.setenv("COPILOT_HOME", str(sessions.parent))
    subprocess.run([program("git"), "init", "-q", root], check=True)
    subprocess.run(["git", "remote", "add", "origin", remote], cwd=root, check=True)
    ours = match.format(root=root)
    facts = {"z-older": ours, "wanted": ours, "another": f"repository: you/tool\ngit_root: {tmp_path}", "damaged": "["}
    for age, (name, text) in enumerate(facts.items()):
        os.utime(write_log(write(sessions / name, {"workspace.yaml": text}), WORK), (age, age))
    write(sessions, {"just-opened/workspace.yaml": ours})

    cli("episode", "--mode", "session", cwd=root)

    assert stored(root / "benchmarks/session/latest.session.json")["session_dir"] == str(sessions / "wanted")


def test_a_users_table_classes_an_unknown_tool(episode, tmp_path):
    write(tmp_path, {"more.toml": '[[row]]\nclass = "deterministic"\ntools = ["Jira-*"]'})

    assert episode(WORK)["deterministic_steps"] == 1
    assert episode(WORK, "--classes", "more.toml")["deterministic_steps"] == 2


def test_a_template_lays_the_report_out(episode, tmp_path):
    write(
        tmp_path, {"good": "# {{SKILL_NAME}}\n{{SCORECARD_HEADER}}\n{{SCORECARD_ROWS}}\n{{CAVEATS}}", "bad": "{{NOTE}}"}
    )

    assert "Did you mean 'notes'" in episode(WORK, "--template", "bad", code=2).stderr
    assert not (tmp_path / "out").exists()
    lines = (tmp_path / episode(WORK, "--template", "good")["report"]).read_text().splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("# a", "None.", 8) and "| 1,050 |" in lines[3]


def test_a_terminal_gets_the_scorecard_and_what_the_agent_wrote_stays_text(tmp_path):
    command = "echo '\x1b]0;x\x07<img src=x> | [a](b)'"
    write_log(tmp_path, WORK, shell(5, command), shell(6, command))
    ours, theirs = pty.openpty()
    arguments = ["episode", "--session-dir", ".", "--skill", "a", "--out-dir", "out"]
    with subprocess.Popen([*BENCH_PROXY, *arguments], cwd=tmp_path, stdout=theirs, env=os.environ | {"COLUMNS": "120"}):
        os.close(theirs)
        with os.fdopen(ours, errors="replace") as screen:
            shown = "".join(iter(lambda: "" if "whole report" in (line := screen.readline()) else line, ""))

    assert "Fewer tokens" in shown and r"\x1b]0;x" in shown and "\x1b]" not in shown
    assert r"\<img src=x\> \| \[a\](b)" in next(tmp_path.glob("out/*.md")).read_text()
