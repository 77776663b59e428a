import json
import subprocess
import time

from tests.harness.agents.lab import in_lab
from tests.support import cli, program, write

SKILLS = {"tidy": "Tidy up, then lint.", "lint": "Lint.", "inner": "Help."}
DELEGATE = {"description": "Help", "prompt": "Help.", "agent_type": "general-purpose", "name": "helper"}


def test_a_chain_a_subagent_and_a_resume_are_measured_from_the_real_clis_log(tmp_path, monkeypatch):
    for name, text in SKILLS.items():
        write(tmp_path, {f".github/skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: Do it.\n---\n{text}\n"})
    subprocess.run([program("git"), "init", "-q"], cwd=tmp_path, check=True)
    first = [{"skill": "tidy"}, {"shell": "git status"}, {"skill": "lint"}, {"tool": "task", "arguments": DELEGATE}]
    first += [{"skill": "inner"}, {"shell": "git add .github"}]
    env = {"COPILOT_OFFLINE": "true", "COPILOT_MODEL": "m"}
    _, requests = in_lab("copilot", tmp_path, ["copilot", "--allow-all"], first, env=env, stdin="Tidy up.")
    time.sleep(1)  # the person is away
    again = [{"skill": "tidy"}, {"shell": "python3 -c 1"}]
    requests += in_lab("copilot", tmp_path, ["copilot", "--allow-all", "--continue"], again, env=env, stdin="More.")[1]
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path / "home/.copilot"))

    cli("episode", "--skill", "tidy", "--episode", 0, cwd=tmp_path)
    cli("episode", "--skill", "tidy", "--mode", "session", cwd=tmp_path)

    folder = tmp_path / ".github/skills/tidy/benchmarks"
    episode, session = (json.loads((folder / name).read_text()) for name in ("latest.json", "latest.session.json"))
    assert [(b["skill"], b["subagent"]) for b in episode["episode"]["boundaries"]] == [("lint", False), ("inner", True)]
    assert (episode["episode_count"], episode["sub_agent_tokens"]["total"]) == (2, 3 * 1050)
    assert episode["time"]["wait_ms"] >= 1000
    assert (session["tokens"]["total"], session["bad_event_lines"]) == (len(requests) * 1050, 0)
    assert [session["steps"][name] for name in ("semantic", "deterministic", "query_read", "total")] == [6, 1, 1, 8]
