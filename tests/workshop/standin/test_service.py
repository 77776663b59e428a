import json
import os
from hashlib import sha256

import pytest
from jsonschema import Draft202012Validator

from tests.support import shared
from tests.workshop.sources import MODE, engine, rule
from workshop.examples import MANY_LOOPS
from workshop.reader import read

OPERATIONS = "capabilities project check compile lint findings rules symbols references callGraph lookup"
CALLERS = "".join(rule("Call Subroutine(Sub0); Global.A = 1;").replace('"r"', f'"r{n}"') for n in range(25))
REQUESTS = [
    *({"op": op} for op in OPERATIONS.split() if op not in ("references", "lookup", "compile")),
    *({"op": op, "max": 1} for op in ("lint", "findings", "rules", "symbols", "callGraph")),
    {"op": "compile", "output": "out.txt", "force": True},
    {"op": "symbols", "kind": "globalVariable"},
    {"op": "references", "symbol": 0, "snapshot": 1},
    {"op": "references", "symbol": 0, "snapshot": 1, "kind": "write"},
    {"op": "lookup", "language": "workshop", "query": "heal", "limit": 10},
    {"op": "lookup", "language": "workshop", "within": "Hero"},
    {"op": "lookup", "language": "workshop", "kind": "enum"},
    {"op": "lookup", "language": "workshop", "kind": "event"},
]


def text_at(source, span):
    line = source.split("\n")[span["start"]["line"] - 1]
    return line[span["start"]["col"] - 1 : span["end"]["col"] - 1]


@pytest.mark.parametrize("source", [MODE, MANY_LOOPS, CALLERS, rule("Global.typo = 1;")], ids=range(4))
def test_requests_and_answers_fit_wrights_published_schema(wright, source):
    definitions = json.loads(shared("wright-agent-v1.schema.json").read_text())["$defs"]
    wright.save(source)
    pointers = wright.ask("capabilities")["result_schemas"]

    def faults(value, pointer):
        return [e.message for e in Draft202012Validator({"$ref": pointer, "$defs": definitions}).iter_errors(value)]

    for request in REQUESTS:
        pointer = pointers[request["op"]]
        assert not faults(request, pointer.replace("Result", "Request")), request
        assert not faults(wright.ask(**request), pointer), request
    assert not faults(wright.reply("references", symbol="nothing"), "#/$defs/ErrorResponse")


def test_it_says_that_it_is_a_stand_in_and_offers_only_what_it_implements(wright):
    facts = wright.ask("capabilities")
    tools = json.loads(wright.run("agent", "tools").stdout)["tools"]
    schemas = json.loads(wright.run("agent", "tools", "--format", "json-schema").stdout)["schemas"]

    assert "stand-in" in facts["name"] and "not Wright" in facts["standIn"]
    assert sorted(facts["operations"]) == sorted(schemas) == sorted(OPERATIONS.split())
    assert {"wright_call_graph", "wright_check"} < {tool["name"] for tool in tools}
    assert wright.refusal("simulate") == "malformed-request"
    for tool in tools:
        Draft202012Validator.check_schema(tool["input_schema"])
        assert "Result: " in tool["description"] and "op" not in tool["input_schema"]["properties"]


@pytest.mark.parametrize(
    "line",
    [b"{", b"[]", b"\xff", b'{"op":"references"}', b'{"op":"check","all":1}', b'{"op":"check","x":' + b"[" * 100_000],
    ids=range(6),
)
def test_a_bad_line_is_refused_and_the_next_is_answered(wright, line):
    assert wright.send(line)["error"]["code"] == "malformed-request"
    assert wright.send(b'\n  \n{"op":"check","id":7,"unheard":1}')["result"]["ok"]


