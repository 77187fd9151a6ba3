"""LTP's expressions over the kernel's options, as needs: a list of "and", each an "or" of terms."""

import re
from collections import deque

_TOKEN = re.compile(r'[()|&!]|(?:"[^"]*"|[^\s()|&!])+')
_OPTION = re.compile(r"CONFIG_(\w+)(?:=(\w+))?", re.ASCII)
_MAX_CLAUSES = 64

_Clauses = list[tuple[str, ...]]


def needs(expression: str) -> list[str]:
    """Empty for an expression that cannot be read."""
    tokens = deque(_TOKEN.findall(expression))
    try:
        clauses = _chain(tokens, "|", negated=False)
    except (ValueError, IndexError, RecursionError):
        return []
    return [] if tokens else [" | ".join(dict.fromkeys(clause)) for clause in clauses]


def _chain(tokens: deque[str], operator: str, *, negated: bool) -> _Clauses:
    """Operands joined by one operator. `&` binds more tightly than `|`."""

    def operand() -> _Clauses:
        return _chain(tokens, "&", negated=negated) if operator == "|" else _operand(tokens, negated=negated)

    clauses = operand()
    while tokens and tokens[0] == operator:
        tokens.popleft()
        more = operand()
        is_and = (operator == "&") != negated
        clauses = clauses + more if is_and else [left + right for left in clauses for right in more]
        if len(clauses) > _MAX_CLAUSES:
            raise ValueError
    return clauses


def _operand(tokens: deque[str], *, negated: bool) -> _Clauses:
    token = tokens.popleft()
    if token == "!":
        return _operand(tokens, negated=not negated)
    if token == "(":
        clauses = _chain(tokens, "|", negated=negated)
        if tokens.popleft() != ")":
            raise ValueError
        return clauses
    option = _OPTION.fullmatch(token)
    if not option:
        raise ValueError
    fact, value = f"config.{option[1]}", option[2]
    if value in (None, "n"):
        return [(f"!{fact}" if negated != (value == "n") else fact,)]
    return [(f"!{fact}", f"{fact}!={value}") if negated else (f"{fact}={value}",)]
