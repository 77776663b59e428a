"""Write schemas/ from the models: `python -m scripts.write_schemas`."""

import json
from pathlib import Path
from typing import Any, Union, get_args

import msgspec

from harness.agents.profile import Profile
from harness.analysis.goals import Table
from harness.analysis.summary import Summary
from harness.episodes.metrics import Metrics
from harness.replay import Replay
from harness.runs.store import Manifest, Result, Trial
from harness.scenarios.form import ScenarioForm
from proxy.conditions import Condition
from proxy.log.records import AnyRecord


def _as_written(record: type[msgspec.Struct]) -> type[msgspec.Struct]:
    """The relay keeps a part of a message as raw bytes, which in the file is any JSON."""
    fields = [
        (f.name, Any, msgspec.NODEFAULT if f.required else msgspec.UNSET)
        if f.type is msgspec.Raw
        else (f.name, f.type, f.default)
        for f in msgspec.structs.fields(record)
    ]
    return msgspec.defstruct(record.__name__, fields, tag=str.lower, namespace={"__doc__": record.__doc__})


FOLDER = Path(__file__).parents[1] / "schemas"
MODELS: dict[str, Any] = {
    "agent": Profile,
    "condition": Condition,
    "scenario": ScenarioForm,
    "step-classes": Table,
    "call-log-line": Union[*map(_as_written, get_args(AnyRecord))],
    "run": Manifest,
    "trial": Trial,
    "result": Result,
    "report": Summary,
    "replay": Replay,
    "episode": Metrics,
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
