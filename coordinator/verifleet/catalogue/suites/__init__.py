"""`[suites.NAME]`: an installed kselftest or LTP tree, as one verifier for each of its tests."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from verifleet import inputs
from verifleet.catalogue.settings import Settings, build
from verifleet.catalogue.suites import kselftest, ltp
from verifleet.catalogue.suites.tree import Test
from verifleet.catalogue.supplies import Supplies
from verifleet.catalogue.verifier import Verifier
from verifleet.errors import UsageError


@dataclass(frozen=True)
class _Table:
    kind: str
    path: str
    runtest: str | list[str] = field(default_factory=list)
    on_host: str | None = None
    predict: bool = True
    needs: str | list[str] = field(default_factory=list)
    timeout: float | str | None = None
    env: dict[str, str | int] = field(default_factory=dict)
    setup: str | None = None


def members(name: str, supplies: Supplies) -> dict[str, Callable[[], Verifier]]:
    """Only the lists are read now. The rest of the tree is read when a test is chosen."""
    where = f"{supplies.config.path}: [suites.{name}]"
    given = inputs.typed(supplies.config.suites[name], _Table, where)
    if "/" in inputs.checked_name(name, "suite"):
        raise UsageError(f"{where}: a suite's name cannot hold /", "That marks the cases of a test.")
    tree = supplies.path(given.path)
    if not os.path.isdir(tree):
        raise UsageError(
            f"{where}: {tree} is not a folder", "Name the installed tree, from this file's folder."
        )
    if given.on_host is not None and not given.on_host.startswith("/"):
        raise UsageError(f"{where}: on_host is no absolute path", 'Give one such as on_host = "/opt/ltp".')
    if given.kind not in ("kselftest", "ltp"):
        raise UsageError(f"{where}: unknown kind {given.kind!r}", 'The kinds are "kselftest" and "ltp".')
    if given.kind == "ltp":
        tests = ltp.tests(tree, inputs.listed(given.runtest), given.env.keys(), where)
    elif given.runtest:
        raise UsageError(f"{where}: runtest is for LTP", f"Choose selftests by name: run '{name}.cgroup.*'.")
    else:
        tests = kselftest.tests(tree, where)
    if not tests:
        raise UsageError(f"{where}: {tree} lists no test", "See whether its build failed.")
    named = {f"{name}.{own}": describe for own, describe in tests.items()}
    return {full: partial(_verifier, full, each, given, supplies, where) for full, each in named.items()}


def _verifier(
    name: str, describe: Callable[[], Test], given: _Table, supplies: Supplies, where: str
) -> Verifier:
    test = describe()
    settings = Settings(
        claim=test.claim,
        needs=[*inputs.listed(given.needs), *(test.needs if given.predict else ())],
        protocol=test.protocol,
        timeout=test.timeout if given.timeout is None else given.timeout,
        env=given.env,
        setup=given.setup,
    )
    command = ["sh", "-c", test.script, name, given.on_host or ".", *test.arguments]
    folder = None if given.on_host else supplies.folder(supplies.path(given.path))
    return build(inputs.checked_name(name, "test"), settings, where, supplies, command, folder)
