"""The documents about a tool that a guide arm lays in the workspace, and whether the agent read them."""

import re
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from harness.agents.profile import Profile
from harness.agents.transcript import Step
from harness.runs.store import GuideUse
from harness.scenarios.files import File, Files, read_files
from proxy.conditions import Condition
from proxy.errors import InputError

_READS = re.compile(r"(?:^|[\s'\"(/])(?:cat|less|more|head|tail|sed|awk|grep|rg|bat|nl|python3?)\s(.*)")
_LISTERS = ("glob", "list", "ls")


def _generate(name: str, tools: Mapping[str, str], skill: str | None) -> tuple[str, Files]:
    index = [f"# Tools\n\nThe `{name}` MCP server has tools for this project. Use them to check your work.\n"]
    index += [f"- `{tool}`: {re.split(r'(?<=[.!?]) ', ' '.join(text.split()))[0]}" for tool, text in tools.items()]
    index += [f"\n`{skill}` describes them in full."] if skill else []
    head = (
        f"---\nname: {name}\ndescription: How to use the {name} tools. Read it before you work on this project.\n---\n"
    )
    body = "".join(f"\n## {tool}\n\n{text.strip()}\n" for tool, text in tools.items())
    return "\n".join(index) + "\n", {"SKILL.md": File((head + body).encode())}


def guide_files(condition: Condition, tools: Mapping[str, str], profile: Profile) -> Files:
    """By their paths in the workspace, which are where this agent looks."""
    if condition.guide == "none":
        return {}
    folder, has_skill = f"{profile.skills}/{condition.entry_name}", condition.guide == "skill"
    if condition.guide_folder:
        skill = read_files(Path(condition.guide_folder).resolve())
        for needed in ("AGENTS.md", "SKILL.md")[: 1 + has_skill]:
            if needed not in skill:
                raise InputError(
                    f"Condition {condition.name!r}: its guide_folder {condition.guide_folder} needs an {needed}."
                )
        index = skill.pop("AGENTS.md").text
    else:
        visible = {name: text for name, text in tools.items() if condition.allows(name)}
        index, generated = _generate(condition.entry_name, visible, f"{folder}/SKILL.md" if has_skill else None)
        skill = dict(generated)
    return {profile.instructions: File(index.encode())} | {f"{folder}/{n}": f for n, f in skill.items() if has_skill}


def with_guide(files: Files, guide: Files) -> Files:
    """A project's own instructions stay, with the guide after them."""
    return {**files, **{n: File(files[n].content + b"\n" + f.content) if n in files else f for n, f in guide.items()}}


def without_guide(final: Files, given: Files, guide: Collection[str]) -> Files:
    """A guide never counts as the agent's edit."""
    return {n: f for n, f in final.items() if n not in guide} | {n: given[n] for n in guide if n in given}


def _opens(step: Step, path: str) -> bool:
    if step.kind == "skill":
        return path.endswith(f"/{step.detail}/SKILL.md")
    words = [step.detail] if step.kind == "read" and not step.tool.lower().startswith(_LISTERS) else []
    if step.kind == "shell":
        commands = filter(None, map(_READS.search, re.split(r"[;&|\n]", step.detail)))
        words = [word for command in commands for word in re.split(r"""[\s'"()]+""", command[1].partition(">")[0])]
    return any(word.endswith(f"/{path}") or fnmatchcase(path, word.removeprefix("./")) for word in words)


def guide_use(guide: Files, profile: Profile | None, steps: Sequence[Step] | None) -> GuideUse | None:
    if not guide:
        return None
    opened = None if steps is None else [path for path in sorted(guide) if any(_opens(step, path) for step in steps)]
    return GuideUse(sorted(guide), [profile.instructions] if profile else None, opened)
