import io
import os
import tarfile
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from harness.releases import locate
from proxy.errors import CannotMeasure, InputError
from tests.harness.wrights import script
from tests.support import cli

NAME = "wright-0.39.1-x86_64-unknown-linux-gnu"
ARCHIVE = f"/v0.39.1/{NAME}.tar.gz"


def packed(files):
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


class Releases(BaseHTTPRequestHandler):
    """Like GitHub, it redirects each download to where the file is kept."""

    def do_GET(self):
        content = self.server.files.get(self.path.removeprefix("/assets"))
        is_asset = self.path.startswith("/assets")
        self.server.asked.append(self.path)
        self.send_response(404 if content is None else 200 if is_asset else 302)
        self.send_header("Location", f"/assets{self.path}")
        self.end_headers()
        self.wfile.write(content if content and is_asset else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def releases(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Releases) as server:
        server.files, server.asked = {}, []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("BENCH_WRIGHT_RELEASES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def linux(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")


def publish(server, archive, digest=None):
    checksum = f"{digest or sha256(archive).hexdigest()}  {NAME}.tar.gz\n"
    server.files |= {ARCHIVE: archive, f"{ARCHIVE}.sha256": checksum.encode()}


def kept():
    return [path for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*") if path.is_file()]


def test_a_version_is_downloaded_once_and_then_measured(releases):
    if (os.uname().sysname, os.uname().machine) != ("Linux", "x86_64"):
        pytest.skip("the mock release is for Linux on x86-64")
    only_workshop = "if request == 'capabilities': result['languages'] = ['workshop']"
    publish(releases, packed({f"{NAME}/wright": script(only_workshop).encode(), f"{NAME}/version.json": b"{}"}))

    first = cli("doctor", "--wright", "0.39.1", "--no-sandbox")
    asked = len(releases.asked)
    second = cli("doctor", "--wright", "v0.39.1", "--no-sandbox")

    assert "Downloading" in first.stderr and "Downloading" not in second.stderr
    assert "0.39.1" in second.stdout
    assert len(releases.asked) == asked > 0


def test_only_the_binary_is_kept_whatever_else_the_archive_holds(releases, linux):
    publish(releases, packed({"../outside": b"x", f"{NAME}/wright": b"binary", f"{NAME}/wright-lsp": b"y"}))

    path = locate("0.39.1")

    assert kept() == [path]
    assert path.read_bytes() == b"binary" and os.access(path, os.X_OK)


def test_a_download_that_fails_its_checksum_is_not_kept_and_can_be_tried_again(releases, linux):
    archive = packed({f"{NAME}/wright": b"binary"})
    publish(releases, archive, "0" * 64)

    with pytest.raises(CannotMeasure, match="doesn't match its published checksum"):
        locate("0.39.1")
    assert not kept()

    publish(releases, archive, sha256(archive).hexdigest().upper())
    assert locate("0.39.1").read_bytes() == b"binary"


def test_a_release_without_a_checksum_is_refused(releases, linux):
    releases.files[ARCHIVE] = packed({f"{NAME}/wright": b"binary"})

    with pytest.raises(CannotMeasure, match=r"\.sha256: HTTP 404"):
        locate("0.39.1")
    assert not kept()


WHOLE = packed({f"{NAME}/wright": b"".join(sha256(b"%d" % n).digest() for n in range(3000))})


@pytest.mark.parametrize(
    "archive",
    [b"<html>", WHOLE[: len(WHOLE) // 2], packed({"wright": b"x"}), packed({f"{NAME}/wright": b""})],
    ids=["no archive", "cut short", "another layout", "empty"],
)
def test_an_archive_without_a_whole_binary_is_refused(releases, linux, archive):
    publish(releases, archive)

    with pytest.raises(CannotMeasure, match=f"holds no {NAME}/wright"):
        locate("0.39.1")
    assert not kept()


def test_a_version_that_was_never_released_names_the_address_and_the_cure(releases, linux):
    with pytest.raises(CannotMeasure, match=r"v9\.9\.9/.*HTTP 404\. Check the version"):
        locate("9.9.9")


def test_a_cache_that_cant_be_written_is_named(releases, linux):
    publish(releases, WHOLE)
    Path(os.environ["XDG_CACHE_HOME"]).write_text("a file in the way")

    with pytest.raises(CannotMeasure, match="Can't keep Wright in"):
        locate("0.39.1")


def test_a_platform_without_a_release_is_told_so_before_any_download(releases, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "riscv64")

    with pytest.raises(CannotMeasure, match=r"no release for \w+ on riscv64"):
        locate("0.39.1")
    assert not releases.asked


@pytest.mark.parametrize("given", ["latest", "0.39", "../0.39.1/wright"])
def test_what_is_neither_a_version_nor_a_program_is_refused(given):
    with pytest.raises(InputError, match="neither an executable nor a version"):
        locate(given)
