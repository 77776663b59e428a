"""Every command in the manual is run, page by page, as a reader would."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness.agents.lab import agent_path, in_lab
from tests.harness.episodes.logs import load, step, usage, write_log
from tests.harness.runs.bench import why
from tests.harness.wrights import script as mock_script
from tests.support import BENCH_PROXY, ROOT, cli, program, write

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = re.findall(r"^  ([a-z]+)  ", cli("--help").stdout.partition("Commands:")[2], re.M)
# What a page needs beyond Python, by the words that show it.
NEEDS = {"mcp-server-git": "mcp-server-git", "jq ": "jq", "as-exported": "workshop-rs-cli"}
# What serves or follows until it is stopped must still be at it after three seconds.
_WRAPPER = f"""#!/bin/sh
case "$*" in *--http*|*--follow*) timeout 3 {BENCH_PROXY[0]} "$@"; exec test $? = 124;; esac
exec {BENCH_PROXY[0]} "$@"
"""


def blocks(page):
    return re.findall(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", page.read_text(), re.M | re.S)


def script_of(page):
    """tests/test_installing.py runs the blocks that begin with uv."""
    for language, name, text in blocks(page):
        if name:
            yield f"mkdir -p {Path(name).parent}; printf %s {shlex.quote(text)} > {name}\n"
        elif language == "sh" and not text.startswith("uv "):
            yield text


def reader_of_the_manual(root):
    """The environment of someone who has a Wright, has fetched one release, and has used a skill in Copilot."""
    # The sandbox hides our package, so this Wright has a copy in its own lib/.
    shutil.copytree(ROOT / "workshop", root / "lib/workshop")
    wright = mock_script("if request == 'capabilities': result['languages'] = ['workshop']")
    wright = wright.replace("from workshop", f"sys.path.insert(0, {str(root / 'lib')!r})\nfrom workshop")
    for name, text in {"bin/bench-proxy": _WRAPPER, "bin/wright": wright}.items():
        (write(root, {name: text}) / name).chmod(0o755)
    (release := root / "cache/bench-proxy/wright/0.39.1").mkdir(parents=True)
    (release / "wright").symlink_to(root / "bin/wright")
    session = root / "copilot/session-state/one"
    write_log(session, load(0, "release-notes"), usage(1), *(step(second) for second in range(2, 6)))
    write(session, {"workspace.yaml": f"cwd: {root / 'here'}\n"})
    shutil.copytree(ROOT / "examples", root / "here/examples")
    folders = {"COPILOT_HOME": str(root / "copilot"), "XDG_CACHE_HOME": str(root / "cache")}
    return os.environ | folders | {"PATH": f"{root / 'bin'}:{os.environ['PATH']}"}


@pytest.mark.parametrize("page", [page for page in PAGES if any(script_of(page))], ids=lambda page: page.name)
def test_the_commands_of_a_page_work(page, tmp_path):
    script = "".join(script_of(page))
    for name in (name for word, name in NEEDS.items() if word in script):
        program(name)
    if why and re.search(r"--agent-cmd|--agent \S+toml|doctor", script):
        pytest.skip(f"needs the sandbox: {why}")
    env, folder, bin = reader_of_the_manual(tmp_path), tmp_path / "here", tmp_path / "bin"
    command = ["bash", "-exo", "pipefail", "-c", script]

    if "--agent claude-code" in script:
        engines = Path(program("opy-cli")).parent
        done, _ = in_lab("claude-code", folder, command, env={"PATH": f"{bin}:{engines}:{agent_path('claude-code')}"})
    else:
        done = subprocess.run(command, cwd=folder, env=env, input="", capture_output=True, text=True, timeout=600)

    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout[-2000:] + done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", page.read_text())
    ):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\((docs/[\w-]+\.md)\)", (ROOT / "README.md").read_text()))

    assert linked == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_an_example_whose_options_exist(command):
    text = " ".join(cli(command, "--help").stdout.split())
    example, rest = re.search(
        rf"Example: bench-proxy {command}(.*?) (?:Positional arguments|Options):(.*)", text
    ).groups()

    assert set(re.findall(r"--[\w-]+", example)) <= set(re.findall(r"--[\w-]+", rest))


def test_a_mistyped_command_suggests_the_right_one():
    assert "'report'" in cli("reprot", code=2).stderr
