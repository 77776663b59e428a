"""The official conformance suite gives a fixture server the same score, direct and through the proxy."""

import functools
import json
import re
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest

from proxy.processes import Group
from tests.proxy.rig import HERE, STATELESS, bridge_to
from tests.support import installed, program

# The options for each era, and the checks that the fixture passes. It lacks the tasks extension and one schema tool.
ERAS = {"handshake": ([], 40), "stateless": (["--requirements", STATELESS], 157)}


@pytest.fixture(scope="module")
def fixture():
    """The server's URL, and a command that reaches it on stdio."""
    with socket.create_server(("127.0.0.1", 0)) as http, socket.create_server(("127.0.0.1", 0)) as bridged:
        descriptors = [http.fileno(), bridged.fileno()]
        command = [sys.executable, str(HERE / "fixture_server.py"), *map(str, descriptors)]
        server = Group(command, HERE, pass_fds=descriptors)
        yield f"http://127.0.0.1:{http.getsockname()[1]}/mcp", bridge_to(bridged)
        with server.process:
            server.kill()


@functools.cache
def score(era, url):
    """The statuses of each check of each scenario."""
    suite = [program("node"), installed(f"mcp/node_modules/conformance-{era}/dist/index.js"), "server"]
    statuses = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*suite, "--url", url, "--output-dir", folder, *ERAS[era][0]], capture_output=True, timeout=900)
        for path in Path(folder).glob("*/checks.json"):
            for check in json.loads(path.read_text()):
                if check["status"] != "INFO":
                    statuses[re.sub(r"-\d{4}-\d\d-\d\dT.*", "", path.parent.name), check["id"]].append(check["status"])
    return dict(statuses)


@pytest.mark.parametrize("upstream", ["command", "url"])
@pytest.mark.parametrize("era", ERAS)
def test_the_fixture_scores_the_same_direct_and_proxied(rig, fixture, era, upstream):
    direct, command = fixture
    expected = score(era, direct)
    server = ["--url", direct] if upstream == "url" else ["--", *command]

    assert score(era, rig.serve("--http", 0, *server).url) == expected
    assert sum(statuses.count("SUCCESS") for statuses in expected.values()) >= ERAS[era][1]
