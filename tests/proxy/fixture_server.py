"""The tools, prompts and resources that the conformance suite asks for, on the official SDK.

It is given the descriptors of two listening sockets. On the first it serves HTTP. For each connection to the second it
forks a stdio server, which saves importing the SDK anew for each of the suite's sessions.
"""

import asyncio
import os
import socket
import sys
import warnings

import mcp
import mcp_types as types
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import PromptsListChanged, ToolsListChanged

warnings.simplefilter("ignore")  # the SDK deprecates much of the handshake era


def text(said):
    return {"type": "text", "text": said}


def form(**properties):
    return {"type": "object", "properties": properties}


def elicit(key):
    return {key: {"method": "elicitation/create", "params": {"message": key, "requestedSchema": form(name=STRING)}}}


def sample(key):
    messages = [{"role": "user", "content": text(key)}]
    return {key: {"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 100}}}


STRING, DATA = {"type": "string"}, "AAAA"
IMAGE = {"type": "image", "data": DATA, "mimeType": "image/png"}
EMBEDDED = {"type": "resource", "resource": {"uri": "test://embedded-resource", "mimeType": "text/plain", "text": "x"}}
ROOTS = {"client_roots": {"method": "roots/list", "params": {}}}
OPTIONS, TITLED = ["option1", "option2"], [{"const": "value1", "title": "First"}]
CONTENT = {
    "test_simple_text": [text("Simple")],
    "test_image_content": [IMAGE],
    "test_audio_content": [{"type": "audio", "data": DATA, "mimeType": "audio/wav"}],
    "test_embedded_resource": [EMBEDDED],
    "test_multiple_content_types": [text("Several"), IMAGE, EMBEDDED],
}
FORMS = {
    "test_elicitation": form(username=STRING, email=STRING),
    "test_elicitation_sep1034_defaults": form(
        name=STRING | {"default": "John Doe"},
        age={"type": "integer", "default": 30},
        score={"type": "number", "default": 95.5},
        status=STRING | {"enum": ["active", "inactive", "pending"], "default": "active"},
        verified={"type": "boolean", "default": True},
    ),
    "test_elicitation_sep1330_enums": form(
        untitledSingle=STRING | {"enum": OPTIONS},
        titledSingle=STRING | {"oneOf": TITLED},
        legacyEnum=STRING | {"enum": OPTIONS, "enumNames": OPTIONS},
        untitledMulti={"type": "array", "items": STRING | {"enum": OPTIONS}},
        titledMulti={"type": "array", "items": {"anyOf": TITLED}},
    ),
}
ROUNDS = {
    f"test_input_required_result_{name}": rounds
    for name, rounds in {
        "elicitation": [elicit("user_name")],
        "sampling": [sample("capital_question")],
        "list_roots": [ROOTS],
        "request_state": [elicit("confirm")],
        "tampered_state": [elicit("confirm")],
        "multiple_inputs": [elicit("user_name") | sample("greeting") | ROOTS],
        "multi_round": [elicit("step1"), elicit("step2")],
        "capabilities": [sample("greeting")],
        "prompt": [elicit("user_context")],
    }.items()
} | {"test_streaming_elicitation": [elicit("user_name")]}
CHANGES = {"test_trigger_tool_change": ToolsListChanged(), "test_trigger_prompt_change": PromptsListChanged()}
OTHERS = "error_handling tool_with_logging logging_tool tool_with_progress sampling missing_capability"
TOOLS = dict.fromkeys([*CONTENT, *FORMS, *ROUNDS, *CHANGES, *(f"test_{name}" for name in OTHERS.split())], form())
TOOLS["test_custom_headers"] = form(region=STRING | {"x-mcp-header": "Region"})
PROMPTS = {
    "test_simple_prompt": text("Simple"),
    "test_prompt_with_arguments": None,
    "test_prompt_with_embedded_resource": EMBEDDED,
    "test_prompt_with_image": IMAGE,
    "test_input_required_result_prompt": None,
}
bus = InMemorySubscriptionBus()


def next_round(params):
    rounds, state = ROUNDS.get(params.name), params.request_state or "round-0"
    if state not in ("round-0", "round-1"):
        raise mcp.MCPError(-32602, "The state was changed")
    if rounds:
        done = int(state[-1])
        done += rounds[done].keys() <= (params.input_responses or {}).keys()
        if done < len(rounds):
            return types.InputRequiredResult(input_requests=rounds[done], request_state=f"round-{done}")
    return None


async def call_tool(context, params):
    name, session = params.name, context.session
    if name not in TOOLS:
        raise mcp.MCPError(-32602, "Unknown tool")
    if name == "test_missing_capability":
        raise mcp.MCPError(-32021, "Needs sampling", {"requiredCapabilities": {"sampling": {}}})
    if name in FORMS:
        await session.elicit_form("Fill it in", FORMS[name], related_request_id=context.request_id)
    elif name in CHANGES:
        await bus.publish(CHANGES[name])
    elif name == "test_sampling":
        asked = types.SamplingMessage(role="user", content=text("Say"))
        await session.create_message([asked], max_tokens=100, related_request_id=context.request_id)
    for step in range(3 * ("logging" in name or "progress" in name)):
        if "logging" in name:
            await session.send_log_message("info", step, related_request_id=context.request_id)
        else:
            await session.report_progress(step * 50, 100)
        await asyncio.sleep(0.05)
    content = CONTENT.get(name, [text("state-ok")])
    return next_round(params) or types.CallToolResult(content=content, is_error=name == "test_error_handling")


async def get_prompt(_, params):
    message = {"role": "user", "content": PROMPTS[params.name] or text(str(params.arguments))}
    return next_round(params) or types.GetPromptResult(messages=[message])


async def read_resource(_, params):
    if "nonexistent" in params.uri:
        raise mcp.MCPError(-32602, "Resource not found", {"uri": params.uri})
    body = {"blob": DATA} if "binary" in params.uri else {"text": params.uri}
    return types.ReadResourceResult(contents=[{"uri": params.uri, "mimeType": "text/plain"} | body])


def always(answer):
    async def handler(*_):
        return answer

    return handler


server = Server(
    "fixture",
    version="1",
    on_call_tool=call_tool,
    on_get_prompt=get_prompt,
    on_read_resource=read_resource,
    on_subscriptions_listen=ListenHandler(bus),
    on_list_tools=always(
        types.ListToolsResult(tools=[{"name": n, "description": n, "inputSchema": s} for n, s in TOOLS.items()])
    ),
    on_list_prompts=always(types.ListPromptsResult(prompts=[{"name": n, "description": n} for n in PROMPTS])),
    on_list_resources=always(
        types.ListResourcesResult(resources=[{"uri": "test://static-text", "name": "text", "description": "Text"}])
    ),
    on_list_resource_templates=always(types.ListResourceTemplatesResult(resource_templates=[])),
    on_completion=always(types.CompleteResult(completion={"values": []})),
    on_subscribe_resource=always(types.EmptyResult()),
    on_unsubscribe_resource=always(types.EmptyResult()),
    on_set_logging_level=always(types.EmptyResult()),
)


async def serve_stdio():
    async with mcp.stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    http, bridged = (socket.socket(fileno=int(descriptor)) for descriptor in sys.argv[1:])
    if os.fork():
        uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run([http])
    else:
        while (connection := bridged.accept()[0]) and os.fork():
            connection.close()
        connection.makefile("rb", 0).readline()  # the bridge's greeting
        for descriptor in (0, 1):
            os.dup2(connection.fileno(), descriptor)
        asyncio.run(serve_stdio())
