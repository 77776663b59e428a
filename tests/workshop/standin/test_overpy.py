import os

import pytest

from tests.support import program, write

PROJECT = {
    "src/main.opy": '#!include "lib.opy"\n\nrule "Loop":\n    @Event eachPlayer\n    while true:\n        reward()\n',
    "src/lib.opy": "def reward():\n    # Twice the usual\n    eventPlayer.setMaxHealth(200)\n",
}


@pytest.fixture
def overpy(wright):
    write(wright.folder, PROJECT)
    return wright


def test_overpy_is_compiled_by_the_engine_and_then_queried(overpy):
    program("opy-cli")

    assert overpy.start(".").codes() == (0, [])
    assert overpy.ask("project")["origin"]["kind"] == "opy"
    assert [edge["callee"] for edge in overpy.ask("callGraph")] == ["reward"]
    assert overpy.ask("lint")["findings"][0]["location"].startswith("<provider-artifact>:")
    assert overpy.codes("compile") == (0, [])
    assert "Set Max Health(Event Player, 200)" in (overpy.folder / "main.ow").read_text()


def test_a_mistake_in_an_included_file_is_placed_in_that_file(overpy):
    program("opy-cli")
    assert overpy.start("src/main.opy").codes() == (0, [])
    overpy.save(PROJECT["src/lib.opy"].replace("Health", "Helth"), "src/lib.opy")

    (diagnostic,) = overpy.ask("check")["diagnostics"]

    assert (diagnostic["span"]["path"], diagnostic["span"]["start"]["line"]) == ("src/lib.opy", 3)
    assert diagnostic["source"] == {"kind": "opy"}
    assert overpy.refusal("rules") == diagnostic["code"] == "unknown-member"


def test_check_rejects_what_only_compiling_shows(overpy):
    program("opy-cli")
    overpy.save('def reward():\n    eventPlayer.setMaxHealth("lots")\n', "src/lib.opy")

    assert overpy.start("src/main.opy").ask("check")["ok"] is False


@pytest.mark.parametrize(
    ("fields", "first"),
    [
        ({"query": "Set Max Health"}, "setMaxHealth"),
        ({"query": "maxHealth", "kind": "value"}, "getMaxHealth"),
        ({"query": "ana", "within": "Effect"}, "Effect.ANA_"),
        ({"within": "Hero"}, "Hero"),
    ],
)
def test_lookup_gives_overpy_spellings(overpy, fields, first):
    program("opy-cli")

    assert overpy.ask("lookup", language="opy", **fields)["entries"][0]["spelling"].startswith(first)


def test_without_the_engine_it_refuses_as_wright_does_without_its_provider(overpy, tmp_path):
    overpy.start("src/main.opy", env=os.environ | {"PATH": str(tmp_path)})

    answer = overpy.ask("check")

    assert (answer["exit"], answer["diagnostics"][0]["code"]) == (4, "provider-missing")
    assert "cargo install --locked opy-cli" in answer["diagnostics"][0]["message"]
    assert overpy.refusal("rules") == overpy.refusal("lookup", language="opy", query="wait") == "provider-missing"
    assert overpy.ask("lookup", language="workshop", query="wait")["entries"]
