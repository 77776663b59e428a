import os

import pytest

from harness import assumptions
from tests.harness.wrights import mock_wright
from tests.support import cli, program, write


def doctor(*arguments, code=0, **options):
    lines = cli("doctor", *arguments, code=code, **options).stdout.splitlines()
    return [tuple(line.split(maxsplit=1)) for line in lines]


def failures(findings):
    return [words for status, words in findings if status == "FAILED"]


def test_the_stand_in_meets_every_assumption_in_the_sandbox():
    program("bwrap"), program("opy-cli")

    findings = doctor("--backend", "builtin")

    assert {("ok", one.words) for one in (*assumptions.WORKSHOP, *assumptions.OVERPY)} <= set(findings)
    assert ("ok", "sandbox: bubblewrap works") in findings
    assert any(words.startswith("backend: the stand-in") for _, words in findings)


def test_a_sound_wright_passes_and_is_given_its_overpy_provider(tmp_path):
    program("opy-cli")

    findings = doctor("--wright", mock_wright(tmp_path), "--no-sandbox")

    assert ("ok", "OverPy: opy-provider 0.3.33") in findings
    assert ("ok", "`compile` turns OverPy into Workshop text") in findings
    assert ("ok", "`--version` gives the release that `capabilities` does") in findings


def test_the_users_own_provider_is_used_and_nothing_is_fetched(tmp_path):
    program("opy-cli")
    write(tmp_path, {"data/wright/providers/opy/active": "0.2.0"})
    wright = mock_wright(tmp_path, start="assert 'update' not in sys.argv")

    findings = doctor("--wright", wright, "--no-sandbox", env=os.environ | {"XDG_DATA_HOME": str(tmp_path / "data")})

    assert ("ok", "OverPy: opy-provider 0.2.0") in findings


def test_a_provider_that_cant_be_fetched_is_absent_with_the_reason_and_the_cure(tmp_path):
    wright = mock_wright(tmp_path, start="if 'update' in sys.argv: sys.exit('provider-offline')")

    (words,) = [words for status, words in doctor("--wright", wright, "--no-sandbox") if words.startswith("OverPy")]

    assert "provider-offline" in words and "Run that where there is a network" in words


NO_OVERPY = "if request == 'capabilities': result['languages'] = ['workshop']\n    "


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        ("if request == 'capabilities': result['version'] = '0.28.3'", ["`--version`", "it is release 0.29"]),
        ("if request == 'capabilities': result['operations'].append('fly')", ["`agent tools`"]),
        ("if request == 'check': Path('.wright').touch()", ["`check` writes nothing"]),
        ("if request == 'check': [row.pop('span', 0) for row in result['diagnostics']]", ["a misspelt action"]),
        ("if request == 'findings': result.pop('truncation', 0)", ["a list that is cut short"]),
        ("if request == 'project': result['inputIdentity'] = 'sha256:0'", ["`inputIdentity`"]),
        ("if request == 'callGraph': reply['result'] = {'calls': result}", ["`callGraph`"]),
        ("if request == 'compile': Path('out.ow').write_text('')", ["`compile` writes"]),
        ("if request == 'lookup': os._exit(101)", ["`lookup`"]),
        ("if request == 'none': reply = {'result': None}", ["it answers each request"]),
    ],
)
def test_each_broken_assumption_is_named_and_no_other(tmp_path, change, broken):
    found = failures(doctor("--wright", mock_wright(tmp_path, NO_OVERPY + change), "--no-sandbox", code=3))

    assert [words[: len(start)] for words, start in zip(found, broken, strict=True)] == broken


def test_what_a_broken_wright_says_stays_text(tmp_path):
    change = r"if request == 'lookup': reply = {'error': {'code': 'x', 'message': 'gone\u009b2J'}}"

    output = cli("doctor", "--wright", mock_wright(tmp_path, NO_OVERPY + change), "--no-sandbox", code=3).stdout

    assert "gone" in output and "\x9b" not in output


def test_a_program_that_is_not_wright_fails_with_both_cures(tmp_path):
    (words,) = failures(doctor("--wright", mock_wright(tmp_path, start="sys.exit('no')"), "--no-sandbox", code=3))

    assert "Install Wright" in words and "--backend builtin" in words


def test_on_a_bare_machine_it_says_what_is_missing_and_how_to_get_it(tmp_path):
    bare = os.environ | {"PATH": str(tmp_path)}

    without_wright = doctor("--no-sandbox", code=3, env=bare)
    with_stand_in = doctor("--no-sandbox", "--backend", "builtin", env=bare)

    assert "no `wright` on PATH" in failures(without_wright)[0]
    assert ("absent", "OverPy: the stand-in needs opy-cli") in with_stand_in
    assert any(status == "absent" and "cargo install --locked opy-cli" in words for status, words in with_stand_in)
