"""What a verifier built on the kit says about itself, read from its source without running it."""

import ast
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from verifleet import inputs
from verifleet.errors import UsageError
from verifleet_agent.contract.messages import Program

_KIT = "verifleet_agent.kit"


@dataclass(frozen=True)
class Declared:
    """The arguments of `@verifier`."""

    claim: str
    control: str
    needs: str | list[str] = field(default_factory=list)
    source: str = ""
    scratch: bool = True
    timeout: float | str = 120.0

    def program(self, where: str) -> Program:
        """Still without its code."""
        return Program(
            timeout=inputs.parse_seconds(self.timeout, f"{where}: timeout"),
            needs=[str(need) for need in inputs.parse_conditions(self.needs, f"{where}: needs")],
            scratch=self.scratch,
            control=self.control,
            source=self.source,
        )


@lru_cache(1024)
def read(code: bytes, where: str) -> Declared | None:
    """None if the code does not import the kit."""
    if b"verifleet_agent" not in code:
        return None
    tree = _parse(code, where)
    imported = _imports(tree)
    if not any(f"{name}.".startswith(f"{_KIT}.") for _, name in imported):
        return None
    spellings = {"verifier", *(alias for alias, name in imported if name == f"{_KIT}.verifier")}
    calls = [
        decorator
        for node in tree.body
        if isinstance(node, ast.FunctionDef)
        for decorator in node.decorator_list
        if isinstance(decorator, ast.Call) and ast.unparse(decorator.func).rpartition(".")[2] in spellings
    ]
    if len(calls) != 1:
        raise UsageError(
            f"{where} imports the kit, but has {len(calls)} functions marked @verifier(...)",
            "Give each file exactly one, at its top level.",
        )
    where = f"{where}, line {calls[0].lineno}: @verifier"
    if calls[0].args:
        raise UsageError(f"{where} has an argument without a name", 'Write claim="...", control="...".')
    given = {keyword.arg or "**": _literal(keyword, where) for keyword in calls[0].keywords}
    declared = inputs.typed(given, Declared, where)
    if not (declared.claim.strip() and declared.control.strip()):
        raise UsageError(f"{where} has an empty claim or control", "Say in a few words what each is.")
    return declared


def _parse(code: bytes, where: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise UsageError(f"{where} is not valid Python: {error}", "Correct it.") from None


def modules_imported(code: bytes) -> list[str]:
    """The first part of each name. Code that cannot be parsed imports nothing."""
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return [name.partition(".")[0] for _, name in _imports(ast.parse(code))]
    return []


def _imports(tree: ast.Module) -> list[tuple[str, str]]:
    """Each local name, with what it stands for."""
    return [
        (
            alias.asname or alias.name,
            f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name,
        )
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]


def _literal(keyword: ast.keyword, where: str) -> object:
    try:
        return ast.literal_eval(keyword.value)
    except (ValueError, TypeError, RecursionError):
        raise UsageError(
            f"{where}: {keyword.arg or '**'} is not a literal",
            "Write the value out, because the file is read here and run only on the host.",
        ) from None