def test_a_mistake_is_seen_with_its_place_and_a_suggestion_and_so_is_its_cure(wright):
    assert wright.ask("project")["snapshot"] == wright.ask("rules")["snapshot"] == 1
    wright.save(broken := MODE.replace("Set Max Health", "Set Max Helth"))

    answer = wright.ask("check")

    (diagnostic,) = answer["diagnostics"]
    assert (answer["ok"], answer["exit"], answer["result"]) == (False, 1, {})
    assert text_at(broken, diagnostic["span"]) == "Set Max Helth" and diagnostic["span"]["path"] == "mode.ws"
    assert "did you mean 'Set Max Health'?" in diagnostic["message"]
    assert wright.refusal("lint") == wright.refusal("symbols") == diagnostic["code"] == "unknown-action"
    wright.save(MODE)
    assert wright.codes() == (0, []) and wright.ask("project")["snapshot"] == 3


def test_an_undeclared_variable_is_a_warning_and_the_project_still_loads(wright):
    wright.save(MODE.replace("Global.king = ", "Global.kign = "))

    assert wright.codes() == (0, ["unknown-global-variable"])
    assert wright.ask("references", symbol="kign")["writes"] == 1


def test_project_counts_the_parts_and_gives_the_settings(wright):
    facts = wright.ask("project")

    assert [facts[key] for key in ("globalVariables", "playerVariables", "subroutines", "rules")] == [4, 3, 1, 7]
    assert facts["inputIdentity"] == sha256(MODE.encode()).hexdigest()
    assert facts["settings"][0]["children"] == [{"name": "Description", "value": "Last one holding the crown wins."}]


def test_references_give_each_use_with_its_kind_place_and_rule(wright):
    answer = wright.ask("references", symbol="playerVariable:streak")

    assert [(row["kind"], row["rule"]) for row in answer["references"]] == [
        ("declaration", None),
        ("write", 1),
        ("read", 1),
        ("write", 3),
    ]
    assert {text_at(MODE, row["span"]) for row in answer["references"]} == {"streak"}
    assert (answer["reads"], answer["writes"], answer["rules"]) == (1, 2, 2)
    assert len(wright.ask("references", symbol="streak", rule="Lose the streak")["references"]) == 1


def test_an_address_that_is_stale_unknown_or_ambiguous_is_refused(wright):
    wright.save(rule("Global.A = 1; Event Player.A = 2;") * 2)

    assert wright.refusal("references", symbol=0) == "stale-id"
    assert wright.refusal("references", symbol="B") == "unknown-symbol"
    assert wright.refusal("references", symbol="A") == "ambiguous-symbol"
    assert wright.refusal("rules", rule="r") == "ambiguous-rule"
    assert wright.refusal("findings", rule="tidiness") == wright.refusal("rules", file="x.ws") == "invalid-selection"
    assert [row["id"] for row in wright.ask("rules", rule="r#2")["rules"]] == [1]


def test_the_call_graph_has_wrights_three_shapes(wright):
    assert wright.ask("callGraph") == [{"caller": "Score a kill", "callerAddress": "Score a kill", "callee": "crown"}]
    wright.save(CALLERS)

    assert list(wright.ask("callGraph")) == ["items", "truncation"]
    assert list(wright.ask("callGraph", caller="r3")) == ["edges", "selection"]
    assert len(wright.ask("callGraph", all=True)) == 25


def test_a_long_list_is_capped_and_says_so_and_only_all_lifts_the_cap(wright):
    wright.save(MANY_LOOPS)

    capped, filtered = wright.ask("findings", max=100), wright.ask("findings", max=2)

    assert len(capped["findings"]) == 20 and capped["truncation"]["findings"]["total"] == 30
    assert filtered["selection"] == {"total": 30, "withheld": 28, "byCode": {"while-without-wait": 30}}
    assert len(wright.ask("lint", all=True)["findings"]) == wright.ask("lint")["counts"]["findings"]["total"] == 30


def test_lint_gives_a_location_where_findings_gives_a_span(wright):
    wright.save(MODE.replace("0.500", "0.016"))

    (short,), (full,) = wright.ask("lint")["findings"], wright.ask("findings")["findings"]

    assert short["code"] == full["code"] == "min-wait-loop" and "span" not in short
    assert short["location"] == "mode.ws:{line}:{col}".format(**full["span"]["start"])
    assert text_at(MODE, full["span"]) == "While(Is Alive(Event Player))"


