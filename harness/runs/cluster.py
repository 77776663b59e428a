"""Play trials on a Dask cluster. Scenarios go out and trial folders come back; keys are each worker's own."""

import asyncio
import io
import tempfile
import uuid
import zipfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from harness.runs.folder import manifest_of, setup_changes
from harness.runs.playing import Key, play
from harness.runs.rig import Request, Rig, make_rig
from harness.runs.running import Player
from harness.runs.store import Manifest, Result, TrialPaths, load
from proxy import VERSION
from proxy.errors import CannotMeasure, InputError

_rigs: dict[str, Rig] = {}  # in a worker: that of the run in hand


def _rig(token: str, request: Request) -> Rig:
    if (rig := _rigs.get(token)) is None:
        rig = asyncio.run(make_rig(request))
        _rigs.clear()
        _rigs[token] = rig
    return rig


def _describe(token: str, request: Request, trials: int) -> tuple[str, Manifest]:
    return VERSION, manifest_of(_rig(token, request), trials)


def _play(token: str, request: Request, expected: Manifest, key: Key) -> bytes:
    rig, archive = _rig(token, request), io.BytesIO()
    if changes := setup_changes(expected.setup, rig.setup) or ["OverPy compiler"] * (key.scenario not in rig.scenarios):
        raise CannotMeasure(f"The cluster's workers differ in their {', '.join(changes)}. Install the same on all.")
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        asyncio.run(play(rig, key, folder := Path(name, "trial")))
        for path in filter(Path.is_file, folder.rglob("*")):
            packed.write(path, path.relative_to(folder))
    return archive.getvalue()


def _unpack(archive: bytes, folder: Path) -> Result:
    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        for member in packed.infolist():
            Path(packed.extract(member, folder)).chmod(member.external_attr >> 16 & 0o755)
    paths = TrialPaths(folder)
    paths.workspace.mkdir(exist_ok=True)
    return load(paths.result, Result)


@asynccontextmanager
async def on_cluster(address: str, request: Request, trials: int) -> AsyncIterator[tuple[Manifest, Player, int]]:
    """The run as a worker's preflight finds it, how to play a trial, and how many can be played at once."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--cluster needs Dask. Install bench-proxy with its `cluster` extra.") from None
    if any("${" not in value for c in request.conditions if c.server for value in c.server.headers.values()):
        raise InputError(
            "A header's value would be sent to the cluster. Write it as ${NAME}, and set NAME on each worker."
        )
    try:
        client: Any = await Client(address, asynchronous=True, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise CannotMeasure(f"There is no Dask scheduler at {address}. Start one with `dask scheduler`.") from None
    async with client:
        token = uuid.uuid4().hex
        try:
            await client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise CannotMeasure(
                f"The cluster at {address} has no workers. Start one with `dask worker {address}`."
            ) from None
        # As a task's result, which unlike scattered data is made again if its worker dies.
        shipped = client.submit(_unbox, _Box(request), key=f"request-{token}")
        version, manifest = await client.submit(_describe, token, shipped, trials, pure=False)
        if version != VERSION:
            raise CannotMeasure(
                f"The cluster has bench-proxy {version}, and this is {VERSION}. Install the same on all."
            )

        async def player(key: Key, folder: Path) -> Result:
            try:
                return _unpack(await client.submit(_play, token, shipped, manifest, key, pure=False), folder)
            except KilledWorker:
                raise CannotMeasure(
                    f"Workers kept dying on {key.scenario}. The same command resumes the run."
                ) from None

        yield manifest, player, sum((await client.nthreads()).values())


class _Box:
    """Keeps Dask from taking a dataclass apart."""

    def __init__(self, request: Request) -> None:
        self.request = request


def _unbox(box: _Box) -> Request:
    return box.request
