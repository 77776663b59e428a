"""Find the current repository's latest session, and the folder that its reports belong in."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from proxy.errors import CannotMeasure, InputError
from proxy.processes import run_to_end

EVENTS = "events.jsonl"


def project_root() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def _repository(root: Path) -> str | None:
    """As Copilot names it: `owner/name`, or `organisation/project/name` on Azure DevOps."""
    if not (git := shutil.which("git")):
        return None
    url = run_to_end([git, "config", "remote.origin.url"], root, None, b"", 10).stdout.decode(errors="replace")
    found = re.fullmatch(r"(?:\w+://[^/]+/|[^/:]+:)(?:v3/)?(.+?)(?:\.git)?/?", url.strip())
    return found[1].replace("/_git/", "/").casefold() if found else None


def latest_session(root: Path) -> Path:
    import yaml

    sessions = Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot") / "session-state"
    repository = _repository(root)
    for log in sorted(filter(Path.is_file, sessions.glob(f"*/{EVENTS}")), key=os.path.getmtime, reverse=True):
        with suppress(OSError, ValueError, yaml.YAMLError):  # another project's damaged session is not our concern
            facts = yaml.load(log.with_name("workspace.yaml").read_bytes(), yaml.BaseLoader)
            if isinstance(facts, dict):
                folder = facts.get("git_root") or facts.get("cwd")
                if str(facts.get("repository")).casefold() == repository or (folder and root.samefile(str(folder))):
                    return log.parent
    raise CannotMeasure(f"{sessions} holds no session of {root}. Run this there, or give --session-dir or --events.")


def report_folder(root: Path, skill: str | None) -> Path:
    name = (skill or "session").lower()
    if not name.strip(".") or re.search(r"[/\\]", name):
        raise InputError(f"The skill's name {skill!r} can't be that of a folder. Give --out-dir.")
    own = (folder for place in ("skills", ".github/skills") for folder in sorted((root / place).glob("*/")))
    found = next((folder for folder in own if skill and folder.name.lower() == name), None)
    return found / "benchmarks" if found else root / "benchmarks" / name
