import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.scenarios.files import File
from harness.scenarios.patches import resolve_patches
from harness.scenarios.scenario import find_scenario, load_scenario, load_suite
from proxy.errors import InputError
from tests.support import cli, write

FAMILY = 'family = "modification"\n'
CHECK = '[[check]]\nid = "a"\nkind = "command"\nrun = "true"\n'
RAW = FAMILY + 'language = "workshop"\nentry = "mode.ws"\n[[check]]\nid = "a"\n'


def make(root, name, toml=FAMILY + CHECK, files=None):
    return write(root / name, {"scenario.toml": toml, "prompt.md": "Do it.\n", **(files or {})})


def texts(files):
    return {name: file.text for name, file in files.items()}


def test_files_saved_on_windows_give_the_same_scenario(tmp_path):
    toml = FAMILY + CHECK.replace('"true"', "'''\ntrue\ntrue\n'''")
    clean = load_scenario(make(tmp_path, "a", toml))
    saved = load_scenario(
        make(
            tmp_path,
            "b",
            "\ufeff\r\n" + toml.replace("\n", " \r\n", 2).replace("e\n", "e\r\n"),
            {"prompt.md": "\ufeffDo it.\r\n"},
        )
    )

    assert (saved.task_hash, saved.checks_hash) == (clean.task_hash, clean.checks_hash)


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        (CHECK, "it needs a `family`"),
        (FAMILY, "at least one [[check]]"),
        ("family = modification", "line 1"),
        ('family = "repair"\n' + CHECK, "'repair'"),
        (FAMILY + "writeable = []\n" + CHECK, "writeable"),
        (FAMILY + CHECK * 2, "two checks have the id 'a'"),
        (FAMILY + 'entry = "../mode.ws"\n' + CHECK, "inside the workspace"),
        (FAMILY + '[[check]]\nid = "a"\nkind = "valid"', "needs `language` and `entry`"),
        (RAW + 'kind = "valid"\nrun = "true"', "run"),
        (RAW + 'kind = "regex"', "'regex'"),
        (RAW + "kind = 'pattern'\ncode = 'rule(\"\") { actions { Set Max Helth(_, _); } }'", "Set Max Health"),
        (RAW + "kind = 'operation'\nrequest = {}\nassert = 'ok'", "needs an `op`"),
        (RAW + "kind = 'operation'\nrequest = { op = 'check' }\nassert = 'ok =='", "check[0]"),
        ('extends = "bass"\n', "Did you mean 'base'?"),
        ('project = "../base"\n' + FAMILY + CHECK, "beside this one"),
        ('extends = "task"\n', "circle"),
        ((FAMILY + CHECK).encode("utf-16"), "Save it as UTF-8"),
    ],
    ids=range(17),
)
def test_a_mistake_is_refused_with_its_place_and_cause(tmp_path, toml, cause):
    make(tmp_path, "base")

    with pytest.raises(InputError) as refusal:
        load_scenario(make(tmp_path, "task", toml))

    assert str(tmp_path / "task/scenario.toml") in str(refusal.value)
    assert cause in str(refusal.value)


def test_a_mistake_is_an_input_error_on_the_command_line(tmp_path):
    assert "prompt.md is empty" in cli("validate", make(tmp_path, "a", files={"prompt.md": "\n"}), code=2).stderr


def test_a_twin_takes_what_it_does_not_state(tmp_path):
    make(
        tmp_path,
        "base",
        FAMILY + 'tags = ["smoke"]\nwritable = ["x"]\n' + CHECK + CHECK.replace('"a"', '"b"'),
        {"start/x": ""},
    )
    write(tmp_path, {"twin/scenario.toml": 'extends = "base"\n' + CHECK.replace("true", "false")})
    write(tmp_path, {"triplet/scenario.toml": 'extends = "twin"\nwritable = []\n'})

    twin, triplet = (load_scenario(tmp_path / name) for name in ("twin", "triplet"))

    assert [(check.id, check.run) for check in twin.checks] == [("a", "false"), ("b", "true")]
    assert (twin.prompt, twin.writable, twin.tags, twin.start) == ("Do it.\n", ("x",), (), {})
    assert (triplet.checks, triplet.writable) == (twin.checks, ())


def test_a_scenario_can_start_from_a_siblings_project_and_patch_it(tmp_path):
    make(tmp_path, "base", files={"start/a": "1\n2\n3\n", "start/b": "b", "docs/README.md": "Hello"})
    files = {
        "start/a.patch": "@@\r\n-2\r\n+two\r\n",
        "start/new.patch": "x",
        "solutions/s/a.patch": "@@\n two\n+2.5\n@@\n+4\n",
    }

    task = load_scenario(make(tmp_path, "task", 'project = "base"\n' + FAMILY + CHECK, files))

    assert texts(task.given(project_docs=True)) == {
        "a": "1\ntwo\n3\n",
        "b": "b",
        "new.patch": "x",
        "README.md": "Hello",
    }
    assert texts(task.solutions["s"]) == {"a": "1\ntwo\n2.5\n3\n4\n"}
    assert task.sources == (tmp_path / "base", tmp_path / "task")


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ("@@\n-3\n", "hunk 1 fits 0 places"),
        ("@@\n-1\n", "fits 2 places"),
        ("-1\n", "@@"),
        ("@@\n2\n", "must start with"),
    ],
)
def test_a_patch_that_does_not_fit_one_place_is_refused(tmp_path, patch, cause):
    with pytest.raises(InputError, match=rf"solutions/s/a\.patch: .*{cause}"):
        load_scenario(make(tmp_path, "task", files={"start/a": "1\n2\n1\n", "solutions/s/a.patch": patch}))


LINES = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c\n", "@@\n"]), min_size=1, max_size=20)


@given(LINES, LINES)
def test_any_unified_diff_is_a_patch(old, new):
    below = {"a": File("".join(old).encode())}
    patch = "".join(difflib.unified_diff(old, new))

    if patch:
        assert resolve_patches({"a.patch": File(patch.encode())}, below, None)["a"].text == "".join(new)


def test_a_link_out_of_the_start_is_refused(tmp_path):
    folder = make(tmp_path, "task", files={"start/a": "", "solutions/s/key": "42"})
    (folder / "start/key").symlink_to(folder / "solutions/s/key")

    with pytest.raises(InputError, match="start/key"):
        load_scenario(folder)


def test_checks_can_change_without_changing_the_task(tmp_path):
    before = load_scenario(make(tmp_path, "a"))
    rechecked = load_scenario(make(tmp_path, "a", FAMILY + CHECK.replace("true", "false")))
    reworded = load_scenario(make(tmp_path, "a", files={"prompt.md": "Do it well."}))

    assert before.task_hash == rechecked.task_hash != reworded.task_hash
    assert before.checks_hash == reworded.checks_hash != rechecked.checks_hash


def test_scenarios_are_chosen_by_glob_or_tag_and_a_miss_suggests_a_name(tmp_path):
    for name, tags in (("fix-a", "[]"), ("fix-b", '["smoke"]'), ("ask", '["smoke"]')):
        make(tmp_path, name, f"tags = {tags}\n{FAMILY}{CHECK}")

    assert [s.name for s in load_suite(tmp_path, ["fix-*"])] == ["fix-a", "fix-b"]
    assert [s.name for s in load_suite(tmp_path, ["smoke"])] == ["ask", "fix-b"]
    with pytest.raises(InputError, match="Did you mean 'smoke'"):
        load_suite(tmp_path, ["smok"])
    with pytest.raises(InputError, match="Did you mean 'ask'"):
        find_scenario("asks", tmp_path)
