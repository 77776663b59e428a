"""Each row of the table that combines the authorities, and whose fault each failure is."""

import pytest

from tests.harness.grading.kit import (
    AGENTS_FAULT,
    HEALS,
    OPY,
    PASSES,
    RAW,
    VALID,
    grade,
    mock_wright,
    mode,
    overpy,
    scenario,
    tools,
)

ENGINE, OPY_ENGINE = "workshop-rs-cli", "opy-cli"
HEAL = "Heal(Event Player, Null, 50);"


@pytest.fixture
def raw(tmp_path):
    task = scenario(tmp_path, RAW + VALID + HEALS)
    return lambda actions, judges: grade(task, {"mode.ws": mode(actions)}, judges)


@pytest.fixture
def opy(tmp_path):
    task = scenario(tmp_path, OPY + VALID + HEALS)
    return lambda actions, judges: grade(task, {"main.opy": overpy(actions)}, judges)


def test_what_all_accept_passes_with_each_verdict_kept_apart(raw, tmp_path):
    graded = raw(HEAL, tools(ENGINE, wright=mock_wright(tmp_path)))

    assert (graded.valid, graded.heals, graded.gaps, graded.whole.compiles) == (PASSES, PASSES, [], True)
    assert {o.authority: o.accepts for o in graded.whole.opinions} == dict.fromkeys(
        ["reader", "workshop-rs", "wright"], True
    )


def test_the_reader_decides_alone_and_whether_it_compiles_stays_unknown(raw):
    good, bad = raw(HEAL, tools()), raw("Heal(", tools())

    assert (good.valid, good.whole.compiles) == (PASSES, None)
    assert (bad.valid, bad.heals, bad.whole.compiles) == (AGENTS_FAULT, AGENTS_FAULT, None)


@pytest.mark.parametrize(
    ("actions", "name"),
    [
        ("Set Max Helth(Event Player, 200);", "Set Max Helth"),
        ("Heal(Event Player, Null, Missing Health Of(Event Player));", "Missing Health Of"),
        ("Start Forcing Player To Be Hero(Event Player, Hero(Gandalf));", "Gandalf"),
    ],
)
def test_an_invented_name_is_the_agents_though_wright_calls_it_unsupported(raw, tmp_path, actions, name):
    graded = raw(actions, tools(ENGINE, wright=mock_wright(tmp_path, ("unsupported-construct", "no such thing"))))

    assert (graded.valid, graded.gaps, graded.whole.compiles) == (AGENTS_FAULT, [], False)
    assert graded.whole.invented_names == [name]
    assert graded.whole.diagnostics[0].startswith("mode.ws:6:")


@pytest.mark.parametrize(
    ("actions", "topic"),
    [
        ("Global.A = 2 ^ 3;", "power-operator"),
        ('Small Message(Event Player, String("Round"));', "preset-text"),
        ("Global.A = Y Component Of(Event Player);", "value-of-another-type"),
        ("Global.A[1].B = 2;", "variable-through-index"),
        ("disabled If(True); Wait(1, Ignore Condition); disabled End;", "lone-structural-action"),
    ],
)
def test_what_the_game_exports_passes_with_a_product_gap_beside_it(raw, actions, topic):
    graded = raw(actions + HEAL, tools(ENGINE))

    assert (graded.whole.status, graded.whole.compiles) == ("passed", False)
    assert [(g.owner, g.kind, g.topic) for g in graded.whole.gaps] == [("workshop-rs", "rejects-valid", topic)]


def test_wright_shares_its_engines_gap_in_whatever_words(raw, tmp_path):
    graded = raw("Global.A = 2 ^ 3;", tools(ENGINE, wright=mock_wright(tmp_path, ("parse-error", "what is this?"))))

    assert (graded.valid, graded.gaps) == (PASSES, [("workshop-rs", "rejects-valid")])


def test_a_known_gap_does_not_hide_the_agents_mistake_behind_it(raw):
    graded = raw("Global.A = 2 ^ 3; Set Max Helth(Event Player, 200);", tools(ENGINE))

    assert (graded.valid, graded.whole.invented_names) == (AGENTS_FAULT, ["Set Max Helth"])


def test_any_other_rejection_of_what_the_reader_accepts_is_undetermined(raw):
    graded = raw(f"/* the game may not import this */ {HEAL}", tools(ENGINE))

    assert (graded.valid, graded.heals, graded.gaps) == (("failed", "undetermined"), PASSES, [])


