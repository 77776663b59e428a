"""Keep keys and tokens out of what a run stores."""

import base64
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from urllib.parse import quote

MARK = b"[redacted]"
_SHORTEST = 6  # anything shorter would be found in ordinary text
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASS|AUTH(?!OR_)|CRED|COOKIE", re.I)
_SECRET_VALUE = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])[\w.+=~-][\w.+=~/-]{19,}")
_URL_PASSWORD = re.compile(r"://[^/@:]*:([^/@]+)@")
_REFRESH_TOKEN = re.compile(rb'("refresh(?:_?token)?"\s*:\s*)"[^"]*"', re.I)


def without_refresh_tokens(login: bytes) -> bytes:
    """Using one spends it, so a trial that did would log its owner out."""
    return _REFRESH_TOKEN.sub(rb'\1"withheld"', login)


def secrets_in(variables: Mapping[str, str], keys: Collection[str] = (), files: Iterable[bytes] = ()) -> set[str]:
    found = {
        value
        for name, value in variables.items()
        if name in keys or _SECRET_NAME.search(name) or _SECRET_VALUE.fullmatch(value)
    }
    found.update(*map(_URL_PASSWORD.findall, variables.values()))
    found.update(*(_SECRET_VALUE.findall(content.decode(errors="replace").replace('"', " ")) for content in files))
    return {secret.strip() for secret in found if len(secret.strip()) >= _SHORTEST}


def redactor(secrets: Collection[str]) -> Callable[[bytes], bytes]:
    """Removes each secret as it is, and as JSON, a URL or `base64` would spell it."""
    texts = {
        form for secret in secrets for part in secret.splitlines() if len(part) >= _SHORTEST
        for form in (part, json.dumps(part, ensure_ascii=False)[1:-1], quote(part, safe="", errors="replace"))
    }  # fmt: skip
    forms = {text.encode(errors="surrogateescape") for text in texts}
    forms |= {base64.b64encode(form[: len(form) // 3 * 3]) for form in forms}
    if not forms:
        return lambda content: content
    pattern = re.compile(b"|".join(map(re.escape, sorted(forms, key=len, reverse=True))))
    return lambda content: pattern.sub(MARK, content)
