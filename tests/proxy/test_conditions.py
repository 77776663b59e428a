import pytest

from proxy.conditions import Condition, Server, load_condition
from proxy.errors import InputError
from tests.support import cli, write

TEXT = 'description = "Sans lookup, é"\nhide = ["wright_lookup"]\n\n[server]\ncommand = ["server"]\n'


def load(folder, content):
    return load_condition(str(write(folder, {"mine.toml": content}) / "mine.toml"))


@pytest.mark.parametrize(
    ("name", "allowed", "docs", "guide"),
    [
        ("bare", [], False, "none"),
        ("Repo", [], True, "none"),
        ("wright", ["wright_check", "wright_lookup"], True, "none"),
        ("wright-check-only", ["wright_check"], True, "none"),
        ("wright-agents-md", ["wright_check", "wright_lookup"], True, "agents-md"),
        ("wright-skill", ["wright_check", "wright_lookup"], True, "skill"),
    ],
)
def test_each_shipped_condition_gives_what_its_name_says(name, allowed, docs, guide):
    condition = load_condition(name)
    assert list(filter(condition.allows, ["wright_check", "wright_lookup"])) == allowed
    assert (condition.name, condition.project_docs, condition.guide) == (name.lower(), docs, guide)


@pytest.mark.parametrize(
    "content", [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), "\n\n" + TEXT.replace("\n", " \t\n"), TEXT.strip()]
)
def test_a_file_as_editors_save_it_gives_the_same_condition(tmp_path, content):
    expected = Condition(
        name="mine", description="Sans lookup, é", hide=("wright_lookup",), server=Server(command=("server",))
    )
    assert load(tmp_path, content) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('Hide = ["x"]', "unknown field `Hide`. Did you mean 'hide'"),
        ('hide = "x"', "Expected `array`, got `str` - at `hide`"),
        ('guide = "readme"', "'readme' - at `guide`"),
        ("hide = [x]", "line 1, column 9"),
        ('[server]\ncommand = ["x"]\nhide = ["x"]', "unknown field `hide` - at `server`"),
        ('[server]\ncommand = ["x"]\nurl = "y"', "either `command`, or `url`"),
        (TEXT.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"mine.toml.*{cause}"):
        load(tmp_path, content)


def test_a_mistyped_name_suggests_the_right_one():
    assert "Did you mean 'wright'?" in cli("serve", "--condition", "wrigth", code=2).stderr


def test_a_server_script_is_found_beside_the_condition_and_other_words_stay(tmp_path):
    write(tmp_path, {"server.py": "", "mode.ws": ""})
    condition = load(tmp_path, '[server]\ncommand = ["python", "./server.py", "mode.ws", "./"]')
    assert condition.server.command == ("python", str(tmp_path / "server.py"), "mode.ws", "./")
    assert condition.entry_name == "server"