def test_a_name_newer_than_our_vocabulary_passes_and_says_so(raw, tmp_path):
    graded = raw(f"Summon Dragon(Event Player); {HEAL}", tools(wright=mock_wright(tmp_path)))

    assert (graded.whole.status, graded.whole.invented_names) == ("passed", [])
    assert "older vocabulary lacks: Summon Dragon" in graded.reasons["valid"]


def test_what_only_the_reader_cannot_read_is_unverified_and_our_fault(raw, tmp_path):
    graded = raw("Heal(", tools(wright=mock_wright(tmp_path)))

    assert graded.valid == graded.heals == ("unverified", "bench-proxy")


@pytest.mark.parametrize(("actions", "rejects"), [(HEAL, ("parse-error", "no")), ("/* c */" + HEAL, None)])
def test_wright_and_its_engine_disagreeing_is_wrights_gap(raw, tmp_path, actions, rejects):
    graded = raw(actions, tools(ENGINE, wright=mock_wright(tmp_path, rejects)))

    assert (graded.valid, graded.gaps) == (PASSES, [("wright", "disagreement")])


def test_a_construct_declared_unsupported_is_the_engines_gap(raw, tmp_path):
    graded = raw(HEAL, tools(wright=mock_wright(tmp_path, ("missing-mapping", "Heal has no mapping"))))

    assert (graded.valid, graded.gaps) == (("failed", "undetermined"), [("workshop-rs", "unsupported")])


@pytest.mark.parametrize(("actions", "valid"), [(HEAL, PASSES), ("Heal(", AGENTS_FAULT)])
def test_a_crash_is_a_gap_whether_or_not_the_trial_passed(raw, tmp_path, actions, valid):
    graded = raw(actions, tools(wright=mock_wright(tmp_path, dies_on="compile")))

    assert (graded.valid, graded.gaps) == (valid, [("wright", "crash")])
    assert "panicked" in graded.whole.gaps[0].evidence


def test_the_engines_regrouping_is_a_gap_and_checks_run_on_the_source(raw):
    graded = raw("Heal(Event Player, Null, 20 + 10 * 3);", tools(ENGINE))

    assert (graded.whole.status, graded.gaps) == ("passed", [("workshop-rs", "miscompiles")])
    assert "came out as Heal(Event Player, Null, Multiply(Add(20, 10), 3))" in graded.whole.gaps[0].evidence


def test_a_meaning_that_only_wright_changes_is_wrights_gap(raw, tmp_path):
    wright = mock_wright(tmp_path, compiled=mode("Heal(Event Player, Null, 5);"))

    assert raw(HEAL, tools(ENGINE, wright=wright)).gaps == [("wright", "miscompiles")]


def test_warnings_and_findings_remain_in_the_result_of_a_pass(raw):
    graded = raw(f"Global.undeclared = 1; While(True); {HEAL} End;", tools())

    assert graded.valid == PASSES
    assert "unknown-global-variable" in graded.whole.diagnostics[0]
    assert "while-without-wait" in graded.whole.diagnostics[1]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "is missing"),
        (b"\x00\x01\x02", "parse-error"),
        (mode(HEAL, name="Lúcio").encode("cp1252"), "not UTF-8"),
        (mode(HEAL) + " " * 4_000_000, "over 4,000,000 characters"),
    ],
    ids=["missing", "binary", "cp1252", "huge"],
)
def test_an_entry_that_is_no_project_fails_and_is_never_merely_unverified(tmp_path, content, reason):
    graded = grade(scenario(tmp_path, RAW + VALID + HEALS), {"mode.ws": content} if content else {}, tools(ENGINE))

    assert graded.valid == graded.heals == AGENTS_FAULT
    assert reason in graded.reasons["valid"]


def test_a_source_saved_on_windows_grades_as_the_clean_one(tmp_path):
    source = "\ufeff" + mode(HEAL).replace("\n", "\r\n")
    graded = grade(scenario(tmp_path, RAW + VALID + HEALS), {"mode.ws": source}, tools(ENGINE))

    assert (graded.whole.status, graded.gaps) == ("passed", [])


