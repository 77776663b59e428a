"""Folders that agents work in, and that go away whatever was left in them."""

import asyncio
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path


def discard(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # an agent can lock its folders, or nest them too deeply for Python
        subprocess.run(["/bin/sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', folder], stderr=subprocess.DEVNULL)


@asynccontextmanager
async def scratch_folder(parent: Path | None) -> AsyncIterator[Path]:
    folder = Path(tempfile.mkdtemp(dir=parent)).resolve()
    try:
        yield folder
    finally:
        # An agent's HOME can hold thousands of files, and other trials' calls are being timed on this thread.
        await asyncio.to_thread(discard, folder)
