"""Decide what a confined process sees, and say it in bubblewrap's words."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from harness.sandbox.programs import needs, withheld_below, withheld_programs
from harness.scenarios.scenario import SHIPPED
from proxy.errors import CannotMeasure, InputError
from proxy.log.writer import default_folder
from proxy.processes import run_to_end

# Of /etc, only what programs need to run: agents read settings and instructions from the rest.
_ETC = ("alternatives", "ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "ca-certificates")
_ETC_FILES = ("passwd", "group", "hosts", "nsswitch.conf", "ld.so.cache", "localtime")
_SYSTEM = tuple(
    Path(name)
    for name in ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", *(f"/etc/{n}" for n in _ETC + _ETC_FILES))
)
_FLAGS = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_MAX_SIBLINGS = 100  # each costs a mount
PACKAGE = SHIPPED.parent
PYTHON = os.path.realpath(sys.executable)


def _below(path: Path, roots: Iterable[Path]) -> bool:
    return not {path, *path.parents}.isdisjoint(roots)


def _real(path: Path) -> Path:
    """Where the entry itself lies, be it a link or not."""
    return path.parent.resolve() / path.name


def _temporary() -> Path:
    return Path(tempfile.gettempdir()).resolve()


@dataclass(frozen=True)
class View:
    readable: frozenset[Path]
    secret: frozenset[Path]

    def including(self, paths: Iterable[Path]) -> "View":
        """For a process that must read what agents mustn't, as a backend does its own binary."""
        wanted = frozenset(paths)
        inside = {entry for path in wanted for entry in (path.resolve(), _real(path))}
        return replace(self, readable=self.readable | wanted, secret=self.secret - inside)

    def shows(self, path: Path) -> bool:
        return path.exists() and _below(path.resolve(), self._roots) and not _below(path.resolve(), self.secret)

    def reaches(self, folder: Path) -> bool:
        """Whether a folder on PATH has anything in it for a confined process."""
        return self.shows(folder) or any(path.parent == folder for path in self.readable)

    @cached_property
    def _roots(self) -> set[Path]:
        return {path.resolve() for path in self.readable if path.exists()}

    @cached_property
    def _exposed(self) -> list[Path]:
        return [path for path in self.secret if _below(path, self._roots)]

    @lru_cache(64)  # noqa: B019 (there are only a few views)
    def _mounts(self, present: frozenset[Path]) -> list[str]:
        wanted = {path for path in self._roots if not _below(path, self.secret)}
        # Opening a folder above the user's home, or above the other trials, doesn't open those.
        covered = [p for p in (Path.home().resolve(), _temporary()) if _below(p.parent, wanted) and p not in wanted]
        roots = {
            p for p in wanted if not _below(p, (r for r in wanted - {p} if _below(r, covered) == _below(p, covered)))
        }
        steps = [(path, ["--ro-bind", str(path), str(path)]) for path in roots]
        steps += [(path, ["--tmpfs", str(path)]) for path in covered]
        steps += _masks({p for p in present if _below(p, roots) and not _below(p, self.secret - {p})})
        links = {
            link for path in self.readable for link in (path, *path.parents) if link.is_symlink() and link.exists()
        }
        targets = {_real(link): link.resolve() for link in links}
        steps += [(at, ["--symlink", str(to), str(at)]) for at, to in targets.items() if not _below(at, roots)]
        return [word for _, words in sorted(steps, key=lambda step: step[0].parts) for word in words]

    def arguments(self, cwd: Path, *writable: Path) -> list[str]:
        mine = [word for path in (cwd, *writable) for word in ("--bind", str(path), str(path))]
        # What there is to hide is looked up anew, since a run's own folder is made after its preflight.
        mounts = self._mounts(frozenset(filter(os.path.lexists, self._exposed)))
        private = ["--tmpfs", "/tmp", *mounts, "--proc", "/proc", "--dev", "/dev"]
        return [*_FLAGS, *private, *mine, "--remount-ro", "/", "--chdir", str(cwd)]

    def around(self, command: Sequence[str], cwd: Path, *writable: Path) -> list[str]:
        """The command, confined to `cwd` and with no network."""
        return [bwrap(), *self.arguments(cwd, *writable), "--", *command]


def _masks(secrets: set[Path]) -> Iterator[tuple[Path, list[str]]]:
    yield from ((path, ["--tmpfs", str(path)]) for path in secrets if path.is_dir() and not path.is_symlink())
    files = {path for path in secrets if path.is_symlink() or not path.is_dir()}
    for folder in {path.parent for path in files}:
        siblings = set(folder.iterdir()) - secrets
        if len(siblings) > _MAX_SIBLINGS:
            yield from (
                (p, ["--ro-bind", os.devnull, str(p)]) for p in files if p.parent == folder and not p.is_symlink()
            )
            continue
        # Covering the file would leave its name to be seen, so the folder is built again without it.
        yield folder, ["--tmpfs", str(folder)]
        for path in siblings:
            source = ["--symlink", str(path.readlink())] if path.is_symlink() else ["--ro-bind-try", str(path)]
            yield path, [*source, str(path)]


def bwrap() -> str:
    return shutil.which("bwrap") or "bwrap"


def make_view(allowed: Sequence[Path], secret: Iterable[Path], programs: Iterable[str] = ()) -> View:
    """What an agent sees: the system, `programs` and what the user has `allowed`, less all that is withheld."""
    for path in allowed:
        if not path.exists():
            raise InputError(f"--allow-read {path}: there is no such file or folder.")
        if path.resolve() == _temporary():
            raise InputError(f"--allow-read {path} would show other trials at work. Name what is needed inside it.")
    readable = {*_SYSTEM, *needs(PYTHON), *(path.absolute() for path in allowed)}.union(*map(needs, programs))
    ours = [PACKAGE / name for name in ("scenarios", "conditions", "workshop", "harness", "proxy", "logs")]
    hidden = {path.resolve() for path in (*ours, *secret, default_folder())}
    # The history of a scenario holds its solutions too.
    hidden |= {parent / ".git" for path in hidden for parent in path.parents}
    hidden |= {_real(path) for path in withheld_programs(readable)}
    hidden |= {_real(path) for root in allowed for path in withheld_below(root.resolve())}
    return View(frozenset(readable), frozenset(hidden))


def why_no_sandbox() -> str | None:
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed (`apt install bubblewrap`, or `dnf install bubblewrap`)"
    with tempfile.TemporaryDirectory() as folder:
        here = Path(folder).resolve()
        output = run_to_end(
            View(frozenset(_SYSTEM), frozenset()).around(["/bin/sh", "-c", ":"], here), here, {}, b"", 20
        )
    said = output.stderr.decode(errors="replace").strip()
    return f"bubblewrap doesn't work here ({said}); it needs user namespaces" if output.status != 0 else None


def require_sandbox() -> None:
    if reason := why_no_sandbox():
        raise CannotMeasure(
            f"Can't isolate trials: {reason}. To run unconfined, and have that recorded, give --no-sandbox."
        )
