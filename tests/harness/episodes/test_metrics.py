import json
import random
import tracemalloc

import msgspec
import pytest

from harness.episodes import events, tally
from tests.harness.episodes.logs import CAPTURED, event, load, measure_file, measured, shell, step, usage, write_log
from tests.support import shared


def figures(metrics):
    return msgspec.structs.replace(metrics, session_dir="", script_candidates=[], slowest_step=None)


def test_the_captured_skill_run_has_the_figures_that_its_script_implies():
    m = measure_file(CAPTURED, "Lab-Skill")

    assert msgspec.structs.astuple(m.tokens) == (6000, 300, 2400, 0, 0, 6300)
    assert (m.cli_version, m.models, m.llm_calls, m.time.llm_ms) == ("1.0.102", ["mock-model"], 6, 32)
    assert (m.time.wall_clock_ms, m.time.active_ms, m.time.tool_ms) == (242, 242, 70)
    assert {name: n for name, n in m.steps.items() if n} == {"semantic": 2, "query_read": 1, "uncertain": 2, "total": 5}
    assert msgspec.structs.astuple(m.ratios) == (0, 0, 3, 2, 3150, 121)
    assert m.uncertain_tool_samples == ["bash", "bench-echo_note"]


def test_the_captured_sessions_tokens_are_what_the_cli_itself_counted():
    m = measure_file(CAPTURED, None)

    assert (m.tokens.total, m.shutdown_tokens, m.steps["total"]) == (8400, 8400, 7)


@pytest.mark.parametrize("skill", ["lab-skill", None])
def test_the_untrimmed_capture_gives_the_same(skill):
    assert figures(measure_file(shared("captures/copilot/events.jsonl"), skill)) == figures(
        measure_file(CAPTURED, skill)
    )


def test_subagents_tokens_are_part_of_the_total_and_reasoning_is_not_added(tmp_path):
    delegated = usage(2, 100, 1, initiator="sub-agent") + usage(3, 10, 1, agentId="x")
    m = measured(tmp_path, load(0, "a"), usage(1, cacheReadTokens=900, reasoningTokens=20, cost=1.5), delegated)

    assert (m.tokens.total, m.tokens.reasoning, m.sub_agent_tokens.total, m.cost) == (1162, 20, 112, {"reported": 1.5})


@pytest.mark.parametrize("records", [[], event(1, "session.usage_record", usage={"model": "m"})])
def test_missing_usage_is_unknown(tmp_path, records):
    m = measured(tmp_path, load(0, "a", "b"), records, load(2, "b"), step(3, "edit"))

    assert set(msgspec.structs.astuple(m.tokens) + msgspec.structs.astuple(m.sub_agent_tokens)) == {None}
    assert m.episode.boundaries[0].tokens is m.ratios.tokens_per_semantic_step is m.time.llm_ms is None


@pytest.mark.parametrize(
    ("skill", "more", "total", "source"),
    [(None, [], 110, "session.shutdown"), ("a", [], None, None), (None, event(5, "session.resume"), None, None)],
)
def test_the_totals_at_shutdown_stand_in_only_for_one_whole_sitting(tmp_path, skill, more, total, source):
    totals = {"m": {"requests": {"count": 2}, "usage": {"inputTokens": 100, "outputTokens": 10, "cacheReadTokens": 9}}}
    m = measured(tmp_path, load(0, "a"), more, event(9, "session.shutdown", modelMetrics=totals), skill=skill)

    assert (m.tokens.total, m.tokens_source, m.cli_version) == (total, source, "unknown")


def test_a_step_is_unique_by_its_id_within_the_window(tmp_path):
    earlier = step(1, until=2, id="x")
    m = measured(tmp_path, earlier, load(10, "a"), step(11, until=13, id="x"), step(12, until=14, id="x"))

    assert (m.steps["total"], m.time.tool_ms) == (1, 2000)


