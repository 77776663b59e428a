"""Decide a check of answer.json."""

import json
import unicodedata
from typing import Any

from harness.grading.grade import PASSED, Outcome, failed
from harness.scenarios.files import Files
from harness.scenarios.form import Answer

ANSWERS = "answer.json"


def _plain(value: Any, exact_case: bool = False) -> str:
    """A value without what doesn't matter: spacing, accents, case, and whether a number or a truth is in quotes."""
    text = unicodedata.normalize("NFKD", value if isinstance(value, str) else json.dumps(value)).replace("’", "'")
    text = " ".join("".join(letter for letter in text if not unicodedata.combining(letter)).split())
    try:
        return repr(float(text) + 0)  # which makes 0 of -0
    except ValueError:
        return text if exact_case else text.casefold()


def _items(value: Any, check: Answer) -> list[str]:
    """One value and a list of just that value are the same answer."""
    items = [_plain(item, check.exact_case) for item in (value if isinstance(value, list) else [value])]
    return items if check.ordered else sorted(items)


def decide_answer(check: Answer, files: Files) -> Outcome:
    if ANSWERS not in files:
        return failed(f"there is no {ANSWERS}")
    try:
        answers = json.loads(files[ANSWERS].content)
    except (ValueError, RecursionError) as error:
        return failed(f"{ANSWERS} is not JSON ({error})")
    if not isinstance(answers, dict):
        return failed(f"{ANSWERS} is not a JSON object")
    given = [value for key, value in answers.items() if _plain(key) == _plain(check.key)]
    if not given:
        return failed(f"{ANSWERS} has no {check.key!r}")
    for value in given:
        if _items(value, check) != _items(check.expected, check):
            return failed(f"{check.key!r} is {json.dumps(value)[:200]}, not {json.dumps(check.expected)}")
    return PASSED