@pytest.mark.parametrize(
    ("fields", "first"),
    [
        ({"query": "setMaxHealth"}, "Set Max Health"),
        ({"query": "Set Max Helth"}, "Set Max Health"),
        ({"query": "max health", "kind": "action"}, "Set Max Health"),
        ({"query": "soldier", "within": "hero"}, "Soldier: 76"),
        ({"query": "died", "kind": "event"}, "Player Died"),
    ],
)
def test_lookup_finds_a_name_from_a_guess_and_needs_no_project(wright, fields, first):
    (wright.folder / "mode.ws").unlink()

    assert wright.ask("lookup", language="workshop", **fields)["entries"][0]["spelling"] == first


def test_compile_writes_text_that_means_the_same_to_an_engine_without_precedence(wright):
    wright.save(source := rule("Global.A = 1 + 2 * 3 ^ 2; disabled Abort;", "Global.A == 1 || Global.B == 2;"))

    output = wright.ask("compile")["result"]["output"]

    text = (wright.folder / "mode.ow").read_text()
    assert (output["written_to"], output["sha256"]) == ("mode.ow", sha256(text.encode()).hexdigest())
    assert read(text).program.rules == read(engine(text).workshop).program.rules == read(source).program.rules


def test_compile_never_overwrites_unasked_nor_the_source_nor_through_a_link_out(wright):
    (outside := wright.folder.with_name("outside")).write_text("mine")
    (wright.folder / "link.ow").symlink_to(outside)
    wright.save("mine", "mode.ow")

    assert wright.codes("compile") == (2, ["output-exists"])
    assert wright.codes("compile", output="./mode.ws", force=True) == (2, ["output-is-input"])
    assert wright.codes("compile", output="link.ow", force=True)[1] == ["output-io"]
    assert wright.codes("compile", output="no/folder.ow") == (4, ["output-io"])
    assert wright.codes("compile", output="a\0b") == (4, ["output-io"])
    assert outside.read_text() == (wright.folder / "mode.ow").read_text() == "mine"
    assert wright.codes("compile", force=True) == (0, [])


def test_a_folder_stands_for_its_one_workshop_file(wright):
    assert wright.start(".").codes() == (0, [])
    wright.save(MODE, "other.OW")
    assert wright.codes() == (1, ["input-kind-ambiguous"])


@pytest.mark.parametrize(
    ("given", "answer"),
    [
        ("gone.ws", (1, ["input-io"])),
        ("pipe.ws", (1, ["input-io"])),
        ("link.ws", (1, ["input-io"])),
        ("wide.ws", (1, ["input-io"])),
        ("huge.ws", (1, ["input-too-large"])),
        ("german.ws", (1, ["unknown-locale"])),
        ("notes.md", (1, ["input-kind-unknown"])),
        ("mode.del", (4, ["source-provider-unavailable"])),
    ],
)
def test_what_cant_be_read_gets_its_own_code(wright, given, answer):
    os.mkfifo(wright.folder / "pipe.ws")
    wright.folder.with_name("outside.ws").write_text(MODE)
    (wright.folder / "link.ws").symlink_to("../outside.ws")
    wright.save(MODE.encode("utf-16"), "wide.ws")
    wright.save('regel("r") {}', "german.ws")
    if given == "huge.ws":
        wright.save(" " + "界" * 6_000_000, given)

    assert wright.start(given).codes() == answer


def test_the_command_line_prints_one_envelope_and_exits_with_its_status(wright):
    wright.save(MANY_LOOPS, "loops.ws")
    wright.save("rule(", "broken.ws")

    assert wright.run("check", "mode.ws", "-f", "json").returncode == 0
    assert json.loads((done := wright.run("check", "broken.ws")).stdout)["exit"] == done.returncode == 1
    assert len(json.loads(wright.run("lint", "loops.ws", "--all").stdout)["result"]["findings"]) == 30
    assert wright.run("compile", "mode.ws", "-o", "out.ow").returncode == 0 and (wright.folder / "out.ow").exists()
    assert ((done := wright.run("simulate")).returncode, done.stdout) == (2, "")


def test_a_workshop_module_in_the_project_is_not_run(wright):
    wright.save("raise SystemExit(9)", "workshop.py")

    assert wright.codes() == (0, [])
