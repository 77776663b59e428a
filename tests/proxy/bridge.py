"""A server whose part a test plays: `bridge.py PORT ...` joins its standard input and output to the test's socket.

Given Wright's command line, it answers by itself what the proxy asks before it serves.
"""

import json
import os
import socket
import sys
import threading

OPERATIONS = {"check": "wright_check", "callGraph": "wright_call_graph"}
TOOLS = [
    {"name": name, "description": f"About {name}.", "input_schema": {"type": "object", "title": name}}
    for name in [*OPERATIONS.values(), "wright_not_advertised"]
]


def copy(source, target):
    with open(target, "wb", closefd=False) as out:
        while chunk := os.read(source, 1 << 20):
            out.write(chunk)
            out.flush()


def main(port, *arguments):
    if arguments[:1] == ("agent",):
        return print(json.dumps({"contract": "wright-agent/v1", "tools": TOOLS}))
    if arguments == ("serve", "."):
        facts = {"name": "wright-tool-service", "version": "0.39.1", "agent_contract": "wright-agent/v1", "new": 1}
        return print(json.dumps({"result": facts | {"operations": list(OPERATIONS)}}))
    test = socket.create_connection(("127.0.0.1", int(port)))
    test.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    test.sendall(json.dumps({"pid": os.getpid(), "arguments": arguments}).encode() + b"\n")
    threading.Thread(target=lambda: (copy(0, test.fileno()), os._exit(0)), daemon=True).start()
    copy(test.fileno(), 1)
    os._exit(7)


if __name__ == "__main__":
    main(*sys.argv[1:])
