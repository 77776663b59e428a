"""Every command in the manual is run, page by page, as a reader would."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.backend import STAND_IN
from tests.harness.agents.lab import agent_path, in_lab
from tests.harness.runs.bench import why
from tests.support import BENCH_PROXY, ROOT, cli, program

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = re.findall(r"^  ([a-z]+)  ", cli("--help").stdout.partition("Commands:")[2], re.M)
# What a page needs beyond Python, by the words that show it.
NEEDS = {"mcp-server-git": "mcp-server-git", "jq ": "jq", "-opy": "opy-cli", "workshop-rs": "workshop-rs-cli"}


def blocks(page):
    return re.findall(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", page.read_text(), re.M | re.S)


def script_of(page):
    """tests/test_installing.py runs the blocks that begin with uv."""
    for language, name, text in blocks(page):
        if name:
            yield f"mkdir -p {Path(name).parent}; printf %s {shlex.quote(text)} > {name}\n"
        elif language == "sh" and not text.startswith("uv "):
            yield text


@pytest.mark.parametrize("page", [page for page in PAGES if any(script_of(page))], ids=lambda page: page.name)
def test_the_commands_of_a_page_work(page, tmp_path):
    script = "".join(script_of(page))
    for name in (name for word, name in NEEDS.items() if word in script):
        program(name)
    if why and re.search(r"--agent-cmd|--agent \S+toml|replay|doctor", script):
        pytest.skip(f"needs the sandbox: {why}")
    (bin := tmp_path / "bin").mkdir()
    (bin / "bench-proxy").symlink_to(*BENCH_PROXY)
    (bin / "wright").write_text(
        f'#!{STAND_IN.command[0]}\nimport runpy\nrunpy.run_module("workshop.standin", run_name="__main__")\n'
    )
    (bin / "wright").chmod(0o755)
    shutil.copytree(ROOT / "examples", (folder := tmp_path / "here") / "examples")
    command, path = ["bash", "-exo", "pipefail", "-c", script], f"{bin}:{os.environ['PATH']}"

    if "--agent claude-code" in script:
        engines = Path(program("opy-cli")).parent
        done, _ = in_lab("claude-code", folder, command, env={"PATH": f"{bin}:{engines}:{agent_path('claude-code')}"})
    else:
        env = os.environ | {"PATH": path}
        done = subprocess.run(command, cwd=folder, env=env, input="", capture_output=True, text=True, timeout=600)

    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout[-2000:] + done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", page.read_text())
    ):
        assert (path := page.parent / (target or page.name)).exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\((docs/[\w-]+\.md)\)", (ROOT / "README.md").read_text()))

    assert linked == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_an_example_whose_options_exist(command):
    text = " ".join(cli(command, "--help").stdout.split())
    example, rest = re.search(rf"Example: bench-proxy {command}(.*?) (?:Arguments|Options):(.*)", text).groups()

    assert set(re.findall(r"--[\w-]+", example)) <= set(re.findall(r"--[\w-]+", rest))


def test_a_mistyped_command_suggests_the_right_one():
    assert "'report'" in cli("reprot", code=2).stderr
