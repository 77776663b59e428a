"""Fetch a pinned Wright, and the OverPy provider that a confined Wright can't download for itself."""

import io
import os
import platform
import re
import shutil
import sys
import tarfile
import zlib
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

from proxy.errors import CannotMeasure, InputError, say
from proxy.files import write_whole
from proxy.processes import run_to_end

RELEASES = "https://github.com/wrightkit/wright/releases/download"
STORE = "WRIGHT_PROVIDER_DATA_DIR"
_TARGETS = {
    ("linux", "x86_64"): "x86_64-unknown-linux-gnu",
    ("darwin", "x86_64"): "x86_64-apple-darwin",
    ("darwin", "arm64"): "aarch64-apple-darwin",
}


def locate(path_or_version: str) -> Path:
    if version := re.fullmatch(r"v?(\d+\.\d+\.\d+(?:-[\w.]+)?)", path_or_version):
        path = user_cache_path("bench-proxy") / "wright" / version[1] / "wright"
        if not path.exists():
            _download(version[1], path)
        return path
    if not (found := shutil.which(path_or_version)):
        raise InputError(f"--wright {path_or_version}: that is neither an executable nor a version such as 0.39.1.")
    return Path(found).absolute()


def _fetch(url: str) -> bytes:
    import httpx2

    try:
        return httpx2.get(url, follow_redirects=True, timeout=60).raise_for_status().content
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx2.HTTPStatusError) else error
        raise CannotMeasure(f"Can't download {url}: {cause}. Check the version, or give --wright a path.") from None


def _download(version: str, path: Path) -> None:
    if not (target := _TARGETS.get((sys.platform, platform.machine()))):
        raise CannotMeasure(f"Wright has no release for {sys.platform} on {platform.machine()}. Give --wright a path.")
    name = f"wright-{version}-{target}"
    url = f"{os.environ.get('BENCH_WRIGHT_RELEASES', RELEASES)}/v{version}/{name}.tar.gz"
    say(f"Downloading {url}")
    archive = _fetch(url)
    if _fetch(f"{url}.sha256").lower().split()[:1] != [sha256(archive).hexdigest().encode()]:
        raise CannotMeasure(f"{url} doesn't match its published checksum, so it was not kept. Try again.")
    try:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            member = tar.extractfile(f"{name}/wright")
            binary = member.read() if member else b""
    except (tarfile.TarError, zlib.error, EOFError, OSError, KeyError):
        binary = b""
    if not binary:
        raise CannotMeasure(f"{url} holds no {name}/wright. Give --wright a path.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, binary, 0o755)  # another run may be fetching the same version
    except OSError as error:
        raise CannotMeasure(f"Can't keep Wright in {path.parent}: {error.strerror}. Give --wright a path.") from None


def provide_opy(wright: Sequence[str]) -> tuple[Path, str]:
    """The data folder that holds an active `opy-provider`, and its version. The user's own is taken if it has one."""
    if sys.platform == "darwin":
        usual = Path.home() / "Library/Application Support/wright"
    else:
        usual = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local") / "wright"
    ours = user_cache_path("bench-proxy") / "providers"
    stores = [Path(os.environ.get(STORE) or usual).absolute(), ours]
    if not any((store / "providers/opy/active").is_file() for store in stores):
        ours.mkdir(parents=True, exist_ok=True)
        output = run_to_end([*wright, "update", "provider", "opy"], ours, os.environ | {STORE: str(ours)}, b"", 300)
        if not (ours / "providers/opy/active").is_file():
            said = output.stderr.decode(errors="replace").strip()[-300:]
            raise CannotMeasure(
                f"OverPy needs Wright's opy-provider, and `wright update provider opy` {output.ending}: {said}. "
                "Run that where there is a network, or choose other scenarios."
            )
    store = next(store for store in stores if (store / "providers/opy/active").is_file())
    return store, (store / "providers/opy/active").read_text(errors="replace").strip()