def test_repeated_ad_hoc_commands_and_unknown_tools_are_candidates_for_a_script(tmp_path):
    commands = ["jq .a x"] * 3 + ["python -c 'f()'"] * 2 + ["pytest", "pytest", "git status", "git status", "ls"]
    m = measured(tmp_path, load(0, "a"), *(shell(1, command) for command in commands), step(2, " Jira-Create "))

    assert list(map(msgspec.structs.astuple, m.script_candidates)) == [
        ("command", "jq .a x", 3),
        ("command", "python -c 'f()'", 2),
        ("tool", "jira-create", 1),
    ]


@pytest.mark.parametrize(
    "command",
    [
        "curl -H 'Authorization: Bearer hunter2hunter2' x",
        "API_KEY=hunter2hunter2 deploy",
        "deploy --token hunter2hunter2hunter2",
        "psql postgres://me:hunter2hunter2@db/x",
        "curl -u me:hunter2hunter2 x",
        "login ghp_hunter2hunter2",
        "login from-hunter2-env",
    ],
)
def test_a_credential_in_a_command_is_not_kept(tmp_path, monkeypatch, command):
    monkeypatch.setenv("DEPLOY_TOKEN", "from-hunter2-env")

    stored = msgspec.json.encode(measured(tmp_path, load(0, "a"), shell(1, command, 2), shell(3, command, 4)))

    assert b"[redacted]" in stored and b"hunter2" not in stored


@pytest.mark.parametrize(
    "untidy",
    [
        lambda log: b"\xef\xbb\xbf" + log,
        lambda log: log.replace(b"\n", b"\r\n\r\n"),
        lambda log: log.rstrip(),
        lambda log: log.replace(b"Say hello.", rb"Say \ud83d").replace(b"hello", b"h\xe9llo"),
        lambda log: log.replace(
            b'{"type":"user', b'{"type":"new","timestamp":"2027-01-04T17:10:46.4Z"}\n{"type":"user'
        ),
    ],
    ids=["BOM", "CRLF and blank lines", "no last newline", "broken characters", "an unknown type"],
)
def test_an_untidy_log_gives_the_clean_result(tmp_path, untidy):
    (tmp_path / "log").write_bytes(untidy(CAPTURED.read_bytes()))

    assert figures(measure_file(tmp_path / "log", None)) == figures(measure_file(CAPTURED, None))


def test_lines_that_cannot_be_read_are_counted_and_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "MAX_LINE", 10_000)
    deep = json.dumps(event(1, "x")[0]).replace("{}", "[" * 9000)
    bad = ["[]", "text", '{"type": "abort"}', deep, "x" * 35_000, json.dumps(usage(1, "many")[0]), '{"type": "ses']
    path = write_log(tmp_path, load(0, "a"), usage(1))
    path.write_text(path.read_text() + "\n".join(bad))

    m = measure_file(path)

    assert (m.bad_event_lines, m.tokens.total, m.llm_calls_without_usage) == (len(bad), 1050, 1)


def test_no_value_of_the_wrong_type_breaks_the_reading(tmp_path):
    chance, odd = random.Random(0), [None, [], {}, "", "\0", -1, 1e308, True, {"command": 7}, "9999-12-31T23:59:59Z"]
    for _ in range(100):
        log = [json.loads(line) for line in CAPTURED.read_text().splitlines()]
        for one in chance.sample(log, 20):
            place = chance.choice([one, one["data"] or one, one["data"].get("usage", one)])
            place[chance.choice(list(place))] = chance.choice(odd)
        (tmp_path / "log").write_text("\n".join(map(json.dumps, log)))

        m = measure_file(tmp_path / "log", None)

        assert 0 <= m.time.active_ms <= m.time.wall_clock_ms and m.steps["total"] <= 7


def test_memory_does_not_grow_with_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(tally, "MAX_REMEMBERED", 200)
    monkeypatch.setattr(tally, "MAX_DISTINCT", 200)

    def peak(count):
        rounds = (shell(n, f"echo {n}", n + 0.5) + shell(n, "uptime") + usage(n) for n in range(count))
        path = write_log(tmp_path, load(0, "a"), *rounds)
        tracemalloc.start()
        m = measure_file(path)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (m.steps["total"], m.time.tool_ms, m.script_candidates[0].count) == (2 * count, 500 * count, count)
        return most

    assert peak(500) + 100_000 > peak(5000)
