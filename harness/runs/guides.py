"""The documents about a tool that a guide arm lays in the workspace, and keeping them out of the agent's work."""

import re
import shlex
import textwrap
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from harness.agents.profile import Profile
from harness.scenarios.files import File, Files, read_files, write_files
from proxy.conditions import Condition
from proxy.errors import InputError

INDEX, SKILL = "AGENTS.md", "SKILL.md"
MAX_SUMMARY = 160  # characters for a tool in the index
_BEGIN, _END = b"\n<!-- tools -->\n", b"<!-- /tools -->\n"
_APPENDED = re.compile(rb"\r?\n<!-- tools -->\r?\n.*<!-- /tools -->(?:\r?\n)?", re.S)


def _summary(description: str) -> str:
    first = re.split(r"(?<=[.!?])\s|\n\s*\n", description.strip())[0]
    return textwrap.shorten(first, MAX_SUMMARY, placeholder="...")


def _generated(server: str, tools: Mapping[str, str], skills: str | None) -> tuple[str, Files]:
    """The index, and the skill's files by their paths among the skills."""
    name = server.lower()[:64].strip("-")  # as the Agent Skills format requires
    index = [f"# Tools\n\nThe `{server}` MCP server has tools for this project. Use them where they fit the task.\n"]
    index += [f"- `{tool}`: {_summary(text)}".removesuffix(": ") for tool, text in tools.items()]
    index += [f"\n`{skills}/{name}/{SKILL}` describes them in full."] if skills else []
    head = f'name: "{name}"\ndescription: How to use the {server} tools. Read it before you work on this project.'
    body = "".join(f"\n## {tool}\n\n{text.strip()}\n" for tool, text in tools.items())
    skill = File(f"---\n{head}\n---\n{body}".encode(errors="replace"))
    return "\n".join(index) + "\n", {f"{name}/{SKILL}": skill}


def _from_folder(folder: Path, has_skill: bool, refuse: Callable[[str], InputError]) -> tuple[str, Files]:
    left_out: list[str] = []
    files = {name: file for name, file in read_files(folder.resolve(), left_out).items() if ".git/" not in f"/{name}"}
    if left_out:
        raise refuse(f"{folder / left_out[0]} is too large, or a link out of its folder. Put a copy in its place")
    for needed in (INDEX, SKILL)[: 1 + has_skill]:
        if needed not in files:
            raise refuse(f"there is no {folder / needed}. Write it, or correct `guide_folder`")
    index = files.pop(INDEX).text
    if not has_skill:
        return index, {}
    # Agents pass over a skill that lacks either key, or whose folder has another name.
    head = re.match(r"---\s*\n(.*?)\n---", files[SKILL].text, re.S)
    name = head and re.search(r"""^name:\s*["']?([a-z0-9-]{1,64})["']?\s*$""", head[1], re.M)
    if not (head and name and re.search(r"^description:", head[1], re.M)):
        raise refuse(f"{folder / SKILL} must start with front matter that has a lower-case `name` and a `description`")
    files[SKILL] = File(files[SKILL].text.encode())  # without a BOM, which would hide the front matter
    return index, {f"{name[1]}/{path}": file for path, file in files.items()}


def guide_files(condition: Condition, tools: Mapping[str, str], profile: Profile) -> Files:
    """By their paths in the workspace, which are where this agent looks."""

    def refuse(mistake: str) -> InputError:
        return InputError(f"Condition {condition.name!r}: {mistake}. See docs/guides.md.")

    if condition.guide == "none":
        if condition.guide_folder:
            raise refuse('`guide_folder` needs `guide = "agents-md"` or `guide = "skill"`')
        return {}
    has_skill = condition.guide == "skill"
    if condition.guide_folder:
        index, skill = _from_folder(Path(condition.guide_folder), has_skill, refuse)
    elif visible := {name: text for name, text in tools.items() if condition.allows(name)}:
        index, skill = _generated(condition.entry_name, visible, profile.skills if has_skill else None)
    else:
        raise refuse("it offers no tool to write a guide from. Give it `tools` or a `guide_folder`, or drop `guide`")
    skills = {f"{profile.skills}/{path}": file for path, file in skill.items() if has_skill}
    return {profile.instructions: File(index.encode(errors="replace"))} | skills


def placed(guide: Files, given: Collection[str], profile: Profile) -> Files:
    """The index goes into the project's own file, where the agent would load only that one."""
    if not (profile.prefers and profile.prefers in given):
        return guide
    return {profile.prefers if name == profile.instructions else name: file for name, file in guide.items()}


def without_guide(final: Files, given: Files, guide: Collection[str]) -> Files:
    """A guide never counts as the agent's edit, while a change to the project's own text beside it does."""
    return {
        name: file._replace(content=_APPENDED.sub(b"", file.content)) if name in guide else file
        for name, file in final.items()
        if name in given or name not in guide
    }


def lay_guide(guide: Files, given: Files, workspace: Path, shell: Callable[[str], object]) -> None:
    """A project's own instructions stay, with the guide marked off after them."""
    both = {name: File(given[name].content + _BEGIN + guide[name].content + _END) for name in guide if name in given}
    write_files({**guide, **both}, workspace)
    # Git is not to show it as work in progress, or an agent would commit it.
    if guide and (workspace / ".git").is_dir():
        patterns = shlex.join("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", name) for name in guide)
        tracked = (f"git update-index --skip-worktree {shlex.quote(name)}" for name in guide if name in given)
        shell("\n".join([f"mkdir -p .git/info; printf '\\n%s' {patterns} '' >> .git/info/exclude", *tracked]))
