import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.agents.profile import load_profile, shipped_profiles
from harness.agents.secrets import redactor, secrets_in
from harness.agents.transcript import Transcript, read_transcript, sum_tokens
from tests.support import cli, write

READINGS = {name: load_profile(path).transcript for name, path in shipped_profiles().items()}
_WORDS = st.sampled_from(
    ["type", "result", "assistant", "tool_use", "usage", "part", "data", "item", "tokens", "error"]
)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=4),
)


@pytest.mark.parametrize(("given_input", "includes_cache"), [(600, False), (1000, True)])
def test_cached_tokens_count_once_however_the_vendor_reports_them(given_input, includes_cache):
    tokens = sum_tokens([{"input": given_input, "cache_read": 400, "output": 50}] * 2, includes_cache)

    assert (tokens.input, tokens.cache_read, tokens.cache_write, tokens.total) == (1200, 800, None, 2100)


@pytest.mark.parametrize("count", [float("nan"), float("inf"), -1, True, "many"])
def test_what_is_no_count_is_unknown(count):
    assert sum_tokens([{"input": count, "output": 1}], False) is None


@pytest.mark.parametrize("agent", READINGS)
def test_what_an_agent_did_not_report_is_unknown(agent):
    assert read_transcript([b"a warning", b"", b"\xff{"], READINGS[agent]) == Transcript(None, None, None, None)


@given(st.lists(_VALUES, max_size=5))
def test_no_output_breaks_the_reading_of_a_transcript(events):
    for how in READINGS.values():
        tokens = read_transcript([json.dumps(event).encode() for event in events], how).tokens
        assert tokens is None or tokens.total >= 0


def test_secrets_are_known_by_their_name_their_look_or_their_place():
    variables = {"A_TOKEN": "simple", "OTHER": "a1b2c3d4e5f6g7h8i9j0k", "URL": "https://me:hunter22@host.test"}
    harmless = {"GIT_AUTHOR_NAME": "Global", "MODEL": "large", "SHORT_KEY": "x"}

    redact = redactor(secrets_in(variables | harmless))

    assert redact(b"simple a1b2c3d4e5f6g7h8i9j0k hunter22 Global large x") == b"[redacted] " * 3 + b"Global large x"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('program = "sh"\narg = []', "`arg`"),
        ('program = "sh"\nargs = ["$promt"]', "placeholder"),
        ('program = "sh"\nfiles."../x" = ""', "inside HOME"),
        ('program = "sh"\ntranscript.steps = "[?"', "transcript"),
        ('program = "sh', "line 1"),
    ],
)
def test_a_mistake_in_a_profile_is_named(tmp_path, text, cause):
    write(tmp_path, {"mine.toml": f"{text}\n"})

    said = cli("run", "--agent", "mine.toml", cwd=tmp_path, code=2).stderr

    assert "mine.toml" in said and cause in said and "docs/agents.md" in said
