"""A script in an agent's place. It knows two kinds of task, and can do them only through the server's tools."""

import json
import os
import re
import sys
from itertools import count
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

ids = count(1)
headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def send(method, **params):
    """One message of MCP's Streamable HTTP, whose answer is JSON or the last event of a stream."""
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    if not method.startswith("notifications/"):
        message["id"] = next(ids)
    request = Request(os.environ["BENCH_MCP_URL"], json.dumps(message).encode(), headers)
    with build_opener(ProxyHandler({})).open(request) as response:
        if session := response.headers["Mcp-Session-Id"]:
            headers["Mcp-Session-Id"] = session
        answers = re.findall(r"^(?:data: ?)?(\{.*)", response.read().decode(), re.M)
    return json.loads(answers[-1])["result"] if answers else None


def git(tool, **arguments):
    return send("tools/call", name=tool, arguments={"repo_path": str(Path.cwd()), **arguments})["content"][0]["text"]


def read_guide():
    if Path("AGENTS.md").exists():
        for skill in re.findall(r"`(\S+/SKILL\.md)`", Path("AGENTS.md").read_text()):
            print(f"Read {len(Path(skill).read_text())} characters of {skill}.")


def last_change(setting):
    """The subject of the latest commit that changed a setting, and the line that it replaced."""
    for commit in re.findall(r"\b[0-9a-f]{40}\b", git("git_log")):
        shown = git("git_show", revision=commit)
        if before := re.search(rf"^-({setting} = .*)", shown, re.M):
            return shown.split("\n\n")[1].strip().splitlines()[0], before[1]


def main():
    setting, *file = re.findall(r"`([\w.]+)`", sys.stdin.read())
    read_guide()
    client = {"name": "example", "version": "1"}
    send("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    send("notifications/initialized")
    if "git_log" not in [tool["name"] for tool in send("tools/list")["tools"]]:
        return print("No tool here reads the history, so I changed nothing.")
    subject, line = last_change(setting)
    if file:
        path = Path(file[0])
        path.write_text(re.sub(rf"^{setting} = .*", line, path.read_text(), flags=re.M))
    else:
        Path("answer.json").write_text(json.dumps({"subject": subject}))
    print(git("git_status"))


main()
