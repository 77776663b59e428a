"""Read the files that people and agents write."""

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


def read_toml(path: Path, form: type[T], reference: str) -> T:
    try:
        return msgspec.convert(tomllib.loads(read_text(path)), form)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        cause = f"{str(error).replace('`$.', '`')}."
        if unknown := re.fullmatch("Object contains unknown field `(.*)`", str(error)):
            cause += f" {choices(unknown[1], getattr(form, '__struct_encode_fields__', ()))}"
        raise InputError(f"{path}: {cause} See {reference} for the format.") from None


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
