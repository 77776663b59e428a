"""Read the files that people and agents write, and write our own safely."""

import os
import re
import stat
import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from proxy.errors import InputError, choices

T = TypeVar("T")


class Form(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table that a person writes, where a misspelt key must not pass as an absent one."""


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from None


def _could_have_meant(form: type, cause: str) -> str:
    """The cure for a wrong key or value, from the form's own schema."""
    tables = [table["properties"] for table in msgspec.json.schema(form)["$defs"].values()]
    if key := re.fullmatch("Object contains unknown field `(.*?)`( - at .*)?", cause):
        return choices(key[1], {name for table in (tables[1:] if key[2] else tables[:1]) for name in table})
    if value := re.fullmatch(r"Invalid (?:enum )?value '(.*)' - at `.*?(\w+)`", cause):
        fields = [table[value[2]] for table in tables if value[2] in table]
        names = {name for field in fields for one in field.get("anyOf", [field]) for name in one.get("enum", ())}
        return choices(value[1], names) if names else ""
    return ""


def read_toml(path: Path, form: type[T], reference: str) -> T:
    text = read_text(path)
    try:
        return msgspec.convert(tomllib.loads(text), form)
    except tomllib.TOMLDecodeError as error:
        # Quoted, the line shows what an editor doesn't, such as a no-break space.
        lines, at = text.split("\n"), re.search(r"at line (\d+)", str(error))
        cause = f"{error}: {lines[int(at[1]) - 1][:120]!r}." if at else f"{error}."
    except msgspec.ValidationError as error:
        cause = f"{str(error).replace('`$.', '`')}. {_could_have_meant(form, str(error))}"
    raise InputError(f"{path}: {cause.strip()} See {reference} for the format.")


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Whole or not at all, and never through a link."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        partial.touch(mode, exist_ok=False)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, path) from None


def read_inside(root: Path, name: str, limit: int) -> bytes | None:
    """A workspace's file, or None if it is missing, too large, not a plain file, or a link that leads out."""
    try:
        path = os.path.realpath(root / name)
        if not Path(path).is_relative_to(os.path.realpath(root)):
            return None
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            facts = os.fstat(file.fileno())
            return file.read(facts.st_size) if stat.S_ISREG(facts.st_mode) and facts.st_size <= limit else None
    except (OSError, ValueError):
        return None
