"""Measure bench-proxy and its peers side by side (Linux). The exit status is 1 if any of them gave a wrong answer."""

import argparse
import contextlib
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.support import BENCH_PROXY

from . import peers, tables, upstream
from .measuring import Target, ageing, measure

_INSIDE = "BENCH_IN_NAMESPACE"


def _enter_namespace() -> None:
    """Run again with only a private loopback, since supergateway listens on every interface."""
    if not (shutil.which("unshare") and shutil.which("ip")):
        sys.exit("The peers run in a private network namespace. Install `unshare` and `ip`, or give --no-peers.")
    script = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.orig_argv[1:]]
    os.execvpe("unshare", ["unshare", "--map-root-user", "--net", *script], os.environ | {_INSIDE: "1"})


def _ours(scratch: Path) -> dict[str, str]:
    files = {
        "bin/wright": f'#!/bin/sh\nexec {shlex.join(upstream.COMMAND)} "$@"\n',
        "hiding.toml": 'hide = ["spare"]\n',
        **{f"{project}/mode.ws": "// a line of the project's source\n" * 3000 for project in ("plain", "crowded")},
        **{f"crowded/assets/{number // 400}/{number // 20}/{number}.txt": "" for number in range(10_000)},
    }
    for name, text in files.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_text(text)
    (scratch / "bin/wright").chmod(0o700)
    os.environ["PATH"] = f"{scratch / 'bin'}{os.pathsep}{os.environ['PATH']}"
    serve = f"{shlex.quote(str(BENCH_PROXY))} serve --log {{tmp}}/log --condition"
    return {
        tables.DIRECT: "{upstream}",
        tables.STDIO: f"{serve} wright -- {{upstream}}",
        tables.HIDING: f"{serve} ../hiding.toml -- {{upstream}}",
        tables.HTTP: f"{serve} wright --http {{port}} -- {{upstream}}",
        tables.CONTRACT: f"{serve} wright --workspace ../plain",
        tables.CROWDED: f"{serve} wright --workspace ../crowded",
    }


def _count(text: str) -> int:
    if not text.isdigit() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.proxy_speed", description=__doc__)
    parser.add_argument("--rounds", type=_count, default=15, help="rounds of latency and throughput (default 15)")
    parser.add_argument("--starts", type=_count, default=7, help="cold starts of each target (default 7)")
    parser.add_argument("--seconds", type=float, default=0.15, help="time for one measurement (default 0.15)")
    parser.add_argument("--no-peers", action="store_true", help="measure only bench-proxy")
    parser.add_argument("--no-long-session", action="store_true", help="leave out the 100,000 calls")
    options = parser.parse_args()
    if not options.no_peers and _INSIDE not in os.environ:
        peers.install()
        _enter_namespace()
    with tempfile.TemporaryDirectory(prefix="proxy-speed-") as folder, contextlib.ExitStack() as cleanup:
        # Some peers write into HOME.
        os.environ.update(peers.ENVIRONMENT, HOME=folder)
        commands = _ours(Path(folder)) | ({} if options.no_peers else peers.commands())
        targets = {label: Target(command, Path(tempfile.mkdtemp(dir=folder))) for label, command in commands.items()}
        for target in targets.values():
            cleanup.callback(target.stop)
        measure(list(targets.values()), options.starts, options.rounds, options.seconds)
        long = () if options.no_long_session else (tables.STDIO, tables.HTTP, tables.CONTRACT)
        ages = {label: ageing(targets[label], options.seconds) for label in long}
    rows = {label: tables.figures(t, targets[tables.DIRECT]) for label, t in targets.items() if not t.failure}
    tables.print_figures(rows)
    tables.print_goals(tables.goals(rows, ages))
    for label in targets.keys() - rows.keys():
        print(f"{label} failed: {targets[label].failure}", file=sys.stderr)
    return int(len(rows) < len(targets))


if __name__ == "__main__":
    sys.exit(main())
