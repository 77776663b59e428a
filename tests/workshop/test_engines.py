"""Hold the reader to the real workshop-rs-cli, and show each known gap on it so that a fixed one is noticed."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.scenarios.scenario import load_suite
from tests.support import ROOT, program
from tests.workshop.sources import MODE, crate, engine, mutants, rule
from workshop.engines import KNOWN_GAPS, WORKSHOP_CLI, known_gap
from workshop.meaning import first_change
from workshop.reader import read

GAPS = {
    "value-of-another-type": rule("Global.A = Distance Between(Event Player, Is Alive(Event Player));"),
    "preset-text": rule('Small Message(Event Player, String("Round"));'),
    "power-operator": rule("Global.A = 2 ^ 3;"),
    "variable-through-index": rule("Global.A[1].B = 2;"),
    "lone-structural-action": rule("disabled End;"),
    "held-player-at-index": rule("Set Player Variable At Index(Event Player.A, B, 0, 1);"),
    "setting-boolean": "settings\n{\nmodes\n{\nGeneral\n{\nKill Cam: Disabled\n}\n}\n}\n",
    "bare-game-mode": "settings\n{\nmodes\n{\nSkirmish\n}\n}\n",
}


def verdicts(texts):
    program(WORKSHOP_CLI)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(texts, pool.map(engine, texts), strict=True))


@pytest.mark.parametrize("gap", KNOWN_GAPS, ids=lambda gap: gap.id)
def test_the_engine_still_rejects_each_known_gap_and_the_reader_accepts_it(gap):
    answer = engine(source := GAPS[gap.id])

    assert answer.accepted is False and known_gap(answer.message, source) == gap, answer.message
    assert not read(source).errors


@pytest.mark.parametrize("value", ["1 + 2 * 3", "Global.B == 1 || Global.C == 2"])
def test_the_engine_still_has_no_operator_precedence(value):
    source = rule(f"Global.A = {value};")

    assert first_change(read(source).program, engine(source).workshop).is_regrouping


def test_the_engine_keeps_the_meaning_of_ordinary_code():
    assert first_change(read(MODE).program, engine(MODE).workshop) is None


@pytest.fixture(scope="module")
def solutions():
    suite = [scenario for scenario in load_suite() if scenario.language == "workshop"]
    texts = {{**s.start, **overlay}[s.entry].text for s in suite for overlay in s.solutions.values()}
    return verdicts(sorted(texts))


def test_both_accept_every_solution_but_for_known_gaps(solutions):
    for text, answer in solutions.items():
        assert not read(text).errors
        assert answer.accepted or known_gap(answer.message, text), answer.message


def test_the_reader_rejects_none_of_the_crates_own_fixtures_that_the_engine_accepts():
    paths = [path for path in crate().glob("tests/fixtures/**/*") if path.suffix in (".ow", ".ws")]
    answers = verdicts([path.read_text("utf-8") for path in paths])
    fine = [text for text, answer in answers.items() if answer.accepted or known_gap(answer.message, text)]

    assert len(fine) >= 3
    assert [problem for text in fine for problem in read(text).errors if problem.code != "unknown-locale"] == []


@pytest.fixture(scope="module")
def slips(solutions):
    """600 mutants of sources that the engine accepts, with its answer to each."""
    sound = [text for text, answer in solutions.items() if answer.accepted and len(text) < 12_000]
    return verdicts(mutants([MODE, *sound], 600, seed=1))


def test_the_reader_rejects_no_mutant_that_the_engine_accepts(slips):
    readings = [read(text) for text, answer in slips.items() if answer.accepted]

    assert len(readings) > 30
    assert [(r.errors[0], r.text[r.errors[0].start :][:80]) for r in readings if r.errors] == []


@pytest.mark.parametrize("earlier", ["", *(text for text in GAPS.values() if text.startswith("rule"))])
def test_the_reader_catches_98_percent_of_the_engines_rejections_even_behind_a_known_gap(slips, earlier):
    rejected = {text: a.message for text, a in slips.items() if not a.accepted and not known_gap(a.message, text)}
    missed = [why for text, why in rejected.items() if not read(text.replace("\nrule(", f"\n{earlier}rule(", 1)).errors]

    print(f"caught {len(rejected) - len(missed)} of {len(rejected)}, of {len(slips)} mutants")
    assert len(rejected) > 400 and len(missed) <= 0.02 * len(rejected), missed


def test_the_vocabulary_is_what_its_script_derives_from_the_crate():
    derived = subprocess.run([sys.executable, ROOT / "scripts/derive_vocabulary.py", crate()], capture_output=True)

    assert derived.stdout == (ROOT / "workshop/vocabulary.json").read_bytes()
