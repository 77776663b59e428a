"""Install the peers at pinned versions, outside the repository, and say how each is started."""

import platform
import shlex
from pathlib import Path

from benchmarks.support import PEERS, from_pypi, once

_PYPI = {
    "fastmcp": "4.2.12",
    "mcp-proxy": "0.13.0",
    "mcp-reticle": "0.1.0rc7",
    "greenlight-mcp": "0.7.0",
    "mcp-snoop": "0.1.0",
    "mcp-debugger": "0.1.1",
}
_NPM = ("mcp-proxy@6.11.8", "supergateway@4.0.0")
_RETICLE_GLIBC = (2, 39)
ENVIRONMENT = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_TELEMETRY_MODE": "off"}
TAPS = ("mcp-reticle", "greenlight-mcp", "mcp-snoop", "mcp-debugger")
HTTP_PEERS = ("fastmcp, HTTP", "PyPI mcp-proxy", "npm mcp-proxy", "supergateway")

# It runs in FastMCP's own environment.
_FASTMCP = """
import logging, sys
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
from fastmcp.server.middleware.logging import StructuredLoggingMiddleware

port, log_path, command, *args = sys.argv[1:]
logger = logging.Logger("calls")
logger.addHandler(logging.FileHandler(log_path))
proxy = create_proxy(StdioTransport(command, args))
proxy.add_middleware(StructuredLoggingMiddleware(logger=logger))
http = {"transport": "http", "host": "127.0.0.1", "port": int(port)} if port != "0" else {}
proxy.run(show_banner=False, log_level="WARNING", **http)
"""


def _glibc_is_old() -> bool:
    return tuple(map(int, platform.libc_ver()[1].split(".")[:2])) < _RETICLE_GLIBC


def install() -> None:
    for name, version in _PYPI.items():
        from_pypi(name, version)
    once("+".join(_NPM), ["npm", "install", "--silent", "--no-audit", "--no-fund", "--prefix", PEERS / "npm", *_NPM])
    if _glibc_is_old():
        create: list[str | Path] = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
        once("glibc-2.39", [*create, "--prefix", PEERS / "glibc", "sysroot_linux-64=2.39"])
    (PEERS / "fastmcp_proxy.py").write_text(_FASTMCP)


def _reticle() -> str:
    """The Rust binary itself, without its Python launcher."""
    words: list[object] = [next(PEERS.glob("mcp-reticle/lib/*/site-packages/mcp_reticle/bin/linux-x86_64/reticle"))]
    if _glibc_is_old():
        libraries = PEERS / "glibc/x86_64-conda-linux-gnu/sysroot/lib64"
        words[:0] = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
    return shlex.join(map(str, words))


def commands() -> dict[str, str]:
    home = shlex.quote(str(PEERS))
    fastmcp = f"{home}/fastmcp/bin/python {home}/fastmcp_proxy.py"
    node, address = f"node {home}/npm/node_modules", "--host 127.0.0.1 --port {port}"
    return {
        "fastmcp": f"{fastmcp} 0 {{tmp}}/log {{upstream}}",
        "mcp-reticle": f"{_reticle()} run --log --format json -- {{upstream}}",
        "greenlight-mcp": f"{home}/greenlight-mcp/bin/greenlight run --log-dir {{tmp}} -- {{upstream}}",
        "mcp-snoop": f"{home}/mcp-snoop/bin/mcp-snoop --output {{tmp}}/log -- {{upstream}}",
        "mcp-debugger": f"{home}/mcp-debugger/bin/mcp-debugger proxy --server {{upstream_line}}",
        "fastmcp, HTTP": f"{fastmcp} {{port}} {{tmp}}/log {{upstream}}",
        "PyPI mcp-proxy": f"{home}/mcp-proxy/bin/mcp-proxy {address} --log-level WARNING -- {{upstream}}",
        "npm mcp-proxy": f"{node}/mcp-proxy/dist/bin/mcp-proxy.mjs {address} --server stream --no-eventStore"
        " -- {upstream}",
        "supergateway": f"{node}/supergateway/dist/index.js --stdio {{upstream_line}}"
        " --outputTransport streamableHttp --stateful --port {port} --logLevel none",
    }
