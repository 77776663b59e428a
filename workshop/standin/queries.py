"""Answer the operations that read a loaded project."""

from collections import Counter

from msgspec import UNSET, UnsetType

from workshop.checker import did_you_mean
from workshop.lint import CODES
from workshop.standin import requests
from workshop.standin.project import Loaded
from workshop.standin.wire import Json, Refusal, by_code, selected


def _require_file(project: Loaded, file: str | UnsetType) -> None:
    if file is not UNSET and file not in (project.path.name, str(project.path), str(project.path.absolute())):
        raise Refusal("invalid-selection", f"{file!r} is not a source file; the only one is {project.path}")


def _addressed(project: Loaded, what: str, address: int | str, snapshot: int | UnsetType) -> Json:
    if isinstance(address, int) and snapshot != project.snapshot:
        raise Refusal("stale-id", f"an integer {what} needs snapshot: {project.snapshot}; a name needs none")
    if what == "rule":
        rows = project.rules
        found = [row for row in rows if address in (row["id"], row["name"], row["address"])]
    else:
        rows = [row for row in project.symbols if row["kind"] != "rule"]
        found = [row for row in rows if address in (row["id"], row["name"], f"{row['kind']}:{row['name']}")]
    if not found:
        hint = did_you_mean(str(address), (row["name"] for row in rows))
        raise Refusal(f"unknown-{what}", f"there is no {what} {address!r}{hint}")
    if len(found) > 1:
        choices = (row.get("address") or f"{row['kind']}:{row['name']}" for row in found)
        raise Refusal(f"ambiguous-{what}", f"{address!r} names several; use one of {', '.join(choices)}")
    return found[0]


def summary(project: Loaded) -> Json:
    return project.summary | {
        "inputIdentity": project.identity,
        "sourceFiles": [str(project.path)],
        "symbols": len(project.symbols),
        "findings": len(project.findings),
        "settings": project.settings,
    }


def rules(project: Loaded, ask: requests.Rules) -> Json:
    _require_file(project, ask.file)
    rows = project.rules if ask.rule is UNSET else [_addressed(project, "rule", ask.rule, ask.snapshot)]
    return selected("rules", rows, len(project.rules), ask.max, [ask.rule, ask.file], ask.all)


def symbols(project: Loaded, ask: requests.Symbols) -> Json:
    _require_file(project, ask.file)
    rows = [row for row in project.symbols if ask.kind in (None, row["kind"])]
    return selected("symbols", rows, len(project.symbols), ask.max, [ask.file], ask.all)


def references(project: Loaded, ask: requests.References) -> Json:
    _require_file(project, ask.file)
    symbol = _addressed(project, "symbol", ask.symbol, ask.snapshot)
    rule = UNSET if ask.rule is UNSET else _addressed(project, "rule", ask.rule, ask.snapshot)["id"]
    uses = project.uses[symbol["kind"], symbol["name"]]
    rows = [
        {"kind": use.use, "span": project.span(use.node), "rule": use.rule, "action": use.action, "value": None}
        | {"owningRule": None if use.rule is None else project.rules[use.rule]}
        for use in uses
        if ask.kind in (UNSET, use.use) and rule in (UNSET, use.rule)
    ]
    counts = Counter(use.use for use in uses)
    return (
        {"id": symbol["id"], "kind": symbol["kind"], "symbol": symbol["name"]}
        | {"reads": counts["read"], "writes": counts["write"], "calls": counts["call"]}
        | {"rules": len({use.rule for use in uses} - {None})}
        | selected("references", rows, len(uses), ask.max, [ask.kind, ask.rule, ask.file], ask.all)
    )


def findings(project: Loaded, ask: requests.Findings) -> Json:
    _require_file(project, ask.file)
    if ask.rule not in (UNSET, *CODES):
        raise Refusal("invalid-selection", f"there is no lint rule {ask.rule!r}; there are {', '.join(CODES)}")
    rows = [row for row in project.findings if ask.severity != "error" and ask.rule in (UNSET, row["code"])]
    return selected("findings", rows, len(project.findings), ask.max, [ask.severity, ask.rule, ask.file], ask.all)


def lint(project: Loaded, ask: requests.Lint) -> Json:
    def short(row: Json) -> Json:
        kept = {
            key: row[key]
            for key in ("code", "severity", "message", "evidence", "boundedness", "ruleAddress")
            if row[key]
        }
        return kept | {"location": "{path}:{start[line]}:{start[col]}".format(**row["span"])}

    listing = findings(project, ask)
    shown = listing["findings"]
    whole = listing.get("truncation", {}).get("findings") or {"total": len(shown)} | by_code(shown)
    counts: Json = {
        "total": whole["total"],
        "error": 0,
        "warning": whole["total"],
        "info": 0,
        "byCode": whole.get("byCode", {}),
    }
    return (
        {"ok": True, "exit": 0, "inputIdentity": project.identity, "counts": {"findings": counts}}
        | listing
        | {"findings": list(map(short, shown)), "expand": "the findings operation gives spans", "next": []}
    )


def call_graph(project: Loaded, ask: requests.CallGraph) -> Json | list[Json]:
    calls = {
        (use.rule, name)
        for (_, name), uses in project.uses.items()
        for use in uses
        if use.use == "call" and use.rule is not None
    }
    edges = [
        {"caller": project.rules[rule]["name"], "callerAddress": project.rules[rule]["address"], "callee": name}
        for rule, name in sorted(calls)
    ]
    if ask.caller is not UNSET and not any(ask.caller in (row["name"], row["address"]) for row in project.rules):
        raise Refusal("invalid-selection", f"there is no rule {ask.caller!r}")
    if ask.callee is not UNSET and ("subroutine", ask.callee) not in project.uses:
        raise Refusal("invalid-selection", f"there is no subroutine {ask.callee!r}")
    rows = [
        e
        for e in edges
        if ask.caller in (UNSET, e["caller"], e["callerAddress"]) and ask.callee in (UNSET, e["callee"])
    ]
    filtered = (ask.caller, ask.callee, ask.max) != (UNSET,) * 3
    listing = selected("edges" if filtered else "items", rows, len(edges), ask.max, [ask.caller, ask.callee], ask.all)
    return listing if filtered or "truncation" in listing else rows
