"""Read values and statements into calls, with the game's operator precedence."""

import re
from dataclasses import replace
from typing import Literal

from workshop import vocabulary
from workshop.scanner import Scanner, Unreadable, unquote
from workshop.tree import Node, Problem, Scope
from workshop.vocabulary import ACTION_NAMES, ACTIONS, BARE_DOMAINS, CONSTANTS, DOMAIN_NAMES, VALUE_NAMES, VALUES

MAX_DEPTH = 200  # of nested brackets; deeper would exhaust Python's stack

Types = tuple[str, ...]

_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"), ("^",))
_BINDING = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols}
_TIGHTEST = len(_LEVELS) + 1
_ARITHMETIC = {"+": "Add", "-": "Subtract", "*": "Multiply", "/": "Divide", "%": "Modulo", "^": "Raise To Power"}
_OPERATORS = _ARITHMETIC | {"||": "Or", "&&": "And"}
_MODIFIERS = {f"{symbol}=": name for symbol, name in (_ARITHMETIC | {"min": "Min", "max": "Max"}).items()}
_NULL = Node("value", "Null")
_NOTHING_OPENED = re.compile(r"\((?=\s*[,;?:&|=!])")  # as in `Current Map == Map(;`
_AFTER_ACTION = re.compile(r"\s*[(;]")
NAME_TYPES: dict[str, Scope] = {"GlobalName": "global", "PlayerName": "player", "Subroutine": "subroutine"}


def _call(name: str, *args: Node, start: int, end: int) -> Node:
    return Node("value", name, args, start, end)


def number(value: float, start: int = 0, end: int = 0) -> Node:
    return Node("number", f"{value:.12f}".rstrip("0").rstrip(".") if value else "0", (), start, end)


def constant(written: str, domains: Types, start: int, end: int) -> Node | None:
    for domain in domains:
        if domain in CONSTANTS and (name := CONSTANTS[domain].find(written)):
            return Node("constant", name, (), start, end, domain)
    return None


def _simplest(call: Node) -> Node:
    """One form for what has several."""
    match call.name, call.args:
        case "Custom String", (Node(kind="text") as text, *rest) if rest == [_NULL] * 3:
            return replace(text, start=call.start, end=call.end)
        case "Array", ():
            return replace(call, name="Empty Array")
        case (("Hero" | "Game Mode"), (Node(kind="constant") as member,)) if member.domain == DOMAIN_NAMES.find(
            call.name
        ):
            return replace(member, start=call.start, end=call.end)
    return call


