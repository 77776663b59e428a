"""Agents that need no process. Two have scores that are known beforehand, and so test the suite."""

from harness.agents import Agent, Ending, Identity, Stage
from harness.scenarios.files import write_files
from proxy import VERSION


class Noop:
    """Does nothing, and so should fail everything."""

    identity = Identity("noop", "control", VERSION)

    async def work(self, stage: Stage) -> Ending:
        return Ending()


class Reference:
    """Applies the scenario's first solution, and so should pass everything."""

    identity = Identity("reference", "control", VERSION)

    async def work(self, stage: Stage) -> Ending:
        name, solution = next(iter(stage.scenario.solutions.items()))
        write_files(solution, stage.workspace)
        stage.stdout.write_text(f"Applied the solution {name!r}.\n")
        return Ending()


class Person(Noop):
    """Whatever agent a person drives in a prepared trial. We do nothing for it."""

    identity = Identity("driven by a person", "person")


BY_NAME: dict[str, Agent] = {"noop": Noop(), "reference": Reference(), "person": Person()}
