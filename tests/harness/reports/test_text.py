"""The report in a terminal and as Markdown."""

import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from markdown_it import MarkdownIt

from harness.reports.document import percent
from tests.harness.analysis.runs import results, store
from tests.harness.reports.conftest import FORMULA, MARKUP
from tests.support import BENCH_PROXY, cli


def on_a_terminal(*arguments, columns=100):
    ours, theirs = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    env |= {"TERM": "xterm", "COLUMNS": str(columns)}
    with subprocess.Popen([*BENCH_PROXY, *arguments], stdout=theirs, env=env), os.fdopen(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal with EIO
            while more := screen.read(65536):
                shown += more
    return shown.decode().replace("\r\n", "\n")


def uncoloured(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def test_the_demo_gives_the_comparison_a_loop_what_it_measured_and_what_to_try(demo):
    run, shown = demo

    assert "Against repo, wright helps on these" in shown
    assert "A script and a stand-in were measured" in shown
    assert "=> resolved in 1 round" in shown
    assert (run / "report.html").is_file()
    stuck = re.search("doesn't succeed: +bench-proxy (.*)", shown)[1].split()
    assert "=> persisted" in cli(*stuck).stdout


@pytest.mark.parametrize("columns", [60, 80, 140])
def test_the_report_fits_its_terminal_and_colours_the_verdict(demo, columns):
    shown = on_a_terminal("report", demo[0], columns=columns)

    assert re.search(r"\x1b\[[\d;]*32mhelps", shown)
    assert max(map(len, uncoloured(shown).split("\n"))) <= columns


def test_a_pipe_gets_every_section_with_no_colour_and_no_trailing_space(demo):
    shown = cli("report", demo[0]).stdout

    assert not re.search("\x1b| $", shown, re.M)
    for title in ("Conditions", "Scenarios", "Failures by owner", "Diagnostics", "Tools", "By family", "By language"):
        assert f"\n{title}\n" in shown


@pytest.mark.parametrize(
    "command", [["report", ""], ["report", "/calls.jsonl"], ["calls", ""], ["calls", "", "--loops"]], ids=" ".join
)
def test_what_an_agent_wrote_is_never_obeyed_by_a_terminal(untidy_run, command):
    name, part, *options = command

    shown = uncoloured(on_a_terminal(name, f"{untidy_run}/trials/{FORMULA}/wright/1{part}", *options, columns=400))

    assert r"\x1b" in shown
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", shown)


def test_what_an_agent_wrote_stays_text_in_markdown(untidy_run):
    tokens = MarkdownIt("commonmark").enable("table").parse(cli("report", untidy_run, "--markdown").stdout)

    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert any(MARKUP in child.content for child in inline)
    assert "table_open" in {token.type for token in tokens}
    assert "html_block" not in {token.type for token in tokens}


def test_one_log_has_a_report_of_how_the_agent_worked(untidy_run):
    log = untidy_run / "trials" / FORMULA / "wright/1/calls.jsonl"

    assert "4 calls and" in cli("report", log).stdout
    assert json.loads(cli("report", log, "--json").stdout)["process"]["loops"][0]["end"] == "persisted"
    assert "one log" in cli("report", log, "--gate", code=2).stderr


def test_a_rate_is_never_rounded_to_all_or_none():
    assert [percent(rate) for rate in (0, 0.001, 0.999, 1, None)] == ["0%", "1%", "99%", "100%", "-"]


def test_a_run_with_no_finished_trial_says_so_in_every_format(tmp_path):
    run = store(tmp_path / "run", results({"repo": "P", "wright": "P"}))
    for path in run.glob("trials/*/*/*/result.json"):
        path.unlink()

    assert "no scored scenario in common" in cli("report", run, "--html", tmp_path / "page.html").stdout
    assert "2 trials not played" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("command", [["report"], ["gaps"], ["replay"], ["export", "--format", "csv"]], ids=" ".join)
def test_a_path_that_is_no_run_is_an_input_error(tmp_path, command):
    assert str(tmp_path) in cli(*command, tmp_path, code=2).stderr
    assert "missing" in cli(*command, tmp_path / "missing", code=2).stderr
