"""Answer `lookup` from the vocabulary."""

from collections.abc import Iterator

from workshop.standin import NAME, overpy, requests
from workshop.standin.wire import Json, Refusal
from workshop.vocabulary import ACTIONS, BARE_DOMAINS, CONSTANTS, DOMAIN_NAMES, VALUES, fold, near_misses


def _entry(kind: str, name: str, identity: str = "", **more: object) -> Json:
    return {"identity": identity or name, "kind": kind, "spelling": name, "displayName": name, **more}


def _entries() -> Iterator[Json]:
    for kind, table in (("action", ACTIONS), ("value", VALUES)):
        for name, signature in table.items():
            facts = {"variadic": signature.variadic} | ({"returns": signature.returns} if signature.returns else {})
            yield _entry(kind, name, signature=str(signature), callable=facts)
    yield from (_entry("event", name) for name in CONSTANTS["Event"].all)
    for domain in BARE_DOMAINS:
        members = CONSTANTS[domain].all
        yield _entry("enum", domain, enum={"domain": domain, "members": members})
        yield from (_entry("enumMember", name, f"{domain}.{name}", enum={"domain": domain}) for name in members)


def _overpy_entry(hit: Json) -> Json:
    name = str(hit.get("spelling") or hit.get("path") or hit.get("domain"))
    call = {"signature": f"{name}({', '.join(p['name'] for p in hit['params'])})"} if "params" in hit else {}
    return _entry(hit.get("functionKind") or hit["hit"], name) | {"displayName": hit.get("displayName") or name} | call


def _overpy_entries(ask: requests.Lookup) -> Iterator[Json]:
    for hit in overpy.find(ask.query or ask.within or ""):
        if ask.within is None or fold(hit.get("domain", "")) == fold(ask.within):
            yield _overpy_entry(hit)


def _workshop_entries(ask: requests.Lookup, limit: int) -> list[Json]:
    entries = [entry for entry in _entries() if ask.kind in (None, entry["kind"])]
    if ask.within is not None:
        if not (domain := DOMAIN_NAMES.find(ask.within)):
            raise Refusal("lookup.unknownWithin", f"there is no enum {ask.within!r}; look up kind: enum")
        entries = [entry for entry in entries if entry["identity"].startswith(f"{domain}.")]
    if not ask.query:
        return entries
    names = sorted({entry["spelling"] for entry in entries}, key=lambda name: (len(name), name))
    words = ask.query.casefold().split()
    ranked = [name for name in names if all(word in fold(name) for word in words)][:limit]
    ranked += near_misses(ask.query, names, limit, cutoff=0.6)
    return sorted((e for e in entries if e["spelling"] in ranked), key=lambda e: ranked.index(e["spelling"]))


def lookup(ask: requests.Lookup) -> Json:
    limit = ask.limit or 3
    if ask.language == "opy":
        # To an author, `player.teleport()` is an action like any other.
        kinds = (ask.kind, f"member{(ask.kind or '').title()}")
        owner, entries = "opy-rs", [entry for entry in _overpy_entries(ask) if not ask.kind or entry["kind"] in kinds]
    else:
        owner, entries = NAME, _workshop_entries(ask, limit)
    return {"language": ask.language, "owner": owner, "entries": entries[:limit]}
