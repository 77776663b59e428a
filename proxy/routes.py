"""Find other ways to Wright, which an agent that `serve` can't confine could take."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from proxy.files import read_inside

_CONFIGS = (
    ".mcp.json",
    ".cursor/mcp.json",
    ".cursor/hooks.json",
    ".vscode/mcp.json",
    ".github/mcp.json",
    ".github/hooks/*.json",
    ".claude/settings*.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".qwen/settings.json",
    "opencode.json*",
)
_NAMES_IT = re.compile(r"\bwright\b", re.I)  # and not Playwright
_RUNS_IT = re.compile(
    r"""(?:command|bash)"?\s*[:=]\s*\[?\s*["'](?:[^"'\n]*[/\s])?wright[\\"'\s]|"wright",\s*"serve\""""
)
_PROXIES_IT = re.compile(r"""--condition["',=\s]+(wright[\w-]*)""")
_LIMIT = 1 << 20


def other_routes(workspace: Path, condition: str) -> Iterator[str]:
    def text(path: Path) -> str:
        return (read_inside(workspace, str(path), _LIMIT) or b"").decode(errors="replace")

    if program := shutil.which("wright"):
        yield f"{program} on PATH"
    for skill in sorted(workspace.glob(".*/skills/*")):
        if _NAMES_IT.search(skill.name) or _NAMES_IT.search(text(skill / "SKILL.md")):
            yield f"the skill {skill.relative_to(workspace)}"
    for config in (path for pattern in _CONFIGS for path in sorted(workspace.glob(pattern))):
        content = text(config)
        if _RUNS_IT.search(content) or set(_PROXIES_IT.findall(content)) - {condition}:
            yield f"a hook or MCP entry in {config.relative_to(workspace)}"