def test_overpy_is_checked_on_what_it_compiles_to(tmp_path):
    files = {
        "main.opy": '#!include "lib/a.opy"\n' + overpy("mend()"),
        "lib/a.opy": "#!define mend() heal(eventPlayer, null, 50)\n",
    }
    graded = grade(scenario(tmp_path, OPY + VALID + HEALS), files, tools(OPY_ENGINE))

    assert (graded.whole.status, graded.whole.compiles) == ("passed", True)


def test_empty_overpy_is_valid_and_meets_no_requirement(tmp_path):
    graded = grade(scenario(tmp_path, OPY + VALID + HEALS), {"main.opy": ""}, tools(OPY_ENGINE))

    assert (graded.valid, graded.heals) == (PASSES, AGENTS_FAULT)


@pytest.mark.parametrize(
    ("actions", "names"),
    [
        ("eventPlayer.setMaxHelth(200)", ["setMaxHelth"]),
        ("eventPlayer.startForcingHero(Hero.GANDALF)", ["GANDALF"]),
        ("@Hero gandalf\n    wait(1)", ["gandalf"]),  # the engine's code for this says "unsupported"
        ("setMaxHealth(eventPlayer, 200)", []),  # a real name in the wrong place
        ("wait(", []),
    ],
)
def test_a_mistake_in_overpy_is_the_agents(opy, actions, names):
    graded = opy(actions, tools(OPY_ENGINE))

    assert (graded.valid, graded.heals, graded.gaps) == (AGENTS_FAULT, AGENTS_FAULT, [])
    assert graded.whole.invented_names == names


@pytest.mark.parametrize("actions", ["eventPlayer.teleport(nearestWalkablePosition(eventPlayer))", 'A = l"Round"'])
def test_overpy_that_a_known_gap_keeps_from_compiling_is_unverified(opy, actions):
    graded = opy(actions, tools(OPY_ENGINE))

    assert graded.valid == graded.heals == ("unverified", "opy-rs")
    assert (graded.gaps, graded.whole.invented_names) == ([("opy-rs", "rejects-valid")], [])


def test_what_may_be_a_typo_or_a_gap_is_charged_to_nobody(opy):
    graded = opy("A = Heroes.ANA", tools(OPY_ENGINE))

    assert (graded.valid, graded.gaps) == (("failed", "undetermined"), [])


def test_overpy_that_the_engine_declares_unsupported_is_its_gap(opy):
    graded = opy("wait(1)\ndef idle():\n    @Disabled\n    wait(1)", tools(OPY_ENGINE))

    assert (graded.valid, graded.gaps) == (("failed", "undetermined"), [("opy-rs", "unsupported")])


def test_wright_alone_can_compile_overpy(opy, tmp_path):
    assert opy("anything", tools(wright=mock_wright(tmp_path, compiled=mode(HEAL)))).whole.status == "passed"


@pytest.mark.parametrize(
    ("told", "owner"),
    [(None, "environment"), ({"rejects": ("provider-offline", "")}, "environment"), ({"dies_on": "check"}, "wright")],
)
def test_overpy_that_nothing_compiled_is_unverified(opy, tmp_path, told, owner):
    graded = opy("heal(eventPlayer, null, 50)", tools(wright=told and mock_wright(tmp_path, **told)))

    assert graded.valid == graded.heals == ("unverified", owner)


@pytest.mark.parametrize("has_wright", [False, True])
def test_a_language_that_nothing_supports_is_its_owners(tmp_path, has_wright):
    wright = mock_wright(tmp_path, ("source-provider-unavailable", "not shipped")) if has_wright else None
    task = scenario(tmp_path, OPY.replace("opy", "ostw") + VALID)

    assert grade(task, {"main.ostw": "rule: 'a' {}"}, tools(wright=wright)).valid == ("unverified", "deltin-rs")


def test_wright_is_shown_no_output_or_cache_that_the_agent_planted(tmp_path):
    planted = {".bench-compiled.ow": mode(HEAL), ".wright/cache": mode(HEAL), "main.opy": overpy("wait(1)")}
    wright = mock_wright(tmp_path, compiled=mode("Wait(1, Ignore Condition);"))

    assert grade(scenario(tmp_path, OPY + HEALS), planted, tools(wright=wright)).heals == AGENTS_FAULT
    assert (tmp_path / "wright.runs").read_text() == "main.opy\n"
