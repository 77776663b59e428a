"""Decide an assertion about the backend's answer to a request."""

import json
from hashlib import sha256

import jmespath
from jmespath.exceptions import JMESPathError
from msgspec import UNSET

from harness.grading.grade import PASSED, Gap, Outcome, Owner, failed, unverified
from harness.grading.tools import Tools, copy_of
from harness.grading.validity import Validity
from harness.scenarios.files import Files
from harness.scenarios.form import Operation
from proxy.messages import Json

_BAD_REQUESTS = ("malformed-request", "malformed-scenario")


def _assertion(check: Operation, answer: Json) -> Outcome:
    if "result" not in answer:
        is_ours = jmespath.search("error.code", answer) in _BAD_REQUESTS
        reason = f"{check.request['op']} was refused: {json.dumps(answer.get('error'))[:300]}"
        return unverified(reason, "scenario" if is_ours else "undetermined")
    # `simulate` says `ok` even when it stopped early.
    match jmespath.search("result.result.trace.outcome", answer):
        case {"status": "not_modeled"} as stop:
            return unverified(f"the simulator doesn't model {str(stop.get('construct'))[:100]!r}", "wright")
        case {"status": status} if status != "complete":
            return unverified(f"the simulation ended as {str(status)[:100]!r}", "scenario")
    try:
        value = jmespath.search(check.expression, answer["result"])
    except JMESPathError as error:
        return unverified(str(error), "scenario")
    if value is None:
        return unverified(f"the answer says nothing about `{check.expression}`", "undetermined")
    holds = bool(value) if check.expected is UNSET else value == check.expected
    return PASSED if holds else failed(f"`{check.expression}` is {json.dumps(value)[:200]}")


def decide_operation(
    check: Operation, entry: str, files: Files, validity: Validity, tools: Tools
) -> tuple[Outcome, list[Gap]]:
    name = check.request["op"]
    if validity.outcome.owner == "agent":
        return failed("the project is not valid"), []
    if not tools.wright:
        return unverified(f"{name} needs a backend"), []
    request = {"inputIdentity": sha256(files[entry].content).hexdigest()} | check.request
    with copy_of(files) as copy:
        answers, output = tools.ask_backend(copy, entry, [{"op": "capabilities"}, request])
    is_real = tools.wright.kind == "wright"
    if len(answers) < 2:
        owner: Owner = "wright" if is_real else "bench-proxy"
        reason = f"asked for {name}, the backend {output.ending}"
        return unverified(reason, owner), [Gap(owner, "crash", "crash", reason)]
    if name not in (jmespath.search("result.operations", answers[0]) or ()):
        return unverified(f"this backend has no {name} operation"), []
    outcome = _assertion(check, answers[1])
    misread = [gap for gap in validity.gaps if gap.kind in ("rejects-valid", "unsupported", "miscompiles")]
    # What Wright says of a project that it can't read rightly is no evidence against the agent.
    if is_real and misread and outcome.owner in ("agent", "undetermined"):
        return unverified(f"{outcome.reason}, but the backend misreads it: {misread[0].evidence}", misread[0].owner), []
    return outcome, [Gap("wright", "unsupported", outcome.reason, outcome.reason)] * (outcome.owner == "wright")
