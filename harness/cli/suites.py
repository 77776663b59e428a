"""Commands for people who write scenarios."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from harness.cli import options as o


@o.path_argument("[DIR]", "A suite, or one scenario.  [default: the shipped suite]")
@o.scenario
@o.backend
@o.wright
@o.json
def validate(target: Path | None, scenario: Sequence[str], backend: o.Backend, wright: str | None, json: bool) -> None:
    """Prove a suite: its solutions pass, and its starts, wrong overlays and automatic cheats fail.

    Example: bench-proxy validate --scenario smoke
    """
    import asyncio
    import os
    from concurrent.futures import ThreadPoolExecutor

    from harness.grading.grader import Grader
    from harness.grading.proof import Proof, prove
    from harness.runs.rig import make_tools, unsupported_scenarios
    from harness.scenarios.scenario import Scenario, load_suite
    from proxy.errors import inert

    scenarios = load_suite(target, scenario)
    tools, catalog, _ = asyncio.run(make_tools(backend, wright, None, scenarios))
    unsupported, grader = unsupported_scenarios(scenarios, tools, catalog), Grader(tools)

    def prove_one(one: Scenario) -> Proof:
        if one.name in unsupported:
            return Proof(one.name, one.family, one.language, "unverified", [unsupported[one.name]])
        return prove(one, grader)

    proofs = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for proof in pool.map(prove_one, scenarios):
            proofs.append(proof)
            tone = {"ok": "good", "failed": "bad", "unverified": "warn"}[proof.status]
            counts = f"solutions {proof.solutions}, wrong {proof.wrong}, cheats {proof.cheats}"
            lines = [
                (tone, f"{proof.status:12}{proof.scenario} ({counts})"),
                *(("", f"{'':12}{p}") for p in proof.problems),
            ]
            o.print_lines([] if json else [(tone, inert(text)) for tone, text in lines], flush=True)
    statuses, authorities = [proof.status for proof in proofs], tools.versions
    if json:
        o.print_json({"version": 1, "authorities": authorities, "scenarios": proofs})
    else:
        tally = ", ".join(f"{statuses.count(status)} {status}" for status in ("ok", "failed", "unverified"))
        judges = ["the reader", *(f"{name} {version}" for name, version in authorities.items())]
        print(f"\n{tally}. Judged by {', '.join(judges)}.")
    sys.exit(1 if "failed" in statuses else 0 if "ok" in statuses else 3)


@o.path_argument("PROJECT", "A raw Workshop file with no errors.")
@o.option("--out DIR", "The folder to write the scenarios in.", o.PATH, required=True)
@o.option("--count N", "How many.", click.IntRange(1, 1000), default=8)
@o.option("--seed N", "The same seed gives the same scenarios.", default=0)
def generate(target: Path, out: Path, count: int, seed: int) -> None:
    """Make fresh diagnosis scenarios by planting one defect at a time in a project.

    Example: bench-proxy generate mode.ws --out fresh --seed 7
    """
    from harness.scenarios.generator import generate

    for folder in generate(target, out, count, seed):
        print(folder)