class Expressions:
    def __init__(self, scanner: Scanner) -> None:
        self._in = scanner
        self._depth = 0
        self.globals: set[str] = set()  # a known global variable may be written without `Global.`

    def statement(self) -> Node:
        s = self._in
        if s.kind == "name" and (action := ACTION_NAMES.find(s.token)):
            if s.token not in self.globals or _AFTER_ACTION.match(s.text, s.end):
                return self._function("action", action, *self._known_name())
        target = self.value()
        if s.kind != "=" and s.kind not in _MODIFIERS:
            return target
        operation = [Node("constant", _MODIFIERS[s.kind], (), s.start, s.end, "Operation")] if s.kind != "=" else []
        s.advance()
        value = self.value()
        variable, *index = target.args if target.name == "Value In Array" and target.args else (target,)
        if variable.kind != "value" or variable.name not in ("Global Variable", "Player Variable"):
            message = "only a variable, or one element of one, can be assigned to; write Global.NAME or PLAYER.NAME"
            raise Unreadable(Problem("parse-error", message, target.start, target.end))
        words = variable.args[-1] if variable.args else variable
        if " " in words.name and words.name not in s.declared and not (operation or index):
            message = f"{words.name!r} is not the name of a variable; is a ';' or an operator missing?"
            raise Unreadable(Problem("parse-error", message, words.start, words.end))
        name = f"{'Modify' if operation else 'Set'} {variable.name}{' At Index' if index else ''}"
        return Node("action", name, (*variable.args, *index, *operation, value), target.start, s.last_end)

    def value(self, types: Types = (), loosest: int = 0) -> Node:
        """`types` are those of the parameter being filled, which tell what a bare constant means."""
        s = self._in
        start = s.start
        self._depth += 1
        if self._depth > MAX_DEPTH:
            message = f"values are nested more than {MAX_DEPTH} deep; keep a part in a variable"
            raise Unreadable(Problem("parse-error", message, start, s.end))
        node = self._operand(types)
        while s.kind in ("member", "["):
            if s.kind == "member":
                node = _call("Player Variable", node, self._name("player"), start=start, end=s.last_end)
            else:
                s.advance()
                index = self.value()
                s.expect("]", "after the index")
                node = _call("Value In Array", node, index, start=start, end=s.last_end)
        while (level := _BINDING.get(s.kind, -1)) >= loosest:
            operator = Node("constant", s.kind, (), s.start, s.end, "Comparison")
            s.advance()
            right = self.value((), level if operator.name == "^" else level + 1)
            if operator.name in _OPERATORS:
                node = _call(_OPERATORS[operator.name], node, right, start=start, end=s.last_end)
            else:
                node = _call("Compare", node, operator, right, start=start, end=s.last_end)
        if not loosest and s.skip("?"):
            then = self.value(types)
            s.expect(":", "between the two choices")
            node = _call("If-Then-Else", node, then, self.value(types), start=start, end=s.last_end)
        self._depth -= 1
        return node

    def _operand(self, types: Types) -> Node:
        s = self._in
        kind, start, end = s.kind, s.start, s.end
        if kind == "name":
            return self._named(types)
        if kind == "number":
            digits = s.advance()
            return number(int(digits, 16) if digits[:2] in ("0x", "0X") else float(digits), start, end)
        if kind == "text":
            return Node("text", unquote(s.advance()), (), start, end)
        if s.skip("("):
            node = self.value(types)
            s.expect(")", "to close the bracket")
            return node
        if s.skip("!"):
            return _call("Not", self.value((), _TIGHTEST), start=start, end=s.last_end)
        if s.skip("-") and s.kind != "-":
            node = self.value((), _TIGHTEST)
            if node.kind == "number":
                return number(-float(node.name), start, s.last_end)
            s.unconfirmed("a minus sign before anything but a number", "write -1 * VALUE", start, end)
            return _call("Multiply", number(-1, start, end), node, start=start, end=s.last_end)
        if kind == "member" and s.token.isascii() and s.token.isdigit():
            s.unconfirmed("a number that starts with a dot", f"write 0.{s.token}", start - 1, end)
            return number(float(f"0.{s.advance()}"), start - 1, end)
        if "Comparison" in types and (comparison := constant(kind, types, start, end)):
            s.advance()
            return comparison
        s.expected("a value")

    def _named(self, types: Types) -> Node:
        s = self._in
        if s.token in self.globals and not s.text.startswith(("(", "."), s.end) and not constant(s.token, types, 0, 0):
            if not VALUE_NAMES.find(s.token):
                return _call("Global Variable", (name := self._name("global")), start=name.start, end=name.end)
        written = s.token
        start, end = self._known_name()
        if s.kind == "member" and written.casefold() == "global":
            return _call("Global Variable", self._name("global"), start=start, end=s.last_end)
        if written in ("Map", "Game Mode") and s.take(_NOTHING_OPENED):
            message = f"the game writes this for a {written.lower()} that it no longer has; name another"
            s.warnings.append(Problem("removed-constant", message, start, s.last_end, "warning"))
            return _call("Null", start=start, end=s.last_end)
        value = VALUE_NAMES.find(written)
        if s.kind != "(":
            if member := constant(written, types, start, end):
                return member
            if (not value or VALUES[value].required) and (member := constant(written, BARE_DOMAINS, start, end)):
                return member
        elif (domain := DOMAIN_NAMES.find(written)) and (
            not (value or ACTION_NAMES.find(written)) or (domain in types and not value)
        ):
            return self._member_of(domain, start)
        if value:
            return _simplest(self._function("value", value, start, end, types))
        if action := ACTION_NAMES.find(written):
            return self._function("action", action, start, end)
        # An unknown name keeps the place of the name alone, which is what a fix replaces.
        return Node("unknown", written, self._arguments([], ()), start, end)

    def _known_name(self) -> tuple[int, int]:
        s = self._in
        span = s.start, s.end
        if not vocabulary.has_usual_case(s.token) and (usual := vocabulary.EVERY_NAME.find(s.token)):
            s.unconfirmed(f"{s.token!r} in this letter case", f"did you mean {usual!r}?", *span)
        s.advance()
        return span

    def _name(self, scope: Scope) -> Node:
        s = self._in
        node = Node(scope, s.token, (), s.start, s.end)
        if scope == "global":
            self.globals.add(s.token)
        s.advance()
        return node

    def _member_of(self, domain: str, start: int) -> Node:
        """Read the rest of `Color(White)`, which is the constant itself."""
        s = self._in
        s.advance()
        if s.kind != "name":
            s.expected(f"the name of a {domain}")
        written = s.token
        span = self._known_name()
        s.expect(")", f"after the {domain}")
        return constant(written, (domain,), start, s.last_end) or Node("unknown", written, (), *span, domain)

    def _function(self, kind: Literal["action", "value"], name: str, start: int, end: int, types: Types = ()) -> Node:
        signature = (ACTIONS if kind == "action" else VALUES)[name]
        params = signature.params
        if signature.variadic:
            return Node(kind, name, self._arguments([], types), start, max(end, self._in.last_end))
        args = self._arguments([param.types for param in params], (), name.endswith("Player Variable At Index"))
        end = self._in.last_end
        if name == "String" and args and args[0].kind in ("constant", "unknown") and not args[0].args:
            args = (replace(args[0], kind="text", domain=""), *args[1:])  # preset text may go unquoted
        if len(args) < len(params) and len(args) >= signature.required:
            args += tuple(_default(param, end) for param in params[len(args) :])
        return Node(kind, name, args, start, end)

    def _arguments(self, types: list[Types], others: Types, may_fold: bool = False) -> tuple[Node, ...]:
        """With `may_fold`, `PLAYER.NAME` can stand for the first two, as the engine has it."""
        s = self._in
        if not s.skip("("):
            return ()
        args: list[Node] = []
        while s.kind != ")" or args:
            wanted = types[len(args)] if len(args) < len(types) else others
            scope = NAME_TYPES.get(wanted[0]) if wanted else None
            if may_fold and len(args) == 1 and args[0].name == "Player Variable" and not self._is_at_name():
                args, may_fold = [*args[0].args], False
                continue
            args.append(self._variable(scope) if scope else self.value(wanted))
            if not s.skip(","):
                break
        s.expect(")", "or ',' after an argument")
        return tuple(args)

    def _is_at_name(self) -> bool:
        s = self._in
        return s.token in s.declared or (s.kind == "name" and not vocabulary.EVERY_NAME.find(s.token))

    def _variable(self, scope: Scope) -> Node:
        """Read an argument that is a name, not a value."""
        s = self._in
        if s.kind in ("name", "number") and not s.text.startswith(("(", "."), s.end):
            return self._name(scope)
        node = self.value()
        return node.args[0] if scope == "global" and node.name == "Global Variable" and node.args else node


def _default(param: vocabulary.Parameter, at: int) -> Node:
    text = param.default or ""
    if text.isdigit():
        return number(float(text), at, at)
    return constant(text, param.types, at, at) or Node("value" if text in VALUES else "text", text, (), at, at)
