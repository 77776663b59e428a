"""Write schemas/ from the models: `python -m scripts.write_schemas`."""

import json
from pathlib import Path

import msgspec

from harness.agents.profile import Profile
from harness.analysis.goals import Table
from harness.analysis.summary import Summary
from harness.replay import Replay
from harness.runs.store import Manifest, Result, Trial
from harness.scenarios.form import ScenarioForm
from proxy.conditions import Condition
from proxy.log.records import AnyRecord

FOLDER = Path(__file__).parents[1] / "schemas"
MODELS = {
    "agent": Profile,
    "condition": Condition,
    "scenario": ScenarioForm,
    "step-classes": Table,
    "call-log-line": AnyRecord,
    "run": Manifest,
    "trial": Trial,
    "result": Result,
    "report": Summary,
    "replay": Replay,
}


def schemas() -> dict[str, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | msgspec.json.schema(model), indent=1) + "\n"
        for name, model in MODELS.items()
    }


if __name__ == "__main__":
    for name, text in schemas().items():
        (FOLDER / name).write_text(text)
