"""A scripted model on loopback, in the dialects of Anthropic, OpenAI (two) and Gemini.

Each step of the script names an intent, and the model picks whichever of the agent's own tools does it.
Every reply reports 1000 prompt tokens, 400 of them cached, and 50 output tokens.
"""

import itertools
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ids = itertools.count(1)
WORKSPACE = re.compile(r"/tmp/work-[\w-]+/\w+/workspace\b")


def offered(node, namespace=None):
    """(name, namespace) for every tool declared anywhere in a request."""
    if isinstance(node, list):
        for item in node:
            yield from offered(item, namespace)
    elif isinstance(node, dict):
        for tool in node.get("tools") or node.get("functionDeclarations") or []:
            if tool.get("type") == "namespace" or "functionDeclarations" in tool:
                yield from offered(tool, tool.get("name"))
            else:
                yield tool.get("function", tool).get("name") or tool.get("type"), namespace
        yield from offered(node.get("input"))


def candidates(step, tools, workspace):
    """The (tool, arguments) pairs that would carry out a step, best first."""
    path = f"{workspace}/{step.get('path')}"
    match step:
        case {"tool": name, "arguments": arguments}:
            return [(name, arguments)]
        case {"mcp": tool}:
            return [(name, {}) for name in tools if name.endswith(tool)]
        case {"skill": name}:
            own = {"name": name} if "read" in tools else {"skill": name}
            return [("Skill", {"skill": name}), ("activate_skill", {"name": name}), ("skill", own)]
        case {"shell": command}:
            shell = {"command": command, "description": "run"}
            return [("Bash", shell), ("bash", shell), ("run_shell_command", shell), ("exec_command", {"cmd": command})]
        case {"old": old, "new": new}:
            edit = {"file_path": path, "old_string": old, "new_string": new}
            if "read" in tools:  # three agents call their tool "edit", and their read tool tells them apart
                edit = {"filePath": path, "oldString": old, "newString": new}
            elif "view" in tools:
                edit = {"path": path, "old_str": old, "new_str": new}
            patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
            return [
                ("Edit", edit),
                ("edit", edit),
                ("replace", {**edit, "instruction": "edit"}),
                ("apply_patch", patch),
            ]
    readers = {"Read": "file_path", "read_file": "file_path", "read": "filePath", "view": "path"}
    return [*((name, {key: path}) for name, key in readers.items()), ("exec_command", {"cmd": f"cat {path}"})]


def choose(script, tools, workspace):
    step = script.pop(0)
    if "exec" in tools:  # Codex's code mode: the model writes JavaScript that calls the real tools
        nested = {"exec_command", "apply_patch", f"mcp__wright__{step.get('mcp')}"}
        found = [(name, arguments) for name, arguments in candidates(step, nested, workspace) if name in nested]
        return found and ("exec", f"text(await tools.{found[0][0]}({json.dumps(found[0][1])}))")
    if direct := next((pair for pair in candidates(step, tools, workspace) if pair[0] in tools), None):
        return direct
    search = next((name for name in ("ToolSearch", "tool_search") if name in tools), None)
    if "mcp" in step and search and not step.get("searched"):  # deferred: look it up, then try again
        script.insert(0, {**step, "searched": True})
        return search, {"query": step["mcp"]}
    if "mcp" in step and "tool_call" in tools:
        return "tool_call", {"name": f"mcp__wright__{step['mcp']}", "arguments": {}}
    return None


def anthropic(call, model):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["args"])}
    usage = {"input_tokens": 600, "cache_read_input_tokens": 400, "cache_creation_input_tokens": 0, "output_tokens": 1}
    message = {"id": f"msg_{next(ids)}", "type": "message", "role": "assistant", "model": model, "content": []}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 50}},
        {"type": "message_stop"},
    ]


def responses(call, model):
    if not call:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    elif call["name"] == "tool_search":
        item = {"type": "tool_search_call", "execution": "client", "arguments": call["args"]}
    elif isinstance(call["args"], str):
        item = {"type": "custom_tool_call", "name": call["name"], "input": call["args"]}
    else:
        item = {"type": "function_call", "name": call["name"], "arguments": json.dumps(call["args"])}
    item |= {"id": f"item_{next(ids)}", "status": "completed"} | ({"call_id": call["id"]} if call else {})
    item |= {"namespace": call["namespace"]} if call and call["namespace"] else {}
    head = {"id": f"resp_{next(ids)}", "model": model}
    usage = {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 400}, "output_tokens": 50}
    usage |= {"output_tokens_details": {"reasoning_tokens": 0}, "total_tokens": 1050}
    return [
        {"type": "response.created", "response": head},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {**head, "status": "completed", "output": [item], "usage": usage}},
    ]


def chat(call, model):
    delta = {"role": "assistant", "content": None if call else "Done."}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["args"])}
        delta["tool_calls"] = [{"index": 0, "id": call["id"], "type": "function", "function": function}]
    head = {"id": f"chat_{next(ids)}", "object": "chat.completion.chunk", "created": 1, "model": model}
    usage = {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 400}, "completion_tokens": 50}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    return [
        {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {**head, "choices": [last], "usage": usage | {"total_tokens": 1050}},
        "[DONE]",
    ]


def gemini(call, _):
    part = {"functionCall": {key: call[key] for key in ("id", "name", "args")}} if call else {"text": "Done."}
    usage = {"promptTokenCount": 1000, "cachedContentTokenCount": 400, "candidatesTokenCount": 50}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": 1050}}]


DIALECTS = {"/messages": anthropic, "/responses": responses, "/completions": chat, ":streamGenerateContent": gemini}


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self, status=404):
        error = {"code": status, "type": "api_error", "message": f"scripted error {status}"}
        self.reply(status, json.dumps({"type": "error", "error": error}))

    def do_POST(self):
        model, text = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        dialect = next((write for end, write in DIALECTS.items() if self.path.split("?")[0].endswith(end)), None)
        if model.status or not dialect:
            return self.do_GET(model.status or 404)
        body, call = json.loads(text), None
        tools, workspace = dict(offered(body)), "".join(WORKSPACE.findall(text)[:1])
        model.requests.append(text)
        while len(tools) > 1 and model.script and not call:  # a title or a classifier mustn't use up the script
            if chosen := choose(model.script, tools, workspace):
                call = {"id": f"call_{next(ids)}", "name": chosen[0], "namespace": tools[chosen[0]], "args": chosen[1]}
        events = [
            f"data: {event}\n\n" if event == "[DONE]" else f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
            if "type" in event else f"data: {json.dumps(event)}\n\n"
            for event in dialect(call, body.get("model"))
        ]  # fmt: skip
        return self.reply(200, "".join(events), "text/event-stream")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self, port, script, status=None):
        super().__init__(("127.0.0.1", port), Handler)
        self.script, self.status, self.requests = script, status, []
